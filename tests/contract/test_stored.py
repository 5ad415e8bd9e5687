"""What users have stored still opens. The files of tests/stored are never rewritten."""

import json
import pickle
import pickletools
import re
from contextlib import chdir

import glsl
import pytest
import reference
from acme import FRAGMENT, TEXT

import spirv
from spirv.cli import main

STORED = reference.TESTS / "data/stored"
KERNEL = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main"
OpName %data "data"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%pointer = OpTypePointer CrossWorkgroup %uint
%signature = OpTypeFunction %void %pointer
%zero = OpConstant %uint 0
%quotient = OpSpecConstantOp %uint UDiv %zero %zero
%main = OpFunction %void None %signature
%data = OpFunctionParameter %pointer
%entry = OpLabel
OpReturn
OpFunctionEnd
"""


def error_of(call, *arguments):
    with pytest.raises(spirv.Error) as raised:
        call(*arguments)
    return raised.value


def samples(folder):
    """One object of each kind that pickles."""
    with chdir(folder):
        (folder / "acme.json").write_text(json.dumps(FRAGMENT))
        extended = spirv.assemble(TEXT, grammar=spirv.Grammar.load(None, "acme.json"))
    with chdir(reference.SHADERS):
        module, scan = spirv.load("scale.comp.spv"), spirv.scan("scale.comp.spv")
    return {
        "module": module,
        "extended module": extended,
        "members": (module[0].opcode, spirv.ImageOperands(3), extended[2].operands),
        "instructions": (module[3], module.find("OpLoad")),
        "generator": module.generator,
        "grammar entry": module.grammar.instruction("OpLoad"),
        "histogram": module.histogram(),
        "requirements": module.requirements(),
        "reflection": spirv.reflect(reference.SHADERS / "lighting.frag.spv"),
        "function": module.functions[0],
        "diff": spirv.diff(module, extended),
        "scan": scan,
        "errors": (error_of(spirv.load, bytes(module)[:40]), error_of(spirv.assemble, "\n Op")),
    }


def content(name, value):
    match name:
        case "reflection":
            released = json.loads((STORED / "reflect-version1.json").read_text())
            assert keeps(json.loads(json.dumps(value.to_dict())), released)
            return value, value.bindings[0].dtype()
        case "function":
            return str(value), repr(value.blocks), str(value.return_type)
        case "errors":
            return [
                (type(error), re.sub(r" \(a name.*", "", str(error)), vars(error))
                for error in value
            ]
        case "extended module" | "diff" | "members":
            return str(value)
    return value


@pytest.mark.parametrize("origin", ["stored", "fresh"])
def test_pickles(origin, tmp_path):
    expected = samples(tmp_path)
    for name, value in expected.items():
        content(name, value)  # fills caches, which must not get in a pickle's way
    data = (
        (STORED / "version1.pickle").read_bytes() if origin == "stored" else pickle.dumps(expected)
    )
    loaded = pickle.loads(data)
    assert loaded.keys() == expected.keys()
    for name, value in loaded.items():
        assert content(name, value) == content(name, expected[name]), name


def later_samples():
    """The kinds that the first sample lacks."""
    lines = spirv.load(reference.SHADERS / "lighting.lines.spv")
    kernel = spirv.assemble(KERNEL)
    nodes = spirv.load(reference.compile_glsl(reference.CASES / "buffer_reference_cycle.comp"))
    pointers = (m for b in spirv.reflect(nodes).push_constants for m in b.members)
    main, quotient = lines.functions[0], kernel.find("OpSpecConstantOp")[0].result_id
    return {
        "location": lines.location(lines.find("OpImageSampleImplicitLod")[0]),
        "not computable": error_of(kernel.constant, quotient),
        "arguments": spirv.reflect(kernel).entry_points[0].arguments,
        "enumerant": kernel.grammar.enumerant("Decoration", "LinkageAttributes"),
        "layout": next(member.pointee for member in pointers if member.pointee),
        "block": main.blocks[1],
        "call graph": lines.call_graph,
        "type": lines.type(main.id),
        "grammar": lines.grammar,
    }


def later_content(name, value):
    match name:
        case "not computable":
            return type(value), str(value)
        case "layout":
            return value, value.dtype(), [member.pointee for member in value.members]
        case "block":
            return repr(value), str(value.instructions), repr(value.dominator), value.loop_depth
        case "call graph":
            return value.to_dot(), [function.id for function in value.functions[0].callees]
    return value


@pytest.mark.parametrize("origin", ["stored", "fresh"])
def test_later_pickles(origin):
    expected = later_samples()
    stored = STORED / "version1-more.pickle"
    loaded = pickle.loads(stored.read_bytes() if origin == "stored" else pickle.dumps(expected))
    assert loaded.keys() == expected.keys()
    for name, value in loaded.items():
        assert later_content(name, value) == later_content(name, expected[name]), name


def keeps(new, old):
    """Whether it has all that the old JSON had. Keys may be added."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.parametrize("command", ["reflect", "stats"])
def test_json(command, capsys):
    with chdir(reference.SHADERS):
        assert main([command, "lighting.frag.spv", "--json"]) == 0
    stored = json.loads((STORED / f"{command}-version1.json").read_text())
    assert keeps(json.loads(capsys.readouterr().out), stored)


def test_a_projects_baseline_and_report(capsys, tmp_path):
    editor = spirv.Editor(reference.SHADERS / "transform.vert.spv")
    editor.relocate("Output", 2, 5)
    editor.build().save(tmp_path / "lit.vert.spv")
    for name in ("lit.frag.spv", "sky.frag.spv"):
        spirv.load(reference.SHADERS / "lighting.frag.spv").save(tmp_path / name)
    assert main(["check", str(tmp_path), "--baseline", str(STORED / "baseline-version1.json")]) == 0
    assert "accepted: 3, no longer found: 0, errors: 0, warnings: 0" in capsys.readouterr().out
    with chdir(tmp_path):
        assert main(["check", ".", "--json"]) == 1
    report = json.loads(capsys.readouterr().out.replace(".\\\\", "./"))
    assert keeps(report, json.loads((STORED / "check-folder-version1.json").read_text()))


@pytest.mark.parametrize("command", ["run", "compare"])
def test_json_of_harnesses(command, capsys, tmp_path):
    """A message's words may change. One module has a sum in place of a product, and one a race."""
    text = spirv.disassemble(glsl.compute("data[i] = 3 * i;", size=2, flags=("-g",)))
    other = text.replace("IMul", "IAdd")
    racy = glsl.compute("data[0] = i;", size=2, flags=("-g",))
    (tmp_path / "a.spv").write_bytes(bytes(spirv.assemble(text)))
    (tmp_path / "b.spv").write_bytes(bytes(racy if command == "run" else spirv.assemble(other)))
    (tmp_path / "test.comp").touch()
    with chdir(tmp_path):
        assert main([command, "a.spv", "b.spv", "--json"]) == 1
    texts = capsys.readouterr().out, (STORED / f"{command}-version1.json").read_text()
    assert keeps(*(json.loads(re.sub(r'("message": )".*"', r"\g<1>0", text)) for text in texts))


def analysis_samples():
    """The results of verifying, running and matching."""
    lines, scale = (
        spirv.load(reference.SHADERS / name) for name in ("lighting.lines.spv", "scale.comp.spv")
    )
    editor = spirv.Editor(lines)
    editor.remove(lines.find("OpDot")[0])
    pipeline = spirv.pipeline(reference.SHADERS / "transform.vert.spv", lines)
    result = spirv.run(scale, {"data": bytes(80)}, trace=1)
    return {
        "problems": spirv.verify(editor.build()),
        "cost": lines.cost(),
        "changes": spirv.diff(lines, editor.build()).summary(),
        "counts": result.counts,
        "trace": result.trace,
        "fault": error_of(spirv.run, scale, {"data": bytes(80)}, 2),
        "sampler": spirv.Sampler("nearest"),
        "image": spirv.Image([[[1]]], srgb=True),
        "pipeline": pipeline,
        "layout": (pipeline.bindings, pipeline.push_constant_ranges, pipeline.vertex_inputs),
        "needs": pipeline.needs,
        "device": spirv.Device("phone", (1, 1), features={"shaderInt64"}),
    }


def analysis_content(name, value):
    match name:
        case "fault":  # the release that stored it had no counts and no advice
            fields = ("kind", "invocation", "instruction", "trace")
            return str(value).splitlines()[:2], [getattr(value, field) for field in fields]
        case "cost":  # the release that stored it counted locals as memory, and no roots in length
            return [value.functions[name] for name in ("id", "function", "texture", "control")]
        case "image":
            return repr(value), vars(value)
        case "pipeline":
            return value.to_dict()
        case "needs":  # the release that stored it didn't know of this limit
            return [need for need in value if need.name != "maxFragmentCombinedOutputResources"]
    return value


@pytest.mark.parametrize("origin", ["stored", "fresh"])
def test_pickles_of_analyses(origin):
    expected, stored = analysis_samples(), STORED / "version1-analyses.pickle"
    loaded = pickle.loads(stored.read_bytes() if origin == "stored" else pickle.dumps(expected))
    assert loaded.keys() == expected.keys()
    for name, value in loaded.items():
        assert analysis_content(name, value) == analysis_content(name, expected[name]), name


def test_new_pickles_name_no_private_module(tmp_path):
    data = pickle.dumps([samples(tmp_path), later_samples(), analysis_samples()], protocol=2)
    names = [name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"]
    assert "spirv Problem" in names and [name for name in names if name.startswith("spirv.")] == []
