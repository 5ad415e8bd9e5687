"""What is past a limit or missing from the engine is refused by name, and nothing is left over."""

import contextlib
import re
import struct

import heap
import pytest
from execution import assembly
from execution.tables import LANES, NOBODY, Launch, Table, verdict
from glsl import compute, fragment, optimized

import spirv


def refusal(module, *arguments, **keywords):
    with pytest.raises(spirv.ExecutionError) as raised:
        spirv.run(module, *arguments, **keywords)
    assert raised.value.kind == "unsupported"
    return str(raised.value)


def test_a_workgroup_has_up_to_4096_invocations():
    assert sum(spirv.run(assembly.module(size=4096)).counts.values()) > 0
    assert "from 1 to 4096 invocations" in refusal(assembly.module(size=4097))


@pytest.mark.parametrize("groups", [(65537, 257, 85), (2**16, 2**16, 2**16), (2**31, 2**31, 4)])
def test_a_run_has_fewer_invocations_than_a_word_counts(groups):
    assert "limited to 4294967294 invocations" in refusal(assembly.module(size=3), None, groups)


@pytest.mark.parametrize("size", [0, 6, 256])
def test_a_subgroup_has_up_to_128_lanes(size):
    with pytest.raises(spirv.Error, match=r"power of two|subgroup_size"):
        spirv.run(assembly.module(), subgroup_size=size)


def nested_calls(depth, times=1):
    """Main calls a function, which calls the next one that many times, and so on."""

    def calls(n):
        return "".join(f"%call{n}_{k} = OpFunctionCall %void %level{n};" for k in range(times))

    functions = (
        f"%level{n} = OpFunction %void None %signature; %entry{n} = OpLabel; "
        f"{calls(n + 1) if n + 1 < depth else ''} OpReturn; OpFunctionEnd;"
        for n in range(1, depth)
    )
    return assembly.module(calls(1), functions="".join(functions))


def test_calls_are_up_to_128_deep():
    module = nested_calls(128)
    assert [spirv.run(module).counts[end] for end in module.find("OpReturn")[-2:]] == [1, 1]
    assert "depth of 128" in refusal(nested_calls(129))


def test_inlining_has_a_limit():
    module = nested_calls(12, times=2)
    assert spirv.run(module).counts[module.find("OpReturn")[-1]] == 2**11
    assert "limited to 2097152 operations" in refusal(nested_calls(30, times=2))


def with_arrays(storage, *lengths, size=1):
    declarations, body = "", ""
    for n, length in enumerate(lengths):
        declarations += f"""%array{n} = OpTypeArray %u32 %u32_{length}
            %big{n} = OpVariable %{storage}_array{n} {storage};"""
        body += f"%at{n} = OpAccessChain %{storage}_u32 %big{n} %u32_{length - 1};"
        body += f"%value{n} = OpLoad %u32 %at{n};"
    return assembly.module(body, declarations, size=size)


@pytest.mark.parametrize("storage", ["Private", "Workgroup"])
def test_variables_are_limited_together(storage):
    assert spirv.run(with_arrays(storage, 2**14, 2**14)).counts.never_ran == []
    for check in True, False:
        assert "2 GiB in all" in refusal(with_arrays(storage, 2**28, 2**28), check=check)


@pytest.mark.parametrize(
    ("storage", "length", "size", "check"),
    [
        ("Private", 2**21 + 64, 256, False),
        ("Private", 2**20 + 64, 256, True),
        ("Workgroup", 2**21 + 64, 1, False),
        ("Workgroup", 2**18, 1, True),
    ],
)
def test_the_memory_of_a_batch_is_limited(storage, length, size, check):
    message = refusal(with_arrays(storage, length, size=size), None, 256, check=check)
    assert "of 256 invocations would take more than the limit of 2 GiB" in message


def test_a_value_is_limited():
    def loading(length):
        declarations = f"%array = OpTypeArray %u32x4 %u32_{length}"
        variable = "%big = OpVariable %Private_array Private"
        return assembly.module("%value = OpLoad %array %big", f"{declarations}; {variable}")

    assert spirv.run(loading(1000)).counts.never_ran == []
    assert "a value is limited to" in refusal(loading(2**20))


def enabling(name):
    return f"\n#extension GL_{name} : enable\n"


@pytest.mark.parametrize(
    ("body", "declarations", "resources", "words"),
    [
        ("data[0] = min3(i, 1u, 2u);", enabling("AMD_shader_trinary_minmax"), {}, "lacks UMin3AMD"),
        (
            "data[0] = gl_WarpIDNV;",
            enabling("NV_shader_sm_builtins"),
            {},
            "no value for this input",
        ),
        (
            "data[0] = subgroupPartitionNV(i).x;",
            enabling("NV_shader_subgroup_partitioned"),
            {},
            "lacks OpGroupNonUniformPartition",
        ),
        (
            "data[0] = subgroupPartitionedAddNV(i, uvec4(1));",
            enabling("NV_shader_subgroup_partitioned"),
            {},
            "lacks OpGroupNonUniformIAdd",
        ),
        (
            "atomicAdd(pair, f16vec2(1));",
            enabling("NV_shader_atomic_fp16_vector") + "shared f16vec2 pair;",
            {},
            "lacks OpAtomicFAddEXT",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and ";" not in value else "",
)
def test_what_is_lacking(body, declarations, resources, words):
    resources = resources | {"D": bytes(4)} if "data" in body else {}
    assert words in refusal(compute(body, declarations, 4), resources)


@pytest.mark.parametrize(
    ("extension", "body", "declarations", "name"),
    [
        (
            "NV_cooperative_matrix2",
            "setTensorLayoutDimensionNV(createTensorLayoutNV(2), i, i);",
            "",
            "TensorLayoutNV",
        ),
        (
            "ARM_tensors",
            "data[0] = tensorSizeARM(t, 0);",
            "layout(binding = 1) uniform tensorARM<uint, 2> t;",
            "(?i)tensor",
        ),
        (
            "EXT_descriptor_heap",
            "data[0] = heap[i].value;",
            "layout(descriptor_heap) buffer H { uint value; } heap[];",
            "(?i)heap|ArrayStrideIdEXT",
        ),
        ("EXT_ray_query", "rayQueryEXT q; data[0] = uint(rayQueryProceedEXT(q));", "", "RayQuery"),
    ],
    ids=["second matrix extension", "tensors", "descriptor heaps", "ray queries"],
)
def test_extensions_that_stay_refused(extension, body, declarations, name):
    module = compute(
        f"data[0] = 1; {body}",
        enabling(extension) + declarations,
        flags=("--target-env", "vulkan1.3"),
    )
    assert re.search(name, refusal(module, {"D": bytes(4)}))


LOOP = "for (uint n = 0; n < (i == LANE ? 1000 : 1); n++) seen[i]++;"
STEPS = Table([LOOP], constants=["LANE"])


@pytest.mark.parametrize("check", [True, False])
def test_the_step_limit_names_the_lane_that_runs_on(check):
    """It counts the instructions of a batch, so more workgroups need no more."""
    alone = STEPS.run(LOOP, Launch(1, 1), LANE=0).counts
    needed = sum(alone.values())
    for launch, lane in LANES:
        keywords = {"check": check, "LANE": lane}
        assert verdict(STEPS.run(LOOP, launch, max_steps=needed * 9 // 10, **keywords)) == (
            "step limit",
            lane,
        )
        assert (
            STEPS.run(LOOP, launch, max_steps=needed * 11 // 10, **keywords)["Seen"][lane] == 1000
        )
    assert (
        verdict(STEPS.run(LOOP, Launch(64, 200), max_steps=100, check=check, LANE=NOBODY)) is None
    )


def test_unreachable_code_is_a_fault_only_in_a_real_lane_with_checks():
    plain = fragment(
        "color = vec4(1); if (p == at) discard;", "layout(push_constant) uniform P { vec2 at; };"
    )
    editor = spirv.Editor(plain)
    editor.replace(plain.find("OpKill")[0], "OpUnreachable")

    def run(x, check=True):
        return spirv.run(editor.build(), size=(19, 3), push={"at": (x + 0.5, 1.5)}, check=check)

    for x in 0, 18:
        with pytest.raises(spirv.ExecutionError, match="must never run") as raised:
            run(x)
        assert (raised.value.kind, raised.value.invocation) == ("unreachable", (x, 1))
        assert not run(x, check=False).discarded.any()
    assert run(19).outputs[0].all()


def test_what_a_call_cant_be_given_is_named():
    module = fragment(
        "color = look(t);",
        """layout(binding = 0) uniform sampler2D t;
        vec4 look(sampler2D s) { return texture(s, vec2(0)); }""",
    )
    with pytest.raises(spirv.Error, match=r"can't pass|sampler"):
        spirv.call(module, "look", 0)


@pytest.mark.thorough
def test_printed_lines_are_limited():
    printed = spirv.run(compute('debugPrintfEXT("%u", i);', size=4), groups=25_001).printed
    assert printed[99_999] == "99999" and len(printed) <= 100_001


@pytest.mark.parametrize("last", ["", "data[99] = 1;", "data[0] = min3(i, 1u, 2u);"])
def test_a_run_frees_all_that_it_allocates(last):
    module = optimized(compute(
        f"""uint x = 0, kept[3]; do kept[x % 3] = data[i]; while (++x < i);
        tile[i] = kept[0]; barrier(); memoryBarrier(); atomicAdd(data[4], x + tile[3 - i]);
        debugPrintfEXT("%u", i); {last}""",
        enabling("AMD_shader_trinary_minmax") + "shared uint tile[4]; uint total;",
        size=4,
    ))  # fmt: skip

    def run():
        with contextlib.suppress(spirv.ExecutionError):
            spirv.run(module, {"D": bytes(20)}, trace=0)

    assert not heap.leaks(run)


def test_an_operand_that_only_an_unknown_instruction_could_define_is_refused():
    """The verifier gives such a module the benefit of the doubt, so the engine must not."""
    helper = "uint twice(uint x) { return x * 2; }"
    module = compute("data[0] = data[1] > 0 ? 1 : twice(min(data[1], 3));", helper)
    start = module.find("OpLabel")[0].offset
    unknown = struct.pack("<I", 1 << 16 | 0x7FF0)
    refused = set()
    for instruction in module:
        for at, word in enumerate(instruction.words if instruction.offset > start else ()):
            if at and word != instruction.result_id and spirv.Id(word) in instruction.operands:
                words = bytearray(module)
                struct.pack_into("<I", words, instruction.offset + 4 * at, 1 << 24)
                try:
                    spirv.run(words[:20] + unknown + words[20:], {"D": bytes(8)})
                except spirv.Error as error:
                    if "nothing that the engine knows defines %16777216" in str(error):
                        refused.add(instruction.opname)
    assert {"OpFunctionCall", "OpExtInst", "OpLoad", "OpStore", "OpReturnValue"} <= refused
