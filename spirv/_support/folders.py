"""The files that folders and patterns stand for, and a bar for long work on them."""

from __future__ import annotations

import glob
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

OnError = Callable[[str, str], None]

_PROGRESS_DELAY = 2.0


def files_in(folder: str, suffixes: tuple[str, ...], on_error: OnError) -> list[str]:
    """At any depth, and sorted. Links to folders aren't followed, since they can form loops."""
    found = []
    for inner, _, names in os.walk(
        folder, onerror=lambda e: on_error(e.filename, e.strerror or "")
    ):
        prefix = os.path.join(inner, "")
        found += [prefix + name for name in names if name.lower().endswith(suffixes)]
    return sorted(found)


def expand(target: str, suffixes: tuple[str, ...], on_error: OnError) -> Iterator[str]:
    """The files of a folder or a pattern, or else the path itself."""
    if os.path.isdir(target):
        yield from files_in(target, suffixes, on_error)
    elif os.path.exists(target) or not any(wildcard in target for wildcard in "*?["):
        yield target
    else:
        matches = sorted(set(_matches(target)))
        if not matches:
            on_error(target, "no file matches the pattern")
        for match in matches:
            if not os.path.isdir(match):
                yield match
            elif "**" not in target:
                yield from files_in(match, suffixes, on_error)


def _matches(pattern: str) -> Iterator[str]:
    """As glob's, but `**` follows no link, as in a shell."""
    any_depth = re.search(r"(?<![^/\\])\*\*(?:[/\\]|\Z)", pattern)
    if any_depth is None:
        yield from glob.glob(pattern)
        return
    head, tail = pattern[: any_depth.start()], pattern[any_depth.end() :] or "*"
    for top in glob.glob(head) if head else [""]:
        for folder, inner, _ in os.walk(top or os.curdir):
            inner[:] = [name for name in inner if not name.startswith(".")]
            yield from _matches(os.path.join(glob.escape(folder if top else folder[2:]), tail))


@contextmanager
def progress_bar(
    total: int | None, unit: str, wanted: bool = True
) -> Iterator[Callable[[int], object]]:
    """Gives a function that advances a bar. That shows in a terminal or a notebook, with tqdm."""
    # A notebook's standard error is no terminal, but it shows a bar all the same.
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_seen = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted or not is_seen or not find_spec("tqdm"):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=_PROGRESS_DELAY, leave=False) as bar:
        yield bar.update


def is_below(path: str, folder: str) -> bool:
    """Whether a path lies inside a folder, at any depth, once links are followed."""
    inner, outer = (os.path.normcase(os.path.realpath(name)) for name in (path, folder))
    return inner != outer and inner.startswith(os.path.join(outer, ""))
