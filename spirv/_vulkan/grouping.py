"""Which stages of a project go together, as far as their names tell."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from .._reflect.vulkan_enums import ShaderStage
from .stages import GRAPHICS, MESH_PIPELINE, VERTEX_PIPELINE, S, Stage

# What the users of glslang, DXC and Slang call each stage, in lower case and without underscores.
_WORDS = {
    S.VERTEX: "vert vertex vs vsh",
    S.TESSELLATION_CONTROL: "tesc tcs hull hs",
    S.TESSELLATION_EVALUATION: "tese tes domain ds",
    S.GEOMETRY: "geom geometry gs gsh",
    S.TASK_EXT: "task amplification as ts",
    S.MESH_EXT: "mesh ms",
    S.FRAGMENT: "frag fragment pixel fs ps fsh psh",
    S.COMPUTE: "comp compute cs csh",
    S.RAYGEN_KHR: "rgen raygen",
    S.INTERSECTION_KHR: "rint intersection",
    S.ANY_HIT_KHR: "rahit ahit anyhit",
    S.CLOSEST_HIT_KHR: "rchit chit closesthit",
    S.MISS_KHR: "rmiss miss",
    S.CALLABLE_KHR: "rcall callable",
}
_STAGE_OF = {word: flag for flag, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"(?:[Aa]ny|[Cc]losest)_?[Hh]it|[Rr]ayGen|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SEPARATORS = "._- "
_PIECE = re.compile(f"{_WORD.pattern}|[^A-Za-z{re.escape(_SEPARATORS)}]+")
_LONE = "lone stage", "no stage to go with it has its stem"


class Name(NamedTuple):
    """`style` is what stands between the stem and the word for the `stage`, if there is one."""

    stem: str
    style: str = ""
    stage: ShaderStage | None = None


class Member(NamedTuple):
    """An entry point of a file. Files that are named in one way have the same `style`."""

    file: str
    style: str
    stage: Stage


class Group(NamedTuple):
    """Stages for one pipeline. `doubt` is a rule and a message, if some may be missing."""

    members: list[Member]
    doubt: tuple[str, str] | None = None


def split_name(name: str, stages: set[ShaderStage] | None) -> Name:
    """Takes out the last word for a file's only stage, or for any if its stages are unknown.

    A word for another stage counts only as an extension, so `mesh_shadow` may be a vertex shader.
    """
    for word in reversed(list(_WORD.finditer(name))):
        named = _stage_of(word[0])
        if named is None:
            continue
        before, after = name[: word.start()], name[word.end() :]
        if stages in (None, {named}) or (before.endswith(".") and not after):
            stem = before.rstrip(_SEPARATORS)
            return Name(
                stem + after if stem else after.lstrip(_SEPARATORS), before[len(stem) :], named
            )
    return Name(name)


def without_stages(name: str) -> str:
    """The same for all names that can have one stem, whatever their files hold."""
    return "".join(piece for piece in _PIECE.findall(name) if _stage_of(piece) is None)


def _stage_of(word: str) -> ShaderStage | None:
    return _STAGE_OF.get(word.lower().replace("_", ""))


@cache
def _family(flag: ShaderStage) -> ShaderStage:
    """One stage that stands for all of a kind of pipeline."""
    return S.FRAGMENT if flag in GRAPHICS else flag if flag == S.COMPUTE else S.RAYGEN_KHR


def groups_of(members: list[Member], faulty: list[ShaderStage | None]) -> Iterator[Group]:
    """The pipelines of one stem. `faulty` has the stages that its unsound files are named for."""
    for family, some in _split(members, lambda m: _family(m.stage.flag)).items():
        gaps = [flag for flag in faulty if flag is None or _family(flag) == family]
        if family == S.COMPUTE:
            yield from (Group([member]) for member in some)
        elif gaps:  # the faulty one may belong between two others
            yield from _apart(some, "unmatched stage", "a file with its stem has errors")
        elif len(some) == 1:
            yield from _apart(some, *_LONE)
        elif family == S.RAYGEN_KHR:
            yield Group(some)
        else:
            yield from _graphics(sorted(some, key=lambda member: member.stage.rank))


def _split(members: list[Member], key: Callable[[Member], object]) -> dict[object, list[Member]]:
    parts: dict[object, list[Member]] = {}
    for member in members:
        parts.setdefault(key(member), []).append(member)
    return parts


def _apart(members: list[Member], rule: str, reason: str) -> Iterator[Group]:
    for member in members:
        yield Group([member], (rule, f"{member.stage} was checked alone, since {reason}"))


_TIE_BREAKERS: tuple[Callable[[Member], object], ...] = (
    lambda member: member.file,
    lambda member: member.style,
    lambda member: split_name(member.stage.entry.name, {member.stage.flag}).stem,
)


def _graphics(members: list[Member]) -> Iterator[Group]:
    if _has_rivals(members):
        for key in _TIE_BREAKERS:
            parts = _split(members, key).values()
            if len(parts) > 1 and all(len({m.stage.flag for m in part}) > 1 for part in parts):
                for part in parts:
                    yield from _graphics(part)
                return
    # A fragment stage needs what comes before it, so several can share that. The reverse doesn't
    # hold: a second vertex stage may be for a pass that only writes depth.
    fragments = [member for member in members if member.stage.flag == S.FRAGMENT]
    fronts = [
        front
        for flags in (VERTEX_PIPELINE, MESH_PIPELINE)
        if (front := [member for member in members if member.stage.flag in flags])
    ]
    if not fronts:
        yield from _apart(members, *_LONE)
    elif any(map(_has_rivals, fronts)):
        reason = "its stem has several of one stage, and their names don't tell which go together"
        yield from _apart(members, "ambiguous stages", reason)
    else:
        for front in fronts:
            first, doubt = front[0].stage, None
            if first.flag != S.VERTEX and first.flag not in MESH_PIPELINE:
                doubt = "no vertex stage", f"no vertex stage has the stem of {first}"
            if not fragments and len(front) == 1:
                yield from _apart(front, *_LONE)
            else:
                ends = [[fragment] for fragment in fragments] or [[]]
                yield from (Group(front + end, doubt) for end in ends)


def _has_rivals(members: list[Member]) -> bool:
    return len({member.stage.flag for member in members}) < len(members)
