import lavapipe
import pytest


@pytest.fixture(autouse=True)
def vk():
    return lavapipe.require()
