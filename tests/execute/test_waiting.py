"""Invocations that spin on memory let the others run, with checks and without."""

import numpy as np
import pytest
from execution.tables import Launch, Table

import spirv

DECLARATIONS = """
layout(binding = 1) coherent buffer State { uint lock, count, arrived, flags[]; };
shared uint turn, tile[272];
#define ORDER gl_ScopeDevice, gl_StorageSemanticsBuffer
#define LOAD(x) atomicLoad(x, ORDER, gl_SemanticsAcquire)
#define STORE(x, value) atomicStore(x, value, ORDER, gl_SemanticsRelease)
#define TAKE(x) (atomicExchange(x, 1u, ORDER, gl_SemanticsAcquire) == 0)
#define TOTAL (gl_NumWorkGroups.x * gl_WorkGroupSize.x)"""
LOCK = "while (!TAKE(lock)) {}"
ARRIVE = "atomicAdd(arrived, 1u, ORDER, gl_SemanticsRelease);"
BACKWARDS = "if (i + 1 < TOTAL) {} seen[i] = uint64_t(++count); STORE(flags[i], 1u);"
FLAG = "LOAD(flags[i + 1])"
# Each gives its invocations the numbers from 1 up, in some order.
TURNS = {
    "lock": f"{LOCK} seen[i] = ++count; STORE(lock, 0u);",
    "lock in a loop": """for (bool done = false; !done;)
        if (TAKE(lock)) { seen[i] = ++count; STORE(lock, 0u); done = true; }""",
    "lock around a subgroup operation": f"""{LOCK} seen[i] = count += subgroupMin(1u);
        STORE(lock, 0u);""",
    "waiting for the next": BACKWARDS.format(f"while ({FLAG} == 0) {{}}"),
    "waiting at the loop's end": BACKWARDS.format(f"do {{}} while ({FLAG} == 0);"),
    "counting the tries": BACKWARDS.format(
        f"{{ uint tries = 0; while ({FLAG} == 0) tries++; if (tries == ~0u) return; }}"
    ),
    "backing off": BACKWARDS.format(
        f"while ({FLAG} == 0) for (uint n = 0; n < 40 && {FLAG} == 0; n++) {{}}"
    ),
}
SPIN = f"if (local == 0) {{ {ARRIVE} while (LOAD(arrived) < gl_NumWorkGroups.x) {{}} }}"
# The values are there before the wait, and the others run on meanwhile.
KEPT = {
    "barrier": f"""uint mine = i * 3; {SPIN} tile[local] = mine; barrier();
        seen[i] = tile[0] + mine;""",
    "subgroup": f"uint mine = i * 3; {SPIN} seen[i] = subgroupAdd(mine + 1);",
    "array": f"""uint a[3] = uint[](i, 1, 2); {SPIN} a[(i + 1) % 3] += 5;
        seen[i] = a[0] + a[1] + a[2];""",
    "undefined": f"uint x; if (i != 0) x = 1; {SPIN} seen[i] = x;",
}
SHARED = """if (local == 0) turn = gl_WorkGroupSize.x - 1; barrier();
    while (atomicLoad(turn, gl_ScopeWorkgroup, 0, 0) != local) {}
    seen[i] = atomicAdd(turn, ~0u) + 1;"""
DEADLOCK = "if (i == 5) while (LOAD(flags[3]) == 0) {} barrier(); seen[i] = 1;"
BOUNDED = """uint n = 0; if (local == 1) while (n < 5000 && LOAD(lock) == 0) n++;
    seen[i] = subgroupAdd(n);"""
ENDLESS = "uint n = 0; while (LOAD(lock) == 0) n++; seen[i] = n;"
TABLE = Table(
    [*TURNS.values(), *KEPT.values(), SHARED, DEADLOCK, BOUNDED, ENDLESS],
    DECLARATIONS,
    extensions=["KHR_memory_scope_semantics"],
)
both_ways = pytest.mark.parametrize("check", [True, False])


def run(case, launch, **keywords):
    return TABLE.run(case, launch, {"State": np.zeros(3 + launch.count, "u4")}, **keywords)


def seen(case, launch, **keywords):
    outcome = run(case, launch, **keywords)
    assert not isinstance(outcome, spirv.ExecutionError), outcome
    return outcome["Seen"].tolist()


@both_ways
@pytest.mark.parametrize("name", TURNS)
def test_all_get_their_turn(name, check):
    for launch in (Launch(5, 1), Launch(1, 9), Launch(100, 3)):
        assert sorted(seen(TURNS[name], launch, check=check)) == [*range(1, launch.count + 1)]


@both_ways
def test_turns_in_workgroup_memory(check):
    assert seen(SHARED, Launch(40, 2), check=check) == [*range(1, 41)] * 2


@both_ways
@pytest.mark.parametrize("launch", [Launch(32, 20), Launch(272, 3), Launch(256, 300)])
def test_all_workgroups_can_meet(launch, check):
    i = np.arange(launch.count)
    first = i - i % launch.size
    assert seen(KEPT["barrier"], launch, check=check) == (3 * (i + first)).tolist()
    assert seen(KEPT["array"], launch, check=check) == (i + 8).tolist()
    sums = (3 * i + 1).reshape(-1, 16).sum(axis=1).repeat(16)
    assert seen(KEPT["subgroup"], launch, check=check, subgroup_size=16) == sums.tolist()


def test_an_undefined_value_outlasts_a_wait():
    fault = run(KEPT["undefined"], Launch(200, 2))
    assert (fault.kind, fault.invocation) == ("undefined value", (0, 0, 0))


@both_ways
def test_a_deadlock_says_who_waits_for_what(check):
    fault = run(DEADLOCK, Launch(64, 40), check=check, max_steps=1 << 60)
    assert (fault.kind, fault.invocation) == ("step limit", (5, 0, 0))
    assert "flags[3]" in str(fault)
    assert "1 invocation waits in a loop, and 63 at barriers" in str(fault)


@both_ways
def test_a_loop_that_gives_up_keeps_its_subgroup_together(check):
    assert seen(BOUNDED, Launch(8, 1), check=check) == [5000] * 8


def test_a_wait_that_counts_ends_at_the_step_limit():
    assert run(ENDLESS, Launch(8, 1), max_steps=100_000).kind == "step limit"


def test_checked_runs_repeat():
    assert seen(TURNS["lock"], Launch(100, 6)) == seen(TURNS["lock"], Launch(100, 6))
