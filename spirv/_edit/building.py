"""An editor's first module, and the one that it builds, perhaps in another version."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from .._binary.instruction import error_at
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Error, find_problems, lists_all_globals, swap_words
from .drafting import Workspace

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_VERSION_RULES = ("versions", "extensions", "capabilities", "types", "decorations", "memory")
_HEADER = struct.Struct("<5I")


def start(
    source: Source | None, version: tuple[int, int] | None, grammar: Grammar | None
) -> Workspace:
    if version is not None and not (len(version) == 2 and all(0 <= part < 256 for part in version)):
        raise Error(f"a version looks like (1, 3), not {version!r}")
    if source is None:
        source = _HEADER.pack(0x07230203, _version_word(version or (1, 0)), 0, 1, 0)
    work = Workspace(load(source, grammar=grammar))
    if version is not None:
        work.version = tuple(version)
        work.draft.set_version(_version_word(version))
    return work


def build(work: Workspace) -> Module:
    return work.original._like(to_bytes(work, None))


def to_bytes(work: Workspace, bound: int | None) -> bytes:
    binary = work.draft.build() if work.version == work.original.version else _converted(work)
    if bound is not None:
        if not 0 <= bound < 1 << 32:
            raise Error(f"a bound has 32 bits, so it can't be {bound}")
        magic, version, generator, _, schema = _HEADER.unpack_from(binary)
        binary = _HEADER.pack(magic, version, generator, bound, schema) + binary[_HEADER.size :]
    return swap_words(binary) if work.original._is_big_endian else binary


def _converted(work: Workspace) -> bytes:
    """The module in another version, unless that breaks a rule that it kept in its own."""
    draft, old = work.draft.copy(), work.original.version
    if lists_all_globals(old) != lists_all_globals(work.version):
        draft.list_interfaces()
    binary = draft.build()
    module = work.original._like(binary)
    if problems := _version_problems(module):
        draft.set_version(_version_word(old))
        for number, message in sorted(
            problems - _version_problems(work.original._like(draft.build()))
        ):
            raise error_at(
                module[number],
                "it can't be converted to SPIR-V {}.{}: {}".format(*work.version, message),
            )
    return binary


def _version_word(version: tuple[int, ...]) -> int:
    return version[0] << 16 | version[1] << 8


def _version_problems(module: Module) -> set[tuple[int, str]]:
    found = [
        p for p in find_problems(module) if p["severity"] == "error" and p["rule"] in _VERSION_RULES
    ]
    return {(p["number"], p["message"]) for p in found if p["number"] is not None}
