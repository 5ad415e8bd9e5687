"""Stage: one entry point of a pipeline, with all that the other files ask about it."""

from __future__ import annotations

from functools import cached_property

from .._binary.instruction import Instruction
from .._module.module import Module
from .._reflect.reflection import Binding, EntryPoint, PushConstant, Reflection
from .._reflect.vulkan_enums import ShaderStage
from .._spirv import Error, lists_all_globals
from .._support.escaping import label, printable
from .._verify.problem import Problem, Severity, problem_at
from ..enums import ExecutionModel, Op

S = ShaderStage
# Each stage's flag and name, in the order in which data flows.
_STAGES: dict[int | None, tuple[ShaderStage, str]] = {
    ExecutionModel.Vertex: (S.VERTEX, "vertex"),
    ExecutionModel.TessellationControl: (S.TESSELLATION_CONTROL, "tessellation control"),
    ExecutionModel.TessellationEvaluation: (S.TESSELLATION_EVALUATION, "tessellation evaluation"),
    ExecutionModel.Geometry: (S.GEOMETRY, "geometry"),
    ExecutionModel.TaskEXT: (S.TASK_EXT, "task"),
    ExecutionModel.TaskNV: (S.TASK_EXT, "task"),
    ExecutionModel.MeshEXT: (S.MESH_EXT, "mesh"),
    ExecutionModel.MeshNV: (S.MESH_EXT, "mesh"),
    ExecutionModel.Fragment: (S.FRAGMENT, "fragment"),
    ExecutionModel.GLCompute: (S.COMPUTE, "compute"),
    ExecutionModel.RayGenerationKHR: (S.RAYGEN_KHR, "ray generation"),
    ExecutionModel.IntersectionKHR: (S.INTERSECTION_KHR, "intersection"),
    ExecutionModel.AnyHitKHR: (S.ANY_HIT_KHR, "any-hit"),
    ExecutionModel.ClosestHitKHR: (S.CLOSEST_HIT_KHR, "closest-hit"),
    ExecutionModel.MissKHR: (S.MISS_KHR, "miss"),
    ExecutionModel.CallableKHR: (S.CALLABLE_KHR, "callable"),
}
_RANKS = {model: rank for rank, model in enumerate(_STAGES)}

VERTEX_PIPELINE = (S.VERTEX, S.TESSELLATION_CONTROL, S.TESSELLATION_EVALUATION, S.GEOMETRY)
MESH_PIPELINE = (S.TASK_EXT, S.MESH_EXT)
GRAPHICS = frozenset((*VERTEX_PIPELINE, *MESH_PIPELINE, S.FRAGMENT))


class Stage:
    def __init__(self, module: Module, reflection: Reflection, entry: EntryPoint) -> None:
        if entry.stage not in _STAGES:
            kind = "graph" if entry.stage is None else label(entry.stage)
            raise Error(
                printable(
                    f"{entry.name!r} is a {kind} entry point, "
                    "which is no stage of a Vulkan pipeline"
                )
            )
        self.module, self.reflection, self.entry = module, reflection, entry
        self.flag, self.name = _STAGES[entry.stage]
        self.rank = _RANKS[entry.stage]
        self.bindings: list[Binding] = entry.bindings
        self.push_constants: list[PushConstant] = entry.push_constants
        has_unused = len(entry.bindings) < len(reflection.bindings) or len(
            entry.push_constants
        ) < len(reflection.push_constants)
        if has_unused and lists_all_globals(module.version):
            # Vulkan counts what an entry point lists as statically used, even if no code uses it.
            _, _, _, *interface = self.declaration.operands
            listed = set(interface) - {binding.id for binding in entry.bindings}
            listed -= {block.id for block in entry.push_constants}
            self.bindings = self.bindings + [b for b in reflection.bindings if b.id in listed]
            self.push_constants = self.push_constants + [
                b for b in reflection.push_constants if b.id in listed
            ]

    def __str__(self) -> str:
        return f"the {self.name} stage" + (
            "" if self.entry.name == "main" else f" {self.entry.name!r}"
        )

    @cached_property
    def declaration(self) -> Instruction:
        head = self.entry.stage, self.entry.id, self.entry.name
        return next(
            entry for entry in self.module.find(Op.OpEntryPoint) if entry.operands[:3] == head
        )

    def find(self, *opcodes: int | str) -> list[Instruction]:
        """As `Module.find`, within the functions that this stage reaches."""
        return self.reached(self.module.find(*opcodes))

    def reached(self, found: list[Instruction]) -> list[Instruction]:
        """Those of some instructions that are in the functions that this stage reaches."""
        if not found or len(self.reflection.entry_points) == 1:
            return found
        reached = {self.module.call_graph._by_id[self.entry.id]: None}
        for function in (pending := list(reached)):
            pending += [callee for callee in function.callees if callee not in reached]
            reached.update(dict.fromkeys(function.callees))
        ids, owners = {function.id for function in reached}, self.module._columns()["function"]
        return [match for match in found if owners[self.module.index(match)] in ids]

    def problem(self, id: int | None, rule: str, severity: Severity, message: str) -> Problem:
        """One that blames an id's definition, or else the entry point."""
        blamed = self.declaration if id is None else self.module.definition(id)
        return problem_at(self.module, blamed, rule, severity, message)


def layout_rule(stage: Stage, graphics: str, compute: str, ray_tracing: str) -> str:
    """A VUID that each kind of pipeline has under its own name and number."""
    if stage.flag in GRAPHICS:
        return f"VUID-VkGraphicsPipelineCreateInfo-layout-{graphics}"
    if stage.flag == S.COMPUTE:
        return f"VUID-VkComputePipelineCreateInfo-layout-{compute}"
    return f"VUID-VkRayTracingPipelineCreateInfoKHR-layout-{ray_tracing}"
