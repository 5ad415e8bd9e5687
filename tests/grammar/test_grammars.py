"""Grammars loaded at run time."""

import json
import pickle
import random
import shutil
from pathlib import Path

import pinned
import pytest
import reference
import spirv_tools
from acme import FRAGMENT, TEXT
from reference import binary_of

import spirv
from spirv import Grammar, Op, _spirv
from spirv.cli import main

EXTENSIONS = {"rotate": ({4431}, 6026), "integers": (set(range(5585, 5599)), 5584)}


def write(path, content):
    path.write_text(json.dumps(content))
    return path


@pytest.fixture
def acme(tmp_path):
    return Grammar.load(None, write(tmp_path / "acme.json", FRAGMENT))


def test_a_fragment_serves_every_part(acme):
    module = spirv.assemble(TEXT, preserve_ids=True, grammar=acme)
    blend = module[2]
    assert spirv.disassemble(module, header=False, indent=False) == TEXT
    assert (blend.opcode.name, module[1].opcode, module.uses(10)) == (
        "OpBlendACME",
        Op.OpUndef,
        [blend],
    )
    assert module[1].opcode is Op.OpUndef
    assert [c.name for c in module.requirements().capabilities] == ["BlendACME"]
    assert "OpUnknown(60000, 6)" in str(spirv.Module(bytes(module)))
    assert [i.opname for i in spirv.instructions(bytes(module), grammar=acme)][2] == "OpBlendACME"
    e = spirv.Editor(module)
    e.set_operand(blend, 1, acme.enum("BlendModeACME").Masked)
    e.renumber()
    assert str(e.build()[2]) == "%3 = OpBlendACME %1 %2 Masked %2"


def test_pickles_carry_the_grammar(acme, tmp_path):
    module = spirv.assemble(TEXT, grammar=acme)
    data = pickle.dumps((module, module[2].operands))
    (tmp_path / "acme.json").unlink()
    spirv._restore_grammar.cache_clear()
    copy, operands = pickle.loads(data)
    assert (str(copy), repr(operands)) == (str(module), repr(module[2].operands))
    assert pickle.loads(pickle.dumps(Grammar.default())) is Grammar.default()


@pytest.mark.parametrize(
    ("file", "extra"),
    [("extinst.acme.math.grammar.json", {}), ("any.json", {"name": "ACME.Math.2"})],
)
def test_a_whole_extended_set(tmp_path, file, extra):
    instruction = {
        "opname": "Lerp",
        "opcode": 3,
        "operands": [{"kind": "IdRef"}, {"kind": "LiteralInteger"}],
    }
    grammar = Grammar.load(None, write(tmp_path / file, {"instructions": [instruction], **extra}))
    module = spirv.load(
        '%1 = OpExtInstImport "ACME.Math.2"\n%3 = OpExtInst %2 %1 Lerp %2 7', grammar=grammar
    )
    assert list(map(str, module.find("ACME.Math.2.Lerp"))) == ["%3 = OpExtInst %2 %1 Lerp %2 7"]


def test_the_command_takes_a_grammar(tmp_path, capsys):
    (tmp_path / "a.spvasm").write_text(TEXT)
    assert (
        main(
            [
                "dis",
                "--grammar",
                str(write(tmp_path / "f.json", FRAGMENT)),
                str(tmp_path / "a.spvasm"),
            ]
        )
        == 0
    )
    assert "OpBlendACME" in capsys.readouterr().out


def split_off_extensions(folder):
    """Copies the pinned grammar without two real extensions, and returns them as fragments."""
    shutil.copytree(pinned.grammar(), folder)
    core = json.loads((folder / "spirv.core.grammar.json").read_bytes())
    capabilities = next(kind for kind in core["operand_kinds"] if kind["kind"] == "Capability")
    fragments = []
    for name, (opcodes, capability) in EXTENSIONS.items():
        own = capabilities | {
            "enumerants": [e for e in capabilities["enumerants"] if e["value"] == capability]
        }
        instructions = [i for i in core["instructions"] if i["opcode"] in opcodes]
        fragments.append(
            write(
                folder.parent / f"{name}.json",
                {"instructions": instructions, "operand_kinds": [own]},
            )
        )
        core["instructions"] = [i for i in core["instructions"] if i not in instructions]
        capabilities["enumerants"].remove(own["enumerants"][0])
    write(folder / "spirv.core.grammar.json", core)
    return fragments


def test_two_real_extensions_as_fragments(tmp_path):
    fragments = split_off_extensions(tmp_path / "less")
    uses = [(4431, 1, 2, 3, 4, 5), (4431, 1, 3, 3, 4, 5, 6)]
    uses += [
        (op, 1, op, *[2] * (1 if op < 5587 else 2)) for op in sorted(EXTENSIONS["integers"][0])
    ]
    binary = binary_of((17, 6026), (17, 5584), *uses, bound=6000)
    less, whole = Grammar.load(tmp_path / "less"), Grammar.load(tmp_path / "less", *fragments)
    text = spirv.disassemble(binary, raw_ids=True, grammar=less)
    assert text.count("OpUnknown(") == 18
    assert (
        bytes(spirv.assemble(text, preserve_ids=True, preserve_header=True, grammar=less)) == binary
    )
    assert spirv.disassemble(binary, grammar=whole).encode() == spirv_tools.to_text(binary)


def test_the_pinned_folder_gives_the_built_in_tables():
    assert Grammar.load(pinned.grammar(), pinned.vendors())._tables.pack() == _spirv.builtin.pack()


@pytest.mark.parametrize("folder", ["/usr/include/spirv/unified1", "/usr/include/spirv/1.0"])
def test_older_spellings(lighting, folder):
    if not Path(folder).is_dir():
        reference.missing("Debian's spirv-headers isn't installed")
    grammar = Grammar.load(folder)
    assert spirv.disassemble(lighting, grammar=grammar) == str(lighting)
    assert grammar.instruction("OpLoad").operands[2].name == "Pointer"
    assert (
        grammar.enumerant("Capability", "StorageUniformBufferBlock16").name
        == "StorageBuffer16BitAccess"
    )


@pytest.mark.parametrize("type", [(4, 4225), (6, 4223), (6, 4224), (8, 4226), (8, 4227)])
def test_the_newer_encodings(type):
    older = Grammar.load(reference.headers())
    binary = binary_of((22, 1, *type), *((43, 1, 2 + n, n) for n in range(1 << type[0])), bound=999)
    text = spirv.disassemble(binary)
    assert text.encode() == spirv_tools.to_text(binary)
    assert bytes(spirv.assemble(text))[20:] == binary[20:]
    assert "OpUnknown(22, 4)" in spirv.disassemble(binary, grammar=older)


def test_a_loaded_grammar_prints_the_whole_corpus_as_spirv_dis_does(corpus):
    newer = Grammar.load(pinned.grammar())
    for name, binary in corpus.items():
        assert spirv.disassemble(binary, grammar=newer).encode(
            "utf-8", "surrogateescape"
        ) == spirv_tools.to_text(binary), name


def instruction(**fields):
    return {"instructions": [{"opname": "OpNew", "opcode": 60000} | fields]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (instruction(opname="OpLoad"), "OpLoad: Op already has the name OpLoad"),
        (instruction(opcode=61), "OpNew: Op number 61 is already OpLoad"),
        (instruction(opcode=70000), "OpNew: expected a number from 0 to 65535"),
        (instruction(opname='Op"; }'), ".*isn't a usable name"),
        (instruction(operands=[{"kind": "IdReff"}]), "OpNew: unknown operand kind 'IdReff'"),
        (instruction(operands=[{"kind": "IdRef", "quantifier": "+"}]), "OpNew: bad quantifier"),
        (
            instruction(operands=[{"kind": "IdRef"}, {"kind": "IdResult"}]),
            "OpNew: IdResultType and IdResult come first",
        ),
        (
            {"operand_kinds": [{"kind": "Dim", "enumerants": [{"enumerant": "New", "value": 1}]}]},
            "Dim: New: Dim number 1 is already 2D",
        ),
        (
            {"operand_kinds": [{"kind": "Loop", "category": "Composite", "bases": ["Loop"]}]},
            "Loop: .*simple operand kinds",
        ),
        ([], "the file must be an object"),
    ],
)
def test_bad_fragments_name_the_file_and_the_entry(tmp_path, content, message):
    with pytest.raises(spirv.Error, match=rf"bad\.json: {message}"):
        Grammar.load(None, write(tmp_path / "bad.json", content))


def test_a_fragment_as_users_save_it(tmp_path):
    text = json.dumps(FRAGMENT, indent=1)
    (tmp_path / "a.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert Grammar.load(None, tmp_path / "a.json").instruction(60000).name == "OpBlendACME"
    (tmp_path / "a.json").write_text(text[:-3])
    with pytest.raises(spirv.Error, match=r"a\.json: .*line \d+"):
        Grammar.load(None, tmp_path / "a.json")


def test_an_enumerant_that_nests_itself_ends(tmp_path):
    again = {"enumerant": "Again", "value": 1, "parameters": [{"kind": "Nest", "quantifier": "*"}]}
    content = instruction(operands=[{"kind": "Nest"}]) | {
        "operand_kinds": [{"kind": "Nest", "category": "ValueEnum", "enumerants": [again]}]
    }
    module = spirv.Module(
        binary_of((60000, *[1] * 1000)),
        grammar=Grammar.load(None, write(tmp_path / "a.json", content)),
    )
    assert module[0].operands == (1,) * 1000


def test_corrupt_tables_are_refused_or_harmless(lighting):
    generator, packed, refused = random.Random(3), _spirv.builtin.pack(), 0
    text = str(lighting)
    for _ in range(300):
        table = generator.randrange(1, len(packed))
        words = memoryview(bytearray(packed[table])).cast("I")
        words[generator.randrange(min(len(words), 900))] = generator.choice(
            [0, 1, 12, 33, 5000, 2**32 - 1]
        )
        grammar = object.__new__(Grammar)
        try:
            grammar._tables = _spirv.Tables(
                (*packed[:table], words.tobytes(), *packed[table + 1 :]), grammar
            )
            spirv.disassemble(lighting, comments=True, grammar=grammar)
            _spirv.match_modules(
                spirv.Module(lighting, grammar=grammar), spirv.load(lighting), False
            )
            _spirv.assemble(text, grammar, (0x10600, 0, None, 0), False, False)
        except spirv.Error:
            refused += 1
    assert 0 < refused < 300
