"""A graphics pipeline's vertices and attachments, as a draw takes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy

from .._analysis.types import MATRIX, STRUCT, VECTORS, Type, without_arrays
from .._execute.drawing.state import Mesh
from .._execute.result import Result
from .._execute.rows import Array, row_dtype
from .._execute.stages import Outputs, describe
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import EntryPoint
from ..enums import BuiltIn
from .descriptors import store_changes
from .script import Attribute, DrawArray, DrawRectangle, Pipeline, View
from .texels import recast, with_four_channels
from .tokens import ScriptError, lacking

# Corners as (column, row), in Amber's order, which decides the facing and the flat values.
_STRIP = numpy.array([(0, 1), (0, 0), (1, 1), (1, 0)])
_CELL = numpy.array([(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)])


def mesh_of(command: DrawRectangle | DrawArray, entry: EntryPoint) -> Mesh:
    if isinstance(command, DrawRectangle):
        corners = _corners(command)
        inputs = _inputs(entry, {0: corners}, {})
        topology = "triangle_list" if command.cells else "triangle_strip"
        return Mesh(inputs, numpy.arange(len(corners)), 1, topology)
    pipeline, topology, is_indexed, first, count, first_instance, instances = command
    indices = numpy.arange(count)
    if is_indexed and pipeline.indices:
        indices = pipeline.indices.format.decode(pipeline.indices.texels()).ravel()[:count]
        if len(indices) < count:
            raise ScriptError(f"the draw takes {count:,} indices, but there are {len(indices):,}")
    # Amber adds START_IDX to each index, and never restarts a primitive.
    indices = indices.astype("u4").astype("i8") + first
    vertices = int(indices.max(initial=0)) + 1
    columns = {
        location: (
            _fetch(attribute, first_instance, max(instances, 1))[:, None]
            if attribute.is_per_instance
            else _fetch(attribute, 0, vertices)
        )
        for location, attribute in pipeline.attributes.items()
    }
    built_ins = {
        BuiltIn.BaseVertex: first,
        BuiltIn.BaseInstance: first_instance,
        BuiltIn.InstanceIndex: first_instance + numpy.arange(max(instances, 1))[:, None],
    }
    inputs = _inputs(entry, columns, built_ins)
    return Mesh(inputs, indices if instances else indices[:0], max(instances, 1), topology)


def _corners(command: DrawRectangle) -> Array:
    frame = numpy.array(command.pipeline.size, "f4")
    start = numpy.array(command.corner, "f4") / frame * 2 - 1
    size = numpy.array(command.size, "f4") / frame * 2
    steps = _STRIP
    if command.cells:
        size /= numpy.array(command.cells, "f4")
        cells = numpy.indices(command.cells).T.reshape(-1, 1, 2)
        steps = (cells + _CELL).reshape(-1, 2)
    corners: Array = start + size * steps.astype("f4")
    return corners


def _fetch(attribute: Attribute, first: int, count: int) -> Array:
    storage, format, offset, stride, is_per_instance = attribute
    if offset + (first + count - 1) * stride + format.size > len(storage.data):
        what = "instance" if is_per_instance else "vertex"
        raise ScriptError(f"{storage.name!r} has no data for {what} {first + count - 1:,}")
    start = offset + first * stride
    return format.decode(
        numpy.ndarray((count, format.size), "u1", storage.data, start, (stride, 1))
    )


def _components(type: Type) -> int:
    """Those in one location."""
    inner = without_arrays(type)
    if inner.opcode == STRUCT:
        raise lacking(f"an array of structs, {type}, as a stage's input or output")
    inner = inner.element if inner.opcode == MATRIX and inner.element else inner
    return (inner.count or 1) if inner.opcode in VECTORS else 1


def _inputs(
    entry: EntryPoint, columns: dict[int, Array], built_ins: dict[Any, Any]
) -> dict[Any, Any]:
    """An array or a matrix is put together from the attributes at its locations."""
    inputs: dict[Any, Any] = {}
    for variable in (variable for variable in entry.inputs if variable.used):
        if variable.location is None:
            inputs |= {key: built_ins[key] for key in built_ins if key == variable.built_in}
            continue
        row, width = row_dtype(variable.type), _components(variable.type)
        count = row.itemsize // row.base.itemsize // width
        parts = []
        for at in range(count):
            location = variable.location + at * (variable.locations // count)
            if location not in columns:
                raise ScriptError(
                    f"the input {describe(variable)} has no data at location {location}"
                )
            part = with_four_channels(columns[location])[..., variable.component :][..., :width]
            parts.append(recast(part, row.base))
        value = numpy.stack(numpy.broadcast_arrays(*parts), axis=-2)
        value = value.reshape(value.shape[:-2] + row.shape)
        is_matrix = without_arrays(variable.type).opcode == MATRIX
        shares = sum(other.location == variable.location for other in entry.inputs) > 1
        key = variable.name if shares else variable.location
        inputs[key] = value.swapaxes(-1, -2) if is_matrix else value
    return inputs


def _stored(pipeline: Pipeline, view: View) -> Array:
    stored: Array = view.storage.texels(view.level)[0]
    if stored.shape[1::-1] != pipeline.size:
        raise ScriptError(f"the pipelines that draw to {view.storage.name!r} differ in size")
    return stored


def clear(pipeline: Pipeline) -> None:
    values = pipeline.clear_values
    color = numpy.array(values.get("color", (0, 0, 0, 0)), "f4")
    for view in pipeline.colors.values():
        format = view.storage.format
        _stored(pipeline, view)[..., : format.size] = format.encode(recast(color, format.dtype))
    if depths := pipeline.depths:
        depth = values.get("depth", (1,))[0]
        _keep_depths(pipeline, numpy.full(pipeline.size[::-1], depth, "f4"))
        if depths.format.has_stencil or depths.format.name == "S8_UINT":
            _stored(pipeline, View(depths))[..., -1] = values.get("stencil", (0,))[0]


def _keep_depths(pipeline: Pipeline, depths: Array) -> None:
    assert pipeline.depths is not None
    format, pipeline.depths.exact_depths = pipeline.depths.format, depths
    _stored(pipeline, View(pipeline.depths))[..., : format.size] = format.encode(depths[..., None])


class Framebuffer:
    """The attachments of one draw, decoded."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.colors = {
            location: view.storage.format.decode(_stored(pipeline, view))
            for location, view in pipeline.colors.items()
        }
        self.depths: Array | None = None
        if (storage := pipeline.depths) and pipeline.tests_depth:
            format, stored = storage.format, _stored(pipeline, View(storage))
            self.depths = format.decode(stored)[..., 0].astype("f4")
            if (exact := storage.exact_depths) is not None:
                is_current = (format.encode(exact[..., None]) == stored[..., : format.size]).all(-1)
                self.depths[is_current] = exact[is_current]

    def _pairs(
        self, output: InterfaceVariable, values: Array, colors: dict[int, Array]
    ) -> Iterator[tuple[Array, Array]]:
        """For each attached location of an output: the channels that it and its texels share."""
        width = _components(output.type)
        parts = values.reshape(*values.shape[:2], -1, width)
        for at in range(parts.shape[2] if output.used and not output.index else 0):
            if (texels := colors.get((output.location or 0) + at)) is not None:
                shared = texels[..., output.component :][..., :width]
                yield parts[:, :, at, : shared.shape[-1]], shared

    def fill(self, output: InterfaceVariable, values: Array) -> None:
        for part, texels in self._pairs(output, values, self.colors):
            part[...] = recast(texels, part.dtype)

    def keep(self, result: Result) -> None:
        assert isinstance(result.outputs, Outputs)
        drawn = {location: texels.copy() for location, texels in self.colors.items()}
        for output, values in result.outputs.arrays:
            for part, texels in self._pairs(output, values, drawn):
                texels[result.covered] = recast(part[result.covered], texels.dtype)
        for location, view in self.pipeline.colors.items():
            store_changes(
                view, self.colors[location], drawn[location], _stored(self.pipeline, view)
            )
        if self.depths is not None and self.pipeline.writes_depth:
            _keep_depths(self.pipeline, result.depth)
