"""The builds of some sources, added up into a tracefile as geninfo(1) describes it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import add

from ..._support.escaping import printable
from .measuring import Branch, Build, Place

Shape = tuple[tuple[int, ...], ...]  # the cases of each of a line's branches


def _shape(branches: Iterable[Branch]) -> Shape:
    return tuple(branch.cases for branch in branches)


@dataclass
class _File:
    lines: Counter[int] = field(default_factory=Counter)
    # Where builds give a line different branches, nothing says which are the same. Both stay.
    branches: dict[tuple[int, Shape], list[tuple[int, ...]]] = field(default_factory=dict)
    # The line and the calls, by name and by the place among functions of that name.
    functions: dict[tuple[str, int], tuple[int, int]] = field(default_factory=dict)

    def add_branches(self, line: int, branches: Sequence[Branch]) -> None:
        key = line, _shape(branches)
        before = self.branches.get(key) or [(0,) * len(branch.counts) for branch in branches]
        self.branches[key] = [
            tuple(map(add, counts, branch.counts))
            for counts, branch in zip(before, branches, strict=True)
        ]

    def function_records(self) -> Iterator[str]:
        """A name must be the only one in its file, and a comma would end it."""
        functions = sorted((*found, name) for (name, _), found in self.functions.items())
        seen: Counter[str] = Counter()
        named = []
        for line, calls, name in functions:
            plain = printable(name.partition("(")[0]).replace(",", ";").replace("#", "_").strip()
            seen[plain := plain or "unnamed"] += 1
            named.append((line, calls, plain if seen[plain] == 1 else f"{plain}#{seen[plain]}"))
        yield from (f"FN:{line},{name}" for line, _, name in named)
        yield from (f"FNDA:{calls},{name}" for _, calls, name in named)
        yield from _totals("FNF", "FNH", [calls for _, calls, _ in named])

    def branch_records(self) -> Iterator[str]:
        blocks: Counter[int] = Counter()
        for (line, _), branches in sorted(self.branches.items()):
            for counts in branches:
                for way, count in enumerate(counts):
                    yield f"BRDA:{line},{blocks[line]},{way},{count if any(counts) else '-'}"
                blocks[line] += 1
        ways = [way for line in self.branches.values() for counts in line for way in counts]
        yield from _totals("BRF", "BRH", ways)

    def line_records(self) -> Iterator[str]:
        """Readers want a count for each line that has a function or a branch."""
        lines = dict(self.functions.values())
        lines |= {line: sum(branches[0]) for (line, _), branches in self.branches.items()}
        lines |= self.lines
        yield from (f"DA:{line},{count}" for line, count in sorted(lines.items()))
        yield from _totals("LF", "LH", list(lines.values()))


def _totals(found: str, hit: str, counts: list[int]) -> list[str]:
    return [f"{found}:{len(counts)}", f"{hit}:{sum(map(bool, counts))}"]


def _split_copies(branches: list[Branch], original: Shape) -> list[list[Branch]]:
    """OpLine doesn't tell the inlined calls of a function apart, but they repeat its branches."""
    size = len(original)
    if not size or _shape(branches) != original * (len(branches) // size):
        return [branches]
    return [branches[at : at + size] for at in range(0, len(branches), size)]


def to_lcov(builds: Sequence[Build]) -> str:
    files: defaultdict[str, _File] = defaultdict(_File)
    originals: dict[Place, Shape] = {}
    for build in builds:
        for place, branches in build.branches:
            if place in build.called:
                originals[place] = max(originals.get(place, ()), _shape(branches), key=len)
    for build in builds:
        # Line 0 stands for code that the compiler made up.
        for (file, line), count in build.lines.items():
            if line > 0:
                files[file].lines[line] += count
        for (file, line), branches in build.branches:
            original = () if (file, line) in build.called else originals.get((file, line), ())
            for copy in _split_copies(branches, original) if line > 0 else ():
                files[file].add_branches(line, copy)
        namesakes: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        for name, (file, line), calls in sorted(build.functions):
            if line > 0:
                starts = namesakes[file, name]
                key = name, starts.setdefault(line, len(starts))
                known, before = files[file].functions.get(key, (line, 0))
                files[file].functions[key] = known, before + calls
    records = []
    for name, one in sorted(files.items()):
        records += ["TN:", f"SF:{printable(name) or 'unnamed'}", *one.function_records()]
        records += [*one.branch_records(), *one.line_records(), "end_of_record"]
    return "".join(f"{record}\n" for record in records)
