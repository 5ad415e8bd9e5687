from typing import Any, TypeAlias

# core/formats/formats.h explains these. A format is a kind, four channels' bits, and sRGB.
_Format: TypeAlias = tuple[int, tuple[int, ...], bool]
_Words: TypeAlias = tuple[int, int, int, int]

TEXEL_KINDS: dict[str, int]

def image_format(value: int, /) -> _Format | None: ...

# Each fills its second buffer from its first.
def decode_texels(format: _Format, stored: Any, words: Any, /) -> None: ...
def encode_texels(format: _Format, words: Any, stored: Any, /) -> None: ...
def round_texel(format: _Format, words: _Words, /) -> _Words: ...
