"""The first layer of Editor: its draft, the places in it, and the module that it builds."""

from __future__ import annotations

import copy
import struct
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias

from .._binary.instruction import Instruction, error_at
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Draft, Error, Id, find_problems, lists_all_globals, swap_words
from .._support.escaping import label
from .._support.public import public

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar


class HasId(Protocol):
    """A Function, a Block, a Type, or something that reflection found."""

    @property
    def id(self) -> int: ...


@public
@dataclass(frozen=True)
class EditedInstruction:
    """An instruction that an editor added or changed, as it was when it was asked for.

    It has the fields of an `Instruction`, and serves as a place in that editor.
    """

    opcode: int
    opname: str
    type_id: Id | None
    result_id: Id | None
    operands: tuple[Any, ...]
    _node: int = field(repr=False)
    _owner: object = field(repr=False, compare=False)


# An instruction, or what stands for an id and so for its definition.
Place: TypeAlias = int | Instruction | EditedInstruction | HasId


class Decoded(NamedTuple):
    """An instruction of the draft. An absent id is zero."""

    opcode: int
    type_id: int
    result_id: int
    operands: tuple[Any, ...]
    understood: bool
    section: int


_PLAIN = {int, Id, float, str, bool}
_VERSION_RULES = ("versions", "extensions", "capabilities", "types", "decorations", "memory")
_HEADER = struct.Struct("<5I")


def id_of(value: Any) -> Any:
    """The id that an object stands for. Any other value stays as it is."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (Instruction, EditedInstruction)):
        if value.result_id is None:
            raise Error(f"an {value.opname} has no result, so it can't stand for an id")
        return value.result_id
    own = getattr(value, "id", None)
    return own if type(own) is Id else value


class Drafting:
    def __init__(
        self,
        source: Source | None = None,
        *,
        version: tuple[int, int] | None = None,
        grammar: Grammar | None = None,
    ) -> None:
        if version is not None and not (
            len(version) == 2 and all(0 <= part < 256 for part in version)
        ):
            raise Error(f"a version looks like (1, 3), not {version!r}")
        if source is None:
            source = _HEADER.pack(0x07230203, _version_word(version or (1, 0)), 0, 1, 0)
        self._original = load(source, grammar=grammar)
        self._version = tuple(version or self._original.version)
        self._tables = self._original._tables
        self._draft = Draft(self._original)
        # This editor, and those that it is a copy of.
        self._owners: tuple[object, ...] = (object(),)
        self._caches: dict[str, dict[Any, Any]] = {}
        if version is not None:
            self._draft.set_version(_version_word(version))

    def __copy__(self) -> Self:
        """An editor that has the edits so far, and shares no later one."""
        twin = object.__new__(type(self))
        vars(twin).update(
            vars(self), _draft=self._draft.copy(), _caches=copy.deepcopy(self._caches)
        )
        twin._owners = (*self._owners, object())
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def build(self) -> Module:
        """A new Module with the edits so far. The editor can go on."""
        return self._original._like(self.to_bytes())

    def to_bytes(self, bound: int | None = None) -> bytes:
        """The bytes of `build()`, which needn't be a module. `bound` overrides the header's."""
        binary = (
            self._draft.build() if self._version == self._original.version else self._converted()
        )
        if bound is not None:
            if not 0 <= bound < 1 << 32:
                raise Error(f"a bound has 32 bits, so it can't be {bound}")
            magic, version, generator, _, schema = _HEADER.unpack_from(binary)
            binary = _HEADER.pack(magic, version, generator, bound, schema) + binary[_HEADER.size :]
        return swap_words(binary) if self._original._is_big_endian else binary

    def new_id(self) -> Id:
        """An unused id. Pass it as `result_id` later, to refer to something before it is added."""
        return self._draft.new_id()

    def _converted(self) -> bytes:
        """The module in another version, unless that breaks a rule that it kept in its own."""
        draft, old = self._draft.copy(), self._original.version
        if lists_all_globals(old) != lists_all_globals(self._version):
            draft.list_interfaces()
        binary = draft.build()
        module = self._original._like(binary)
        if problems := _version_problems(module):
            draft.set_version(_version_word(old))
            for number, message in sorted(
                problems - _version_problems(self._original._like(draft.build()))
            ):
                raise error_at(
                    module[number],
                    "it can't be converted to SPIR-V {}.{}: {}".format(*self._version, message),
                )
        return binary

    def _decode(self, node: int) -> Decoded:
        return Decoded._make(self._draft.decode(node))

    def _understood(self, node: int) -> Decoded:
        decoded = self._decode(node)
        if not decoded.understood:
            raise self._error(node, "the grammar doesn't know all of it, so it can't be edited")
        return decoded

    def _error(self, node: int, cause: str) -> Error:
        if node < len(self._original):
            return error_at(self._original[node], cause)
        return Error(f"an added {self._opname(self._decode(node).opcode)}: {cause}")

    def _position(self, place: Place) -> int:
        """The node of a place, which may have been removed."""
        if isinstance(place, Instruction):
            return self._original.index(place)
        if isinstance(place, EditedInstruction):
            if place._owner not in self._owners:
                raise Error(f"that {place.opname} belongs to another editor")
            return place._node
        id = self._id(place)
        definition = self._draft.definition(id)
        if definition is None:
            raise Error(f"%{id} is not defined")
        return definition

    def _node(self, place: Place) -> int:
        node = self._position(place)
        self._draft.outline(node)  # fails if it has been removed
        return node

    def _id(self, value: object) -> int:
        id: Any = id_of(value)
        plain = hasattr(id, "__index__") and not hasattr(id, "name") and not isinstance(id, bool)
        if not plain or not 0 < id <= self._draft.id_limit():
            raise Error(f"{id!r} isn't an id of this module, or one from new_id()")
        return int(id)

    def _opname(self, number: int) -> str:
        info = self._tables.opcode_info(number)
        return info[0] if info else f"opcode {number}"

    def _opcode(self, opcode: int | str) -> tuple[int, bool, bool, int]:
        """Its number, whether it has a type and a result, and its section."""
        number = self._tables.look_up("Op", opcode) if isinstance(opcode, str) else opcode
        is_op = type(number) is int or type(number).__name__ == "Op"
        info = (
            self._tables.opcode_info(number)
            if is_op and number is not None and 0 <= number <= 0xFFFF
            else None
        )
        if number is None or info is None:
            hint = self._original.grammar._hint(opcode) if isinstance(opcode, str) else ""
            raise Error(f"the grammar has no opcode {label(opcode)}{hint}")
        return number, *info[1:]


def _version_word(version: tuple[int, ...]) -> int:
    return version[0] << 16 | version[1] << 8


def _version_problems(module: Module) -> set[tuple[int, str]]:
    found = [
        p for p in find_problems(module) if p["severity"] == "error" and p["rule"] in _VERSION_RULES
    ]
    return {(p["number"], p["message"]) for p in found if p["number"] is not None}
