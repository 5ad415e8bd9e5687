"""diff: how two modules differ, apart from the numbering of their ids."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Draft
from .._support.display_hook import Displayable
from .._support.escaping import printable
from .._support.public import public
from .._text.tokens import Token, TokenType, join
from .matching import Matching, canonical
from .sequences import Gap

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_CONTEXT = 3
_REPR_LINES = 2000


class Hunk(NamedTuple):
    """Lines marked " ", "-" or "+", and the stretch of instructions that they cover."""

    span: Gap
    lines: list[tuple[str, list[Token]]]


@public
class Diff(Displayable):
    """How two modules differ. False if they don't; `str()` gives a unified diff.

    Line numbers count instructions. The second module's ids go by their names in the first.
    """

    def __init__(self, a: Module, b: Module, labels: tuple[str, str]) -> None:
        self._a, self._b, self._labels = a, b, labels
        self._differs = len(a) != len(b) or canonical(a) != canonical(b)

    def __bool__(self) -> bool:
        return self._differs

    def __reduce__(self) -> tuple[object, ...]:
        return Diff, (self._a, self._b, self._labels)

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
    def _matching(self) -> Matching:
        return Matching(self._a, self._b)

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
    first, second = (_snapshot(load(source, grammar=grammar), ignore_debug) for source in (a, b))
    return Diff(first, second, (_label(a, "a"), _label(b, "b")))


def _snapshot(module: Module, strip: bool) -> Module:
    """The text is made later, when the caller's buffer may have changed."""
    binary = bytes(module)
    if strip:
        draft = Draft(module)
        draft.strip_debug()
        binary = draft.build()
    return module._like(binary)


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
