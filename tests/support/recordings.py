"""What the reference tools answered for our own cases, so that tests run without the tools.

`python tests/support/recordings.py` refreshes them. It runs the tests with the tools and without
the outside files, so nothing of those can get into a recording.
"""

import ast
import functools
import hashlib
import lzma
import marshal
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hypothesis import currently_in_test_context

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests/data/recordings"


class NotRecorded(LookupError):
    pass


def _read(lines):
    return {key: answer for key, _, answer in (line.rstrip().partition(" ") for line in lines)}


@functools.cache
def _stored(tool):
    """A file has a line for each request: its hash, and the answer as a Python literal."""
    path = FOLDER / f"{tool}.xz"
    return _read(lzma.decompress(path.read_bytes()).decode().splitlines()) if path.exists() else {}


def _key(request):
    return hashlib.sha256(ascii(request).encode()).hexdigest()[:16]


def recall(tool, request):
    try:
        return ast.literal_eval(_stored(tool)[_key(request)])
    except KeyError:
        raise NotRecorded from None


def cached(tool, request, ask):
    """`ask()`, but only once if SPIRV_TEST_CACHE names a folder, as it does for tests/plant."""
    if not (folder := os.environ.get("SPIRV_TEST_CACHE")):
        return ask()
    path = Path(folder, tool, _key(request))
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(marshal.dumps(ask()))
        partial.replace(path)
    return marshal.loads(path.read_bytes())


def witness(tool, request, answer):
    """Takes a live answer: records it in a refresh, and else checks any recording against it."""
    key = _key(request)
    if folder := os.environ.get("SPIRV_RECORD"):
        # Hypothesis's examples change with its version, so those always need the tool.
        if not currently_in_test_context():
            with open(Path(folder, f"{tool} {os.getpid()}"), "a") as file:
                print(key, ascii(answer), file=file)
    elif os.environ.get("SPIRV_TEST_STRICT") and key in _stored(tool):
        assert _stored(tool)[key] == ascii(answer), f"a recording of {tool} is out of date"


def refresh(arguments):
    unwanted = ("SPIRV_TEST_DATA", "SPIRV_HEADERS", "SPIRV_TEST_STRICT")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    answers = {}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pytest", "-q", "-rfE", "-n", "auto", *arguments]
        status = subprocess.call(command, cwd=ROOT, env=environment | {"SPIRV_RECORD": folder})
        for path in Path(folder).iterdir():
            answers.setdefault(path.name.split()[0], {}).update(
                _read(path.read_text().splitlines())
            )
    FOLDER.mkdir(exist_ok=True)
    if status == 0 and not arguments:  # only a whole run shows what is no longer asked
        for path in FOLDER.iterdir():
            path.unlink()
    for tool, fresh in answers.items():
        # In order of answer, which puts like next to like and so compresses well.
        lines = sorted((_stored(tool) | fresh).items(), key=lambda pair: pair[::-1])
        text = "".join(f"{key} {answer}\n" for key, answer in lines)
        (FOLDER / f"{tool}.xz").write_bytes(lzma.compress(text.encode()))
    return status


if __name__ == "__main__":
    sys.exit(refresh(sys.argv[1:]))
