"""Every opcode, enumerant, extended instruction and type hint, against glslang's own printer."""

import re
import struct

import glslang_oracle
import pytest
import reference
from reference import binary_of

import spirv
from spirv import Op

NAMED_ID = 3
# Kinds that no instruction has as an operand, with the start of one that has them as a parameter.
PARAMETER_KINDS = {"BuiltIn": (Op.OpDecorate, NAMED_ID, spirv.Decoration.BuiltIn)}


@pytest.fixture(scope="module")
def newer():
    return spirv.Grammar.load(reference.data() / "grammar/2026-08")


def string(text):
    data = text.encode()
    data += bytes(4 - len(data) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)


def probe(*instructions):
    """Literals and ids are all 3, and the name of id 3 shows which of them print as ids."""
    return binary_of((Op.OpName, NAMED_ID, *string("x")), *instructions)


def sample_words(grammar, operands, chosen, optional=True):
    """Words for operands. `chosen` has the values of some enum kinds."""
    words = []
    for operand in operands:
        if operand.quantifier and not optional:
            break
        kind = grammar._model.kinds[operand.kind]
        for _ in range(2 if operand.quantifier == "*" else 1):
            if kind.is_enum:
                value = chosen.get(kind.name, min(kind.entries))
                is_mask = kind.category == "BitEnum"
                parts = [bit for bit in sorted(kind.entries) if bit & value] if is_mask else [value]
                parameters = [p for part in parts for p in kind.entries[part].operands]
                words += [value, *sample_words(grammar, parameters, chosen)]
            elif kind.name == "LiteralString":
                words += string("some text")
            else:
                words += [NAMED_ID] * (len(kind.bases) or 1)
    return words


def instructions_of(grammar):
    """Each opcode with and without optional operands, and each enumerant in some opcodes."""
    hosts = {}
    for info in grammar.enumerants("Op"):
        for optional in (False, True):
            yield info.value, *sample_words(grammar, info.operands, {}, optional)
        for kind in {operand.kind for operand in info.operands} & set(grammar.kinds):
            hosts.setdefault(kind, []).append(info)
    for kind, infos in sorted(hosts.items()):
        values = [entry.value for entry in grammar.enumerants(kind)]
        if grammar._model.kinds[kind].category == "BitEnum":
            together = sum(value for value in values if value < 1 << 15)
            for info in infos:
                yield info.value, *sample_words(grammar, info.operands, {kind: together})
        for info in infos if kind == "MemoryAccess" else infos[:1]:
            for value in values:
                yield info.value, *sample_words(grammar, info.operands, {kind: value})
    for kind, start in PARAMETER_KINDS.items():
        yield from ((*start, entry.value) for entry in grammar.enumerants(kind))


def known_difference(ours, theirs):
    """Why we don't print what glslang does, or None."""
    if theirs is None or re.search(r"\bBad\b|\(x\) d\b", theirs):
        return "glslang has no name for it"
    if "ERROR, incorrect number of operands" in theirs:
        return "glslang leaves out operands"
    if re.search(r"INTELMask |LoopMerge .*ALTERA |OptNoneEXT ", ours):
        return "glslang leaves out a mask's bit, which it never sets itself"
    return None


@pytest.fixture(scope="module")
def probes(newer):
    instructions = list(dict.fromkeys(instructions_of(newer)))
    # glslang has phrases only for small values of an image's flags.
    instructions = [
        (*i[:4], 1, 0, 1, 2, *i[8:]) if i[0] == Op.OpTypeImage else i for i in instructions
    ]
    binaries = [probe(instruction) for instruction in instructions]
    return list(zip(binaries, glslang_oracle.listings(binaries), strict=True))


@pytest.mark.parametrize("is_newer", [False, True])
def test_every_opcode_and_enumerant_prints_as_in_glslang(probes, newer, is_newer):
    grammar = newer if is_newer else None
    pairs = [(spirv.disassemble(b, "glslang", grammar=grammar), theirs) for b, theirs in probes]
    compared = [pair for pair in pairs if not known_difference(*pair)]
    different = [(ours, theirs) for ours, theirs in compared if ours != theirs]
    assert different == []
    assert len(compared) > 1200


def test_every_opcode_and_enumerant_reads_back(probes, newer):
    for binary, _ in probes:
        text = spirv.disassemble(binary, "glslang", grammar=newer)
        assert bytes(spirv.assemble(text, "glslang", grammar=newer)) == binary, text


def test_without_the_newer_grammar_only_glslangs_newer_names_are_refused(probes):
    older, refused = spirv.Grammar.load(reference.headers()), set()
    for binary, theirs in probes:
        text = spirv.disassemble(binary, "glslang", grammar=older)
        try:
            assert bytes(spirv.assemble(text, "glslang", grammar=older)) == binary, text
        except spirv.AssemblyError as error:
            found = re.search(r"'(\w+)' is newer than the grammar", str(error))
            assert found, error
            assert found[1] in theirs
            refused.add(found[1])
    assert "BitcastExtractEXT" in refused


def test_extended_instructions_print_as_in_glslang(newer):
    sets = [kind.import_name for kind in newer._model.kinds.values() if kind.category == "Set"]
    sets += ["NonSemantic.Shader.DebugInfo.101", "NonSemantic.Other", "Other"]
    binaries = [
        probe(
            (Op.OpExtInstImport, 1, *string(name)),
            *((Op.OpExtInst, 2, 4, 1, number, NAMED_ID, 5) for number in range(210)),
            (Op.OpExtInstWithForwardRefsKHR, 2, 4, 1, 1, NAMED_ID),
        )
        for name in sets
    ]
    for binary, theirs in zip(binaries, glslang_oracle.listings(binaries), strict=True):
        assert spirv.disassemble(binary, "glslang").splitlines() == theirs.splitlines()
        assert bytes(spirv.assemble(theirs, "glslang")) == binary


def test_type_hints_are_glslangs(newer):
    encodings = [(), (1,), *((entry.value,) for entry in newer.enumerants("FPEncoding"))]
    widths = (1, 4, 6, 8, 16, 32, 64, 128)
    types = [(Op.OpTypeFloat, 1, width, *rest) for width in widths for rest in encodings]
    types += [(Op.OpTypeInt, 1, width, signed) for width in widths for signed in (0, 1)]
    types += [(Op.OpTypeBool, 1), (Op.OpTypeVoid, 1), (Op.OpTypeStruct, 1, 2)]
    types += [(Op.OpTypePointer, 1, 7, 2), (Op.OpTypeUntypedPointerKHR, 1, 7)]
    types += [(Op.OpName, 1, *string(name)) for name in ("", "bf_64_16_8", "b", "é", "a b) c")]
    vectors = [(Op.OpTypeVector, 10 + size, 1, size) for size in (1, 2, 3, 4, 5, 8, 16, 32)]
    uses = [(Op.OpUndef, vector[1], 50) for vector in vectors]
    binaries = [binary_of(type, *vectors, *uses) for type in types]
    binaries.append(binary_of((Op.OpName, 1, *string("mine")), types[0], *vectors, *uses))
    for binary, theirs in zip(binaries, glslang_oracle.listings(binaries), strict=True):
        assert spirv.disassemble(binary, "glslang") == theirs
        assert bytes(spirv.assemble(theirs, "glslang")) == binary
