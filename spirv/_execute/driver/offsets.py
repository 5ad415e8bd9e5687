"""The constant texel offsets of a shader, against a device's limits."""

from __future__ import annotations

from typing import Any

from ..._binary.instruction import Instruction
from ..._spirv import Error
from ..._vulkan.stages import Stage
from ...enums import ImageOperands, Op
from ..errors import unsupported
from .adapters import Adapter

_LOOKUPS = [op for op in Op if op.name.startswith("OpImage")]
_OFFSETS = ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.ConstOffsets
# The ids that come between the mask and an offset.
_EARLIER_IDS = {ImageOperands.Bias: 1, ImageOperands.Lod: 1, ImageOperands.Grad: 2}


def check_offsets(adapter: Adapter, stage: Stage, values: dict[int, float]) -> None:
    for lookup in stage.find(*_LOOKUPS):
        if (id := _offset_of(lookup)) is None:
            continue
        try:
            offsets = _numbers(stage.module.constant(id, values))
        except Error:  # the shader computes it
            continue
        name = "TexelGatherOffset" if "Gather" in lookup.opname else "TexelOffset"
        least, most = adapter.properties[f"min{name}"], adapter.properties[f"max{name}"]
        for offset in offsets:
            if not least <= offset <= most:
                limit, allowed = (f"min{name}", least) if offset < least else (f"max{name}", most)
                raise unsupported(
                    f"the offset {offset} is past the limit {limit} of {adapter.name}, "
                    f"which is {allowed}",
                    lookup,
                )


def _offset_of(lookup: Instruction) -> int | None:
    for at, mask in enumerate(lookup.operands):
        if isinstance(mask, ImageOperands) and mask & _OFFSETS:
            skipped = sum(count for flag, count in _EARLIER_IDS.items() if mask & flag)
            return int(lookup.operands[at + 1 + skipped])
    return None


def _numbers(value: Any) -> list[int]:
    return [value] if isinstance(value, int) else [n for part in value for n in _numbers(part)]
