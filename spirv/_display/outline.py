"""A function as nested loops and branches that fold, in plain HTML."""

from __future__ import annotations

from .._analysis.control_flow import Block, CallGraph, Function
from ..enums import Op
from . import code, graphs
from .blocks import Describer
from .markup import cut_note, folded, note, text

MAX_BLOCKS = 400
_MAX_DEPTH = 40
_MAX_SIZE = 200_000
_MAX_CALLERS = 200


class _Outliner:
    """Each block shows once. Where control goes to one that shows elsewhere, a line says so."""

    def __init__(self, function: Function) -> None:
        self.describer = Describer(function)
        self.listing = code.Listing(self.describer.module)
        self.shown: set[Block] = set()
        self.size = 0

    def sequence(self, block: Block | None, exits: dict[Block, str], depth: int) -> str:
        """From a block on, until control reaches one of the exits."""
        items = []
        while block is not None and len(self.shown) < MAX_BLOCKS:
            if block in exits or block in self.shown or depth > _MAX_DEPTH:
                if words := exits.get(block, f"on to %{block.id}"):
                    items.append(note(words))
                break
            self.shown.add(block)
            items.append(self.construct(block, exits, depth))
            block = block.merge or (
                block.successors[0] if len(block.successors) == 1 else self.way_on(block, exits)
            )
        return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>" if items else ""

    def way_on(self, block: Block, exits: dict[Block, str]) -> Block | None:
        """Of a branch without a merge block, the one target that isn't an exit."""
        inside = [to for to in block.successors if to not in exits and to not in self.shown]
        return inside[0] if len(inside) == 1 else None

    def construct(self, block: Block, exits: dict[Block, str], depth: int) -> str:
        if block.continue_target and block.merge:
            inner = exits | {block.merge: "break", block: "repeat"}
            body = self.arms(block, {block.continue_target: "continue"} | inner, depth)
            ending = (
                self.sequence(block.continue_target, inner, depth + 1)
                if block.continue_target is not block
                else ""
            )
            return folded(
                f"loop %{block.id}", f"<ul><li>{self.block(block)}</li></ul>{body}{ending}", True
            )
        if len(block.successors) < 2:
            return self.block(block)
        if block.merge is None and (way := self.way_on(block, exits)):
            conditions = graphs.conditions(block)
            ends = (
                f"if {conditions.get(to.id)}: {exits.get(to) or f'on to %{to.id}'}"
                for to in block.successors
                if to is not way
            )
            return self.block(block) + note("; ".join(ends))
        return self.block(block) + self.arms(
            block, exits | ({block.merge: ""} if block.merge else {}), depth
        )

    def arms(self, block: Block, exits: dict[Block, str], depth: int) -> str:
        conditions, word = (
            graphs.conditions(block),
            "case" if block.terminator.opcode == Op.OpSwitch else "if",
        )
        bodies = [(to, self.sequence(to, exits, depth + 1)) for to in block.successors]
        return "".join(
            folded(f"{word} {conditions[to.id]}", body, True) if to.id in conditions else body
            for to, body in bodies
            if body
        )

    def block(self, block: Block) -> str:
        lines = "".join(
            f"<br><code>{text(line)}</code>" for line in self.describer.source(block, 100)
        )
        listing = note("Cut off: show this block by itself.")
        if self.size < _MAX_SIZE:
            self.listing.place = None
            listing = code.preformatted(
                "\n".join(map(self.listing.line, block.instructions[: code.MAX_LINES // 2]))
            )
            listing += cut_note(
                code.MAX_LINES // 2, block._span.stop - block._span.start, "instructions"
            )
            self.size += len(listing)
        summary = f"%{block.id}: {text(self.describer.work(block))}{lines}"
        return f'<details class="sv-block"><summary>{summary}</summary>{listing}</details>'


def outline(function: Function) -> str:
    outliner = _Outliner(function)
    head = code.preformatted(
        "\n".join(
            map(
                outliner.listing.line,
                function._module[function._first : function.blocks[0]._span.start][:100],
            )
        )
    )
    body = outliner.sequence(function.blocks[0], {}, 0)
    body += "".join(
        outliner.sequence(block, {}, 0)
        for block in function.blocks[:MAX_BLOCKS]
        if block not in outliner.shown
    )
    markup = code.linked(
        outliner.listing.without_dead_links(f'{head}<div class="sv-outline">{body}</div>')
    )
    return markup + cut_note(len(outliner.shown), len(function.blocks), "blocks")


def call_list(graph: CallGraph) -> str:
    def name(function: Function) -> str:
        return text(function.name or f"%{function.id}", 200)

    def calls(function: Function) -> str:
        callees = ", ".join(map(name, function.callees[:20]))
        more = ", ..." if len(function.callees) > 20 else ""
        return f"{name(function)} calls {callees}{more}" if callees else name(function)

    callers = [f for f in graph.functions if f.callees] or graph.functions
    items = (f"<li>{calls(function)}</li>" for function in callers[:_MAX_CALLERS])
    return f"<ul>{''.join(items)}</ul>" + cut_note(_MAX_CALLERS, len(callers), "functions")
