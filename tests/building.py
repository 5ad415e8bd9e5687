"""A compute shader built from nothing, for the editor's tests and the driver's."""

import spirv
from spirv import Op


def squaring_shader():
    """Sets values[i] to values[i] * values[i], in a uint buffer at set 0, binding 0."""
    e = spirv.Editor(version=(1, 3))
    e.add_capability("Shader")
    e.add(Op.OpMemoryModel, "Logical", "GLSL450")
    void, uint = e.declare(Op.OpTypeVoid), e.declare(Op.OpTypeInt, 32, 0)
    array = e.add(Op.OpTypeRuntimeArray, uint)
    block = e.add(Op.OpTypeStruct, array)

    def pointer(storage, type):
        return e.declare(Op.OpTypePointer, storage, type)

    data = e.add(Op.OpVariable, "StorageBuffer", type_id=pointer("StorageBuffer", block))
    uvec3 = e.declare(Op.OpTypeVector, uint, 3)
    invocation = e.add(Op.OpVariable, "Input", type_id=pointer("Input", uvec3))
    main = e.add(Op.OpFunction, "None", e.declare(Op.OpTypeFunction, void), type_id=void)
    e.add(Op.OpLabel)
    index = e.add(
        Op.OpCompositeExtract, e.add(Op.OpLoad, invocation, type_id=uvec3), 0, type_id=uint
    )
    slot = e.add(
        Op.OpAccessChain, data, e.constant(uint, 0), index, type_id=pointer("StorageBuffer", uint)
    )
    value = e.add(Op.OpLoad, slot, type_id=uint)
    e.add(Op.OpStore, slot, e.add(Op.OpIMul, value, value, type_id=uint))
    e.add(Op.OpReturn)
    e.add(Op.OpFunctionEnd)
    e.add(Op.OpEntryPoint, "GLCompute", main, "main", invocation)
    e.add_execution_mode("main", "LocalSize", 4, 1, 1)
    e.add(Op.OpMemberName, block, 0, "values")
    e.decorate(array, "ArrayStride", 4)
    e.decorate(block, "Block")
    e.decorate(block, "Offset", 0, member=0)
    e.decorate(data, "DescriptorSet", 0)
    e.decorate(data, "Binding", 0)
    e.decorate(invocation, "BuiltIn", "GlobalInvocationId")
    return e.build()
