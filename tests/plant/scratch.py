"""A built copy of the checkout, in which one file at a time is changed and tested."""

import ast
import contextlib
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

from pytest import ExitCode

ROOT = Path(__file__).resolve().parents[2]
NOTES = ROOT / "build/plant"
COMPILER = ["ccache", "cc"] if shutil.which("ccache") else ["cc"]
FLAGS = ["-std=c11", "-O1", "-fPIC", "-DNDEBUG", "-fwrapv", "-fvisibility=hidden"]
FLAGS += ["-ffp-contract=off", "-Isrc/_spirv", "-isystem", sysconfig.get_path("include")]
# Slips that no compiler would let through are no test of the tests.
FLAGS += ["-Werror", "-Wreturn-type", "-Wuninitialized", "-Wno-maybe-uninitialized"]
SECONDS_FOR_A_TEST, SECONDS_FOR_ALL_TESTS = 30, 600
MOST_MEMORY = 8 << 30


def _live(statements):
    for statement in statements:
        condition = ast.unparse(statement.test) if isinstance(statement, ast.If) else ""
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_text or condition == "TYPE_CHECKING" or isinstance(statement, ast.Pass)):
            yield statement
        if isinstance(statement, ast.Raise | ast.Return | ast.Break | ast.Continue):
            return


def _python_code(text):
    """What a Python file does, without its docstrings, its annotations and what can't run."""
    tree = ast.parse(text)
    compile(tree, "", "exec")  # a stray `break` parses
    for node in ast.walk(tree):
        if isinstance(getattr(node, "body", None), list):
            node.body = list(_live(node.body))
        for field in {"annotation", "returns"} & set(node._fields):
            setattr(node, field, None)
    return ast.dump(tree)


def _is_other_python(before, after):
    try:
        return _python_code(after) != _python_code(before)
    except SyntaxError:
        return False


def _limit_process():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Scratch:
    def __init__(self, root):
        self.root, self.passing = root, set()
        unwanted = shutil.ignore_patterns(".*", "build", "dist", "__pycache__", "*.so")
        shutil.copytree(ROOT, root, ignore=unwanted, dirs_exist_ok=True)
        units = sorted(path.relative_to(root) for path in root.glob("src/_spirv/**/*.c"))
        self.objects = {unit: unit.with_suffix(".o") for unit in units}
        for unit, output in self.objects.items():
            self._compile(unit, output, "-MMD", check=True)
        self._link(self.objects)

    def _compile(self, unit, output, *flags, **keywords):
        command = [*COMPILER, *FLAGS, *flags, "-c", unit, "-o", output]
        return subprocess.run(command, cwd=self.root, **keywords).returncode == 0

    def _link(self, objects):
        command = ["cc", "-shared", *objects.values(), "-lm", "-o", "spirv/_spirv.so"]
        subprocess.run(command, cwd=self.root, check=True)

    def _read(self, path):
        return (self.root / path).read_bytes()

    def _rebuild(self, source):
        """Whether the changed file compiles, and to other code than before."""
        rebuilt = {
            unit: unit.with_suffix(".changed.o")
            for unit in self.objects
            if source.encode() in self._read(unit.with_suffix(".d"))
        }
        if not all(self._compile(*pair, capture_output=True) for pair in rebuilt.items()):
            return False
        if all(self._read(rebuilt[unit]) == self._read(self.objects[unit]) for unit in rebuilt):
            return False
        self._link(self.objects | rebuilt)
        return True

    @contextlib.contextmanager
    def planted(self, change):
        """Gives whether the change makes another program."""
        path, is_python = self.root / change.path, change.path.endswith(".py")
        before = path.read_text("utf-8")
        path.write_text(after := change.applied_to(before), "utf-8")
        differs = _is_other_python(before, after) if is_python else self._rebuild(change.path)
        self._forget_bytecode(path)
        yield differs
        path.write_text(before, "utf-8")
        self._forget_bytecode(path)
        if differs and not is_python:
            self._link(self.objects)

    @staticmethod
    def _forget_bytecode(path):
        """Python would miss a change that keeps the file's size and its second."""
        for cached in path.parent.glob(f"__pycache__/{path.stem}.*"):
            cached.unlink()

    def _pytest(self, tests, *options):
        command = [sys.executable, "-m", "pytest", "-xv", "--tb=line", "-p", "no:cacheprovider"]
        command += [*options, *tests]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, [self.root, self.root / "src"])),
            "PYTHONDONTWRITEBYTECODE": "",
            "SPIRV_TEST_CACHE": str(NOTES / "answers"),
        }
        with subprocess.Popen(
            command, cwd=self.root, env=environment, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, start_new_session=True, preexec_fn=_limit_process,
        ) as process:  # fmt: skip
            try:
                output, _ = process.communicate(timeout=SECONDS_FOR_ALL_TESTS)
            except BaseException as error:
                os.killpg(process.pid, signal.SIGKILL)
                if not isinstance(error, subprocess.TimeoutExpired):
                    raise
                output, _ = process.communicate()
        return process.returncode, output.decode(errors="replace")

    def require_passing(self, tests):
        """A failure shows nothing unless the same tests pass without the change."""
        if untried := [test for test in tests if test not in self.passing]:
            status, output = self._pytest(untried)
            if status not in (ExitCode.OK, ExitCode.NO_TESTS_COLLECTED):
                sys.exit(f"{output[-2000:]}\nThe tests fail without any change")
            print("Without a change:", output.splitlines()[-1].strip("= "), flush=True)
            self.passing.update(tests)

    def first_failure(self, tests):
        """The name of the test that fails, crashes or hangs, if any does."""
        limit = f"-ofaulthandler_timeout={SECONDS_FOR_A_TEST}"
        status, output = self._pytest(tests, limit, "-ofaulthandler_exit_on_timeout=true")
        started = re.findall(r"(?m)^tests/\S+::\w+", output) or ["an import"]
        return started[-1] if status else None
