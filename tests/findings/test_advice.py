"""A race's report names both accesses, and what is missing between them."""

import numpy as np
import pytest
from execution.tables import Launch, Table

DECLARATIONS = """
layout(binding = 1) coherent buffer State { uint flag, data; };
layout(binding = 2) buffer Plain { uint plain; };"""
HAND_OVER = """if (i == 0) {{ {data} = 7; {release} atomicExchange(flag, 1); }}
    if (i == LANE && atomicAdd(flag, 0) == 1) {{ {acquire} seen[i] = {data}; }}"""
BARRIER = "if (i == 0) data = 7; {} if (i == LANE) seen[i] = data;"
WIDE, NARROW = "memoryBarrierBuffer();", "groupMemoryBarrier();"
NEAR, FAR = 40, 64


def hand_over(release=WIDE, acquire=WIDE, data="data"):
    return HAND_OVER.format(release=release, acquire=acquire, data=data)


CASES = {
    "no barrier orders the two for buffer memory": (BARRIER.format("barrier();"), NEAR),
    # An atomic after the next barrier isn't meant to hand the data over.
    "no barrier orders the two for": (BARRIER.format("") + "barrier(); atomicAdd(flag, 1);", NEAR),
    "the barrier between the two needs a wider": (BARRIER.format("subgroupBarrier();"), NEAR),
    "no barrier orders two workgroups": (BARRIER.format(f"{WIDE} barrier();"), FAR),
    "lacks a release": (hand_over(release=""), FAR),
    "lacks an acquire": (hand_over(acquire=""), FAR),
    "the release after the other access needs a wider": (hand_over(release=NARROW), FAR),
    "the acquire before it needs a wider": (hand_over(acquire=NARROW), FAR),
    "must be coherent": (hand_over(data="plain"), FAR),
    "the two atomics need a wider": ("atomicAdd(data, 1u, gl_ScopeWorkgroup, 0, 0);", FAR),
}
SOUND = [(hand_over(), FAR), (hand_over(NARROW, NARROW), NEAR), (hand_over(data="plain"), NEAR)]
TABLE = Table(
    dict.fromkeys(case for case, _ in [*CASES.values(), *SOUND]),
    DECLARATIONS,
    ["LANE"],
    ["KHR_memory_scope_semantics"],
)


def problems(case, lane):
    resources = {"State": np.zeros(2, "u4"), "Plain": np.zeros(1, "u4")}
    return TABLE.run(case, Launch(64, 2), resources, LANE=lane, check="report").problems


@pytest.mark.parametrize("words", CASES)
def test_what_is_missing(words):
    (finding,) = problems(*CASES[words])
    assert words in finding.message
    assert "the other is" in finding.message
    assert (finding.kind, finding.severity) == (
        ("missing visibility", "warning") if "coherent" in words else ("data race", "error")
    )


@pytest.mark.parametrize(("case", "lane"), SOUND)
def test_nothing_is_missing(case, lane):
    assert problems(case, lane) == []
