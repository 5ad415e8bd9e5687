"""Writes the tables of what enables each SPIR-V capability and extension in Vulkan."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

Version = tuple[int, int]
_PREAMBLE = '''"""What Vulkan's registry says of features, extensions and SPIR-V.

{notice}
"""

# ruff: noqa: E501
# fmt: off
Version = tuple[int, int]
# A kind of need, a name, and the flag that a property must have.
Way = tuple[str, str, str | None]
'''
# Where unrelated structs have members of one name, the first of these vendors keeps it as it is.
_VENDOR_ORDER = ("", "KHR", "EXT")


def _version(name: str | None) -> Version | None:
    match = re.fullmatch(r"VK_VERSION_(\d+)_(\d+)", name or "")
    return (int(match[1]), int(match[2])) if match else None


def _vendor(struct: Any) -> str:
    return re.split(r"Features|Properties|Limits", struct.name)[-1]


def _is_summary(struct: Any) -> bool:
    """Whether it gathers what one version of Vulkan added, as VkPhysicalDeviceVulkan12Features."""
    return bool(re.match(r"VkPhysicalDeviceVulkan\d", struct.name))


def _preference(struct: Any) -> tuple[int, bool]:
    vendor = _vendor(struct)
    rank = _VENDOR_ORDER.index(vendor) if vendor in _VENDOR_ORDER else len(_VENDOR_ORDER)
    return rank, _is_summary(struct)


class _Members:
    """Gives each feature and property one name, whichever struct holds it."""

    def __init__(self, vulkan: Any) -> None:
        self.renamed: dict[tuple[str, str], str] = {}
        self.features = self.homes(vulkan, "VkPhysicalDeviceFeatures", "VkPhysicalDeviceFeatures2")
        self.properties = self.homes(
            vulkan, "VkPhysicalDeviceLimits", "VkPhysicalDeviceProperties2"
        )

    def homes(self, vulkan: Any, first: str, chain: str) -> dict[str, tuple[Any, str]]:
        """The struct and the member to use for each name."""
        structs = [s for s in vulkan.structs.values() if s.name == first or chain in s.extends]
        holders = defaultdict(list)
        homes = {}
        for struct in sorted(structs, key=_preference):
            for member in struct.members:
                if member.name not in ("sType", "pNext"):
                    holders[member.name].append(struct)
                alias = member.capabilityAlias
                if getattr(alias, "member", member.name) != member.name:
                    self.renamed[alias.struct, alias.member] = member.name
                    homes[member.name] = vulkan.structs[alias.struct], alias.member
        for member, (best, *others) in sorted(holders.items()):
            homes.setdefault(member, (best, member))
            for struct in others:
                if _vendor(struct) != _vendor(best):
                    name = member + _vendor(struct)
                    homes[name] = struct, member
                    self.renamed |= {(s, member): name for s in (struct.name, *struct.aliases)}
        return homes

    def name(self, struct: str, member: str) -> str:
        return self.renamed.get((struct, member), member)


def _home(struct: Any, member: str) -> tuple[object, ...]:
    if struct.version:
        version = _version(struct.version.name)
    else:
        version = None if struct.extensions else (1, 0)
    return struct.name, member, version, tuple(struct.extensions)


def _way(enable: Any, members: _Members) -> tuple[str, str, str | None]:
    if enable.feature:
        return "feature", members.name(enable.struct, enable.feature), None
    if enable.property:
        flag = None if enable.value == "VK_TRUE" else enable.value
        return "property", members.name(enable.property, enable.member), flag
    if enable.version:
        return "version", "{}.{}".format(*_version(enable.version) or ()), None
    return "extension", enable.extension, None


def _choices(node: ast.expr) -> list[tuple[str, ...]]:
    """A condition of `and` and `or`, as the sets of names of which one must be there whole."""
    if not isinstance(node, ast.BoolOp):
        return [(ast.unparse(node),)]
    choices = _choices(node.values[0])
    for others in map(_choices, node.values[1:]):
        if isinstance(node.op, ast.Or):
            choices += others
        else:
            choices = [choice + other for choice in choices for other in others]
    return choices


def _dependencies(vulkan: Any, extension: Any) -> tuple[tuple[Version, tuple[str, ...]], ...]:
    condition = (extension.depends or "VK_VERSION_1_0").replace("+", " and ").replace(",", " or ")
    found = []
    for names in _choices(ast.parse(condition, mode="eval").body):
        version = max([(1, 0), *filter(None, map(_version, names))])
        others = [name for name in names if name in vulkan.extensions]
        found.append((version, tuple(name for name in others if vulkan.extensions[name].device)))
    return tuple(dict.fromkeys(found))


def _required_features(owner: Any, members: _Members) -> tuple[str, ...]:
    """Those without a condition. A comma separates features of which any one will do."""
    certain = [r for r in owner.featureRequirement if not r.depends and "," not in r.field]
    return tuple(sorted({members.name(r.struct, r.field) for r in certain}))


def _limit_kinds(members: _Members) -> dict[str, str]:
    """vk.xml also gives "min" to a few maximums, such as maxPushDataSize."""
    kinds = {}
    for name, (struct, member) in sorted(members.properties.items()):
        (limit_type,) = (m.limitType or "" for m in struct.members if m.name == member)
        kind = limit_type.partition(",")[0]
        if kind in ("min", "range") and not name.startswith("max"):
            kinds[name] = kind
    return kinds


def _table(comment: str, declaration: str, rows: Mapping[Any, object]) -> str:
    body = "".join(f"    {key!r}: {value!r},\n" for key, value in rows.items())
    return f"\n# {comment}\n{declaration} = {{\n{body}}}\n".replace("'", '"')


def python_module(vulkan: Any, notice: str) -> str:
    members = _Members(vulkan)
    ways = {
        item.name: tuple(dict.fromkeys(_way(enable, members) for enable in item.enable))
        for item in vulkan.spirv
    }
    named = {name for options in ways.values() for _, name, _ in options}
    extensions = {name: e for name, e in sorted(vulkan.extensions.items()) if e.device}
    owners = {"{}.{}".format(*_version(name) or ()): v for name, v in vulkan.versions.items()}
    required = {name: _required_features(o, members) for name, o in (owners | extensions).items()}
    tables = [
        _table(
            "The ways to enable each SPIR-V capability and extension. Any one will do.",
            "WAYS: dict[str, tuple[Way, ...]]",
            dict(sorted(ways.items())),
        ),
        _table(
            "A feature's or property's struct and member, and what version or extensions have it.",
            "HOMES: dict[str, tuple[str, str, Version | None, tuple[str, ...]]]",
            {name: _home(*home) for name, home in members.features.items()}
            | {name: _home(*home) for name, home in members.properties.items() if name in named},
        ),
        _table(
            "The members that go by another name: that of the core, or one that adds the vendor.",
            "RENAMED: dict[tuple[str, str], str]",
            dict(sorted(members.renamed.items())),
        ),
        _table(
            "The limits of which a larger value isn't the better: minimums and ranges.",
            "LIMIT_KINDS: dict[str, str]",
            _limit_kinds(members),
        ),
        _table(
            "What a device extension depends on: any one of these versions, with its extensions.",
            "DEPENDENCIES: dict[str, tuple[tuple[Version, tuple[str, ...]], ...]]",
            {name: _dependencies(vulkan, e) for name, e in extensions.items() if e.depends},
        ),
        _table(
            "The version whose core took in an extension.",
            "PROMOTED: dict[str, Version]",
            {name: v for name, e in extensions.items() if (v := _version(e.promotedTo))},
        ),
        _table(
            "The features that every device with a version or an extension has.",
            "REQUIRED_FEATURES: dict[str, tuple[str, ...]]",
            {name: features for name, features in required.items() if features},
        ),
    ]
    return _PREAMBLE.format(notice=notice) + "".join(tables)
