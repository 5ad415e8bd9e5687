"""Runs change a Buffer in place, on either engine, and know which of its bytes are unwritten."""

import lavapipe
import numpy as np
import pytest
from glsl import compute

import spirv
from spirv import Buffer

SOURCE = "layout(binding = 1) readonly buffer S { uint source[]; };"
UNIFORM = "layout(binding = 1) uniform U { uint u; };"
PUSH = "layout(push_constant) uniform P { uint p; };"
REFERENCE = "layout(buffer_reference, buffer_reference_align = 4) buffer Far { uint far; };"


@pytest.fixture(params=["builtin", "vulkan"])
def engine(request):
    if request.param == "vulkan":
        lavapipe.require()
    return request.param


def holding(*values):
    return Buffer(np.array(values, "u4"))


def numbers(buffer):
    return np.frombuffer(buffer, "u4").tolist()


def fault_of(*arguments, **keywords):
    with pytest.raises(spirv.ExecutionError) as caught:
        spirv.run(*arguments, **keywords)
    return caught.value


@pytest.mark.parametrize("offset", [0, 1, 4, 256])
def test_runs_change_a_view_in_place(engine, offset):
    buffer = Buffer(b"\1" * 300)
    view = buffer[offset : offset + 8]
    seen, shader = np.frombuffer(view, "u4"), compute("data[i] += 1; atomicAdd(data[i], i);")
    for _ in range(2):
        assert spirv.run(shader, {"D": view}, 2, engine=engine)["D"] is view
    assert seen.tolist() == [0x01010103, 0x01010105]
    assert bytes(buffer[:offset]) + bytes(buffer[offset + 8 :]) == b"\1" * 292


def test_it_is_a_uniform_an_element_and_push_constants(engine):
    declarations = f"{UNIFORM} {PUSH} layout(binding = 2) buffer A {{ uint a; }} all[2];"
    shader = compute("data[0] = u + p + all[0].a; all[1].a = 9;", declarations)
    buffer = holding(0, 1, 20, 300, 0)
    data, u, p, *elements = (buffer[at : at + 4] for at in range(0, 20, 4))
    result = spirv.run(shader, {"D": data, "U": u, "all": elements}, push=p, engine=engine)
    assert numbers(buffer) == [321, 1, 20, 300, 9]
    assert result["all"] == elements and result["U"] is u


def test_one_that_the_shader_doesnt_use_comes_back_too():
    buffer = Buffer(4)
    assert spirv.run(compute("", SOURCE), {"S": buffer})["S"] is buffer


def test_it_is_at_an_address():
    shader, far = compute("Far at = Far(64ul); at.far += 1;", REFERENCE), holding(4)
    assert spirv.run(shader, {64: far})[64] is far and numbers(far) == [5]
    assert fault_of(shader, {64: Buffer(4)}).kind == "undefined value"


def test_call_changes_it():
    shader = compute("put(i);", "void put(uint at) { data[at] = at + 5; }")
    buffer = Buffer(12)
    spirv.call(shader, "put", [0, 2], resources={"D": buffer})
    assert repr(buffer) == "<Buffer: 12 bytes, 4 unwritten>" and numbers(buffer) == [5, 0, 7]


@pytest.mark.parametrize("check", [True, False])
def test_a_second_pass_reads_what_the_first_never_wrote(check):
    scratch, second = Buffer(32), compute("data[i] = source[i];", SOURCE)
    spirv.run(compute("if (i != 5) data[i] = i;"), {"D": scratch}, 8, check=check)
    given = {"D": Buffer(32), "S": scratch}
    fault = fault_of(second, given, 8)
    assert (fault.kind, fault.invocation) == ("undefined value", (5, 0, 0))
    scratch[20:24] = np.array([5], "u4")
    assert numbers(spirv.run(second, given, 8)["D"]) == list(range(8))


def test_an_unwritten_value_that_isnt_chosen_is_harmless():
    shader = compute("uint value = source[0]; data[0] = i == 0 ? 3 : value;", SOURCE)
    assert numbers(spirv.run(shader, {"D": Buffer(4), "S": Buffer(4)})["D"]) == [3]


def test_unwritten_uniforms_and_push_constants_are_undefined():
    shader, out = compute("data[0] = u + p;", UNIFORM + PUSH), Buffer(4)
    assert fault_of(shader, {"D": out, "U": Buffer(4)}, push=holding(1)).kind == "undefined value"
    assert fault_of(shader, {"D": out, "U": holding(1)}, push=Buffer(4)).kind == "undefined value"


@pytest.mark.parametrize("size", [1, 4])
def test_a_kernel_in_place_races_with_itself(size):
    buffer = holding(0, 1, 2, 3, 4)
    given, groups = {"D": buffer, "S": buffer}, 4 // size
    spirv.run(compute("data[i] = source[i] * 2;", SOURCE, size), given, groups)
    assert numbers(buffer) == [0, 2, 4, 6, 4]
    shifting = compute("data[i] = source[i + 1];", SOURCE, size)
    assert fault_of(shifting, given, groups).kind == "data race"


def test_views_race_only_where_they_overlap():
    shader, buffer = compute("data[i] = source[i] + 1;", SOURCE, 4), holding(*range(8))
    spirv.run(shader, {"D": buffer[16:], "S": buffer[:16]})
    assert numbers(buffer) == [0, 1, 2, 3, 1, 2, 3, 4]
    assert fault_of(shader, {"D": buffer[12:], "S": buffer[:16]}).kind == "data race"


@pytest.mark.parametrize("start", [bytes(512), 512], ids=["written", "unwritten"])
def test_a_write_through_one_slot_is_read_through_another(engine, start):
    declarations = """layout(binding = 1) coherent buffer A { uint a[]; };
        layout(binding = 2) coherent buffer B { uint b[]; };"""
    shader = compute("a[64] = 7; memoryBarrierBuffer(); data[0] = b[0];", declarations)
    buffer, out = Buffer(start), Buffer(4)
    spirv.run(shader, {"D": out, "A": buffer[:260], "B": buffer[256:]}, engine=engine)
    assert numbers(out) == [7] and numbers(buffer)[64] == 7


@pytest.mark.parametrize("check", [True, False])
def test_a_slot_that_is_only_read_changes_with_one_that_overlaps_it(check):
    declaration = "layout(binding = 1) readonly buffer S { uint first; };"
    buffer, shader = holding(0, 1), compute("data[1] = 7; data[0] = first;", declaration)
    spirv.run(shader, {"D": buffer, "S": buffer[4:]}, check=check)
    assert numbers(buffer) == [7, 7]


def test_push_constants_keep_their_values_from_the_start(engine):
    buffer = holding(3, 0)
    shader = compute("data[0] = 8; data[1] = p;", PUSH)
    spirv.run(shader, {"D": buffer}, push=buffer[:4], engine=engine)
    assert numbers(buffer) == [8, 3]


def test_all_that_a_driver_may_write_counts_as_written():
    lavapipe.require()
    buffer, shader = Buffer(32), compute("data[0] = source[0];", SOURCE)
    spirv.run(shader, {"D": buffer[:8], "S": buffer[8:20]}, engine="vulkan")
    assert repr(buffer) == "<Buffer: 32 bytes, 24 unwritten>"


def test_a_driver_refuses_views_that_overlap_off_its_alignment():
    lavapipe.require()
    buffer, shader = holding(1, 2, 3), compute("data[0] = source[1];", SOURCE)
    with pytest.raises(spirv.Error, match=r"'S'.* 1 bytes .*minStorageBufferOffsetAlignment"):
        spirv.run(shader, {"D": buffer, "S": buffer[1:]}, engine="vulkan")
    assert numbers(buffer) == [1, 2, 3]


def test_only_a_binding_is_limited_to_2_gib():
    large, shader = Buffer((1 << 31) + 4), compute("data[0] = 6;")
    with pytest.raises(spirv.Error, match="limited to 2 GiB, so bind a slice"):
        spirv.run(shader, {"D": large})
    assert numbers(spirv.run(shader, {"D": large[-4:]})["D"]) == [6]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"t": Buffer(16)}, "'t'.* a Buffer is only for buffers"),
        ({"t": spirv.Image([Buffer(16)])}, "'t'.* a Buffer is only for buffers"),
        ({"D": {"data": Buffer(4)}}, "not inside a dict or a list"),
        ({"D": [Buffer(4)]}, "not inside a dict or a list"),
        ({"U": Buffer(2)}, "needs at least 4 bytes"),
    ],
)
def test_where_it_cant_go_is_named(given, message):
    declarations = UNIFORM + "layout(binding = 2) uniform usampler1D t;"
    shader = compute("data[0] = u + texelFetch(t, 0, 0).x;", declarations)
    with pytest.raises(spirv.Error, match=message):
        spirv.run(shader, {"D": [0], "U": {"u": 0}, "t": np.ones(4, "u4")} | given)


def test_an_atomic_on_unwritten_bytes_is_a_finding_unless_it_replaces_them():
    module = compute("if (i == 0) atomicExchange(data[0], 1); atomicAdd(data[i], 1);")
    assert spirv.run(module, {"D": spirv.Buffer(8)}, check="report").problems == []
    (finding,) = spirv.run(module, {"D": spirv.Buffer(8)}, 2, check="report").problems
    assert (finding.kind, finding.invocation) == ("undefined value", (1, 0, 0))
    assert "an atomic works on memory that nothing has written" in finding.message
