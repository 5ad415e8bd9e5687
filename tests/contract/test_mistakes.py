"""A wrong call says what is wrong with it."""

import pytest
import reference

import spirv
from spirv import Editor, Error
from spirv.cli import main


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda m: spirv.reflect(m, {"0": 8}), spirv.Error, "no specialization constant '0'"),
        (lambda m: spirv.reflect(m, {0.5: 8}), TypeError, "SpecId numbers"),
        (lambda m: spirv.reflect(m, m), TypeError, "SpecId numbers"),
        (lambda m: m.constant(1, [8]), TypeError, "SpecId numbers"),
        (lambda m: Editor(m).specialize(0, 1), TypeError, "SpecId numbers"),
        (lambda m: m.location(5), TypeError, "expected an Instruction"),
        (lambda m: Editor(m).rebind("scene", (3, 3)), TypeError, "two .set, binding. pairs"),
        (lambda m: Editor(m).rebind(1, 0), TypeError, "two .set, binding. pairs"),
        (lambda m: Editor(m).rebind({(0, 0): (1, 2, 3)}), TypeError, "two .set, binding. pairs"),
        (lambda m: spirv.assemble(reference.SHADERS), TypeError, "load takes a path"),
        (lambda m: spirv.validate(m, flags="--relax-block-layout"), TypeError, "a list"),
        (spirv.assemble, Error, "already a SPIR-V binary"),
        (lambda m: m.find("OpLod"), Error, "did you mean 'OpLoad'"),
        (lambda m: m.count("Pow"), Error, "did you mean 'GLSL.std.450.Pow'"),
        (lambda m: Editor(m).add("OpKil"), Error, "did you mean 'OpKill'"),
        (lambda m: Editor(m).add_capability("Geometery"), Error, "did you mean 'Geometry'"),
    ],
)
def test_message(lighting, call, kind, message):
    with pytest.raises(kind, match=message):
        call(lighting)


@pytest.mark.parametrize("options", [{"target_env": "vulkan13"}, {"flags": ["--nope"]}])
def test_a_wrong_flag_is_no_verdict_on_the_module(lighting, options):
    reference.tool("spirv-val")
    with pytest.raises(Error, match="no verdict") as raised:
        spirv.validate(lighting, **options)
    assert not isinstance(raised.value, spirv.ValidationError)


def test_a_table_needs_csv(capsys):
    assert main(["stats", str(reference.SHADERS), "--table", "bindings"]) == 1
    assert "--csv" in capsys.readouterr().err
