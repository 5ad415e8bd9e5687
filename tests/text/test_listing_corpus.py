"""Whole listings and whole modules, against glslang and spirv-val."""

import re

import glslang_oracle
import pytest
import reference

import spirv
from spirv import Op


def read_text(path):
    return path.read_bytes().decode("utf-8", "surrogateescape")


def without_log(text):
    return text[text.index("// Module Version") :]


@pytest.fixture(scope="module")
def newer():
    return spirv.Grammar.load(reference.data() / "grammar/2026-08")


@pytest.fixture(scope="module")
def listings(newer):
    """Each listing's text and module, and its error if it needs the newer grammar."""
    found = {}
    for path in sorted((reference.data() / "corpus/listings").iterdir()):
        text = read_text(path)
        try:
            found[path.name] = text, spirv.assemble(text, "glslang"), None
        except spirv.AssemblyError as error:
            found[path.name] = text, spirv.assemble(text, "glslang", grammar=newer), error
    assert len(found) >= 430
    return found


def test_listings_print_back(listings, newer):
    for name, (text, module, _) in listings.items():
        for grammar in (None, newer):
            printed = spirv.disassemble(bytes(module), "glslang", grammar=grammar)
            assert printed == without_log(text), name


def test_a_listing_is_refused_only_for_a_name_that_the_grammar_lacks(listings, newer):
    assert [name for name, (_, _, error) in listings.items() if error] == []
    older, errors = spirv.Grammar.load(reference.headers()), []
    for text, _, _ in listings.values():
        try:
            spirv.assemble(text, "glslang", grammar=older)
        except spirv.AssemblyError as error:
            errors.append(error)
    for error in errors:
        kind, name = re.search(r"the (\w+) '(\w+)' is newer", str(error)).groups()
        value = newer.enumerant(kind, name).value
        with pytest.raises(KeyError):
            older.enumerant(kind, value)
    assert errors


def test_spirv_val_accepts_what_glslang_found_valid(listings):
    valid = {n: m for n, (text, m, _) in listings.items() if "Validation failed" not in text}
    assert [name for name, module in valid.items() if not reference.is_valid(module)] == []


def test_a_listing_with_its_spaces_collapsed_keeps_its_tokens():
    path = reference.data() / "corpus/float16Fetch-2023.listing"
    printed = spirv.disassemble(spirv.load(path), "glslang")
    assert printed.split() == without_log(read_text(path)).split()


def known_difference(ours, theirs):
    """Why a line of ours isn't glslang's, or None."""
    if re.search(r"\bBad\b", theirs):
        return "glslang has no name for an enumerant" if "Bad" not in ours.split() else None
    return "glslang has no name for the opcode" if re.search(r" d( ERROR|$)", theirs) else None


def test_modules_print_as_in_glslang(corpus):
    given_up = []
    for name, theirs in zip(corpus, glslang_oracle.listings(corpus.values()), strict=True):
        ours = spirv.disassemble(corpus[name], "glslang")
        if theirs is None:
            given_up.append(name)
        elif ours != theirs:
            for line, other in zip(ours.split("\n"), theirs.split("\n"), strict=True):
                assert line == other or known_difference(line, other), name
    # glslang takes some literals for ids, and gives up if one is past the bound.
    for name in given_up:
        module = spirv.Module(corpus[name])
        assert module.count(Op.OpSpecConstantOp, Op.OpSwitch, Op.OpExtInst, Op.OpGraphARM), name
    assert len(given_up) < len(corpus) / 100


def test_modules_read_back(corpus):
    for name, binary in corpus.items():
        module = spirv.Module(binary)
        read = spirv.assemble(spirv.disassemble(module, "glslang"), "glslang")
        expected = module.words.tolist()
        if "spiregg" not in str(module.generator):
            # The listing has one word for a depth of 1 and of 2.
            for image in module.find(Op.OpTypeImage):
                expected[image.offset // 4 + 4] = min(image.words[4], 1)
        assert read.words.tolist() == expected, name


AWKWARD_SHADER = """#version 460
#extension GL_EXT_debug_printf : enable
#extension GL_EXT_abort : enable
#extension GL_GOOGLE_cpp_style_line_directive : enable
// A 5" disk, "quoted"
#line 7 "other.comp"

layout(binding = 0) buffer Data { int n; };
#line 20 "third.comp"
int twice(int x) { return 2 * x; }
void main() {
    for (;;) {
        switch (n) {
        case -1: debugPrintfEXT("a \\"b\\"\\n%d\\n", n);
        case 2: break;
        default: return;
        }
        do { n = twice(n); } while (n < 9 && twice(n) > 2);
        if (n == 3) abortEXT("four");
        if (n == 4) abortEXT("a \\"line\\"\\n%d", n);
    }
}
"""


@pytest.mark.parametrize("flag", ["-g0", "-g", "-gVS"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_compilers_own_listing_and_binary_agree(tmp_path, flag, line_end):
    source, output = tmp_path / "awkward.comp", tmp_path / "awkward.spv"
    source.write_bytes(AWKWARD_SHADER.replace("\n", line_end).encode())
    text = reference.run("glslang", "-V", "-H", flag, source, "-o", output).stdout.decode()
    assert spirv.disassemble(output, "glslang") == without_log(text)
    assert bytes(spirv.assemble(text, "glslang")) == output.read_bytes()
