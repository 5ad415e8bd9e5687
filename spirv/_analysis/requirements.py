"""What the grammar says that a module's instructions and enumerants call for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._binary.instruction import Instruction
from .._grammar.model import EnumerantInfo, Version
from .._support.display_hook import Displayable, displayed
from .._support.public import public
from ..enums import Capability
from .context import Context

_T = TypeVar("_T")
# The extensions whose specifications ask for a version. The grammar doesn't say so.
_EXTENSION_VERSIONS = {
    "SPV_KHR_vulkan_memory_model": (1, 3),
    "SPV_QCOM_cooperative_matrix_conversion": (1, 3),
    "SPV_EXT_mesh_shader": (1, 4),
    "SPV_EXT_shader_invocation_reorder": (1, 4),
    "SPV_KHR_workgroup_memory_explicit_layout": (1, 4),
    "SPV_NV_cluster_acceleration_structure": (1, 4),
    "SPV_NV_linear_swept_spheres": (1, 4),
    "SPV_NV_shader_invocation_reorder": (1, 4),
}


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
    finder = _Finder(module)
    kinds = list(module.grammar._model.kinds.values())
    # A use is a better cause than a declaration, so the declarations go last.
    uses = sorted(module._source.first_uses(), key=lambda use: kinds[use[0]].name == "Capability")
    for kind, value, number in uses:
        finder.use(kinds[kind].entries[value], module[number])
    return Requirements(finder.capabilities, finder.extensions, finder.version)


class _Finder:
    def __init__(self, module: Context) -> None:
        self.module, self.grammar = module, module.grammar
        self.declared_extensions = set(module.extensions)
        self.declared = {info.value for c in module.capabilities for info in self.implied(c)}
        self.capabilities: dict[int, Requirement[int]] = {}
        self.extensions: dict[str, Requirement[str]] = {}
        self.version: Requirement[Version] = Requirement((1, 0), None)

    def capability(self, name: int | str) -> EnumerantInfo | None:
        try:
            return self.grammar.enumerant("Capability", name)
        except KeyError:
            return None

    def implied(self, capability: int) -> list[EnumerantInfo]:
        """A capability and all that declaring it declares."""
        found: dict[int, EnumerantInfo] = {}
        pending: list[int | str] = [capability]
        while pending:
            info = self.capability(pending.pop())
            if info and info.value not in found:
                found[info.value] = info
                pending += info.capabilities
        return list(found.values())

    def member(self, info: EnumerantInfo) -> int:
        builtin: int | None = Capability.__members__.get(info.name)
        return builtin if builtin == info.value else self.grammar.enum("Capability")(info.value)

    def use(self, info: EnumerantInfo, cause: Instruction) -> None:
        self.need_version_or_extension(info, cause)
        # A capability's own list is what it implies. Declaring one requires it of the device.
        names = (info.name,) if info.kind == "Capability" else info.capabilities
        choices = [known for name in names if (known := self.capability(name))]
        if not choices:
            return
        chosen = min(choices, key=lambda choice: choice.value not in self.declared)
        others = tuple(self.member(choice) for choice in choices if choice is not chosen)
        for implied in self.implied(chosen.value):
            value = self.member(implied)
            alternatives = others if implied is chosen else ()
            self.capabilities.setdefault(value, Requirement(value, cause, alternatives))
        self.need_version_or_extension(chosen, cause)

    def need_version_or_extension(self, info: EnumerantInfo, cause: Instruction) -> None:
        declared = [name for name in info.extensions if name in self.declared_extensions]
        if info.version == (1, 0):
            return
        in_core = info.version is not None and info.version <= self.module.version
        if info.extensions and (declared or not in_core):
            name = (declared or info.extensions)[0]
            others = tuple(other for other in info.extensions if other != name)
            self.extensions.setdefault(name, Requirement(name, cause, others))
            if _EXTENSION_VERSIONS.get(name, (1, 0)) > self.version.value:
                self.version = Requirement(_EXTENSION_VERSIONS[name], cause)
        elif (
            info.version and info.version > self.version.value and not self.has_extension_for(info)
        ):
            self.version = Requirement(info.version, cause)

    def has_extension_for(self, info: EnumerantInfo) -> bool:
        """Whether a declared extension brings the entry through one of its capabilities."""
        enablers = [self.capability(name) for name in info.capabilities]
        names = {name for enabler in enablers if enabler for name in enabler.extensions}
        return info.kind != "Capability" and bool(names & self.declared_extensions)
