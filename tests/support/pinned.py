"""The files that the built-in grammar is generated from."""

import reference


def grammar():
    return reference.data() / "grammar/2026-08"


def vendors():
    """The list of generators, which the grammar's folder lacks."""
    return reference.headers().parent / "spir-v.xml"
