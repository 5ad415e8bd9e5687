"""What the grammar says that a module's instructions and enumerants call for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._binary.instruction import Instruction
from .._grammar.grammar import Grammar
from .._grammar.model import Version
from .._support.display_hook import Displayable, displayed
from .._support.public import public
from ..enums import Capability
from .context import Context

_T = TypeVar("_T")


@public
@dataclass(frozen=True)
class Requirement(Generic[_T]):
    """Something that is needed, and the first instruction that needs it.

    Where the grammar offers a choice, `value` is the one that the module declares, or else the
    first, and `alternatives` are the others.
    """

    value: _T
    instruction: Instruction | None
    alternatives: tuple[_T, ...] = ()


@public
@dataclass(frozen=True)
class Requirements(Displayable):
    """The capabilities and extensions that a module needs, by value, and its lowest version."""

    capabilities: dict[int, Requirement[int]]
    extensions: dict[str, Requirement[str]]
    version: Requirement[Version]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(displayed(self, "plain"))


def find_requirements(module: Context) -> Requirements:
    capabilities, extensions, (version, cause) = module._source.requirements()
    found = Requirements(
        {},
        {},
        Requirement((version >> 16, version >> 8 & 0xFF), None if cause is None else module[cause]),
    )
    for name, choices, number in capabilities:
        value, *others = dict.fromkeys(_capabilities(module.grammar, [name, *choices.split()]))
        found.capabilities[value] = Requirement(value, module[number], tuple(others))
    for name, choices, number in extensions:
        alternatives = tuple(other for other in choices.split() if other != name)
        found.extensions[name] = Requirement(name, module[number], alternatives)
    return found


def _capabilities(grammar: Grammar, names: list[str]) -> Iterator[int]:
    """Those that the grammar has, as members of the built-in enum where that has them too."""
    for name in names:
        with suppress(KeyError):
            info = grammar.enumerant("Capability", name)
            member: int | None = Capability.__members__.get(info.name)
            yield member if member == info.value else grammar.enum("Capability")(info.value)
