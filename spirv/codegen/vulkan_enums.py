"""Writes the Vulkan enumerations that reflection reports, for Python and for C."""

from __future__ import annotations

from typing import Any

# A shader can't ask for these. It sees each as one of the other types.
_HOST_DESCRIPTOR_TYPES = (
    "INLINE_UNIFORM_BLOCK",
    "MUTABLE_EXT",
    "ACCELERATION_STRUCTURE_NV",
    "PARTITIONED_ACCELERATION_STRUCTURE_NV",
)
_NUMERIC_FORMATS = ("UINT", "SINT", "SFLOAT")
_WIDTHS = (8, 16, 32, 64)


def _members(fields: list[Any], prefix: str) -> dict[str, int]:
    ordered = sorted(fields, key=lambda field: field.value)
    return {field.name.removeprefix(prefix): field.value for field in ordered}


def _descriptor_types(vulkan: Any) -> dict[str, int]:
    members = _members(vulkan.enums["VkDescriptorType"].fields, "VK_DESCRIPTOR_TYPE_")
    return {name: value for name, value in members.items() if name not in _HOST_DESCRIPTOR_TYPES}


def _format_names(numeric: str, width: int) -> list[str]:
    """The names that formats of one to four such channels would have."""
    channels = [f"{channel}{width}" for channel in "RGBA"]
    return [f"{''.join(channels[:count])}_{numeric}" for count in (1, 2, 3, 4)]


def _formats(vulkan: Any) -> dict[str, int]:
    members = _members(vulkan.enums["VkFormat"].fields, "VK_FORMAT_")
    wanted = {
        name
        for numeric in _NUMERIC_FORMATS
        for width in _WIDTHS
        for name in _format_names(numeric, width)
    }
    return {name: value for name, value in members.items() if name in wanted}


def _stages(vulkan: Any) -> dict[str, int]:
    bits = [flag for flag in vulkan.bitmasks["VkShaderStageFlagBits"].flags if not flag.multiBit]
    members = _members(bits, "VK_SHADER_STAGE_")
    return {name.replace("_BIT", ""): value for name, value in members.items()}


def _python_class(heading: str, description: str, members: dict[str, int]) -> str:
    rows = "".join(f"    {name} = {value}\n" for name, value in members.items())
    return f'\n\n@public\nclass {heading}:\n    """{description}"""\n\n{rows}'


def python_module(vulkan: Any, notice: str) -> str:
    return (
        f'"""The Vulkan enumerations that reflection reports, with Vulkan\'s values.\n\n{notice}\n'
        '"""\n\nfrom enum import IntEnum, IntFlag\n\nfrom .._support.public import public\n'
        + _python_class(
            "DescriptorType(IntEnum)",
            "VkDescriptorType. A shader can't tell a dynamic buffer from a plain one.",
            _descriptor_types(vulkan),
        )
        + _python_class(
            "VkFormat(IntEnum)",
            "The VkFormat values that a shader's input or output can have.",
            _formats(vulkan),
        )
        + _python_class("ShaderStage(IntFlag)", "VkShaderStageFlags.", _stages(vulkan))
    )


def _c_format_table(numeric: str, formats: dict[str, int]) -> str:
    rows = []
    for width in _WIDTHS:
        values = ", ".join(str(formats.get(name, 0)) for name in _format_names(numeric, width))
        rows.append(f"    {{{values}}},\n")
    return f"static const unsigned char SV_VK_{numeric}_FORMATS[4][4] = {{\n{''.join(rows)}}};\n"


def c_header(vulkan: Any, notice: str) -> str:
    types, formats = _descriptor_types(vulkan), _formats(vulkan)
    return (
        f"/* Vulkan's descriptor types, and the formats of inputs and outputs.\n * {notice} */\n"
        "#ifndef SV_VULKAN_H\n#define SV_VULKAN_H\n\n/* VkDescriptorType */\nenum {\n"
        + "".join(f"    SV_VK_{name} = {value},\n" for name, value in types.items())
        + "};\n\n/* VkFormat. The rows are for channels of 8, 16, 32 and 64 bits, and the columns"
        " for one to four\n * channels. Zero is VK_FORMAT_UNDEFINED. */\n"
        + "".join(_c_format_table(numeric, formats) for numeric in _NUMERIC_FORMATS)
        + "\n#endif\n"
    )
