"""spv, opmap, opname, the enums and the grammar's answers, against Khronos's files."""

import enum
import json
import pickle
import runpy
import subprocess
import sys

import pinned
import pytest
import reference

import spirv
from spirv import Op

WITHDRAWN = {
    "StorageClass": {"NodeOutputPayloadAMDX": 5076},
    "BuiltIn": {"CoalescedInputCountAMDX": 5021},
    "Op": {"OpFinalizeNodePayloadsAMDX": 5075, "OpInitializeNodePayloadsAMDX": 5090},
}


@pytest.fixture(scope="module")
def core():
    return json.loads((pinned.grammar() / "spirv.core.grammar.json").read_bytes())


def test_spv_is_khronos_dictionary_and_the_withdrawn_names():
    """Khronos makes spirv.py from spirv.json, with a Shift and a Mask table for each mask."""
    khronos = json.loads((pinned.grammar() / "spirv.json").read_bytes())["spv"]
    expected = {name: value for name, value in khronos["meta"].items() if name != "Comment"}
    for kind in khronos["enum"]:
        name, values = kind["Name"], kind["Values"]
        if kind["Type"] == "Bit":
            expected[name + "Shift"] = values
            expected[name + "Mask"] = {"MaskNone": 0} | {n: 1 << bit for n, bit in values.items()}
        else:
            expected[name] = values
    for kind, names in WITHDRAWN.items():
        expected[kind] |= names
    assert spirv.spv == expected


def test_every_name_of_the_packaged_headers_keeps_its_value():
    for kind, table in runpy.run_path(str(reference.headers() / "spirv.py"))["spv"].items():
        if isinstance(table, dict):
            assert table.items() <= spirv.spv[kind].items()
        else:
            assert table == spirv.spv[kind]


def test_every_name_of_2023_keeps_its_value():
    old = json.loads((reference.data() / "grammar/spirv-2023.json").read_bytes())["spv"]["enum"]
    assert sum(len(kind["Values"]) for kind in old) == 1706
    for kind in old:
        table = spirv.spv[kind["Name"] + ("Shift" if kind["Type"] == "Bit" else "")]
        assert kind["Values"].items() <= table.items()


def test_withdrawn_names_are_found_but_never_printed():
    assert spirv.opmap["OpFinalizeNodePayloadsAMDX"] == Op.OpFinalizeNodePayloadsAMDX == 5075
    assert spirv.opname[5075] == Op(5075).name == "OpEnqueueNodePayloadsAMDX"
    module = spirv.assemble("%p = OpTypePointer NodeOutputPayloadAMDX %t")
    assert type(module[0].operands[0]) is int
    assert "AMDX" not in str(module)


def test_opmap_and_opname_are_read_only():
    assert spirv.opname[spirv.opmap["OpDecorateStringGOOGLE"]] == "OpDecorateString"
    for mapping in (spirv.opmap, spirv.opname):
        with pytest.raises(TypeError):
            mapping[0] = 0


def assert_describes(info, item, operand_key):
    def version(text):
        return None if text in (None, "None") else tuple(map(int, text.split(".")))

    operands = [
        (o["kind"], o.get("name", ""), o.get("quantifier", "")) for o in item.get(operand_key, [])
    ]
    assert [(o.kind, o.name, o.quantifier) for o in info.operands] == [
        (kind, " ".join(name.replace("'", "").split()), quantifier)
        for kind, name, quantifier in operands
    ]
    for key in ("aliases", "capabilities", "extensions"):
        assert list(getattr(info, key)) == item.get(key, [])
    assert info.version == version(item.get("version", "1.0"))
    assert info.last_version == version(item.get("lastVersion"))


def test_grammar_answers_for_every_instruction(core):
    grammar = spirv.Grammar.default()
    for item in core["instructions"]:
        for key in (item["opcode"], item["opname"], *item.get("aliases", [])):
            info = grammar.instruction(key)
            assert (info.name, info.opcode, info.class_) == (
                item["opname"],
                item["opcode"],
                item["class"],
            )
        kinds = [operand["kind"] for operand in item.get("operands", [])]
        assert (info.has_result, info.has_result_type) == (
            "IdResult" in kinds,
            "IdResultType" in kinds,
        )
        assert spirv.opname[info.opcode] == Op(info.opcode).name == item["opname"]
        assert_describes(info, item, "operands")


def test_grammar_and_enums_answer_for_every_enumerant(core):
    for kind in core["operand_kinds"]:
        for item in kind.get("enumerants", []):
            cls, value = getattr(spirv, kind["kind"]), int(str(item["value"]), 0)
            assert issubclass(cls, enum.IntFlag if kind["category"] == "BitEnum" else enum.IntEnum)
            for name in (item["enumerant"], *item.get("aliases", [])):
                info = spirv.Grammar.default().enumerant(kind["kind"], name)
                assert (info.name, info.value, cls[name]) == (item["enumerant"], value, value)
            assert_describes(info, item, "parameters")


def test_every_extended_set_is_an_enum():
    grammar = spirv.Grammar.default()
    tables = [
        {name: int(m) for name, m in grammar.enum(kind).__members__.items()}
        for kind in grammar.kinds
    ]
    for path in pinned.grammar().glob("extinst.*.json"):
        items = json.loads(path.read_bytes())["instructions"]
        assert {item["opname"]: item["opcode"] for item in items} in tables, path.name


def test_look_up_by_other_spellings():
    grammar = spirv.Grammar.default()
    assert grammar.instruction("GLSL.std.450.Pow") == grammar.instruction(spirv.GLSLstd450.Pow)
    assert grammar.instruction(spirv.OpenCLstd.vloadn).operands[-1].kind == "LiteralInteger"
    assert grammar.enumerant(spirv.Dim, "Dim2D").name == "2D"
    for wrong in ("OpLod", "opload", "OpLoad\0", "", 9999, "GLSL.std.450.Nope", spirv.Dim.Cube):
        with pytest.raises(KeyError):
            grammar.instruction(wrong)


def test_members_pickle_and_autocomplete():
    flags = spirv.ImageOperands.Bias | spirv.ImageOperands.Lod
    for member in (Op.OpLoad, spirv.Dim.Dim2D, spirv.GLSLstd450.Sin, flags):
        assert pickle.loads(pickle.dumps(member)) is member
    assert "OpLoad" in dir(Op)
    assert {"Capability", "load", "spv"} <= set(dir(spirv))


def test_import_loads_nothing_else():
    """But for the stand-ins for old modules, which aren't files."""
    script = """import sys; old = set(sys.modules); import spirv
print(*(name for name in sorted({*sys.modules} - old) if sys.modules[name].__spec__))"""
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script]).split()
    assert loaded == [b"spirv", b"spirv._old_modules"]
