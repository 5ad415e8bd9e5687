"""Carries out a script's commands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy

from .._execute.counts import Counts
from .._execute.drawing.draw import draw_with
from .._execute.drawing.state import State
from .._execute.errors import ExecutionError
from .._execute.result import Result
from .._execute.running import run
from .._spirv import Error
from .._verify.problem import Problem
from .amber_script import read_amber_script
from .descriptors import Bound
from .expectations import failure_of
from .graphics import Framebuffer, clear, mesh_of
from .script import (
    Clear,
    Command,
    Copy,
    Dispatch,
    DrawArray,
    DrawRectangle,
    Pipeline,
    Script,
    SetClearValue,
    Write,
)
from .shaders import Shaders
from .tokens import ScriptError, at_line, lacking
from .vk_script import SECTION, read_vk_script


def read_script(text: str, file: str) -> Script:
    if "\0" in text:
        raise ScriptError("this is UTF-16 text or a binary: save a script as UTF-8", 1)
    with numpy.errstate(all="ignore"):
        if text.lstrip().startswith("#!amber"):
            return read_amber_script(text, file)
        if SECTION.search(text):
            return read_vk_script(text, file)
    raise ScriptError("a script starts with #!amber, or has VkScript's sections, such as [test]", 1)


class Player:
    def __init__(self, check: bool, ignore: Sequence[str], engine: str) -> None:
        self.engine = engine
        self.keywords: dict[str, Any] = {
            "check": "report" if check and engine == "builtin" else False,
            "ignore": ignore,
        }
        self.counts: Counts | None = None

    def play(self, script: Script) -> Iterator[tuple[int, Problem]]:
        """The failed expectations and the findings, with their commands' lines.

        What it can't go on past is the last of them, or a ScriptError.
        """
        self.shaders = Shaders(script)
        for line, command in script.commands:
            try:
                with at_line(line), numpy.errstate(all="ignore"):
                    problems = self._carry_out(command)
            except ScriptError:
                raise
            except ExecutionError as error:
                if error.finding is None or error.kind == "unsupported":
                    cause = str(error).removeprefix("unsupported: ")
                    place = error.finding.location if error.finding else None
                    at = place.line if place and place.file == script.file else line
                    raise ScriptError(cause, at, "unsupported") from None
                yield line, error.finding
                return
            except Error as error:
                raise ScriptError(str(error), line) from None
            yield from ((line, problem) for problem in problems)

    def _carry_out(self, command: Command) -> Sequence[Problem]:
        match command:
            case Dispatch():
                return self._count(self._dispatch(command))
            case DrawRectangle() | DrawArray():
                return self._count(self._draw(command))
            case SetClearValue(pipeline, aspect, value):
                pipeline.clear_values[aspect] = value
            case Clear(pipeline):
                clear(pipeline)
            case Copy(source, target):
                if len(source.data) != len(target.data):
                    raise ScriptError(f"{source.name!r} and {target.name!r} differ in size")
                target.data[:] = source.data
            case Write(storage, element, offset, numbers):
                element.write(storage.data, offset, numbers)
            case _:
                if failure := failure_of(command):
                    return [Problem("expectation", "error", failure)]
        return []

    def _count(self, result: Result) -> Sequence[Problem]:
        if result.counts is None:
            return []
        self.counts = result.counts if self.counts is None else self.counts + result.counts
        return result.problems

    def _keywords_for(self, pipeline: Pipeline) -> dict[str, Any]:
        sizes = {stage.subgroup_size for stage in pipeline.stages.values()} - {None}
        if len(sizes) > 1:
            raise lacking("a different REQUIRED_SIZE for each stage")
        if sizes and self.engine != "builtin":
            raise lacking("on a driver, REQUIRED_SIZE")
        return self.keywords | ({"subgroup_size": sizes.pop()} if sizes else {})

    def _dispatch(self, command: Dispatch) -> Result:
        attached = command.pipeline.stages["compute"]
        attached = attached._replace(entry_point=command.entry_point or attached.entry_point)
        module, entry, specialization = self.shaders.built(attached, "compute")
        bound = Bound(command.pipeline, [entry])
        result = run(
            module,
            bound.resources,
            command.groups,
            push=bound.push,
            specialization=specialization,
            entry_point=entry.name,
            engine=self.engine,
            **self._keywords_for(command.pipeline),
        )
        bound.keep(result)
        return result

    def _draw(self, command: DrawRectangle | DrawArray) -> Result:
        if self.engine != "builtin":
            raise lacking("on a driver, drawing")
        pipeline = command.pipeline
        vertex, fragment = (
            self.shaders.built(pipeline.stages.get(stage), stage)
            for stage in ("vertex", "fragment")
        )
        bound, target = Bound(pipeline, [vertex.entry, fragment.entry]), Framebuffer(pipeline)
        state = State(
            size=pipeline.size,
            cull="none",
            depth=None if target.depths is None else pipeline.depth_comparison,
            blend=pipeline.blend,
            depths=target.depths,
            fill=target.fill,
            writes_depth=pipeline.writes_depth,
            viewport=pipeline.viewport,
            specializations=[vertex.specialization, fragment.specialization],
        )
        result = draw_with(
            state,
            mesh_of(command, vertex.entry),
            [(stage.module, stage.entry.name) for stage in (vertex, fragment)],
            bound.resources,
            push=bound.push,
            **self._keywords_for(pipeline),
        )
        bound.keep(result)
        target.keep(result)
        return result
