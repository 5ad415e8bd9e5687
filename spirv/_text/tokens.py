"""The typed tokens that the C printer gives for an instruction."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

from .._spirv import TOKEN_TYPES

# Its TokenType, its text, and the id that it stands for or zero.
Token = tuple[int, str, int]


class TokenType(IntEnum):
    RESULT = TOKEN_TYPES["RESULT"]
    OPCODE = TOKEN_TYPES["OPCODE"]
    ID = TOKEN_TYPES["ID"]
    NUMBER = TOKEN_TYPES["NUMBER"]
    STRING = TOKEN_TYPES["STRING"]
    ENUMERANT = TOKEN_TYPES["ENUMERANT"]
    INNER_OPCODE = TOKEN_TYPES["INNER_OPCODE"]


def join(tokens: Iterable[Token]) -> str:
    return " ".join(f"{text} =" if type == TokenType.RESULT else text for type, text, _ in tokens)
