"""pipeline: several stages as the host must see them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from .._analysis.constants import by_spec_id
from .._module.loading import Source, load
from .._module.module import Module
from .._reflect.reflection import EntryPoint, Reflection
from .._reflect.reflector import reflect
from .._reflect.vulkan_enums import DescriptorType, ShaderStage
from .._spirv import Error
from .._support.display_hook import Displayable, displayed
from .._support.escaping import printable
from .._support.public import public
from .._support.records import NamedList
from .._verify.problem import ProblemList, problem_at
from . import layouts, matching
from .layouts import PipelineBinding, PushConstantRange, VertexInput
from .stages import Stage

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar
    from .demands import Demand
    from .devices import Device
    from .needs import Needs

SCHEMA_VERSION = 1


@public
class Pipeline(Displayable):
    """Stages that are meant to run together. `spirv.pipeline` makes one."""

    def __init__(self, stages: list[Stage]) -> None:
        self._stages = sorted(stages, key=attrgetter("rank"))
        self._slots = layouts.slots_of(self._stages)

    @property
    def entry_points(self) -> NamedList[EntryPoint]:
        """Those of its stages, in the order in which data flows."""
        return NamedList(stage.entry for stage in self._stages)

    @cached_property
    def bindings(self) -> NamedList[PipelineBinding]:
        """One for each slot that a stage uses, in order of set and binding."""
        return NamedList(map(layouts.merged_binding, self._slots, self._slots.values()))

    @cached_property
    def push_constant_ranges(self) -> NamedList[PushConstantRange]:
        """The ranges for the pipeline's layout. Each stage is in at most one."""
        return NamedList(layouts.push_ranges(self._stages))

    @cached_property
    def vertex_inputs(self) -> NamedList[VertexInput]:
        """The vertex stage's attributes, packed in order of location."""
        inputs = [v for s in self._stages if s.flag == ShaderStage.VERTEX for v in s.entry.inputs]
        return NamedList(layouts.vertex_inputs(inputs))

    @property
    def vertex_stride(self) -> int:
        """The bytes of one vertex in that packing."""
        end = max(
            (attribute.offset + attribute.size for attribute in self.vertex_inputs), default=0
        )
        return end + -end % (8 if any("64" in a.format.name for a in self.vertex_inputs) else 4)

    @property
    def pool_sizes(self) -> dict[DescriptorType, int]:
        """The descriptors for one of each set. An array without a length counts as one."""
        from .limits import pool_sizes

        return dict(sorted(pool_sizes(self.bindings).items()))

    @cached_property
    def problems(self) -> ProblemList:
        """Where the stages don't fit each other. Errors come first."""
        return self._find_problems(may_lack_vertex=False)

    def _find_problems(self, may_lack_vertex: bool) -> ProblemList:
        found = matching.find_problems(self._stages, self._slots, may_lack_vertex)
        return ProblemList(sorted(found, key=attrgetter("severity")))

    @cached_property
    def needs(self) -> Needs:
        """The Vulkan version, extensions, features, properties and limits that it takes."""
        from .needs import find_needs

        return find_needs(self._demands)

    def check(self, device: Device) -> ProblemList:
        """An error for each need that a device doesn't meet."""
        problems, seen = ProblemList(), set()
        for ways, rule, cause, stage, instruction in self._demands:
            if ways in seen or any(map(device._offers, ways)):
                continue
            seen.add(ways or None)
            lack = (
                f"needs {' or '.join(map(str, ways))}, which {device.name} lacks"
                if ways
                else "isn't allowed in Vulkan"
            )
            if ways and ways[0].kind == "limit":
                lack = (
                    f"needs {ways[0]}, but {device.name} has {device.properties.get(ways[0].name)}"
                )
            if not isinstance(rule, str):
                axes = zip(
                    rule,
                    ways[0].value,
                    device.properties.get(ways[0].name) or (0, 0, 0),
                    strict=False,
                )
                rule = next((name for name, needed, most in axes if needed > most), rule[0])
            problems.append(
                problem_at(stage.module, instruction, rule, "error", f"in {stage}, {cause} {lack}")
            )
        return problems

    def trimmed(self) -> list[Module]:
        """A module for each stage, without its unread outputs and the code behind them."""
        from .trimming import trim

        return trim(self._stages)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in the schema of docs/pipelines.md."""
        return {
            "schema_version": SCHEMA_VERSION,
            **self._layout_and_needs(),
            "problems": [problem._plain() for problem in self.problems],
        }

    def _layout_and_needs(self) -> dict[str, Any]:
        needs = self.needs
        return {
            "stages": [{"stage": s.flag.name, "entry_point": s.entry.name} for s in self._stages],
            "bindings": list(map(_plain, self.bindings)),
            "push_constant_ranges": list(map(_plain, self.push_constant_ranges)),
            "vertex_inputs": list(map(_plain, self.vertex_inputs)),
            "vertex_stride": self.vertex_stride,
            "pool_sizes": {kind.name: count for kind, count in self.pool_sizes.items()},
            "needs": [
                {
                    "kind": n.kind,
                    "name": n.name,
                    "value": list(n.value) if isinstance(n.value, tuple) else n.value,
                    "alternatives": list(n.alternatives),
                    "cause": n.cause,
                }
                for n in needs
            ],
        }

    def __reduce__(self) -> tuple[object, ...]:
        stages = [(stage.module, stage.reflection, stage.entry) for stage in self._stages]
        return _restore_pipeline, (stages,)

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))

    @cached_property
    def _demands(self) -> list[Demand]:
        from .demands import stage_demands
        from .limits import limit_demands
        from .operations import operation_demands

        return [
            *stage_demands(self._stages),
            *operation_demands(self._stages),
            *limit_demands(self._stages, self.bindings),
        ]


@public
def _restore_pipeline(stages: list[tuple[Module, Reflection, EntryPoint]]) -> Pipeline:
    return Pipeline([Stage(*parts) for parts in stages])


def _plain(row: PipelineBinding | PushConstantRange | VertexInput) -> dict[str, Any]:
    return {
        key: [flag.name for flag in value] if key == "stages" else getattr(value, "name", value)
        for key, value in row._asdict().items()
    }


def source_and_name(given: Any) -> tuple[Source, str | None]:
    is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], str)
    return (given[0], given[1]) if is_pair else (given, None)


def pipeline(
    *sources: Source | tuple[Source, str],
    specialization: Mapping[Any, float] | None = None,
    grammar: Grammar | None = None,
) -> Pipeline:
    """The pipeline of some stages, in any order.

    A source gives all its entry points, and a pair of a source and a name gives that one.
    """
    modules, names = [], []
    for source, name in map(source_and_name, sources):
        modules.append(load(source, grammar=grammar)._frozen())
        names.append(name)
    values = (
        [None] * len(modules) if specialization is None else by_spec_id(specialization, *modules)
    )
    stages: list[Stage] = []
    for module, name, stage_values in zip(modules, names, values, strict=True):
        reflection = reflect(module, stage_values)
        entries = [entry for entry in reflection.entry_points if name in (None, entry.name)]
        if not entries:
            known = ", ".join(repr(entry.name) for entry in reflection.entry_points) or "none"
            raise Error(
                printable(
                    f"a stage needs an entry point{f' named {name!r}' if name else ''}; "
                    f"the module has {known:.400}"
                )
            )
        stages += [Stage(module, reflection, entry) for entry in entries]
    if not stages:
        raise Error("a pipeline needs at least one stage")
    return Pipeline(stages)
