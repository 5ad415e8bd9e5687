from collections.abc import Callable
from typing import Any, Self, final

from typing_extensions import disjoint_base

from .analysis import ModuleBase

# The kind and the severity of each rule, by its name, in the order of sv_rule.
RULES: dict[str, tuple[str, str]]
MAX_PICTURE_SIDE: int

# What the table in core/execute/support.c says, or None. `kind` is an sv_feature_kind.
def float_value(bits: int, width: int, encoding: int = ..., /) -> float: ...
def dlpack_type(capsule: object, /) -> tuple[int, int, int]: ...
def set_dlpack_type(capsule: object, type: tuple[int, int, int], /) -> None: ...
def engine_support(kind: int, value: int, /) -> str | None: ...

@disjoint_base
class BufferBase:
    def __new__(cls, shown: memoryview, /) -> Self: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Program:
    # core/execute/program.h explains these. A slot has the members of sv_slot, and `blend` is
    # -1 unless it is drawn.
    def __new__(
        cls,
        *,
        module: ModuleBase,
        function: int,
        stage: int,
        workgroup_size: tuple[int, ...],
        subgroup_size: int,
        checks: bool,
        traces: bool,
        relaxes_to_halves: bool,
        flushes_denormals: bool,
        specialization: dict[int, float],
        slots: tuple[tuple[int, bool, bool, bool, int], ...],
        blend: int,
    ) -> Self: ...
    # The numbers of the instructions that an event's call is in, from the innermost out.
    def calls(self, call: int, /) -> list[int]: ...

@final
class Job:
    # core/execute/job.h explains these, and memories.c and draw.c in the glue list the dicts' keys.
    def __new__(
        cls,
        *,
        program: Program,
        counts: tuple[int, ...],
        traced: int,
        max_steps: int,
        memories: tuple[dict[str, Any], ...],
        discarded: bytearray,
        blamed: bytearray,
        costs: bytearray,
        goes_on: bool,
        allows_unused_reads: bool,
        keeps_undefined: bool,
        ignored_rules: int,
        ignored_instructions: bytes,
        suspects: bytearray,
        draw: dict[str, Any] | None,
    ) -> Self: ...
    # Runs batches, and gives this thread's report. It calls `on_long_run` once, if many are left.
    def work(self, on_long_run: Callable[[], object] | None, /) -> dict[str, Any]: ...
    def stop(self) -> None: ...
