"""Writes the stub of the enum classes, and reads back the names that it has published."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Iterator

from .._grammar.model import Category, Model
from .c_source import NOTICE


def enum_stub(model: Model) -> str:
    kinds = [kind for kind in model.kinds.values() if kind.is_enum]
    lines = [f"# {NOTICE}", "from enum import IntEnum, IntFlag", "", "__all__ = ["]
    lines += [f'    "{name}",' for name in sorted(kind.name for kind in kinds)]
    lines.append("]")
    for kind in kinds:
        base = "IntFlag" if kind.category == "BitEnum" else "IntEnum"
        names = [(kind.identifier(n), v) for n, v in kind.names() + sorted(kind.withdrawn.items())]
        members = [f"    {name} = {value}" for name, value in names if not keyword.iskeyword(name)]
        lines += ["", f"class {kind.name}({base}):", *(members or ["    ..."])]
    return "\n".join(lines) + "\n"


def published_names(stub: str) -> Iterator[tuple[str, Category, dict[str, int]]]:
    for node in ast.parse(stub).body:
        if isinstance(node, ast.ClassDef):
            members = {
                ast.unparse(line.targets[0]): ast.literal_eval(line.value)
                for line in node.body
                if isinstance(line, ast.Assign)
            }
            is_mask = ast.unparse(node.bases[0]) == "IntFlag"
            yield node.name, "BitEnum" if is_mask else "ValueEnum", members
