"""diff: how two modules differ, apart from the numbering of their ids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ._spirv import Draft, Error
from .alignment import Gap, differences, equal_runs
from .loading import Source, load
from .module import Module
from .showing import Displayable, printable
from .tokens import Token, TokenType, join

if TYPE_CHECKING:
    from .grammar import Grammar

_CONTEXT = 3
_Keys = tuple[list[int], list[int]]


class Hunk(NamedTuple):
    """Lines marked " ", "-" or "+", and the stretch of instructions that they cover."""

    span: Gap
    lines: list[tuple[str, list[Token]]]


class Diff(Displayable):
    """How two modules differ. False if they don't; `str()` gives a unified diff.

    Line numbers count instructions. The second module's ids go by their names in the first.
    """

    def __init__(self, a: Module, b: Module, labels: tuple[str, str]) -> None:
        self._a, self._b, self._labels = a, b, labels
        self._differs = _canonical(a) != _canonical(b)

    def __bool__(self) -> bool:
        return self._differs

    def __str__(self) -> str:
        if not self:
            return ""
        lines = [f"--- {printable(self._labels[0])}", f"+++ {printable(self._labels[1])}"]
        for (a0, a1, b0, b1), body in self._hunks():
            lines.append(f"@@ -{a0 + (a1 > a0)},{a1 - a0} +{b0 + (b1 > b0)},{b1 - b0} @@")
            lines += [mark + printable(join(tokens)) for mark, tokens in body]
        return "\n".join(lines) + "\n"

    def __repr__(self) -> str:
        return str(self) or "<Diff: no differences>"

    @cached_property
    def _matching(self) -> _Matching:
        return _Matching(self._a, self._b)

    def _hunks(self, max_lines: int | None = None) -> Iterator[Hunk]:
        old, new = _header_line(self._a), _header_line(self._b)
        if old != new:
            yield Hunk((0, 1, 0, 1), [("-", old), ("+", new)])
        groups: list[list[Gap]] = []
        for gap in self._matching.gaps if self else ():
            if not groups or gap[0] - groups[-1][-1][1] > 2 * _CONTEXT:
                groups.append([])
            groups[-1].append(gap)
        yield from (self._hunk(gaps, max_lines) for gaps in groups)

    def _hunk(self, gaps: list[Gap], max_lines: int | None) -> Hunk:
        line = self._matching.line
        before, after = min(_CONTEXT, gaps[0][0]), min(_CONTEXT, len(self._a) - gaps[-1][1])
        span = gaps[0][0] - before, gaps[-1][1] + after, gaps[0][2] - before, gaps[-1][3] + after
        runs, at = [], span[0]
        for a0, a1, b0, b1 in [*gaps, (span[1], span[1], 0, 0)]:
            runs += [(" ", 0, range(at, a0)), ("-", 0, range(a0, a1)), ("+", 1, range(b0, b1))]
            at = a1
        lines = ((mark, line(side, number)) for mark, side, run in runs for number in run)
        return Hunk(span, list(islice(lines, max_lines)))


def diff(
    a: Source, b: Source, ignore_debug: bool = False, *, grammar: Grammar | None = None
) -> Diff:
    """Compares two modules. Id numbers, the bound, the generator and byte order don't count.

    With `ignore_debug`, neither does what `Editor.strip_debug` removes.
    """
    modules = [load(source, grammar=grammar) for source in (a, b)]
    for side, module in enumerate(modules):
        draft = Draft(module._source)  # also a snapshot, since the text is made later
        if ignore_debug:
            draft.strip_debug()
        modules[side] = Module(draft.build(), grammar=module._source.grammar)
    return Diff(modules[0], modules[1], (_label(a, "a"), _label(b, "b")))


def _label(source: object, default: str) -> str:
    is_path = hasattr(source, "__fspath__") or (isinstance(source, str) and "\n" not in source)
    return str(source) if is_path else default


def _canonical(module: Module) -> tuple[int, int, bytes]:
    draft = Draft(module._source)
    with suppress(Error):  # with words that may or may not be ids, its numbering must count
        draft.renumber()
    version, _, _, schema = module._source.header
    return version, schema, draft.build()[20:]


def _header_line(module: Module) -> list[Token]:
    word = module._source.header[0]
    text = "; Version: {}.{}".format(*module.version) + (
        f" ({word:#x})" if word & 0xFF0000FF else ""
    )
    return [
        (TokenType.ENUMERANT, text + (f", Schema: {module.schema}" if module.schema else ""), 0)
    ]


def _hashes(module: Module, keys: dict[int, int] | None) -> list[int]:
    return memoryview(module._source.fingerprints(keys)).cast("Q").tolist()


def _size(gaps: list[Gap]) -> int:
    return sum(a1 - a0 + b1 - b0 for a0, a1, b0, b1 in gaps)


class _Matching:
    """Pairs the ids of two modules, and finds the instructions that differ under that pairing."""

    def __init__(self, a: Module, b: Module) -> None:
        self.modules = a, b
        self.whole = 0, len(a), 0, len(b)
        columns = a.columns(), b.columns()
        self.results = columns[0]["result_id"].tolist(), columns[1]["result_id"].tolist()
        self.twins: dict[int, int] = {}  # from an id of b to that of a
        deep = _hashes(a, None), _hashes(b, None)
        shallow = _hashes(a, {}), _hashes(b, {})
        opcodes = columns[0]["opcode"].tolist(), columns[1]["opcode"].tolist()
        # Structure tells similar instructions apart, but one change to a type or a name alters the
        # structure of all that follows from it. So both orders are tried.
        self.gaps = self.attempt(deep, [deep, shallow, opcodes])
        if _size(self.gaps) > max(1, abs(len(a) - len(b))):
            first = self.twins
            if _size(gaps := self.attempt(deep, [shallow, opcodes])) < _size(self.gaps):
                self.gaps = gaps
            else:
                self.twins = first
        if not self.gaps and _canonical(a)[2] != _canonical(b)[2]:
            # Unknown instructions, or ids without a definition, make the numbers themselves count.
            self.twins = {}
            self.gaps = differences(list(map(hash, a)), list(map(hash, b)), self.whole)
        self.paired = {a_id: b_id for b_id, a_id in self.twins.items()}
        self.names: dict[tuple[int, int], str] = {}
        self.given: set[str] = set()

    def attempt(self, deep: _Keys, rounds: list[_Keys]) -> list[Gap]:
        """Pairs ids by ever coarser keys, and returns what then differs."""
        self.twins = {}
        gaps = self.pair(*rounds[0], [self.whole])
        self.pair_moved(*deep, gaps)
        for keys in rounds[1:]:
            gaps = self.pair(*keys, gaps)
        self.twins.pop(0, None)
        return self.compare()

    def pair(self, a_keys: list[int], b_keys: list[int], gaps: list[Gap]) -> list[Gap]:
        """Pairs what has equal keys within the gaps, and returns the gaps that remain."""
        remaining: list[Gap] = []
        taken = set(self.twins.values())
        for gap in gaps:
            inner = differences(a_keys, b_keys, gap)
            for a0, a1, b0, b1 in equal_runs(inner, gap):
                pairs = zip(self.results[1][b0:b1], self.results[0][a0:a1], strict=True)
                if taken:
                    self.twins.update(
                        [p for p in pairs if p[0] not in self.twins and p[1] not in taken]
                    )
                else:
                    self.twins.update(pairs)
            remaining += inner
        return remaining

    def pair_moved(self, a_keys: list[int], b_keys: list[int], gaps: list[Gap]) -> None:
        """Pairs definitions that only moved, so that their users don't show as changed."""
        left = [(a_keys[n], self.results[0][n]) for a0, a1, _, _ in gaps for n in range(a0, a1)]
        right = [(b_keys[n], self.results[1][n]) for _, _, b0, b1 in gaps for n in range(b0, b1)]
        counts, ids = Counter(key for key, _ in left + right), dict(left)
        self.twins.update({id: ids[key] for key, id in right if counts[key] == 2 and key in ids})

    def compare(self) -> list[Gap]:
        """An id without a twin gets a key that no other has."""
        a_keys = {id: rank for rank, id in enumerate(self.results[0], 1) if id}
        b_keys = {id: rank for rank, id in enumerate(self.results[1], self.whole[1] + 1) if id}
        b_keys.update({id: a_keys[twin] for id, twin in self.twins.items() if twin})
        a, b = self.modules
        return differences(_hashes(a, a_keys), _hashes(b, b_keys), self.whole)

    def line(self, side: int, number: int) -> list[Token]:
        return [
            (type, self.name(side, id, text) if self.twins else f"%{id}", id)
            if id
            else (type, text, id)
            for type, text, id in self.modules[side]._source.tokens(number)
        ]

    def name(self, side: int, id: int, own_name: str) -> str:
        """Twins share a name, and no other two ids do."""
        if side == 1 and id in self.twins:
            side, id, own_name = 0, self.twins[id], self.friendly_name(0, self.twins[id])
        if (side, id) not in self.names:
            a, b = self.modules
            name = own_name
            if side == 0 and id in self.paired and not a.name(id):
                # A name such as %int_5 would mislead if the value has changed.
                old, new = a.definition(id), b.definition(self.paired[id])
                if old and new and old.opname == "OpConstant" and old.words[3:] != new.words[3:]:
                    name = f"%{id}"
            if side == 1 and name[1:].isdigit():
                name = f"%{max(a.bound, 1) + id}" if a.definition(id) else name
            while name in self.given:
                name += "_"
            self.given.add(name)
            self.names[side, id] = name
        return self.names[side, id]

    def friendly_name(self, side: int, id: int) -> str:
        module = self.modules[side]
        definition = module.definition(id)
        tokens = module._source.tokens(module.index(definition)) if definition else []
        return next((text for type, text, _ in tokens if type == TokenType.RESULT), f"%{id}")
