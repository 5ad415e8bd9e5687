"""disassemble and assemble, in Khronos's syntax and in glslang's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._spirv import DecodeError, Error, print_bytes, print_glslang, print_text
from .._text.assembling import assemble_words
from .._text.printing import Style, check_style, print_options
from .loading import Source, load
from .module import Module

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar


def disassemble(
    source: Source,
    style: Style = "khronos",
    raw_ids: bool = False,
    header: bool = True,
    indent: bool = True,
    offsets: bool = False,
    comments: bool = False,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    color: bool = False,
    *,
    grammar: Grammar | None = None,
) -> str:
    """A module's text, as spirv-dis prints it or, with style="glslang", as `glslang -H` does.

    The options are those of spirv-dis. Of them, glslang's listing has only `header`.
    """
    options = print_options(
        raw_ids, header, indent, offsets, comments, nested_indent, reorder_blocks, color
    )
    if type(source) is bytes and grammar is None and style == "khronos":
        try:
            return print_bytes(source, options)
        except DecodeError:
            pass  # it may be text or padded, which `load` reads
    module = load(source, grammar=grammar)
    if style == "khronos":
        return print_text(module, options)
    check_style(style)
    if options != print_options(header=header):
        raise Error('style="glslang" takes no option but header')
    return print_glslang(module, options)


def assemble(
    text: str | bytes,
    style: Style = "khronos",
    preserve_ids: bool = False,
    preserve_header: bool = False,
    target_env: str | None = None,
    *,
    grammar: Grammar | None = None,
) -> Module:
    """The module that a text spells, as spirv-as assembles it, or from a glslang listing.

    `preserve_ids` keeps numeric ids. `preserve_header` takes the generator, bound and schema from
    the leading comments. `target_env`, such as "vulkan1.3", sets the version. A listing always
    keeps its ids and its header.
    """
    binary = assemble_words(text, style, preserve_ids, preserve_header, target_env, grammar)
    try:
        module = Module(binary) if grammar is None else Module(binary, grammar=grammar)
    except DecodeError as error:
        error.add_note("For the bytes of a malformed module, call spirv.testing.assemble_bytes.")
        raise
    if style == "khronos":
        module._text = text if isinstance(text, (str, bytes)) else bytes(text), preserve_ids
    return module
