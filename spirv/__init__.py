"""Read, print, assemble, reflect and edit SPIR-V modules.

Every name is loaded on first use, so importing the package costs next to nothing.
"""

import sys as _sys

__version__ = "0.1.0"

_HOMES = {
    name: home
    for home, names in {
        "_spirv": "AssemblyError DecodeError Error Id",
        "datatypes": "ImageInfo Type",
        "debug_info": "SourceLocation",
        "diffing": "Diff diff",
        "editing": "Editor",
        "embedding": "extract",
        "flow": "Block CallGraph Function",
        "grammar": "EnumerantInfo Grammar InstructionInfo OperandInfo",
        "instruction": "Instruction instructions",
        "interface": "InterfaceVariable",
        "layout": "Layout Member",
        "loading": "load",
        "module": "Generator InstructionList Module",
        "reflection": "Argument Binding EntryPoint PushConstant Reflection SpecConstant",
        "reflector": "reflect",
        "requirements": "Requirement Requirements",
        "scanning": "Scan scan",
        "text": "assemble disassemble",
        "validation": "ValidationError validate",
        "vulkan": "DescriptorType VkFormat",
    }.items()
    for name in names.split()
}
_DICTIONARIES = ("opmap", "opname", "spv")


def _load(home: str) -> object:
    try:
        return __import__(f"{__name__}.{home}", fromlist=["__name__"])
    except ModuleNotFoundError as error:
        if error.name == f"{__name__}._spirv":
            error.add_note(
                f"{__path__[0]} is a checkout whose extension isn't built. "
                "Run Python from another folder, or install with `pip install -e .`."
            )
        raise


def __getattr__(name: str) -> object:
    if name == "__all__":
        return sorted([*_HOMES, *_DICTIONARIES, *vars(_load("enums"))["__all__"]])
    if name in _HOMES:
        value = getattr(_load(_HOMES[name]), name)
    elif name in _DICTIONARIES:
        value = getattr(vars(_load("_spirv"))["builtin"], name)()
    elif name == "testing":
        value = _load(name)
    elif not name[:1].isupper() or (value := getattr(_load("enums"), name, None)) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, value)


def __dir__() -> object:
    return __getattr__("__all__")


def load_ipython_extension(shell: object) -> None:
    """Adds the `%%spirv` cell magic. Importing the package in IPython does so too."""
    vars(_load("display.magic"))["register"](shell)


if _shell := getattr(_sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
