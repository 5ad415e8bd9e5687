"""Aligns two long sequences of hashes in about linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

# A stretch of each sequence: the start and stop in the first, and those in the second.
Gap = tuple[int, int, int, int]
Keys = memoryview

# difflib is quadratic, so it gets only small gaps. Unique keys cut larger ones down first.
_DIFFLIB_LENGTH = 200
_ROUNDS = 8


def differences(a: Keys, b: Keys, within: Gap) -> list[Gap]:
    """The gaps, in order, outside of which the two sequences pair off as equal."""
    return list(_split(a, b, within, _ROUNDS))


def equal_runs(gaps: list[Gap], within: Gap) -> Iterator[Gap]:
    """The stretches between the gaps."""
    a_at, a_stop, b_at, b_stop = within
    for a0, a1, b0, b1 in [*gaps, (a_stop, a_stop, b_stop, b_stop)]:
        if a0 > a_at:
            yield a_at, a0, b_at, b0
        a_at, b_at = a1, b1


def _common_length(a: Keys, b: Keys) -> int:
    """Compares in steps that double while they are equal, so the time follows the answer."""
    same, step, limit = 0, 1, min(len(a), len(b))
    while step:
        equal = same + step <= limit and a[same : same + step] == b[same : same + step]
        same, step = (same + step, step * 2) if equal else (same, step // 2)
    return same


def _split(a: Keys, b: Keys, gap: Gap, rounds: int) -> Iterator[Gap]:
    a0, a1, b0, b1 = gap
    head = _common_length(a[a0:a1], b[b0:b1])
    a0, b0 = a0 + head, b0 + head
    tail = _common_length(a[a0:a1][::-1], b[b0:b1][::-1])
    a1, b1 = a1 - tail, b1 - tail
    if a0 == a1 and b0 == b1:
        return
    if a0 == a1 or b0 == b1 or rounds == 0:
        yield a0, a1, b0, b1
    elif max(a1 - a0, b1 - b0) <= _DIFFLIB_LENGTH:
        matcher = SequenceMatcher(None, a[a0:a1].tolist(), b[b0:b1].tolist(), autojunk=False)
        for tag, i0, i1, j0, j1 in matcher.get_opcodes():
            if tag != "equal":
                yield a0 + i0, a0 + i1, b0 + j0, b0 + j1
    else:
        a_at, b_at = a0, b0
        for i, j in [*_anchors(a[a0:a1].tolist(), b[b0:b1].tolist()), (a1 - a0, b1 - b0)]:
            if (a_at, b_at) != (a0 + i, b0 + j):
                yield from _split(a, b, (a_at, a0 + i, b_at, b0 + j), rounds - 1)
            a_at, b_at = a0 + i + 1, b0 + j + 1


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """Patience diff: the longest ordered run of keys that both sides have equally often."""
    in_a, in_b = Counter(a), Counter(b)
    balanced = {key: n for key, n in in_a.items() if in_b[key] == n}
    usable = {key for key, n in balanced.items() if n == 1} or balanced.keys() or in_a.keys()
    places: dict[int, list[int]] = {}
    for j in reversed(range(len(b))):
        if b[j] in usable:
            places.setdefault(b[j], []).append(j)
    tails: list[int] = []
    chains: list[tuple[int, int, object] | None] = [None]
    for i, key in enumerate(a):
        if places.get(key):
            j = places[key].pop()
            length = bisect_left(tails, j)
            tails[length : length + 1] = [j]
            chains[length + 1 : length + 2] = [(i, j, chains[length])]
    found, link = [], chains[-1]
    while link:
        i, j, link = link  # type: ignore[assignment]
        found.append((i, j))
    return found[::-1]
