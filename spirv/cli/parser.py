"""The command's arguments."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace
from collections.abc import Callable

from .. import __version__
from .._support.flags import refuse_repeats
from . import commands, file_commands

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


def _flag(sub: ArgumentParser, name: str, help: str) -> None:
    sub.add_argument(name, action="store_true", help=help)


def _output(sub: ArgumentParser) -> None:
    sub.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="- for standard output (the default)"
    )


def _one_file(sub: ArgumentParser) -> None:
    sub.add_argument("file", nargs="?", default="-", help="the input; - or none for standard input")
    _output(sub)


def _inputs(sub: ArgumentParser) -> None:
    sub.add_argument(
        "files", nargs="*", metavar="PATH", help="files or folders; - or none for standard input"
    )


def _report(sub: ArgumentParser) -> None:
    _inputs(sub)
    _output(sub)


def _many_files(sub: ArgumentParser, default: str | None = "-") -> None:
    _inputs(sub)
    help = (
        f"a file, or - for standard output (default: {default or 'out.spv'}); for several inputs, "
        "a folder"
    )
    sub.add_argument("-o", "--output", default=default, metavar="OUT", help=help)


def _style(sub: ArgumentParser) -> None:
    sub.add_argument(
        "--style", choices=("khronos", "glslang"), default="khronos", help="the text's syntax"
    )


def _color(sub: ArgumentParser) -> None:
    sub.add_argument(
        "--color", action="store_true", default=None, help="colour even a pipe or a file"
    )
    sub.add_argument("--no-color", dest="color", action="store_false", help="never colour")


def _dis(sub: ArgumentParser) -> None:
    _many_files(sub)
    _style(sub)
    _color(sub)
    for name, help in _DIS_FLAGS.items():
        _flag(sub, name, help)


def _as(sub: ArgumentParser) -> None:
    from .._text.assembling import TARGET_ENVIRONMENTS

    _many_files(sub, None)
    _style(sub)
    _flag(sub, "--preserve-numeric-ids", "keep ids that are numbers")
    _flag(sub, "--preserve-header", "take the generator, bound and schema from the comments")
    sub.add_argument(
        "--target-env", choices=TARGET_ENVIRONMENTS, metavar="ENV", help="one of: %(choices)s"
    )


def _reflect(sub: ArgumentParser) -> None:
    _many_files(sub)
    _flag(sub, "--json", "write JSON")


def _check(sub: ArgumentParser) -> None:
    sub.add_argument(
        "stages",
        nargs="+",
        metavar="STAGE",
        help="a module, MODULE:ENTRY_POINT, or a folder of pipelines",
    )
    _output(sub)
    sub.add_argument(
        "--device",
        action="append",
        metavar="FILE",
        help="a Vulkan Profiles file, or that of `vulkaninfo --json`; may be repeated",
    )
    sub.add_argument(
        "--profile",
        action="append",
        metavar="NAME",
        help="one of several profiles in that file; may be repeated",
    )
    _flag(sub, "--json", "write the layout, the needs and the problems as JSON")
    baseline = sub.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="accept the problems that it lists")
    baseline.add_argument(
        "--write-baseline", metavar="FILE", help="accept all problems of the folder, and list them"
    )


def _structs(sub: ArgumentParser) -> None:
    _one_file(sub)
    sub.add_argument(
        "--lang", required=True, type=commands.language_name, choices=("c", "c++", "rust", "python")
    )


def _cfg(sub: ArgumentParser) -> None:
    _one_file(sub)
    sub.add_argument("--function", metavar="NAME", help="only the function with this name or id")
    _flag(sub, "--calls", "the call graph instead")


def _diff(sub: ArgumentParser) -> None:
    sub.add_argument("files", nargs=2, metavar="FILE")
    _output(sub)
    _color(sub)
    _flag(sub, "--ignore-debug", "leave out names, source and line information")
    _flag(sub, "--ignore-order", "ignore the order of declarations, decorations and functions")
    _flag(sub, "--summary", "only count the changes, by function and opcode")


def _strip(sub: ArgumentParser) -> None:
    _many_files(sub)
    _flag(sub, "--reflection", "also remove HLSL's semantics, user types and counters")


def _extract(sub: ArgumentParser) -> None:
    sub.add_argument("file", nargs="?", default="-", help="the input; - or none for standard input")
    sub.add_argument("-o", "--output", metavar="DIR", help="write each module into this folder")


def _embed(sub: ArgumentParser) -> None:
    _one_file(sub)
    sub.add_argument("--name", help="the array's name (default: from the file's)")


def _stats(sub: ArgumentParser) -> None:
    sub.add_argument("paths", nargs="+", metavar="DIR", help="folders, globs or files")
    _output(sub)
    formats = sub.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="write one table as CSV")
    formats.add_argument("--json", action="store_true", help="write all tables as JSON")
    tables = ("modules", "opcodes", "capabilities", "bindings", "errors")
    sub.add_argument("--table", choices=tables, help="the table for --csv (default: modules)")
    sub.add_argument("--workers", type=int, metavar="N", help="the number of threads")


def _headers(sub: ArgumentParser) -> None:
    _output(sub)
    sub.add_argument("--lang", required=True, type=commands.language_name, choices=_LANGUAGES)


def _ignorable(word: str) -> str:
    from .._execute.findings import read_ignored
    from .._module.text import assemble
    from .._spirv import Error

    try:
        read_ignored(assemble("OpCapability Shader"), word)
    except Error as error:
        raise ArgumentTypeError(str(error)) from None
    return word


def _made_up_inputs(sub: ArgumentParser) -> None:
    sub.add_argument("--seed", type=int, default=0, metavar="N", help="for the made-up inputs")
    help = "a kind or rule of finding, or FILE:LINE; may be repeated"
    sub.add_argument("--ignore", action="append", type=_ignorable, metavar="WHAT", help=help)
    _flag(sub, "--json", "write JSON")


def _run(sub: ArgumentParser) -> None:
    help = "Amber scripts, modules, shader sources, or folders of them"
    sub.add_argument("paths", nargs="+", metavar="PATH", help=help)
    _made_up_inputs(sub)
    _flag(sub, "--no-check", "don't look for undefined behaviour")
    _flag(sub, "--allow-skips", "don't fail on what the engine lacks")
    help = "vulkan sends compute shaders to a driver"
    sub.add_argument("--engine", choices=("builtin", "vulkan"), default="builtin", help=help)
    sub.add_argument("--lcov", metavar="FILE", help="write the coverage of all runs for genhtml")


def _compare(sub: ArgumentParser) -> None:
    sub.add_argument("a", metavar="A", help="a module or a shader source")
    sub.add_argument("b", metavar="B", help="another")
    _made_up_inputs(sub)
    sub.add_argument("--rtol", type=float, metavar="X", help="the relative tolerance of floats")
    sub.add_argument("--atol", type=float, metavar="X", help="their absolute tolerance")


def _reduce(sub: ArgumentParser) -> None:
    sub.usage = "%(prog)s [options] FILE -o OUT -- COMMAND..."
    sub.add_argument("file", metavar="FILE", help="the input; - for standard input")
    help = "the file for the smallest module so far"
    sub.add_argument("-o", "--output", required=True, metavar="OUT", help=help)


# What each subcommand runs, and what adds its arguments.
_COMMANDS: dict[str, tuple[Callable[[Namespace], int | None], Callable[[ArgumentParser], None]]] = {
    "info": (file_commands.info, _many_files),
    "dump": (commands.dump, _one_file),
    "dis": (file_commands.disassemble, _dis),
    "as": (file_commands.assemble, _as),
    "reflect": (file_commands.reflect, _reflect),
    "verify": (file_commands.verify, _report),
    "check": (commands.check, _check),
    "run": (commands.run, _run),
    "compare": (commands.compare, _compare),
    "reduce": (commands.reduce, _reduce),
    "structs": (commands.structs, _structs),
    "cfg": (commands.cfg, _cfg),
    "diff": (commands.diff, _diff),
    "hash": (file_commands.fingerprint, _report),
    "strip": (file_commands.strip, _strip),
    "extract": (commands.extract, _extract),
    "embed": (commands.embed, _embed),
    "stats": (commands.stats, _stats),
    "headers": (commands.headers, _headers),
}


def _formatter(prog: str) -> HelpFormatter:
    """To ask the terminal for its width, argparse would import shutil on every call."""
    return HelpFormatter(prog, width=78)


def build_parser(only: str | None = None) -> ArgumentParser:
    """With `only` the name of a subcommand, it saves the time that the others would take."""
    parser = ArgumentParser(
        prog="spirv",
        description="Read, print, assemble, check and edit SPIR-V.",
        formatter_class=_formatter,
    )
    parser.add_argument("--version", action="version", version=f"spirv {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in [only] if only in _COMMANDS else _COMMANDS:
        run, add_arguments = _COMMANDS[name]
        sub = subparsers.add_parser(
            name,
            help=(run.__doc__ or "").rstrip("."),
            description=run.__doc__,
            allow_abbrev=False,
            formatter_class=_formatter,
        )
        sub.set_defaults(run=run, refuse=sub.error)
        refuse_repeats(sub)
        add_arguments(sub)
        sub.add_argument(
            "--grammar",
            action="append",
            metavar="PATH",
            help="a SPIRV-Headers folder or a JSON fragment; may be repeated",
        )
        sub.add_argument("--version", action="version", version=f"spirv {__version__}")
    return parser


def parse(words: list[str]) -> Namespace:
    """argparse never sees the command of `reduce`, since it would drop a -- from that."""
    name = words[0] if words else None
    end = words.index("--") if name == "reduce" and "--" in words else len(words)
    arguments, unknown = build_parser(name).parse_known_args(words[:end])
    arguments.program = words[end + 1 :]
    if name == "reduce" and not arguments.program:
        arguments.refuse("give the command after --")
    if unknown:
        arguments.refuse(f"unrecognized arguments: {' '.join(unknown)}")
    if name == "run" and arguments.lcov in ("", "-"):
        arguments.refuse("--lcov takes a file")
    if name == "run" and arguments.lcov and arguments.engine != "builtin":
        arguments.refuse("--lcov needs the built-in engine, since a driver has no counts")
    return arguments
