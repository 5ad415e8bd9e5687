"""Damaged modules, texts and grammars raise spirv.Error and nothing else."""

import copy
import json
import os
import random
import re
from array import array
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
import reference
import runs
from acme import FRAGMENT, TEXT
from operations import OPERATIONS, each, outcomes

import spirv
from spirv._execute.images import sampled_type
from spirv._execute.naming import path_of
from spirv.cli import main
from spirv.codegen.headers import render

# For a longer search than the suite has time for.
ROUNDS = int(os.environ.get("SPIRV_MUTATIONS", "12"))
FILES = sorted([*reference.SHADERS.glob("*.spv"), *reference.CASES.glob("*.spvasm")])
EDGES = [0, 1, 2, 3, 64, 0xFFFF, 0x10000, 0x7FFFFFFF, 0xFFFFFFFE, 0xFFFFFFFF]
OPCODES = list(spirv.opname)
WORDS = ['"', "%", "%0", "=", "!0", "-1", "1e999", "9" * 5000, "(", ")", ":", "|", "\\", "\n", "é"]
SCRIPT_NUMBERS = [0, 1, 2, 3, 7, 65, -1, 0.5, 1e39, "nan", 2**32 - 1, 2**32, 2**63, 2**64, 10**400]
INERT = ("OpName", "OpMemberName", "OpLine", "OpSource", "OpString", "OpModule", "OpExtension")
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


def subtly_mutated_module(module, generator):
    """A number changes, or an id becomes one like it, so that the damage often gets to run."""
    words, alike = array("I", module.words), {}
    for instruction in module:
        alike.setdefault(instruction.type_id or instruction.opcode, []).append(instruction)
    candidates = [i for i in module if i.operands and not i.opname.startswith(INERT)]
    declarations = [i for i in candidates if i.offset < module.find("OpFunction")[0].offset]
    for _ in range(generator.randint(1, 2)):
        chosen = generator.choice(generator.choice([candidates, declarations]))
        back = generator.randrange(len(chosen.operands))
        operand, at = chosen.operands[-1 - back], chosen.offset // 4 + len(chosen.words) - 1 - back
        if isinstance(operand, spirv.Id) and (old := module.definition(operand)):
            words[at] = generator.choice(alike[old.type_id or old.opcode]).result_id or 0
        else:
            words[at] = generator.choice([generator.choice(EDGES), generator.randrange(44)])
    return spirv.Module(words.tobytes())


RUNNABLE = [runs.NARROW, runs.MATRIX, runs.FAULTS, runs.VERTEX, runs.FRAGMENT]


@pytest.mark.parametrize("path", RUNNABLE, ids=lambda path: path.name)
def test_modules_that_run(path):
    module, generator, ran = spirv.load(path), random.Random(path.name), 0
    for mutate in [mutated_module, subtly_mutated_module, subtly_mutated_module] * (ROUNDS // 6):
        damaged = mutate(module, generator)
        work = [runs.made_up_run, runs.drawing, partial(runs.comparison, other=module)]
        ran += not isinstance(outcomes(damaged, work)[0], str)
    assert ran


@pytest.mark.thorough
def test_commands_go_on_past_damaged_modules(tmp_path, capsys):
    generator = random.Random(0)
    for number in range(ROUNDS * 2):
        mutate = generator.choice([mutated_module, subtly_mutated_module])
        mutate(spirv.load(generator.choice(RUNNABLE)), generator).save(tmp_path / f"{number}.spv")
    assert main(["check", str(tmp_path), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["pipelines"]
    assert main(["run", str(tmp_path), "--json"]) == 1
    report = capsys.readouterr()
    assert len(json.loads(report.out)["files"]) == ROUNDS * 2
    assert "Traceback" not in report.out + report.err


def test_an_image_of_pointers_to_itself():
    """Each walk to the numbers in an image must end, though this one has none."""
    module = spirv.assemble("""OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %picture DescriptorSet 0 OpDecorate %picture Binding 0
        OpTypeForwardPointer %pointer UniformConstant
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %image = OpTypeImage %pointer 2D 0 0 0 2 Rgba8
        %pointer = OpTypePointer UniformConstant %image
        %picture = OpVariable %pointer UniformConstant
        %main = OpFunction %void None %signature %entry = OpLabel
        %loaded = OpLoad %image %picture OpReturn OpFunctionEnd""")
    assert sampled_type(spirv.reflect(module).bindings[0]).opcode == spirv.Op.OpTypePointer
    with pytest.raises(spirv.Error):
        spirv.run(module, {(0, 0): np.ones((2, 2, 4), "u1")})
    outcomes(module, [*OPERATIONS, *runs.RUNS])


def test_an_array_of_no_images():
    text = re.sub(r"(OpTypeArray %\d+) %uint_2", r"\1 %none", str(spirv.load(runs.FAULTS)))
    text = text.replace(
        "%uint = OpTypeInt 32 0", "%uint = OpTypeInt 32 0 %none = OpConstant %uint 0"
    )
    with pytest.raises(spirv.Error, match="an array of no images"):
        runs.made_up_run(spirv.assemble(text))


def test_a_huge_vector_between_stages():
    text = str(spirv.load(runs.FRAGMENT)).replace("Vector %float 2", "Vector %float 4294967295")
    with pytest.raises(spirv.Error):
        runs.drawing(spirv.assemble(text))


@pytest.mark.parametrize(
    ("chain", "path"),
    [
        ("OpPtrAccessChain %to_uint %pair %three %one", "pair[3].second"),
        ("OpAccessChain %to_uint %pair %three", "pair[3]"),
    ],
)
def test_the_name_of_what_a_chain_leads_to(chain, path):
    """Only the last is damaged: its member doesn't exist."""
    text = f"""OpName %pair "pair" OpMemberName %struct 1 "second"
        %uint = OpTypeInt 32 0 %one = OpConstant %uint 1 %three = OpConstant %uint 3
        %struct = OpTypeStruct %uint %uint %to_struct = OpTypePointer StorageBuffer %struct
        %to_uint = OpTypePointer StorageBuffer %uint
        %pair = OpVariable %to_struct StorageBuffer %99 = {chain}"""
    assert path_of(spirv.assemble(text, preserve_ids=True), 99) == path


@pytest.mark.parametrize("index", ["%uint 9", "%float 0.5"])
def test_inputs_for_a_member_that_doesnt_exist(index):
    module = spirv.assemble(f"""OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %float = OpTypeFloat 32
        %uint = OpTypeInt 32 0 %index = OpConstant {index} %block = OpTypeStruct %uint
        %to_block = OpTypePointer StorageBuffer %block %to_uint = OpTypePointer StorageBuffer %uint
        %data = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %signature %entry = OpLabel
        %at = OpAccessChain %to_uint %data %index %bits = OpLoad %uint %at
        %number = OpBitcast %float %bits OpReturn OpFunctionEnd""")
    with pytest.raises(spirv.Error):
        runs.made_up_run(module)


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


@pytest.mark.parametrize("path", runs.SCRIPTS, ids=lambda path: path.name)
def test_scripts(path, tmp_path):
    text, generator, rules = runs.script(path), random.Random(path.name), set()
    assert runs.played(text, tmp_path) == []
    for _ in range(ROUNDS):
        rules |= {
            problem.rule for problem in runs.played(mutated_script(text, generator), tmp_path)
        }
    assert "script" in rules


def mutated_script(text, generator):
    """Its shaders stay as they are. A number mostly becomes a number, to get past the reader."""
    parts = re.split(r"(?s)(; SPIR-V.*?OpFunctionEnd(?=\s+(?:END|\[))|\s+)", text)
    words = range(2, len(parts), 2)
    numbers = [at for at in words if parts[at][:1].isdigit()]
    for _ in range(generator.randint(1, 2)):
        if generator.random() < 0.6:
            parts[generator.choice(numbers)] = str(generator.choice(SCRIPT_NUMBERS))
        else:
            others = [generator.choice(WORDS), "", *[parts[generator.choice(words)]] * 3]
            parts[generator.choice(words)] = generator.choice(others)
    return "".join(parts)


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
