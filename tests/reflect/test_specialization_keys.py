"""Whatever takes a specialization takes the same keys: SpecId numbers and names."""

import numpy as np
import pytest

import spirv

KERNEL = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint {stage} %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
OpName %count "{name}"
OpName %other "{other}"
OpName %data "data"
OpName %length "length"
OpDecorate %count SpecId {spec_id}
OpDecorate %other SpecId 9
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %Array ArrayStride 4
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding {spec_id}
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%signature = OpTypeFunction %void
%gives_uint = OpTypeFunction %uint
%zero = OpConstant %uint 0
%count = OpSpecConstant %uint 1
%other = OpSpecConstant %uint 2
%Array = OpTypeArray %uint %count
%Data = OpTypeStruct %Array
%to_data = OpTypePointer StorageBuffer %Data
%to_uint = OpTypePointer StorageBuffer %uint
%data = OpVariable %to_data StorageBuffer
%length = OpFunction %uint None %gives_uint
%start = OpLabel
OpReturnValue %count
OpFunctionEnd
%main = OpFunction %void None %signature
%entry = OpLabel
%first = OpAccessChain %to_uint %data %zero %zero
OpStore %first %count
OpReturn
OpFunctionEnd
"""
UNUSED = dict.fromkeys(range(100, 140), 0)


def kernel(name="N", other="M", spec_id=4, stage="GLCompute"):
    return spirv.assemble(KERNEL.format(name=name, other=other, spec_id=spec_id, stage=stage))


def count_in(module, values=None):
    return module.constant(module.find("OpSpecConstant")[0].result_id, values)


def edited(module, values):
    editor = spirv.Editor(module)
    editor.specialize(values)
    return count_in(editor.build())


def ran(module, values):
    result = spirv.run(module, {"data": np.zeros(8, "u4")}, specialization=values)
    return result["data"][0]


TAKERS = {
    "reflect": lambda m, values: spirv.reflect(m, values).bindings[0].size // 4,
    "pipeline": lambda m, values: lengths(spirv.pipeline(m, specialization=values))[0],
    "constant": count_in,
    "constant among many": lambda m, values: count_in(m, UNUSED | values),
    "specialize": edited,
    "run": ran,
    "call": lambda m, values: spirv.call(m, "length", specialization=values),
}


def lengths(pipeline):
    return [stage.entry.bindings[0].size // 4 for stage in pipeline._stages]


@pytest.fixture(params=TAKERS)
def count_with(request):
    return TAKERS[request.param]


def test_a_name_stands_for_its_spec_id(count_with):
    assert count_with(kernel(), {"N": 3}) == count_with(kernel(), {4: 3}) == 3
    assert count_with(kernel(), {"M": 3}) == 1
    assert count_with(kernel(), {4: 3, "N": 5}) == 5


def test_an_unknown_name_is_refused(count_with):
    with pytest.raises(spirv.Error, match=r"constant 'n'; it has 'N' \(4\), 'M' \(9\)"):
        count_with(kernel(), {"n": 3})


def test_a_name_of_two_spec_ids_is_refused(count_with):
    with pytest.raises(spirv.Error, match=r"several .* named 'N'; give a SpecId of \[4, 9\]"):
        count_with(kernel(other="N"), {"N": 3})
    assert count_with(kernel(other="N", spec_id=9), {"N": 3}) == 3


def test_a_name_is_looked_up_in_each_stage():
    def lengths_with(fragment):
        return lengths(spirv.pipeline(kernel(stage="Vertex"), fragment, specialization={"N": 3}))

    assert lengths_with(kernel(spec_id=5, stage="Fragment")) == [3, 3]
    assert lengths_with(kernel(name="K", stage="Fragment")) == [3, 1]


def test_the_editor_goes_by_its_edits_so_far():
    editor = spirv.Editor(kernel())
    editor.specialize({"M": 7}, freeze=True)
    with pytest.raises(spirv.Error, match=r"constant 'M'; it has 'N' \(4\)$"):
        editor.specialize({"M": 8})
