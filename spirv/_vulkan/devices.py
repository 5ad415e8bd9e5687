"""Device: what a GPU or a profile offers, from the JSON of Vulkan Profiles."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from .._spirv import Error
from .._support import files
from .._support.escaping import printable
from .._support.public import public
from .demands import Way
from .limits import MINIMUMS
from .needs import larger, version_of
from .registry import LIMIT_KINDS, RENAMED, REQUIRED_FEATURES, Version

Offers = dict[tuple[str, str], Any]  # by "extensions", "features" or "properties", and name
_ALL_GRAPHICS = (
    "VERTEX",
    "TESSELLATION_CONTROL",
    "TESSELLATION_EVALUATION",
    "GEOMETRY",
    "FRAGMENT",
)


@public
@dataclass(repr=False)
class Device:
    """What a device offers, or all devices of a profile. `properties` has the limits too."""

    name: str
    version: Version
    extensions: set[str] = field(default_factory=set)
    features: set[str] = field(default_factory=set)
    properties: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | os.PathLike[str], profile: str | None = None) -> Device:
        """Reads a Vulkan Profiles file, which is also what `vulkaninfo --json` writes.

        `profile` names one of several. A profile that it requires may be in a file beside it.
        """
        try:
            document = _document(Path(path))
            names = list(document["profiles"])
            if profile not in names and (profile is not None or len(names) != 1):
                raise Error(f"name one of its profiles: {', '.join(names)}")
            name = profile or names[0]
            version = version_of(document["profiles"][name]["api-version"])
            return cls._from_offers(
                name, version, _profile_offers(document, name, Path(path).parent, ())
            )
        except Error as error:
            raise Error(printable(f"{os.fsdecode(path)}: {error}")) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise Error(
                printable(
                    f"{os.fsdecode(path)}: it doesn't follow the schema of Vulkan Profiles: {cause}"
                )
            ) from None

    @classmethod
    def _from_offers(cls, name: str, version: Version, offers: Offers) -> Device:
        """What the file leaves unsaid is what Vulkan guarantees."""
        extensions = {key for kind, key in offers if kind == "extensions"}
        cores = [f"{version[0]}.{minor}" for minor in range(min(version[1], 99) + 1)]
        guaranteed: Offers = {
            ("features", key): True
            for owner in (*cores, *extensions)
            for key in REQUIRED_FEATURES.get(owner, ())
        }
        guaranteed |= {
            ("properties", key): value
            for core in cores
            for key, value in MINIMUMS.get(core, {}).items()
        }
        offers = guaranteed | offers
        is_profile = ("properties", "deviceName") not in offers  # a real device may fall short
        for (kind, key), least in guaranteed.items():
            if kind == "properties" and is_profile:
                offers[kind, key] = _either(key, least, offers[kind, key])
        features = {key for (kind, key), value in offers.items() if kind == "features" and value}
        return cls(
            name,
            version,
            extensions,
            features,
            {key: value for (kind, key), value in offers.items() if kind == "properties"},
        )

    def __repr__(self) -> str:
        counts = f"{len(self.extensions)} extensions, {len(self.features)} features"
        return printable("<Device {}: Vulkan {}.{}, {}>".format(self.name, *self.version, counts))

    def _offers(self, way: Way) -> bool:
        if way.kind == "version":
            return version_of(way.name) <= self.version
        if way.kind in ("extension", "feature"):
            return way.name in self.extensions or way.name in self.features
        offered = self.properties.get(way.name)
        if way.kind == "limit":
            return offered is not None and bool(larger(offered, way.value) == offered)
        return bool(offered) if way.value is None else way.value in _flags(offered or [])


def _flags(names: list[str]) -> set[str]:
    """The flags, with any vendor's ending, and with ALL_GRAPHICS spelt out."""
    found = {
        name.rpartition("_BIT")[0] + f"_BIT{end}"
        for name in names
        for end in ("", "_KHR", "_EXT", "_NV")
    }
    if "VK_SHADER_STAGE_ALL_GRAPHICS" in names and len(names) == 1:
        found |= {f"VK_SHADER_STAGE_{stage}_BIT" for stage in _ALL_GRAPHICS}
    return found


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(files.read_path(path))
    except (ValueError, RecursionError) as error:
        raise Error(
            f"it isn't JSON ({error}); pass a Vulkan Profiles file, "
            "or the file that `vulkaninfo --json` writes"
        ) from None
    if not isinstance(document, dict) or not all(
        isinstance(document.get(key), dict) for key in ("profiles", "capabilities")
    ):
        raise Error(
            "it is JSON, but no Vulkan Profiles file or report of `vulkaninfo --json`: "
            'those have "profiles" and "capabilities"'
        )
    return document


def _documents_in(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*.json")):
        with suppress(Error, OSError):
            yield _document(path)


def _profile_offers(
    document: dict[str, Any], name: str, folder: Path, requirers: tuple[str, ...]
) -> Offers:
    profile, parts = document["profiles"][name], []
    for required in profile.get("profiles", ()):
        if required in (*requirers, name) or len(requirers) > 16:
            raise Error(f"the profile {required} requires itself")
        homes = [document] if required in document["profiles"] else _documents_in(folder)
        home = next((other for other in homes if required in other["profiles"]), None)
        if home is None:
            raise Error(f"{name} requires the profile {required}: put its file in the same folder")
        parts.append(_profile_offers(home, required, folder, (*requirers, name)))
    for entry in profile["capabilities"]:
        # A list holds alternatives, so only what all of them offer is certain.
        choices = [
            _block_offers(document["capabilities"][block])
            for block in ([entry] if isinstance(entry, str) else entry)
        ]
        parts.append(
            reduce(
                lambda a, b: {key: _both(key[1], a[key], b[key]) for key in a.keys() & b.keys()},
                choices,
            )
        )
    offers: Offers = {}
    for part in parts:
        offers |= {
            key: _either(key[1], offers[key], value) if key in offers else value
            for key, value in part.items()
        }
    return offers


def _block_offers(block: dict[str, Any]) -> Offers:
    offers: Offers = {("extensions", name): True for name in block.get("extensions", ())}
    for kind in ("features", "properties"):
        for struct, members in block.get(kind, {}).items():
            for member, value in (members | members.get("limits", {})).items():
                key = kind, RENAMED.get((struct, member), member)
                offers[key] = _either(key[1], offers[key], value) if key in offers else value
    for limit, least in MINIMUMS["1.0"].items():
        if not isinstance(value := offers.get(("properties", limit), least), type(least)):
            raise Error(f"the limit {limit} can't be {value!r:.40}")
    return offers


def _is_flags(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _either(name: str, a: Any, b: Any) -> Any:
    """What two statements about one device add up to."""
    if _is_flags(a):
        return [*a, *(flag for flag in b if flag not in a)]
    return _choose(LIMIT_KINDS.get(name), a, b, best=True)


def _both(name: str, a: Any, b: Any) -> Any:
    if _is_flags(a):
        return [flag for flag in a if flag in b]
    return _choose(LIMIT_KINDS.get(name), a, b, best=False)


def _choose(kind: str | None, a: Any, b: Any, best: bool) -> Any:
    """The better or the worse of two values of a limit, part by part."""
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _choose(kind, a[key], b[key], best) for key in a if key in b}
    if isinstance(a, list) and isinstance(b, list):
        kinds = ["min", None] if kind == "range" else [kind] * len(a)
        return [_choose(*parts, best) for parts in zip(kinds, a, b, strict=False)]
    if isinstance(a, (int, float)) and isinstance(b, (int, float)):
        return min(a, b) if best == (kind == "min") else max(a, b)
    return b if best else a
