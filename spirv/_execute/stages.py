"""The inputs and outputs of a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy

from .._analysis.types import VECTORS, Type
from .._module.module import Module
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import EntryPoint
from .._spirv import Error
from .._support.escaping import label, printable
from .._support.records import names_of
from .launch import Memory
from .rows import Array, Part, memory_of, new_rows, row_dtype


def describe(variable: InterfaceVariable) -> str:
    place = (
        f"location {variable.location}" if variable.built_in is None else label(variable.built_in)
    )
    return printable(f"{variable.name!r} ({variable.type}, {place})")


def find_variable(variables: list[InterfaceVariable], key: object, what: str) -> InterfaceVariable:
    """By its name, its location, its (location, component) or its BuiltIn."""
    if isinstance(key, str):
        found = [v for v in variables if v.name == key] or [
            v
            for v in variables
            if key in names_of(v) or (v.built_in is not None and key == label(v.built_in))
        ]
    elif type(key).__name__ == "BuiltIn":
        found = [v for v in variables if v.built_in == key]
    elif isinstance(key, tuple):
        found = [v for v in variables if (v.location, v.component) == key and not v.index]
    else:
        found = [v for v in variables if v.location == key and v.location is not None]
        found = [v for v in found if v.index == v.component == 0] or found
    if len(found) != 1:
        known = ", ".join(map(describe, found or variables)) or "none"
        raise Error(
            printable(
                f"the shader has {'several' if found else 'no'} {what} {key!r}; it has {known:.600}"
            )
        )
    return found[0]


class Outputs(Mapping[Any, Any]):
    """An array for each output. The key is a name, a location or a BuiltIn."""

    def __init__(self, arrays: list[tuple[InterfaceVariable, Any]]) -> None:
        self.arrays = arrays

    def __getitem__(self, key: Any) -> Any:
        try:
            found = find_variable([variable for variable, _ in self.arrays], key, "output")
        except Error as error:
            raise KeyError(str(error)) from None
        return next(array for variable, array in self.arrays if variable is found)

    def __iter__(self) -> Iterator[Any]:
        return (
            v.name or (v.location if v.built_in is None else v.built_in) for v, _ in self.arrays
        )

    def __len__(self) -> int:
        return len(self.arrays)

    def __repr__(self) -> str:
        return f"<Outputs: {', '.join(describe(variable) for variable, _ in self.arrays)}>"


class Interface:
    """Lays an entry point's variables out in rows."""

    def __init__(
        self,
        module: Module,
        entry: EntryPoint,
        given: Mapping[Any, Any] | None,
        specialization: dict[int, float],
    ) -> None:
        self.module, self.entry, self.specialization = module, entry, specialization
        self.transposed = module._has_transposed_source
        self.given: dict[int, Any] = {}
        if not isinstance(given, (Mapping, type(None))):
            raise TypeError("inputs is a dict, by name, location or BuiltIn")
        for key, value in (given or {}).items():
            variable = find_variable(entry.inputs, key, "input")
            if self.given.setdefault(id(variable), value) is not value:
                raise Error(f"the input {describe(variable)} is given twice")
        for variable in entry.inputs:
            if variable.used and variable.built_in is None and id(variable) not in self.given:
                raise Error(f"the shader needs the input {describe(variable)}")

    def rows_given(self) -> dict[int, tuple[int, ...]]:
        """For each given input, by its Python id, the axes that its value has before its own."""
        return {
            id(v): self._part_of(new_rows((), self._type_of(v)), v).rows_in(
                self.given[id(v)], f"the input {describe(v)}"
            )
            for v in self.entry.inputs
            if id(v) in self.given
        }

    def bind(
        self, shape: tuple[int, ...], memories: list[Memory]
    ) -> list[tuple[InterfaceVariable, Part]]:
        """Adds the memories, and gives the outputs' parts of theirs."""
        self.bind_inputs(shape, memories)
        outputs = grouped_by_id(self.entry.outputs).values()
        return [
            pair for variables in outputs for pair in self._add(variables, shape, True, memories)
        ]

    def bind_inputs(self, shape: tuple[int, ...], memories: list[Memory]) -> None:
        rows_given = self.rows_given()
        for variables in grouped_by_id(self.entry.inputs).values():
            given = [v for v in variables if id(v) in self.given]
            for v in given:
                axes = rows_given[id(v)]
                if axes and (
                    len(axes) != len(shape)
                    or any(n not in (1, m) for n, m in zip(axes, shape, strict=True))
                ):
                    raise Error(
                        f"the input {describe(v)} takes one value, "
                        f"or an array of {shape} of them; not of {axes}"
                    )
            if rows := self._ready_rows(variables, shape):
                memories.append(rows)
            elif given:
                varies = any(rows_given[id(v)] for v in given)
                for v, part in self._add(variables, shape if varies else (), False, memories):
                    if id(v) in self.given:
                        part.write(self.given[id(v)], f"the input {describe(v)}")

    def _ready_rows(
        self, variables: list[InterfaceVariable], shape: tuple[int, ...]
    ) -> Memory | None:
        """The caller's own array, if a plain vector's rows are already as the engine reads them."""
        first, value = variables[0], self.given.get(id(variables[0]))
        if type(value) is not numpy.ndarray or first.arrayed or first.type.opcode not in VECTORS:
            return None
        row = row_dtype(first.type)
        fits = (value.dtype, value.shape) == (
            row.base,
            shape + row.shape,
        ) and value.flags.c_contiguous
        is_whole = len(variables) == 1 and value.dtype.kind == "f"
        return memory_of(first.id, value, first.type, True, False) if fits and is_whole else None

    def _add(
        self,
        variables: list[InterfaceVariable],
        shape: tuple[int, ...],
        is_output: bool,
        memories: list[Memory],
    ) -> list[tuple[InterfaceVariable, Part]]:
        type = self._type_of(variables[0])
        rows = new_rows(shape, type)
        memories.append(memory_of(variables[0].id, rows, type, bool(shape), is_output))
        return [(v, self._part_of(rows, v)) for v in variables]

    def _type_of(self, variable: InterfaceVariable) -> Type:
        return type_of(self.module, variable, self.specialization)

    def _part_of(self, rows: Array, variable: InterfaceVariable) -> Part:
        return Part(rows_of(rows, variable), variable.type, self.transposed, variable.arrayed)


def type_of(module: Module, variable: InterfaceVariable, specialization: dict[int, float]) -> Type:
    """That of the whole variable, with all its members and vertices."""
    type = module._specialized_type(variable.id, specialization).element
    assert type is not None
    return type


def rows_of(rows: Array, variable: InterfaceVariable) -> Array:
    """Its part of the rows of its whole variable."""
    for member in variable._path:
        rows = rows[str(member)]
    return rows


def grouped_by_id(variables: list[InterfaceVariable]) -> dict[int, list[InterfaceVariable]]:
    grouped: dict[int, list[InterfaceVariable]] = {}
    for variable in variables:
        grouped.setdefault(variable.id, []).append(variable)
    return grouped
