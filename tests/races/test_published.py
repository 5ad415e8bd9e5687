"""Programs whose verdicts others have published: Khronos's litmus tests, and Dartagnan's suite."""

import json
import re

import numpy as np
import pytest
import recorded_runs
import reference
from memory_model import Execution, Location, Operation, Thread
from recorded_runs import ACQUIRE_RELEASE, CLASS_BITS, SCOPES, SEMANTICS_BITS

import spirv

BUFFER_WORDS, PUSH_WORDS = 65536, 64


@pytest.fixture(scope="module")
def cases():
    folder = reference.data() / "corpus/races"
    listed = json.loads((folder / "cases.json").read_bytes())
    return {name: case | {"path": folder / name} for name, case in listed.items()}


def words(first, count):
    return np.array(first + [0] * (count - len(first)), "i8").astype("u4").tobytes()


def push_constants(case):
    """The XF barriers read their launch's sizes from clspv's push constants, which their cases
    leave as zeros. With those, the first workgroup would never let the others go.
    """
    if case["path"].name.startswith("xf-barrier"):
        groups, size = case["groups"], case["specialization"]["0"]
        return words([groups * size, 1, 1, 0, 0, 0, 0, 0, groups, 1, 1], PUSH_WORDS)
    return None if case["push"] is None else words(case["push"], PUSH_WORDS)


def engine_finds_a_race(case):
    buffers = {
        tuple(map(int, slot.split(","))): words(first, BUFFER_WORDS)
        for slot, first in case["buffers"].items()
    }
    result = spirv.run(
        spirv.load(case["path"]),
        buffers,
        case["groups"],
        push=push_constants(case),
        specialization={int(number): value for number, value in case["specialization"].items()},
        subgroup_size=case["subgroup_size"],
        check="report",
    )
    return any(finding.kind in ("data race", "missing visibility") for finding in result.problems)


def test_the_engine_gives_the_published_verdicts(cases):
    assert len(cases) == 86
    assert [name for name, case in cases.items() if engine_finds_a_race(case) != case["race"]] == []


def scope_of(number):
    queue_family, device = 5, 1
    return {n: scope for scope, n in SCOPES.items()}[device if number == queue_family else number]


def ordering_of(scope, semantics):
    fields = {name: bool(semantics & bit) for name, bit in SEMANTICS_BITS.items()}
    if semantics & ACQUIRE_RELEASE:
        fields |= {"acquire": True, "release": True}
    classes = frozenset(name for name, bit in CLASS_BITS.items() if semantics & bit)
    return fields | {"classes": classes, "scope": scope_of(scope)}


def operands_of(line, scope=SCOPES[0]):
    return {
        "non_private": "NonPrivate" in line,
        "coherent": "Make" in line,
        "scope": scope_of(scope),
    }


def litmus_program(text):
    """These files name each constant after its value, and loop on each atomic read."""
    program, thread, location = [], None, None
    for line in text.partition("OpCompositeExtract")[2].splitlines():
        numbers = [int(number) for number in re.findall(r"%c(\d+)", line)]
        atomic = {"thread": thread, "location": location, "atomic": True}
        match re.findall(r"Op(\w+)", line), numbers:
            case ["IEqual"], [index] if "%me" in line:
                thread = Thread(index // 16, index % 16 // 4, index % 4)
            case ["IEqual"], [value]:
                program[-1]["awaits"] = value
            case ["AccessChain"], [*_, index]:
                location = Location("workgroup" if "%shared" in line else "buffer", index)
            case ["Load"], scope:
                access = {"thread": thread, "location": location, "reads": True}
                program.append(access | operands_of(line, *scope))
            case ["Store"], [value, *scope]:
                access = {"thread": thread, "location": location, "writes": value}
                program.append(access | operands_of(line, *scope))
            case ["AtomicLoad"], ordering:
                program.append(atomic | ordering_of(*ordering) | {"reads": True})
            case ["AtomicStore"], [*ordering, value]:
                program.append(atomic | ordering_of(*ordering) | {"writes": value})
            case ["AtomicCompareExchange"], [*ordering, _, value, _]:
                program.append(atomic | ordering_of(*ordering) | {"reads": True, "writes": value})
            case ["MemoryBarrier"], ordering:
                program.append({"thread": thread} | ordering_of(*ordering))
            case ["ControlBarrier"], [scope, *ordering]:
                program.append(
                    {"thread": None, "execution": scope_of(scope)} | ordering_of(*ordering)
                )
    return [Operation(**fields) for fields in program]


def test_our_model_gives_khronos_verdicts(cases):
    litmus = {name: case for name, case in cases.items() if name.startswith("litmus/")}
    assert len(litmus) == 25
    for name, case in litmus.items():
        program = litmus_program(case["path"].read_text())
        events = recorded_runs.events_of(program, [[each.awaits] for each in program])
        assert bool(Execution(events).data_races()) == case["race"], name
