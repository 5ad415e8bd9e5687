"""The example notebooks, run in a real kernel."""

import json
import re

import pytest
import reference
from notebooks import EXAMPLES, run

import spirv


def shown(notebook, cell_id, kind="text/html"):
    ((output,),) = [cell.outputs for cell in notebook.cells if cell.id == cell_id]
    return output.data.get(kind)


def words(markup):
    return " ".join(re.sub(r"<style.*?</style>|<[^>]*>", " ", markup, flags=re.S).split())


@pytest.fixture(scope="module")
def tour():
    reference.package("numpy")
    reference.tool("dot")
    return run("tour.ipynb")


@pytest.fixture
def plotting():
    reference.package("pandas")
    reference.package("matplotlib")


@pytest.mark.parametrize("name", ["tour.ipynb", "folder.ipynb", "nan.ipynb"])
def test_notebooks_are_stored_without_outputs(name):
    cells = json.loads((EXAMPLES / name).read_text("utf-8"))["cells"]
    assert cells
    assert not any(cell.get("outputs") or cell["metadata"] for cell in cells)


@pytest.mark.parametrize(
    ("cell_id", "expected"),
    [
        ("module", "1 0 COMBINED_IMAGE_SAMPLER 1 albedo sampler2D"),
        ("instructions", "; lighting.frag:26 return pow("),
        ("find", "; lighting.frag:39 color = texture("),
        ("function", "loop 4 instructions"),
        ("calls", "Call graph main calls falloff"),
        ("reflection", "0 LIGHT_COUNT int 4"),
        ("block", "0 offset padding 16 values[0]"),
        ("diff", "OpSpecConstant %int 4 +&nbsp; %LIGHT_COUNT = OpSpecConstant %int 8"),
        ("grammar", "Capabilities RayQueryKHR Extensions SPV_KHR_ray_query"),
        ("magic", "main GLCompute 8 x 8 x 1"),
    ],
)
def test_tour(tour, cell_id, expected):
    assert expected in words(shown(tour, cell_id))
    assert shown(tour, cell_id, "text/plain")


def test_the_magic_stores_its_module(tour):
    assert shown(tour, "stored", "text/plain") == "(8, 8, 1)"


def test_an_export_keeps_the_graphs_and_the_indentation(tour):
    page, _ = reference.package("nbconvert").HTMLExporter().from_notebook_node(tour)
    assert page.count('class="graph"') == 2
    assert re.search(r'\n {15}<span class="sv-opcode">OpReturnValue', page)


def test_without_graphviz_there_are_outlines():
    reference.package("numpy")
    notebook = run("tour.ipynb", prelude="import os; os.environ['PATH'] = ''")
    assert "if false: break" in words(shown(notebook, "function"))
    assert "main calls falloff" in words(shown(notebook, "calls"))


def test_folder(plotting):
    notebook = run("folder.ipynb")
    modules = {path.name: spirv.load(path) for path in reference.SHADERS.glob("*.spv")}
    for name, module in modules.items():
        assert f"{name} {len(bytes(module))} 1.0 {len(module)}" in words(shown(notebook, "modules"))
    assert shown(notebook, "opcodes", "image/png")
    assert shown(notebook, "classes", "image/png")
    assert f"Shader {len(modules)}" in words(shown(notebook, "capabilities"))
    assert "STORAGE_BUFFER" in shown(notebook, "bindings")
    assert "OpLabel" in shown(notebook, "columns")
    main = max(modules.values(), key=lambda module: len(bytes(module))).functions[0]
    assert f"main {len(main.instructions)} " in words(shown(notebook, "functions"))


def test_another_folder_with_a_bad_file_and_no_bindings(plotting, tmp_path):
    (tmp_path / "bad.spv").write_bytes(b"not a module")
    (tmp_path / "odd.spv").write_bytes(reference.binary_of((60000, 1), (0,)))
    notebook = run("folder.ipynb", folder=tmp_path)
    assert "bad.spv" in shown(notebook, "scan")
    assert "odd.spv 32 1.6 2" in words(shown(notebook, "modules"))


def test_finding_a_nan():
    reference.tool("glslang")
    notebook = run("nan.ipynb")
    assert "NaN (magenta)" in shown(notebook, "picture")
    assert "pow(facing, 1.5); &larr; undefined arithmetic" in words(shown(notebook, "picture"))
    assert "pow(facing, 1.5)" in shown(notebook, "origin", "text/plain")
    assert "The fragment is from primitive" in words(shown(notebook, "trace"))
    assert "NaN" not in words(shown(notebook, "mended"))
    steps = re.search(r"is (\S+) of a step", shown(notebook, "relaxed", "text/plain"))[1]
    assert 0 < float(steps) < 1
