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
            read = {
                output.id
                for _, writers in connections(stage, done[-1])
                for output in writers
                if output
            }
            unread = {v.id for v in stage.entry.outputs if v.location is not None} - read
            for id in sorted(
                unread - {v.id for v in stage.entry.outputs if v.built_in is not None}
            ):
                with suppress(Error):  # an output stays if the stage itself needs it
                    editor._work.draft.remove_output(id)
        editor.remove_unused()
        module = editor.build()
        reflection = reflect(module)
        done.append(Stage(module, reflection, reflection.entry_points[0]))
    return [stage.module for stage in reversed(done)]
