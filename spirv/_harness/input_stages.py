"""Made-up inputs of vertex and fragment shaders."""

from __future__ import annotations

from typing import Any

import numpy

from .._analysis.types import ARRAYS, FLOAT, MATRIX, STRUCT, VECTORS, Type, scalar_of
from .._execute.rows import row_dtype
from .._module.module import Module
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import EntryPoint
from .._spirv import Error
from ..enums import BuiltIn
from .input_numbers import Array, Place, floats, fractions, numbers, shortened
from .input_ranges import Ranges

_BARYCENTRIC = {member for member in BuiltIn if member.name.startswith("BaryCoord")}
_CORNERS = 3
_MAX_LOCATIONS = 4096


class Attributes:
    """The numbers at each location and component, which all modules of one run share.

    `rows` is the number of vertices, or the height and the width in pixels.
    """

    def __init__(self, place: Place, rows: tuple[int, ...], ranges: Ranges) -> None:
        self.place, self.rows, self.ranges = place, rows, ranges
        self._columns: dict[Place, Array] = {}

    def inputs_of(self, module: Module, entry: EntryPoint) -> dict[Any, Any]:
        if sum(variable.locations for variable in entry.inputs) > _MAX_LOCATIONS:
            raise Error(f"random inputs are limited to {_MAX_LOCATIONS:,} locations")
        inputs: dict[Any, Any] = {}
        for variable in entry.inputs:
            if variable.built_in is None:
                inputs[_key(variable)] = self._variable(module, variable)
            elif variable.built_in in _BARYCENTRIC:
                inputs[BuiltIn(variable.built_in)] = self._weights()[..., : variable.type.count]
        return inputs

    def _weights(self) -> Array:
        a, b, c = (floats(self._fractions(("weight", n), False)) for n in range(_CORNERS))
        weights: Array = numpy.stack([a, b, c], -1) / (a + b + c)[..., None]
        return weights.astype("f4")

    def _variable(self, module: Module, variable: InterfaceVariable) -> Any:
        row_dtype(variable.type)  # refuses what the host can't hold
        count = 1
        if variable.arrayed:
            whole = module.type(variable.id).element
            count = min((whole and whole.count) or _CORNERS, _CORNERS)
        transposed = module._has_transposed_source
        values = [_Walk(self, variable, transposed, n).value(variable.type) for n in range(count)]
        return self.stacked(values) if variable.arrayed else values[0]

    def stacked(self, values: list[Any]) -> Any:
        """The elements of an array, whose axis comes after those of the invocations."""
        if isinstance(values[0], dict):
            return {name: self.stacked([value[name] for value in values]) for name in values[0]}
        return numpy.stack(values, len(self.rows))

    def vector(self, scalar: Type, places: list[Place], is_flat: bool, axis: int | None) -> Array:
        """A matrix's column lies near the `axis`. What a place got first, it keeps."""
        is_plain_float = scalar.opcode == FLOAT and scalar._detail is None
        drawn = numpy.stack(
            [self._fractions(at, is_flat or not is_plain_float) for at in places], -1
        )
        if not is_plain_float:
            most = self.ranges.most
            made = numbers(scalar, drawn, min(self.ranges.least, most - 1), most)
        elif axis is None:
            made = shortened(floats(drawn))
        else:
            made = (numpy.arange(len(places)) == axis) + 0.125 * drawn
        kind = "float" if is_plain_float else "bits" if scalar.opcode == FLOAT else "integer"
        columns = [
            self._columns.setdefault((*at, kind), made[..., n]) for n, at in enumerate(places)
        ]
        return numpy.stack(columns, -1).astype(row_dtype(scalar))

    def _fractions(self, at: Place, is_flat: bool) -> Array:
        """Over pixels, they are one for each quad, or else bilinear between four corners."""
        place = (*self.place, *at)
        if len(self.rows) == 1:
            return fractions(place, self.rows)
        height, width = self.rows
        if is_flat:
            return fractions(place, (height // 2, width // 2)).repeat(2, 0).repeat(2, 1)
        a, b, c, d = fractions(place, (4,))
        y, x = (numpy.arange(height)[:, None] + 0.5) / height, (numpy.arange(width) + 0.5) / width
        smooth: Array = (a + (b - a) * x) * (1 - y) + (c + (d - c) * x) * y
        return smooth


class _Walk:
    """Goes through the locations of one variable, at one vertex."""

    def __init__(
        self, table: Attributes, variable: InterfaceVariable, transposed: bool, vertex: int
    ) -> None:
        self.table, self.variable, self.transposed, self.vertex = (
            table,
            variable,
            transposed,
            vertex,
        )
        self.location = variable.location or 0

    def value(self, type: Type) -> Any:
        if type.opcode == STRUCT:
            members = enumerate(zip(type.member_names, type.members, strict=True))
            return {name or f"member{n}": self.value(member) for n, (name, member) in members}
        if type.element is None or type.opcode not in (*ARRAYS, MATRIX):
            return self._vector(type, None)
        if type.opcode in ARRAYS:
            return self.table.stacked([self.value(type.element) for _ in range(type.count or 1)])
        columns = [self._vector(type.element, n) for n in range(type.count or 1)]
        return numpy.stack(columns, -2 if self.transposed else -1)

    def _vector(self, type: Type, axis: int | None) -> Array:
        scalar, variable, count = scalar_of(type), self.variable, type.count or 1
        is_flat = variable.flat or variable.arrayed or variable.per_primitive
        places: list[Place] = [
            (self.location, variable.component + n, self.vertex) for n in range(count)
        ]
        self.location += 2 if scalar.width == 64 and count > 2 else 1
        made = self.table.vector(scalar, places, is_flat, axis)
        return made if type.opcode in VECTORS else made[..., 0]


def _key(variable: InterfaceVariable) -> Any:
    if variable.location is None:
        return variable.name
    return (variable.location, variable.component) if variable.component else variable.location
