"""Which line of a source file a compiler means by a number, after #line directives."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

Place = tuple[str, int]
_DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")
_LINE = re.compile(r'([0-9]{1,9})\b(?:\s+"(.*)")?')
_COMMENT_OR_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_DEFINED = re.compile(r"(!?)\s*defined\s*\(?\s*(\w+)\s*\)?")
_MOST_READINGS = 8


def logical_lines(sources: dict[str, str]) -> dict[Place, str]:
    """Source lines by file and number. A place that two lines of code may have is left out."""
    lines: dict[Place, str] = {}
    codes: dict[Place, str] = {}
    ambiguous = set()
    for file, source in sources.items():
        reader = _Reader(file, {(file, 1)})
        plain = _COMMENT_OR_STRING.sub(
            lambda found: found[0] if found[0][0] == '"' else "\n" * found[0].count("\n"), source
        )
        for line, code in zip(source.split("\n"), plain.split("\n"), strict=True):
            for place in reader.read(code):
                own = "" if _DIRECTIVE.match(code) else code.strip()
                if own and codes.get(place, own) not in ("", own):
                    ambiguous.add(place)
                if own or not codes.get(place):
                    lines[place], codes[place] = line.removesuffix("\r"), own
    return {place: line for place, line in lines.items() if place not in ambiguous}


@dataclass
class _Reader:
    """As much of a preprocessor as it takes. None stands for a condition that it can't decide."""

    file: str
    places: set[Place]  # that the next line may have
    count: int = 0
    skips_one: bool = False
    macros: dict[str, bool] = field(default_factory=dict)
    # For each open #if: whether its lines count, whether those around it do, and whether an
    # earlier branch was taken.
    branches: list[tuple[bool | None, bool | None, bool | None]] = field(default_factory=list)

    @property
    def is_active(self) -> bool | None:
        return self.branches[-1][0] if self.branches else True

    def read(self, code: str) -> set[Place]:
        """The places that this line may have."""
        own, was_active = self.places, self.is_active
        self.count += 1
        self.places = {(file, number + 1) for file, number in own}
        found = _DIRECTIVE.match(code)
        name, rest = (found[1], found[2].strip()) if found else ("", "")
        if name in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
            self._branch(name, rest)
        elif was_active is False:
            return set()
        elif name == "line":
            moved = self._moved(rest)
            self.places = moved if was_active else set(sorted(self.places | moved)[:_MOST_READINGS])
            return set()
        elif name == "version":  # before GLSL 3.30, `#line N` numbers the directive itself
            self.skips_one = re.fullmatch(r"1[1-5]0(\s+(core|compatibility))?", rest) is not None
        elif name in ("define", "undef") and (macro := re.match(r"\w+", rest)):
            self.macros[macro[0]] = name == "define"
            if was_active is None:
                del self.macros[macro[0]]
        return own

    def _moved(self, rest: str) -> set[Place]:
        found = _LINE.match(rest)
        if found is None:  # Slang's way back to the file's own numbers, or else a macro
            return {(self.file, self.count + 1)} if rest in ("", "default") else set()
        # Slang reads a doubled backslash as one, and glslang keeps both.
        files = (
            {found[2], found[2].replace("\\\\", "\\")}
            if found[2]
            else {file for file, _ in self.places} or {self.file}
        )
        return {(file, int(found[1]) + self.skips_one) for file in files}

    def _branch(self, name: str, rest: str) -> None:
        _, outer, taken = (
            (None, self.is_active, False)
            if name.startswith("if") or not self.branches
            else self.branches.pop()
        )
        if name == "endif":
            return
        holds = (
            True
            if name == "else"
            else self._holds({"ifdef": "defined ", "ifndef": "!defined "}.get(name, "") + rest)
        )
        conditions = outer, holds, None if taken is None else not taken
        is_active = False if False in conditions else None if None in conditions else True
        self.branches.append(
            (
                is_active,
                outer,
                True if True in (taken, holds) else None if None in (taken, holds) else False,
            )
        )

    def _holds(self, condition: str) -> bool | None:
        if re.fullmatch(r"[0-9]{1,9}", condition):
            return int(condition) != 0
        found = _DEFINED.fullmatch(condition)
        return (
            self.macros[found[2]] != bool(found[1]) if found and found[2] in self.macros else None
        )
