"""Edited and built shaders on Mesa's lavapipe. The host code is that of docs/driver.md."""

from contextlib import chdir

import pytest
import reference
from manual import run_python

import spirv

PAGE = reference.ROOT / "docs" / "driver.md"


def require_lavapipe():
    try:
        vk = reference.package("vulkan")
    except OSError:
        reference.missing("the Vulkan loader isn't installed")
    try:
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(), None)
        adapters = vk.vkEnumeratePhysicalDevices(instance)
    except vk.VkError:
        reference.missing("no Vulkan driver works")
    kinds = [vk.vkGetPhysicalDeviceProperties(adapter).deviceType for adapter in adapters]
    vk.vkDestroyInstance(instance, None)
    if vk.VK_PHYSICAL_DEVICE_TYPE_CPU not in kinds:
        reference.missing("Mesa's lavapipe isn't installed")


@pytest.fixture(scope="module")
def page():
    """The variables that the page's blocks leave."""
    reference.package("numpy")
    require_lavapipe()
    with chdir(reference.ROOT):
        names = run_python(PAGE)
    yield names
    names["vk"].vkDestroyInstance(names["instance"], None)


def slots(module):
    return [(binding.set, binding.binding) for binding in spirv.reflect(module).bindings]


def test_a_specialized_and_rebound_shader(page):
    assert slots(page["scale"]) == [(1, 8)]
    assert page["scaled"].ravel().tolist() == [n * 10 + 0.5 for n in range(24)]


def test_a_shader_from_an_empty_editor(page):
    assert slots(page["square"]) == [(2, 3)]
    assert page["squared"].tolist() == [n * n for n in range(100, 116)]


@pytest.mark.parametrize(("values", "factor"), [({}, 2), ({5: -3}, -3)])
def test_a_frozen_stripped_and_renumbered_shader(page, values, factor):
    original = spirv.load(reference.SHADERS / "scale.comp.spv")
    editor = spirv.Editor(original)
    editor.specialize(values, freeze=True)
    editor.strip_debug()
    editor.renumber()
    data = page["np"].zeros((), spirv.reflect(original).bindings[0].dtype(count=8))
    data["offset"], data["values"]["value"] = 1, page["vectors"]
    result = page["run"](editor.build(), data, invocations=8)
    assert (result["values"]["value"] == page["vectors"] * factor + 1).all()
