"""Editor: the edits of entry points and of whole modules, on top of the other layers."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from typing import Any

from .._analysis.constants import by_spec_id, has_names
from .._grammar.model import EnumerantInfo
from .._grammar.schema import Section
from .._reflect.reflector import reflect
from .._spirv import Error, Id, opcodes_of
from .._support.escaping import label, printable
from .._support.public import public
from ..enums import BuiltIn, Decoration, ExecutionMode, Op
from .drafting import Decoded, Place, id_of
from .snippets import insert_snippet
from .variables import Variables

_FROZEN = {
    Op.OpSpecConstant: Op.OpConstant,
    Op.OpSpecConstantTrue: Op.OpConstantTrue,
    Op.OpSpecConstantFalse: Op.OpConstantFalse,
}
_MODES = opcodes_of("execution_mode")
_SIZE_MODES = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)


@public
class Editor(Variables):
    """Collects edits to a module, or with no source builds one from nothing.

    `version` sets the result's version; a new module's is (1, 0). An edit that is refused raises
    `spirv.Error` and changes nothing. A Function, Block, Type or Instruction may stand for its id.
    """

    def insert(self, place: Place | None, text: str, /, **values: Any) -> dict[str, Id]:
        """Inserts assembly before a place, and returns the ids of the names that it defines.

        A Block or a Function is the start of its code, after phis and variables. With None, each
        instruction goes to the end of its section. `values` gives each free `%name` an id, or a
        number that becomes a constant.
        """
        before = None if place is None else self._start_of(place)
        return insert_snippet(self, before, text, values)

    def specialize(self, values: Mapping[Any, float], freeze: bool = False) -> None:
        """Gives the specialization constants with these SpecId numbers or names new defaults.

        With `freeze`, they become ordinary constants, as do the expressions that only they feed.
        """
        # Only names need the edits so far, and building takes time.
        module = self._original._like(self._draft.build()) if has_names(values) else self._original
        changes: dict[int, bytes] = {}
        for spec_id, value in by_spec_id(values, module)[0].items():
            found = self._with_value(Decoration.SpecId, spec_id)
            if not found:
                raise Error(f"no specialization constant has the SpecId {spec_id!r}")
            changes |= {id: self._specialized(id, value, freeze) for id, _ in found}
        for id, words in changes.items():
            self._remember(self._draft.replace(self._node(id), words))
            if freeze:
                self.undecorate(id, Decoration.SpecId)
        if freeze and any(map(self._feeds_expression, changes)):
            self._run(self._draft.fold_constants, False)

    def freeze(self) -> None:
        """Makes ordinary constants of all specialization constants, with their current values."""
        self._run(self._draft.fold_constants, True)

    def rename_entry_point(self, old: str, new: str, stage: int | str | None = None) -> None:
        """Renames an entry point. `stage` picks one of several that share the name."""
        node, entry = self._entry_point(old, stage)
        model, function, _, *interface = entry.operands
        if any(
            other != node and known.operands[0] == model for other, known in self._entry_points(new)
        ):
            raise Error(f"a {label(model)} entry point is already named {new!r}")
        self._rewrite(node, [model, function, new, *interface])
        imports = [
            self._decode(own).operands[0] for own, _ in self._draft.in_section(Section.IMPORTS)
        ]
        if not any(str(name).startswith("NonSemantic.ClspvReflection") for name in imports):
            return
        # clspv's reflection repeats a kernel's name, and spirv-val compares the two.
        for user in {user for user, _ in self._draft.uses(function, Section.FUNCTIONS)}:
            match self._decode(user):
                case Decoded(Op.OpExtInst, operands=(set_id, kind, kernel, name, *rest)) if (
                    label(kind) == "Kernel"
                ):
                    if self._decode(self._node(name)).operands == (old,):
                        self._rewrite(
                            user, [set_id, kind, kernel, self.declare(Op.OpString, new), *rest]
                        )

    def keep_entry_point(self, name: str, stage: int | str | None = None) -> None:
        """Removes all other entry points, and then all that is unused."""
        kept, entry = self._entry_point(name, stage)
        for node, _ in self._draft.in_section(Section.ENTRY_POINTS):
            if node != kept:
                self._draft.discard(node)
        for node, _ in self._draft.in_section(Section.EXECUTION_MODES):
            if self._decode(node).operands[0] != entry.operands[1]:
                self._draft.discard(node)
        self.remove_unused()

    def add_capability(self, capability: int | str) -> None:
        """Declares a capability once, with its extension if the version needs one."""
        info = self._enumerant("Capability", capability)
        self._add_once(Section.CAPABILITIES, Op.OpCapability, info.value)
        self._enable(info, capability if isinstance(capability, str) else info.name)

    def add_execution_mode(
        self,
        entry_point: str | Place,
        mode: int | str,
        *operands: Any,
        stage: int | str | None = None,
    ) -> None:
        """Gives an entry point, by name or id, an execution mode. It replaces one of its kind."""
        function = (
            self._entry_point(entry_point, stage)[1].operands[1]
            if isinstance(entry_point, str)
            else self._id(entry_point)
        )
        info, operands = self._enumerant("ExecutionMode", mode), tuple(map(id_of, operands))
        takes_ids = any(operand.kind.startswith("Id") for operand in info.operands)
        words = self._draft.encode(
            Op.OpExecutionModeId if takes_ids else Op.OpExecutionMode,
            0,
            0,
            (function, info.value, *operands),
        )
        if info.value in _SIZE_MODES:
            self._resize_built_in(operands, takes_ids)
        # Some modes stand once for each float type, which is then their first operand.
        is_for_type = bool(info.operands) and info.operands[0].name.startswith("Target")
        for node, _ in reversed(self._draft.uses(function, Section.EXECUTION_MODES)):
            if self._draft.outline(node)[0] not in _MODES:
                continue
            _, kind, *known = self._decode(node).operands
            is_same = kind == info.value and (not is_for_type or known[:1] == [*operands[:1]])
            if is_same or (kind in _SIZE_MODES and info.value in _SIZE_MODES):
                self._draft.replace(node, words)
                return
        self._append(Section.EXECUTION_MODES, words)

    def strip_debug(self) -> None:
        """Removes names, source text, line information and non-semantic instructions."""
        self._draft.strip_debug()

    def strip_reflection(self) -> None:
        """Removes what DXC and Slang note for reflection: semantics, user types and counters."""
        self._draft.strip_reflection()

    def remove_unused(self) -> None:
        """Removes the functions, globals and instructions that nothing needs. Outputs stay."""
        self._draft.remove_unused(False)

    def remove_output(self, location: int) -> bool:
        """Removes the outputs at a location, and the stores to them. False if there is none.

        `remove_unused` then removes the code that computed them.
        """
        outputs = reflect(self.build()).outputs
        ids = {
            v.id
            for v in outputs
            if v.location is not None and v.location <= location < v.location + v.locations
        }
        for v in outputs:
            if v.id in ids and v.location != location:
                raise Error(
                    printable(
                        f"the location {location} is only a part of the output that also holds "
                        f"{v.name!r}"
                    )
                )
        draft = self._draft.copy()
        for id in sorted(ids):
            draft.remove_output(id)
        self._draft = draft
        return bool(ids)

    def renumber(self) -> dict[Id, Id]:
        """Numbers the ids from 1 by first mention, as spirv-as does. Returns old to new."""
        old_ids = array("I", self._run(self._draft.renumber))
        return dict(zip(map(Id, old_ids), map(Id, range(1, len(old_ids) + 1)), strict=True))

    def canonicalize(self) -> None:
        """Orders and numbers everything by what it says, so that equal modules get equal bytes."""
        self._draft.sort()
        self._run(self._draft.renumber)

    def _run(self, change: Any, *arguments: Any) -> Any:
        """For a pass that rewrites declarations."""
        self._caches.pop("declarations", None)
        return change(*arguments)

    def _start_of(self, place: Place) -> Place:
        node = self._node(place)
        if type(place).__name__ not in ("Block", "Function"):
            return place
        start = self._draft.body_start(node, False)
        if start is None:
            raise self._error(node, "it has no code to insert before")
        return self._instruction(start)

    def _enable(self, info: EnumerantInfo, spelling: str) -> None:
        """Of several vendors' extensions, it takes the one of the name that was asked for."""
        if info.extensions and (info.version is None or info.version > self._version):
            nodes = self._draft.in_section(Section.EXTENSIONS)
            if not {self._decode(node).operands[-1] for node, _ in nodes} & {*info.extensions}:
                own = [name for name in info.extensions if spelling.endswith(name.split("_")[1])]
                self.add_extension((own or info.extensions)[-1])

    def _entry_points(self, name: str) -> list[tuple[int, Decoded]]:
        if "entry points" not in self._caches:
            self._caches["entry points"] = {}
            for node, _ in self._draft.in_section(Section.ENTRY_POINTS):
                self._remember(node)
        nodes = [
            node
            for node in self._caches["entry points"].get(name, ())
            if self._draft.section_of(node) is not None
        ]
        found = [(node, self._decode(node)) for node in nodes]
        return [
            (node, own)
            for node, own in found
            if own.opcode == Op.OpEntryPoint and own.operands[2] == name
        ]

    def _entry_point(self, name: str, stage: int | str | None) -> tuple[int, Decoded]:
        model = None if stage is None else self._enumerant("ExecutionModel", stage).value
        found = [pair for pair in self._entry_points(name) if model in (None, pair[1].operands[0])]
        if len(found) != 1:
            entries = [
                own
                for known in self._caches["entry points"]
                for _, own in self._entry_points(known)
            ]
            known = ", ".join(f"{e.operands[2]!r} ({label(e.operands[0])})" for e in entries)
            problem = "pass stage=: several entry points are" if found else "no entry point is"
            raise Error(f"{problem} named {name!r}; the module has {known or 'none'}")
        return found[0]

    def _resize_built_in(self, size: tuple[Any, ...], are_ids: bool) -> None:
        """A WorkgroupSize constant overrides the modes of all entry points, so it must agree."""
        for id, _ in self._with_value(Decoration.BuiltIn, BuiltIn.WorkgroupSize):
            own = self._decode(node := self._node(id))
            if own.opcode == Op.OpVariable:
                continue
            if len(self._draft.in_section(Section.ENTRY_POINTS)) > 1:
                raise self._error(
                    node, "this WorkgroupSize overrides the size of every entry point"
                )
            scalar = self._decode(self._node(own.type_id)).operands[0]
            parts = list(size) if are_ids else [self.constant(scalar, length) for length in size]
            is_open = are_ids or own.opcode != Op.OpConstantComposite
            self._rewrite(
                node, parts, Op.OpSpecConstantComposite if is_open else Op.OpConstantComposite
            )

    def _feeds_expression(self, id: int) -> bool:
        return any(
            self._draft.section_of(node) == Section.GLOBALS
            for node, _ in self._draft.uses(id, Section.GLOBALS)
        )

    def _specialized(self, id: int, value: float, freeze: bool) -> bytes:
        node = self._node(id)
        constant = self._understood(node)
        if constant.opcode not in _FROZEN:
            raise self._error(node, "it has a SpecId, but isn't a scalar specialization constant")
        operands: tuple[float, ...] = ()
        if constant.opcode == Op.OpSpecConstant:
            opcode, operands = Op.OpSpecConstant, (value,)
        elif value in (0, 1):
            opcode = Op.OpSpecConstantTrue if value else Op.OpSpecConstantFalse
        else:
            raise self._error(node, f"its value must be a bool, not {value!r}")
        return self._draft.encode(
            _FROZEN[opcode] if freeze else opcode, constant.type_id, id, operands
        )
