"""The second layer of Module: what its ids stand for. The other analyses build on this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import is_
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._binary.binary import Binary
from .._binary.instruction import Instruction, InstructionList
from .._spirv import Id

if TYPE_CHECKING:
    from .constants import Evaluator
    from .types import Type

_T = TypeVar("_T")
_FEW = 32
_MADE_OF_OPERANDS = {
    f"Op{spec}Constant{kind}"
    for spec in ("", "Spec")
    for kind in ("", "True", "False", "Composite", "Op")
}


class Context(Binary):
    def definition(self, id: int) -> Instruction | None:
        """The instruction that defines an id, or None."""
        return self._source.definition(id)

    def uses(self, id: int) -> InstructionList:
        """The instructions that refer to an id, names and decorations included."""
        return InstructionList(self._source.users(id))

    def name(self, id: int, member: int | None = None) -> str | None:
        """The debug name of an id or of a struct's member, or None."""
        return self._annotations(id).get(member, {}).get(None)

    def decorations(self, id: int, member: int | None = None) -> dict[int, tuple[Any, ...]]:
        """Each `Decoration` of an id or of a struct's member, with its operands.

        Decoration groups are expanded. A repeated decoration's operands follow each other.
        """
        notes = self._annotations(id).get(member, {})
        return {key: tuple(operands) for key, operands in notes.items() if key is not None}

    def type(self, id: int) -> Type:
        """The type that an id declares, or the type of the value that it names."""
        return self._evaluator().type(id)

    def constant(self, id: int, specialization: Mapping[Any, float] | None = None) -> Any:
        """A constant's value: a bool, an int, a float, a tuple, or None for a null pointer.

        `specialization` maps SpecId numbers or names to values that replace their defaults.
        """
        if not specialization:
            return self._evaluator().constant(id)
        from .constants import Evaluator, by_spec_id, has_names

        if len(specialization) > _FEW and (keys := self._few_keys(id)) is not None:
            checked: object = vars(self).get("_checked_keys")
            if checked is not specialization:
                by_spec_id(specialization, self)
                vars(self)["_checked_keys"] = specialization
            needed = {key: specialization[key] for key in keys if key in specialization}
            if not has_names(needed):
                return Evaluator(self._source, needed).constant(id)

        # A loop over constants passes the same values each time. Their types tell 1 from 1.0.
        given, last = vars(self).get("_specialized", (None, None))
        if given != specialization or not all(map(is_, given.values(), specialization.values())):
            last = Evaluator(self._source, by_spec_id(specialization, self)[0])
            vars(self)["_specialized"] = dict(specialization), last
        return last.constant(id)

    def _few_keys(self, id: int) -> list[Any] | None:
        """The SpecIds and names in a constant of few parts, so that the other keys need no look."""
        parts = [id]
        keys: list[Any] = []
        for part in parts:
            definition = self.definition(part)
            if definition is None or len(parts) > _FEW or len(definition.words) > _FEW:
                return None
            parts += [operand for operand in definition.operands if type(operand) is Id]
            spec_id = self._tables.look_up("Decoration", "SpecId") or 0
            if spec_ids := self.decorations(part).get(spec_id):
                keys += (*spec_ids, self.name(part) or "")
            if definition.opname not in _MADE_OF_OPERANDS:
                return None
        return keys

    def _specialized_type(self, id: int, specialization: dict[int, float]) -> Type:
        from .constants import Evaluator

        return Evaluator(self._source, specialization).type(id) if specialization else self.type(id)

    @property
    def _has_transposed_source(self) -> bool:
        return self._source.is_transposed()

    def _is_debug(self, number: int) -> bool:
        """Whether an instruction is only there for debuggers. debugPrintfEXT isn't."""
        return self._source.is_debug(number)

    def _evaluator(self) -> Evaluator:
        from .constants import Evaluator

        return self._cached("_constants", lambda: Evaluator(self._source, {}))

    def _cached(self, key: str, make: Callable[[], _T]) -> _T:
        # Nothing cached refers back to the module, so dropping it frees the buffer at once.
        cache = vars(self)
        return cast("_T", cache[key] if key in cache else cache.setdefault(key, make()))

    def _annotations(self, id: int) -> dict[int | None, dict[Any, Any]]:
        """An id's names and decorations, by member. Loops over members ask for a struct's often."""
        kept: dict[int, dict[int | None, dict[Any, Any]]] = self._cached("_structs", dict)
        annotations = kept.get(id) or self._source.annotations(id)
        if len(annotations) > 1:
            kept[id] = annotations
        return annotations
