"""A minimal perfect hash of (kind, name) keys. The core computes the same functions."""

from __future__ import annotations

from collections.abc import Sequence

from .model import GrammarError

_MASK = (1 << 64) - 1
_MULTIPLIER = 0x9E3779B97F4A7C15
_HEAD_SIZE = 24


def _mix(state: int, chunk: bytes) -> int:
    state = (state * _MULTIPLIER ^ int.from_bytes(chunk, "little")) * _MULTIPLIER & _MASK
    return state ^ state >> 32


def _absorb(state: int, chunk: bytes) -> int:
    product = (state ^ int.from_bytes(chunk, "little")) * _MULTIPLIER & _MASK
    return (product << 32 | product >> 32) & _MASK


def hash_name(kind: int, name: bytes) -> int:
    state = (kind + len(name)) * _MULTIPLIER & _MASK
    for at in range(0, _HEAD_SIZE, 8):
        state = _absorb(state, name[at : at + 8])
    for at in range(_HEAD_SIZE, len(name), 8):
        state = _mix(state, name[: at + 8][-8:])
    return state


def slot(state: int, salt: int, count: int) -> int:
    """Maps a hash to range(count). Salt 0 picks the bucket, and the bucket's salt the slot."""
    mixed = (state ^ salt) * _MULTIPLIER & _MASK
    return (mixed >> 32) * count >> 32


def build(keys: Sequence[tuple[int, bytes]]) -> tuple[list[int], list[int]]:
    """The salt of each bucket, and the index into `keys` of each slot."""
    count = len(keys)
    states = [hash_name(kind, name) for kind, name in keys]
    if len(set(states)) < count:
        raise GrammarError("two names have the same 64-bit hash: rename one")
    buckets: list[list[int]] = [[] for _ in keys]
    for index, state in enumerate(states):
        buckets[slot(state, 0, count)].append(index)
    salts, slots = [0] * count, [-1] * count
    for bucket in sorted(range(count), key=lambda number: -len(buckets[number])):
        members = buckets[bucket]
        for salt in range(1, 64 * count + 1024):
            places = {slot(states[index], salt, count): index for index in members}
            if len(places) == len(members) and all(slots[place] < 0 for place in places):
                break
        else:
            raise GrammarError("no perfect hash exists for these names")
        salts[bucket] = salt
        for place, index in places.items():
            slots[place] = index
    return salts, slots
