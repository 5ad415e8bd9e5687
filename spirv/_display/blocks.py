"""What a block does, in a few words: its source lines and its notable work."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from .._analysis.control_flow import Block, Function
from .._binary.binary import InstructionClass
from .._module.module import Module
from .._spirv import Error, opcodes_of
from .._support.escaping import label
from ..enums import Op

_NOTABLE = {
    *opcodes_of("atomic"),
    *opcodes_of("invocation_end"),
    Op.OpControlBarrier,
    Op.OpDemoteToHelperInvocation,
}
_MOST_WORK = 4
_MOST_LINES = 3


class Describer:
    def __init__(self, function: Function) -> None:
        assert isinstance(function._module, Module)
        self.module = module = function._module
        self.classes = module._cached("_classes", lambda: module.columns()["class"])

    def places(self, block: Block) -> list[tuple[str, int]]:
        """Those of its instructions that do work, but for a plain branch to the next block."""
        found = []
        with suppress(Error):
            for number in range(block._span.start, block._span.stop):
                if (
                    self.classes[number]
                    and self.module[number].opcode != Op.OpBranch
                    and (place := self.module.location(self.module[number]))
                ):
                    found.append(place[:2])
        return list(dict.fromkeys(found))

    def source(self, block: Block, width: int, most: int = _MOST_LINES) -> list[str]:
        places = self.places(block)
        lines = [
            f"{line}: {self.module._source_lines.get((file, line), file).strip()}"
            for file, line in places[:most]
        ]
        if len(places) > most:
            lines.append(f"... to line {places[-1][1]}")
        return [line if len(line) <= width else f"{line[: width - 3]}..." for line in lines]

    def work(self, block: Block) -> str:
        notable: Counter[str] = Counter()
        for number in range(block._span.start, block._span.stop):
            own, kind = self.module[number], self.classes[number]
            if kind == InstructionClass.TRANSCENDENTAL:
                notable[label(own.operands[1])] += 1
            elif kind == InstructionClass.TEXTURE or own.opcode in _NOTABLE:
                notable[own.opname.removeprefix("Op")] += 1
            elif own.opcode == Op.OpFunctionCall:
                callee = self.module.name(own.operands[0]) or f"%{own.operands[0]}"
                notable[f"{callee.partition('(')[0][:40]}()"] += 1
        words = [f"{block._span.stop - block._span.start} instructions"]
        for name, count in notable.most_common(_MOST_WORK):
            words.append(f"{name} x{count}" if count > 1 else name)
        if len(notable) > _MOST_WORK:
            words.append("...")
        return ", ".join(words)
