"""The command's arguments."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from .. import __version__
from .._text.assembling import TARGET_ENVIRONMENTS
from . import commands

_LANGUAGES = ("c", "c++", "c++11", "json", "lua", "python", "c#", "d", "beef")
_DIS_FLAGS = {
    "--raw-id": "show ids as numbers",
    "--no-header": "leave out the header comments",
    "--no-indent": "don't line up the opcodes",
    "--offsets": "show each instruction's byte offset",
    "--comment": "add comments for sections and decorations",
    "--nested-indent": "indent structured control flow",
    "--reorder-blocks": "order blocks by structured control flow",
    "--handle-unknown-opcodes": "always on; accepted as spirv-dis has it",
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="spirv", description="Read, print, assemble and edit SPIR-V.")
    parser.add_argument("--version", action="version", version=f"spirv {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str,
        run: Callable[[Namespace], int | None],
        takes_file: bool = True,
        output: str | None = "-",
    ) -> ArgumentParser:
        summary = (run.__doc__ or "").rstrip(".")
        sub = subparsers.add_parser(name, help=summary, description=run.__doc__, allow_abbrev=False)
        sub.set_defaults(run=run)
        if takes_file:
            sub.add_argument(
                "file", nargs="?", default="-", help="the input; - or none for standard input"
            )
        if output:
            sub.add_argument(
                "-o",
                "--output",
                default=output,
                metavar="FILE",
                help=f"- for standard output (default: {output})",
            )
        sub.add_argument(
            "--grammar",
            action="append",
            metavar="PATH",
            help="a SPIRV-Headers folder or a JSON fragment; may be repeated",
        )
        sub.add_argument("--version", action="version", version=f"spirv {__version__}")
        return sub

    def flag(sub: ArgumentParser, name: str, help: str) -> None:
        sub.add_argument(name, action="store_true", help=help)

    def style(sub: ArgumentParser) -> None:
        sub.add_argument(
            "--style", choices=("khronos", "glslang"), default="khronos", help="the text's syntax"
        )

    def color(sub: ArgumentParser) -> None:
        sub.add_argument(
            "--color", action="store_true", default=None, help="colour even a pipe or a file"
        )
        sub.add_argument("--no-color", dest="color", action="store_false", help="never colour")

    command("info", commands.info)
    command("dump", commands.dump)

    sub = command("dis", commands.disassemble)
    style(sub)
    color(sub)
    for name, help in _DIS_FLAGS.items():
        flag(sub, name, help)

    sub = command("as", commands.assemble, output="out.spv")
    style(sub)
    flag(sub, "--preserve-numeric-ids", "keep ids that are numbers")
    flag(sub, "--preserve-header", "take the generator, bound and schema from the comments")
    sub.add_argument(
        "--target-env", choices=TARGET_ENVIRONMENTS, metavar="ENV", help="one of: %(choices)s"
    )

    flag(command("reflect", commands.reflect), "--json", "write JSON")

    sub = command("cfg", commands.cfg)
    sub.add_argument("--function", metavar="NAME", help="only the function with this name or id")
    flag(sub, "--calls", "the call graph instead")

    sub = command("diff", commands.diff, takes_file=False)
    sub.add_argument("files", nargs=2, metavar="FILE")
    color(sub)
    flag(sub, "--ignore-debug", "leave out names, source and line information")

    command("strip", commands.strip)

    sub = command("extract", commands.extract, output=None)
    sub.add_argument("-o", "--output", metavar="DIR", help="write each module into this folder")

    sub = command("embed", commands.embed)
    sub.add_argument("--name", help="the array's name (default: from the file's)")

    sub = command("stats", commands.stats, takes_file=False)
    sub.add_argument("paths", nargs="+", metavar="DIR", help="folders, globs or files")
    formats = sub.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="write one table as CSV")
    formats.add_argument("--json", action="store_true", help="write all tables as JSON")
    tables = ("modules", "opcodes", "capabilities", "bindings", "errors")
    sub.add_argument("--table", choices=tables, help="the table for --csv (default: modules)")
    sub.add_argument("--workers", type=int, metavar="N", help="the number of threads")

    sub = command("headers", commands.headers, takes_file=False)
    sub.add_argument("--lang", required=True, type=commands.language_name, choices=_LANGUAGES)
    return parser
