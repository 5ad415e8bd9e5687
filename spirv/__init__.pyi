from collections.abc import Mapping
from typing import Any

from . import testing as testing
from ._spirv import AssemblyError as AssemblyError
from ._spirv import DecodeError as DecodeError
from ._spirv import Error as Error
from ._spirv import Id as Id
from .datatypes import ImageInfo as ImageInfo
from .datatypes import Type as Type
from .debug_info import SourceLocation as SourceLocation
from .diffing import Diff as Diff
from .diffing import diff as diff
from .editing import Editor as Editor
from .embedding import extract as extract
from .enums import *  # noqa: F403
from .flow import Block as Block
from .flow import CallGraph as CallGraph
from .flow import Function as Function
from .grammar import EnumerantInfo as EnumerantInfo
from .grammar import Grammar as Grammar
from .grammar import InstructionInfo as InstructionInfo
from .grammar import OperandInfo as OperandInfo
from .instruction import Instruction as Instruction
from .instruction import instructions as instructions
from .interface import InterfaceVariable as InterfaceVariable
from .layout import Layout as Layout
from .layout import Member as Member
from .loading import load as load
from .module import Generator as Generator
from .module import InstructionList as InstructionList
from .module import Module as Module
from .reflection import Argument as Argument
from .reflection import Binding as Binding
from .reflection import EntryPoint as EntryPoint
from .reflection import PushConstant as PushConstant
from .reflection import Reflection as Reflection
from .reflection import SpecConstant as SpecConstant
from .reflector import reflect as reflect
from .requirements import Requirement as Requirement
from .requirements import Requirements as Requirements
from .scanning import Scan as Scan
from .scanning import scan as scan
from .text import assemble as assemble
from .text import disassemble as disassemble
from .validation import ValidationError as ValidationError
from .validation import validate as validate
from .vulkan import DescriptorType as DescriptorType
from .vulkan import VkFormat as VkFormat

__version__: str
opmap: Mapping[str, int]
opname: Mapping[int, str]
spv: dict[str, Any]

def load_ipython_extension(shell: object) -> None: ...
