"""Editor: every edit's signature and docs. The other files of this folder do the work."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from .._analysis.types import Type
from .._binary.instruction import Instruction
from .._grammar.schema import Section
from .._module.loading import Source
from .._module.module import Module
from .._spirv import Error, Id
from .._support.public import public
from . import (
    building,
    capabilities,
    declarations,
    decorations,
    entry_points,
    instructions,
    queries,
    snippets,
    specializing,
    variables,
)
from .decorations import Slot
from .drafting import EditedInstruction, Place

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar


@public
class Editor:
    """Collects edits to a module, or with no source builds one from nothing.

    `version` sets the result's version; a new module's is (1, 0). An edit that is refused raises
    `spirv.Error` and changes nothing. A Function, Block, Type or Instruction may stand for its id.
    """

    def __init__(
        self,
        source: Source | None = None,
        *,
        version: tuple[int, int] | None = None,
        grammar: Grammar | None = None,
    ) -> None:
        self._work = building.start(source, version, grammar)

    def __copy__(self) -> Self:
        """An editor that has the edits so far, and shares no later one."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _work=self._work.copy())
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def build(self) -> Module:
        """A new Module with the edits so far. The editor can go on."""
        return building.build(self._work)

    def to_bytes(self, bound: int | None = None) -> bytes:
        """The bytes of `build()`, which needn't be a module. `bound` overrides the header's."""
        return building.to_bytes(self._work, bound)

    def definition(self, id: Place) -> Instruction | EditedInstruction | None:
        """The instruction that now defines an id, or None."""
        node = self._work.draft.definition(self._work.id(id))
        return None if node is None else self._work.instruction(node)

    def uses(self, id: Place) -> list[Instruction | EditedInstruction]:
        """The instructions that now refer to an id: the original's first, then added ones."""
        nodes = {node for node, _ in self._work.draft.uses(self._work.id(id), Section.FUNCTIONS)}
        return list(map(self._work.instruction, sorted(nodes)))

    def name(self, id: Place, member: int | None = None) -> str | None:
        """The debug name that an id or a struct's member now has, or None."""
        nodes = [
            node for _, _, node, _ in self._work.draft.notes_of(self._work.id(id), member, None)
        ]
        return str(self._work.decode(min(nodes)).operands[-1]) if nodes else None

    def type(self, id: Place) -> Type:
        """The type that an id now declares, or the type of the value that it names."""
        return queries.type_of(self._work, id)

    @property
    def last_added(self) -> EditedInstruction:
        """The instruction that the last call added. It is a place, even if it has no result."""
        if self._work.last_added is None:
            raise Error("nothing has been added")
        added = self._work.instruction(self._work.last_added)
        assert isinstance(added, EditedInstruction)
        return added

    def new_id(self) -> Id:
        """An unused id. Pass it as `result_id` later, to refer to something before it is added."""
        return self._work.draft.new_id()

    def add(
        self,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Adds an instruction at the end of its section, and returns its result Id or None.

        Operands are as `Instruction.operands` gives them; an enumerant may also be its name.
        """
        return instructions.insert(self._work, None, False, opcode, operands, type_id, result_id)

    def insert_before(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Like `add`, but before an instruction of the original, or before an id's definition.

        An instruction that doesn't belong in that section goes to the end of its own.
        """
        return instructions.insert(
            self._work, self._work.node(place), False, opcode, operands, type_id, result_id
        )

    def insert_after(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Like `insert_before`. Insertions after one place stay in the order of the calls."""
        return instructions.insert(
            self._work, self._work.node(place), True, opcode, operands, type_id, result_id
        )

    def insert(self, place: Place | None, text: str, /, **values: Any) -> dict[str, Id]:
        """Inserts assembly before a place, and returns the ids of the names that it defines.

        A Block or a Function is the start of its code, after phis and variables. With None, each
        instruction goes to the end of its section. `values` gives each free `%name` an id, or a
        number that becomes a constant.
        """
        return snippets.insert_snippet(self._work, place, text, values)

    def replace(
        self,
        place: Place,
        opcode: int | str,
        *operands: Any,
        type_id: Place | None = None,
        result_id: int | None = None,
    ) -> Any:
        """Replaces an instruction. The new one keeps the old result id and type unless given."""
        return instructions.replace(
            self._work, place, opcode, *operands, type_id=type_id, result_id=result_id
        )

    def remove(self, place: Place) -> None:
        """Removes an instruction, with its result's names, decorations and interface entries.

        A function takes its body and its entry points with it. Removing those again does nothing.
        """
        instructions.remove(self._work, place)

    def set_operand(self, place: Place, index: int, value: Any) -> None:
        """Changes `operands[index]` of an instruction."""
        instructions.set_operand(self._work, place, index, value)

    def replace_uses(self, old: Place, new: Place) -> None:
        """Makes all that uses one id use another. Its names and decorations stay with it."""
        instructions.replace_uses(self._work, old, new)

    def split_block(self, place: Place) -> Id:
        """Starts a new block at a place, and returns its label. Phis and merges stay right."""
        return self._work.draft.split_block(self._work.node(place))

    def insert_words(self, place: Place, *words: int) -> None:
        """Puts words before a place just as they are, to make a faulty module for a test."""
        if not words or not all(0 <= word < 1 << 32 for word in words):
            raise Error("insert_words takes one or more numbers from 0 to 2**32 - 1")
        self._work.last_added = self._work.draft.insert(
            self._work.node(place), False, struct.pack(f"<{len(words)}I", *words)
        )

    def declare(self, opcode: int | str, *operands: Any, type_id: Place | None = None) -> Id:
        """The Id of a type, a constant, an import or a string: found if it exists, else added.

        A struct or array that has decorations is never found, since its layout is its own.
        """
        return declarations.declare(self._work, opcode, *operands, type_id=type_id)

    def constant(self, type_id: Place, value: Any) -> Id:
        """The Id of a constant, found or added. A composite is a sequence, and null is None."""
        return declarations.constant(self._work, type_id, value)

    def add_local(self, function: Place, type: Place, name: str | None = None) -> Id:
        """Adds a variable to a function, or to the function that a place is in."""
        return variables.add_local(self._work, function, type, name)

    def add_buffer(self, element: Place, slot: tuple[int, int], name: str | None = None) -> Id:
        """Adds a storage buffer whose one member is a runtime array of a scalar or a vector.

        Pointers into it have the storage class StorageBuffer, in every version.
        """
        return variables.add_buffer(self._work, element, slot, name)

    def decorate(
        self, target: Place, decoration: int | str, *operands: Any, member: int | None = None
    ) -> None:
        """Decorates an id or a struct's member, in place of any such decoration that it has.

        The target may be a `BuiltIn`, which stands for each variable or member that is one.
        """
        decorations.decorate(self._work, target, decoration, *operands, member=member)

    def undecorate(self, target: Place, decoration: int | str, member: int | None = None) -> None:
        """Removes a decoration if it is there. The target is as for `decorate`."""
        decorations.undecorate(self._work, target, decoration, member)

    def rebind(self, old: Slot | Mapping[Slot, Slot], new: Slot | None = None) -> None:
        """Moves every variable at (set, binding) `old` to `new`.

        A mapping from old to new makes its moves all at once, so it can swap.
        """
        decorations.rebind(self._work, old, new)

    def relocate(
        self, storage_class: int | str, old: int | Mapping[int, int], new: int | None = None
    ) -> None:
        """Changes the Location of the inputs or outputs at `old`, block members included.

        `storage_class` is `StorageClass.Input` or `Output`. A mapping can swap, as in `rebind`.
        """
        decorations.relocate(self._work, storage_class, old, new)

    def add_capability(self, capability: int | str) -> None:
        """Declares a capability once, with its extension if the version needs one."""
        capabilities.add_capability(self._work, capability)

    def add_extension(self, name: str) -> None:
        """Declares an extension unless it is declared."""
        capabilities.add_extension(self._work, name)

    def add_execution_mode(
        self,
        entry_point: str | Place,
        mode: int | str,
        *operands: Any,
        stage: int | str | None = None,
    ) -> None:
        """Gives an entry point, by name or id, an execution mode. It replaces one of its kind."""
        entry_points.add_execution_mode(self._work, entry_point, mode, *operands, stage=stage)

    def rename_entry_point(self, old: str, new: str, stage: int | str | None = None) -> None:
        """Renames an entry point. `stage` picks one of several that share the name."""
        entry_points.rename_entry_point(self._work, old, new, stage)

    def keep_entry_point(self, name: str, stage: int | str | None = None) -> None:
        """Removes all other entry points, and then all that is unused."""
        entry_points.keep_entry_point(self._work, name, stage)

    def specialize(self, values: Mapping[Any, float], freeze: bool = False) -> None:
        """Gives the specialization constants with these SpecId numbers or names new defaults.

        With `freeze`, they become ordinary constants, as do the expressions that only they feed.
        """
        specializing.specialize(self._work, values, freeze)

    def freeze(self) -> None:
        """Makes ordinary constants of all specialization constants, with their current values."""
        self._work.run(self._work.draft.fold_constants, True)

    def strip_debug(self) -> None:
        """Removes names, source text, line information and non-semantic instructions."""
        self._work.draft.strip_debug()

    def strip_reflection(self) -> None:
        """Removes what DXC and Slang note for reflection: semantics, user types and counters."""
        self._work.draft.strip_reflection()

    def remove_unused(self) -> None:
        """Removes the functions, globals and instructions that nothing needs. Outputs stay."""
        self._work.draft.remove_unused(False)

    def remove_output(self, location: int) -> bool:
        """Removes the outputs at a location, and the stores to them. False if there is none.

        `remove_unused` then removes the code that computed them.
        """
        return variables.remove_output(self._work, location)

    def renumber(self) -> dict[Id, Id]:
        """Numbers the ids from 1 by first mention, as spirv-as does. Returns old to new."""
        old_ids = array("I", self._work.run(self._work.draft.renumber))
        return dict(zip(map(Id, old_ids), map(Id, range(1, len(old_ids) + 1)), strict=True))

    def canonicalize(self) -> None:
        """Orders and numbers everything by what it says, so that equal modules get equal bytes."""
        self._work.draft.sort()
        self._work.run(self._work.draft.renumber)
