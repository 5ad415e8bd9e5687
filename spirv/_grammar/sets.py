"""The import names of extended instruction sets, which their grammar files don't hold."""

from __future__ import annotations

import re

from .model import Kind, Match

# A name that ends in a dot is followed by a version.
_IMPORT_NAMES = {
    "arm.experimental-ml-operations": "Arm.ExperimentalMLOperations.",
    "arm.motion-engine.100": "Arm.MotionEngine.100",
    "debuginfo": "DebugInfo",
    "glsl.std.450": "GLSL.std.450",
    "nonsemantic.clspvreflection": "NonSemantic.ClspvReflection.",
    "nonsemantic.debugbreak": "NonSemantic.DebugBreak",
    "nonsemantic.debugprintf": "NonSemantic.DebugPrintf",
    "nonsemantic.graph.debuginfo": "NonSemantic.Graph.DebugInfo.",
    "nonsemantic.shader.debuginfo": "NonSemantic.Shader.DebugInfo.",
    "nonsemantic.shader.debuginfo.100": "NonSemantic.Shader.DebugInfo.100",
    "nonsemantic.vkspreflection": "NonSemantic.VkspReflection.",
    "opencl.debuginfo.100": "OpenCL.DebugInfo.100",
    "opencl.std.100": "OpenCL.std",
    "spv-amd-gcn-shader": "SPV_AMD_gcn_shader",
    "spv-amd-shader-ballot": "SPV_AMD_shader_ballot",
    "spv-amd-shader-explicit-vertex-parameter": "SPV_AMD_shader_explicit_vertex_parameter",
    "spv-amd-shader-trinary-minmax": "SPV_AMD_shader_trinary_minmax",
    "tosa.001000.1": "TOSA.001000.1",
}

# spirv-dis and spirv-as know these sets' instructions by number only.
NUMBERED_SETS = frozenset({"NonSemantic.DebugBreak"})


def file_stem(file_name: str) -> str | None:
    """NAME in extinst.NAME.grammar.json, or None for any other file."""
    found = re.fullmatch(r"extinst\.(.+?)(\.grammar)?\.json", file_name)
    return found[1] if found else None


def new_set(stem: str, import_name: str | None) -> Kind:
    """An empty set. Without a known import name, it matches those that resemble the stem."""
    exact = import_name or _IMPORT_NAMES.get(stem)
    match: Match = "loose" if exact is None else "prefix" if exact.endswith(".") else "exact"
    spelling = exact or "".join(part[:1].upper() + part[1:] for part in re.split(r"[.-]", stem))
    name = re.sub(r"^SPV_|\W", "", spelling, flags=re.ASCII)
    return Kind(name, "Set", import_name=exact or stem, match=match)
