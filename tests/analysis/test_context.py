"""A module keeps its analyses. No question may change the answer to another."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import spirv

TEXT = """OpCapability Shader OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %first "first" %a OpEntryPoint GLCompute %second "second" %b
OpExecutionMode %first LocalSize 1 1 1 OpExecutionMode %second LocalSize 1 1 1
OpName %a "a" OpName %b "b" OpName %unreached "unreached"
%void = OpTypeVoid %int = OpTypeInt 32 1 %seven = OpConstant %int 7
%action = OpTypeFunction %void %source = OpTypeFunction %int %Private = OpTypePointer Private %int
%Shared = OpTypePointer Workgroup %int
%a = OpVariable %Shared Workgroup %b = OpVariable %Shared Workgroup
%c = OpVariable %Private Private %seven
%first = OpFunction %void None %action %1 = OpLabel OpStore %a %seven OpReturn OpFunctionEnd
%second = OpFunction %void None %action %2 = OpLabel OpBranch %3 %3 = OpLabel OpStore %b %seven
OpReturn OpFunctionEnd
%unreached = OpFunction %int None %source %4 = OpLabel %5 = OpLoad %int %c OpReturnValue %5
OpFunctionEnd"""
QUESTIONS = [
    (
        lambda m: [[v.name for v in e.variables] for e in spirv.reflect(m).entry_points],
        [["a"], ["b"]],
    ),
    (lambda m: [v.used for v in spirv.reflect(m).variables], [True, True]),
    (lambda m: np.asarray(spirv.call(m, "unreached")).item(), 7),
    (lambda m: [len(function.blocks) for function in m.functions], [1, 2, 1]),
    (spirv.verify, []),
]


def test_questions_in_any_order():
    for order in itertools.permutations(QUESTIONS):
        module = spirv.assemble(TEXT)
        assert [ask(module) for ask, _ in order] == [answer for _, answer in order]


def test_questions_from_threads_at_once():
    start = threading.Barrier(len(QUESTIONS))

    def together(ask, module):
        start.wait()
        return ask(module)

    with ThreadPoolExecutor(len(QUESTIONS)) as pool:
        for module in map(spirv.assemble, [TEXT] * 20):
            futures = [pool.submit(together, ask, module) for ask, _ in QUESTIONS]
            assert [future.result() for future in futures] == [answer for _, answer in QUESTIONS]
