"""What `remove_unused` must keep, each beside the like thing that it must remove."""

import pytest
import spirv_tools
from glsl import fragment
from marked import check, lines_of, texts_of

import spirv

PRIVATE = "%Private = OpTypePointer Private %float %kept = OpVariable %Private Private"
DEBUG = """head: %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
    notes: %text = OpString "a"
    globals: %uint = OpTypeInt 32 0 %one = OpConstant %uint 1 %n = OpConstant %uint 32
    %source = OpExtInst %void %set DebugSource %text
    %unit = OpExtInst %void %set DebugCompilationUnit %one %one %source %one
    %type = OpExtInst %void %set DebugTypeBasic %text %n %one %one"""
LOCAL_DEBUG = f"""{DEBUG} %empty = OpExtInst %void %set DebugExpression
    %told = OpExtInst %void %set DebugLocalVariable %text %type %source %one %one %unit %one"""


def function(name, body=""):
    return (
        f"%{name} = OpFunction %void None %action %{name}0 = OpLabel {body} OpReturn OpFunctionEnd"
    )


def call(name, result=None):
    return f"%{result or name}_call = OpFunctionCall %void %{name}"


CASES = {
    "a chain of pure instructions": """main: [- %a = OpFAdd %float %half %half
        %b = OpFMul %float %a %a -] %c = OpFNegate %float %half OpStore %out %c OpNop""",
    "types and constants": """globals: [- %int = OpTypeInt 32 0 %one = OpConstant %int 1
        %open = OpSpecConstant %int 1 %array = OpTypeArray %float %one -]""",
    "notes go with their targets": """notes: OpName %out "out" [- OpName %a "a"
        OpMemberName %S 0 "m" OpDecorate %a RelaxedPrecision -] OpDecorate %out Location 0
        globals: [- %S = OpTypeStruct %float -] main: [- %a = OpFNegate %float %half -]""",
    "an import and a string": """head: [- %glsl = OpExtInstImport "GLSL.std.450" -]
        notes: [- %a = OpString "a" -] %b = OpString "b"
        main: OpLine %b 1 1 [- %root = OpExtInst %float %glsl Sqrt %half -]""",
    "an input goes, and an output stays": """listed: [- %in -] %idle
        globals: [- %In = OpTypePointer Input %float %in = OpVariable %In Input -]
        %idle = OpVariable %Out Output [- %unlisted = OpVariable %Out Output -]""",
    "payloads stay": """head: OpCapability RayTracingKHR OpExtension "SPV_KHR_ray_tracing"
        globals: %Ray = OpTypePointer RayPayloadKHR %float %ray = OpVariable %Ray RayPayloadKHR
        %Data = OpTypePointer CallableDataKHR %float %data = OpVariable %Data CallableDataKHR""",
    "a local that is only written": """globals: %Local = OpTypePointer Function %float
        main: [- %a = OpVariable %Local Function -] %b = OpVariable %Local Function
        %c = OpVariable %Local Function [- OpStore %a %half -] OpStore %b %half
        OpStore %c %half Volatile %read = OpLoad %float %b OpStore %out %read""",
    "what is volatile by a group, as a whole or through a parameter": f"""listed: %kept %s
        notes: OpDecorate %g Volatile %g = OpDecorationGroup OpGroupDecorate %g %kept
        OpGroupMemberDecorate %g %S 0 globals: {PRIVATE} %S = OpTypeStruct %float
        %P = OpTypePointer Private %S %s = OpVariable %P Private
        %getter = OpTypeFunction %void %Private
        main: OpStore %kept %half %whole = OpLoad %S %s {call("get")} %kept
        functions: %get = OpFunction %void None %getter %from = OpFunctionParameter %Private
        %body = OpLabel %read = OpLoad %float %from OpReturn OpFunctionEnd""",
    "a store through a chain": """globals: %Local = OpTypePointer Function %float
        main: [- %a = OpVariable %Local Function -] %b = OpVariable %Local Function
        [- %p = OpAccessChain %Local %a %q = OpInBoundsAccessChain %Local %p OpStore %q %half -]
        %r = OpAccessChain %Local %b OpStore %r %half %read = OpLoad %float %b
        OpStore %out %read""",
    "a store through a parameter": f"""globals: %Local = OpTypePointer Function %float
        %setter = OpTypeFunction %void %Local %float
        main: %a = OpVariable %Local Function {call("set")} %a %half
        functions: %set = OpFunction %void None %setter %to = OpFunctionParameter %Local
        %idle = OpFunctionParameter %float %body = OpLabel OpStore %to %half OpReturn
        OpFunctionEnd""",
    "a private that is read keeps its callers' stores": f"""listed: %kept globals: {PRIVATE}
        main: {call("set")} %read = OpLoad %float %kept OpStore %out %read
        functions: [- {function("never", "OpStore %kept %half")} -]
        {function("set", "OpStore %kept %half")}""",
    "a private that is only written takes the calls with it": f"""listed: [- %kept -]
        globals: [- {PRIVATE} -] main: [- {call("set")} -]
        functions: [- {function("set", "OpStore %kept %half")} -]""",
    "each private has its stores": f"""listed: %kept [- %lost %last -]
        globals: {PRIVATE} [- %lost = OpVariable %Private Private
        %last = OpVariable %Private Private -] main: [- OpStore %lost %half -] OpStore %kept %half
        [- OpStore %last %half -] %read = OpLoad %float %kept OpStore %out %read""",
    "a call without effects, beside one with": f"""main: {call("a")} [- {call("x")} -]
        functions: {function("a", call("b"))} {function("c", call("d"))} {function("b", call("c"))}
        {function("d", "OpKill %end = OpLabel")}
        [- {function("x", call("y"))} {function("y")} -]""",
    "a call without effects": f"""main: [- {call("outer")} -]
        functions: [- {function("outer", call("inner"))} {function("inner")} -]""",
    "a call whose result is used": """globals: %source = OpTypeFunction %float
        main: [- %a = OpFunctionCall %float %get -] %b = OpFunctionCall %float %get OpStore %out %b
        functions: %get = OpFunction %float None %source %body = OpLabel OpReturnValue %half
        OpFunctionEnd""",
    "an export": f"""head: OpCapability Linkage notes: OpDecorate %f LinkageAttributes "f" Export
        functions: {function("f")} [- {function("g")} -]""",
    "the size of a workgroup": """notes: OpDecorate %size BuiltIn WorkgroupSize
        [- OpDecorate %in BuiltIn FragCoord OpDecorate %open SpecId 25 -]
        globals: %int = OpTypeInt 32 0 %one = OpConstant %int 1 %int3 = OpTypeVector %int 3
        %size = OpConstantComposite %int3 %one %one %one [- %open = OpSpecConstant %int 1
        %In = OpTypePointer Input %int %in = OpVariable %In Input -]""",
    "a group loses its dead targets, and goes with the last": """notes:
        OpDecorate %g RelaxedPrecision [- OpDecorate %h NoContraction -] %g = OpDecorationGroup
        [- %h = OpDecorationGroup -] OpGroupDecorate %g [- %a -] %out [- %b OpGroupDecorate %h %a -]
        main: [- %a = OpFNegate %float %half %b = OpFNegate %float %a -]""",
    "a group of members": """listed: %s notes: OpDecorate %g RelaxedPrecision
        %g = OpDecorationGroup OpGroupMemberDecorate %g [- %Dead 0 -] %S 1
        globals: [- %Dead = OpTypeStruct %float -] %S = OpTypeStruct %float %float
        %P = OpTypePointer Output %S %s = OpVariable %P Output""",
    "a forward pointer": """head: OpCapability PhysicalStorageBufferAddresses
        globals: [- OpTypeForwardPointer %P PhysicalStorageBuffer %S = OpTypeStruct %P
        %P = OpTypePointer PhysicalStorageBuffer %S -]""",
    "debug information of a global": f"""{DEBUG} [- {PRIVATE} %a = OpExtInst %void %set
        DebugGlobalVariable %text %type %source %one %one %unit %text %kept %one -]
        %b = OpExtInst %void %set DebugGlobalVariable %text %type %source %one %one %unit %text
        %out %one""",
    "debug information of a local": f"""{LOCAL_DEBUG} [- %Local = OpTypePointer Function %float -]
        main: [- %a = OpVariable %Local Function
        %b = OpExtInst %void %set DebugDeclare %told %a %empty %c = OpFNegate %float %half
        %d = OpExtInst %void %set DebugValue %told %c %empty -] %e = OpFNegate %float %half
        %f = OpExtInst %void %set DebugValue %told %e %empty OpStore %out %e
        functions:
        [- {function("dead", "%g = OpExtInst %void %set DebugValue %told %half %empty")} -]""",
}


@pytest.mark.parametrize("name", CASES)
def test_what_goes_and_what_stays(name):
    check(CASES[name], spirv.Editor.remove_unused)


EFFECTS = [
    "OpKill %after = OpLabel",
    "OpTerminateInvocation %after = OpLabel",
    "OpDemoteToHelperInvocation",
    "OpStore %out %half",
    "OpCopyMemory %out %out",
]


@pytest.mark.parametrize("depth", [1, 2, 40])
@pytest.mark.parametrize("effect", EFFECTS)
def test_a_call_stays_for_an_effect_at_any_depth(effect, depth):
    """The functions zigzag through the module, so that no one sweep follows all calls."""
    chain = [function(f"f{n}_", call(f"f{n + 1}_")) for n in range(1, depth)]
    chain.append(function(f"f{depth}_", effect))
    check(
        f"""head: OpCapability DemoteToHelperInvocation main: {call("f1_")} [- {call("idle")} -]
        functions: {" ".join(chain[::2] + chain[1::2])} [- {function("idle")} -]""",
        spirv.Editor.remove_unused,
    )


def test_a_long_chain_of_calls_without_effects_goes():
    chain = [function(f"f{n}_", call(f"f{n + 1}_")) for n in range(40)] + [function("f40_")]
    check(
        f"main: [- {call('f0_')} -] functions: [- {' '.join(chain)} -]", spirv.Editor.remove_unused
    )


def test_an_imported_function_may_do_anything():
    case = f"""head: OpCapability Linkage notes: OpDecorate %f LinkageAttributes "f" Import
        [- OpDecorate %g LinkageAttributes "g" Import -] main: {call("f")}
        globals: %f = OpFunction %void None %action OpFunctionEnd
        [- %g = OpFunction %void None %action OpFunctionEnd -]"""
    check(case, spirv.Editor.remove_unused)


@pytest.mark.parametrize(
    "case",
    [
        "globals: %int = OpTypeInt 32 0 [- %bool = OpTypeBool -] main: OpUnknown(60000, 2) 8",
        "globals: %stray = OpFNegate %float %half [- %bool = OpTypeBool -]",
        "main: OpStore %nowhere %half %r = OpFunctionCall %void %nobody",
    ],
)
def test_what_it_cant_understand_stays_with_all_that_it_may_use(case):
    check(case, spirv.Editor.remove_unused, is_valid=False)


def test_a_discard_in_a_callee_still_happens():
    module = fragment("cut(p.x); color = vec4(1);", "void cut(float x) { if (x > 1) discard; }")
    editor = spirv.Editor(module)
    editor.remove_unused()
    assert spirv.run(editor.build(), size=(2, 1)).outputs[0][0, :, 0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("case", "counts"),
    [
        ("globals: [+ %int = OpTypeInt 32 0 %one = OpConstant %int 1 +]", False),
        ('head: [+ %glsl = OpExtInstImport "GLSL.std.450" +]', False),
        ("globals: [+ %open = OpSpecConstant %float 1 +]", True),
        ("globals: [+ %idle = OpVariable %Out Output +]", True),
        ("main: [+ %a = OpFNegate %float %half +]", True),
        (f"functions: [+ {function('dead')} +]", True),
    ],
)
def test_a_fingerprint_ignores_only_unused_declarations(case, counts):
    without, with_it = map(spirv.assemble, texts_of(case))
    assert lines_of(without) != lines_of(with_it)
    assert (without.fingerprint() != with_it.fingerprint()) == counts


def test_a_graph_stays_whole(case):
    editor = spirv.Editor(module := case("graph_edit.spvasm"))
    editor.remove_unused()
    assert editor.build().count("OpGraph*") == module.count("OpGraph*") > 3
    assert spirv_tools.complaints([editor.build()]) == [""]


@pytest.mark.parametrize("qualifier", ["volatile", "coherent"])
@pytest.mark.parametrize(
    ("declarations", "read", "opcode"),
    [
        ("layout(binding = 0) buffer B { int a; @ int b[2]; };", "int x = a + b[1];", "OpLoad"),
        ("layout(binding = 0) @ buffer B { int a; } b[2];", "int x = b[1].a;", "OpLoad"),
        ("layout(binding = 0) buffer B { @ int a; }; int f() { return a; }", "f();", "OpLoad"),
        (
            "layout(buffer_reference) buffer R { @ int a; };",
            "R r = R(uint64_t(p.x)); int x = r.a;",
            "OpConvertUToPtr",
        ),
        ("layout(binding = 0, r32f) @ uniform image1D i;", "imageLoad(i, 0);", "OpImageRead"),
    ],
)
def test_a_read_of_volatile_memory_stays(declarations, read, opcode, qualifier):
    editor = spirv.Editor(fragment(read, declarations.replace("@", qualifier)))
    editor.remove_unused()
    assert editor.build().count(opcode) == (qualifier == "volatile")
