"""Reads a module that is kept as numbers in text: bare hex, or an array in C or Rust."""

from __future__ import annotations

import ast
import base64
import re
from array import array
from collections.abc import Iterator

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
_TOKEN = re.compile(r"""[^][\s,\\"'{}()+;]+""")
# A bracket or a semicolon ends the numbers, unless another list of them follows it at once.
_END = re.compile(r"""[]});](?![][\s,\\"'{}()+;]*+x?[0-9])|\Z""")
_CLOSING = re.compile(r"[]});]|\Z")
_CONDITION = re.compile(r"^[ \t]*+#[ \t]*+(?:if|el|include)", re.MULTILINE)
_LIST = re.compile(
    r"[\[{(]\s*+((?:(?:0x[0-9a-f]{1,8}|0|[1-9][0-9]{0,9})u?\b\s*+,?\s*+)++)[]})]", re.I
)
_DUMP = re.compile(r"\s*+0{6,}+:?\s++(?:0302 ?2307|03 02 23 07|0203 0723|0?7230203|0723 0203)")
_BYTES_REPR = re.compile(r"""\s*+b['"](?:\\x03\\x02#\\x07|\\x07#\\x02\\x03)""")
_BASE64_MAGIC = ("AwIjB", "ByMCA")


def parse(text: str) -> bytes | None:
    """The binary, or None if the text has no magic number."""
    if _DUMP.match(text):
        cause = (
            "this is a dump with offsets, as xxd, hexdump and od print: use `xxd -p` or `xxd -r`"
        )
        raise error_in(text, 0, cause)
    try:
        if _BYTES_REPR.match(text):
            return bytes(ast.literal_eval(f"({text}\n)"))
        if text.lstrip().startswith(_BASE64_MAGIC):
            return base64.b64decode("".join(text.split()), validate=True)
    except (SyntaxError, TypeError, ValueError) as error:
        raise error_in(
            text, 0, f"this starts as a bytes repr or base64 would, but {error}"
        ) from None
    code = _blanked(_COMMENT, text)
    magic = _MAGIC.search(code)
    if magic is None or magic.lastgroup is None:
        return None
    before = code[: magic.start()].rstrip().removesuffix("\\").rstrip()
    if before and before[-1] not in "[{(\"'=":
        return None  # a magic number in passing, as in a program that checks for it
    if not before:
        code = _blanked(re.compile(";.*"), code)  # outside a language, this starts a comment
    end = next(_END.finditer(code, magic.end())).start()
    if second := _MAGIC.search(code, next(_CLOSING.finditer(code, magic.end())).start()):
        raise error_in(text, second.start(), "a second module starts here: load one at a time")
    if condition := _CONDITION.search(text, magic.start(), end):
        raise error_in(text, condition.start(), "the numbers depend on the preprocessor")
    for later in _LIST.finditer(code, end):
        if _is_instructions([_number(word.lower(), 0) for word in _TOKEN.findall(later[1])]):
            raise error_in(text, later.start(), "more instructions follow the module's numbers")
    if not before and _TOKEN.search(code, end):
        raise error_in(text, end, "more text follows a bracket that nothing opened")
    return _binary(text, _TOKEN.finditer(code, magic.start(), end), magic.lastgroup)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def _is_instructions(words: list[int]) -> bool:
    at = 0
    while at < len(words) and words[at] >> 16:
        at += words[at] >> 16
    return at == len(words)


def _binary(text: str, tokens: Iterator[re.Match[str]], form: str) -> bytes:
    numbers = array("I" if form.endswith("words") else "B")
    for token in tokens:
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
