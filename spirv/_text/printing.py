"""The choices that the printers offer."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from .._spirv import PRINT_OPTIONS, Error

Style = Literal["khronos", "glslang"]


def check_style(style: str) -> None:
    if style not in ("khronos", "glslang"):
        raise Error(f'style is "khronos" or "glslang", not {style!r}')


@lru_cache(maxsize=256)
def print_options(
    raw_ids: bool = False,
    header: bool = True,
    indent: bool = True,
    offsets: bool = False,
    comments: bool = False,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    color: bool = False,
) -> int:
    chosen = {
        "RAW_IDS": raw_ids,
        "HEADER": header,
        "INDENT": indent,
        "OFFSETS": offsets,
        "COMMENTS": comments,
        "NESTED_INDENT": nested_indent,
        "REORDER_BLOCKS": reorder_blocks,
        "COLOR": color,
    }
    return sum(PRINT_OPTIONS[name] for name, wanted in chosen.items() if wanted)
