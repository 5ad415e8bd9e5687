"""Assertions on modules and pictures, for test harnesses. They need no particular test runner."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._diff.diff import diff
from .._module.loading import Source, load
from .._module.module import Module
from .._module.text import assemble, disassemble
from .._support import files
from .._text.assembling import assemble_words

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

__all__ = ["assemble_bytes", "assert_equivalent", "assert_golden", "assert_image", "filecheck"]

_UPDATE_VARIABLE = "SPIRV_UPDATE_GOLDEN"
_ADVICE = f"To write it, run pytest --spirv-update-golden, or set {_UPDATE_VARIABLE}=1."


def assemble_bytes(
    text: str | bytes,
    preserve_ids: bool = False,
    target_env: str | None = None,
    *,
    grammar: Grammar | None = None,
) -> bytes:
    """As `assemble`, but the bytes may be no module, as after raw words such as `!0x00000011`."""
    return assemble_words(text, "khronos", preserve_ids, False, target_env, grammar)


def assert_equivalent(
    actual: Source, expected: Source, ignore_debug: bool = False, *, ignore_order: bool = False
) -> None:
    """Fails, with the diff, unless the modules differ only in id numbering.

    The options are those of `diff`.
    """
    __tracebackhide__ = True
    if difference := diff(expected, actual, ignore_debug, ignore_order=ignore_order):
        raise AssertionError(f"the modules differ (- expected, + actual):\n{difference}")


def assert_golden(
    actual: Source,
    path: str | os.PathLike[str],
    ignore_debug: bool = False,
    update: bool | None = None,
) -> None:
    """Fails unless the module is equivalent to the one in a golden file.

    With `update`, a missing or different file is written: as a binary if it is named *.spv, and
    otherwise as assembly. By default that is on under `pytest --spirv-update-golden`, or if the
    environment has SPIRV_UPDATE_GOLDEN=1.
    """
    __tracebackhide__ = True
    module, path = load(actual), Path(path)
    try:
        difference = diff(_read_golden(path, module), module, ignore_debug)
        problem = f"differs (- golden, + actual):\n{difference}" if difference else ""
    except FileNotFoundError:
        problem = "doesn't exist.\n"
    except ValueError as error:
        problem = f"can't be read: {error}\n"
    if problem and not _updates(update):
        raise AssertionError(f"the golden file {path} {problem}{_ADVICE}")
    if problem:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(path, module if path.suffix == ".spv" else _golden_text(module))


def assert_image(
    actual: Any,
    path: str | os.PathLike[str],
    tolerance: float = 1 / 255,
    update: bool | None = None,
) -> None:
    """Fails if a channel of any pixel is further than `tolerance` from a golden .png or .npy.

    `actual` is an array of (height, width[, channels]), an image, or a result with one output.
    For a PNG it is first rounded as the file is, white is 1, and a NaN or an infinity always
    fails. A failure writes the actual picture and the difference beside the golden file.
    `update` is as in `assert_golden`. This needs NumPy, and Pillow for a PNG.
    """
    __tracebackhide__ = True
    from ._pictures import failure_of

    if failure := failure_of(actual, Path(path), tolerance, _updates(update), _ADVICE):
        raise AssertionError(failure)


def _updates(update: bool | None) -> bool:
    return os.environ.get(_UPDATE_VARIABLE) == "1" if update is None else update


def _golden_text(module: Module) -> bytes:
    text = disassemble(module)
    # The words of an OpUnknown are numbers, so the ids around it must keep theirs.
    return files.encode(disassemble(module, raw_ids=True) if "OpUnknown(" in text else text)


def _read_golden(path: Path, like: Module) -> Module:
    data = files.read_path(path)
    if data.removeprefix(b"\xef\xbb\xbf").startswith(b"; SPIR-V"):
        return assemble(data, preserve_ids=True, preserve_header=True, grammar=like.grammar)
    return load(data, grammar=like.grammar)


def filecheck(
    source: Source,
    checks: str | os.PathLike[str],
    prefix: str | Sequence[str] = "CHECK",
    **options: Any,
) -> None:
    """Fails unless the disassembly passes the `CHECK:` directives of a text or a file.

    `prefix` may be a list. The options go to `disassemble`. This needs the `filecheck` package.
    """
    __tracebackhide__ = True
    if find_spec("filecheck") is None:
        raise ImportError("CHECK directives need the filecheck package: pip install filecheck")
    prefixes = prefix if isinstance(prefix, str) else ",".join(prefix)
    is_text = isinstance(checks, str) and (":" in checks[2:] or not os.path.isfile(checks))
    directives = str(checks) if is_text else files.decode(files.read_path(checks))
    with tempfile.TemporaryDirectory() as folder:
        check_file, input_file = Path(folder, "checks"), Path(folder, "disassembly")
        check_file.write_text(directives, "utf-8", "backslashreplace", newline="")
        input_file.write_text(disassemble(source, **options), "utf-8", "backslashreplace")
        # A process of its own, because the package reports on the standard streams.
        command = [sys.executable, "-X", "utf8", "-m", "filecheck", "--check-prefixes", prefixes]
        command += ["--input-file", input_file.name, check_file.name]
        result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise AssertionError(f"filecheck failed:\n{result.stdout}{result.stderr}")
