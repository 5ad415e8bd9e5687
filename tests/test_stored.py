"""What users have stored still opens. The files of tests/stored are never rewritten."""

import json
import pickle
from contextlib import chdir

import pytest
import reference
from test_grammars import FRAGMENT, TEXT

import spirv
from spirv.cli import main

STORED = reference.TESTS / "stored"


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
            return value.to_dict(), value.bindings[0].dtype()
        case "function":
            return str(value), repr(value.blocks), str(value.return_type)
        case "errors":
            return [(type(error), str(error), vars(error)) for error in value]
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
