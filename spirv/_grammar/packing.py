"""Tables as the bytes that cross into C, and the model back from those bytes."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

from .model import Category, EnumerantInfo, InstructionInfo, Kind, Model, OperandInfo, Version
from .schema import NONE, QUANTIFIERS, ROW_TYPES, Form, KindFlag, KindRow, Tables
from .tables import FORM_BY_CATEGORY

_CATEGORIES = {Form.TYPE_ID: "Id", Form.RESULT_ID: "Id"} | {
    form: category for category, form in FORM_BY_CATEGORY.items()
}


def pack(tables: Tables) -> tuple[bytes, ...]:
    packed = [tables.strings]
    for name in Tables._fields[1:]:
        rows = getattr(tables, name)
        packed.append(array("I", chain(*rows) if name in ROW_TYPES else rows).tobytes())
    return tuple(packed)


def unpack(packed: Sequence[bytes]) -> Tables:
    fields: list[Any] = [packed[0]]
    for name, data in zip(Tables._fields[1:], packed[1:], strict=True):
        if name in ROW_TYPES:
            row: Any = ROW_TYPES[name]
            fields.append(list(map(row._make, struct.iter_unpack(f"{len(row._fields)}I", data))))
        else:
            fields.append(array("I", data).tolist())
    return Tables(*fields)


def to_model(tables: Tables) -> Model:
    """The model that `tables.build` would turn into these tables."""
    kinds = (_kind(tables, row) for row in tables.kinds)
    return Model(
        _version(tables.header[0]) or (1, 0),
        tables.header[1],
        {kind.name: kind for kind in kinds},
        {v.number: (_text(tables, v.vendor), _text(tables, v.tool)) for v in tables.vendors},
    )


def _text(tables: Tables, offset: int) -> str:
    return tables.strings[offset : tables.strings.index(0, offset)].decode()


def _version(word: int) -> Version | None:
    return None if word == NONE else (word >> 16, word >> 8 & 0xFF)


def _operands(tables: Tables, first: int, count: int) -> tuple[OperandInfo, ...]:
    return tuple(
        OperandInfo(
            _text(tables, tables.kinds[row.kind].name),
            _text(tables, row.name),
            QUANTIFIERS[row.quantifier],
        )
        for row in tables.operands[first : first + count]
    )


def _kind(tables: Tables, row: KindRow) -> Kind:
    kind = Kind(
        _text(tables, row.name),
        cast("Category", _CATEGORIES.get(Form(row.form), "Literal")),
        bases=tuple(base.kind for base in _operands(tables, row.bases, row.base_count)),
        local=bool(row.flags & KindFlag.LOCAL),
        import_name=_text(tables, row.import_name),
    )
    if row.flags & (KindFlag.PREFIX | KindFlag.LOOSE):
        kind.match = "prefix" if row.flags & KindFlag.PREFIX else "loose"
    spellings: dict[int, list[str]] = {}
    for name in tables.names[row.names : row.names + row.name_count]:
        if name.entry == NONE:
            kind.withdrawn[_text(tables, name.text)] = name.value
        else:
            spellings.setdefault(name.entry, []).append(_text(tables, name.text))
    for index, (primary, *aliases) in spellings.items():
        entry, detail = tables.entries[index], tables.details[index]
        fields = (
            kind.name,
            primary,
            entry.value,
            tuple(aliases),
            _operands(tables, entry.operands, entry.operand_count),
            tuple(_text(tables, detail.capabilities).split()),
            tuple(_text(tables, detail.extensions).split()),
            _version(entry.version),
            _version(entry.last_version),
        )
        if kind.category in ("Op", "Set"):
            kind.entries[entry.value] = InstructionInfo(*fields, _text(tables, detail.class_name))
        else:
            kind.entries[entry.value] = EnumerantInfo(*fields)
    return kind
