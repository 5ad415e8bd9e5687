"""Each step of the reducer alone. A `*` marks the instructions that it is offered."""

import pytest
import spirv_tools
from marked import lines_of, texts_of

import spirv
from spirv._spirv import Draft

REMOVE, SKIP, TAKE_FIRST, TAKE_LAST, JOIN, MAKE_ONE = range(6)
CHOICES = "globals: %bool = OpTypeBool %if = OpUndef %bool %int = OpTypeInt 32 0 %n = OpUndef %int"
UNDEFINED = "[+ %what = OpUndef %float +]"
GONE = "[- %a -] [+ %what +]"
LOOP = """main: OpBranch %head %head = OpLabel {merge} %body = OpLabel {body}
    %next = OpLabel {back} %end = OpLabel"""
STEPS = {
    "a value gets one stand-in": (REMOVE, f"""notes: [- OpName %a "a" -] globals: {UNDEFINED}
        main: [- *%a = OpFNegate %float %half *%c = OpFNegate %float %half -]
        %b = OpFAdd %float {GONE} [- %c -] [+ %what +]"""),
    "an OpUndef that is there stands in": (REMOVE, f"""globals: *%what = OpUndef %float
        main: [- *%a = OpFNegate %float %half -] OpStore %out {GONE} OpStore %out %what"""),
    "a user goes before its operands are looked at": (REMOVE, """listed: [- %v -]
        notes: [- OpDecorate %v Location 1 -] OpDecorate %g Flat %g = OpDecorationGroup
        [- OpGroupDecorate %g %v -] globals: [- *%v = OpVariable %Out Output -]
        main: [- *%p = OpAccessChain %Out %v *OpStore %p %half -]"""),
    "what has no stand-in stays while it is used": (REMOVE, """listed: %v
        globals: *%v = OpVariable %Out Output *%one = OpConstant %float 1 *%bool = OpTypeBool
        %yes = OpConstantTrue %bool main: *%p = OpAccessChain %Out %v OpStore %p %one"""),
    "a composite or a computed constant has one": (REMOVE, """globals: %int = OpTypeInt 32 0
        %one = OpConstant %int 1 %S = OpTypeStruct %int [- *%s = OpConstantComposite %S %one
        *%a = OpSpecConstantOp %int Not %one -] [+ %some = OpUndef %S %what = OpUndef %int +]
        main: %b = OpCopyObject %S [- %s -] [+ %some +] %c = OpNot %int [- %a -] [+ %what +]"""),
    "a function goes once nothing calls it": (REMOVE, """globals: %T = OpTypeFunction %void %float
        main: [- *%a = OpFunctionCall %void %f %half -]
        functions: *%f = OpFunction %void None %T *%x = OpFunctionParameter %float *%f0 = OpLabel
        *OpReturn *OpFunctionEnd [- *%g = OpFunction %void None %action %g0 = OpLabel OpReturn
        OpFunctionEnd -] %h = OpFunction %void None %action %h0 = OpLabel OpReturn
        OpFunctionEnd"""),
    "ones stand in, and are shared": (MAKE_ONE, """globals: %V = OpTypeVector %float 2
        %one = OpConstant %float 1 %what = OpUndef %V [+ %ones = OpConstantComposite %V %one %one +]
        main: [- *%a = OpFNegate %V %what *%c = OpFNegate %float %half -]
        %b = OpVectorTimesScalar %V [- %a %c -] [+ %ones %one +] *%unused = OpFNegate %V %b"""),
    "a selection is skipped": (SKIP, f"""{CHOICES} {UNDEFINED}
        main: [- OpSelectionMerge %end None *OpBranchConditional %if %x %y %x = OpLabel
        OpBranch %end %y = OpLabel OpBranch %end -] [+ OpBranch %end +] %end = OpLabel
        [- %a = OpPhi %float %half %x %half %y -] OpStore %out {GONE}
        OpSelectionMerge %z None OpSwitch %n %z %z = OpLabel *OpBranch %last %last = OpLabel"""),
    "a phi keeps the way that is left": (SKIP, f"""{CHOICES}
        main: [- OpSelectionMerge %end None *OpBranchConditional %if %x %end %x = OpLabel -]
        OpBranch %end %end = OpLabel %a = OpPhi %float [- %half %x -] %half %start"""),
    "a loop is skipped": (SKIP, f"""{CHOICES} main: OpBranch %head %head = OpLabel
        %a = OpPhi %float %half %start [- %a %next OpLoopMerge %end %next None
        *OpBranchConditional %if %next %end %next = OpLabel OpBranch %head -] [+ OpBranch %end +]
        %end = OpLabel"""),
    "the first way": (TAKE_FIRST, f"""{CHOICES}
        main: [- OpSelectionMerge %end None *OpBranchConditional %if %x %y -] [+ OpBranch %x +]
        %x = OpLabel *OpBranch %end [- %y = OpLabel OpBranch %end -] %end = OpLabel
        %a = OpPhi %float %half %x [- %half %y -]"""),
    "the last way": (TAKE_LAST, f"""{CHOICES} main: [- OpSelectionMerge %end None
        *OpSwitch %n %end 1 %x 2 %y %x = OpLabel OpBranch %end -] [+ OpBranch %y +] %y = OpLabel
        OpBranch %end %end = OpLabel %a = OpPhi %float [- %half %start %half %x -] %half %y"""),
    "a phi counts a parent once": (TAKE_LAST, f"""{CHOICES} main: OpSelectionMerge %end None
        OpSwitch %n %end 1 %end %end = OpLabel %a = OpPhi %float %half %start"""),
    "a merge block that nothing reaches stays": (TAKE_LAST, f"""{CHOICES}
        main: OpSelectionMerge %end None OpBranchConditional %if %x %y %x = OpLabel OpKill
        %y = OpLabel OpKill %end = OpLabel"""),
    "a loop runs once": (TAKE_FIRST, CHOICES + " " + LOOP.format(
        merge="[- OpLoopMerge %end %next None -] *OpBranch %body",
        body="[- OpBranchConditional %if %next %end -] [+ OpBranch %next +]",
        back="OpBranch [- %head -] [+ %end +]",
    )),
    "a loop with its test in its header runs once": (TAKE_FIRST, CHOICES + " " + LOOP.format(
        merge="[- OpLoopMerge %end %next None *OpBranchConditional %if %end %body -]"
        "[+ OpBranch %body +]",
        body="OpBranch %next",
        back="[- OpBranchConditional %if %head %end -] [+ OpBranch %end +]",
    )),
    "a loop of one block runs once": (TAKE_FIRST, f"""{CHOICES} main: OpBranch %head
        %head = OpLabel [- OpLoopMerge %end %head None *OpBranchConditional %if %end %head -]
        [+ OpBranch %end +] %end = OpLabel"""),
    "a loop that isn't offered stays": (TAKE_FIRST, CHOICES + " " + LOOP.format(
        merge="OpLoopMerge %end %next None OpBranch %body",
        body="OpBranchConditional %if %next %end",
        back="*OpBranch %head",
    )),
    "a loop has no last way": (TAKE_LAST, CHOICES + " " + LOOP.format(
        merge="OpLoopMerge %end %next None *OpBranchConditional %if %body %end",
        body="OpBranch %next",
        back="OpBranch %head",
    )),
    "blocks are joined": (JOIN, f"""{CHOICES} main: [- *OpBranch %x %x = OpLabel -] OpNop
        [- *OpBranch %y %y = OpLabel -] *OpBranch %z %z = OpLabel
        %a = OpPhi %float %half [- %y -] [+ %start +] OpBranch %last %last = OpLabel"""),
    "no block is joined to one that others name or reach": (JOIN, CHOICES + " " + LOOP.format(
        merge="OpLoopMerge %end %next None *OpBranch %body",
        body="*OpBranch %next",
        back="*OpBranchConditional %if %head %end",
    ).replace("main: Op", "main: *Op")),
    "only neighbours are joined": (JOIN, f"""{CHOICES} main: OpSelectionMerge %end None
        *OpBranchConditional %if %x %y %x = OpLabel *OpBranch %z %y = OpLabel OpKill
        %z = OpLabel *OpBranch %end %end = OpLabel"""),
}  # fmt: skip


def offered(text):
    """A byte for each instruction."""
    marks = text.replace("*", 'OpSourceExtension "*" ')
    chosen, is_marked = bytearray(), False
    for instruction in spirv.assemble(marks):
        if instruction.opname != "OpSourceExtension":
            chosen.append(is_marked)
        is_marked = instruction.opname == "OpSourceExtension"
    return bytes(chosen)


@pytest.mark.parametrize("name", STEPS)
def test_a_step(name):
    how, case = STEPS[name]
    texts = texts_of(case)
    before, after = (spirv.assemble(text.replace("*", "")) for text in texts)
    draft = Draft(before)
    draft.reduce(how, offered(texts[0]))
    assert lines_of(spirv.Module(draft.build())) == lines_of(after)
    assert spirv_tools.complaints([before, after]) == ["", ""]


@pytest.mark.parametrize(("how", "surplus"), [(MAKE_ONE + 1, 0), (REMOVE, 1), (REMOVE, -1)])
def test_no_such_step(how, surplus, lighting):
    with pytest.raises(spirv.Error, match="no such reduction"):
        Draft(lighting).reduce(how, bytes(len(lighting) + surplus))
