"""Regenerates what comes from Vulkan's vk.xml, which the vulkan-object package holds and reads."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from . import vulkan_enums, vulkan_registry

_PROJECT = Path(__file__).parent.parent.parent


def generate(vulkan: Any) -> dict[str, str]:
    """The generated files' text, by their path in the project. `vulkan` is a VulkanObject."""
    release = vulkan.headerVersionComplete
    notice = (
        f"Written by `python -m spirv.codegen.vulkan` from vk.xml {release} of The Khronos Group."
    )
    return {
        "spirv/_reflect/vulkan_enums.py": vulkan_enums.python_module(vulkan, notice),
        "spirv/_vulkan/registry.py": vulkan_registry.python_module(vulkan, notice),
        "src/_spirv/generated/vulkan.h": vulkan_enums.c_header(vulkan, notice),
    }


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m spirv.codegen.vulkan", description=__doc__)
    cli.add_argument("--output", type=Path, default=_PROJECT, help="the project's folder")
    cli.add_argument("--check", action="store_true", help="compare, and write nothing")
    arguments = cli.parse_args()
    try:
        from vulkan_object import get_vulkan_object  # type: ignore[import-untyped]
    except ImportError:
        cli.exit(1, "this needs vk.xml: pip install vulkan-object\n")
    for name, text in generate(get_vulkan_object()).items():
        path = arguments.output / name
        if not arguments.check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        elif not path.exists() or path.read_bytes() != text.encode():
            cli.exit(1, f"{name} differs from what the installed vulkan-object generates\n")


if __name__ == "__main__":
    main()
