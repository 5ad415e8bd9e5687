"""The scripts of the Vulkan CTS."""

import functools
import re

import lavapipe
import pytest
import reference

from spirv._amber import shaders
from spirv._amber.playing import play

pytestmark = pytest.mark.thorough

# These scripts get the same result whichever way their faults turn out (model-labelled).
ALARMS = {
    "amber": {
        "copy_memory_variable_pointers": {"data race", "same-value store"},
        "release_acquire_atomic_payload": {"data race"},
        "unexecuted_oob_overflow": {"same-value store"},
        "unexecuted_oob_underflow": {"same-value store"},
        "zero_ext_block": {"same-value store"},
        "zero_ext_block_with_offset": {"same-value store"},
    },
    # Each fragment writes only one of two outputs.
    "amber-graphics": {"subgroup_reconverge_discard00": {"unwritten output"}},
}
COUNTS = {"amber": 203, "amber-graphics": 71}


@pytest.fixture(scope="module", autouse=True)
def compile_each_shader_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shaders, "compile", functools.cache(shaders.compile))
        yield


def rules_broken(folder, **keywords):
    reference.tool("glslang")
    paths = list((reference.data() / "corpus" / folder).rglob("*.amber"))
    assert len(paths) == COUNTS[folder]
    found = {path: play(path, **keywords).problems for path in paths}
    return {path.stem: {p.rule for p in problems} for path, problems in found.items() if problems}


@pytest.mark.parametrize("folder", COUNTS)
def test_all_pass(folder):
    assert rules_broken(folder, check=False) == {}


@pytest.mark.sanitized
@pytest.mark.parametrize("folder", COUNTS)
def test_with_checks_all_expectations_hold_and_each_alarm_is_a_real_fault(folder):
    assert rules_broken(folder) == ALARMS[folder]


# Lavapipe doesn't promise the reconvergence that some scripts ask for, but has it.
@pytest.mark.filterwarnings("ignore:the device lacks VK_KHR_shader_subgroup_uniform_control_flow")
def test_the_compute_scripts_pass_on_a_driver(capfd):
    lavapipe.require()
    assert rules_broken("amber", engine="vulkan") == {}
    # Some scripts leave their SPIR-V version to the CTS, and are invalid at the default of 1.0.
    messages = re.findall(r"Validation [\w ]+: \[ (\S+) \]", capfd.readouterr().err)
    assert set(messages) <= {"VUID-VkShaderModuleCreateInfo-pCode-08737"} and len(messages) <= 6
