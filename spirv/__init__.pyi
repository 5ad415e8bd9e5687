from collections.abc import Mapping
from typing import Any

from . import testing as testing
from ._analysis.control_flow import Block as Block
from ._analysis.control_flow import CallGraph as CallGraph
from ._analysis.control_flow import Function as Function
from ._analysis.cost import Cost as Cost
from ._analysis.debug_info import SourceLocation as SourceLocation
from ._analysis.requirements import Requirement as Requirement
from ._analysis.requirements import Requirements as Requirements
from ._analysis.types import ImageInfo as ImageInfo
from ._analysis.types import Type as Type
from ._binary.binary import Generator as Generator
from ._binary.binary import InstructionClass as InstructionClass
from ._binary.instruction import Instruction as Instruction
from ._binary.instruction import InstructionList as InstructionList
from ._binary.instruction import instructions as instructions
from ._diff.diff import Change as Change
from ._diff.diff import Diff as Diff
from ._diff.diff import diff as diff
from ._edit.drafting import EditedInstruction as EditedInstruction
from ._edit.editor import Editor as Editor
from ._edit.reducer import reduce as reduce
from ._execute.calls.calling import call as call
from ._execute.counts import Counts as Counts
from ._execute.drawing.draw import draw as draw
from ._execute.errors import ExecutionError as ExecutionError
from ._execute.errors import Finding as Finding
from ._execute.errors import ShaderWarning as ShaderWarning
from ._execute.images import Image as Image
from ._execute.images import Sampler as Sampler
from ._execute.lasting import Buffer as Buffer
from ._execute.observations import Trace as Trace
from ._execute.observations import TraceEntry as TraceEntry
from ._execute.result import Result as Result
from ._execute.running import run as run
from ._grammar.grammar import EnumerantInfo as EnumerantInfo
from ._grammar.grammar import Grammar as Grammar
from ._grammar.grammar import InstructionInfo as InstructionInfo
from ._grammar.grammar import OperandInfo as OperandInfo
from ._harness.comparing.compare import compare as compare
from ._harness.inputs import random_inputs as random_inputs
from ._module.extracting import extract as extract
from ._module.loading import load as load
from ._module.module import Module as Module
from ._module.text import assemble as assemble
from ._module.text import disassemble as disassemble
from ._reflect.interface import InterfaceVariable as InterfaceVariable
from ._reflect.layout import Layout as Layout
from ._reflect.members import Member as Member
from ._reflect.reflection import Argument as Argument
from ._reflect.reflection import Binding as Binding
from ._reflect.reflection import EntryPoint as EntryPoint
from ._reflect.reflection import PushConstant as PushConstant
from ._reflect.reflection import Reflection as Reflection
from ._reflect.reflection import SpecConstant as SpecConstant
from ._reflect.reflection import Variable as Variable
from ._reflect.reflector import reflect as reflect
from ._reflect.vulkan_enums import DescriptorType as DescriptorType
from ._reflect.vulkan_enums import ShaderStage as ShaderStage
from ._reflect.vulkan_enums import VkFormat as VkFormat
from ._scan.scanning import Scan as Scan
from ._scan.scanning import scan as scan
from ._spirv import AssemblyError as AssemblyError
from ._spirv import DecodeError as DecodeError
from ._spirv import Error as Error
from ._spirv import Id as Id
from ._tools.compiling import CompileError as CompileError
from ._tools.compiling import compile as compile
from ._tools.converting import decompile as decompile
from ._tools.converting import optimize as optimize
from ._tools.validation import ValidationError as ValidationError
from ._tools.validation import validate as validate
from ._verify.problem import Problem as Problem
from ._verify.verifier import verify as verify
from ._vulkan.devices import Device as Device
from ._vulkan.layouts import PipelineBinding as PipelineBinding
from ._vulkan.layouts import PushConstantRange as PushConstantRange
from ._vulkan.layouts import VertexInput as VertexInput
from ._vulkan.needs import Need as Need
from ._vulkan.needs import Needs as Needs
from ._vulkan.pipelines import Pipeline as Pipeline
from ._vulkan.pipelines import pipeline as pipeline
from .enums import *  # noqa: F403

__version__: str
opmap: Mapping[str, int]
opname: Mapping[int, str]
spv: dict[str, Any]

def load_ipython_extension(shell: object) -> None: ...
