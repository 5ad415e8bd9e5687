"""How each language spells a header: one description for each."""

from __future__ import annotations

from typing import NamedTuple


class Language(NamedTuple):
    """Templates for the parts of a header. An empty one leaves its part out.

    `prefix` goes before every name in a language whose enumerators share one scope; there, an
    enumerator also carries its kind's name.
    """

    comment: str
    opening: str
    constant: str
    enum_opening: str
    enumerator: str
    enum_closing: str
    closing: str
    prefix: str | None = None
    # What a name that starts with a digit gets in front; by default, its kind's name.
    digit_prefix: str | None = None
    has_max: bool = True
    # How a function names an enumerator. Only C and C++ have functions.
    reference: str = ""
    function: str = ""
    mask_operators: str = ""


_MACROS = "#define SPV_VERSION {version:#x}\n#define SPV_REVISION {revision}"
_CPP = Language(
    comment="// {}",
    opening=f"#ifndef spirv_HPP\n#define spirv_HPP\n\n{_MACROS}\n\n"
    "namespace spv {{\n\ntypedef unsigned int Id;\n",
    constant="static const unsigned int {name} = {value};",
    enum_opening="\nenum {name} {{",
    enumerator="    {name} = {value},",
    enum_closing="}};",
    closing="\n}  // namespace spv\n\n#endif",
    prefix="",
    reference="{name}",
    function="inline",
    mask_operators="inline",
)
_CSHARP = Language(
    comment="// {}",
    opening="namespace Spv\n{{\n    public static class Specification\n    {{",
    constant="        public const uint {name} = {value};",
    enum_opening="\n        public enum {name}\n        {{",
    enumerator="            {name} = {signed},",
    enum_closing="        }}",
    closing="    }\n}",
)

LANGUAGES = {
    "c": Language(
        comment="/* {} */",
        opening=f"#ifndef spirv_H\n#define spirv_H\n\n{_MACROS}\n\ntypedef unsigned int SpvId;\n",
        constant="static const unsigned int Spv{name} = {value};",
        enum_opening="\ntypedef enum Spv{name}_ {{",
        enumerator="    {name} = {value},",
        enum_closing="}} Spv{name};",
        closing="\n#endif",
        prefix="Spv",
        reference="{name}",
        function="static inline",
    ),
    "c++": _CPP,
    "c++11": _CPP._replace(
        enum_opening="\nenum class {name} : unsigned {{",
        prefix=None,
        reference="{enum}::{name}",
        mask_operators="constexpr",
    ),
    "lua": Language(
        comment="-- {}",
        opening="spv = {{",
        constant="    {name} = {value},",
        enum_opening="\n    {name} = {{",
        enumerator='        ["{name}"] = {value},',
        enum_closing="    }},",
        closing="}",
    ),
    "python": Language(
        comment="# {}",
        opening="spv = {{",
        constant="    '{name}': {value},",
        enum_opening="\n    '{name}': {{",
        enumerator="        '{name}': {value},",
        enum_closing="    }},",
        closing="}",
        has_max=False,
    ),
    "c#": _CSHARP,
    "d": Language(
        comment="// {}",
        opening="module spv;\n",
        constant="enum uint {name} = {value};",
        enum_opening="\nenum {name} : uint\n{{",
        enumerator="    {name} = {value},",
        enum_closing="}}",
        closing="",
        digit_prefix="_",
    ),
    "beef": _CSHARP._replace(
        opening="namespace Spv\n{{\n    using System;\n\n"
        "    public static class Specification\n    {{",
        constant="        public const uint32 {name} = {value};",
        enum_opening="\n        [AllowDuplicates, CRepr] public enum {name}\n        {{",
        enumerator="            {name} = {value},",
    ),
}
