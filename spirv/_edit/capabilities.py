"""Capabilities and extensions, each declared once."""

from __future__ import annotations

from .._grammar.model import EnumerantInfo
from .._grammar.schema import Section
from ..enums import Op
from .drafting import Workspace


def add_capability(work: Workspace, capability: int | str) -> None:
    info = work.enumerant("Capability", capability)
    _add_once(work, Section.CAPABILITIES, Op.OpCapability, info.value)
    _enable(work, info, capability if isinstance(capability, str) else info.name)


def add_extension(work: Workspace, name: str) -> None:
    _add_once(work, Section.EXTENSIONS, Op.OpExtension, name)


def _enable(work: Workspace, info: EnumerantInfo, spelling: str) -> None:
    """Of several vendors' extensions, it takes the one of the name that was asked for."""
    if info.extensions and (info.version is None or info.version > work.version):
        nodes = work.draft.in_section(Section.EXTENSIONS)
        if not {work.decode(node).operands[-1] for node, _ in nodes} & {*info.extensions}:
            of_vendor = [name for name in info.extensions if spelling.endswith(name.split("_")[1])]
            add_extension(work, (of_vendor or info.extensions)[-1])


def _add_once(work: Workspace, section: Section, opcode: int, operand: int | str) -> None:
    words = work.draft.encode(opcode, 0, 0, (operand,))
    if all(work.draft.words(node) != words for node, _ in work.draft.in_section(section)):
        work.append(section, words)
