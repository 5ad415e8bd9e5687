"""One compiled shader for a whole table of cases, and the launches and lanes to run them in.

Specialization chooses the case, and the engine sees only that case's code.
"""

import functools
from typing import NamedTuple

import numpy as np
from glsl import shader

import spirv

WIDTHS = {"uint8_t": "u1", "uint16_t": "u2", "uint": "u4", "uint64_t": "u8"}
NOBODY = 1 << 30


class Launch(NamedTuple):
    size: int
    groups: int

    @property
    def count(self):
        return self.size * self.groups

    @property
    def lanes(self):
        """The first invocation, one in the middle of a later workgroup, and the last."""
        return 0, self.groups // 2 * self.size + self.size // 2, self.count - 1


# The engine runs about 256 lanes as a batch, in units of 16.
LAUNCHES = [Launch(64, 1), Launch(7, 3), Launch(48, 12), Launch(100, 5), Launch(272, 2)]
LANES = [(launch, lane) for launch in LAUNCHES for lane in launch.lanes]


class Table:
    """Each case is GLSL that sees `i`, `local`, the type `T`, its constants and `seen[]`."""

    def __init__(self, cases, declarations="", constants=(), extensions=()):
        self.cases = list(cases)
        head = [f"#extension GL_{name} : enable" for name in extensions]
        head += [
            f"layout(constant_id = {id}) const uint {name} = 0;"
            for id, name in enumerate(["CASE", *constants], 1)
        ]
        switch = (f"case {n}: {{ {case} }} break;" for n, case in enumerate(self.cases))
        self.text = "\n".join([
            *head,
            "layout(local_size_x_id = 0) in;",
            "layout(binding = 0) buffer Seen { uint64_t seen[]; };",
            declarations,
            "void main() { uint i = gl_GlobalInvocationID.x, local = gl_LocalInvocationIndex;",
            "switch (CASE) {", *switch, "}}",
        ])  # fmt: skip

    @functools.cache  # noqa: B019, since tables last as long as their module
    def module(self, type):
        has_atomics = int(type in ("uint", "uint64_t"))
        return shader("comp", f"#define T {type}\n#define HAS_ATOMICS {has_atomics}\n{self.text}")

    def run(self, case, launch, resources=(), type="uint", **keywords):
        """Keywords in capitals are constants. Gives the result, or else the fault."""
        constants = {name: keywords.pop(name) for name in list(keywords) if name.isupper()}
        constants |= {0: launch.size, "CASE": self.cases.index(case)}
        resources = {"Seen": np.zeros(launch.count, "u8"), **dict(resources)}
        try:
            return spirv.run(
                self.module(type), resources, launch.groups, specialization=constants, **keywords
            )
        except spirv.ExecutionError as error:
            return error


def verdict(outcome):
    """None for a clean run, and else the kind of fault and the invocation that has it."""
    if isinstance(outcome, spirv.ExecutionError):
        return outcome.kind, outcome.invocation and outcome.invocation[0]
    return None
