"""A problem as one line for an editor, or as JSON."""

from __future__ import annotations

from typing import Any

from ..._binary.instruction import safe_line
from ..._support.escaping import printable
from ..._verify.problem import Problem
from .shaders import find_source

SCHEMA_VERSION = 1

Message = dict[str, Any]


def message_of(problem: Problem, path: str) -> Message:
    """Its `file` can be opened. Where the source can't be found, that is `path`, without a line."""
    message = problem._plain()
    source = problem.location and find_source(problem.location.file, path)
    text = " ".join(filter(None, (line.strip() for line in problem.message.split("\n"))))
    if problem.location and not source:
        text += f"; at {problem.location.file}:{problem.location.line}, which wasn't found"
    elif problem.instruction is not None and not source:
        text += f"; at byte {problem.instruction.offset:#x}: {safe_line(problem.instruction)}"
    line = (source and message["line"]) or None
    return message | {"message": text, "file": source or path, "line": line}


def line_of(message: Message, notes: str = "") -> str:
    place = f"{message['file']}:{message['line']}" if message["line"] else message["file"]
    text = f"{place}: {message['severity']}: {message['message']}{notes} [{message['rule']}]"
    return printable(text) + "\n"
