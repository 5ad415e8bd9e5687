"""The subcommands that take any number of files. A function's docstring is its help."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable

from .._module.loading import from_buffer
from .._module.module import Module
from .._support.escaping import printable
from .batch import BINARIES, TEXTS, Output, Task, run_task
from .streams import grammar_of, has_color_codes, is_terminal, wants_color


def _on_modules(
    arguments: Namespace,
    convert: Callable[[Module, str], Output],
    new_suffix: str | None,
    suffixes: tuple[str, ...] = BINARIES + TEXTS,
) -> int:
    grammar = grammar_of(arguments)
    return run_task(
        arguments,
        Task(lambda data, name: convert(from_buffer(data, grammar), name), suffixes, new_suffix),
    )


def info(arguments: Namespace) -> int:
    """Summarize modules."""
    from .._display.summary import describe_module

    return _on_modules(arguments, lambda module, _: Output(describe_module(module) + "\n"), ".txt")


def disassemble(arguments: Namespace) -> int:
    """Disassemble, as spirv-dis does."""
    from .._module import text

    wanted = arguments.style == "khronos" and wants_color(arguments)

    def convert(module: Module, _: str) -> Output:
        # On a terminal, a name's own codes would pass for ours.
        color = wanted and not (
            is_terminal(arguments.output) and has_color_codes(text.disassemble(module))
        )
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
        return Output(listing, is_colored=color)

    return _on_modules(arguments, convert, ".spvasm", BINARIES)


def assemble(arguments: Namespace) -> int:
    """Assemble, as spirv-as does."""
    from .._text.assembling import assemble_words

    options = arguments.preserve_numeric_ids, arguments.preserve_header, arguments.target_env
    grammar = grammar_of(arguments)
    task = Task(
        lambda data, _: Output(assemble_words(data, arguments.style, *options, grammar)),
        TEXTS,
        ".spv",
    )
    return run_task(arguments, task, "out.spv")


def reflect(arguments: Namespace) -> int:
    """Show entry points, bindings and block layouts."""
    from .._reflect.reflector import reflect

    def as_json(module: Module, _: str) -> Output:
        import json

        return Output(json.dumps(reflect(module).to_dict(), indent=2) + "\n")

    def as_text(module: Module, _: str) -> Output:
        from .._display.summary import describe_reflection

        return Output(describe_reflection(reflect(module)) + "\n")

    return _on_modules(arguments, *((as_json, ".json") if arguments.json else (as_text, ".txt")))


def strip(arguments: Namespace) -> int:
    """Remove debug information and non-semantic instructions."""
    from .._spirv import Draft, swap_words

    def convert(module: Module, _: str) -> Output:
        draft = Draft(module)
        draft.strip_debug()
        if arguments.reflection:
            draft.strip_reflection()
        return Output(swap_words(draft.build()) if module._is_big_endian else draft.build())

    return _on_modules(arguments, convert, ".spv", BINARIES)


def fingerprint(arguments: Namespace) -> int:
    """Print fingerprints, which ignore id numbers, debug data and the order of declarations."""
    return _on_modules(
        arguments, lambda module, name: Output(f"{module.fingerprint()}  {printable(name)}\n"), None
    )


def verify(arguments: Namespace) -> int:
    """Report what is unsound in modules. The status is 1 if there is an error."""
    from .._spirv import find_problems

    def convert(module: Module, name: str) -> Output:
        if not find_problems(module):
            return Output("")  # before the imports that a report needs
        from .._verify.verifier import verify

        problems = verify(module)
        report = "".join(
            f"{'<stdin>' if name == '-' else printable(name)}: {problem}\n" for problem in problems
        )
        return Output(report, int(any(problem.severity == "error" for problem in problems)))

    return _on_modules(arguments, convert, None)
