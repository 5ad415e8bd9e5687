"""Which instructions use a descriptor. Its type doesn't tell, but a driver must know beforehand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._binary.instruction import Instruction
from ..._module.module import Module
from ..._reflect.reflection import Binding
from ..._spirv import Error, opcodes_of
from ..._vulkan.stages import Stage
from ...enums import Op

_CHAINS = (Op.OpAccessChain, Op.OpInBoundsAccessChain)
# Their result stands for the same descriptor as their operand.
_CARRIERS = (
    *_CHAINS, Op.OpLoad, Op.OpCopyObject, Op.OpSelect, Op.OpPhi, Op.OpSampledImage,
    Op.OpImageTexelPointer, Op.OpCompositeConstruct, Op.OpCompositeExtract, Op.OpCompositeInsert,
)  # fmt: skip
_ACCESSES = {*opcodes_of("atomic"), *(op for op in Op if op.name.startswith("OpImage"))}


class Use(NamedTuple):
    instruction: Instruction
    element: int | None  # of an array of descriptors; None if it may be any

    @property
    def compares(self) -> bool:
        return "Dref" in self.instruction.opname

    @property
    def samples(self) -> bool:
        name = self.instruction.opname
        return "Query" not in name and ("Sample" in name or "Gather" in name)

    @property
    def reads_colors(self) -> bool:
        return not self.compares and "Query" not in self.instruction.opname

    @property
    def is_atomic(self) -> bool:
        return self.instruction.opname.startswith("OpAtomic")


class Uses:
    """Follows variables through a stage's loads, copies and calls, whatever their order."""

    def __init__(self, stage: Stage, values: dict[int, float]) -> None:
        self.module, self.values = stage.module, values
        self.reached = {instruction.offset for instruction in stage.find(*_ACCESSES)}

    def of_image(self, binding: Binding) -> list[Use]:
        return self._follow(binding.id, (*_CARRIERS, Op.OpImage))

    def of_sampler(self, binding: Binding) -> list[Use]:
        """OpImage leaves the sampler behind."""
        return [
            use
            for use in self._follow(binding.id, _CARRIERS)
            if use.instruction.opcode != Op.OpImage
        ]

    def _follow(self, variable: int, carriers: tuple[Op, ...]) -> list[Use]:
        uses = []
        pending: list[tuple[int, int | None]] = [(variable, None)]
        seen = set(pending)
        while pending:
            id, element = pending.pop()
            for user in self.module.uses(id):
                found = {(heir, element) for heir in _heirs(self.module, id, user)}
                if id == variable and user.opcode in _CHAINS and len(user.operands) > 1:
                    found = {(user.result_id or 0, self._constant(user.operands[1]))}
                elif user.opcode in carriers:
                    found = {(user.result_id or 0, element)}
                elif user.offset in self.reached:
                    uses.append(Use(user, element))
                pending += found - seen
                seen |= found
        return uses

    def _constant(self, id: int) -> int | None:
        try:
            return int(self.module.constant(id, self.values))
        except Error:
            return None


def _heirs(module: Module, id: int, user: Instruction) -> Iterator[int]:
    """The variables, parameters and calls that an instruction hands a value to."""
    if user.opcode in (Op.OpStore, Op.OpCopyMemory) and user.operands[1] == id:
        target = user.operands[0]
        while (chain := module.definition(target)) and chain.opcode in _CHAINS:
            target = chain.operands[0]
        yield target
    elif user.opcode == Op.OpFunctionCall:
        callee, *arguments = user.operands
        if definition := module.definition(callee):
            first = module.index(definition) + 1
            later = (module[number] for number in range(first, len(module)))
            parameters = (p for p in later if p.opcode == Op.OpFunctionParameter)
            for argument, parameter in zip(arguments, parameters, strict=False):
                if argument == id:
                    yield parameter.result_id or 0
    elif user.opcode == Op.OpReturnValue and user.function:
        callers = module.uses(user.function.id)
        yield from (call.result_id or 0 for call in callers if call.opcode == Op.OpFunctionCall)
