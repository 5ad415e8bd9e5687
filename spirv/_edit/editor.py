"""Editor: the everyday edits, on top of the basic ones."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from typing import Any

from .._analysis.constants import checked_specialization
from .._grammar.model import EnumerantInfo
from .._grammar.schema import Section
from .._spirv import Error, Id
from .._support.escaping import label
from .._support.public import public
from ..enums import BuiltIn, Decoration, Op
from .basic_editor import BasicEditor, Decoded

Slot = tuple[int, int]
_MEMBER_DECORATES = {Op.OpMemberDecorate, Op.OpMemberDecorateString, Op.OpMemberDecorateIdEXT}
_GROUP_DECORATES = {Op.OpGroupDecorate, Op.OpGroupMemberDecorate}
_ARRAYS = {Op.OpTypeArray, Op.OpTypeRuntimeArray}
_FROZEN = {
    Op.OpSpecConstant: Op.OpConstant,
    Op.OpSpecConstantTrue: Op.OpConstantTrue,
    Op.OpSpecConstantFalse: Op.OpConstantFalse,
}


@public
class Editor(BasicEditor):
    """Collects edits to a module, or with no source builds one from nothing.

    `version` sets the result's version; a new module's is (1, 0). An edit that is refused raises
    `spirv.Error` and changes nothing.
    """

    def rebind(self, old: Slot | Mapping[Slot, Slot], new: Slot | None = None) -> None:
        """Moves every variable at (set, binding) `old` to `new`.

        A mapping from old to new makes its moves all at once, so it can swap.
        """
        pairs: list[Any] = list(old.items()) if isinstance(old, Mapping) else [(old, new)]
        well_formed = all(isinstance(s, (tuple, list)) and len(s) == 2 for p in pairs for s in p)
        if not well_formed or isinstance(old, Mapping) == (new is not None):
            raise TypeError("rebind takes two (set, binding) pairs, or one mapping of them")
        moves = {tuple(source): target for source, target in pairs}
        sets, bindings = (
            self._values(kind) for kind in (Decoration.DescriptorSet, Decoration.Binding)
        )
        at_slot: dict[tuple[int, ...], list[int]] = {}
        for id, binding in bindings.items():
            at_slot.setdefault((sets.get(id, 0), binding), []).append(id)
        for source, target in moves.items():
            if source not in at_slot:
                raise Error(f"no variable has the set and binding {source}")
            for number in target:
                self._decoration_words(at_slot[source][0], None, Decoration.Binding, (number,))
        for source, (to_set, to_binding) in moves.items():
            for id in at_slot[source]:
                if to_set != source[0]:
                    self.decorate(id, Decoration.DescriptorSet, to_set)
                if to_binding != source[1]:
                    self.decorate(id, Decoration.Binding, to_binding)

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
        owners = {id for pair in self._variables(storage.value) for id in pair}
        found = [
            (id, member, operands[0])
            for id, member, operands in self._decorated(Decoration.Location)
            if id in owners and operands[0] in moves
        ]
        for location in moves.keys() - {location for *_, location in found}:
            raise Error(f"no {storage.name} variable has the location {location}")
        for id, member, location in found:
            self._decoration_words(id, member, Decoration.Location, (moves[location],))
        for id, member, location in found:
            self.decorate(id, Decoration.Location, moves[location], member=member)

    def specialize(self, values: Mapping[int, float], freeze: bool = False) -> None:
        """Gives the specialization constants with these SpecId numbers new defaults.

        With `freeze`, they become ordinary constants and lose their SpecId.
        """
        values, spec_ids = checked_specialization(values), self._values(Decoration.SpecId)
        for unknown in values.keys() - spec_ids.values():
            raise Error(f"no specialization constant has the SpecId {unknown!r}")
        chosen = {id: values[spec_id] for id, spec_id in spec_ids.items() if spec_id in values}
        changes = {id: self._specialized(id, value, freeze) for id, value in chosen.items()}
        for id, words in changes.items():
            self._remember(self._draft.replace(self._node(id), words))
            if freeze:
                self.undecorate(id, Decoration.SpecId)

    def rename_entry_point(self, old: str, new: str, stage: int | str | None = None) -> None:
        """Renames an entry point. `stage` picks one of several that share the name."""
        node, entry = self._entry_point(old, stage)
        for other, known in self._entry_points():
            if other != node and (known.operands[0], known.operands[2]) == (entry.operands[0], new):
                raise Error(f"a {label(known.operands[0])} entry point is already named {new!r}")
        self._rewrite(node, [*entry.operands[:2], new, *entry.operands[3:]])
        # clspv's reflection repeats a kernel's name, and spirv-val compares the two.
        for user, at in self._draft.uses(entry.operands[1], Section.FUNCTIONS):
            operands = self._decode(user).operands if at == 5 else ()
            if (
                len(operands) > 3
                and label(operands[1]) == "Kernel"
                and self._decode(self._node(operands[3])).operands == (old,)
            ):
                self._set_words(user, {6: self.declare(Op.OpString, new)})

    def decorate(
        self, target: int, decoration: int | str, *operands: Any, member: int | None = None
    ) -> None:
        """Decorates an id or a struct's member, in place of any such decoration that it has.

        The target may be a `BuiltIn`, which stands for each variable or member that is one.
        """
        info = self._enumerant("Decoration", decoration)
        targets = self._targets(target, member)
        changes = [self._decoration_words(id, index, info.value, operands) for id, index in targets]
        for (id, index), words in zip(targets, changes, strict=True):
            nodes = self._own_decorations(id, index, info.value)
            if info.value == Decoration.FuncParamAttr:  # the one that adds up
                nodes = [node for node in nodes if self._draft.words(node) == words]
            for node in nodes[1:]:
                self._draft.discard(node)
            if nodes:
                self._draft.replace(nodes[0], words)
            else:
                self._append(Section.ANNOTATIONS, words)

    def undecorate(self, target: int, decoration: int | str, member: int | None = None) -> None:
        """Removes a decoration if it is there. The target is as for `decorate`."""
        info = self._enumerant("Decoration", decoration)
        for id, index in self._targets(target, member):
            for node in self._own_decorations(id, index, info.value):
                self._draft.discard(node)

    def add_capability(self, capability: int | str) -> None:
        """Declares a capability once, with its extension if the version needs one."""
        info = self._enumerant("Capability", capability)
        self._add_once(Section.CAPABILITIES, Op.OpCapability, info.value)
        self._enable(info)

    def add_extension(self, name: str) -> None:
        """Declares an extension unless it is declared."""
        self._add_once(Section.EXTENSIONS, Op.OpExtension, name)

    def add_execution_mode(
        self,
        entry_point: str | int,
        mode: int | str,
        *operands: Any,
        stage: int | str | None = None,
    ) -> None:
        """Gives an entry point, by name or id, an execution mode. It replaces one of its kind."""
        function = (
            self._entry_point(entry_point, stage)[1].operands[1]
            if isinstance(entry_point, str)
            else entry_point
        )
        info = self._enumerant("ExecutionMode", mode)
        takes_ids = any(operand.kind.startswith("Id") for operand in info.operands)
        opcode = Op.OpExecutionModeId if takes_ids else Op.OpExecutionMode
        words = self._draft.encode(opcode, 0, 0, (function, info.value, *operands))
        # Some modes stand once for each float type, which is then their first operand.
        same = 16 if info.operands and info.operands[0].name.startswith("Target") else 12
        for node, _ in self._draft.in_section(Section.EXECUTION_MODES):
            if self._draft.words(node)[4:same] == words[4:same]:
                self._draft.replace(node, words)
                return
        self._append(Section.EXECUTION_MODES, words)

    def strip_debug(self) -> None:
        """Removes names, source text, line information and non-semantic instructions."""
        self._draft.strip_debug()

    def renumber(self) -> dict[Id, Id]:
        """Numbers the ids from 1 by first mention, as spirv-as does. Returns old to new."""
        old_ids = array("I", self._draft.renumber())
        self._declarations = None
        return dict(zip(map(Id, old_ids), map(Id, range(1, len(old_ids) + 1)), strict=True))

    def _enumerant(self, kind: str, value: int | str) -> EnumerantInfo:
        try:
            if not hasattr(value, "name") or type(value).__name__ == kind:
                return self._original.grammar.enumerant(kind, value)
        except KeyError:
            pass
        hint = self._original.grammar._hint(value, kind) if isinstance(value, str) else ""
        raise Error(f"the grammar has no {kind} {value!r}{hint}")

    def _add_once(self, section: Section, opcode: int, operand: int | str) -> None:
        words = self._draft.encode(opcode, 0, 0, (operand,))
        if all(self._draft.words(node) != words for node, _ in self._draft.in_section(section)):
            self._append(section, words)

    def _enable(self, info: EnumerantInfo) -> None:
        version = self._version or self._original.version
        if info.extensions and (info.version is None or info.version > version):
            nodes = self._draft.in_section(Section.EXTENSIONS)
            if not {self._decode(node).operands[-1] for node, _ in nodes} & {*info.extensions}:
                self.add_extension(info.extensions[-1])

    def _entry_points(self) -> list[tuple[int, Decoded]]:
        nodes = self._draft.in_section(Section.ENTRY_POINTS)
        return [(node, self._decode(node)) for node, opcode in nodes if opcode == Op.OpEntryPoint]

    def _entry_point(self, name: str, stage: int | str | None) -> tuple[int, Decoded]:
        model = None if stage is None else self._enumerant("ExecutionModel", stage).value
        entries = self._entry_points()
        found = [
            e for e in entries if e[1].operands[2] == name and model in (None, e[1].operands[0])
        ]
        if len(found) != 1:
            known = ", ".join(f"{e.operands[2]!r} ({label(e.operands[0])})" for _, e in entries)
            problem = "pass stage=: several entry points are" if found else "no entry point is"
            raise Error(f"{problem} named {name!r}; the module has {known or 'none'}")
        return found[0]

    def _specialized(self, id: int, value: float, freeze: bool) -> bytes:
        node = self._node(id)
        constant = self._understood(node)
        if constant.opcode not in _FROZEN:
            raise self._error(node, "it has a SpecId, but isn't a scalar specialization constant")
        opcode, operands = Op.OpSpecConstant, (value,)[: constant.opcode == Op.OpSpecConstant]
        if not operands:
            if value not in (0, 1):
                raise self._error(node, f"its value must be a bool, not {value!r}")
            opcode = Op.OpSpecConstantTrue if value else Op.OpSpecConstantFalse
        return self._draft.encode(
            _FROZEN[opcode] if freeze else opcode, constant.type_id, id, operands
        )

    def _variables(self, storage_class: int) -> list[tuple[int, int]]:
        """The global variables of a storage class, each with its type without arrays."""
        found = []
        for node, opcode in self._draft.in_section(Section.GLOBALS):
            variable = self._decode(node) if opcode == Op.OpVariable else None
            if variable and variable.operands[0] == storage_class:
                type = self._decode(self._node(variable.type_id))
                for _ in range(256):
                    if type.opcode != Op.OpTypePointer and type.opcode not in _ARRAYS:
                        break
                    type = self._decode(self._node(type.operands[type.opcode == Op.OpTypePointer]))
                found.append((variable.result_id, type.result_id))
        return found

    def _decorated(self, decoration: int) -> list[tuple[int, int | None, tuple[Any, ...]]]:
        """The id, member and operands of each use of a decoration, with groups expanded."""
        found: list[tuple[int, int | None, tuple[Any, ...]]] = []
        groups: dict[int, tuple[Any, ...]] = {}
        for node, opcode in self._draft.decorations(decoration):
            id, *rest = self._decode(node).operands
            if opcode in _MEMBER_DECORATES:
                found.append((id, rest[0], tuple(rest[2:])))
            elif opcode not in _GROUP_DECORATES:
                groups[id] = tuple(rest[1:])
                definition = self._draft.definition(id)
                if definition is None or self._draft.section_of(definition) != Section.ANNOTATIONS:
                    found.append((id, None, groups[id]))
            elif id in groups and opcode == Op.OpGroupDecorate:
                found += [(target, None, groups[id]) for target in rest]
            elif id in groups:
                found += [(t, m, groups[id]) for t, m in zip(rest[::2], rest[1::2], strict=True)]
        return found

    def _values(self, decoration: int) -> dict[int, int]:
        uses = reversed(self._decorated(decoration))
        return {id: operands[0] for id, member, operands in uses if member is None and operands}

    def _targets(self, target: int, member: int | None) -> list[tuple[int, int | None]]:
        if type(target).__name__ != BuiltIn.__name__:
            self._check_id(target)
            return [(target, member)]
        uses = self._decorated(Decoration.BuiltIn)
        found = [(id, index) for id, index, operands in uses if operands[:1] == (target,)]
        if not found:
            raise Error(f"the module has no built-in {label(target)}")
        return found

    def _decoration_words(
        self, id: int, member: int | None, decoration: int, operands: tuple[Any, ...]
    ) -> bytes:
        kinds = {operand.kind for operand in self._enumerant("Decoration", decoration).operands}
        form = (
            1 if kinds == {"LiteralString"} else 2 if any(k.startswith("Id") for k in kinds) else 0
        )
        if member is None:
            opcode = (Op.OpDecorate, Op.OpDecorateString, Op.OpDecorateId)[form]
            return self._draft.encode(opcode, 0, 0, (id, decoration, *operands))
        node = self._node(id)
        struct = self._decode(node)
        if struct.opcode != Op.OpTypeStruct or member not in range(len(struct.operands)):
            raise self._error(node, f"it has no member {member!r}")
        opcode = (Op.OpMemberDecorate, Op.OpMemberDecorateString, Op.OpMemberDecorateIdEXT)[form]
        return self._draft.encode(opcode, 0, 0, (id, member, decoration, *operands))

    def _own_decorations(self, id: int, member: int | None, decoration: int) -> list[int]:
        """The nodes that give a target a decoration, after taking it out of groups that do."""
        nodes = []
        for node, positions in self._notes_of(id).items():
            note = self._decode(node)
            if note.opcode in _GROUP_DECORATES and 1 not in positions:
                by_member = note.opcode == Op.OpGroupMemberDecorate
                own = {
                    at for at in positions if member == (note.operands[at] if by_member else None)
                }
                nodes += self._ungroup(node, own, id, member, decoration) if own else []
            elif note.section == Section.ANNOTATIONS and note.opcode not in _GROUP_DECORATES:
                wanted = (id, decoration) if member is None else (id, member, decoration)
                if (note.opcode in _MEMBER_DECORATES) == (member is not None) and note.operands[
                    : len(wanted)
                ] == wanted:
                    nodes.append(node)
        return nodes

    def _ungroup(
        self, node: int, positions: set[int], id: int, member: int | None, decoration: int
    ) -> list[int]:
        """Gives a target its own copy of a group's decorations, if they include this one."""
        notes = [self._decode(n) for n in self._notes_of(self._decode(node).operands[0])]
        shared = [
            n.operands[1:]
            for n in notes
            if n.section == Section.ANNOTATIONS and n.opcode not in _GROUP_DECORATES
        ]
        if all(kind != decoration for kind, *_ in shared):
            return []
        copies = [
            (kind, self._decoration_words(id, member, kind, tuple(rest))) for kind, *rest in shared
        ]
        self._leave_group(node, positions)
        added = [(kind, self._append(Section.ANNOTATIONS, words)) for kind, words in copies]
        return [copy for kind, copy in added if kind == decoration]
