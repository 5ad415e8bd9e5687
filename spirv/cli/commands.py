"""One function for each subcommand. Its docstring is its help."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from .._module import text
from .._spirv import Error, Id
from .._support.escaping import label, printable
from .._text.assembling import assemble_words
from .streams import (
    grammar_of,
    is_terminal,
    module_from,
    reading,
    wants_color,
    write_binary,
    write_text,
)

_DIFF_COLORS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[34m"}
_LANGUAGE_ALIASES = {"cpp": "c++", "cpp11": "c++11", "py": "python", "cs": "c#", "csharp": "c#"}


def info(arguments: Namespace) -> None:
    """Summarize a module."""
    from .._display.summary import describe_module

    with module_from(arguments) as module:
        write_text(arguments.output, describe_module(module) + "\n")


def _operand(value: object) -> str:
    return (
        f"%{value}"
        if type(value) is Id
        else repr(value)
        if isinstance(value, str)
        else label(value).replace("MaskNone", "None")
    )


def dump(arguments: Namespace) -> None:
    """Print each instruction's offset, decoded operands and words."""
    lines = []
    with module_from(arguments) as module:
        for i in module:
            result = "" if i.result_id is None else f"%{i.result_id} = "
            operands = (*([] if i.type_id is None else [i.type_id]), *i.operands)
            decoded = " ".join([f"{result:>9}{i.opname}", *map(_operand, operands)])
            lines.append(
                f"{i.offset:#08x} {decoded:<64} ; {' '.join(f'{w:08x}' for w in i.words)}\n"
            )
    write_text(arguments.output, "".join(lines))


def disassemble(arguments: Namespace) -> None:
    """Disassemble, as spirv-dis does."""
    with module_from(arguments) as module:
        color = arguments.style == "khronos" and wants_color(arguments)
        if color and is_terminal(arguments.output):  # a name's own codes would pass for ours
            color = "\x1b" not in text.disassemble(module)
        listing = text.disassemble(
            module,
            arguments.style,
            raw_ids=arguments.raw_id,
            header=not arguments.no_header,
            indent=not arguments.no_indent,
            offsets=arguments.offsets,
            comments=arguments.comment,
            nested_indent=arguments.nested_indent,
            reorder_blocks=arguments.reorder_blocks,
            color=color,
        )
    write_text(arguments.output, listing, color)


def assemble(arguments: Namespace) -> None:
    """Assemble, as spirv-as does."""
    options = arguments.preserve_numeric_ids, arguments.preserve_header, arguments.target_env
    grammar = grammar_of(arguments)
    with reading(arguments.file) as data:
        binary = assemble_words(data, arguments.style, *options, grammar)
    write_binary(arguments.output, binary)


def reflect(arguments: Namespace) -> None:
    """Show entry points, bindings and block layouts."""
    import json

    from .._reflect.reflector import reflect

    with module_from(arguments) as module:
        reflection = reflect(module)
    report = json.dumps(reflection.to_dict(), indent=2) if arguments.json else repr(reflection)
    write_text(arguments.output, report + "\n")


def cfg(arguments: Namespace) -> None:
    """Write control-flow graphs in Graphviz's language."""
    from .._display import graphs

    with module_from(arguments) as module:
        wanted = arguments.function
        functions = [
            f
            for f in module.functions
            if wanted is None
            or wanted.lstrip("%") in (str(f.id), f.name, (f.name or "").partition("(")[0])
        ]
        if wanted is not None and not functions:
            raise Error(f"no function has the name or id {wanted!r}")
        chosen = (
            [graphs.of_calls(module.call_graph)]
            if arguments.calls
            else map(graphs.of_function, functions)
        )
        dot = graphs.to_dot(*chosen)
    write_text(arguments.output, dot)


def diff(arguments: Namespace) -> int:
    """Compare two modules. The status is 0 if they are equivalent, 1 if not, and 2 for trouble."""
    from .._diff.diff import diff

    modules = []
    for name in arguments.files:
        with module_from(arguments, name) as module:
            modules.append(module)
    difference = diff(modules[0], modules[1], arguments.ignore_debug)
    difference._labels = arguments.files
    lines = str(difference).splitlines()
    if wants_color(arguments):
        lines = [f"{_DIFF_COLORS[x[0]]}{x}\x1b[0m" if x[0] in _DIFF_COLORS else x for x in lines]
    write_text(arguments.output, "".join(f"{line}\n" for line in lines), colored=True)
    return int(bool(difference))


def strip(arguments: Namespace) -> None:
    """Remove debug information and non-semantic instructions."""
    from .._edit.editor import Editor

    with module_from(arguments) as module:
        editor = Editor(module)
        editor.strip_debug()
    write_binary(arguments.output, bytes(editor.build()))


def extract(arguments: Namespace) -> None:
    """List the modules inside any file, or write them out."""
    from .._module.extracting import extract

    grammar, name = grammar_of(arguments), arguments.file
    if name == "-":
        with reading(name) as data:
            found, stem = list(extract(data, grammar=grammar)), "stdin"
    else:
        found, stem = list(extract(name, grammar=grammar)), os.path.basename(name)
    if not found:
        raise Error(f"{name}: no SPIR-V module found")
    lines = []
    for offset, module in found:
        lines.append(f"{offset:#010x} {module.words.nbytes:>10} bytes")
        if arguments.output:
            os.makedirs(arguments.output, exist_ok=True)
            path = os.path.join(arguments.output, f"{stem}.{offset:08x}.spv")
            module.save(path)
            lines[-1] += f"  {printable(path)}"
    write_text("-", "".join(f"{line}\n" for line in lines))


def embed(arguments: Namespace) -> None:
    """Write a module as a C array."""
    from .._binary.c_array import c_array, identifier_for

    name = arguments.name or identifier_for("shader" if arguments.file == "-" else arguments.file)
    with module_from(arguments) as module:
        write_text(arguments.output, c_array(module, name))


def stats(arguments: Namespace) -> None:
    """Tabulate folders of modules."""
    from .._scan.scanning import scan
    from . import reports

    if arguments.table and not arguments.csv:
        raise Error("--table goes with --csv")
    result = scan(arguments.paths, arguments.workers, grammar=grammar_of(arguments))
    failures = list(zip(*result.errors.values(), strict=True))
    if not result.modules["path"] and not any(map(os.path.exists, arguments.paths)):
        raise Error("{}: {}".format(*failures[0]))
    if arguments.csv:
        write_text(arguments.output, reports.to_csv(getattr(result, arguments.table or "modules")))
        if failures and arguments.table != "errors":
            print(f"spirv stats: {len(failures)} not read; see --table errors", file=sys.stderr)
    else:
        write_text(
            arguments.output, (reports.to_json if arguments.json else reports.to_text)(result)
        )


def language_name(spelling: str) -> str:
    return _LANGUAGE_ALIASES.get(spelling.lower(), spelling.lower())


def headers(arguments: Namespace) -> None:
    """Write the grammar's enumerations for a programming language."""
    from .._grammar.grammar import Grammar
    from ..codegen.headers import render

    grammar = grammar_of(arguments) or Grammar.default()
    write_text(arguments.output, render(grammar._model, arguments.lang))
