from collections.abc import Callable
from typing import Any, Self, final

from .analysis import ModuleBase

@final
class Program:
    # core/execute/job.h explains these, and python/execute/memories.c lists a memory's keys.
    def __new__(
        cls,
        *,
        module: ModuleBase,
        function: int,
        stage: int,
        counts: tuple[int, ...],
        workgroup_size: tuple[int, ...],
        subgroup_size: int,
        checks: bool,
        traced: int,
        max_steps: int,
        specialization: dict[int, float],
        memories: tuple[dict[str, Any], ...],
        discarded: bytearray,
    ) -> Self: ...
    # Runs batches, and gives what this thread found. It calls `on_long_run` once, if many are left.
    def work(self, on_long_run: Callable[[], object] | None, /) -> dict[str, Any]: ...
    def stop(self) -> None: ...
