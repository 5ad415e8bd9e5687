import re
import signal

import pytest
import reference
from hypothesis import settings

import spirv

reference.prepare_validation_layer()
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """Any message of the validation layer fails a test, unless the test has read it itself."""
    report = yield
    printed = "".join(text for title, text in report.sections if title.endswith(call.when))
    if report.passed and (names := re.findall(r"Validation [\w ]+: \[ (\S+) \]", printed)):
        report.outcome, report.longrepr = "failed", f"the validation layer reports {set(names)}"
    return report


@pytest.fixture(scope="session", autouse=True)
def hearing_ctrl_c():
    """A background job starts with the signal ignored, and hands that on to its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpus():
    return reference.corpus()


@pytest.fixture
def lighting():
    return spirv.load(reference.SHADERS / "lighting.frag.spv")


@pytest.fixture
def case():
    """Loads one of tests/cases, through glslang if it is GLSL."""

    def load(name):
        path = reference.CASES / name
        return spirv.load(path if path.suffix == ".spvasm" else reference.compile_glsl(path))

    return load


@pytest.fixture
def without_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
