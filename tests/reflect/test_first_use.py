"""Types, members and entry points are made on first use, and nothing can tell."""

import copy
import dataclasses
import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv

LIGHTING = (reference.SHADERS / "lighting.frag.spv").read_bytes()
STORED = reference.TESTS / "data/stored/version2-reflection"
READS = [
    lambda r: r.bindings[0].members,
    lambda r: r.bindings[0].type,
    lambda r: r.bindings[1].image,
    lambda r: r.push_constants[0].members,
    lambda r: r.entry_points,
    lambda r: r.spec_constants,
    lambda r: r.inputs,
    lambda r: r.outputs,
]


def outline(value, seen):
    """All that a pickle would hold, with a number for each list or record that comes again."""
    if isinstance(value, (list, spirv.Type)) or dataclasses.is_dataclass(value):
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
        parts = value if isinstance(value, list) else sorted(value.__getstate__()[1].items())
        return type(value), [outline(part, seen) for part in parts]
    return [outline(part, seen) for part in value] if type(value) is tuple else value


def test_a_new_reflection_holds_what_a_released_pickle_does():
    stored = pickle.loads(STORED.with_suffix(".pickle").read_bytes())
    fresh = spirv.reflect(STORED.with_suffix(".spvasm"))
    assert outline(fresh, {}) == outline(stored, {})
    assert (fresh, fresh.to_dict(), repr(fresh)) == (stored, stored.to_dict(), repr(stored))
    assert stored.variables["tile"].size == 20


@settings(max_examples=25)
@given(st.lists(st.sampled_from(READS), max_size=4))
def test_what_was_read_before_changes_no_copy(reads):
    def reflection():
        made = spirv.reflect(LIGHTING)
        for read in reads:
            read(made)
        return made

    expected = outline(spirv.reflect(LIGHTING), {})
    for duplicate in copy.copy, copy.deepcopy, dataclasses.replace:
        assert outline(duplicate(reflection()), {}) == expected
    assert outline(pickle.loads(pickle.dumps(reflection())), {}) == expected
    plain = dataclasses.asdict(reflection())
    assert plain["bindings"][1]["image"].dim is spirv.Dim.Dim2D
    assert plain["entry_points"][0]["inputs"] == plain["inputs"] != []


def test_a_field_that_was_set_or_deleted_stays_so():
    scene = spirv.reflect(LIGHTING).bindings["scene"]
    scene.members = []
    del scene.image
    assert (str(scene.type), scene.members, hasattr(scene, "image")) == ("Scene", [], False)


def test_an_entry_point_keeps_the_bindings_that_the_modules_list_has_lost():
    reflection = spirv.reflect(LIGHTING)
    albedo, scene = reflection.bindings.pop(), reflection.bindings.pop()
    first, second = reflection.entry_points[0].bindings
    assert first is scene and second is albedo


def test_a_buffer_that_changes_afterwards_changes_nothing():
    buffer = bytearray(LIGHTING)
    reflection = spirv.reflect(buffer)
    buffer[:] = bytes(len(buffer))
    assert reflection == spirv.reflect(LIGHTING)


def test_the_modules_bytes_go_once_all_is_read():
    binary = bytes(bytearray(LIGHTING))
    alone = sys.getrefcount(binary)
    reflection = spirv.reflect(binary)
    assert sys.getrefcount(binary) > alone
    reflection.to_dict()
    assert sys.getrefcount(binary) == alone


def test_a_cycle_through_unread_fields_is_collected():
    class Holder:
        pass

    holder = Holder()
    holder.reflection = spirv.reflect(LIGHTING)
    holder.reflection.bindings[0].name = holder
    watcher = weakref.ref(holder)
    del holder
    gc.collect()
    assert watcher() is None


def test_threads_that_read_at_once_get_the_same_objects():
    reflections, barrier = [spirv.reflect(LIGHTING) for _ in range(100)], Barrier(4)

    def read_all(_):
        barrier.wait()
        return [read(reflection) for reflection in reflections for read in READS]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(read_all, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert len({tuple(map(id, result)) for result in results}) == 1


HUGE = """OpEntryPoint Vertex %main "main" {listed}
%void = OpTypeVoid %signature = OpTypeFunction %void %long = OpTypeInt 64 0
%length = OpConstant %long {length} %row = OpTypeArray %long %length
%rows = OpTypeArray %row %length %block = OpTypeStruct %rows
%reference = OpTypePointer PhysicalStorageBuffer %block %holder = OpTypeStruct %reference
%pointer = OpTypePointer {storage} {type} %variable = OpVariable %pointer {storage}
%main = OpFunction %void None %signature %entry = OpLabel OpReturn OpFunctionEnd"""


@pytest.mark.parametrize(
    ("storage", "type", "listed"),
    [("Uniform", "%block", ""), ("Uniform", "%holder", ""), ("Output", "%block", "%variable")],
)
def test_a_fault_in_an_unread_part_comes_from_reflect(storage, type, listed):
    def module(length):
        return spirv.assemble(HUGE.format(storage=storage, type=type, listed=listed, length=length))

    with pytest.raises(spirv.Error, match="limited to 64 bits"):
        spirv.reflect(module(1 << 40))
    assert "uint64_t[3][3]" in str(spirv.reflect(module(3)).to_dict())
