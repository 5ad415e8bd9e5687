from typing import TypeAlias

from .analysis import ModuleBase

# The start and the stop in the first sequence, and those in the second.
_Gap: TypeAlias = tuple[int, int, int, int]

# core/diff/match.h explains it. The bytes are pairs of ids.
def match_modules(
    a: ModuleBase, b: ModuleBase, must_differ: bool, /
) -> tuple[list[_Gap], bytes]: ...

# The keys have 64 bits.
def align(a: bytes, b: bytes, /) -> list[_Gap]: ...
