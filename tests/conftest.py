import pytest
import reference
from hypothesis import settings

import spirv

reference.prepare_validation_layer()
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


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
