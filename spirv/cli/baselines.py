"""A baseline: the problems that a project has accepted, in a form that survives recompiling."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._spirv import Error
from .._support import files
from .._support.escaping import printable

SCHEMA_VERSION = 1
_IDS = re.compile(r"(?<=%)\d+|(?<=\bstruct_)\d+|(?<=the header's bound, )\d+")


class Entry(NamedTuple):
    files: tuple[str, ...]
    rule: str
    message: str


def entry_for(paths: Iterable[str], rule: str, message: str) -> Entry:
    """The paths are relative to the folder that is checked."""
    names = sorted(path.replace("\\", "/") for path in paths)
    return Entry(tuple(names), rule, _IDS.sub("_", message))


def plain(entries: Counter[Entry]) -> list[dict[str, Any]]:
    return [entry._asdict() | {"count": count} for entry, count in sorted(entries.items())]


def write(path: str, entries: Counter[Entry]) -> None:
    document = {"schema_version": SCHEMA_VERSION, "accepted": plain(entries)}
    files.write_atomically(path, f"{json.dumps(document, indent=2)}\n".encode())


def read(path: str) -> Counter[Entry]:
    try:
        return _entries(json.loads(files.read_path(path)))
    except Error as error:
        raise Error(printable(f"{path}: {error}")) from None
    except (ValueError, RecursionError) as error:
        raise Error(printable(f"{path}: the baseline isn't JSON ({error})")) from None


def _entries(document: object) -> Counter[Entry]:
    match document:
        case {"schema_version": int(version)} if version != SCHEMA_VERSION:
            raise Error(f"its schema_version is {version}, but this release reads {SCHEMA_VERSION}")
        case {"schema_version": int(), "accepted": list(rows)}:
            pass
        case _:
            raise Error('it is JSON, but no baseline: those have "schema_version" and "accepted"')
    entries: Counter[Entry] = Counter()
    for number, row in enumerate(rows, 1):
        match row:
            case {
                "files": list(paths),
                "rule": str(rule),
                "message": str(message),
                "count": int(count),
            } if count > 0 and all(isinstance(path, str) for path in paths):
                entries[entry_for(paths, rule, message)] += count
            case _:
                raise Error(
                    f'entry {number} needs a list of "files", a "rule", a "message", '
                    'and a "count" of 1 or more'
                )
    return entries
