"""The tokens of glslang's listing, in which neither names nor strings are escaped."""

from __future__ import annotations

import re
from collections.abc import Container

from .._spirv import AssemblyError
from .._support.text_errors import error_in
from .listing_dialect import NAMES_WITH_SPACES

GAP = r"[^\S\n]*+"
_LONGEST_QUOTED = 80

_GAP = re.compile(GAP)
_BLANK_LINES = re.compile(r"(?:\s++|//(?![^\S\n]*+Module\s++Version)[^\n]*+)*+")
_TOKEN = re.compile(r"\S*+")
_NUMBER = re.compile(r"(?:0x([0-9a-fA-F]++)|([0-9]++))(?!\w)")
_SPACED_NAMES = "|".join(name.replace(" ", r"[^\S\n]++") for name in NAMES_WITH_SPACES)
_NAME = re.compile(rf"(?:{_SPACED_NAMES})(?!\w)|[0-9]*+[^\W0-9][\w-]*+")
_HINT_END = re.compile(r"\)(?=[\s:,]|\Z)")
_HINT = re.compile(rf"\(.*?{_HINT_END.pattern}")

_QUOTE_AT_LINE_END = re.compile(rf'"(?={GAP}(?:\n|\Z))')
_QUOTE_BEFORE_OPERAND = re.compile(rf'"(?={GAP}(?:\n|\Z)|[^\S\n]++["0-9])')
# The start of an instruction: a result, or else a word that no punctuation of source code follows.
_INSTRUCTION = re.compile(
    rf"\s*+(?:\Z|[0-9]++(?:\([^\n]*?\))?{GAP}:{GAP}(?:[0-9]|[A-Z][a-z])"
    r'|(?P<opcode>[A-Z][a-z]\w*+)(?:\([0-9]++\))?(?:[^\S\n]++[0-9"]|[^\n;{}=,("]*+(?:["\n]|\Z)))'
)


class Scanner:
    """A place in a listing, which is always at a token or at the end of a line."""

    def __init__(self, text: str, at: int) -> None:
        self.text = text
        self.at = at
        # What OpName has said so far, which tells where any hint ends.
        self.names: dict[int, str] = {}

    def error(self, cause: str, at: int | None = None) -> AssemblyError:
        return error_in(self.text, self.at if at is None else at, cause)

    def expected(self, what: str) -> AssemblyError:
        found = "the line ends" if self.at_line_end() else f"found {quoted(self._token())}"
        return self.error(f"expected {what}, but {found}")

    def next_line(self) -> bool:
        """Passes blank lines and comments. False at the end of the text."""
        self.at = self._end_of(_BLANK_LINES, self.at)
        return self.at < len(self.text)

    def at_line_end(self) -> bool:
        return self.text[self.at : self.at + 1] in "\n"

    def at_number(self) -> bool:
        return _NUMBER.match(self.text, self.at) is not None

    def looking_at(self, prefix: str) -> bool:
        return self.text.startswith(prefix, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self._move(found.end())
        return found

    def peek_name(self) -> str:
        """The name that comes next, or nothing."""
        found = None if self.at_number() else _NAME.match(self.text, self.at)
        return " ".join(found[0].split()) if found else ""

    def skip_name(self) -> None:
        self.take(_NAME)

    def number(self, what: str = "a number") -> int:
        """A literal or an id. The hint in parentheses after it means nothing."""
        found = _NUMBER.match(self.text, self.at)
        if found is None:
            raise self.expected(what)
        digits = found[1] or found[2]
        if len(digits) > 20 or (value := int(digits, 16 if found[1] else 10)) >> 32:
            raise self.error(f"{quoted(found[0])} doesn't fit in 32 bits")
        self._move(found.end())
        if self.looking_at("("):
            self._move(self._hint_end(value))
        return value

    def line_string(self, is_last: bool) -> str:
        """A string that ends on its line."""
        start = self._string_start()
        closing = _QUOTE_AT_LINE_END if is_last else _QUOTE_BEFORE_OPERAND
        found = closing.search(self.text, start)
        if found is None or self.text.find("\n", start, found.start()) >= 0:
            raise self.error("the string has no closing quote")
        return self._string(start, found.start())

    def long_string(self, opcodes: Container[str]) -> str:
        """A last operand that may span lines, as source code does.

        It ends at a quote that ends a line and that an instruction follows. If the quotes before
        that one pair up, the instruction may be misspelt, so that it gets its own error.
        """
        start = counted = self._string_start()
        quotes = 0
        for found in _QUOTE_AT_LINE_END.finditer(self.text, start):
            end = found.start()
            is_one_line = counted == start and self.text.find("\n", start, end) < 0
            quotes += self.text.count('"', counted, end)
            counted = end
            following = _INSTRUCTION.match(self.text, found.end())
            if quotes % 2 == 0:
                closes = is_one_line or following is not None
            else:
                opcode = following and following["opcode"]
                closes = following is not None and (not opcode or opcode in opcodes)
            if closes:
                return self._string(start, end)
        raise self.error("the string has no closing quote that an instruction follows")

    def _hint_end(self, id: int) -> int:
        if name := self.names.get(id):
            if self.text.startswith(name, self.at + 1) and (
                found := _HINT_END.match(self.text, self.at + 1 + len(name))
            ):
                return found.end()
            del self.names[id]  # so that a long name is compared in vain only once
        if found := _HINT.match(self.text, self.at):
            return found.end()
        raise self.error("the name after an id has no closing parenthesis")

    def _string_start(self) -> int:
        if not self.looking_at('"'):
            raise self.expected("a string")
        return self.at + 1

    def _string(self, start: int, end: int) -> str:
        if (zero := self.text.find("\0", start, end)) >= 0:
            raise self.error("a string can't hold a zero byte", zero)
        self._move(end + 1)
        return self.text[start:end]

    def _token(self) -> str:
        return self.text[self.at : self._end_of(_TOKEN, self.at)]

    def _move(self, to: int) -> None:
        self.at = self._end_of(_GAP, to)

    def _end_of(self, pattern: re.Pattern[str], at: int) -> int:
        found = pattern.match(self.text, at)
        return found.end() if found else at


def quoted(token: str) -> str:
    return f"'{token[:_LONGEST_QUOTED]}{'...' if len(token) > _LONGEST_QUOTED else ''}'"
