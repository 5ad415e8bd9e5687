"""Turns a model into the flat tables that the C core reads."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from . import perfect_hash
from .model import EnumerantInfo, InstructionInfo, Kind, Model, OperandInfo, Version
from .schema import (
    NONE,
    QUANTIFIERS,
    DetailRow,
    EntryFlag,
    EntryRow,
    Form,
    KindFlag,
    KindRow,
    NameRow,
    OperandRow,
    Tables,
    Tail,
    VendorRow,
)
from .sections import section
from .sets import NUMBERED_SETS

# The printers copy names in whole blocks, so the last string is followed by this many zeros.
STRING_PADDING = 32

_FORM_BY_NAME = {
    "IdResultType": Form.TYPE_ID,
    "IdResult": Form.RESULT_ID,
    "LiteralString": Form.STRING,
    "LiteralFloat": Form.FLOAT,
    "LiteralContextDependentNumber": Form.NUMBER,
    "LiteralExtInstInteger": Form.EXT_OPCODE,
    "LiteralSpecConstantOpInteger": Form.SPEC_OPCODE,
}
FORM_BY_CATEGORY = {
    "Op": Form.OPCODES,
    "Set": Form.SET,
    "ValueEnum": Form.VALUE_ENUM,
    "BitEnum": Form.BIT_ENUM,
    "Id": Form.ID,
    "Literal": Form.INTEGER,
    "Composite": Form.PAIR,
}
_ID_FORMS = (Form.TYPE_ID, Form.RESULT_ID, Form.ID)
_MATCH_FLAGS = {"exact": 0, "prefix": KindFlag.PREFIX, "loose": KindFlag.LOOSE}


def build(model: Model) -> Tables:
    return _Builder(model).tables()


def _form(kind: Kind) -> Form:
    if kind.category in ("Id", "Literal") and kind.name in _FORM_BY_NAME:
        return _FORM_BY_NAME[kind.name]
    return FORM_BY_CATEGORY[kind.category]


def _version_word(version: Version | None) -> int:
    return NONE if version is None else version[0] << 16 | version[1] << 8


class _Builder:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.kind_index = {name: index for index, name in enumerate(model.kinds)}
        self.forms = {name: _form(kind) for name, kind in model.kinds.items()}
        self.with_parameters = {
            name
            for name, kind in model.kinds.items()
            if any(entry.operands for entry in kind.entries.values())
        }
        self.strings = bytearray()
        self.offsets: dict[str, int] = {}
        self.entries: list[EntryRow] = []
        self.details: list[DetailRow] = []
        self.operands: list[OperandRow] = []
        self.operand_lists: dict[tuple[OperandRow, ...], int] = {}
        self.names: list[NameRow] = []
        self.keys: list[tuple[int, bytes]] = []

    def tables(self) -> Tables:
        self.string("")
        kinds = [self.kind(kind) for kind in self.model.kinds.values()]
        vendors = [
            VendorRow(number, self.string(vendor), self.string(tool))
            for number, (vendor, tool) in sorted(self.model.vendors.items())
        ]
        opcodes = [NONE] * (max(self.model.kinds["Op"].entries, default=0) + 1)
        for index in range(kinds[0].entry_count):
            opcodes[self.entries[index].value] = index
        return Tables(
            bytes(self.strings) + bytes(STRING_PADDING),
            kinds,
            self.entries,
            self.details,
            self.operands,
            self.names,
            vendors,
            opcodes,
            *perfect_hash.build(self.keys),
            [_version_word(self.model.version), self.model.revision],
        )

    def string(self, text: str) -> int:
        if text not in self.offsets:
            self.offsets[text] = len(self.strings)
            self.strings += text.encode() + b"\0"
        return self.offsets[text]

    def operand_list(self, operands: Iterable[OperandInfo], case: bool = False) -> int:
        rows = tuple(
            OperandRow(
                self.kind_index[operand.kind],
                Form.CASE
                if case and operand.kind == "LiteralInteger"
                else self.forms[operand.kind],
                QUANTIFIERS.index(operand.quantifier),
                self.string(operand.name),
            )
            for operand in operands
        )
        if rows not in self.operand_lists:
            self.operand_lists[rows] = len(self.operands)
            self.operands += rows
        return self.operand_lists[rows]

    def kind(self, kind: Kind) -> KindRow:
        first_entry, first_name = len(self.entries), len(self.names)
        for entry in kind.sorted_entries():
            for name in (entry.name, *entry.aliases):
                self.name(kind, name, entry.value, len(self.entries))
            self.entry(entry)
        for name, value in sorted(kind.withdrawn.items()):
            self.name(kind, name, value, NONE)
        flags = _MATCH_FLAGS[kind.match]
        flags |= KindFlag.PARAMETERS * (kind.name in self.with_parameters)
        flags |= KindFlag.LOCAL * kind.local
        flags |= KindFlag.NUMBERED * (kind.import_name in NUMBERED_SETS)
        # The grammar calls a case's literal an integer, but it has the selector's type.
        case = kind.name == "PairLiteralIntegerIdRef"
        return KindRow(
            self.string(kind.name),
            self.forms[kind.name],
            flags,
            first_entry,
            len(kind.entries),
            first_name,
            len(self.names) - first_name,
            self.operand_list(map(OperandInfo, kind.bases), case),
            len(kind.bases),
            self.string(kind.import_name),
        )

    def name(self, kind: Kind, name: str, value: int, entry: int) -> None:
        index = self.kind_index[kind.name]
        text, identifier = self.string(name), self.string(kind.identifier(name))
        self.names.append(NameRow(text, len(name), identifier, index, value, entry))
        self.keys.append((index, name.encode()))

    def entry(self, entry: EnumerantInfo) -> None:
        flags = EntryFlag.ENABLED * bool(entry.capabilities or entry.extensions)
        place, shape, result_word = 0, (0, 0, 0), 0
        if isinstance(entry, InstructionInfo) and entry.kind == "Op":
            flags |= EntryFlag.RESULT * entry.has_result
            flags |= EntryFlag.RESULT_TYPE * entry.has_result_type
            flags |= EntryFlag.TYPE * (entry.has_result and entry.name.startswith("OpType"))
            place, shape = section(entry), self.shape(entry.operands)
            result_word = entry.has_result + entry.has_result_type
        self.entries.append(
            EntryRow(
                self.string(entry.name),
                len(entry.name),
                entry.value,
                self.operand_list(entry.operands),
                len(entry.operands),
                flags,
                *shape,
                self.leading_ids(entry.operands),
                result_word,
                place,
                _version_word(entry.version),
                _version_word(entry.last_version),
            )
        )
        self.details.append(
            DetailRow(
                self.string(" ".join(entry.capabilities)),
                self.string(" ".join(entry.extensions)),
                self.string(entry.class_ if isinstance(entry, InstructionInfo) else ""),
            )
        )

    def leading_ids(self, operands: tuple[OperandInfo, ...]) -> int:
        is_id = (not o.quantifier and self.forms[o.kind] in _ID_FORMS for o in operands)
        return min(sum(takewhile(bool, is_id)), 31)

    def shape(self, operands: tuple[OperandInfo, ...]) -> tuple[int, int, int]:
        """The words that always have one meaning, or no words if the walker must look."""
        words, id_mask = 1, 0
        for operand in operands:
            if operand.quantifier:
                break
            form = self.forms[operand.kind]
            simple = form <= Form.INTEGER or form in (Form.VALUE_ENUM, Form.BIT_ENUM)
            if not simple or operand.kind in self.with_parameters or words == 32:
                return 0, 0, Tail.OTHER
            id_mask |= (form in _ID_FORMS) << words
            words += 1
        rest = operands[words - 1 :]
        if not all(operand.quantifier for operand in rest):
            return 0, 0, Tail.OTHER
        if [operand.quantifier for operand in rest] != ["*"]:
            return words, id_mask, Tail.OTHER
        tails = {Form.ID: Tail.IDS, Form.INTEGER: Tail.LITERALS}
        return words, id_mask, tails.get(self.forms[rest[0].kind], Tail.OTHER)
