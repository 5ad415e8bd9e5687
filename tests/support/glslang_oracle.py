"""glslang's own listing of any binary, from spv::Disassemble in libglslang.

That function ends the process on bad input, so this file also runs as a script, which forks for
each module.
"""

import ctypes as c
import os
import pickle
import subprocess
import sys
import tempfile

DISASSEMBLE = "_ZN3spv11DisassembleERSoRKSt6vectorIjSaIjEE"


def listings(binaries):
    """Each binary's listing, or None where glslang gives up."""
    import reference

    path = reference.library("libglslang.so")._name
    request = pickle.dumps([bytes(binary) for binary in binaries])
    command = [sys._base_executable, "-S", __file__, path]  # never a sanitized one: it forks slowly
    reply = subprocess.run(command, input=request, capture_output=True, check=True)
    return pickle.loads(reply.stdout)


def _disassemble(library, binary):
    words = c.create_string_buffer(binary, len(binary) + 64)  # glslang may read past the end
    start = c.addressof(words)
    vector = (c.c_void_p * 3)(start, start + len(binary), start + len(binary))
    cout = c.c_char.in_dll(library, "_ZSt4cout")
    library[DISASSEMBLE](c.byref(cout), vector)


def _serve(path):
    library = c.CDLL(path)
    binaries, texts = pickle.load(sys.stdin.buffer), []
    with os.fdopen(os.dup(1), "wb") as reply, tempfile.TemporaryFile(buffering=0) as output:
        os.dup2(output.fileno(), 1)
        # The first call builds glslang's tables, which the children then share.
        _disassemble(library, b"\x03\x02\x23\x07" + bytes(16))
        for binary in binaries:
            start = output.tell()
            if os.fork() == 0:
                _disassemble(library, binary)
                os._exit(0)
            failed = os.wait()[1]
            output.seek(start)
            text = output.readall().decode("utf-8", "surrogateescape")
            texts.append(None if failed else text)
        pickle.dump(texts, reply)


if __name__ == "__main__":
    _serve(sys.argv[1])
