"""Reads a module that is kept as numbers in text: bare hex, or an array in C or Rust."""

from __future__ import annotations

import re
from array import array

from .._support.text_errors import error_in

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)|#[^\n]*", re.DOTALL)
_GAP = r"""[\s,\\"]++"""
_SUFFIX = r"(?:_?[ui](?:8|32)|ul?)?"


def _sequence(prefix: str, *values: str) -> str:
    return _GAP.join(prefix + value + _SUFFIX for value in values)


def _magic_bytes(prefix: str, *values: str) -> str:
    return f"{_sequence(prefix, *values)}|{_sequence(prefix, *reversed(values))}"


# The magic number's spelling tells the size of the numbers, and whether they are bare hex.
_MAGIC = re.compile(
    r"(?<!\w)(?:"
    rf"(?P<literal_words>(?:0x0?723_?0203|0x0?302_?2307|119734787){_SUFFIX})"
    r"|(?P<bare_words>x?0?7230203|x?03022307)"
    rf"|(?P<literal_bytes>{_magic_bytes('0x0?', '3', '2', '23', '7')}"
    rf"|{_magic_bytes('', '3', '2', '35', '7')})"
    rf"|(?P<bare_bytes>{_magic_bytes('x?0?', '3', '2', '23', '7')})"
    r"|(?P<stream>03022307[0-9a-f]++|0302\s2307)"
    r")(?!\w)"
    r"|(?P<escaped_bytes>x03\\x02\\x23\\x07)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"""[^\s,\\"]+""")
_END = re.compile(r"[]});]|\Z")


def parse(text: str) -> bytes | None:
    """The binary, or None if the text has no magic number."""
    code = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    magic = _MAGIC.search(code)
    if magic is None or magic.lastgroup is None:
        return None
    end = next(_END.finditer(code, magic.end())).start()
    before = code[: magic.start()].rstrip().removesuffix("\\").rstrip()
    if before and before[-1] not in '[{("=':
        return None  # a magic number in passing, as in a program that checks for it
    if second := _MAGIC.search(code, end):
        raise error_in(text, second.start(), "a second module starts here: load one at a time")
    form = magic.lastgroup
    numbers = array("I" if form.endswith("words") else "B")
    for token in _TOKEN.finditer(code, magic.start(), end):
        try:
            if form == "stream":
                numbers.frombytes(bytes.fromhex(token[0]))
            else:
                numbers.append(_number(token[0].lower(), 0 if form.startswith("literal") else 16))
        except (ValueError, OverflowError):
            unit = "a 32-bit word" if form.endswith("words") else "a byte"
            raise error_in(text, token.start(), f"expected {unit}, not '{token[0][:40]}'") from None
    if numbers[0] == 0x03022307:  # a dump of bytes in groups of four
        numbers.byteswap()
    return numbers.tobytes()


def _number(token: str, base: int) -> int:
    try:
        return int(token, base)
    except ValueError:
        return int(re.sub(rf"^x|{_SUFFIX}$", "", token), 16 if token[0] == "x" else base)
