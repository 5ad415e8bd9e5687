"""The cell magics %%spirv and %%glsl."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser

from .._module.module import Module
from .._module.text import assemble
from .._spirv import Error
from .._support.flags import refuse_repeats
from .._tools.compiling import STAGES, compile


def register(shell: Any) -> None:
    def stored(name: str | None, make: Callable[[], Module]) -> Module:
        if name and not name.isidentifier():
            raise UsageError(f"{name!r} can't be a variable's name")
        try:
            module = make()
        except Error as error:
            raise UsageError(str(error)) from None
        if name:
            shell.user_ns[name] = module
        return module

    # In both, a blank line stands for the magic's own, so that line numbers are the cell's.
    def spirv(line: str, cell: str) -> Module:
        """%%spirv [NAME] [--target-env ENV] [--preserve-ids]

        Assembles the cell, shows the module, and stores it in the variable NAME.
        """
        parser: Any = MagicArgumentParser(prog="%%spirv")
        refuse_repeats(parser)
        parser.add_argument("name", nargs="?")
        parser.add_argument("--target-env")
        parser.add_argument("--preserve-ids", action="store_true")
        given = parser.parse_argstring(line)
        return stored(
            given.name,
            lambda: assemble(
                "\n" + cell, preserve_ids=given.preserve_ids, target_env=given.target_env
            ),
        )

    def glsl(line: str, cell: str) -> Module:
        """%%glsl STAGE [NAME] [--target-env ENV] [-D MACRO[=VALUE]] [-I FOLDER]

        Compiles the cell with glslang, shows the module, and stores it in the variable NAME.
        """
        parser: Any = MagicArgumentParser(prog="%%glsl")
        refuse_repeats(parser)
        parser.add_argument("stage", choices=STAGES)
        parser.add_argument("name", nargs="?")
        parser.add_argument("--target-env")
        parser.add_argument("-D", action="append", default=[])
        parser.add_argument("-I", action="append", default=[])
        given = parser.parse_argstring(line)
        defines, folders = dict.fromkeys(given.D), [folder.strip("\"'") for folder in given.I]
        return stored(
            given.name,
            lambda: compile(
                "\n" + cell,
                given.stage,
                target_env=given.target_env,
                defines=defines,
                include=folders,
            ),
        )

    shell.register_magic_function(spirv, "cell")
    shell.register_magic_function(glsl, "cell")
