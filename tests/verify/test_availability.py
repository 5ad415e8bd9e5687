"""`verify` and `requirements` agree on what is available, and spirv-val agrees with them."""

import itertools

import pytest
import spirv_tools
from slips import with_version

import spirv
from spirv import Capability

VERSIONS = [(1, minor) for minor in range(7)]


def module(version, capabilities="", extensions="", declarations="", body="", imports=""):
    text = f"""OpCapability Linkage OpCapability Shader
        {" ".join(f"OpCapability {name}" for name in capabilities.split())}
        {" ".join(f'OpExtension "{name}"' for name in extensions.split())}
        {imports} OpMemoryModel Logical GLSL450 {declarations}
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool
        %uint = OpTypeInt 32 0 %three = OpConstant %uint 3 %float = OpTypeFloat 32
        %In = OpTypePointer Input %float %in = OpVariable %In Input
        %f = OpFunction %void None %action %start = OpLabel {body or "OpReturn"} OpFunctionEnd"""
    return with_version(spirv.assemble(text), version)


def is_met(module):
    needs = module.requirements()
    return needs.version.value <= module.version and needs.extensions.keys() <= {*module.extensions}


def test_each_capability_in_each_version_with_each_of_its_extensions():
    grammar, cases = module((1, 0)).grammar, {}
    for capability in Capability:
        extensions = grammar.enumerant("Capability", capability).extensions
        for version, extension in itertools.product(VERSIONS, ("", *extensions)):
            cases[capability.name, version, extension] = module(version, capability.name, extension)
    complaints = spirv_tools.complaints(cases.values())
    for (case, built), complaint in zip(cases.items(), complaints, strict=True):
        problems = spirv.verify(built)
        assert bool(problems) == ("xtension" in complaint or "version" in complaint), case
        assert is_met(built) == (not problems), case


ELECT = "%r = OpGroupNonUniformElect %bool %three OpReturn"
DEMOTE = "OpDemoteToHelperInvocation OpReturn"
AMD_ADD = "%r = OpGroupIAddNonUniformAMD %uint %three Reduce %three OpReturn"
CENTROID = {
    "imports": '%glsl = OpExtInstImport "GLSL.std.450"',
    "body": "%r = OpExtInst %float %glsl InterpolateAtCentroid %in OpReturn",
}
TIME = {
    "capabilities": "Int64",
    "imports": '%amd = OpExtInstImport "SPV_AMD_gcn_shader"',
    "declarations": "%ulong = OpTypeInt 64 0",
    "body": "%r = OpExtInst %ulong %amd TimeAMD OpReturn",
}
# A module, its one problem, and what mends it.
CASES = [
    (
        {"version": (1, 3), "body": ELECT},
        "error: OpGroupNonUniformElect needs the capability GroupNonUniform [capabilities]",
        {"capabilities": "GroupNonUniform"},
    ),
    (
        {"version": (1, 2), "capabilities": "GroupNonUniform", "body": ELECT},
        "error: GroupNonUniform needs SPIR-V 1.3 [versions]",
        {"version": (1, 3)},
    ),
    *(
        (
            {"version": (1, 5), "capabilities": "DemoteToHelperInvocation", "body": DEMOTE},
            "error: DemoteToHelperInvocation needs the extension "
            "SPV_EXT_demote_to_helper_invocation [extensions]",
            cure,
        )
        for cure in ({"version": (1, 6)}, {"extensions": "SPV_EXT_demote_to_helper_invocation"})
    ),
    (
        {"version": (1, 5), "body": "OpTerminateInvocation"},
        "error: OpTerminateInvocation needs the extension SPV_KHR_terminate_invocation "
        "[extensions]",
        {"extensions": "SPV_KHR_terminate_invocation"},
    ),
    (
        {"version": (1, 3), "extensions": "SPV_KHR_multiview SPV_EXT_mesh_shader"},
        "error: SPV_EXT_mesh_shader needs SPIR-V 1.4 [versions]",
        {"version": (1, 4)},
    ),
    (
        {"version": (1, 4), "declarations": "OpDecorate %S BufferBlock %S = OpTypeStruct"},
        "error: BufferBlock is gone after SPIR-V 1.3 [versions]",
        {"version": (1, 3)},
    ),
    (
        {"version": (1, 0), "declarations": 'OpModuleProcessed "x"'},
        "error: OpModuleProcessed needs SPIR-V 1.1 [versions]",
        {"version": (1, 1)},
    ),
    (
        {"version": (1, 0), "declarations": "OpDecorate %in BuiltIn InvocationId"},
        "error: InvocationId needs the capability of one of: Geometry Tessellation [capabilities]",
        {"capabilities": "TessellationPointSize"},  # which implies the second
    ),
    (
        {"version": (1, 4), "body": "%r = OpLoad %float %in Volatile|NonPrivatePointer OpReturn"},
        "error: NonPrivatePointer needs the capability VulkanMemoryModel [capabilities]",
        {"body": "%r = OpLoad %float %in Volatile OpReturn"},
    ),
    (
        {"version": (1, 0), **CENTROID},
        "error: InterpolateAtCentroid needs the capability InterpolationFunction [capabilities]",
        {"capabilities": "InterpolationFunction"},
    ),
    (
        {"version": (1, 3), "body": AMD_ADD},
        "error: OpGroupIAddNonUniformAMD needs the capability Groups [capabilities]",
        {"extensions": "SPV_AMD_shader_ballot"},
    ),
    (
        {"version": (1, 3), "capabilities": "Groups GroupNonUniformBallot", "body": AMD_ADD},
        "warning: OpGroupIAddNonUniformAMD needs the extension SPV_AMD_shader_ballot [extensions]",
        {"extensions": "SPV_AMD_shader_ballot"},
    ),
    (
        {"version": (1, 0), **TIME},
        "warning: TimeAMD needs the extension SPV_AMD_gcn_shader [extensions]",
        {"extensions": "SPV_AMD_gcn_shader"},
    ),
    (
        {"version": (1, 5), "imports": '%set = OpExtInstImport "NonSemantic.Mine"'},
        "error: a non-semantic set needs the extension SPV_KHR_non_semantic_info [extensions]",
        {"version": (1, 6)},
    ),
]


@pytest.mark.parametrize(("faulty", "problem", "cure"), CASES, ids=[case[1] for case in CASES])
def test_what_is_missing_is_named(faulty, problem, cure):
    before, after = module(**faulty), module(**faulty | cure)
    assert str(spirv.verify(before)[0]).splitlines()[0] == problem
    assert spirv.verify(after) == [] and is_met(after)
    refused = list(map(bool, spirv_tools.complaints([before, after])))
    assert refused == [problem.startswith("error"), False]


@pytest.mark.parametrize("built_in", ["ClipDistance", "CullDistance", "PointSize"])
def test_some_built_ins_may_be_declared_without_their_capabilities(built_in):
    built = module((1, 0), declarations=f"OpDecorate %in BuiltIn {built_in}")
    assert (spirv.verify(built), spirv_tools.complaints([built])) == ([], [""])
    assert {c.name for c in built.requirements().capabilities} == {"Linkage", "Shader", "Matrix"}


def test_an_unknown_capability_may_imply_any_other():
    built = module((1, 3), "!60000", declarations="%long = OpTypeInt 64 1", body=ELECT)
    assert spirv.verify(built) == []


def test_a_conversion_keeps_the_version_that_an_extension_needs():
    built = module((1, 4), extensions="SPV_KHR_vulkan_memory_model")
    assert built.requirements().version.value == (1, 3)
    assert spirv.Editor(built, version=(1, 3)).build().version == (1, 3)
    with pytest.raises(spirv.Error, match=r"memory_model needs SPIR-V 1\.3"):
        spirv.Editor(built, version=(1, 2)).build()


def test_an_older_capability_brings_no_newer_opcode():
    """OpPtrDiff came in 1.4, for a capability that an extension had brought long before."""
    keywords = {
        "capabilities": "VariablePointers",
        "extensions": "SPV_KHR_variable_pointers",
        "body": "%r = OpPtrDiff %uint %in %in OpReturn",
    }
    assert module((1, 0), **keywords).requirements().version.value == (1, 4)
    assert [p.message for p in spirv.verify(module((1, 3), **keywords))] == [
        "OpPtrDiff needs SPIR-V 1.4"
    ]
    assert spirv.verify(module((1, 4), **keywords)) == []


def test_only_the_first_use_is_blamed():
    (problem,) = spirv.verify(
        module((1, 3), body=f"%s = OpGroupNonUniformElect %bool %three {ELECT}")
    )
    assert problem.instruction == problem.instruction.block.instructions[1]
