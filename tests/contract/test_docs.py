"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest
import reference
from manual import PAGES, blocks, run_python

import spirv

# What a page's examples need, beyond the `test` extra.
TOOLS = {
    "testing.md": ["glslang", "spirv-val"],
    "notebooks.md": ["dot", "glslang"],
    "harnesses.md": ["glslang"],
    "memory-model.md": ["glslang"],
}


def commands(page):
    lines = (line for _, code in blocks(page, "sh") for line in code.splitlines())
    return [line for line in lines if line.startswith("spirv ")]


EXAMPLES = [page for page in PAGES if blocks(page, "python") or commands(page)]


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    for tool in TOOLS.get(page.name, ()):
        reference.tool(tool)
    for folder in ("tests/shaders", "shaders"):
        shutil.copytree(reference.SHADERS, tmp_path / folder)
    shutil.copy(reference.SHADERS / "lighting.frag.spv", tmp_path / "shader.spv")
    monkeypatch.chdir(tmp_path)
    for name, value in run_python(page).items():
        if name.startswith("test_"):
            value()
    for command in commands(page):
        reference.tool("spirv")
        shell = [reference.tool("bash"), "-o", "pipefail", "-c", command]
        result = subprocess.run(shell, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b""), command


def test_the_readme_quotes_its_shader_and_the_message(capsys, monkeypatch):
    ((_, source),), ((_, message),) = blocks(PAGES[0], "glsl"), blocks(PAGES[0], "text")
    assert source == (reference.SHADERS / "reverse.comp").read_text("utf-8")
    assert (
        spirv.load(reference.SHADERS / "reverse.comp.spv").sources["reverse.comp"].endswith(source)
    )
    monkeypatch.chdir(reference.ROOT)
    run_python(PAGES[0])
    printed = capsys.readouterr().out
    assert printed.startswith(message) and "race" not in printed.removeprefix(message)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}) |" not in readme] == []
