"""A script's text as statements of words, and the error that names a line."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from .._spirv import Error
from .._support.text_errors import suggestion

Number = int | float
_Named = TypeVar("_Named")

_WORD = re.compile(r'"[^"]*"|#.*|[^\s,#]+')
_INTEGER = re.compile(r"[-+]?(?:[0-9]{1,40}|0[xX][0-9a-fA-F]{1,16})")
_REAL = re.compile(r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]+)?|nan|inf)", re.I)
_END = re.compile(r"\s*END\s*(?:#.*)?")
_LARGEST_COUNT = (1 << 32) - 1


class ScriptError(Error):
    """`rule` is that of the Problem that it becomes. Line 0 stands for the current command's."""

    def __init__(self, message: str, line: int = 0, rule: str = "script") -> None:
        super().__init__(message)
        self.line, self.rule = line, rule


def lacking(what: str, line: int = 0) -> ScriptError:
    return ScriptError(f"{what} isn't supported", line, "unsupported")


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Gives a line to the errors that have none."""
    try:
        yield
    except ScriptError as error:
        error.line = error.line or line
        raise


def number_in(word: str) -> Number | None:
    if _INTEGER.fullmatch(word):
        return int(word, 16 if "x" in word.lower() else 10)
    return float(word) if _REAL.fullmatch(word) else None


class Tolerance(NamedTuple):
    amount: float
    is_percent: bool = False


class Statement:
    """The words of a line and its continuations, which are taken from the left."""

    def __init__(self, words: list[str], line: int) -> None:
        self._left, self.line = words[::-1], line

    @property
    def next(self) -> str:
        """Empty at the end."""
        return self._left[-1] if self._left else ""

    def error(self, message: str) -> ScriptError:
        return ScriptError(message, self.line)

    def unexpected(self, wanted: str, known: Collection[str] = ()) -> ScriptError:
        found = repr(self.next[:60]) if self.next else "the end of the line"
        return self.error(f"expected {wanted}, not {found}{suggestion(self.next, known)}")

    def word(self, what: str) -> str:
        if not self.next:
            raise self.unexpected(what)
        return self._left.pop().strip('"')

    def accept(self, *words: str) -> str:
        """Takes the next word if it is one of these."""
        return self._left.pop() if self.next in words else ""

    def choice(self, *words: str) -> str:
        if self.next not in words:
            raise self.unexpected(" or ".join(words) if len(words) < 7 else "a keyword", words)
        return self._left.pop()

    def switch(self) -> bool:
        return self.choice("on", "off") == "on"

    def declared(self, table: Mapping[str, _Named], what: str) -> _Named:
        if self.next.strip('"') not in table:
            raise self.unexpected(f"the name of a {what}", table)
        return table[self.word(what)]

    def new_name(self, table: Collection[str], what: str) -> str:
        if (name := self.word(f"a name for the {what}")) in table:
            raise self.error(f"there is already a {what} named {name[:60]!r}")
        return name

    @property
    def has_number(self) -> bool:
        return number_in(self.next.removesuffix("%")) is not None

    def number(self) -> Number:
        if (number := number_in(self.next)) is None:
            raise self.unexpected("a number")
        self._left.pop()
        return number

    def numbers(self) -> list[Number]:
        """One or more, up to the end."""
        numbers = [self.number()]
        while self.next:
            numbers.append(self.number())
        return numbers

    def integer(self, least: int = 0, most: int = _LARGEST_COUNT) -> int:
        number = number_in(self.next)
        if not isinstance(number, int) or not least <= number <= most:
            raise self.unexpected(f"an integer from {least:,} to {most:,}")
        self._left.pop()
        return number

    def integer_after(self, keyword: str, least: int = 0) -> int:
        self.choice(keyword)
        return self.integer(least)

    def tolerances(self) -> list[Tolerance]:
        found: list[Tolerance] = []
        while not found or (self.has_number and len(found) < 4):
            if self.has_number and self.next.endswith("%"):
                self._left[-1:] = "%", self.next[:-1]
            found.append(Tolerance(self.number(), bool(self.accept("%"))))
        return found

    def finish(self) -> None:
        if self.next:
            raise self.unexpected("the end of the line")


class Text(NamedTuple):
    """Lines that are taken as they stand. `line` is the number of the first."""

    content: str
    line: int


class Lines:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self._lines = enumerate(text.split("\n"), first_line)

    def __iter__(self) -> Iterator[Statement]:
        """A statement must be used up before the next is asked for."""
        while statement := self._statement():
            yield statement
            statement.finish()

    def _statement(self) -> Statement | None:
        words: list[str] = []
        first = 0
        for number, line in self._lines:
            first = first if words else number
            words += [word for word in _WORD.findall(line) if word[0] != "#"]
            if words and words[-1].endswith("\\"):
                words[-1:] = filter(None, [words[-1][:-1]])
            elif words:
                break
        return Statement(words, first) if words else None

    def block(self, opening: Statement) -> Iterator[Statement]:
        """The statements up to END."""
        opening.finish()
        for statement in self:
            if statement.accept("END"):
                return statement.finish()
            yield statement
        raise opening.error("this has no END")

    def words(self, opening: Statement) -> Iterator[Statement]:
        """A statement for as long as it has a word before END, from the rest of `opening` on."""
        statement: Statement | None = opening
        while statement and not statement.accept("END"):
            if statement.next:
                yield statement
            else:
                statement = self._statement()
        if statement is None:
            raise opening.error("this has no END")
        statement.finish()

    def text(self, opening: Statement) -> Text:
        """The lines up to END."""
        opening.finish()
        lines: list[str] = []
        for number, line in self._lines:
            if _END.fullmatch(line):
                return Text("".join(lines), number - len(lines))
            lines.append(line + "\n")
        raise opening.error("this has no END")
