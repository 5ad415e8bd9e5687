"""Needs: the least that a device must offer, chosen from the ways that meet each demand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .._binary.instruction import Instruction
from .._support.display_hook import Displayable, displayed
from .._support.public import public
from .demands import Demand, Way
from .registry import DEPENDENCIES, HOMES, Version

# A feature that can be enabled only with another.
_PREREQUISITES = {
    "variablePointers": "variablePointersStorageBuffer",
    "vulkanMemoryModelDeviceScope": "vulkanMemoryModel",
}


@public
@dataclass(frozen=True)
class Need:
    """One thing that a device must offer, and why.

    `kind` is "version", "extension", "feature", "property" or "limit". `value` is a limit's least
    value or a property's flags, and else None. Each of the `alternatives` would do instead.
    """

    kind: str
    name: str
    value: Any
    alternatives: tuple[str, ...]
    cause: str
    instruction: Instruction | None


@public
@dataclass(repr=False)
class Needs(Displayable):
    """What to ask of a device: a Vulkan version, and each other `Need` by its name.

    Iterating gives them all, that of the version first. `unsupported` has the capabilities and
    extensions that Vulkan has no way to enable.
    """

    version: Version = (1, 0)
    extensions: dict[str, Need] = field(default_factory=dict)
    features: dict[str, Need] = field(default_factory=dict)
    properties: dict[str, Need] = field(default_factory=dict)
    limits: dict[str, Need] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)
    _version: Need | None = None

    def __iter__(self) -> Iterator[Need]:
        yield self._version or Need("version", "1.0", None, (), "any shader", None)
        for table in (self.extensions, self.features, self.properties, self.limits):
            yield from table.values()

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))


def version_of(name: str) -> Version:
    major, minor, *_ = name.split(".")
    return int(major), int(minor)


def larger(a: Any, b: Any) -> Any:
    """Of two limits, each a number or one number for each axis."""
    return type(a)(map(max, a, b)) if isinstance(a, (list, tuple)) else max(a, b)


def find_needs(demands: list[Demand]) -> Needs:
    """A higher version makes some extensions needless, so each rise starts the choice anew."""
    # A demand with one way decides which way a demand with several should take.
    demands = sorted(
        demands, key=lambda demand: len(demand.ways) > 1 and demand.ways[0].kind != "version"
    )
    needs = Needs()
    while True:
        version = needs.version
        for demand in demands:
            _meet(needs, demand)
        if needs.version == version:
            return needs
        needs = Needs(needs.version, _version=needs._version)


def _has(needs: Needs, way: Way) -> bool:
    if way.kind == "version":
        return version_of(way.name) <= needs.version
    return (
        way.name in needs.features
        or way.name in needs.extensions
        or (way.value is None and way.name in needs.properties)
    )


def _meet(needs: Needs, demand: Demand) -> None:
    if not demand.ways:
        if demand.cause not in needs.unsupported:
            needs.unsupported.append(demand.cause)
    elif not any(_has(needs, way) for way in demand.ways):
        is_module_version = demand.instruction is None
        chosen = min(demand.ways, key=lambda way: way.kind == "version" and not is_module_version)
        others = tuple(str(way) for way in demand.ways if way is not chosen)
        _add(needs, Need(*chosen, others, f"{demand.cause}, in {demand.stage}", demand.instruction))


def _add(needs: Needs, need: Need) -> None:
    def add_for(kind: str, name: str, *alternatives: str) -> None:
        if not _has(needs, Way(kind, name)):
            _add(needs, Need(kind, name, None, alternatives, need.name, need.instruction))

    if need.kind == "version":
        needs.version, needs._version = version_of(need.name), need
    elif need.kind == "limit":
        known = needs.limits.get(need.name, need)
        value = larger(known.value, need.value)
        needs.limits[need.name] = known if value == known.value else replace(need, value=value)
    elif need.kind == "extension":
        needs.extensions[need.name] = need
        choices = DEPENDENCIES.get(need.name, ((needs.version, ()),))
        version, others = min(
            choices, key=lambda choice: (max(choice[0], needs.version), len(choice[1]))
        )
        add_for("version", "{}.{}".format(*version))
        for name in others:
            add_for("extension", name)
    else:
        table = needs.features if need.kind == "feature" else needs.properties
        known = table.get(need.name, replace(need, value=None))
        flags = need.value and tuple(dict.fromkeys((*(known.value or ()), need.value)))
        table[need.name] = replace(known, value=flags)
        if need.name in _PREREQUISITES:
            add_for("feature", _PREREQUISITES[need.name])
        _, _, core, extensions = HOMES.get(need.name, ("", "", (1, 1), ()))
        if core is None or core > needs.version:
            name = "{}.{}".format(*core) if core else ""
            if extensions:
                add_for(
                    "extension", extensions[0], *extensions[1:], *[f"Vulkan {name}"] * bool(core)
                )
            else:
                add_for("version", name)
