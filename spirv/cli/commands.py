"""The other subcommands. A function's docstring is its help."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from .._spirv import Error, Id
from .._support.escaping import label, printable
from .streams import (
    grammar_of,
    module_from,
    protect_inputs,
    reading,
    wants_color,
    write_text,
)

if TYPE_CHECKING:
    from .._vulkan.devices import Device

_DIFF_COLORS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[34m"}
_LANGUAGE_ALIASES = {"cpp": "c++", "cpp11": "c++11", "py": "python", "cs": "c#", "csharp": "c#"}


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


def _with_profiles(paths: list[str], profiles: list[str]) -> list[tuple[str, str | None]]:
    """Each device's file with its profile. A lone file or profile goes with all of the others."""
    if profiles and not paths:
        raise Error("--profile goes with --device")
    if len(paths) == len(profiles):
        return list(zip(paths, profiles, strict=True))
    if len(paths) > 1 and len(profiles) > 1:
        raise Error("with several files, give one --profile for all, or one for each --device")
    names: list[str | None] = [*profiles] or [None]
    return [(path, profile) for path in paths for profile in names]


def _devices(arguments: Namespace) -> list[Device]:
    wanted = _with_profiles(arguments.device or [], arguments.profile or [])
    if not wanted:
        return []  # before the import of Vulkan's registry
    from .._vulkan.devices import Device

    return [Device.load(path, profile) for path, profile in wanted]


def check(arguments: Namespace) -> int:
    """Verify stages, match them, and check them against devices. The status is 1 on an error."""
    import json
    from dataclasses import replace

    from .._verify.verifier import verify
    from .._vulkan.pipelines import pipeline

    devices = _devices(arguments)
    if any(map(os.path.isdir, arguments.stages)):
        from .projects import check_folders

        return check_folders(arguments, devices)
    if (arguments.baseline, arguments.write_baseline) != (None, None):
        raise Error(printable(f"a baseline goes with a folder, and {arguments.stages[0]} is none"))
    stages, problems = [], []
    for given in arguments.stages:
        name, _, entry = (
            (given, "", "")
            if os.path.exists(given) or ":" not in given[2:]
            else given.rpartition(":")
        )
        protect_inputs(arguments.output, [name, *(arguments.device or ())])
        with module_from(arguments, name) as module:
            stages.append((module, entry) if entry else module)
            problems += [replace(p, message=f"{name}: {p.message}") for p in verify(module)]
    report: dict[str, object] = {"schema_version": 1}
    if all(problem.severity != "error" for problem in problems):  # else its reflection may mislead
        whole = pipeline(*stages)
        problems += whole.problems
        for device in devices:
            problems += [problem for problem in whole.check(device) if problem not in problems]
        report = whole.to_dict() if arguments.json else report
    errors = sum(problem.severity == "error" for problem in problems)
    if arguments.json:
        text = json.dumps(
            report | {"problems": [problem._plain() for problem in problems]}, indent=2
        )
    else:
        text = "\n".join(
            [*map(str, problems), f"errors: {errors}, warnings: {len(problems) - errors}"]
        )
    write_text(arguments.output, text + "\n")
    return int(errors > 0)


def structs(arguments: Namespace) -> None:
    """Write a module's blocks as structs for the host."""
    from .._reflect.reflector import reflect
    from .._vulkan.struct_languages import write_structs

    with module_from(arguments) as module:
        write_text(arguments.output, write_structs(reflect(module), arguments.lang))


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

    protect_inputs(arguments.output, arguments.files)
    modules = []
    for name in arguments.files:
        with module_from(arguments, name) as module:
            modules.append(module)
    difference = diff(
        modules[0], modules[1], arguments.ignore_debug, ignore_order=arguments.ignore_order
    )
    difference._labels = arguments.files
    lines = str(difference).splitlines()
    if arguments.summary:
        lines = [
            f"{printable(c.function or '(outside functions)')}: {c.opname} -{c.removed} +{c.added}"
            for c in difference.summary()
        ]
    if wants_color(arguments):
        lines = [f"{_DIFF_COLORS[x[0]]}{x}\x1b[0m" if x[0] in _DIFF_COLORS else x for x in lines]
    write_text(arguments.output, "".join(f"{line}\n" for line in lines), colored=True)
    return int(bool(difference))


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
    protect_inputs(arguments.output, result.modules["path"])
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


def run(arguments: Namespace) -> int:
    """Play Amber scripts, and run shaders on made-up inputs. The status is 1 on a failure."""
    from .harness.running import run_files

    return run_files(arguments)


def compare(arguments: Namespace) -> int:
    """Run two shaders on the same inputs. The status is 1 if they differ, and 2 on an error."""
    try:
        from .harness.comparing import compare_files

        return compare_files(arguments)
    except (Error, OSError, MemoryError):
        raise
    except Exception:  # Python's own status would pass for a difference
        sys.excepthook(*sys.exc_info())
        return 2


def reduce(arguments: Namespace) -> int:
    """Shrink a module for as long as a command, which gets its path, gives the status 0."""
    from .harness.reducing import reduce_file

    return reduce_file(arguments)
