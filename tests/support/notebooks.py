"""Runs an example notebook in a real kernel."""

import os

import reference

EXAMPLES = reference.ROOT / "docs" / "examples"


def run(name, prelude="", folder=None):
    """The notebook after a run, which must leave no error and no warning."""
    reference.package("ipykernel")
    nbformat, nbclient = reference.package("nbformat"), reference.package("nbclient")
    text = (EXAMPLES / name).read_text("utf-8")
    if folder:
        text = text.replace("../../tests/shaders", folder.as_posix())
    notebook = nbformat.reads(text, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(prelude))
    nbclient.execute(notebook, cwd=os.fspath(EXAMPLES), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output for output in outputs if output.output_type in ("stream", "error")] == []
    return notebook
