"""The %%spirv cell magic."""

from __future__ import annotations

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser

from .._module.module import Module
from .._module.text import assemble
from .._spirv import Error


def register(shell: Any) -> None:
    parser: Any = MagicArgumentParser(prog="%%spirv")
    parser.add_argument("name", nargs="?")
    parser.add_argument("--target-env")
    parser.add_argument("--preserve-ids", action="store_true")

    def spirv(line: str, cell: str) -> Module:
        """%%spirv [NAME] [--target-env ENV] [--preserve-ids]

        Assembles the cell, shows the module, and stores it in the variable NAME.
        """
        options = parser.parse_argstring(line)
        if options.name and not options.name.isidentifier():
            raise UsageError(f"{options.name!r} can't be a variable's name")
        try:
            # The blank line stands for the magic's own, so that line numbers are the cell's.
            module = assemble(
                "\n" + cell, preserve_ids=options.preserve_ids, target_env=options.target_env
            )
        except Error as error:
            raise UsageError(str(error)) from None
        if options.name:
            shell.user_ns[options.name] = module
        return module

    shell.register_magic_function(spirv, "cell")
