"""The public names are pinned, typed and documented."""

import inspect
import re
from enum import Enum

import pytest
import reference

import spirv
from spirv.cli.parser import build_parser

GRAMMAR_KINDS = set(spirv.Grammar.default().kinds)
PUBLIC = {name: getattr(spirv, name) for name in spirv.__all__ if name not in GRAMMAR_KINDS}
PUBLIC |= {f"testing.{name}": getattr(spirv.testing, name) for name in spirv.testing.__all__}
CLASSES = {n: c for n, c in PUBLIC.items() if isinstance(c, type) and not issubclass(c, Enum)}


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("spirv")]
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    return sorted(name for name in names if not name.startswith("_"))


def parameters(function):
    signature = inspect.signature(function)
    empty = inspect.Parameter.empty
    plain = [p.replace(annotation=empty) for p in signature.parameters.values() if p.name != "self"]
    return str(inspect.Signature(plain))


def surface():
    for name, value in PUBLIC.items():
        yield name + parameters(value) if inspect.isroutine(value) or name == "Editor" else name
    for name, cls in CLASSES.items():
        for member in members(cls):
            value = getattr(cls, member, None)
            yield f"{name}.{member}{parameters(value) if inspect.isfunction(value) else ''}"
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        yield " ".join(["spirv", name, *sorted(command._option_string_actions)])


def test_public_names_are_pinned():
    """A line of the file may be added, or gain an optional parameter. None may go."""
    pinned = (reference.TESTS / "public_names.txt").read_text().splitlines()
    assert sorted(surface()) == pinned


def test_every_name_has_a_type():
    package = reference.ROOT / "spirv"
    stubs = (package / "__init__.pyi").read_text() + (package / "enums.pyi").read_text()
    declared = re.findall(r" as (\w+)$|^(\w+):|^class (\w+)", stubs, re.M)
    assert {"".join(parts) for parts in declared} == {*spirv.__all__, "testing", "__version__"}


def test_every_name_has_a_docstring():
    """A plain attribute is described by its class."""
    described = {name: value for name, value in PUBLIC.items() if callable(value)}
    for name, cls in CLASSES.items():
        fields = [*getattr(cls, "_fields", ()), *getattr(cls, "__dataclass_fields__", ())]
        for member in set(members(cls)) - {*fields, *getattr(cls, "__slots__", ())}:
            value = inspect.getattr_static(cls, member, None)
            if hasattr(value, "__get__"):
                described[f"{name}.{member}"] = value
    # A dataclass without one gets its signature.
    assert [n for n, v in described.items() if (v.__doc__ or f"{n}(").startswith(f"{n}(")] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_reference_lists(name):
    page = (reference.ROOT / "docs/api.md").read_text("utf-8")
    row, *_ = re.findall(rf"^\| `{name}[`(].*", page, re.M)
    expected = members(CLASSES[name]) if name in CLASSES else []
    if "those of a `Layout`" in row:
        expected = sorted(set(expected) - set(members(spirv.Layout)))
    assert [member for member in expected if not re.search(rf"`{member}[`(]", row)] == []
