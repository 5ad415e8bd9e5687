"""A script's shaders as modules whose source lines are those of the script."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy

from .._binary import hex_text
from .._edit.editor import Editor
from .._module.loading import load
from .._module.module import Module
from .._module.text import assemble
from .._reflect.dtypes import scalar_dtype
from .._reflect.reflection import EntryPoint
from .._reflect.reflector import reflect
from .._spirv import AssemblyError, Error
from .._tools.compiling import CompileError, compile
from .._tools.converting import optimize
from ..enums import ExecutionModel
from .script import Attached, Script, Shader
from .tokens import ScriptError

_MODELS = {
    "compute": ExecutionModel.GLCompute,
    "vertex": ExecutionModel.Vertex,
    "fragment": ExecutionModel.Fragment,
}
_PASSTHROUGH = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %given %position
    OpName %given "position"
    OpDecorate %given Location 0
    OpDecorate %position BuiltIn Position
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %input = OpTypePointer Input %vec4
    %output = OpTypePointer Output %vec4
    %given = OpVariable %input Input
    %position = OpVariable %output Output
    %main = OpFunction %void None %signature
    %start = OpLabel
    %value = OpLoad %vec4 %given
    OpStore %position %value
    OpReturn
    OpFunctionEnd
"""
_DEPTH_ONLY = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    OpExecutionMode %main OriginUpperLeft
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd
"""
_VERSION = re.compile(r"^[ \t]*+#[ \t]*+version.*\n", re.MULTILINE)
# Strings and comments match too, so that nothing in them is taken for an instruction.
_INSTRUCTION = re.compile(r'"(?:[^"\\]|\\.)*+"|;[^\n]*|(?<!\S)(?:%\S++\s+=\s+)?Op([A-Z]\w*)', re.S)
_BEFORE_STRINGS = "Capability", "Extension", "ExtInstImport", "MemoryModel", "EntryPoint"
_UNMARKED = "Function", "FunctionParameter", "FunctionEnd", "Label", "Line", "NoLine"


class Built(NamedTuple):
    module: Module
    entry: EntryPoint
    specialization: dict[int, float]


class Shaders:
    """Builds them all at once, as Amber does, and each variant when it is first used."""

    def __init__(self, script: Script) -> None:
        self._default_env = "spv1.4" if "VK_KHR_spirv_1_4" in script.requirements else None
        self._modules = {shader: self._module(shader) for shader in script.shaders}
        self._built: dict[tuple[Attached | None, str], Built] = {}

    def _module(self, shader: Shader) -> Module:
        target_env = shader.target_env or self._default_env
        try:
            if shader.language == "PASSTHROUGH":
                return assemble(_PASSTHROUGH, target_env="spv1.0")
            if shader.language == "SPIRV-ASM":
                return _assembled(shader, target_env or "spv1.0")
            if shader.language == "SPIRV-HEX":
                return load(hex_text.parse(_in_place(shader)) or b"")
            return _compiled(shader, target_env)
        except Error as error:
            is_placed = isinstance(error, CompileError | AssemblyError)
            line = getattr(error, "line", None) if is_placed and not shader.is_apart else None
            message = str(error).replace(_name_in_compiler(shader), shader.file)
            raise ScriptError(message, line or shader.line, "compile") from None

    def built(self, attached: Attached | None, stage: str) -> Built:
        """A pipeline without a fragment shader gets one that does nothing."""
        if (attached, stage) not in self._built:
            self._built[attached, stage] = self._build(attached, stage)
        return self._built[attached, stage]

    def _build(self, attached: Attached | None, stage: str) -> Built:
        if attached is None:
            module = assemble(_DEPTH_ONLY)
            return Built(module, reflect(module).entry_points[0], {})
        module = self._modules[attached.shader]
        try:
            module = optimize(module, attached.passes) if attached.passes else module
        except Error as error:
            raise ScriptError(str(error), attached.shader.line, "compile") from None
        values = _specialization(module, dict(attached.constants))
        for entry in reflect(module, values).entry_points:
            if (entry.name, entry.stage) == (attached.entry_point, _MODELS[stage]):
                return Built(module, entry, values)
        raise ScriptError(f"the shader has no {stage} entry point named {attached.entry_point!r}")


def _specialization(module: Module, bits: dict[int, bytes]) -> dict[int, float]:
    """A constant takes the script's 32 bits as its own type."""
    values = {}
    for constant in reflect(module).spec_constants if bits else ():
        if constant.spec_id in bits:
            data = bits[constant.spec_id].ljust(8, b"\0")
            values[constant.spec_id] = numpy.frombuffer(data, scalar_dtype(constant.type))[0].item()
    return values


def _in_place(shader: Shader) -> str:
    return "\n" * (shader.text.line - 1) + shader.text.content


def _name_in_compiler(shader: Shader) -> str:
    return f"shader.{'hlsl' if shader.language == 'HLSL' else shader.stage[:4]}"


def _compiled(shader: Shader, target_env: str | None) -> Module:
    text, line = shader.text
    start = version.end() if (version := _VERSION.search(text)) else 0  # ES wants that first
    source = text[:start] + "\n" * (line - 1) + text[start:] + "\n"
    language = shader.language.lower()
    module = compile(source, shader.stage, language=language, target_env=target_env)
    editor = Editor(module)
    for string in module.find("OpString"):
        if string.operands[0] == _name_in_compiler(shader):
            editor.set_operand(string, 0, shader.file)
    return editor.build()


def _assembled(shader: Shader, target_env: str) -> Module:
    """Each instruction of a function gets an OpLine for its own line."""
    text = _in_place(shader)
    assemble(text, target_env=target_env)  # an error should quote the text as it was written
    path = re.sub(r'["\\]', r"\\\g<0>", shader.file)
    string = f'%amber_script_file = OpString "{path}" '
    parts, done, line, previous, is_in_function = [], 0, 1, "", False
    for found in _INSTRUCTION.finditer(text):
        if not (name := found[1]):
            continue
        parts.append(text[done : found.start()])
        done, line = found.start(), line + parts[-1].count("\n")
        is_in_function = name != "FunctionEnd" and (is_in_function or name == "Function")
        if string and name not in _BEFORE_STRINGS and not name.startswith("ExecutionMode"):
            parts.append(string)
            string = ""
        # Nothing may come between a merge and its branch.
        if is_in_function and name not in _UNMARKED and not previous.endswith("Merge"):
            parts.append(f"OpLine %amber_script_file {line} 0 ")
        previous = name
    return assemble("".join(parts) + text[done:], target_env=target_env)
