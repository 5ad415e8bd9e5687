"""A grammar's enumerations as a header that can stand in for Khronos's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._grammar.model import InstructionInfo, Kind, Model
from .languages import LANGUAGES, Language

_NOTICE = "SPIR-V enumerations, written by `spirv headers` from the grammar of The Khronos Group."
_MAX = 0x7FFFFFFF


def render(model: Model, language: str) -> str:
    lines = _json(model) if language == "json" else _source(model, LANGUAGES[language])
    return "\n".join(lines).rstrip() + "\n"


def _constants(model: Model) -> dict[str, int]:
    version = model.version[0] << 16 | model.version[1] << 8
    # Khronos's headers give the revision as 1, whatever the grammar's is.
    return {
        "MagicNumber": 0x07230203,
        "Version": version,
        "Revision": 1,
        "OpCodeMask": 0xFFFF,
        "WordCountShift": 16,
    }


def _kinds(model: Model) -> list[Kind]:
    enums = [
        k for k in model.kinds.values() if k.category in ("ValueEnum", "BitEnum") and not k.local
    ]
    return [*enums, model.kinds["Op"]]


def _values(kind: Kind) -> list[tuple[str, int]]:
    """A mask's are bit numbers."""
    if kind.category != "BitEnum":
        return kind.names()
    return [(name, mask.bit_length() - 1) for name, mask in kind.names() if mask.bit_count() == 1]


def _enumerator(language: Language, kind: Kind, name: str, suffix: str = "") -> str:
    if language.prefix is not None:
        return (
            language.prefix
            + (name if name.startswith("Op") and kind.name == "Op" else kind.name + name)
            + suffix
        )
    return (language.digit_prefix or kind.name) + name if name[0].isdigit() else name


def _enum(
    language: Language, kind: Kind, suffix: str, values: list[tuple[str, int]]
) -> Iterator[str]:
    is_mask = suffix == "Mask"
    rows = [(_enumerator(language, kind, name, suffix), value) for name, value in values]
    if is_mask:
        rows.insert(0, (_enumerator(language, kind, "MaskNone"), 0))
    elif language.has_max and "Max" not in dict(values):
        rows.append((_enumerator(language, kind, "Max"), _MAX))
    yield language.enum_opening.format(name=kind.name + suffix)
    for name, value in rows:
        text = f"{value:#010x}" if (is_mask and value) or value >= _MAX else str(value)
        signed = text if value <= _MAX else f"unchecked((int){text})"
        yield language.enumerator.format(name=name, value=text, signed=signed)
    yield language.enum_closing.format(name=kind.name + suffix)


def _source(model: Model, language: Language) -> Iterator[str]:
    constants = _constants(model)
    yield language.comment.format(_NOTICE) + "\n"
    yield language.opening.format(version=constants["Version"], revision=constants["Revision"])
    for name, value in constants.items():
        yield language.constant.format(name=name, value=f"{value:#010x}" if value > 255 else value)
    kinds = _kinds(model)
    for kind in kinds:
        yield from _enum(
            language, kind, "Shift" if kind.category == "BitEnum" else "", _values(kind)
        )
        if kind.category == "BitEnum":
            yield from _enum(
                language, kind, "Mask", [(name, mask) for name, mask in kind.names() if mask]
            )
    if language.function:
        yield "\n#ifdef SPV_ENABLE_UTILITY_CODE\n#ifndef __cplusplus\n#include <stdbool.h>\n#endif"
        yield from _has_result_and_type(language, model.kinds["Op"])
        for kind in kinds:
            yield from _to_string(language, kind) if kind.category != "BitEnum" else ()
        yield "\n#endif /* SPV_ENABLE_UTILITY_CODE */"
    for kind in kinds:
        if language.mask_operators and kind.category == "BitEnum":
            yield from _mask_operators(language.mask_operators, kind.name + "Mask")
    yield language.closing


def _case(language: Language, kind: Kind, name: str) -> str:
    enumerator = _enumerator(language, kind, name)
    return f"    case {language.reference.format(enum=kind.name, name=enumerator)}:"


def _has_result_and_type(language: Language, opcodes: Kind) -> Iterator[str]:
    prefix = language.prefix or ""
    parameters = f"{prefix}Op opcode, bool *hasResult, bool *hasResultType"
    yield f"\n{language.function} void {prefix}HasResultAndType({parameters}) {{"
    yield "    *hasResult = *hasResultType = false;\n    switch (opcode) {"
    for info in opcodes.sorted_entries():
        if isinstance(info, InstructionInfo) and info.has_result:
            typed = " *hasResultType =" if info.has_result_type else ""
            yield f"{_case(language, opcodes, info.name)} *hasResult ={typed} true; break;"
    yield "    default: break;\n    }\n}"


def _to_string(language: Language, kind: Kind) -> Iterator[str]:
    name = (language.prefix or "") + kind.name
    yield f"\n{language.function} const char *{name}ToString({name} value) {{"
    yield "    switch (value) {"
    for info in kind.sorted_entries():
        yield f'{_case(language, kind, info.name)} return "{info.name}";'
    yield '    default: return "Unknown";\n    }\n}'


def _mask_operators(specifier: str, mask: str) -> Iterator[str]:
    yield f"\n{specifier} {mask} operator~({mask} a) {{ return {mask}(~unsigned(a)); }}"
    for sign in "|&^":
        body = f"return {mask}(unsigned(a) {sign} unsigned(b));"
        yield f"{specifier} {mask} operator{sign}({mask} a, {mask} b) {{ {body} }}"


def _members(indent: str, pairs: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Commas lead, so that a new last member changes no other line."""
    for number, (name, value) in enumerate(pairs):
        yield f'{indent}{"," if number else " "} "{name}": {value}'


def _json(model: Model) -> Iterator[str]:
    yield f'{{"spv": {{\n  "meta": {{\n    "Comment": [["{_NOTICE}"]],'
    yield from _members("  ", _constants(model).items())
    yield '  },\n  "enum": ['
    for kind in _kinds(model):
        type = "Bit" if kind.category == "BitEnum" else "Value"
        yield f'    {{"Name": "{kind.name}", "Type": "{type}", "Values": {{'
        yield from _members(
            "      ", ((kind.identifier(name), value) for name, value in _values(kind))
        )
        yield "    }}" if kind.name == "Op" else "    }},"
    yield "  ]\n}}"
