"""libSPIRV-Tools in process, through ctypes."""

import ctypes as c
import functools
import hashlib
import marshal
import re
import subprocess
import sys
from pathlib import Path

import reference

FRIENDLY_NAMES, INDENT = 0x40, 0x08


class Operand(c.Structure):
    _fields_ = (
        *(("offset", c.c_uint16), ("words", c.c_uint16), ("type", c.c_int)),
        *(("number_kind", c.c_int), ("width", c.c_uint32), ("encoding", c.c_int)),
    )


class Parsed(c.Structure):
    _fields_ = (
        *(("words", c.POINTER(c.c_uint32)), ("count", c.c_uint16), ("opcode", c.c_uint16)),
        *(("set", c.c_int), ("type_id", c.c_uint32), ("result_id", c.c_uint32)),
        *(("operands", c.POINTER(Operand)), ("operand_count", c.c_uint16)),
    )


class Span(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t))


CALLBACK = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Parsed))


@functools.cache
def _tools():
    library = reference.library("libSPIRV-Tools-shared.so")
    environment = c.c_int()
    library.spvParseTargetEnv(b"spv1.6", c.byref(environment))
    library.spvContextCreate.restype = c.c_void_p
    return library, c.c_void_p(library.spvContextCreate(environment))


@functools.cache
def operand_types():
    """The names of spv_operand_type_t, by value."""
    prefix = Path(reference.tool("spirv-dis")).resolve().parent.parent
    header = (prefix / "include/spirv-tools/libspirv.h").read_text()
    return re.findall(r"^  SPV_OPERAND_TYPE_(\w+)(?: = 0)?,", header, re.MULTILINE)


def parse(binary, on_instruction=None):
    """Whether spvBinaryParse accepts the binary."""
    library, context = _tools()
    callback = on_instruction and CALLBACK(lambda _, parsed: on_instruction(parsed[0]) or 0)
    words = c.c_size_t(len(binary) // 4)
    return library.spvBinaryParse(context, None, binary, words, None, callback, None) == 0


def to_text(binary, options=FRIENDLY_NAMES | INDENT):
    library, context = _tools()
    text, words = c.POINTER(Span)(), c.c_size_t(len(binary) // 4)
    if library.spvBinaryToText(context, binary, words, options, c.byref(text), None):
        return None
    result = c.string_at(text[0].data, text[0].size)
    library.spvTextDestroy(text)
    return result


def to_binary(text):
    library, context = _tools()
    binary = c.POINTER(Span)()
    if library.spvTextToBinary(context, text, c.c_size_t(len(text)), c.byref(binary), None):
        return None
    result = c.string_at(binary[0].data, binary[0].size * 4)
    library.spvBinaryDestroy(binary)
    return result


def validate(binary):
    """spvValidateBinary's verdict. It aborts on some incomplete modules, so this is for timing."""
    library, context = _tools()
    return library.spvValidateBinary(context, binary, c.c_size_t(len(binary) // 4), None) == 0


_VALIDATOR = """
import ctypes as c, marshal, sys
library, environment = c.CDLL(sys.argv[1]), c.c_int()
library.spvParseTargetEnv(sys.argv[2].encode(), c.byref(environment))
library.spvContextCreate.restype = library.spvValidatorOptionsCreate.restype = c.c_void_p
context = c.c_void_p(library.spvContextCreate(environment))
options = c.c_void_p(library.spvValidatorOptionsCreate())
for option in sys.argv[3:]:
    getattr(library, "spvValidatorOptionsSet" + option)(options, True)
for binary in marshal.loads(sys.stdin.buffer.read()):
    found = c.POINTER(c.c_char_p)()  # a diagnostic has three words of position before its text
    words = (c.c_void_p * 2)(c.cast(binary, c.c_void_p), len(binary) // 4)
    failed = library.spvValidateWithOptions(context, options, words, c.byref(found))
    print(found[3].decode().splitlines()[0] if failed else "", flush=True)
"""
CRASH = "spirv-val crashes"


def complaints(modules, environment="spv1.6", options=()):
    """The first line of what spirv-val says of each module, or "". It suits large tables.

    One process judges them all, and another takes over wherever a module makes it abort.
    """
    binaries = list(map(bytes, modules))

    def ask():
        command, said = [sys.executable, "-S", "-c", _VALIDATOR, _tools()[0]._name], []
        command += [environment, *options]
        while rest := binaries[len(said) :]:
            done = subprocess.run(command, input=marshal.dumps(rest), capture_output=True)
            assert done.returncode <= 0, done.stderr
            said += done.stdout.decode().splitlines() + [CRASH] * (done.returncode < 0)
        return said

    request = "complaints", environment, *options, hashlib.sha256(b"".join(binaries)).hexdigest()
    return reference.answer("spirv-val", request, ask)
