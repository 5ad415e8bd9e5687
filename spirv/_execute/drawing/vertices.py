"""Which vertices a draw shades, and their attributes as the vertex shader reads them."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import numpy

from ..._analysis.types import FLOAT, VECTORS, scalar_of
from ..._reflect.interface import InterfaceVariable
from ..._spirv import Error
from ...enums import BuiltIn
from ..arrays import as_array
from ..errors import Invocation, unsupported
from ..images import as_floats
from ..launch import NONE, Memory
from ..rows import Array
from ..stages import Interface, describe

_VERTEX_INDICES = (BuiltIn.VertexIndex, BuiltIn.VertexId)
_INSTANCE_INDICES = (BuiltIn.InstanceIndex, BuiltIn.InstanceId)


class Vertices:
    """Only those that an index names are shaded. Each has a row, for one instance after another.

    `numbers` has the VertexIndex of an instance's rows, and `indices` counts in such rows.
    """

    def __init__(
        self, interface: Interface, indices: Any, count: int | None, instances: int
    ) -> None:
        self.interface, self.instances = interface, _count(instances, "instances")
        self.given = [v for v in interface.entry.inputs if id(v) in interface.given]
        for variable in self.given:
            value = interface.given[id(variable)]
            interface.given[id(variable)] = _converted(variable, value, self.instances)
        self.axes = interface.rows_given()
        available = self._available(None if count is None else _count(count, "vertices"))
        if indices is None and available is None:
            raise Error("a draw needs an input with a value for each vertex, indices= or vertices=")
        self.indices: Array | None = None
        if indices is not None:
            self.numbers, self.indices = _read_indices(indices, available)
        shaded = len(self.numbers) if indices is not None else available or 0
        self.count = shaded * self.instances
        if max(self.count, shaded, self.instances) >= NONE:
            raise unsupported(f"a draw is limited to {NONE - 1} vertices in all its instances")
        if indices is None:
            self.numbers = numpy.arange(shaded if self.instances else 0, dtype="u4")

    def _available(self, count: int | None) -> int | None:
        """The number of vertices that the caller has data for, if anything says."""
        lengths = {}
        for variable in self.given:
            *outer, length = self.axes[id(variable)] or (1,)
            if outer not in ([], [1], [self.instances]):
                raise Error(
                    f"the input {describe(variable)} takes one value, one for each vertex, or an "
                    f"array of ({self.instances}, 1) of them for the instances; "
                    f"not of {self.axes[id(variable)]}"
                )
            if length != 1:
                lengths[describe(variable)] = length
        if count is None and len(set(lengths.values())) > 1:
            listed = ", ".join(f"{length:,} for {name}" for name, length in lengths.items())
            raise Error(f"the inputs have different numbers of vertices: {listed}")
        for name, length in lengths.items():
            if length < (count or 0):
                raise Error(f"the input {name} has {length:,} vertices, but vertices={count}")
        return next(iter(lengths.values()), None) if count is None else count

    def bind(self, memories: list[Memory]) -> None:
        given, numbers = self.interface.given, self.numbers
        is_prefix = len(numbers) == 0 or numbers[-1] == len(numbers) - 1
        for variable in self.given:
            if axes := self.axes[id(variable)]:
                chosen = slice(len(numbers)) if is_prefix or axes[-1] == 1 else numbers
                index = (None if len(axes) == 1 else slice(None), chosen)
                given[id(variable)] = _indexed(given[id(variable)], index)
        for variable in self.interface.entry.inputs:
            if variable.used and variable.built_in in _VERTEX_INDICES:
                given.setdefault(id(variable), _as_declared(numbers[None], variable))
            elif variable.used and variable.built_in in _INSTANCE_INDICES:
                given.setdefault(
                    id(variable), numpy.arange(self.instances if self.count else 1)[:, None]
                )
        self.interface.bind_inputs((self.instances, len(numbers)), memories)

    def place_of(self, row: int) -> tuple[int, int]:
        """Its VertexIndex and its InstanceIndex."""
        instance, at = divmod(row, len(self.numbers))
        return int(self.numbers[at]), instance

    def locate(self, row: int) -> Invocation:
        return self.place_of(row)[: 2 if self.instances > 1 else 1]


def _count(value: Any, name: str) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is a count, not {type(value).__name__}")
    if value < 0:
        raise Error(f"{name} is a count, which {value} can't be")
    return operator.index(value)


def _as_declared(numbers: Array, variable: InterfaceVariable) -> Array:
    return numbers.view("i4") if variable.type.signed else numbers


def _indexed(value: Any, index: tuple[Any, ...]) -> Any:
    if isinstance(value, Mapping):
        return {name: _indexed(member, index) for name, member in value.items()}
    return numpy.asarray(value)[index]


def _converted(variable: InterfaceVariable, value: Any, instances: int) -> Any:
    """As Vulkan reads an attribute of the array's format."""
    if isinstance(value, Mapping):
        return value
    scalar = scalar_of(variable.type)
    array = as_array(value, f"the input {describe(variable)}", scalar._detail)
    if scalar.opcode == FLOAT and scalar._detail is None:
        array = as_floats(array)
    if variable.type.opcode not in VECTORS:
        is_scalar = variable.type.element is None
        is_column = is_scalar and array.ndim == 2 and instances == 1 < len(array)
        return array[:, 0] if is_column and 1 <= array.shape[1] <= 4 else array
    wanted = variable.type.count or 0
    if array.ndim == 0 or not 1 <= array.shape[-1] <= 4 or array.dtype.kind not in "biuf":
        return array
    if array.shape[-1] >= wanted:
        return array[..., :wanted]
    filled = numpy.zeros((*array.shape[:-1], wanted), array.dtype)
    filled[..., 3:] = 1
    filled[..., : array.shape[-1]] = array
    return filled


def _read_indices(given: Any, available: int | None) -> tuple[Array, Array]:
    """The vertices that are named, in order, and the indices as places among those."""
    indices = as_array(given, "indices")
    if indices.size >= NONE:
        raise unsupported(f"a draw is limited to {NONE - 1} indices")
    indices = indices.ravel()
    if indices.size and indices.dtype.kind not in "iu":
        raise Error(f"indices takes integers, not {indices.dtype}")
    all_ones = (1 << 8 * min(indices.itemsize, 4)) - 1
    restarts = indices == -1
    if indices.size and all_ones >= (available or 0):  # or else it names a vertex
        restarts |= indices == all_ones
    named = indices[~restarts] if restarts.any() else indices
    end = NONE if available is None else min(available, NONE)
    if named.size and (named.min() < 0 or named.max() >= end):
        at = int((~restarts & ((indices < 0) | (indices >= end))).argmax())
        raise Error(f"indices[{at}] is {indices[at]}, but there are {end:,} vertices")
    named = named.astype(numpy.intp)
    if named.size and named.max() < 4 * named.size:
        is_named = numpy.bincount(named) != 0
        numbers = numpy.flatnonzero(is_named)
        places = named if is_named.all() else (is_named.cumsum() - 1)[named]
    else:
        numbers, places = numpy.unique(named, return_inverse=True)
    rows = numpy.full(indices.size, NONE, "u4")
    rows[~restarts] = places
    return numbers.astype("u4"), rows
