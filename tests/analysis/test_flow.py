"""Functions, blocks, dominators, loops and calls."""

import re
from pathlib import Path

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv import Op


def function_of(successors):
    """A function whose block n branches to the blocks successors[n]."""
    text = "%u = OpTypeInt 32 0 %k = OpConstant %u 0 %f = OpFunction %u None %u\n"
    for number, targets in enumerate(successors):
        cases = "".join(f" {n} %b{target}" for n, target in enumerate(targets[1:]))
        text += f"%b{number} = OpLabel " + (
            f"OpSwitch %k %b{targets[0]}{cases}\n" if targets else "OpReturn\n"
        )
    return spirv.assemble(text + "OpFunctionEnd").functions[0]


def test_edges_agree_with_spirv_cfg(corpus):
    for name, binary in corpus.items():
        dot = reference.run("spirv-cfg", "-", "-o", "-", input=binary).stdout.decode(
            errors="replace"
        )
        expected = {
            (int(a), int(b), style)
            for a, b, style in re.findall(r"^(\d+) -> (\d+)(?: \[style=(\w+)\])?;", dot, re.M)
        }
        ours = set()
        for block in (
            block for function in spirv.Module(binary).functions for block in function.blocks
        ):
            assert all(block in successor.predecessors for successor in block.successors)
            ours |= {(block.id, successor.id, "") for successor in block.successors}
            for style, target in (("dashed", block.merge), ("dotted", block.continue_target)):
                ours |= {(block.id, target.id, style)} if target else set()
        assert ours == expected, name


@given(
    st.integers(1, 9).flatmap(
        lambda n: st.lists(st.lists(st.integers(0, n - 1), max_size=3), min_size=n, max_size=n)
    )
)
def test_dominators_meet_their_definition(successors):
    def reachable(without=None):
        seen, pending = set(), [0]
        while pending:
            if (block := pending.pop()) not in seen and block != without:
                seen.add(block)
                pending += successors[block]
        return seen

    blocks = function_of(successors).blocks
    for b in reachable():
        strict = {a for a in reachable() if a != b and b not in reachable(without=a)}
        assert {a for a in range(len(blocks)) if blocks[a].dominates(blocks[b])} == strict | {b}
        nearest = min(strict, key=lambda a: len(reachable() - reachable(without=a)), default=None)
        assert blocks[b].dominator is (None if nearest is None else blocks[nearest])


def test_natural_loop_depths():
    blocks = function_of([[1], [2, 5], [3], [3, 2, 4], [1], [], [6]]).blocks
    assert [block.loop_depth for block in blocks] == [0, 1, 2, 3, 1, 0, 0]


def test_a_structured_loop_includes_the_blocks_that_break(tmp_path):
    path = tmp_path / "loops.comp"
    path.write_text("""#version 450
        shared float x;
        void main() {
            for (;x < 9;) { while (x < 5) { if (x > 1) { x = sin(x); break; } } x = cos(x); }
            x = tan(x);
        }""")
    (main,) = spirv.load(reference.compile_glsl(path)).functions
    depths = {
        i.operands[1].name: b.loop_depth
        for b in main.blocks
        for i in b.instructions
        if i.opcode == Op.OpExtInst
    }
    assert depths == {"Sin": 2, "Cos": 1, "Tan": 0}


def test_functions_and_calls(lighting):
    main, falloff = lighting.functions
    assert (main.name, main.callees, main.callers, falloff.callers) == (
        "main",
        [falloff],
        [],
        [main],
    )
    assert [lighting.name(p.result_id) for p in falloff.parameters] == ["distance", "radius"]
    assert (str(falloff.return_type), falloff.blocks[0].terminator.opname) == (
        "float",
        "OpReturnValue",
    )
    assert str(falloff).splitlines()[-1] == "OpFunctionEnd"


def test_a_function_handed_to_an_instruction_is_a_callee(case):
    main, fold = case("zero_masks.spvasm").functions
    assert (main.name, main.callees) == ("main", [fold])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%l = OpLabel OpBranch %t OpFunctionEnd", r"OpBranch\): %1 isn't a block"),
        ("%l = OpLabel", "no OpFunctionEnd"),
    ],
)
def test_senseless_flow(body, message):
    with pytest.raises(spirv.Error, match=message):
        _ = spirv.assemble(f"%f = OpFunction %t None %t {body}").functions[0].blocks


def test_debug_data_that_names_a_function_is_no_call():
    shaders = Path(__file__).parents[1] / "shaders"
    functions = spirv.load(shaders / "lighting.debuginfo.spv").functions
    assert functions
    assert not any(function in function.callees for function in functions)
