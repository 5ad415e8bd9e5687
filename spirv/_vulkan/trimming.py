"""Takes the outputs that no later stage reads out of a pipeline's stages."""

from __future__ import annotations

from contextlib import suppress

from .._edit.editor import Editor
from .._module.module import Module
from .._reflect.reflector import reflect
from .._spirv import Error
from ..enums import ExecutionMode
from .matching import connections
from .stages import GRAPHICS, Stage


def trim(stages: list[Stage]) -> list[Module]:
    """From the last stage back, since an output that goes can make inputs needless too."""
    done: list[Stage] = []
    for stage in reversed(stages):
        editor = Editor(stage.module)
        editor.keep_entry_point(stage.entry.name, stage.entry.stage)
        is_captured = ExecutionMode.Xfb in stage.entry.execution_modes
        if done and done[-1].flag in GRAPHICS and stage.flag in GRAPHICS and not is_captured:
            _remove_unread(editor, done[-1])
        editor.remove_unused()
        done.append(_stage_of(editor))
    return [stage.module for stage in reversed(done)]


def _stage_of(editor: Editor) -> Stage:
    module = editor.build()
    reflection = reflect(module)
    return Stage(module, reflection, reflection.entry_points[0])


def _remove_unread(editor: Editor, later: Stage) -> None:
    """An output that the later stage still declares must stay, so it only loses its stores."""
    stage, draft = _stage_of(editor), editor._work.draft
    links = [(i, o) for i, writers in connections(stage, later) for o in writers if o]
    staying = {output.id for _, output in links}
    staying |= {v.id for v in stage.entry.outputs if v.built_in is not None}
    read = {(output.id, output._path) for input, output in links if input.used}
    outputs = [v for v in stage.entry.outputs if v.location is not None]
    for output in outputs:
        if (output.id, output._path) not in read:
            draft.remove_stores(output.id, output._path)
    for id in sorted({v.id for v in outputs} - staying):
        with suppress(Error):  # an output stays if the stage itself needs it
            draft.remove_output(id)
