from typing import Any

from .._grammar.grammar import Grammar
from .analysis import ModuleBase

PRINT_OPTIONS: dict[str, int]
TOKEN_TYPES: dict[str, int]

def assemble(
    text: str | bytes,
    grammar: Grammar | None,
    header: tuple[int, int, int | None, int],
    preserve_ids: bool,
    verbatim: bool,
    names: bool = ...,  # if given, the result is each named id's offset, length and number
    /,
) -> Any: ...
def print_bytes(binary: bytes, options: int, /) -> str: ...

# glslang's names as (kind, value, name), and its layouts as (opcode, shape, tail, tail's word).
def listing_dialect() -> tuple[list[tuple[str, int, str]], list[tuple[int, int, str, int]]]: ...
def print_text(module: ModuleBase, options: int, /) -> str: ...
def print_glslang(module: ModuleBase, options: int, /) -> str: ...

# type, text, id
def tokens(module: ModuleBase, number: int, /) -> list[tuple[int, str, int]]: ...
