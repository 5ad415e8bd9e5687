"""Made-up numbers. Each is a hash of its place, so no platform or version changes it."""

from __future__ import annotations

import hashlib
import math
from typing import Any

import numpy

from .._analysis.types import FLOAT, Type
from .._reflect.dtypes import scalar_dtype
from ..enums import Op

Array = numpy.ndarray[Any, Any]
# The seed, and then the words and plain integers that lead to some numbers.
Place = tuple[int | str, ...]

# The bits of 0.25 and of 1 in bfloat16, E4M3 and E5M2, by encoding.
_ENCODED_RANGES = {0: (0x3E80, 0x3F80), 4214: (0x28, 0x38), 4215: (0x34, 0x3C)}


def fractions(place: Place, shape: tuple[int, ...]) -> Array:
    """From 0 up to 1, by SplitMix64. A longer first axis starts with the same numbers."""
    start = numpy.frombuffer(hashlib.sha256(repr(place).encode()).digest(), "<u8", 1)
    bits = start + numpy.arange(math.prod(shape), dtype="u8") * numpy.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> numpy.uint64(shift)
        bits *= numpy.uint64(factor)
    return numpy.reshape((bits >> numpy.uint64(40)).astype("f8") / (1 << 24), shape)


def floats(fractions: Array) -> Array:
    """Safe for roots, logarithms, powers, arc sines and division."""
    return 0.125 + 0.75 * fractions


def integers(fractions: Array, least: int, most: int) -> Array:
    return numpy.asarray(least + fractions * (most - least + 1)).astype("i8")


def shortened(vectors: Array) -> Array:
    """The first three components have a length below 1, so that any dot product is a cosine."""
    if vectors.shape[-1] in (3, 4):
        x, y, z = (vectors[..., n] for n in range(3))
        vectors[..., :3] /= numpy.maximum(numpy.sqrt(x * x + y * y + z * z) + 1 / 64, 1)[..., None]
    return vectors


def near_identity(fractions: Array) -> Array:
    """The last two axes are a matrix's. Its diagonal dominates, so it has an inverse."""
    return numpy.asarray(numpy.eye(*fractions.shape[-2:]) + 0.125 * fractions)


def numbers(scalar: Type, fractions: Array, least: int = 1, most: int = 3) -> Array:
    """Of any scalar type. The limits are those of integers."""
    if scalar.opcode == Op.OpTypeBool:
        return fractions < 0.5
    if scalar.opcode != FLOAT:
        return integers(fractions, least, most).astype(scalar_dtype(scalar))
    if scalar._detail is None:
        return floats(fractions).astype(scalar_dtype(scalar))
    return integers(fractions, *_ENCODED_RANGES.get(scalar._detail, (1, 3))).astype(
        scalar_dtype(scalar)
    )
