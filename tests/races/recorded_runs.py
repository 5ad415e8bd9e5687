"""Runs a list of operations as a shader, which records the values that each atomic read."""

import itertools
from dataclasses import replace

import numpy as np
from memory_model import Event, Scope

import spirv

SUBGROUP_SIZE, WORKGROUP_SIZE, SLOTS = 4, 8, 8
SCOPES = {Scope.DEVICE: 1, Scope.WORKGROUP: 2, Scope.SUBGROUP: 3, Scope.INVOCATION: 4}
CLASS_BITS = {"buffer": 0x40, "workgroup": 0x100, "image": 0x800}
SEMANTICS_BITS = {"acquire": 0x2, "release": 0x4, "make_available": 0x2000, "make_visible": 0x4000}
ACQUIRE_RELEASE = 0x8

DECLARATIONS = f"""OpCapability Shader
OpCapability Image1D
OpCapability VulkanMemoryModel
OpCapability VulkanMemoryModelDeviceScope
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %id %buffer %record %image %workgroup
OpExecutionMode %main LocalSize {WORKGROUP_SIZE} 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %record DescriptorSet 0
OpDecorate %record Binding 1
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 2
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uint3 = OpTypeVector %uint 3
%uint4 = OpTypeVector %uint 4
%slots = OpConstant %uint {SLOTS}
%words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %words
%Tile = OpTypeArray %uint %slots
%Image = OpTypeImage %uint 1D 0 0 0 2 R32ui
%to_id = OpTypePointer Input %uint3
%to_Block = OpTypePointer StorageBuffer %Block
%to_Tile = OpTypePointer Workgroup %Tile
%to_Image = OpTypePointer UniformConstant %Image
%in_buffer = OpTypePointer StorageBuffer %uint
%in_workgroup = OpTypePointer Workgroup %uint
%in_image = OpTypePointer Image %uint
%zeros = OpConstantNull %Tile
%id = OpVariable %to_id Input
%buffer = OpVariable %to_Block StorageBuffer
%record = OpVariable %to_Block StorageBuffer
%image = OpVariable %to_Image UniformConstant
%workgroup = OpVariable %to_Tile Workgroup %zeros"""
START = """%main = OpFunction %void None %action
%start = OpLabel
%ids = OpLoad %uint3 %id
%me = OpCompositeExtract %uint %ids 0"""


def global_index(thread):
    return thread.workgroup * WORKGROUP_SIZE + thread.subgroup * SUBGROUP_SIZE + thread.lane


class Writer:
    def __init__(self):
        self.lines, self.constants = [], set()
        self.names = (f"%t{n}" for n in itertools.count())

    def constant(self, value):
        self.constants.add(value)
        return f"%c{value}"

    def add(self, *lines):
        self.lines += lines

    def result(self, text):
        name = next(self.names)
        self.add(f"{name} = {text}")
        return name

    def scope(self, scope):
        return self.constant(SCOPES[scope])

    def ordering(self, operation):
        """The scope and the semantics."""
        bits = sum(bit for name, bit in SEMANTICS_BITS.items() if getattr(operation, name))
        if operation.acquire and operation.release:
            bits += ACQUIRE_RELEASE - SEMANTICS_BITS["acquire"] - SEMANTICS_BITS["release"]
        bits += sum(CLASS_BITS[name] for name in operation.classes)
        return f"{self.scope(operation.scope)} {self.constant(bits)}"

    def pointer(self, location):
        zero, index = self.constant(0), self.constant(location.index)
        ways = {
            "buffer": f"OpAccessChain %in_buffer %buffer {zero} {index}",
            "workgroup": f"OpAccessChain %in_workgroup %workgroup {index}",
            "image": f"OpImageTexelPointer %in_image %image {index} {zero}",
        }
        return self.result(ways[location.storage])

    def plain_access(self, operation):
        noun = "Texel" if operation.location.storage == "image" else "Pointer"
        operands = f"NonPrivate{noun}" if operation.non_private else ""
        if operation.coherent:
            state = "Available" if operation.writes else "Visible"
            operands += f"|Make{noun}{state} {self.scope(operation.scope)}"
        if noun == "Texel":
            place = (
                f"{self.result('OpLoad %Image %image')} {self.constant(operation.location.index)}"
            )
            store, load = "OpImageWrite", "OpImageRead %uint4"
        else:
            place, store, load = self.pointer(operation.location), "OpStore", "OpLoad %uint"
        if operation.writes:
            self.add(f"{store} {place} {self.constant(operation.writes)} {operands}")
        else:
            self.result(f"{load} {place} {operands}")

    def atomic_read(self, operation):
        """Gives the value, and a mask with that bit set."""
        operands = f"%uint {self.pointer(operation.location)} {self.ordering(operation)}"
        if not operation.writes:
            value = self.result(f"OpAtomicLoad {operands}")
        elif operation.awaits:
            rest = " ".join(map(self.constant, [0, operation.writes, operation.awaits]))
            value = self.result(f"OpAtomicCompareExchange {operands} {rest}")
        else:
            value = self.result(f"OpAtomicExchange {operands} {self.constant(operation.writes)}")
        return value, self.result(f"OpShiftLeftLogical %uint {self.constant(1)} {value}")

    def wait(self, operation):
        """Gives a mask of all the values that the loop saw."""
        entry, header, body, again, end, mask = itertools.islice(self.names, 6)
        self.add(f"OpBranch {entry}", f"{entry} = OpLabel")
        self.add(f"OpBranch {header}", f"{header} = OpLabel")
        earlier = self.result(f"OpPhi %uint {self.constant(0)} {entry} {mask} {again}")
        self.add(f"OpLoopMerge {end} {again} None", f"OpBranch {body}", f"{body} = OpLabel")
        value, bit = self.atomic_read(operation)
        self.add(f"{mask} = OpBitwiseOr %uint {earlier} {bit}")
        done = self.result(f"OpUGreaterThanEqual %bool {value} {self.constant(operation.awaits)}")
        self.add(f"OpBranchConditional {done} {end} {again}")
        self.add(f"{again} = OpLabel", f"OpBranch {header}", f"{end} = OpLabel")
        return mask

    def operation(self, step, operation):
        if operation.execution:
            self.add(
                f"OpControlBarrier {self.scope(operation.execution)} {self.ordering(operation)}"
            )
        elif not operation.location:
            self.add(f"OpMemoryBarrier {self.ordering(operation)}")
        elif not operation.atomic:
            self.plain_access(operation)
        elif not operation.reads:
            pointer, value = self.pointer(operation.location), self.constant(operation.writes)
            self.add(f"OpAtomicStore {pointer} {self.ordering(operation)} {value}")
        else:
            mask = self.wait(operation) if operation.awaits else self.atomic_read(operation)[1]
            indices = f"{self.constant(0)} {self.constant(step)}"
            word = self.result(f"OpAccessChain %in_buffer %record {indices}")
            self.add(f"OpStore {word} {mask}")

    def stretch(self, thread, steps):
        body, end = itertools.islice(self.names, 2)
        if thread:
            mine = self.result(f"OpIEqual %bool %me {self.constant(global_index(thread))}")
            self.add(f"OpSelectionMerge {end} None", f"OpBranchConditional {mine} {body} {end}")
            self.add(f"{body} = OpLabel")
        for step, operation in steps:
            self.operation(step, operation)
        if thread:
            self.add(f"OpBranch {end}", f"{end} = OpLabel")


def assemble(program):
    writer = Writer()
    for thread, steps in itertools.groupby(enumerate(program), lambda step: step[1].thread):
        writer.stretch(thread, steps)
    constants = [f"%c{value} = OpConstant %uint {value}" for value in sorted(writer.constants)]
    lines = [DECLARATIONS, *constants, START, *writer.lines, "OpReturn", "OpFunctionEnd"]
    return spirv.assemble("\n".join(lines))


def threads_of(program):
    return sorted({operation.thread for operation in program} - {None})


def events_of(program, values_seen):
    """`values_seen` has a list for each step, since a wait reads several times.

    The other invocations only pass barriers, which gives no order that these threads lack.
    """
    events = []
    for step, operation in enumerate(program):
        if operation.thread is None:
            events += [Event(thread, operation, step) for thread in threads_of(program)]
            continue
        # A comparison that fails is a relaxed read.
        failure = replace(operation, writes=None, acquire=False, release=False, classes=frozenset())
        for seen in values_seen[step] or [None]:
            fails = operation.writes and operation.awaits and seen != operation.awaits
            events.append(Event(operation.thread, failure if fails else operation, step, seen))
    return events


def run(program):
    """The engine's findings, and the events of the execution that it took."""
    resources = {
        (0, 0): np.zeros(SLOTS, "u4"),
        (0, 1): np.zeros(len(program), "u4"),
        (0, 2): np.zeros((SLOTS, 1), "u4"),
    }
    groups = threads_of(program)[-1].workgroup + 1
    options = {"subgroup_size": SUBGROUP_SIZE, "check": "report"}
    result = spirv.run(assemble(program), resources, groups, **options)
    values_seen = [[n for n in range(32) if mask >> n & 1] for mask in result[0, 1].tolist()]
    return result.problems, events_of(program, values_seen)
