"""Integers in buffers that a shader's code takes for something else, which their type hides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .._analysis.types import FLOAT, POINTERS, STRUCT, Type, scalar_of
from .._edit.editor import Editor
from .._module.module import Module
from .._reflect.layout import Layout
from .._reflect.reflector import reflect
from .._verify.verifier import verify
from ..enums import Decoration, Op, StorageClass

# The id of a variable, or of the type that a pointer leads to, and the struct members after it.
Path = tuple[int, ...]

_CHAINS = (Op.OpAccessChain, Op.OpInBoundsAccessChain)
_ELEMENT_CHAINS = (Op.OpPtrAccessChain, Op.OpInBoundsPtrAccessChain)
_PASS_ON = (Op.OpCopyObject, Op.OpCopyLogical, Op.OpBitcast, Op.OpVectorShuffle, Op.OpIAdd)
_COUNTING = (
    Op.OpAtomicIAdd,
    Op.OpAtomicIIncrement,
    Op.OpAtomicCompareExchange,
    Op.OpAtomicExchange,
    Op.OpAtomicLoad,
)
# UnpackSnorm2x16 to UnpackUnorm4x8, of GLSL.std.450.
_UNPACKED = {60: "u1", 61: "u1", 62: "f2", 63: "u1", 64: "u1"}
_MAX_DEPTH = 16


class Roles(NamedTuple):
    packed: dict[Path, str]  # the dtype of the numbers whose bits it holds
    addresses: dict[Path, Layout | None]
    counters: set[Path]  # locks too
    makes_pointers: bool = False  # from integers, so it may step past any target


def roles_in(module: Module) -> Roles:
    """A role must be that of at least half of a member's reads, since a raw buffer has several."""
    casts, atomics = list(_casts(module)), module.find(*_COUNTING)
    # `run` reports what is wrong with a module.
    if not (casts or atomics) or any(problem.severity == "error" for problem in verify(module)):
        return Roles({}, {}, set())
    flow = _Flow(module)
    reads = Counter(flow.path(load.operands[0]) for load in module.find(Op.OpLoad))
    votes = Counter((path, role) for value, role in casts for path in flow.origins(value, role))
    atomic_reads = Counter(flow.path(atomic.operands[0]) for atomic in atomics)
    chosen = {path: role for (path, role), count in votes.items() if 2 * count >= reads[path]}
    layouts = _pointees(module, sorted({r for r in chosen.values() if isinstance(r, int)}))
    return Roles(
        {path: role for path, role in chosen.items() if isinstance(role, str)},
        {path: layouts[role] for path, role in chosen.items() if isinstance(role, int)},
        {path for path, count in atomic_reads.items() if count >= reads[path]},
        any(isinstance(role, int) for _, role in casts),
    )


def _casts(module: Module) -> Iterator[tuple[int, str | int]]:
    """Each value, with the dtype or the id of the pointer type that it becomes."""
    for cast in module.find(Op.OpBitcast, Op.OpConvertUToPtr):
        scalar = scalar_of(module.type(cast.type_id or 0))
        if scalar.opcode in POINTERS and scalar.storage_class == StorageClass.PhysicalStorageBuffer:
            yield cast.operands[0], scalar.id
        elif scalar.opcode == FLOAT and scalar._detail is None:
            yield cast.operands[0], f"f{(scalar.width or 0) // 8}"
        elif scalar.width == 8:
            yield cast.operands[0], "u1"
    sets = [i.result_id for i in module.find(Op.OpExtInstImport) if "GLSL.std.450" in i.operands]
    for call in module.find(Op.OpExtInst):
        imported, number, *arguments = call.operands
        if imported in sets and number in _UNPACKED and arguments:
            yield arguments[0], _UNPACKED[number]


def _pointees(module: Module, pointers: list[int]) -> dict[int, Layout | None]:
    """Reflection lays out only what a block points to, so this asks about a made-up block."""
    if not pointers:
        return {}
    editor = Editor(module)
    block = editor.add(Op.OpTypeStruct, *pointers)
    for n in range(len(pointers)):
        editor.add(Op.OpMemberDecorate, block, n, Decoration.Offset, 8 * n)
    pointer = editor.add(Op.OpTypePointer, StorageClass.PushConstant, block)
    variable = editor.add(Op.OpVariable, StorageClass.PushConstant, type_id=pointer)
    (made,) = (found for found in reflect(editor.build()).push_constants if found.id == variable)
    return {id: member.pointee for id, member in zip(pointers, made.members, strict=True)}


class _Flow:
    """Follows values back through copies and variables, within a function."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._seen: set[tuple[object, ...]] = set()
        self._paths: dict[int, Path] = {}
        self._stores: dict[int, list[tuple[Path, int]]] = {}
        for store in module.find(Op.OpStore):
            root, *members = self.path(store.operands[0])
            self._stores.setdefault(root, []).append((tuple(members), store.operands[1]))

    def path(self, pointer: int) -> Path:
        if pointer not in self._paths:
            base = pointer
            members: Path = ()
            for _ in range(_MAX_DEPTH):
                step = self.module.definition(base)
                if step is None or step.opcode not in _CHAINS + _ELEMENT_CHAINS:
                    break
                base, *indices = step.operands
                indices = indices[step.opcode in _ELEMENT_CHAINS :]
                members = self._members(self.module.type(base).element, indices, True) + members
            type = self.module.type(base)
            is_far = type.storage_class == StorageClass.PhysicalStorageBuffer
            self._paths[pointer] = (type.element.id if is_far and type.element else base, *members)
        return self._paths[pointer]

    def _members(self, type: Type | None, indices: list[int], are_ids: bool) -> Path:
        members = []
        for index in indices:
            if type is not None and type.opcode == STRUCT:
                members.append(self.module.constant(index) if are_ids else index)
                type = type.members[members[-1]]
            else:
                type = type and type.element
        return tuple(members)

    def origins(self, value: int, role: object) -> Iterator[Path]:
        """Once for each load that the value may come from, unless it came up for this role."""
        pending: list[tuple[int, Path]] = [(value, ())]
        while pending:
            value, members = pending.pop()
            step = self.module.definition(value)
            if step is None or len(members) > _MAX_DEPTH or not self._is_new(role, value, members):
                continue
            if step.opcode in _PASS_ON:
                pending.append((step.operands[0], members))
            elif step.opcode == Op.OpCompositeExtract:
                whole, *indices = step.operands
                outer = self._members(self.module.type(whole), indices, False)
                pending.append((whole, outer + members))
            elif step.opcode == Op.OpCompositeConstruct:
                if self.module.type(value).opcode != STRUCT:
                    pending += [(part, members) for part in step.operands]
                elif members:
                    pending += [(part, members[1:]) for part in step.operands[members[0] :][:1]]
            elif step.opcode == Op.OpLoad:
                yield (path := self.path(step.operands[0]) + members)
                if self._is_new(role, path):
                    for start, stored in self._stores.get(path[0], ()):
                        if path[1 : len(start) + 1] == start:
                            pending.append((stored, path[len(start) + 1 :]))

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new
