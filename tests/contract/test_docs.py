"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest
import reference
from manual import PAGES, blocks, run_python

# What a page's examples need, beyond the `test` extra.
TOOLS = {
    "testing.md": ["spirv-val"],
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
    run_python(page)
    for command in commands(page):
        reference.tool("spirv")
        shell = [reference.tool("bash"), "-o", "pipefail", "-c", command]
        result = subprocess.run(shell, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b""), command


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
