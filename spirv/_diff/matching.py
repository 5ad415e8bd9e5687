"""Pairs the ids of two modules, and finds the instructions that differ under that pairing."""

from __future__ import annotations

from array import array
from collections import Counter
from contextlib import suppress
from functools import cached_property

from .._module.module import Module
from .._spirv import Draft, Error, structure_hashes, tokens
from .._text.tokens import Token, TokenType
from .sequences import Gap, differences, equal_runs

_Keys = tuple[memoryview, memoryview]


def canonical(module: Module) -> tuple[int, int, bytes]:
    draft = Draft(module)
    with suppress(Error):  # with words that may or may not be ids, its numbering must count
        draft.renumber()
    version, _, _, schema = module._header
    return version, schema, draft.build()[20:]


def _hashes(module: Module, keys: dict[int, int] | None, scale: int = 0) -> memoryview:
    return memoryview(structure_hashes(module, keys, scale)).cast("Q")


def _word_hashes(module: Module) -> memoryview:
    return memoryview(array("q", map(hash, module)))


def _roles(columns: dict[str, memoryview]) -> memoryview:
    """Opcodes, but one key for all values, so that a replaced one keeps its name and its users."""
    rows = zip(columns["opcode"], columns["type_id"], strict=True)
    return memoryview(array("I", [0 if type_id else opcode + 1 for opcode, type_id in rows]))


def _size(gaps: list[Gap]) -> int:
    return sum(a1 - a0 + b1 - b0 for a0, a1, b0, b1 in gaps)


class Matching:
    """`gaps` are the stretches that differ, and `line` spells both sides with shared names."""

    def __init__(self, a: Module, b: Module) -> None:
        self.modules = a, b
        self.whole = 0, len(a), 0, len(b)
        self.columns = columns = a.columns(), b.columns()
        self.results = columns[0]["result_id"], columns[1]["result_id"]
        self.twins: dict[int, int] = {}  # from an id of b to that of a
        deep = _hashes(a, None), _hashes(b, None)
        shallow = _hashes(a, {}), _hashes(b, {})
        opcodes = columns[0]["opcode"], columns[1]["opcode"]
        # Structure tells similar instructions apart, but one change to a type or a name alters the
        # structure of all that follows from it. So both orders are tried.
        self.gaps = self.attempt(deep, [deep, shallow, opcodes])
        if _size(self.gaps) > max(1, abs(len(a) - len(b))):
            first = self.twins
            if _size(gaps := self.attempt(deep, [shallow, opcodes])) < _size(self.gaps):
                self.gaps = gaps
            else:
                self.twins = first
        if not self.gaps and canonical(a)[2] != canonical(b)[2]:
            # Unknown instructions, or ids without a definition, make the numbers themselves count.
            self.twins = {}
            self.gaps = differences(_word_hashes(a), _word_hashes(b), self.whole)
        self.names: dict[tuple[int, int], str] = {}
        self.given: set[str] = set()

    def attempt(self, deep: _Keys, rounds: list[_Keys]) -> list[Gap]:
        """Pairs ids by ever coarser keys, and returns what then differs."""
        self.twins = {}
        gaps = self.pair(*rounds[0], [self.whole])
        self.pair_moved(*deep, gaps)
        for keys in rounds[1:]:
            gaps = self.pair(*keys, gaps)
        if any(a0 < a1 and b0 < b1 for a0, a1, b0, b1 in gaps):
            self.pair(*self.roles, gaps)
        self.twins.pop(0, None)
        return self.compare()

    @cached_property
    def roles(self) -> _Keys:
        return _roles(self.columns[0]), _roles(self.columns[1])

    def pair(self, a_keys: memoryview, b_keys: memoryview, gaps: list[Gap]) -> list[Gap]:
        """Pairs what has equal keys within the gaps, and returns the gaps that remain."""
        remaining: list[Gap] = []
        taken = None
        for gap in gaps:
            inner = differences(a_keys, b_keys, gap)
            for a0, a1, b0, b1 in equal_runs(inner, gap):
                taken = set(self.twins.values()) if taken is None else taken
                pairs = zip(self.results[1][b0:b1], self.results[0][a0:a1], strict=True)
                if taken:
                    self.twins.update(
                        [p for p in pairs if p[0] not in self.twins and p[1] not in taken]
                    )
                else:
                    self.twins.update(pairs)
            remaining += inner
        return remaining

    def pair_moved(self, a_keys: memoryview, b_keys: memoryview, gaps: list[Gap]) -> None:
        """Pairs definitions that only moved, so that their users don't show as changed."""
        left = [(a_keys[n], self.results[0][n]) for a0, a1, _, _ in gaps for n in range(a0, a1)]
        right = [(b_keys[n], self.results[1][n]) for _, _, b0, b1 in gaps for n in range(b0, b1)]
        counts, ids = Counter(key for key, _ in left + right), dict(left)
        self.twins.update({id: ids[key] for key, id in right if counts[key] == 2 and key in ids})

    def compare(self) -> list[Gap]:
        """An id without a twin gets a key that no other has."""
        a, b = self.modules
        return differences(_hashes(a, {}, 1), _hashes(b, self.twins, 1 << 32), self.whole)

    @cached_property
    def paired(self) -> dict[int, int]:
        """From an id of a to that of b."""
        return dict(zip(self.twins.values(), self.twins, strict=True))

    def line(self, side: int, number: int) -> list[Token]:
        return [
            (type, self.name(side, id, text) if self.twins else f"%{id}", id)
            if id
            else (type, text, id)
            for type, text, id in tokens(self.modules[side], number)
        ]

    def name(self, side: int, id: int, own_name: str) -> str:
        """Twins share a name, and no other two ids do."""
        if side == 1 and id in self.twins:
            side, id, own_name = 0, self.twins[id], self.friendly_name(0, self.twins[id])
        if (side, id) not in self.names:
            a, b = self.modules
            name = own_name
            old = a.definition(id) if side == 0 else None
            if old and old.opname.startswith("OpConstant") and not a.name(id):
                # A name such as %int_5 would mislead if the value has changed.
                new = b.definition(self.paired.get(id, 0))
                if new and (old.opcode, old.words[3:]) != (new.opcode, new.words[3:]):
                    name = f"%{id}"
            if side == 1 and name[1:].isdigit():
                name = f"%{max(a.bound, 1) + id}" if a.definition(id) else name
            while name in self.given:
                name += "_"
            self.given.add(name)
            self.names[side, id] = name
        return self.names[side, id]

    def friendly_name(self, side: int, id: int) -> str:
        module = self.modules[side]
        definition = module.definition(id)
        line = tokens(module, module.index(definition)) if definition else []
        return next((text for type, text, _ in line if type == TokenType.RESULT), f"%{id}")
