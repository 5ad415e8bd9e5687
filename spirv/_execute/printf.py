"""The formats of debugPrintfEXT, as Khronos's validation layer reads them."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from .._analysis.types import FLOAT, POINTERS, VECTORS, Type, float_from_bits, scalar_of
from .._binary.instruction import Instruction
from .._module.module import Module
from .._spirv import float_value
from ..enums import Op

# The second choice is any other text that starts with a percent sign.
_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>[1-9]\d{0,2})?(?:\.(?P<precision>\d{0,3}))?"
    r"(?:v(?P<count>[2-4]))?(?P<letters>ul|[hl]?[diouxXaAeEfFgGp])"
    r"|%(?:%|[\d.*]*(?:v\d*)?[hl]*[a-zA-Z]?)"
)
_FLOAT_LETTERS = "aAeEfFgG"
_MAX_SCALARS = 64  # of one argument, as core/execute/translate/functions.c records them

Conversion = re.Match[str]


class Printf:
    """A debugPrintfEXT instruction: its format, and the types of its arguments."""

    def __init__(self, module: Module, instruction: Instruction) -> None:
        _, _, text, *arguments = instruction.operands
        definition = module.definition(text)
        self.format = str(definition.operands[0]) if definition and definition.operands else ""
        self.types = [module.type(id) for id in arguments]
        self._scalars = [list(islice(_scalars_in(type), _MAX_SCALARS)) for type in self.types]

    def misfit(self) -> str | None:
        """Why the format doesn't fit the arguments, if it doesn't."""
        conversions = [found for found in _CONVERSION.finditer(self.format) if found[0] != "%%"]
        for conversion in conversions:
            if not _is_known(conversion):
                return f"{conversion[0]!r} is an unknown conversion"
        wanted, given = len(conversions), len(self.types)
        if wanted != given:
            amount = "few" if given < wanted else "many"
            return f"too {amount} arguments: the format takes {wanted}, not {given}"
        for number, (conversion, type) in enumerate(zip(conversions, self.types, strict=True), 1):
            if needed := _needed_instead(conversion, type):
                return f"{conversion[0]!r} takes {needed}, but argument {number} is of type {type}"
        return None

    def line(self, bits: Iterator[int]) -> str:
        """The text for the bits of the arguments' scalars. An unknown conversion stays as text."""
        arguments = (list(zip(scalars, bits, strict=False)) for scalars in self._scalars)

        def replace(conversion: Conversion) -> str:
            if not conversion["letters"] or not (scalars := next(arguments, None)):
                return "%" if conversion[0] == "%%" else conversion[0]
            count = int(conversion["count"] or len(scalars))
            padded = [*scalars, *[(scalars[0][0], 0)] * count][:count]
            return ", ".join(_converted(conversion, *scalar) for scalar in padded)

        return _CONVERSION.sub(replace, self.format)


def _scalars_in(type: Type) -> Iterator[Type]:
    if type.members or type.count is not None:
        for part in type.members or (type.element or type,) * min(type.count or 0, _MAX_SCALARS):
            yield from _scalars_in(part)
    else:
        yield type


def _is_known(conversion: Conversion) -> bool:
    """The layer lacks C's flags but 0, and its lengths but the `l` of an integer."""
    letters = conversion["letters"]
    return bool(letters and re.fullmatch(r"ul|l[diouxX]|.", letters)) and not (
        conversion["flags"].strip("0")
    )


def _needed_instead(conversion: Conversion, type: Type) -> str | None:
    count, letters = conversion["count"], conversion["letters"]
    is_vector = type.opcode in VECTORS
    if int(count or 1) != (type.count if is_vector else 1):
        return f"a vector of {count}" if count else "a scalar"
    scalar = scalar_of(type) if is_vector else type
    if letters == "p":
        return None if scalar.opcode in POINTERS else "a pointer"
    if letters in _FLOAT_LETTERS:
        return None if scalar.opcode == FLOAT else "a float"
    is_integer, is_long = scalar.opcode in (Op.OpTypeInt, Op.OpTypeBool), "l" in letters
    if is_integer and is_long == (scalar.width == 64):
        return None
    return "a 64-bit integer" if is_long else "an integer of up to 32 bits"


def _converted(conversion: Conversion, type: Type, bits: int) -> str:
    """The conversion says how the bits are read, so `%x` shows those of a float."""
    letters, width = conversion["letters"], type.width or 64
    letter = "x" if letters == "ul" else letters[-1]
    flags, precision = conversion["flags"], conversion["precision"]
    digits = None if precision is None else int(precision or 0)
    bits &= (1 << width) - 1
    if type.opcode == Op.OpTypeBool:
        bits = int(bits != 0)
    elif type.opcode == FLOAT and width < 32:  # it is passed as a float
        bits, width = int.from_bytes(struct.pack("<f", float_from_bits(type, bits)), "little"), 32
    if letter in _FLOAT_LETTERS:
        number = float_value(bits, width if type.opcode == FLOAT else 32)
        is_negative, fills = math.copysign(1, number) < 0, math.isfinite(number)
        prefix, text = _float_text(abs(number), letter.lower(), digits, "#" * ("#" in flags))
    else:
        size = 64 if "l" in letters or letter == "p" else 32
        if letter in "di" and type.signed:
            size = min(size, width)
        bits &= (1 << size) - 1
        if letter in "di":
            bits -= bits >> (size - 1) << size
        is_negative, fills = bits < 0, digits is None
        prefix, text = _integer_text(abs(bits), letter.lower(), digits, "#" in flags)
    if letter in "di" + _FLOAT_LETTERS:
        prefix = ("-" if is_negative else "+" if "+" in flags else " " * (" " in flags)) + prefix
    room = int(conversion["width"] or 0)
    if fills and "0" in flags and "-" not in flags:
        text = text.zfill(room - len(prefix))
    text = (prefix + text).ljust(room) if "-" in flags else (prefix + text).rjust(room)
    return text.upper() if letter.isupper() else text


def _integer_text(number: int, letter: str, digits: int | None, is_marked: bool) -> tuple[str, str]:
    """The prefix and the digits."""
    text = format(number, {"o": "o", "x": "x", "p": "x"}.get(letter, "d")).lstrip("0")
    text = text.zfill(1 if digits is None else digits)
    if is_marked and letter == "o" and not text.startswith("0"):
        return "0", text
    return "0x" * (letter == "p" or (is_marked and letter == "x" and number != 0)), text


def _float_text(number: float, letter: str, digits: int | None, flag: str) -> tuple[str, str]:
    """The prefix and the rest. Python's `%` lacks `a`."""
    if letter != "a" or not math.isfinite(number):
        return "", f"%{flag}.*{letter.replace('a', 'f')}" % (
            6 if digits is None else digits,
            number,
        )
    mantissa, exponent = number.hex().removeprefix("0x").split("p")
    if digits is None:
        digits = len(mantissa.partition(".")[2].rstrip("0"))
    text = f"{round(Fraction(float.fromhex(mantissa)) * 16**digits):0{digits + 1}x}"
    return "0x", f"{text[0]}{'.' if digits or flag else ''}{text[1:]}p{exponent}"
