"""Which stages can be in one pipeline, and which of their execution modes go together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from .._verify.problem import Problem
from ..enums import ExecutionMode as Mode
from ..enums import ExecutionModel
from .stages import GRAPHICS, MESH_PIPELINE, VERTEX_PIPELINE, S, Stage

_GRAPHICS = "VUID-VkGraphicsPipelineCreateInfo-"
# Each kind of pipeline is known here by its rule on which stages it takes.
_FOR_GRAPHICS = _GRAPHICS + "pStages-06896"
_FOR_COMPUTE = "VUID-VkComputePipelineCreateInfo-stage-00701"
_FOR_RAYS = "VUID-VkRayTracingPipelineCreateInfoKHR-stage-06899"
# A stage that needs another, and the VUID that says so.
_PARTNERS = (
    (S.TESSELLATION_CONTROL, S.TESSELLATION_EVALUATION, "pStages-00729"),
    (S.TESSELLATION_EVALUATION, S.TESSELLATION_CONTROL, "pStages-00730"),
    (S.TASK_EXT, S.MESH_EXT, "stage-02096"),
)
_MIXED_MESH_MODELS = (
    (ExecutionModel.TaskNV, ExecutionModel.MeshEXT),
    (ExecutionModel.TaskEXT, ExecutionModel.MeshNV),
)
# What either tessellation stage may set, and the VUIDs for when neither does and when they differ.
_TESSELLATION = (
    ("subdivision", (Mode.Triangles, Mode.Quads, Mode.Isolines), "00732", "00733"),
    ("patch size", (Mode.OutputVertices,), "00734", "00735"),
    ("spacing", (Mode.SpacingEqual, Mode.SpacingFractionalEven, Mode.SpacingFractionalOdd), "", ""),
    ("vertex order", (Mode.VertexOrderCw, Mode.VertexOrderCcw), "", ""),
)
_GEOMETRY_INPUTS = (
    Mode.InputPoints,
    Mode.InputLines,
    Mode.InputLinesAdjacency,
    Mode.Triangles,
    Mode.InputTrianglesAdjacency,
)
# The geometry stage's input for each mode of tessellation. The first that is set decides.
_TESSELLATED = {
    Mode.PointMode: Mode.InputPoints,
    Mode.Isolines: Mode.InputLines,
    Mode.Triangles: Mode.Triangles,
    Mode.Quads: Mode.Triangles,
}


def _error(stage: Stage, rule: str, message: str) -> Problem:
    return stage.problem(None, _GRAPHICS + rule, "error", message)


def _kind(stage: Stage) -> str:
    if stage.flag in GRAPHICS:
        return _FOR_GRAPHICS
    return _FOR_COMPUTE if stage.flag == S.COMPUTE else _FOR_RAYS


def stage_problems(stages: list[Stage], may_lack_vertex: bool) -> Iterator[Problem]:
    """The pipeline is of the kind that most sorts of stage are for, and the others are blamed."""
    flags = {stage.flag: stage for stage in stages}
    kinds = list(map(_kind, flags.values()))
    kind = max(kinds, key=kinds.count)
    first = next(stage for stage in stages if _kind(stage) == kind)
    for stage in stages:
        if stage is not first and (_kind(stage) != kind or kind == _FOR_COMPUTE):
            yield stage.problem(
                None, kind, "error", f"{first} and {stage} can't be in one pipeline"
            )
            return
    if kind != _FOR_GRAPHICS:
        return
    for earlier, later in pairwise(stages):
        if earlier.flag == later.flag:
            yield _error(later, "stage-06897", f"the pipeline has two {later.name} stages")
        elif earlier.flag in VERTEX_PIPELINE and later.flag in MESH_PIPELINE:
            yield _error(later, "pStages-02095", f"{earlier} and {later} can't be in one pipeline")
        elif (earlier.entry.stage, later.entry.stage) in _MIXED_MESH_MODELS:
            yield _error(later, "TaskNV-07063", f"{earlier} and {later} mix NV and EXT")
    for flag, partner, rule in _PARTNERS:
        if flag in flags and partner not in flags:
            wanted = str(partner.name).removesuffix("_EXT").lower().replace("_", " ")
            yield _error(flags[flag], rule, f"{flags[flag]} needs a {wanted} stage")
    if not may_lack_vertex and not flags.keys() & {S.VERTEX, *MESH_PIPELINE}:
        yield _error(first, "stage-02096", f"{first} needs a vertex stage before it")


def mode_problems(stages: list[Stage]) -> Iterator[Problem]:
    """Of stages that can be in one pipeline."""
    for earlier, later in pairwise(stage for stage in stages if stage.flag in VERTEX_PIPELINE):
        if Mode.Xfb in earlier.entry.execution_modes:
            yield _error(earlier, "pStages-02318", f"{earlier} has Xfb, but {later} comes after it")
    flags = {stage.flag: stage for stage in stages}
    control, evaluation = flags.get(S.TESSELLATION_CONTROL), flags.get(S.TESSELLATION_EVALUATION)
    if not control or not evaluation:
        return
    yield from _tessellation_problems(control, evaluation)
    modes = control.entry.execution_modes | evaluation.entry.execution_modes
    made = next((mode for mode in _TESSELLATED if mode in modes), None)
    geometry = flags.get(S.GEOMETRY)
    if geometry and made and _TESSELLATED[made] not in geometry.entry.execution_modes:
        message = (
            f"{geometry} has {_setting(geometry, _GEOMETRY_INPUTS) or 'no input mode'}, "
            f"but tessellation with {made.name} needs {_TESSELLATED[made].name}"
        )
        yield _error(geometry, "pStages-00739", message)


def _setting(stage: Stage, choices: tuple[Mode, ...]) -> str:
    """The one of some modes that a stage has, with its operands. Empty if it has none."""
    modes = stage.entry.execution_modes
    return next((" ".join([m.name, *map(str, modes[m])]) for m in choices if m in modes), "")


def _tessellation_problems(control: Stage, evaluation: Stage) -> Iterator[Problem]:
    for what, choices, unset, different in _TESSELLATION:
        first, second = _setting(control, choices), _setting(evaluation, choices)
        if unset and not first and not second:
            message = f"neither {control} nor {evaluation} sets the {what}"
            yield _error(evaluation, f"pStages-{unset}", message)
        elif first and second and first != second:
            message = f"the {what} is {first} in {control}, and {second} in {evaluation}"
            if different:
                yield _error(evaluation, f"pStages-{different}", message)
            else:
                yield evaluation.problem(None, "different modes", "warning", message)
