"""spirv compare: two files, entry point by entry point."""

from __future__ import annotations

import json
import warnings
from argparse import Namespace
from contextlib import suppress

from ..._harness.comparing.compare import compare
from ..._module.loading import blame
from ..._spirv import Error
from ..._support.escaping import label, printable
from ..._verify.problem import Problem
from ..streams import grammar_of, write_text
from .messages import SCHEMA_VERSION, Message, line_of, message_of
from .shaders import Entry, read_entries, require_numpy


def _read(path: str, arguments: Namespace) -> list[Entry]:
    grammar = grammar_of(arguments)
    try:
        return sorted(read_entries(path, grammar), key=lambda entry: entry[1:])
    except Error as error:
        blame(error, path)
        raise


def _is_in(entry: Entry, problem: Problem) -> bool:
    with suppress(Error):
        return problem.instruction is not None and entry.module.index(problem.instruction) >= 0
    return False


def _differences(a: Entry, b: Entry, arguments: Namespace) -> list[Message]:
    given = {name: getattr(arguments, name) for name in ("rtol", "atol", "seed", "ignore")}
    given["entry_point"] = a.name if a.name == b.name else None
    keywords = {name: value for name, value in given.items() if value is not None}
    with warnings.catch_warnings(record=True, action="always") as warned:
        problems = list(compare(a.module, b.module, **keywords))
    texts = dict.fromkeys(str(warning.message) for warning in warned or ())
    problems += [Problem("not compared", "warning", text) for text in texts]
    return [
        message_of(problem, arguments.a if _is_in(a, problem) else arguments.b)
        | {"entry_point": b.name}
        for problem in problems
    ]


def compare_files(arguments: Namespace) -> int:
    require_numpy()
    a, b = _read(arguments.a, arguments), _read(arguments.b, arguments)
    names = [", ".join(f"{e.name} ({label(e.stage)})" for e in side) for side in (a, b)]
    if (is_many := len(a) + len(b) > 2) and names[0] != names[1]:
        raise Error(printable("a has the entry points {:.400}, but b has {:.400}".format(*names)))
    messages = [m for pair in zip(a, b, strict=True) for m in _differences(*pair, arguments)]
    count = sum(message["severity"] == "error" for message in messages)
    if arguments.json:
        report = {"schema_version": SCHEMA_VERSION, "agree": not count, "problems": messages}
        text = json.dumps(report, indent=2)
    else:
        lines = (line_of(m, f" (entry point {m['entry_point']})" * is_many) for m in messages)
        text = "".join(lines) + f"they {'differ' if count else 'agree'} on made-up inputs"
    write_text("-", text + "\n")
    return int(count > 0)
