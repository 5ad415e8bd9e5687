"""What the package's objects need in order to show themselves, in terminals and notebooks."""

from __future__ import annotations


class Displayable:
    """Gives notebooks an object's rich forms. The display code loads when one asks."""

    __slots__ = ()

    def _repr_html_(self) -> str | None:
        from . import display

        return display.html(self)

    def _repr_markdown_(self) -> str | None:
        from . import display

        return display.markdown(self)


def printable(text: str) -> str:
    """Text from a module, with control characters and undecodable bytes spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _escape(c) for c in text)


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(character)[1:-1]


def declaration(type: object, name: str) -> str:
    return printable(f"{type} {name}".rstrip())


def label(value: object) -> str:
    """An enum member's name, or the text of any other value."""
    return str(getattr(value, "name", None) or value)
