"""Read, print, assemble, reflect, edit, verify and run SPIR-V modules.

Every name is loaded on first use, so importing the package costs next to nothing.
"""

import sys as _sys

from . import _old_modules  # noqa: F401

__version__ = "0.1.0"

_HOMES = {
    name: home
    for home, names in {
        "_spirv": "AssemblyError DecodeError Error Id",
        "_grammar.grammar": "EnumerantInfo Grammar InstructionInfo OperandInfo",
        "_binary.binary": "Generator InstructionClass",
        "_binary.instruction": "InstructionList",
        "_analysis.cost": "Cost",
        "_analysis.control_flow": "Block CallGraph Function",
        "_analysis.debug_info": "SourceLocation",
        "_analysis.requirements": "Requirement Requirements",
        "_analysis.types": "ImageInfo Type",
        "_module.extracting": "extract",
        "_module.loading": "load",
        "_module.module": "Instruction Module instructions",
        "_module.text": "assemble disassemble",
        "_verify.problem": "Problem",
        "_verify.verifier": "verify",
        "_reflect.interface": "InterfaceVariable",
        "_reflect.layout": "Layout",
        "_reflect.members": "Member",
        "_reflect.reflection": "Argument Binding EntryPoint PushConstant Reflection SpecConstant "
        "Variable",
        "_reflect.reflector": "reflect",
        "_reflect.vulkan_enums": "DescriptorType ShaderStage VkFormat",
        "_edit.drafting": "EditedInstruction",
        "_edit.editor": "Editor",
        "_edit.reducer": "reduce",
        "_diff.diff": "Change Diff diff",
        "_vulkan.devices": "Device",
        "_vulkan.layouts": "PipelineBinding PushConstantRange VertexInput",
        "_vulkan.needs": "Need Needs",
        "_vulkan.pipelines": "Pipeline pipeline",
        "_execute.calls.calling": "call",
        "_execute.counts": "Counts",
        "_execute.drawing.draw": "draw",
        "_execute.errors": "ExecutionError Finding ShaderWarning",
        "_execute.images": "Image Sampler",
        "_execute.lasting": "Buffer",
        "_execute.observations": "Trace TraceEntry",
        "_execute.result": "Result",
        "_execute.running": "run",
        "_harness.inputs": "random_inputs",
        "_harness.comparing.compare": "compare",
        "_tools.compiling": "CompileError compile",
        "_tools.converting": "decompile optimize",
        "_tools.validation": "ValidationError validate",
        "_scan.scanning": "Scan scan",
    }.items()
    for name in names.split()
}
# Only pickles name these. Each keeps its name and its arguments for good.
_PICKLED = {
    "NamedList": "_support.records",
    "NotComputable": "_analysis.constants",
    "ProblemList": "_verify.problem",
    "_restore_grammar": "_grammar.grammar",
    "_restore_instruction": "_module.module",
    "_restore_member": "_grammar.grammar",
    "_restore_module": "_module.module",
    "_restore_pipeline": "_vulkan.pipelines",
    "_restore_source": "_binary.instruction",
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
    if home := _HOMES.get(name) or _PICKLED.get(name):
        value = getattr(_load(home), name)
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
    vars(_load("_display.magic"))["register"](shell)


if _shell := getattr(_sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
