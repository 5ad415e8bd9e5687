"""Reads Khronos's JSON grammar files, in old and new spellings, into a checked model."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from xml.etree import ElementTree

from . import sets
from .model import EnumerantInfo, GrammarError, InstructionInfo, Kind, Model, OperandInfo, Version

CORE_FILE = "spirv.core.grammar.json"
MAX_FILE_SIZE = 16 << 20
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_]{0,254}")
_RESULT_KINDS = ("IdResultType", "IdResult")
_T = TypeVar("_T")


class Document(NamedTuple):
    """One grammar file: its path, for messages and to tell a set's name, and its bytes."""

    path: str
    data: bytes


def read_document(path: Path) -> Document:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_SIZE + 1)
    if len(data) > MAX_FILE_SIZE:
        raise GrammarError(f"{path}: a grammar file is limited to {MAX_FILE_SIZE >> 20} MiB")
    return Document(str(path), data)


def folder_documents(folder: Path) -> list[Document]:
    """The grammar files of a SPIRV-Headers checkout, installation or `unified1` folder."""
    for inner in ("", "unified1", "spirv/unified1", "include/spirv/unified1"):
        home = folder / inner
        if (home / CORE_FILE).is_file():
            extended = sorted(home.glob("extinst.*.json"), key=lambda path: path.name)
            vendors = [p for p in (home / "spir-v.xml", home.parent / "spir-v.xml") if p.is_file()]
            return [read_document(path) for path in (home / CORE_FILE, *extended, *vendors[:1])]
    raise GrammarError(f"{folder}: no {CORE_FILE} here or under include/spirv/unified1")


def extend(model: Model, documents: Iterable[Document]) -> None:
    """Adds each document to the model, in order."""
    for document in documents:
        with _blame(document.path):
            if document.path.endswith(".xml"):
                model.vendors = _vendors(document.data)
            else:
                name = re.split(r"[/\\]", document.path)[-1]
                _Reader(model).read(_typed(json.loads(document.data), dict, "the file"), name)


@contextmanager
def _blame(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, ElementTree.ParseError) as error:
        raise GrammarError(f"{where}: {error}") from None


def _vendors(data: bytes) -> dict[int, tuple[str, str]]:
    rows = ElementTree.fromstring(data).iter("id")
    return {
        _number(row.get("value"), 0xFFFF): (row.get("vendor", ""), row.get("tool", ""))
        for row in rows
    }


def _typed(value: object, expected: type[_T], what: str) -> _T:
    if not isinstance(value, expected):
        wanted = {"dict": "an object", "list": "a list", "str": "a string"}[expected.__name__]
        raise GrammarError(f"{what} is missing" if value is None else f"{what} must be {wanted}")
    return value


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = _typed(parent.get(key, []), list, f'"{key}"')
    return [_typed(item, dict, f'each of "{key}"') for item in items]


def _text(value: object, what: str) -> str:
    text = " ".join(_typed(value, str, what).split())
    if not text.isprintable():
        raise GrammarError(f"{what} has a control character")
    return text


def _name(value: object, what: str) -> str:
    name = _typed(value, str, what)
    if not _NAME.fullmatch(name) or name == "mro":  # Python's enums reserve "mro".
        raise GrammarError(f"{what} {name!r} isn't a usable name")
    return name


def _names(parent: dict[str, Any], key: str) -> tuple[str, ...]:
    items = _typed(parent.get(key, []), list, f'"{key}"')
    return tuple(_name(item, f'one of "{key}"') for item in items)


def _number(value: object, limit: int) -> int:
    number = int(value, 0) if isinstance(value, str) else value
    if type(number) is not int or not 0 <= number <= limit:
        raise GrammarError(f"expected a number from 0 to {limit}, not {value!r}")
    return number


def _version(value: object) -> Version | None:
    if value in (None, "None"):
        return None
    found = re.fullmatch(r"([1-9])\.([0-9]{1,2})", str(value))
    if not found:
        raise GrammarError(f'a version looks like "1.3" or "None", not {value!r}')
    return int(found[1]), int(found[2])


def _merged(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))


class _Reader:
    """Adds one JSON document to a model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.local_kinds: dict[str, str] = {}
        self.added: set[tuple[str, int]] = set()
        self.taken: dict[str, set[str]] = {}

    def read(self, root: dict[str, Any], file_name: str) -> None:
        if "instructions" not in root and "operand_kinds" not in root:
            raise GrammarError('a grammar has "instructions" or "operand_kinds"')
        if file_name == CORE_FILE:
            major, minor = root.get("major_version", 1), root.get("minor_version", 0)
            self.model.version = _number(major, 255), _number(minor, 255)
            self.model.revision = _number(root.get("revision", 0), 0xFFFF)
        owner = self.owner(root, file_name)
        declared = [(self.declare(item, owner), item) for item in _objects(root, "operand_kinds")]
        for kind, item in declared:
            with _blame(kind.name):
                self.fill(kind, item)
        for number, item in enumerate(_objects(root, "instructions")):
            with _blame(str(item.get("opname", f"instruction {number}"))):
                self.add(owner, self.instruction(owner, item))

    def owner(self, root: dict[str, Any], file_name: str) -> Kind:
        """The kind that this file's instructions belong to: "Op" or an extended set."""
        stem = sets.file_stem(file_name)
        if stem is None and "name" not in root:
            return self.model.kinds["Op"]
        kind = sets.new_set(stem or "", _text(root["name"], '"name"') if "name" in root else None)
        if not _name(kind.name, "the set").isidentifier():
            raise GrammarError(f"the set's name {kind.name!r} must start with a letter")
        known = self.model.kinds.setdefault(kind.name, kind)
        if known.category != "Set":
            raise GrammarError(f"the set's name clashes with the kind {kind.name}")
        return known

    def declare(self, item: dict[str, Any], owner: Kind) -> Kind:
        name = _name(item.get("kind"), 'an operand kind\'s "kind"')
        local = owner.category == "Set"
        if local:
            self.local_kinds[name] = name = _name(owner.name + name, "the kind")
        known = self.model.kinds.get(name)
        category = item.get("category", known and known.category)
        if category not in ("ValueEnum", "BitEnum", "Id", "Literal", "Composite"):
            raise GrammarError(f"{name}: unknown category {category!r}")
        if known and known.category != category:
            raise GrammarError(f"{name}: clashes with a kind of category {known.category}")
        if not name.isidentifier():
            raise GrammarError(f"{name}: a kind's name must start with a letter")
        return self.model.kinds.setdefault(name, Kind(name, category, local=local))

    def fill(self, kind: Kind, item: dict[str, Any]) -> None:
        if kind.category == "Composite":
            kind.bases = tuple(self.kind_name(base) for base in _names(item, "bases"))
            categories = {self.model.kinds[base].category for base in kind.bases}
            if not categories or "Composite" in categories or set(kind.bases) & {*_RESULT_KINDS}:
                raise GrammarError('"bases" must list simple operand kinds')
        for number, entry in enumerate(_objects(item, "enumerants")):
            with _blame(str(entry.get("enumerant", f"enumerant {number}"))):
                if not kind.is_enum:
                    raise GrammarError(f"a kind of category {kind.category} has no enumerants")
                self.add(kind, self.enumerant(kind, entry))

    def kind_name(self, name: str) -> str:
        kind = self.model.kinds.get(self.local_kinds.get(name, name))
        if kind is None or kind.category in ("Op", "Set"):
            raise GrammarError(f"unknown operand kind {name!r}")
        return kind.name

    def operands(self, item: dict[str, Any], key: str, results: bool) -> tuple[OperandInfo, ...]:
        found: list[OperandInfo] = []
        for operand in _objects(item, key):
            quantifier = operand.get("quantifier", "")
            if quantifier not in ("", "?", "*"):
                raise GrammarError(f'bad quantifier {quantifier!r}: expected "?" or "*"')
            kind = self.kind_name(_typed(operand.get("kind"), str, 'an operand\'s "kind"'))
            name = _text(operand.get("name", ""), "an operand's name").replace("'", "")
            found.append(OperandInfo(kind, name, quantifier))
        own = [o.kind for o in found if o.kind in _RESULT_KINDS]
        leading = [o.kind for o in found[: len(own)] if not o.quantifier]
        if own and not (results and own == leading and own in (["IdResult"], [*_RESULT_KINDS])):
            raise GrammarError("IdResultType and IdResult come first, in a core instruction only")
        return tuple(found)

    def shared_fields(self, item: dict[str, Any]) -> dict[str, Any]:
        return {
            "aliases": _names(item, "aliases"),
            "capabilities": _names(item, "capabilities"),
            "extensions": _names(item, "extensions"),
            "version": _version(item.get("version", "None" if item.get("extensions") else "1.0")),
            "last_version": _version(item.get("lastVersion")),
        }

    def instruction(self, owner: Kind, item: dict[str, Any]) -> InstructionInfo:
        core = owner.category == "Op"
        info = InstructionInfo(
            owner.name,
            _name(item.get("opname"), '"opname"'),
            _number(item.get("opcode"), 0xFFFF if core else 0xFFFFFFFF),
            operands=self.operands(item, "operands", results=core),
            class_=_text(item.get("class", ""), '"class"'),
            **self.shared_fields(item),
        )
        for name in (info.name, *info.aliases) if core else ():
            if not re.match(r"Op(?!Unknown$)[A-Z]", name):
                raise GrammarError(
                    f'{name} must be "Op" and a capitalised word. '
                    "An extended set's file is named extinst.NAME.grammar.json"
                )
        return info

    def enumerant(self, kind: Kind, item: dict[str, Any]) -> EnumerantInfo:
        value = _number(item.get("value"), 0xFFFFFFFF)
        name = _name(item.get("enumerant"), '"enumerant"')
        operands = self.operands(item, "parameters", results=False)
        return EnumerantInfo(kind.name, name, value, operands=operands, **self.shared_fields(item))

    def add(self, kind: Kind, entry: EnumerantInfo) -> None:
        if kind.name not in self.taken:
            self.taken[kind.name] = {kind.identifier(name) for name, _ in kind.names()}
        taken = self.taken[kind.name]
        for name in (entry.name, *entry.aliases):
            if kind.identifier(name) in taken:
                raise GrammarError(f"{kind.name} already has the name {name}")
            taken.add(kind.identifier(name))
            kind.withdrawn.pop(name, None)
        known = kind.entries.get(entry.value)
        if known is None:
            kind.entries[entry.value] = entry
            self.added.add((kind.name, entry.value))
            return
        # Older files spell an alias as a second entry with the same number and operands.
        same = list(map(str, known.operands)) == list(map(str, entry.operands))
        if (kind.name, entry.value) not in self.added or not same:
            raise GrammarError(f"{kind.name} number {entry.value} is already {known.name}")
        kind.entries[entry.value] = replace(
            known,
            aliases=(*known.aliases, entry.name, *entry.aliases),
            capabilities=_merged(known.capabilities, entry.capabilities),
            extensions=_merged(known.extensions, entry.extensions),
            version=known.version or entry.version,
        )
