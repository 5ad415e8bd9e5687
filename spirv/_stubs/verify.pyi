from typing import Any

from .analysis import ModuleBase

# Each has the keys "number" (of an instruction, or None), "rule", "severity" and "message".
def find_problems(module: ModuleBase, /) -> list[dict[str, Any]]: ...
def find_problems_in_bytes(binary: bytes, /) -> list[dict[str, Any]]: ...

# Raises the first error that could mislead code that runs the module.
def require_sound(module: ModuleBase, /) -> None: ...
