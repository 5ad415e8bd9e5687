"""A made-up extension, for tests of grammars that are loaded at run time."""

FRAGMENT = {
    "instructions": [
        {
            "opname": "OpBlendACME",
            "opcode": 60000,
            "capabilities": ["BlendACME"],
            "operands": [
                {"kind": kind} for kind in ("IdResultType", "IdResult", "IdRef", "BlendModeACME")
            ],
        }
    ],
    "operand_kinds": [
        {
            "category": "ValueEnum",
            "kind": "Capability",
            "enumerants": [{"enumerant": "BlendACME", "value": 60000}],
        },
        {
            "category": "BitEnum",
            "kind": "BlendModeACME",
            "enumerants": [
                {"enumerant": "Soft", "value": "0x1"},
                {"enumerant": "Masked", "value": "0x2", "parameters": [{"kind": "IdRef"}]},
            ],
        },
    ],
}
TEXT = "OpCapability BlendACME\n%10 = OpUndef %9\n%11 = OpBlendACME %9 %10 Soft|Masked %10\n"
