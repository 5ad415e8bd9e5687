"""draw: a mesh through a vertex and a fragment shader, to a picture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy

from ..._analysis.constants import by_spec_id
from ..._module.loading import Source, load
from ..._reflect.reflector import reflect
from ..._spirv import MAX_PICTURE_SIDE, Error
from ..._support.escaping import label, printable
from ..._support.warning import warn_caller
from ..._verify.problem import ProblemList
from ..._vulkan.pipelines import Pipeline, source_and_name
from ..._vulkan.stages import Stage
from ...enums import ExecutionModel
from ..errors import unsupported
from ..images import COMPARISONS
from ..launch import Check, Plan, launch, translate
from ..resources import require_supported
from ..result import Result
from ..running import Extent, read_extent, traced_place
from ..stages import Interface
from .attachments import Attachments
from .sharing import SharedResources
from .state import Mesh, State
from .tracing import VertexTracer
from .varyings import Varyings, require_supported_outputs
from .vertices import Vertices

if TYPE_CHECKING:
    from ..._grammar.grammar import Grammar

# In the order of the core's values.
_TOPOLOGIES = ("triangle_list", "triangle_strip", "triangle_fan")
_CULLINGS = ("none", "front", "back")
_BLENDS = (None, "alpha", "premultiplied", "add")
_OTHER_TOPOLOGIES = ("point", "line", "adjacency", "patch")


def draw(
    vertex: Source | tuple[Source, str],
    fragment: Source | tuple[Source, str],
    resources: Mapping[Any, Any] | None = None,
    *,
    size: Extent,
    inputs: Mapping[Any, Any] | None = None,
    indices: Any = None,
    vertices: int | None = None,
    instances: int = 1,
    topology: str = "triangle_list",
    cull: str = "none",
    depth: str | None = "less",
    blend: str | None = None,
    onto: Result | None = None,
    push: Any = None,
    specialization: Mapping[Any, float] | None = None,
    check: Check = True,
    ignore: str | Iterable[str] = (),
    relaxed_precision: int = 32,
    flush_denormals: bool = False,
    trace: Extent | None = None,
    subgroup_size: int = 32,
    max_steps: int | None = None,
    grammar: Grammar | None = None,
) -> Result:
    """Draws triangles over `size=(width, height)`. Of its arguments, it changes only a Buffer.

    A stage is a source, or a pair of a source and an entry point's name. An input has a value for
    each vertex, or the shape (instances, 1, ...) for one for each instance. `vertices` is a count,
    where no input gives it. `cull` is "none", "back" or "front". `depth` is a comparison, as for
    Sampler, or None. `blend` is "alpha", "premultiplied" or "add". `onto` is an earlier result to
    draw over. `trace` is a pixel. The other keywords are as for `run`.
    """
    return draw_with(
        State(size, cull, depth, blend, onto),
        Mesh(inputs, indices, instances, topology, vertices),
        (vertex, fragment),
        resources,
        push=push,
        specialization=specialization,
        check=check,
        ignore=ignore,
        relaxed_precision=relaxed_precision,
        flush_denormals=flush_denormals,
        trace=trace,
        subgroup_size=subgroup_size,
        max_steps=max_steps,
        grammar=grammar,
    )


def draw_with(
    state: State,
    given: Mesh,
    sources: Sequence[Source | tuple[Source, str]],
    resources: Mapping[Any, Any] | None,
    *,
    push: Any,
    check: Check,
    ignore: str | Iterable[str],
    specialization: Mapping[Any, float] | None = None,
    trace: Extent | None = None,
    grammar: Grammar | None = None,
    **options: Any,
) -> Result:
    """`draw`, with more state. `options` are fields of both stages' Plans."""
    rules = _read_rules(given.topology, state)
    blending = _choice("blend", state.blend, _BLENDS)
    width, height = read_extent(state.size, 2, "size")
    if max(width, height) > MAX_PICTURE_SIDE:
        raise unsupported(f"a picture's sides are limited to {MAX_PICTURE_SIDE:,} pixels")
    stages, values = _load_stages(sources, specialization, state, grammar, check)
    bound = SharedResources(stages, resources, push)
    interface = Interface(stages[0].module, stages[0].entry, given.inputs, values[0])
    mesh = Vertices(interface, given.indices, given.vertices, given.instances)
    first = Plan(
        stages[0].module,
        stages[0].entry.id,
        ExecutionModel.Vertex,
        (mesh.count, 1, 1),
        mesh.locate,
        checks=check,
        ignore=ignore if isinstance(ignore, str) else tuple(ignore),
        specialization=values[0],
        memories=bound.by_stage[0],
        traces=trace is not None,
        **options,
    )
    second = replace(
        first,
        module=stages[1].module,
        function=stages[1].entry.id,
        stage=ExecutionModel.Fragment,
        counts=(width, height, 1),
        locate=lambda number: (number % width, number // width % height),
        specialization=values[1],
        memories=bound.by_stage[1],
        discarded=bytearray(width * height),
        blamed=bytearray(width * height if check else 0),
        costs=bytearray(4 * width * height if check else 0),
        blend=blending,
    )
    mesh.bind(first.memories)
    varyings = Varyings(stages[0], first, mesh.count)
    target = Attachments(stages[1], second, state.onto, state.blend in ("alpha", "premultiplied"))
    target.start_as(state)
    program = translate(first)
    if trace is not None:
        x, y = traced_place(trace, (width, height))
        second.traced = y * width + x
        second.explain_trace = VertexTracer(first, program, mesh).explain

    shaded = launch(first, program)
    varyings.bind(stages[1], second, carries=bool(shaded.carried.causes))
    second.carried = shaded.carried
    second.draw = rules | {
        "vertex_count": len(mesh.numbers),
        "instance_count": mesh.instances,
        "indices": mesh.indices,
        **varyings.geometry(state.viewport, (width, height)),
        "depths": target.depth,
        "covered": target.covered,
        "carried_causes": shaded.carried.causes,
    }
    result = Result(bound, depth=target.depth, covered=target.covered)
    result._program = translate(second)
    drawn = launch(second, result._program, known=shaded.problems)

    result.outputs, result.trace = target.outputs(), drawn.trace
    result.counts = drawn.counts + shaded.counts
    result.printed = shaded.printed + drawn.printed
    result.problems = ProblemList(shaded.problems + drawn.problems)
    result.discarded = numpy.frombuffer(second.discarded, bool).reshape(height, width)
    result.discarded &= ~target.covered
    if check:
        result._blamed = numpy.frombuffer(second.blamed, "u1").reshape(height, width)
        result._costs = numpy.frombuffer(second.costs, "u4").reshape(height, width)
    return result


def _choice(name: str, word: Any, words: Sequence[str | None]) -> int:
    if not isinstance(word, str | None) or word not in words:
        raise Error(printable(f"{name} is one of {', '.join(map(repr, words))}; not {word!r:.60}"))
    return words.index(word)


def _read_rules(topology: str, state: State) -> dict[str, Any]:
    if any(word in str(topology) for word in _OTHER_TOPOLOGIES):
        raise unsupported(f"a draw takes only triangles, and not the topology {topology!r:.60}")
    _choice("depth", state.depth, (*COMPARISONS, None))
    return {
        "topology": _choice("topology", topology, _TOPOLOGIES),
        "culling": _choice("cull", state.cull, _CULLINGS),
        "compare": COMPARISONS.index(state.depth or "always"),
        "writes_depth": state.writes_depth and state.depth is not None,
    }


def _load_stages(
    sources: Sequence[Any],
    specialization: Mapping[Any, float] | None,
    state: State,
    grammar: Grammar | None,
    check: Check,
) -> tuple[list[Stage], list[dict[int, float]]]:
    """The two stages, if they fit each other, and their specialization by SpecId."""
    pairs = list(map(source_and_name, sources))
    modules = [load(source, grammar=grammar)._frozen() for source, _ in pairs]
    values = by_spec_id(specialization, *modules) if specialization else [{}, {}]
    values = state.specializations or values
    models, stages = (ExecutionModel.Vertex, ExecutionModel.Fragment), []
    for module, (_, name), model, stage_values in zip(modules, pairs, models, values, strict=True):
        reflection = reflect(module, stage_values)
        named = [entry for entry in reflection.entry_points if name in (None, entry.name)]
        fitting = [entry for entry in named if entry.stage == model]
        if len(fitting) != 1:
            known = ", ".join(f"{e.name!r} ({label(e.stage)})" for e in reflection.entry_points)
            wanted = f"one {label(model)} entry point{f' named {name!r}' if name else ''}"
            message = f"a draw takes {wanted} here, but the module has {known or 'none':.400}"
            raise Error(printable(message)) if fitting or not named else unsupported(message)
        stages.append(Stage(module, reflection, fitting[0]))
        require_supported(fitting[0])
        require_supported_outputs(stages[-1])
    problems = Pipeline(stages).problems
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise Error(f"the stages don't fit each other:\n{ProblemList(errors)}")
    for problem in problems if check is True else ():
        if problem.rule == "different blocks":  # each stage packs a dict in its own way
            warn_caller(str(problem))
    return stages, values
