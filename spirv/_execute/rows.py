"""Inputs, outputs and arguments as NumPy arrays with a row for each invocation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy

from .._analysis.types import ARRAYS, MATRIX, POINTERS, STRUCT, Type, scalar_of
from .._reflect.dtypes import scalar_dtype
from .._spirv import Error
from .._support.escaping import printable
from ..enums import Op
from .arrays import as_array
from .errors import unsupported
from .launch import Memory

Array = numpy.ndarray[Any, Any]

_MAX_ROW_SIZE = 1 << 20


def row_dtype(type: Type) -> numpy.dtype[Any]:
    """A value's scalars, packed in order. A struct's fields are named by their indices."""
    if type.opcode == STRUCT:
        dtype = numpy.dtype(
            [(str(at), row_dtype(member)) for at, member in enumerate(type.members)]
        )
    elif type.count is not None and type.element is not None:
        inner = row_dtype(type.element)
        if type.count * max(inner.itemsize, 1) > _MAX_ROW_SIZE:
            raise unsupported(f"{type} is too large for an input or an output")
        dtype = numpy.dtype((inner.base, (type.count, *inner.shape)))
    elif type.width in (8, 16, 32, 64) or type.opcode == Op.OpTypeBool or type.opcode in POINTERS:
        dtype = scalar_dtype(type)
    else:
        raise unsupported(f"the host can't hold a value of the type {type}")
    if dtype.itemsize > _MAX_ROW_SIZE:
        raise unsupported(f"{type} is too large for an input or an output")
    return dtype


class Part:
    """A value in some rows, as its source language sees it.

    With `per_vertex`, a row holds a value for each vertex, and the vertices are its first axis.
    """

    def __init__(self, rows: Array, type: Type, transposed: bool, per_vertex: bool = False) -> None:
        inner = type
        while inner.opcode in ARRAYS and inner.element:
            inner = inner.element
        self.type, self.inner, self.transposed = type, inner, transposed
        self.view = rows.swapaxes(-1, -2) if inner.opcode == MATRIX and not transposed else rows
        self.shape = self.view.shape[self.view.ndim - len(row_dtype(type).shape) - per_vertex :]
        self.per_vertex = per_vertex

    def members(self) -> Iterator[tuple[str, Part]]:
        for at, (name, type) in enumerate(
            zip(self.inner.member_names, self.inner.members, strict=True)
        ):
            yield name or f"member{at}", Part(self.view[str(at)], type, self.transposed)

    def rows_in(self, value: Any, label: str) -> tuple[int, ...]:
        """The axes that a given value has before its own."""
        if self.inner.opcode == STRUCT:
            parts = self._given_members(value, label)
            rank = len(self.shape)
            shapes = [part.rows_in(given, name) for part, given, name in parts]
            try:
                return tuple(numpy.broadcast_shapes(*(s[: len(s) - rank] for s in shapes)))
            except ValueError:
                problem = f"the members of {label} don't broadcast: {shapes}"
                raise Error(printable(problem)) from None
        shape: tuple[int, ...] = as_array(value, label, self._encoding).shape
        extra = len(shape) - len(self.shape)
        if extra < 0 or shape[extra:] != self.shape:
            what = f"{self.type}{' for each vertex' * self.per_vertex}"
            raise Error(
                printable(
                    f"{label} is a {what}, so its shape must end in {self.shape}; not {shape}"
                )
            )
        return shape[:extra]

    def _given_members(self, value: Any, label: str) -> list[tuple[Part, Any, str]]:
        members = dict(self.members())
        if not isinstance(value, Mapping) or not value.keys() <= members.keys():
            raise Error(printable(f"{label} takes a dict with the keys {', '.join(members)}"))
        return [(members[name], given, f"{label}.{name}") for name, given in value.items()]

    def write(self, value: Any, label: str) -> None:
        if self.inner.opcode == STRUCT:
            for part, given, name in self._given_members(value, label):
                part.write(given, name)
            return
        numbers = as_array(value, label, self._encoding)
        if self._encoding is not None and numbers.dtype.kind == "f":
            raise Error(printable(f"{label} takes a {self.type} or its bits, not other floats"))
        if numbers.dtype.kind not in "biuf":
            raise Error(printable(f"{label} takes numbers, not {value!r:.60}"))
        with numpy.errstate(all="ignore"):
            self.view[...] = numbers != 0 if self._is_bool else numbers
        if self.view.dtype.kind != "f" and not self._is_bool and (self.view != numbers).any():
            raise Error(printable(f"{label} is a {self.type}, which can't hold all of its values"))

    def read(self) -> Any:
        if self.inner.opcode == STRUCT:
            return {name: part.read() for name, part in self.members()}
        return (self.view != 0 if self._is_bool else self.view)[()]

    @property
    def _encoding(self) -> Any:
        return scalar_of(self.inner)._detail

    @property
    def _is_bool(self) -> bool:
        return Op.OpTypeBool in (
            self.inner.opcode,
            self.inner.element and self.inner.element.opcode,
        )


def new_rows(shape: tuple[int, ...], type: Type) -> Array:
    return numpy.zeros(shape, row_dtype(type))


def bytes_of_rows(rows: Array) -> Any:
    return rows.reshape(-1).view("u1") if rows.nbytes else bytearray()


def memory_of(id: int, rows: Array, type: Type, varies: bool, is_written: bool) -> Memory:
    size = row_dtype(type).itemsize if varies else 0
    return {"id": id, "data": bytes_of_rows(rows), "row_size": size, "is_written": is_written}
