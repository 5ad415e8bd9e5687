"""A Pygments lexer for Khronos's assembly syntax."""

from __future__ import annotations

from pygments.lexer import RegexLexer, bygroups
from pygments.token import (
    Comment,
    Error,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Whitespace,
)


class SpirvLexer(RegexLexer):
    """SPIR-V assembly, as spirv-dis prints it."""

    name = "SPIR-V"
    aliases = ("spirv", "spvasm")
    filenames = ("*.spvasm",)

    tokens = {  # noqa: RUF012
        "root": [
            (r"\s+", Whitespace),
            (r";[^\n]*", Comment.Single),
            (r'"(?:[^"\\]|\\[\s\S])*+"', String.Double),
            (r'"[\s\S]*', Error),
            (r"(%\w+)(\s*+)(=)", bygroups(Name.Label, Whitespace, Operator)),
            (r"%\w+", Name.Variable),
            (r"Op[A-Z]\w*", Keyword),
            (r"!?[-+]?0[xX][0-9a-fA-F.]+(?:p[-+]?\d+)?", Number.Hex),
            (r"!?[-+]?\d++(?![\w.])", Number.Integer),
            (r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?!\w)", Number.Float),
            (r"\w+", Name.Constant),
            (r"[|=]", Operator),
            (r"[(),]", Punctuation),
        ]
    }
