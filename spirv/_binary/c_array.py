"""A module as an array in C source."""

from __future__ import annotations

import os
import re

from .._spirv import Error, swap_words
from .binary import Binary

_WORDS_PER_LINE = 8
_RESERVED = (
    "auto|bool|break|case|char|class|const|continue|default|delete|do|double|else|enum|extern|"
    "false|float|for|goto|if|inline|int|long|main|new|register|restrict|return|short|signed|"
    "sizeof|static|struct|switch|template|this|true|typedef|union|unsigned|void|volatile|while"
)


def identifier_for(file_name: str) -> str:
    name = re.sub(r"\W", "_", os.path.basename(file_name), flags=re.ASCII)
    return name if _is_identifier(name) else f"shader_{name}"


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not re.fullmatch(_RESERVED, name)


def c_array(module: Binary, name: str) -> str:
    """C source for the module's words. None of the module's own text goes into it."""
    if not _is_identifier(name):
        raise Error(f"{name!r} can't be the name of a C array")
    digits = memoryview(swap_words(module.words.tobytes()))
    step = 4 * _WORDS_PER_LINE
    rows = (
        digits[at : at + step].hex(" ", 4).replace(" ", ", 0x")
        for at in range(0, len(digits), step)
    )
    body = "".join(f"    0x{row},\n" for row in rows)
    return f"#include <stdint.h>\n\nstatic const uint32_t {name}[] = {{\n{body}}};\n"
