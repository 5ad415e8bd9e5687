"""The layout of the flat tables. The C declarations in generated/schema.h come from here."""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import NamedTuple

NONE = 0xFFFFFFFF


class Form(IntEnum):
    """How an operand is encoded."""

    TYPE_ID = 0
    RESULT_ID = 1
    ID = 2
    INTEGER = 3
    STRING = 4
    FLOAT = 5
    NUMBER = 6  # typed by the result type
    CASE = 7  # typed by the switch's selector
    EXT_OPCODE = 8
    SPEC_OPCODE = 9
    VALUE_ENUM = 10
    BIT_ENUM = 11
    PAIR = 12
    OPCODES = 13
    SET = 14
    # The walker's own: a literal's word whose type it can't tell, and a word it knows nothing of.
    OPAQUE = 15
    UNKNOWN = 16


class Quantifier(IntEnum):
    """How often an operand occurs."""

    ONE = 0
    OPTIONAL = 1
    MANY = 2


class Tail(IntEnum):
    """What may follow an instruction's fixed words."""

    OTHER = 0
    IDS = 1
    LITERALS = 2


class Section(IntEnum):
    """The parts of a module, in the order of the specification's logical layout."""

    CAPABILITIES = 0
    EXTENSIONS = 1
    IMPORTS = 2
    MEMORY_MODEL = 3
    ENTRY_POINTS = 4
    EXECUTION_MODES = 5
    SOURCES = 6
    NAMES = 7
    PROCESSES = 8
    ANNOTATIONS = 9
    GLOBALS = 10
    FUNCTIONS = 11
    EITHER = 12  # among the globals or in a function


class KindFlag(IntFlag):
    """Properties of a kind."""

    PARAMETERS = 1
    LOCAL = 2
    PREFIX = 4
    LOOSE = 8
    NUMBERED = 16


class EntryFlag(IntFlag):
    """Properties of an instruction or enumerant."""

    RESULT = 1
    RESULT_TYPE = 2
    ENABLED = 4  # a capability or an extension makes it available in any version
    TYPE = 8


class KindRow(NamedTuple):
    """A kind. Its entries, names and bases are ranges of the other tables."""

    name: int
    form: int
    flags: int
    entries: int
    entry_count: int
    names: int
    name_count: int
    bases: int
    base_count: int
    import_name: int


class EntryRow(NamedTuple):
    """An instruction or enumerant. Bit n of id_mask says that fixed word n is an id."""

    name: int
    name_length: int
    value: int
    operands: int
    operand_count: int
    flags: int
    fixed_words: int
    id_mask: int
    tail: int
    leading_ids: int
    result_word: int
    section: int
    version: int
    last_version: int


class DetailRow(NamedTuple):
    """The rest of the entry of the same index. Lists are separated by spaces."""

    capabilities: int
    extensions: int
    class_name: int


class OperandRow(NamedTuple):
    """An operand of an instruction, a parameter of an enumerant or half of a pair."""

    kind: int
    form: int
    quantifier: int
    name: int


class NameRow(NamedTuple):
    """A primary name, an alias or a withdrawn name, which has no entry."""

    text: int
    length: int
    identifier: int
    kind: int
    value: int
    entry: int


class VendorRow(NamedTuple):
    """A registered generator."""

    number: int
    vendor: int
    tool: int


class Tables(NamedTuple):
    """Every field of a row is a 32-bit number, and a string is an offset into `strings`."""

    strings: bytes
    kinds: list[KindRow]
    entries: list[EntryRow]
    details: list[DetailRow]
    operands: list[OperandRow]
    names: list[NameRow]
    vendors: list[VendorRow]
    opcodes: list[int]  # opcode to entry
    salts: list[int]
    slots: list[int]  # perfect hash to name
    header: list[int]  # version and revision


ROW_TYPES = {
    "kinds": KindRow,
    "entries": EntryRow,
    "details": DetailRow,
    "operands": OperandRow,
    "names": NameRow,
    "vendors": VendorRow,
}
QUANTIFIERS = ("", "?", "*")
