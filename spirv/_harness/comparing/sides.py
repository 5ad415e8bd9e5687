"""One module's run, with all that it wrote and which of that is defined."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy

from ..._execute.errors import Finding, error_of
from ..._execute.lasting import Buffer
from ..._execute.launch import Memory
from ..._execute.resources import Key
from ..._execute.rows import Array, row_dtype
from ..._execute.running import PreparedRun
from ..._execute.stages import rows_of, type_of
from ..._module.module import Module
from ..._reflect.interface import InterfaceVariable
from ..._spirv import Error

# These can't change what a shader computes.
_HARMLESS = ("same-value store", "read beside atomic", "unused read")

# A slot or an address, and an index into its array of descriptors.
Place = tuple[Key, int]


class Contents(NamedTuple):
    """Bytes, and one more for each that is zero unless that is defined."""

    data: Array
    defined: Array


def _bytes(data: Any) -> Array:
    return numpy.frombuffer(data, "u1")


def _unshared(value: Any) -> Any:
    """A run changes a Buffer in place."""
    if isinstance(value, list):
        return list(map(_unshared, value))
    return copy.copy(value) if isinstance(value, Buffer) else value


class Side:
    """`watches` has the bytes whose last writers are wanted."""

    def __init__(
        self, name: str, module: Module, keywords: dict[str, Any], watches: Mapping[Place, int] = {}
    ) -> None:
        self.name, self.module, self.keywords = name, module, keywords
        self.contents: dict[Place, Contents] = {}
        self.start: dict[Place, Contents] = {}
        self.writers: dict[Place, Array] = {}
        try:
            self.prepared = self._prepare(dict(keywords))
            self._observe(watches)
            self.result = self.prepared.run()
            errors = [problem for problem in self.result.problems if problem.severity == "error"]
            if errors and keywords.get("check", True) is True and isinstance(errors[0], Finding):
                raise error_of(errors[0])
        except Error as error:
            error.args = (f"can't run {name}: {error.args[0]}", *error.args[1:])
            raise

    def _prepare(self, keywords: dict[str, Any]) -> PreparedRun:
        given, check = keywords.pop("resources", None), keywords.pop("check", True)
        ignore = keywords.pop("ignore", ())
        is_checked = check is True and keywords.get("engine", "builtin") == "builtin"
        return PreparedRun(
            self.module,
            given and {key: _unshared(value) for key, value in given.items()},
            checks="report" if is_checked else check,
            ignore=[*([ignore] if isinstance(ignore, str) else ignore), *_HARMLESS],
            keeps_undefined=True,
            **keywords,
        )

    def _observe(self, watches: Mapping[Place, int]) -> None:
        memories: dict[int, list[Memory]] = {}
        for memory in self.prepared.plan.memories:
            memories.setdefault(id(memory["data"]), []).append(memory)
            if memory.get("row_size") and memory.get("is_written"):
                memory["written"] = numpy.zeros(len(memory["data"]), "u1")
        for slot, elements in self.prepared.bound.bound.items():
            for index, element in enumerate(elements):
                sharers, place = memories.get(id(element.data), []), (slot, index)
                if not any(memory["is_written"] for memory in sharers):
                    continue
                data, written = _bytes(element.data), sharers[0].get("written")
                defined = numpy.ones_like(data) if written is None else _bytes(written)
                self.contents[place] = Contents(data, defined)
                self.start[place] = Contents(data.copy(), defined.copy())
                observers = {"written": defined}
                if place in watches:
                    observers["watch"] = self.writers[place] = numpy.array(
                        [watches[place], 0, 0], "u4"
                    )
                for memory in sharers:
                    memory |= observers

    def again(self, watches: Mapping[Place, int] = {}, **keywords: Any) -> Side:
        return Side(self.name, self.module, self.keywords | keywords, watches)

    def rows_of(self, output: InterfaceVariable) -> tuple[Array, Array]:
        """Its value in each invocation, and one of that type which is zero unless it is defined."""
        plan = self.prepared.plan
        memory = next(m for m in plan.memories if m["id"] == output.id and m.get("is_written"))
        dtype = row_dtype(type_of(self.module, output, plan.specialization))
        data, defined = (
            rows_of(numpy.frombuffer(memory[key], dtype, math.prod(plan.counts)), output)
            for key in ("data", "written")
        )
        return data, defined
