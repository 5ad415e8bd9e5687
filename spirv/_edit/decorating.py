"""The fourth layer of Editor: decorations, and the edits that come down to them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._grammar.model import EnumerantInfo
from .._grammar.schema import Section
from .._spirv import Error, opcodes_of
from .._support.escaping import label
from ..enums import BuiltIn, Decoration, Op, StorageClass
from .basic_editor import BasicEditor
from .drafting import Place, id_of

Slot = tuple[int, int]
Target = tuple[int, int | None]  # an id, and a member or None

_ARRAYS = opcodes_of("array")
# A target may have several of these, with different operands.
_ADD_UP = (Decoration.FuncParamAttr, Decoration.UserSemantic)
_FEW = 16
_STRUCT_HEAD = 2  # the words before its members


class Decorating(BasicEditor):
    def decorate(
        self, target: Place, decoration: int | str, *operands: Any, member: int | None = None
    ) -> None:
        """Decorates an id or a struct's member, in place of any such decoration that it has.

        The target may be a `BuiltIn`, which stands for each variable or member that is one.
        """
        kind, targets = (
            self._enumerant("Decoration", decoration).value,
            self._targets(target, member),
        )
        changes = [
            self._decoration_words(*own, kind, tuple(map(id_of, operands))) for own in targets
        ]
        for own, words in zip(targets, changes, strict=True):
            nodes = self._own_decorations(*own, kind)
            if kind in _ADD_UP:
                nodes = [node for node in nodes if self._draft.words(node) == words]
            for node in nodes[1:]:
                self._draft.discard(node)
            if nodes:
                self._draft.replace(nodes[0], words)
            else:
                self._append(Section.ANNOTATIONS, words)

    def undecorate(self, target: Place, decoration: int | str, member: int | None = None) -> None:
        """Removes a decoration if it is there. The target is as for `decorate`."""
        kind = self._enumerant("Decoration", decoration).value
        for own in self._targets(target, member):
            for node in self._own_decorations(*own, kind):
                self._draft.discard(node)

    def rebind(self, old: Slot | Mapping[Slot, Slot], new: Slot | None = None) -> None:
        """Moves every variable at (set, binding) `old` to `new`.

        A mapping from old to new makes its moves all at once, so it can swap.
        """
        pairs: list[Any] = list(old.items()) if isinstance(old, Mapping) else [(old, new)]
        well_formed = all(isinstance(s, (tuple, list)) and len(s) == 2 for p in pairs for s in p)
        if not well_formed or isinstance(old, Mapping) == (new is not None):
            raise TypeError("rebind takes two (set, binding) pairs, or one mapping of them")
        moves = [(tuple(source), target, self._at_slot(*source)) for source, target in pairs]
        for source, target, ids in moves:
            if not ids:
                raise Error(f"no variable has the set and binding {source}")
            for number in target:
                self._decoration_words(ids[0], None, Decoration.Binding, (number,))
        for source, target, ids in moves:
            for kind, before, after in zip(
                (Decoration.DescriptorSet, Decoration.Binding), source, target, strict=True
            ):
                for id in ids if before != after else ():
                    self.decorate(id, kind, after)

    def relocate(
        self, storage_class: int | str, old: int | Mapping[int, int], new: int | None = None
    ) -> None:
        """Changes the Location of the inputs or outputs at `old`, block members included.

        `storage_class` is `StorageClass.Input` or `Output`. A mapping can swap, as in `rebind`.
        """
        if isinstance(old, Mapping) == (new is not None):
            raise TypeError("relocate takes two locations, or one mapping of them")
        moves = old if isinstance(old, Mapping) else {old: new or 0}
        storage = self._enumerant("StorageClass", storage_class)
        classes: dict[int, set[int]] = {}
        changes = []
        for location, target in moves.items():
            found = self._with_value(Decoration.Location, location)
            classes |= {id: self._storage_classes(id) for id, _ in found if id not in classes}
            found = [own for own in found if storage.value in classes[own[0]]]
            if not found:
                raise Error(f"no {storage.name} variable has the location {location}")
            for id, member in found:
                if len(classes[id]) > 1:
                    cause = (
                        "it holds the locations of both an input and an output, "
                        "so one can't move alone"
                    )
                    raise self._error(self._node(id), cause)
                self._decoration_words(id, member, Decoration.Location, (target,))
                changes.append((id, member, target))
        for id, member, target in changes:
            self.decorate(id, Decoration.Location, target, member=member)

    def _enumerant(self, kind: str, value: int | str) -> EnumerantInfo:
        try:
            if not hasattr(value, "name") or type(value).__name__ == kind:
                return self._original.grammar.enumerant(kind, value)
        except KeyError:
            pass
        hint = self._original.grammar._hint(value, kind) if isinstance(value, str) else ""
        raise Error(f"the grammar has no {kind} {value!r}{hint}")

    def _with_value(self, decoration: int, value: Any, limit: int = 0xFFFFFFFF) -> list[Target]:
        if not hasattr(value, "__index__") or not 0 <= value < 1 << 32:
            return []
        return list(
            dict.fromkeys(
                note[:2] for note in reversed(self._draft.notes_with(decoration, value, limit))
            )
        )

    def _value_of(self, id: int, decoration: int, default: int | None = None) -> int | None:
        """Of several, the first counts."""
        notes = self._draft.notes_of(id, None, decoration)
        return min(notes, key=lambda note: note[2])[3] if notes else default

    def _at_slot(self, group: int, binding: int) -> list[int]:
        """It starts from whichever of the two numbers few variables have."""
        found = self._with_value(Decoration.Binding, binding, _FEW)
        if len(found) > _FEW:
            by_set = self._with_value(Decoration.DescriptorSet, group, _FEW) if group else found
            found = by_set if len(by_set) <= _FEW else self._with_value(Decoration.Binding, binding)
        return [
            id
            for id, member in found
            if member is None
            and (
                self._value_of(id, Decoration.DescriptorSet, 0),
                self._value_of(id, Decoration.Binding),
            )
            == (group, binding)
        ]

    def _storage_classes(self, id: int) -> set[int]:
        """That of a variable, or those of the global variables that hold a struct."""
        classes, ids = set(), {id: None}
        for own in (pending := [id]):
            node = self._draft.definition(own)
            if node is not None and self._draft.outline(node)[0] == Op.OpVariable:
                classes.add(self._decode(node).operands[0])
                continue
            for user, _ in self._draft.uses(own, Section.GLOBALS):
                if self._draft.outline(user)[0] in (*_ARRAYS, Op.OpTypePointer, Op.OpVariable):
                    pending += {self._decode(user).result_id} - ids.keys()
                    ids[pending[-1]] = None
        return classes & {StorageClass.Input, StorageClass.Output} or classes

    def _targets(self, target: Place, member: int | None) -> list[Target]:
        if type(target).__name__ != BuiltIn.__name__:
            return [(self._id(target), member)]
        found = self._with_value(Decoration.BuiltIn, target)
        if not found:
            raise Error(f"the module has no built-in {label(target)}")
        return found

    def _decoration_words(
        self, id: int, member: int | None, decoration: int, operands: tuple[Any, ...]
    ) -> bytes:
        kinds = {operand.kind for operand in self._enumerant("Decoration", decoration).operands}
        if kinds == {"LiteralString"}:
            plain, for_member = Op.OpDecorateString, Op.OpMemberDecorateString
        elif any(kind.startswith("Id") for kind in kinds):
            plain, for_member = Op.OpDecorateId, Op.OpMemberDecorateIdEXT
        else:
            plain, for_member = Op.OpDecorate, Op.OpMemberDecorate
        if member is None:
            return self._draft.encode(plain, 0, 0, (id, decoration, *operands))
        opcode, count, _ = self._draft.outline(node := self._node(id))
        if opcode != Op.OpTypeStruct or member not in range(count - _STRUCT_HEAD):
            raise self._error(node, f"it has no member {member!r}")
        return self._draft.encode(for_member, 0, 0, (id, member, decoration, *operands))

    def _own_decorations(self, id: int, member: int | None, decoration: int) -> list[int]:
        """The nodes that give a target a decoration, after taking it out of groups that do."""
        self._draft.ungroup(id, member, decoration)
        return sorted(node for _, _, node, _ in self._draft.notes_of(id, member, decoration))
