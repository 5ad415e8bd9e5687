"""diff: how two modules differ, apart from the numbering of their ids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from .._module.canonical import canonical_words
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Draft, Error, match_modules
from .._support.display_hook import Displayable
from .._support.escaping import printable
from .._support.public import public
from .._support.records import NamedList
from .._text.tokens import Token, TokenType, join
from .naming import Naming

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

# A stretch of each module's instructions: the start and stop in the first, and in the second.
Gap = tuple[int, int, int, int]
_CONTEXT = 3
_REPR_LINES = 2000


class Hunk(NamedTuple):
    """Lines marked " ", "-" or "+", and the stretch of instructions that they cover."""

    span: Gap
    lines: list[tuple[str, list[Token]]]


@public
class Change(NamedTuple):
    """How many instructions of one opcode a function lost and gained. None is outside functions."""

    function: str | None
    opname: str
    removed: int
    added: int


@public
class Diff(Displayable):
    """How two modules differ. False if they don't; `str()` gives a unified diff.

    Line numbers count instructions. The second module's ids go by their names in the first.
    """

    def __init__(
        self,
        a: Module,
        b: Module,
        labels: tuple[str, str],
        originals: tuple[Module, Module] | None = None,
    ) -> None:
        self._a, self._b, self._labels, self._originals = a, b, labels, originals or (a, b)
        self._code_differs = len(a) != len(b) or canonical_words(Draft(a)) != canonical_words(
            Draft(b)
        )
        self._differs = self._code_differs or _header_line(a) != _header_line(b)

    def summary(self) -> NamedList[Change]:
        """The changes by function and opcode."""
        counts: list[Counter[tuple[str | None, str]]] = [Counter(), Counter()]
        for side, module in enumerate((self._a, self._b)):
            owners = module._columns()["function"]
            for gap in self._matching[0] if self else ():
                for number in range(*gap[2 * side : 2 * side + 2]):
                    counts[side][
                        self._function_name(side, owners[number]), module[number].opname
                    ] += 1
        return NamedList(
            Change(*key, counts[0][key], counts[1][key]) for key in counts[0] | counts[1]
        )

    def _function_name(self, side: int, id: int) -> str | None:
        naming = self._matching[1]
        if side == 1 and id in naming.twins:
            side, id = 0, naming.twins[id]
        return (
            (self._originals[side].name(id) or naming.name(side, id)).partition("(")[0]
            if id
            else None
        )

    def __bool__(self) -> bool:
        return self._differs

    def __reduce__(self) -> tuple[object, ...]:
        return Diff, (self._a, self._b, self._labels, self._originals)

    def __str__(self) -> str:
        return "".join(self._lines(None))

    def __repr__(self) -> str:
        lines = list(islice(self._lines(_REPR_LINES), _REPR_LINES + 1))
        if len(lines) > _REPR_LINES:
            lines[-1] = "... cut off: str() gives the whole diff\n"
        return "".join(lines) or "<Diff: no differences>"

    def _lines(self, max_in_hunk: int | None) -> Iterator[str]:
        if not self:
            return
        yield f"--- {printable(self._labels[0])}\n+++ {printable(self._labels[1])}\n"
        for (a0, a1, b0, b1), body in self._hunks(max_in_hunk):
            yield f"@@ -{a0 + (a1 > a0)},{a1 - a0} +{b0 + (b1 > b0)},{b1 - b0} @@\n"
            yield from (f"{mark}{printable(join(tokens))}\n" for mark, tokens in body)

    @cached_property
    def _matching(self) -> tuple[list[Gap], Naming]:
        gaps, pairs = match_modules(self._a, self._b, self._code_differs)
        ids = memoryview(pairs).cast("I")
        return gaps, Naming(
            (self._a, self._b), self._originals, dict(zip(ids[::2], ids[1::2], strict=True))
        )

    def _hunks(self, max_lines: int | None = None) -> Iterator[Hunk]:
        old, new = _header_line(self._a), _header_line(self._b)
        if old != new:
            yield Hunk((0, 1, 0, 1), [("-", old), ("+", new)])
        groups: list[list[Gap]] = []
        for gap in self._matching[0] if self else ():
            if not groups or gap[0] - groups[-1][-1][1] > 2 * _CONTEXT:
                groups.append([])
            groups[-1].append(gap)
        yield from (self._hunk(gaps, max_lines) for gaps in groups)

    def _hunk(self, gaps: list[Gap], max_lines: int | None) -> Hunk:
        line = self._matching[1].line
        before, after = min(_CONTEXT, gaps[0][0]), min(_CONTEXT, len(self._a) - gaps[-1][1])
        span = gaps[0][0] - before, gaps[-1][1] + after, gaps[0][2] - before, gaps[-1][3] + after
        runs, at = [], span[0]
        for a0, a1, b0, b1 in [*gaps, (span[1], span[1], 0, 0)]:
            runs += [(" ", 0, range(at, a0)), ("-", 0, range(a0, a1)), ("+", 1, range(b0, b1))]
            at = a1
        lines = ((mark, line(side, number)) for mark, side, run in runs for number in run)
        return Hunk(span, list(islice(lines, max_lines)))


def diff(
    a: Source,
    b: Source,
    ignore_debug: bool = False,
    *,
    ignore_order: bool = False,
    grammar: Grammar | None = None,
) -> Diff:
    """Compares two modules. Id numbers, the bound, the generator and byte order don't count.

    With `ignore_debug`, neither does what `Editor.strip_debug` removes. With `ignore_order`,
    neither does the order of declarations, decorations and functions.
    """
    # The text is made later, when the caller's buffers may have changed.
    first, second = (load(source, grammar=grammar)._frozen() for source in (a, b))
    # A debugger's instructions bring constants of their own, and make others come earlier.
    is_disturbed = ignore_debug and (_has_debug_set(first) or _has_debug_set(second))
    left, right = (
        _reduced(own, ignore_debug, is_disturbed, ignore_order) for own in (first, second)
    )
    return Diff(left, right, (_label(a, "a"), _label(b, "b")), (first, second))


def _has_debug_set(module: Module) -> bool:
    return any(module._is_debug(module.index(own)) for own in module.find("OpExtInstImport"))


def _reduced(module: Module, strips: bool, is_disturbed: bool, sorts: bool) -> Module:
    if not strips and not sorts:
        return module
    draft = Draft(module)
    if strips:
        draft.strip_debug()
    if is_disturbed:
        draft.remove_unused(True)
    if sorts:
        draft.sort()
    elif is_disturbed:
        with suppress(Error):  # with unknown instructions, the order counts
            draft.sort()
    return module._like(draft.build())


def _label(source: object, default: str) -> str:
    is_path = hasattr(source, "__fspath__") or (isinstance(source, str) and "\n" not in source)
    return str(source) if is_path else default


def _header_line(module: Module) -> list[Token]:
    word = module._header[0]
    text = "; Version: {}.{}".format(*module.version) + (
        f" ({word:#x})" if word & 0xFF0000FF else ""
    )
    return [
        (TokenType.ENUMERANT, text + (f", Schema: {module.schema}" if module.schema else ""), 0)
    ]
