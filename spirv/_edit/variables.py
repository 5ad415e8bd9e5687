"""The fifth layer of Editor: new variables, with all that they need."""

from __future__ import annotations

from .._analysis.types import VECTORS, scalar_size
from .._grammar.schema import Section
from .._spirv import Error, Id, lists_all_globals
from ..enums import Decoration, Op, StorageClass
from .decorating import Decorating
from .drafting import Place


class Variables(Decorating):
    def add_extension(self, name: str) -> None:
        """Declares an extension unless it is declared."""
        self._add_once(Section.EXTENSIONS, Op.OpExtension, name)

    def add_local(self, function: Place, type: Place, name: str | None = None) -> Id:
        """Adds a variable to a function, or to the function that a place is in."""
        node = self._node(function)
        start = self._draft.body_start(node, True)
        if start is None:
            raise self._error(node, "it isn't in a function that has a body")
        pointer = self.declare(Op.OpTypePointer, StorageClass.Function, type)
        return self._named(
            self._insert(start, False, Op.OpVariable, (StorageClass.Function,), pointer, None), name
        )

    def add_buffer(self, element: Place, slot: tuple[int, int], name: str | None = None) -> Id:
        """Adds a storage buffer whose one member is a runtime array of a scalar or a vector.

        Pointers into it have the storage class StorageBuffer, in every version.
        """
        type = self.type(element)
        if (type.width is None and type.opcode not in VECTORS) or type.id != self._id(element):
            raise Error(f"a new buffer's element is the type of a number or a vector, not {type!r}")
        for number in slot:
            self._decoration_words(type.id, None, Decoration.Binding, (number,))
        if self._at_slot(*slot):
            raise Error(f"a variable already has the set and binding {tuple(slot)}")
        if self._version < (1, 3):
            self.add_extension("SPV_KHR_storage_buffer_storage_class")
        array = self.add(Op.OpTypeRuntimeArray, type.id)
        self.decorate(
            array,
            Decoration.ArrayStride,
            scalar_size(type) * (4 if type.count == 3 else type.count or 1),
        )
        block = self.add(Op.OpTypeStruct, array)
        self.decorate(block, Decoration.Block)
        self.decorate(block, Decoration.Offset, 0, member=0)
        pointer = self.declare(Op.OpTypePointer, StorageClass.StorageBuffer, block)
        variable = self.add(Op.OpVariable, StorageClass.StorageBuffer, type_id=pointer)
        self.decorate(variable, Decoration.DescriptorSet, slot[0])
        self.decorate(variable, Decoration.Binding, slot[1])
        for node, opcode in self._draft.in_section(Section.ENTRY_POINTS):
            if opcode == Op.OpEntryPoint and lists_all_globals(self._version):
                self._rewrite(node, [*self._understood(node).operands, variable])
        return self._named(variable, name)

    def _named(self, id: Id | None, name: str | None) -> Id:
        assert id is not None
        added = self._last_added
        if name is not None:
            self.add(Op.OpName, id, name)
        self._last_added = added
        return id

    def _add_once(self, section: Section, opcode: int, operand: int | str) -> None:
        words = self._draft.encode(opcode, 0, 0, (operand,))
        if all(self._draft.words(node) != words for node, _ in self._draft.in_section(section)):
            self._append(section, words)
