"""The modules that spirv-val accepts, from the corpus, the listings and our own cases."""

import functools

import reference
import spirv_tools

import spirv


@functools.cache
def modules():
    """By name."""
    binaries = dict(reference.corpus())
    for path in sorted((reference.data() / "corpus/listings").iterdir()):
        binaries[f"listings/{path.name}"] = bytes(spirv.load(path))
    pairs = zip(binaries.items(), spirv_tools.complaints(binaries.values()), strict=True)
    return {name: spirv.load(binary) for (name, binary), complaint in pairs if not complaint}


def failures(check, named=None):
    """What `check(module)` says or raises, for every module of which it says anything."""
    found = {}
    for name, module in (modules() if named is None else named).items():
        try:
            if verdict := check(module):
                found[name] = verdict
        except spirv.Error as error:
            found[name] = str(error)
    return found
