"""One module's counts by source line, branch and function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..._module.module import Module
from ..._spirv import opcodes_of
from ...enums import Op
from ..observations import located

_BOOKKEEPING = {Op.OpFunction, Op.OpFunctionParameter, Op.OpFunctionEnd, Op.OpLabel, Op.OpVariable,
                Op.OpUnreachable, *opcodes_of("line")}  # fmt: skip
_DEBUG_SETS = ("NonSemantic.Shader.DebugInfo.100", "OpenCL.DebugInfo.100")

Place = tuple[str, int]
Ways = Mapping[tuple[int, int], int]  # by a branch's position, and that of a label among its own


class Branch(NamedTuple):
    """A switch's ways are its default and its `cases`. Any other's are true and false."""

    cases: tuple[int, ...]
    counts: tuple[int, ...]


class Function(NamedTuple):
    name: str
    place: Place
    calls: int


class Build(NamedTuple):
    """`branches` has those of a line in order, for each copy of it that is known to be one."""

    lines: dict[Place, int]
    branches: list[tuple[Place, list[Branch]]]
    functions: list[Function]
    called: set[Place]  # the lines that branch outside entry points

    def renamed(self, rename: Callable[[str], str]) -> Build:
        rename = cache(rename)

        def moved(place: Place) -> Place:
            return rename(place[0]), place[1]

        lines: Counter[Place] = Counter()
        for place, count in self.lines.items():
            lines[moved(place)] += count
        return Build(
            lines,
            [(moved(place), branches) for place, branches in self.branches],
            [function._replace(place=moved(function.place)) for function in self.functions],
            set(map(moved, self.called)),
        )


def code_of(module: Module) -> Iterator[int]:
    """The positions of the instructions that do something when they run."""
    columns = module.columns()
    for number, (block, opcode) in enumerate(zip(columns["block"], columns["opcode"], strict=True)):
        if block and opcode not in _BOOKKEEPING and not module._is_debug(number):
            yield number


def _place(module: Module, number: int) -> Place | None:
    location = located(module, module[number])
    return location and location[:2]


def _copies(module: Module) -> list[int]:
    """For each instruction, the DebugInlinedAt of the call that it was copied for, or zero.

    DebugNoScope doesn't end a copy: optimisers put it before each branch, whose line goes on.
    """
    copies = [0] * len(module)
    queries = [f"{name}.DebugScope" for name in _DEBUG_SETS if module._tables.find_set(name)]
    marks = {
        module.index(scope): scope.operands[3:4] for scope in module.find("OpFunction", *queries)
    }
    copy = 0
    for number in range(len(module)):
        if number in marks:
            (copy,) = marks[number] or (0,)
        copies[number] = copy
    return copies


def lines_of(module: Module, runs: Sequence[int]) -> Counter[Place]:
    """The count of each line's busiest part, added up over the copies that inlining made."""
    copies = _copies(module)
    busiest: dict[tuple[Place, int], int] = {}
    for number in code_of(module):
        if place := _place(module, number):
            key = place, copies[number]
            busiest[key] = max(runs[number], busiest.get(key, 0))
    lines: Counter[Place] = Counter()
    for (place, _), count in busiest.items():
        lines[place] += count
    return lines


def _branch(module: Module, number: int, ways: Ways) -> Branch | None:
    """None for a switch without cases, which compilers make only to have something to break."""
    instruction = module[number]
    if instruction.opcode == Op.OpBranchConditional:
        return Branch((), (ways.get((number, 0), 0), ways.get((number, 1), 0)))
    cases = sorted((value, way) for way, value in enumerate(instruction.operands[2::2], 1))
    counts = (ways.get((number, way), 0) for _, way in [(0, 0), *cases])
    return Branch(tuple(value for value, _ in cases), tuple(counts)) if cases else None


def measure(module: Module, runs: Sequence[int], ways: Ways) -> Build:
    build = Build(lines_of(module, runs), [], [], set())
    entry_points = {entry.operands[1] for entry in module.find("OpEntryPoint")}
    names = {name.operands[0]: name.operands[1] for name in module.find("OpName")}
    copies, opcodes = _copies(module), module.columns()["opcode"]
    starts, ends = (map(module.index, module.find(op)) for op in ("OpFunction", "OpFunctionEnd"))
    for start, end in zip(starts, ends, strict=True):
        id = module[start].result_id
        home, latest = None, None
        found: dict[tuple[Place, int], list[Branch]] = {}
        for number in range(start, end):
            # Compilers may leave the line out of a block that goes on with the one before.
            latest = _place(module, number) or latest
            home = home or (None if copies[number] else latest)
            is_choice = opcodes[number] in (Op.OpBranchConditional, Op.OpSwitch)
            if latest and is_choice and (branch := _branch(module, number, ways)):
                found.setdefault((latest, copies[number]), []).append(branch)
        build.branches.extend((place, branches) for (place, _), branches in found.items())
        if id not in entry_points:
            build.called.update(place for place, _ in found)
        first_block = next((at for at in range(start, end) if opcodes[at] == Op.OpLabel), None)
        if home and first_block is not None:
            build.functions.append(Function(names.get(id, ""), home, runs[first_block]))
    return build
