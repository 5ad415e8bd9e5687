"""Text from a module, made safe to show."""

from __future__ import annotations


def printable(text: str) -> str:
    """Text from a module, with control characters and undecodable bytes spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _escape(c) for c in text)


def encodable(text: str) -> str:
    """Text with the bytes that weren't UTF-8 spelt as escapes, for libraries that refuse those."""
    if text.isascii():
        return text
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(character)[1:-1]


def declaration(type: object, name: str) -> str:
    return printable(f"{type} {name}".rstrip())


def label(value: object) -> str:
    """An enum member's name, or the text of any other value."""
    return str(getattr(value, "name", None) or value)
