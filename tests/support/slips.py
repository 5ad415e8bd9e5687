"""Single slips in a module, as a faulty pass would make them."""

import struct

import spirv

KINDS = ("drop", "swap", "change an id")


def slip(module, kind, random):
    """A binary with one slip, and the instruction that it befell."""
    rows = [list(instruction.words) for instruction in module]
    at = random.randrange(len(rows) - 1)
    if kind == "drop":
        del rows[at]
    elif kind == "swap":
        rows[at : at + 2] = rows[at + 1], rows[at]
    else:
        ids = _ids_of(module[at])
        if not ids:
            return slip(module, kind, random)
        place = rows[at].index(random.choice(ids), 1)
        rows[at][place] = random.randrange(1, module.bound)
    words = [*module.words[:5], *(word for row in rows for word in row)]
    return struct.pack(f"<{len(words)}I", *words), module[at]


def _ids_of(instruction):
    operands = (instruction.type_id, instruction.result_id, *instruction.operands)
    return [operand for operand in operands if type(operand) is spirv.Id]


def with_version(module, version):
    """With another header, and nothing else converted or checked."""
    binary = bytearray(bytes(module))
    binary[5:7] = version[::-1]
    return spirv.Module(bytes(binary))
