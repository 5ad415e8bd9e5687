"""Two accesses race unless Vulkan's memory model orders them, wherever their lanes lie."""

import itertools
import random
import re

import numpy as np
import pytest
from execution.tables import LAUNCHES, NOBODY, WIDTHS, Launch, Table, verdict

SLOTS, ADDRESS = 1500, 0x10000
DECLARATIONS = f"""
layout(binding = 1) coherent buffer Plain {{ uint flag; T stored[]; }};
layout(binding = 2) coherent buffer Many {{ T slots[]; }} many[2];
layout(buffer_reference, buffer_reference_align = 8) coherent buffer Far {{ T slots[]; }};
uint64_t address = {ADDRESS};
shared uint local_flag;
shared T tile[{SLOTS}];"""
MEMORIES = {
    "buffer": "stored",
    "descriptor array": "many[1].slots",
    "address": "Far(address).slots",
    "workgroup": "tile",
}
SCOPES = ["KHR_memory_scope_semantics"]


def storage(memory):
    return "gl_StorageSemanticsShared" if memory == "workgroup" else "gl_StorageSemanticsBuffer"


def control_barrier(scope, storage):
    return f"controlBarrier({scope}, {scope}, {storage}, gl_SemanticsAcquireRelease);"


# What each orders: the scope, in buffers and in workgroup memory.
BARRIERS = {
    "": (None, None),
    "memoryBarrier();": (None, None),
    "barrier();": (None, "workgroup"),
    "barrier(); memoryBarrierBuffer();": (None, "workgroup"),
    "memoryBarrierBuffer(); barrier(); memoryBarrierBuffer();": ("workgroup", "workgroup"),
    control_barrier("gl_ScopeWorkgroup", storage("buffer")): ("workgroup", None),
    control_barrier("gl_ScopeSubgroup", storage("workgroup")): (None, "subgroup"),
    "subgroupBarrier();": ("subgroup", "subgroup"),
}
NO_BARRIER, FULL_BARRIER, SUBGROUP_BARRIER = (list(BARRIERS)[n] for n in (0, 4, 7))
ACCESSES = ["read", "write", "atomic", "atomic read"]
STEPS = 4


def script(memory):
    """Step n is an access by one lane to one slot, and then a barrier."""
    slots = MEMORIES[memory]
    text = "if (local == 0) tile[SLOT0] = tile[SLOT1] = T(0); barrier();" if slots == "tile" else ""
    for n in range(STEPS):
        slot = f"{slots}[SLOT{min(n, 1)}]"
        barriers = (f"if (BARRIER{n} == {at}) {{ {text} }}" for at, text in enumerate(BARRIERS))
        text += f"""if (i == LANE{n}) switch (ACCESS{n}) {{
            case 0: seen[i] += {slot}; break;
            case 1: {slot} = T({n + 1}); break;
#if HAS_ATOMICS
            case 2: atomicAdd({slot}, T(1)); break;
            case 3: seen[i] += atomicLoad({slot}, gl_ScopeDevice, 0, 0); break;
#endif
        }} {" ".join(barriers)}"""
    return text


SCRIPTS = {memory: script(memory) for memory in MEMORIES}
CONSTANTS = [f"{name}{n}" for name in ("LANE", "ACCESS", "BARRIER") for n in range(STEPS)]
TABLE = Table(SCRIPTS.values(), DECLARATIONS, [*CONSTANTS, "SLOT0", "SLOT1"], SCOPES)


def resources():
    zeros = bytes(8 + SLOTS * 8)
    return {"Plain": zeros, "many": [zeros, zeros], ADDRESS: zeros}


def racers(outcome):
    """The two invocations that a fault names."""
    if verdict(outcome) is None:
        return None
    assert outcome.kind == "data race", outcome
    return {int(lane) for lane in re.findall(r"invocation \((\d+), 0, 0\)", str(outcome))}


def play(memory, launch, steps, type="uint", slots=(5, 5)):
    """A step is a lane, its access, and the barrier after it."""
    constants = {f"LANE{n}": NOBODY for n in range(STEPS)} | {"SLOT0": slots[0], "SLOT1": slots[1]}
    for n, (lane, access, barrier) in enumerate(steps):
        constants |= {f"LANE{n}": lane, f"ACCESS{n}": ACCESSES.index(access)}
        constants[f"BARRIER{n}"] = list(BARRIERS).index(barrier)
    return TABLE.run(SCRIPTS[memory], launch, resources(), type, **constants)


def races_in(memory, launch, steps):
    """By the specification: the pairs of lanes whose accesses conflict and aren't ordered."""
    found = []
    for first, second in itertools.combinations(range(len(steps)), 2):
        lanes, accesses, _ = zip(steps[first], steps[second], strict=True)
        groups, locals = zip(*(divmod(lane, launch.size) for lane in lanes), strict=True)
        shared = {"workgroup"} if groups[0] == groups[1] else set()
        shared |= {"subgroup"} if shared and locals[0] // 32 == locals[1] // 32 else set()
        passed = {BARRIERS[barrier][memory == "workgroup"] for *_, barrier in steps[first:second]}
        conflict = not all("read" in a for a in accesses) and not all("atom" in a for a in accesses)
        meet = lanes[0] != lanes[1] and (shared or memory != "workgroup")
        if conflict and meet and not passed & shared:
            found.append(set(lanes))
    return found


def check(memory, launch, steps, type="uint", slot=5):
    found = racers(play(memory, launch, steps, type, (slot, slot)))
    assert found in (races_in(memory, launch, steps) or [None]), (launch, steps)


def pairs_of_lanes(launch):
    """One lane twice, neighbours, the ends of a workgroup, and lanes in two workgroups."""
    _, middle, last = launch.lanes
    start = launch.count - launch.size
    pairs = [(middle, middle), (0, 1), (last, last - 1), (start, last), (last, 0), (0, middle)]
    return [*pairs, (start - 1, start)] if start else pairs


@pytest.mark.parametrize("memory", ["buffer", "workgroup"])
@pytest.mark.parametrize("barrier", BARRIERS)
def test_a_barrier_orders_only_its_scope_and_its_memory(barrier, memory):
    orders = itertools.cycle([("write", "read"), ("read", "write"), ("write", "write")])
    for launch in LAUNCHES:
        for (a, b), (first, second) in zip(pairs_of_lanes(launch), orders, strict=False):
            check(memory, launch, [(a, first, barrier), (b, second, NO_BARRIER)])


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("type", WIDTHS)
def test_accesses_conflict_if_one_writes_and_one_isnt_atomic(type, memory):
    launches = itertools.cycle(LAUNCHES)
    accesses = ACCESSES if type in ("uint", "uint64_t") else ACCESSES[:2]
    for first, second in itertools.product(accesses, repeat=2):
        launch, slot = next(launches), SLOTS - 1 if first == second else 0
        steps = [(launch.count - 1, first, NO_BARRIER), (launch.count - 3, second, NO_BARRIER)]
        check(memory, launch, steps, type, slot)


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("type", WIDTHS)
def test_other_slots_dont_race(type, memory):
    steps = [(3, "write", NO_BARRIER), (4, "write", NO_BARRIER)]
    for slots in (0, 1), (1, 0), (1024, 1023), (7, 7 + 1024), (7, 7 + 256):
        assert racers(play(memory, Launch(7, 3), steps, type, slots)) is None


@pytest.mark.parametrize("memory", ["buffer", "workgroup"])
def test_an_access_isnt_forgotten_for_later_ones(memory):
    """Random scripts of reads and writes, with a write at the end."""
    draw = random.Random(1)
    for _ in range(250):
        launch = draw.choice(LAUNCHES)
        lanes = [*launch.lanes, launch.count - 2, launch.count - launch.size]
        accesses = [*draw.choices(["read", "write"], [5, 1], k=STEPS - 1), "write"]
        barriers = draw.choices([NO_BARRIER, FULL_BARRIER], [3, 2], k=STEPS)
        steps = zip(draw.choices(lanes, k=STEPS), accesses, barriers, strict=True)
        check(memory, launch, list(steps))


@pytest.mark.parametrize("memory", ["buffer", "workgroup"])
def test_a_subgroup_barrier_leaves_the_readers_of_other_subgroups(memory):
    for readers in itertools.permutations([1, 2, 33], 2):
        steps = [(readers[0], "read", NO_BARRIER), (readers[1], "read", SUBGROUP_BARRIER)]
        check(memory, Launch(64, 1), [*steps, (3, "write", NO_BARRIER)])


@pytest.mark.parametrize(
    ("memory", "name"),
    [("buffer", "Plain.stored"), ("workgroup", "tile"), ("descriptor array", "many.slots")],
)
@pytest.mark.parametrize("type", WIDTHS)
def test_a_race_names_its_element_and_both_accesses(type, memory, name):
    for first, second, words in [
        ("write", "read", "reads what another invocation wrote"),
        ("read", "write", "writes what another invocation read"),
        ("write", "write", "writes what another invocation wrote"),
    ]:
        steps = [(15, first, NO_BARRIER), (16, second, NO_BARRIER)]
        fault = play(memory, Launch(7, 3), steps, type, (1234, 1234))
        assert f"'{name}[1234]': it {words}" in str(fault)
        opnames = {"read": "OpLoad", "write": "OpStore"}
        assert (fault.invocation, fault.instruction.opname) == ((16, 0, 0), opnames[second])


def hand_over(memory, release, acquire):
    """The writer raises a flag, and the reader reads only if it sees that."""
    slot = f"{MEMORIES[memory]}[3]"
    flag, scope = ("local_flag", "Workgroup") if memory == "workgroup" else ("flag", "Device")

    def ordered(semantics):
        return f"gl_Scope{scope}, {storage(memory)}, gl_Semantics{semantics}"

    relaxed, write = f"gl_Scope{scope}, 0, 0", f"{slot} = 7;"
    plain_store = f"atomicStore({flag}, 1u, {relaxed});"
    raising = {
        "store": f"{write} atomicStore({flag}, 1u, {ordered('Release')});",
        "add": f"{write} atomicAdd({flag}, 1u, {ordered('AcquireRelease')});",
        "fence": f"{write} memoryBarrier({ordered('Release')}); {plain_store}",
        "relaxed": f"{write} {plain_store}",
        "acquire": f"{write} atomicAdd({flag}, 1u, {ordered('Acquire')});",
        "too early": f"atomicStore({flag}, 1u, {ordered('Release')}); {write}",
    }[release]
    fence = f"memoryBarrier({ordered('Acquire')});"
    testing = {
        "load": f"if (atomicLoad({flag}, {ordered('Acquire')}) == 1) {{",
        "or": f"if (atomicOr({flag}, 0u, {ordered('AcquireRelease')}) == 1) {{",
        "fence": f"if (atomicLoad({flag}, {relaxed}) == 1) {{ {fence}",
        "relaxed": f"if (atomicLoad({flag}, {relaxed}) == 1) {{",
        "release": f"if (atomicOr({flag}, 0u, {ordered('Release')}) == 1) {{",
        "too early": f"{fence} if (atomicLoad({flag}, {relaxed}) == 1) {{",
    }[acquire]
    start = "if (local == 0) local_flag = 0; barrier();" if memory == "workgroup" else ""
    reading = f"{testing} seen[i] = {slot}; }}"
    return f"{start} if (i == WRITER) {{ {raising} }} if (i == READER) {{ {reading} }}"


SOUND = [
    ("store", "load"),
    ("add", "or"),
    ("fence", "fence"),
    ("store", "fence"),
    ("fence", "load"),
]
UNSOUND = [(release, "load") for release in ("relaxed", "acquire", "too early")]
UNSOUND += [("store", acquire) for acquire in ("relaxed", "release", "too early")]
FLAGS = Table(
    [hand_over(memory, *pair) for memory in ("buffer", "workgroup") for pair in SOUND + UNSOUND],
    DECLARATIONS,
    ["WRITER", "READER"],
    SCOPES,
)


@pytest.mark.parametrize("memory", ["buffer", "workgroup"])
@pytest.mark.parametrize(("release", "acquire"), SOUND + UNSOUND)
def test_a_flag_needs_a_release_and_an_acquire(release, acquire, memory):
    case = hand_over(memory, release, acquire)
    for launch in LAUNCHES:
        _, middle, last = launch.lanes
        writers = [launch.count - launch.size] if memory == "workgroup" else [0, middle]
        for writer in writers:
            outcome = FLAGS.run(case, launch, resources(), WRITER=writer, READER=last)
            if (release, acquire) in SOUND:
                assert verdict(outcome) is None and outcome["Seen"][last] == 7, (launch, writer)
            else:
                assert racers(outcome) == {writer, last}, launch


OVERLAP = (
    "if (i == 1) Wide(address).slots[1] = T(1); if (i == 2) seen[i] = Bytes(address).slots[BYTE];"
)
ALIASES = Table(
    [OVERLAP],
    f"""layout(buffer_reference) coherent buffer Wide {{ T slots[]; }};
    layout(buffer_reference) coherent buffer Bytes {{ uint8_t slots[]; }};
    uint64_t address = {ADDRESS};""",
    ["BYTE"],
)


@pytest.mark.parametrize("type", WIDTHS)
def test_accesses_of_two_widths_race_where_they_overlap(type):
    width = np.dtype(WIDTHS[type]).itemsize
    for byte in range(3 * width):
        outcome = ALIASES.run(OVERLAP, Launch(7, 1), {ADDRESS: bytes(24)}, type, BYTE=byte)
        assert racers(outcome) == ({1, 2} if byte // width == 1 else None), byte


CONVERGENCE = {
    "a lane skips": "if (i != LANE) barrier();",
    "a lane returns": "if (i == LANE) return; barrier();",
    "a lane is alone": "if (i == LANE) barrier();",
    "a lane loops again": "for (uint n = 0; n < (i == LANE ? 3 : 2); n++) barrier();",
    "a lane takes another": "if (i == LANE) barrier(); else { seen[i] = 1; barrier(); }",
}
BY_WORKGROUP = {
    name: case.replace("i !=", "gl_WorkGroupID.x !=").replace("i ==", "gl_WorkGroupID.x ==")
    for name, case in CONVERGENCE.items()
}
WAITS = Table([*CONVERGENCE.values(), *BY_WORKGROUP.values()], constants=["LANE"])


@pytest.mark.parametrize("name", CONVERGENCE)
def test_a_whole_workgroup_must_reach_a_barrier(name):
    for launch in LAUNCHES:
        for lane in launch.lanes:
            fault = WAITS.run(CONVERGENCE[name], launch, LANE=lane)
            assert fault.kind == "divergent barrier"
            assert fault.invocation[0] // launch.size == lane // launch.size
            assert f"invocation ({lane}, 0, 0)" in str(fault)
            twin = WAITS.run(BY_WORKGROUP[name], launch, LANE=lane // launch.size)
            assert verdict(twin) is None
