"""The typed tokens that the C printer gives for an instruction."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

# Its TokenType, its text, and the id that it stands for or zero.
Token = tuple[int, str, int]


class TokenType(IntEnum):
    """The twin of sv_token_type in core/line.h."""

    RESULT = 0
    OPCODE = 1
    ID = 2
    NUMBER = 3
    STRING = 4
    ENUMERANT = 5
    INNER_OPCODE = 6


def join(tokens: Iterable[Token]) -> str:
    return " ".join(f"{text} =" if type == TokenType.RESULT else text for type, text, _ in tokens)
