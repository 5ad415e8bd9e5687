"""Damaged modules, texts and grammars raise spirv.Error and nothing else."""

import copy
import json
import os
import random
import re
from array import array
from contextlib import suppress

import pytest
import reference
from acme import FRAGMENT, TEXT
from operations import each, outcomes

import spirv
from spirv.codegen.headers import render

# For a longer search than the suite has time for.
ROUNDS = int(os.environ.get("SPIRV_MUTATIONS", "12"))
FILES = sorted([*reference.SHADERS.glob("*.spv"), *reference.CASES.glob("*.spvasm")])
EDGES = [0, 1, 2, 3, 64, 0xFFFF, 0x10000, 0x7FFFFFFF, 0xFFFFFFFE, 0xFFFFFFFF]
OPCODES = list(spirv.opname)
WORDS = ['"', "%", "%0", "=", "!0", "-1", "1e999", "9" * 5000, "(", ")", ":", "|", "\\", "\n", "é"]
VALUES = [None, True, -1, 0, 2**32, 1.5, "", "*", "IdRef", "Op", "a b", "0x3", [], [[]], {}, [{}]]

pytestmark = pytest.mark.usefixtures("without_graphviz")


def mutated_module(module, generator):
    """Its instructions stay framed, so that the damage gets past loading."""
    rows = [list(i.words) for i in module]
    for _ in range(generator.randint(1, 3)):
        row, other = generator.choice(rows), generator.choice(rows)
        at = generator.randrange(1, len(row) + 1)
        match generator.randrange(9):
            case 0:
                row[at : at + 1] = [generator.choice(EDGES)]
            case 1:
                row[0] = generator.choice([other[0], generator.choice(OPCODES)])
            case 2:
                del row[at:]
            case 3:
                rows.insert(generator.randrange(len(rows)), list(row))
            case 4 if len(rows) > 1:
                rows.remove(row)
            case 5:
                row[at : at + 1] = [generator.choice(row)]
            case _:
                row[at : at + 1] = [generator.randrange(min(module.bound, 1000) + 2)]
    words = array("I", module.words[:5])
    for first, *rest in rows:
        words.extend([(len(rest) + 1) << 16 | first & 0xFFFF, *rest])
    return spirv.Module(words.tobytes())


@pytest.mark.filterwarnings("ignore::spirv.ShaderWarning")  # any inputs will do
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_modules(path):
    module, generator = spirv.load(path), random.Random(path.name)
    for _ in range(ROUNDS):
        damaged = mutated_module(module, generator)
        outcomes(damaged)
        with suppress(spirv.Error):
            difference = spirv.diff(module, damaged)
            assert bool(str(difference)) == bool(difference)
        assert spirv.Editor(damaged).build() == damaged


def mutated_text(text, generator):
    words = re.split(r"(\s+)", text)
    for _ in range(generator.randint(1, 3)):
        word = generator.choice([generator.choice(WORDS), generator.choice(words), ""])
        words[generator.randrange(len(words))] = word
    return "".join(words)


@pytest.mark.parametrize("form", ["khronos", "glslang", "array"])
def test_texts(form):
    generator, refused = random.Random(form), []
    for path in FILES:
        module = spirv.load(path)
        if form == "array":
            text = f"uint32_t code[] = {{\n{', '.join(map(hex, module.words))} }};"
        else:
            text = spirv.disassemble(module, style=form)
        texts = [mutated_text(text, generator).encode(errors="replace") for _ in range(ROUNDS)]
        refused += [isinstance(result, str) for result in each(spirv.load, texts)]
    assert set(refused) == {True, False}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


def test_grammars(tmp_path):
    generator, path, loaded = random.Random(0), tmp_path / "fragment.json", 0
    path.write_text(json.dumps(FRAGMENT))
    binary = bytes(spirv.assemble(TEXT, grammar=spirv.Grammar.load(None, path)))
    for _ in range(ROUNDS * 2):
        fragment = copy.deepcopy(FRAGMENT)
        (parent, key), (other, other_key) = generator.sample(list(places(fragment)), 2)
        if isinstance(parent, dict) and generator.random() < 0.4:
            key = generator.choice(["quantifier", "aliases", "version", "parameters", "bases"])
        parent[key] = copy.deepcopy(generator.choice([*VALUES, *[other[other_key]] * 4]))
        path.write_text(json.dumps(fragment))
        try:
            grammar = spirv.Grammar.load(None, path)
        except spirv.Error as error:
            assert "fragment.json" in str(error)
            continue
        loaded += 1
        outcomes(spirv.Module(binary, grammar=grammar))
        assert "SpvOpLoad" in render(grammar._model, "c")
    assert 0 < loaded < ROUNDS * 2
