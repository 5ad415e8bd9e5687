"""Host structs in C, C++, Rust and Python's ctypes, each with assertions of its layout."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from .._reflect.reflection import Reflection
from .structs import Part, Scalar, Struct, Structs

_NOTICE = "The blocks of a SPIR-V module, written by `spirv structs`. A half float is its 16 bits."


def _c_type(element: Scalar | Struct) -> str:
    if isinstance(element, Struct):
        return f"struct {element.name}"
    if element.kind == "f":
        return "float" if element.size == 4 else "double"
    return f"{'u' * (element.kind == 'u')}int{element.size * 8}_t"


def _c(found: Structs, is_cpp: bool) -> Iterator[str]:
    check = "static_assert" if is_cpp else "_Static_assert"
    yield f"/* {_NOTICE} */\n#pragma once\n#include <stddef.h>\n#include <stdint.h>"
    for struct in found.structs:
        lines = [f"/* {remark} */" for remark in struct.remarks]
        if struct.parts:
            lines += ["#pragma pack(push, 1)"] * struct.is_packed
            lines += [f"{'typedef ' * (not is_cpp)}struct {struct.name} {{"]
            lines += [
                f"    {_c_type(p.element)} {p.name}{''.join(f'[{n}]' for n in p.lengths)};"
                for p in struct.parts
            ]
            lines += [
                "};" if is_cpp else f"}} {struct.name};",
                *["#pragma pack(pop)"] * struct.is_packed,
            ]
            lines += [
                f'{check}(offsetof(struct {struct.name}, {p.name}) == {p.offset}, "offset");'
                for p in struct.parts
            ]
            lines += [f'{check}(sizeof(struct {struct.name}) == {struct.size}, "size");']
        yield "\n".join(lines)
    yield "\n".join(f"enum {{ {name} = {value} }};" for name, value in found.constants.items())


def _rust_type(part: Part) -> str:
    element = part.element
    text = element.name if isinstance(element, Struct) else f"{element.kind}{element.size * 8}"
    for length in reversed(part.lengths):
        text = f"[{text}; {length}]"
    return text


def _rust(found: Structs) -> Iterator[str]:
    yield f"// {_NOTICE}"
    for struct in found.structs:
        lines = [f"/// {remark}" for remark in struct.remarks]
        lines += [
            f"#[repr(C{', packed' * struct.is_packed})]",
            "#[derive(Clone, Copy)]",
            "#[allow(non_camel_case_types, non_snake_case)]",
        ]
        lines += [
            f"pub struct {struct.name} {{",
            *(f"    pub {p.name}: {_rust_type(p)}," for p in struct.parts),
            "}",
        ]
        lines += [
            f"const _: () = assert!(core::mem::offset_of!({struct.name}, {p.name}) == {p.offset});"
            for p in struct.parts
        ]
        yield "\n".join(
            [
                *lines,
                f"const _: () = assert!(core::mem::size_of::<{struct.name}>() == {struct.size});",
            ]
        )
    yield "\n".join(
        f"#[allow(non_upper_case_globals)]\npub const {name}: usize = {value};"
        for name, value in found.constants.items()
    )


def _python_type(part: Part) -> str:
    element = part.element
    text = (
        element.name
        if isinstance(element, Struct)
        else f"ctypes.c_{_c_type(element).removesuffix('_t')}"
    )
    return " * ".join([text, *map(str, reversed(part.lengths))])


def _python(found: Structs) -> Iterator[str]:
    yield f'"""{_NOTICE}"""\n\nimport ctypes'
    for struct in found.structs:
        lines = [
            "",
            f"class {struct.name}(ctypes.Structure):",
            *(f"    # {remark}" for remark in struct.remarks),
        ]
        lines += ['    _pack_, _layout_ = 1, "ms"'] * struct.is_packed
        lines += [
            "    _fields_ = (",
            *(f'        ("{p.name}", {_python_type(p)}),' for p in struct.parts),
            "    )",
            "",
            "",
        ]
        lines += [f"assert {struct.name}.{p.name}.offset == {p.offset}" for p in struct.parts]
        yield "\n".join([*lines, f"assert ctypes.sizeof({struct.name}) == {struct.size}"])
    yield "\n".join(f"{name} = {value}" for name, value in found.constants.items())


_WRITERS: dict[str, Callable[[Structs], Iterator[str]]] = {
    "c": partial(_c, is_cpp=False),
    "c++": partial(_c, is_cpp=True),
    "rust": _rust,
    "python": _python,
}


def write_structs(reflection: Reflection, language: str) -> str:
    return "\n\n".join(filter(None, _WRITERS[language](Structs(reflection)))) + "\n"
