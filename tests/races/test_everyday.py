"""Slips that people make with atomics, fences and images, each beside its harmless twin."""

import glsl
import numpy as np
import pytest

import spirv

SCOPES = "\n#extension GL_KHR_memory_scope_semantics : require\n"
VULKAN_MODEL = SCOPES + "#pragma use_vulkan_memory_model\n"
RELEASE, ACQUIRE = (
    f"gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics{name}"
    for name in ("Release", "Acquire")
)
FULL_BARRIER = "memoryBarrierBuffer(); barrier();"


def findings(body, declarations="", size=1, groups=1, resources=()):
    module = glsl.compute(body, declarations, size)
    given = {(0, 0): np.zeros(128, "u4"), **dict(resources)}
    return spirv.run(module, given, groups, check="report").problems


def kinds(*arguments, **options):
    return {finding.kind for finding in findings(*arguments, **options)}


@pytest.mark.parametrize("lane", [0, 5, 63])
def test_an_atomic_doesnt_hide_a_plain_store(lane):
    body = "if (i == %d) total = 0; %s atomicAdd(total, 1); barrier(); data[i] = total;"
    assert "data race" in kinds(body % (lane, ""), "shared uint total;", 64)
    assert kinds(body % (lane, "barrier();"), "shared uint total;", 64) == set()


@pytest.mark.parametrize("lane", [0, 63])
def test_a_lanes_atomic_doesnt_hide_the_others_from_its_read(lane):
    body = "atomicAdd(data[0], 1); %s if (i == %d) data[1] = data[0];"
    assert kinds(body % ("", lane), size=64) == {"data race"}
    assert kinds(body % (FULL_BARRIER, lane), size=64) == set()


def test_two_blocks_at_one_binding_are_one_memory():
    alias = "layout(binding = 0) buffer Alias { uint alias[]; };"
    body = "if (i == 0) data[3] = 1; if (i == 1) data[9] = alias[%d];"
    assert kinds(body % 3, alias, 2) == {"data race"}
    assert kinds(body % 4, alias, 2) == set()


@pytest.mark.parametrize("place", range(3))
def test_a_reader_in_another_subgroup_isnt_forgotten_for_two_in_this_one(place):
    def body(stranger):
        readers = [1, 2]
        readers.insert(place, stranger)
        reads = "".join(f"if (i == {lane}) data[i] = data[0];" for lane in readers)
        return f"{reads} subgroupBarrier(); if (i == 3) data[0] = 1;"

    (race,) = findings(body(33), size=64)
    assert race.kind == "data race" and "(33, 0, 0)" in race.message
    assert kinds(body(31), size=64) == set()


@pytest.mark.parametrize("between", ["", "atomicAdd(data[0], 1);"])
def test_a_barrier_of_workgroup_memory_orders_no_buffer_even_with_an_atomic(between):
    body = "data[4 + i] = i; %s " + between + " barrier(); data[8 + i] = data[4 + (i ^ 1)];"
    assert kinds(body % "barrier();", size=4) == {"data race"}
    assert kinds(body % FULL_BARRIER, size=4) == set()


def last_workgroup(fence, qualifier="coherent"):
    total = "data[1] = parts[0] + parts[1] + parts[2];"
    body = f"parts[i] = i; {fence}(); if (atomicAdd(data[0], 1) == 2) {{ {fence}(); {total} }}"
    declarations = f"layout(binding = 1) {qualifier} buffer Parts {{ uint parts[]; }};"
    return findings(body, declarations, groups=3, resources={"Parts": bytes(12)})


@pytest.mark.parametrize("fence", ["barrier", "groupMemoryBarrier", "memoryBarrierImage"])
def test_a_fence_between_workgroups_needs_their_scope_and_their_memory(fence):
    assert {finding.kind for finding in last_workgroup(fence)} == {"data race"}
    assert last_workgroup("memoryBarrierBuffer") == last_workgroup("memoryBarrier") == []


def test_data_between_workgroups_must_be_coherent_or_volatile():
    found = last_workgroup("memoryBarrierBuffer", "")
    assert {finding.kind for finding in found} == {"missing visibility"}
    assert "parts" in found[0].message and "coherent" in found[0].message.lower()
    assert last_workgroup("memoryBarrierBuffer", "volatile") == []


def test_across_a_barrier_one_lanes_atomic_serves_the_fences_of_the_others():
    """Lane 1 writes and reads, and lane 0 counts the workgroups."""
    declarations = "layout(binding = 1) coherent buffer Parts { uint parts[]; }; shared bool last;"
    body = """if (i %% 2 == 1) { parts[i / 2] = i; %s }
        barrier();
        if (i %% 2 == 0) last = atomicAdd(data[0], 1) == 2;
        barrier();
        if (i %% 2 == 1 && last) { %s data[1] = parts[0] + parts[1] + parts[2]; }"""
    fence, launch = "memoryBarrierBuffer();", {"groups": 3, "resources": {"Parts": bytes(12)}}
    assert kinds(body % (fence, fence), declarations, 2, **launch) == set()
    assert kinds(body % ("", fence), declarations, 2, **launch) == {"data race"}
    assert kinds(body % (fence, ""), declarations, 2, **launch) == {"data race"}


@pytest.mark.parametrize("order", [RELEASE, "gl_ScopeDevice, 0, 0"])
def test_order_outlasts_the_sweeps_of_unused_clocks(order):
    """Each workgroup hands on to the next, and the last reads what the first has written."""
    declarations = VULKAN_MODEL + "layout(binding = 1) coherent buffer C { uint turn, early; };"
    body = f"""while (atomicLoad(turn, {ACQUIRE}) != i) {{}}
        if (i == 0) {{ early = 7; atomicStore(turn, 1u, {order}); }}
        else atomicStore(turn, i + 1, {RELEASE});
        if (i == gl_NumWorkGroups.x - 1) data[0] = early;"""
    found = kinds(body, declarations, groups=20_000, resources={"C": bytes(8)})
    assert found == (set() if order == RELEASE else {"data race"})


def test_atomics_race_outside_each_others_scope():
    body = "atomicAdd(data[0], 1u, gl_ScopeWorkgroup, 0, 0);"
    assert kinds(body, SCOPES, size=4, groups=2) == {"data race"}
    assert kinds(body, SCOPES, size=4, groups=1) == set()


def test_a_fence_of_the_device_orders_through_a_flag_in_workgroup_memory():
    declarations = f"""{SCOPES} #extension GL_EXT_null_initializer : require
        shared uint flag = {{}};"""
    body = """if (i == 0) { data[0] = 1; %s atomicExchange(flag, 1); }
        if (i == 40 && atomicOr(flag, 0) == 1) { memoryBarrier(); data[1] = data[0]; }"""
    assert kinds(body % "memoryBarrier();", declarations, 64) == set()
    assert kinds(body % "", declarations, 64) == {"data race"}


def test_a_flag_may_be_cleared_after_an_acquire():
    flag = VULKAN_MODEL + "layout(binding = 1) coherent buffer Flag { uint flag; };"
    body = f"""if (i == 0) atomicStore(flag, 1u, {RELEASE});
        if (i == 1 && atomicLoad(flag, %s) == 1) flag = 0;"""
    launch = {"groups": 2, "resources": {"Flag": bytes(4)}}
    assert kinds(body % ACQUIRE, flag, **launch) == set()
    assert kinds(body % "gl_ScopeDevice, 0, 0", flag, **launch) == {"data race"}


@pytest.mark.parametrize(
    ("type", "place", "shape"),
    [("image2D", "ivec2(%s, 0)", (1, 8, 1)), ("imageBuffer", "int(%s)", (8, 1))],
)
def test_texels_race_as_words_do(type, place, shape):
    canvas = f"layout(binding = 1, r32f) uniform {type} canvas;"
    body = f"imageStore(canvas, {place % 'i'}, imageLoad(canvas, {place}) * 0.5);"
    launch = {"size": 4, "groups": 2, "resources": {"canvas": np.ones(shape, "f4")}}
    found = findings(body % "(i + 3) % 8", canvas, **launch)
    assert {finding.kind for finding in found} == {"data race"} and "canvas" in found[0].message
    assert findings(body % "i", canvas, **launch) == []


def test_a_read_of_a_texel_races_even_if_nothing_uses_it():
    canvas = "layout(binding = 1, r32f) uniform imageBuffer canvas;"
    body = "if (i == 0) imageStore(canvas, 0, vec4(2)); else imageLoad(canvas, %d);"
    launch = {"size": 2, "resources": {"canvas": np.ones((2, 1), "f4")}}
    assert kinds(body % 0, canvas, **launch) == {"data race"}
    assert kinds(body % 1, canvas, **launch) == set()


@pytest.mark.parametrize("check", [True, False])
def test_a_workgroup_of_any_size_may_wait_for_an_earlier_one(check):
    declarations = f"""{SCOPES} layout(local_size_x_id = 0) in;
        layout(binding = 1) coherent buffer Chain {{ uint next, ready[8], totals[8]; }};"""
    body = f"""if (gl_LocalInvocationID.x != 0) return;
        uint turn = atomicAdd(next, 1);
        while (turn > 0 && atomicLoad(ready[turn - 1], {ACQUIRE}) == 0) {{}}
        totals[turn] = turn + (turn > 0 ? totals[turn - 1] : 0);
        atomicStore(ready[turn], 1u, {RELEASE});"""
    module = glsl.compute(body, declarations)
    for size in 32, 64, 128, 256, 512, 1024:
        resources = {"D": bytes(4), "Chain": np.zeros(17, "u4")}
        result = spirv.run(module, resources, 8, specialization={0: size}, check=check)
        assert result["Chain"][9:].tolist() == [0, 1, 3, 6, 10, 15, 21, 28], size
