"""The second layer of Module: what its ids stand for. The other analyses build on this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._binary.binary import Binary
from .._binary.instruction import Instruction, InstructionList

if TYPE_CHECKING:
    from .types import Type

_T = TypeVar("_T")


class Context(Binary):
    def definition(self, id: int) -> Instruction | None:
        """The instruction that defines an id, or None."""
        return self._source.definition(id)

    def uses(self, id: int) -> InstructionList:
        """The instructions that refer to an id, names and decorations included."""
        return InstructionList(self._source.users(id))

    def name(self, id: int, member: int | None = None) -> str | None:
        """The debug name of an id or of a struct's member, or None."""
        return self._notes(id).get(member, {}).get(None)

    def decorations(self, id: int, member: int | None = None) -> dict[int, tuple[Any, ...]]:
        """Each `Decoration` of an id or of a struct's member, with its operands.

        Decoration groups are expanded. A repeated decoration's operands follow each other.
        """
        notes = self._notes(id).get(member, {})
        return {key: tuple(operands) for key, operands in notes.items() if key is not None}

    def type(self, id: int) -> Type:
        """The type that an id declares, or the type of the value that it names."""
        from .type_table import TypeTable

        return self._cached("_types", lambda: TypeTable(self._source)).type_of(id)

    def constant(self, id: int, specialization: Mapping[int, float] | None = None) -> Any:
        """A constant's value: a bool, an int, a float, a tuple, or None for a null pointer.

        `specialization` maps SpecId numbers to values that replace their defaults.
        """
        from .constants import Evaluator, checked_specialization

        if not specialization:
            return self._cached("_constants", lambda: Evaluator(self._source, {})).constant(id)
        # A loop over constants passes the same values each time. Their text tells 1 from 1.0.
        values = checked_specialization(specialization)
        last: Evaluator | None = vars(self).get("_specialized")
        if last is None or repr(last.specialization) != repr(values):
            last = vars(self)["_specialized"] = Evaluator(self._source, values)
        return last.constant(id)

    def _cached(self, key: str, make: Callable[[], _T]) -> _T:
        # Nothing cached refers back to the module, so dropping it frees the buffer at once.
        cache = vars(self)
        return cast("_T", cache[key] if key in cache else cache.setdefault(key, make()))

    def _notes(self, id: int) -> dict[int | None, dict[Any, Any]]:
        # A loop over a struct's members asks for the same id again and again.
        last_id, notes = vars(self).get("_last_notes", (None, {}))
        if last_id != id:
            notes = self._source.annotations(id)
            vars(self)["_last_notes"] = id, notes
        return cast("dict[int | None, dict[Any, Any]]", notes)
