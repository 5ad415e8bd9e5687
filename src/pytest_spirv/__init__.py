"""The pytest plugin. It stands outside the package so that it never imports spirv unasked."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from spirv import Module

_MAX_LINES = 500


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--spirv-update-golden",
        action="store_true",
        help="write the files of spirv.testing's assert_golden and assert_image instead of failing",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--spirv-update-golden"):
        patch = pytest.MonkeyPatch()
        patch.setenv("SPIRV_UPDATE_GOLDEN", "1")
        config.add_cleanup(patch.undo)


@pytest.fixture(scope="session")
def spirv_compile() -> Callable[..., Module]:
    """`spirv.compile`, but a test that calls it is skipped if the compiler isn't installed."""
    import spirv

    def compile(*arguments: Any, **keywords: Any) -> Module:
        try:
            return spirv.compile(*arguments, **keywords)
        except spirv.Error as error:
            if isinstance(error, spirv.CompileError) or "wasn't found" not in str(error):
                raise
            pytest.skip(str(error))

    return compile


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    if op != "==" or "spirv._module.module" not in sys.modules:
        return None
    import spirv

    if not isinstance(left, spirv.Module) or not isinstance(right, spirv.Module):
        return None
    try:
        lines = str(spirv.diff(left, right)).splitlines()[2:_MAX_LINES]
    except spirv.Error as error:
        lines = [f"No diff: {error}"]
    same = (
        "They differ only in id numbering, bound or generator: see spirv.testing.assert_equivalent."
    )
    return ["the SPIR-V modules differ (- left, + right)", *(lines or [same])]
