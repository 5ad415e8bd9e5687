"""`spirv dis FILE` and `spirv as FILE`, with at most `-o OUT`, straight through the extension.

A build makes these calls by the thousand. Anything else about a call, a fault included, sends it
the usual way.
"""

from __future__ import annotations

import os
import sys

from .. import _spirv
from .._support import files
from .output import write_standard_output

_VERSION_COMMENT = b"; SPIR-V\n; Version: 1."


def run_plain_call(words: list[str]) -> bool:
    """False if it did nothing."""
    command, *rest = words or [""]
    output = "-" if command == "dis" else "out.spv"
    if len(rest) == 3 and "-o" in rest[:2]:
        at = rest.index("-o")
        output, rest = rest[at + 1], rest[:at] + rest[at + 2 :]
    if (
        command not in ("dis", "as")
        or len(rest) != 1
        or rest[0].startswith("-")
        or not os.path.isfile(rest[0])
    ):
        return False
    if output.startswith("-") and (output != "-" or sys.stdout is None or sys.stdout.isatty()):
        return False
    try:
        result = (_disassembled if command == "dis" else _assembled)(files.read_path(rest[0]))
    except _spirv.Error:
        return False
    if result is None:
        return False
    if output == "-":
        write_standard_output(result)
    else:
        files.write_atomically(output, result)
    return True


def _disassembled(data: bytes) -> bytes:
    return files.encode(
        _spirv.print_bytes(data, _spirv.PRINT_OPTIONS["HEADER"] | _spirv.PRINT_OPTIONS["INDENT"])
    )


def _assembled(data: bytes) -> bytes | None:
    """None unless the text has plain lines, and either spirv-dis's version comment or none."""
    minor = data[len(_VERSION_COMMENT) :][:2]
    if data.startswith(_VERSION_COMMENT) and b"0\n" <= minor <= b"6\n" and minor.endswith(b"\n"):
        version = 0x10000 | int(minor) << 8
    elif b"; Version:" not in data and data.isascii() and b"\r" not in data and b"\0" not in data:
        version = _spirv.builtin.version
    else:
        return None
    return bytes(_spirv.assemble(data, None, (version, 0, None, 0), False, False))
