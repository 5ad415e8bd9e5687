"""Where in a module each instruction belongs, which the grammar says only in part."""

from __future__ import annotations

from .model import InstructionInfo
from .schema import Section

_BY_NAME = {
    name: section
    for section, names in {
        Section.CAPABILITIES: "OpCapability OpConditionalCapabilityINTEL",
        Section.EXTENSIONS: "OpExtension OpConditionalExtensionINTEL",
        Section.IMPORTS: "OpExtInstImport",
        Section.MEMORY_MODEL: "OpMemoryModel OpSamplerImageAddressingModeNV",
        Section.ENTRY_POINTS: "OpEntryPoint OpConditionalEntryPointINTEL",
        Section.EXECUTION_MODES: "OpExecutionMode OpExecutionModeId",
        Section.SOURCES: "OpString OpSource OpSourceContinued OpSourceExtension",
        Section.NAMES: "OpName OpMemberName",
        Section.PROCESSES: "OpModuleProcessed",
        Section.ANNOTATIONS: "OpDecorationGroup OpAliasDomainDeclINTEL OpAliasScopeDeclINTEL "
        "OpAliasScopeListDeclINTEL",
        Section.GLOBALS: "OpGraphConstantARM OpAsmTargetINTEL OpAsmINTEL",
        Section.EITHER: "OpLine OpNoLine OpUndef OpExtInst OpExtInstWithForwardRefsKHR OpNop "
        "OpVariable OpUntypedVariableKHR OpPoisonKHR",
    }.items()
    for name in names.split()
}


def section(instruction: InstructionInfo) -> Section:
    name = instruction.name
    if name in _BY_NAME:
        return _BY_NAME[name]
    if instruction.class_ == "Annotation" or "Decorate" in name:
        return Section.ANNOTATIONS
    declares = instruction.class_ in ("Type-Declaration", "Constant-Creation")
    if declares or name.startswith(("OpType", "OpConstant", "OpSpecConstant")):
        return Section.GLOBALS
    return Section.FUNCTIONS
