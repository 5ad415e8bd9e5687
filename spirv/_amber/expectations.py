"""Whether a buffer holds what the script expects, by Amber's rules."""

from __future__ import annotations

import operator

import numpy

from .._execute.rows import Array
from .elements import stored_as
from .script import ExpectAlike, Expectation, ExpectColor, ExpectNumbers, Storage
from .tokens import ScriptError, Tolerance

_FOR_FLOATS = Tolerance(1e-6, is_percent=True)
_FOR_TEXELS = Tolerance(0.002)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def failure_of(expectation: Expectation) -> str | None:
    """What is wrong, or None if it holds."""
    if isinstance(expectation, ExpectNumbers):
        return _wrong_numbers(expectation)
    if isinstance(expectation, ExpectColor):
        return _wrong_colors(expectation)
    return _difference(expectation)


def _tolerance(given: list[Tolerance], component: int, default: Tolerance) -> Tolerance:
    """One serves all components."""
    return given[0] if len(given) == 1 else given[component] if component < len(given) else default


def _are_near(values: Array, reference: Array, tolerance: Tolerance) -> Array:
    """A percentage is one of the reference. NaN is near only to NaN."""
    values, reference = values.astype("f8"), reference.astype("f8")
    slack = tolerance.amount * (abs(reference) / 100 if tolerance.is_percent else 1)
    is_within = (abs(values - reference) <= slack) & numpy.isfinite(reference)
    near: Array = is_within | (values == reference) | numpy.isnan(values) & numpy.isnan(reference)
    return near


def _wrong_numbers(expected: ExpectNumbers) -> str | None:
    storage, element, start, comparison, numbers, tolerances = expected
    if (end := start + element.extent(len(numbers))) > len(storage.data):
        raise ScriptError(
            f"this reads up to byte {end:,} of {storage.name!r}, which has {len(storage.data):,}"
        )
    wrong, first = 0, []
    for chosen, got in element.columns(storage.data, start, len(numbers)):
        wanted = stored_as(numbers[chosen], numpy.dtype("f4") if got.dtype == "f2" else got.dtype)
        if comparison in _ORDERS:
            holds = _ORDERS[comparison](got, wanted)
        elif tolerances or got.dtype.kind == "f":
            component = chosen.start % element.rows
            holds = _are_near(got, wanted, _tolerance(tolerances, component, _FOR_FLOATS))
        else:
            holds = got == wanted
        places = numpy.flatnonzero(holds if comparison == "!=" else ~holds)
        wrong += len(places)
        for at in places[:1]:
            offset = start + at * element.size + element.fields[chosen.start].offset
            first.append((int(offset), str(got[at]), str(wanted[at])))
    if not wrong:
        return None
    byte, found, right = min(first)
    relation = "" if comparison == "==" else f"a value {comparison} "
    return (
        f"{storage.name!r} has {found} at byte {byte}, but {relation}{right} is expected"
        f"{_among(wrong, len(numbers), 'values')}"
    )


def _among(wrong: int, count: int, things: str) -> str:
    return f" ({wrong:,} of {count:,} {things} are wrong)" if wrong > 1 else ""


def _wrong_colors(expected: ExpectColor) -> str | None:
    storage, (x, y), (width, height), color, tolerances = expected
    picture = storage.texels()[0]
    if x + width > picture.shape[1] or y + height > picture.shape[0]:
        raise ScriptError(
            f"the rectangle goes past {storage.name!r}, "
            f"which has {picture.shape[1]} by {picture.shape[0]} pixels"
        )
    texels = storage.format.decode(picture[y : y + height, x : x + width])[..., : len(color)]
    holds = numpy.ones((height, width), bool)
    for channel in range(texels.shape[-1]):
        wanted = numpy.array(color[channel] / 255, "f4")
        # Amber takes a percentage of the texel here, and not of what is expected.
        holds &= _are_near(
            wanted, texels[..., channel], _tolerance(tolerances, channel, _FOR_TEXELS)
        )
    if holds.all():
        return None
    row, column = divmod(int(holds.argmin()), width)
    found = " ".join(f"{value * 255:.4g}" for value in texels[row, column].tolist())
    return (
        f"{storage.name!r} has {found} at the pixel ({x + column}, {y + row}), "
        f"but {' '.join(map(str, color))} is expected"
        f"{_among(int((~holds).sum()), holds.size, 'pixels')}"
    )


def _columns(storage: Storage) -> list[Array]:
    count = storage.count * len(storage.element.fields)
    return [view for _, view in storage.element.columns(storage.data, 0, count)]


def _difference(expected: ExpectAlike) -> str | None:
    ours, theirs, measure, tolerance = expected
    both = f"{ours.name!r} and {theirs.name!r}"
    if (ours.element.fields, ours.element.size) != (theirs.element.fields, theirs.element.size):
        raise ScriptError(f"{both} have different types")
    if ours.count != theirs.count or not ours.count:
        raise ScriptError(f"{both} have {ours.count:,} and {theirs.count:,} elements")
    if measure == "EQ_BUFFER":
        return None if ours.data == theirs.data else _first_difference(ours, theirs)
    pairs = list(zip(_columns(ours), _columns(theirs), strict=True))
    if measure == "RMSE_BUFFER":
        name = "root mean square error"
        distance = numpy.mean([numpy.mean((a.astype("f8") - b) ** 2) for a, b in pairs]) ** 0.5
    elif [a.dtype for a, _ in pairs] != ["u1"] * 4:
        raise ScriptError(f"{measure} needs four unsigned channels of 8 bits")
    else:
        name = "histograms' earth mover's distance"
        moved = (
            numpy.bincount(a, minlength=256) - numpy.bincount(b, minlength=256) for a, b in pairs
        )
        distance = max(abs(earth.cumsum()).mean() for earth in moved) / ours.count
    if distance <= tolerance:
        return None
    return f"{both} differ: their {name} is {distance:.6g}, but at most {tolerance} is expected"


def _first_difference(ours: Storage, theirs: Storage) -> str:
    differs = (ours.texels() != theirs.texels()).any(axis=-1)
    at = int(differs.argmax())
    found, right = (" ".join(str(c[at]) for c in _columns(side)[:16]) for side in (ours, theirs))
    row, column = divmod(at, differs.shape[-1])
    place = f"the pixel ({column}, {row})" if ours.extent else f"element {at}"
    if found == right:
        return f"{ours.name!r} and {theirs.name!r} have different bytes in {place}"
    return (
        f"{ours.name!r} has {found} at {place}, but {theirs.name!r} has {right}"
        f"{_among(int(differs.sum()), differs.size, 'elements')}"
    )
