"""Text in either syntax to the bytes of a module."""

from __future__ import annotations

import re
from os import PathLike
from typing import TYPE_CHECKING

from .. import _spirv
from .._binary.binary import MAGIC
from .._spirv import AssemblyError, Error
from .._support import files
from .printing import Style, check_style

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

Header = tuple[int, int, int | None, int]

# The SPIR-V 1.x that each target environment stands for.
TARGET_ENVIRONMENTS = {
    **{f"spv1.{minor}": minor for minor in range(7)},
    **{f"vulkan1.{n}": minor for n, minor in enumerate((0, 3, 5, 6, 6))},
    "vulkan1.1spv1.4": 4,
    **{
        f"opencl{version}{profile}": 2 if version == "2.2" else 0
        for version in ("1.2", "2.0", "2.1", "2.2")
        for profile in ("", "embedded")
    },
    **{f"opengl4.{n}": 0 for n in (0, 1, 2, 3, 5)},
}
_USUAL_HEADERS: dict[str, Header] = {
    f"; SPIR-V\n; Version: 1.{minor}\n": (0x10000 | minor << 8, 0, None, 0) for minor in range(7)
}
_LEADING_COMMENTS = re.compile(r"(?:\s++|;[^\n]*+)*+")
_VERSION = re.compile(
    r"\s*+(?:;(?! Version: [0-9])[^\n]*+\s*+)*+"
    r"; Version: ([0-9]{1,3})\.([0-9]{1,3})\b(?: \(0x(\w{8})\))?"
)


def assemble_words(
    text: str | bytes,
    style: Style,
    preserve_ids: bool,
    preserve_header: bool,
    target_env: str | None,
    grammar: Grammar | None,
) -> bytes:
    """The bytes, which raw words may have made malformed on purpose."""
    text = text.removeprefix("\ufeff") if isinstance(text, str) else _decoded(text)
    header = _USUAL_HEADERS.get(text[:24])
    if header is None:  # a usual one has line feeds and no NUL
        if "\0" in text[:4]:
            raise _error_in(text, 0, "this is UTF-16 text or a binary: save text as UTF-8")
        text = files.with_line_feeds(text)
    if style != "khronos":
        check_style(style)
        from .listing_reader import read_listing

        if target_env is not None:
            raise Error('style="glslang" takes no target_env: a listing states its version')
        return read_listing(text, grammar)
    if header is None or preserve_header or grammar is not None or target_env is not None:
        header = _header(text, preserve_header, target_env, grammar)
    data = text if text.isascii() else files.encode(text)
    try:
        return _spirv.assemble(data, grammar, header, bool(preserve_ids), bool(preserve_header))  # type: ignore[no-any-return]
    except AssemblyError as error:
        raise _located(error, text, grammar) from None


def named_ids(text: str | bytes, preserve_ids: bool, grammar: Grammar | None) -> dict[str, int]:
    """The id of each `%name`. This assembles the text again, so that `assemble` keeps no table."""
    text = text.removeprefix("\ufeff") if isinstance(text, str) else _decoded(text)
    data, header = files.encode(files.with_line_feeds(text)), _header("", False, None, grammar)
    rows = _spirv.assemble(data, grammar, header, bool(preserve_ids), True, True)
    return {data[start + 1 : start + length].decode(): id for start, length, id in rows}


def _decoded(data: bytes) -> str:
    if isinstance(data, PathLike):
        raise TypeError("assemble takes the text itself; load takes a path")
    data = memoryview(data).tobytes()
    if data.startswith(MAGIC):
        raise _error_in("", 0, "this is already a SPIR-V binary")
    return files.decode(data)


def _error_in(text: str, position: int, cause: str) -> AssemblyError:
    from .._support.text_errors import error_in

    return error_in(text, position, cause)


def _located(error: AssemblyError, text: str, grammar: Grammar | None) -> AssemblyError:
    from .._grammar.grammar import Grammar
    from .._support.text_errors import NEWER_GRAMMAR, suggestion

    facts, cause = vars(error), str(error)
    before = files.encode(text)[: facts["_offset"]].decode("utf-8", "surrogateescape")
    if facts["_name_length"]:
        kind = list((grammar or Grammar.default())._model.kinds.values())[facts["_kind"]]
        word = text[len(before) : len(before) + facts["_name_length"]]
        cause += suggestion(word, (name for name, _ in kind.names())) + NEWER_GRAMMAR
    return _error_in(text, len(before), cause)


def _header(text: str, preserve: bool, target_env: str | None, grammar: Grammar | None) -> Header:
    tables = _spirv.builtin if grammar is None else grammar._tables
    version = tables.version
    if target_env is not None:
        if target_env not in TARGET_ENVIRONMENTS:
            raise Error(
                f"target_env is one of {', '.join(TARGET_ENVIRONMENTS)}; not {target_env!r}"
            )
        version = 0x10000 | TARGET_ENVIRONMENTS[target_env] << 8
    elif found := _VERSION.match(text):
        stated = (int(found[1]) & 0xFF) << 16 | (int(found[2]) & 0xFF) << 8
        if preserve and found[3] and re.fullmatch("[0-9a-f]+", found[3]):
            version = int(found[3], 16)
        elif preserve or 0x10000 <= stated <= version:
            version = stated
    if not preserve:
        return version, 0, None, 0
    comments = next(_LEADING_COMMENTS.finditer(text))[0]
    bound, schema = (_header_number(comments, field) for field in ("Bound", "Schema"))
    return version, _generator(comments, tables), bound, schema or 0


def _header_field(comments: str, field: str) -> re.Match[str] | None:
    return re.search(rf"^[ \t]*+;[ \t]*+{field}:[ \t]*+([^\r\n]*)", comments, re.MULTILINE)


def _header_number(comments: str, field: str) -> int | None:
    found = _header_field(comments, field)
    if found is None:
        return None
    if not re.fullmatch(r"[0-9]{1,10}\s*", found[1]) or int(found[1]) >> 32:
        raise _error_in(comments, found.start(1), f"the {field} must be a 32-bit number")
    return int(found[1])


def _generator(comments: str, tables: _spirv.Tables) -> int:
    found = _header_field(comments, "Generator")
    if found is None:
        return 0
    name, _, version = " ".join(found[1].split()).rpartition(";")
    numbered = re.search(r"\(([0-9]{1,5})\)$", name)
    number = int(numbered[1]) if numbered else tables.vendor_number(name.strip())
    if number is None or not re.fullmatch(" ?[0-9]{1,5}", version) or (number | int(version)) >> 16:
        cause = "unknown generator: write its number and version, as in 'Unknown(40); 1'"
        raise _error_in(comments, found.start(1), cause)
    return number << 16 | int(version)
