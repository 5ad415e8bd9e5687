"""Small or regular inputs that would make a careless reader slow or large.

`python tests/support/extremes.py NAME` prints every operation's result on one, under the caps.
"""

import ctypes
import json
import os
import resource
import signal
import sys
import time

from operations import OPERATIONS, outcomes

import spirv

MEMORY_CAP, SECONDS_CAP = 10**9, 10
# ASan reserves terabytes, and is slow. Under it the inputs are smaller, and there are no caps.
SANITIZED = hasattr(ctypes.CDLL(None), "__asan_init")
MANY = 5_000 if SANITIZED else 100_000
OPENING = 'OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"\n'
BASICS = """%void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
    %true = OpConstantTrue %bool %t0 = OpTypeInt 32 0 %one = OpConstant %t0 1\n"""


def repeat(template, count=MANY):
    return "".join(template.format(n=n, last=n - 1) + "\n" for n in range(1, count + 1))


def shader(notes="", declarations="", body="", after="", header=""):
    main = f"%main = OpFunction %void None %signature %b0 = OpLabel {body} OpReturn OpFunctionEnd\n"
    text = f"{header}{OPENING}{notes}\n{BASICS}{declarations}\n{main}{after}"
    return spirv.assemble(text, preserve_ids=True, preserve_header=bool(header))


def buffer_of(type):
    return f"""%block = OpTypeStruct {type} %pointer = OpTypePointer StorageBuffer %block
        %buffer = OpVariable %pointer StorageBuffer\n"""


def huge_bound():
    return shader(header="; Bound: 4294967295\n")


def huge_ids():
    return shader(declarations="%4294967290 = OpTypeFloat 32\n" + buffer_of("%4294967290"))


def nested_types():
    arrays = repeat("%t{n} = OpTypeArray %t{last} %one")
    return shader(declarations=arrays + buffer_of(f"%t{MANY}"))


def nested_pointers():
    pointers = repeat("%t{n} = OpTypePointer PhysicalStorageBuffer %t{last}")
    return shader(declarations=pointers + buffer_of(f"%t{MANY}"))


def nested_blocks():
    branch = "OpSelectionMerge %end None OpBranchConditional %true %b{n} %end %b{n} = OpLabel"
    return shader(body=repeat(branch) + "OpBranch %end %end = OpLabel")


def doubling_structs():
    structs = repeat("%t{n} = OpTypeStruct %t{last} %t{last}", 200)
    return shader(declarations=structs + buffer_of("%t200") + "%null = OpConstantNull %t200")


def long_names():
    """Each of the many expansions of a member has its long name and semantic."""
    long, levels = "x" * 200_000, MANY.bit_length()
    notes = f'OpMemberName %t1 0 "{long}" OpMemberDecorateString %t1 1 UserSemantic "{long}"'
    structs = repeat("%t{n} = OpTypeStruct %t{last} %t{last}", levels - 1)
    output = f"%p = OpTypePointer Output %t{levels - 1} %output = OpVariable %p Output\n"
    notes = f'%output OpName %output "{long}" {notes}'  # it starts with the interface
    return shader(notes, structs + output + buffer_of(f"%t{levels - 1}"))


def chained_constants():
    chain = repeat("%c{n} = OpSpecConstantOp %t0 IAdd %c{last} %c{last}")
    array = f"%array = OpTypeArray %t0 %c{MANY}\n"
    return shader(declarations="%c0 = OpSpecConstant %t0 1\n" + chain + array + buffer_of("%array"))


def unknowable_lengths():
    count = MANY // 10
    first = "%zero = OpConstant %t0 0 %c0 = OpSpecConstantOp %t0 UDiv %one %zero\n"
    chain = repeat("%c{n} = OpSpecConstantOp %t0 Not %c{last}", count)
    arrays = repeat(f"%a{{n}} = OpTypeArray %t0 %c{count}", count)
    return shader(declarations=first + chain + arrays + buffer_of(repeat("%a{n}", count)))


def chained_calls():
    function = "%f{n} = OpFunction %void None %signature %l{n} = OpLabel "
    calls = repeat(
        function + "%r{n} = OpFunctionCall %void %f{last} OpReturn OpFunctionEnd", MANY // 4
    )
    return shader(
        body=f"%r = OpFunctionCall %void %f{MANY // 4}", after=calls.replace("%f0", "%main")
    )


def one_name():
    return shader(repeat('OpName %u{n} "same"'), repeat("%u{n} = OpUndef %t0"))


def million_uses():
    return shader(declarations=repeat("%s{n} = OpConstantComposite %t0" + " %one" * 20, MANY // 2))


CASES = [huge_bound, huge_ids, nested_types, nested_pointers, nested_blocks, doubling_structs]
CASES += [chained_constants, unknowable_lengths, chained_calls, one_name, million_uses, long_names]


def run(name):
    """Each operation's seconds, and its error or None. Passing a cap ends the process."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", PATH="")  # no thread pools, and no Graphviz
    binary, report = bytes(globals()[name]()), {}
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for operation in OPERATIONS:
        print(operation.__name__, file=sys.stderr)
        signal.setitimer(signal.ITIMER_PROF, 0 if SANITIZED else SECONDS_CAP)
        start = time.process_time()
        (result,) = outcomes(spirv.Module(binary), [lambda m, work=operation: work(m) and None])
        report[operation.__name__] = round(time.process_time() - start, 2), result or None
    return report


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1])))
