"""The example notebooks in JupyterLab under headless Chromium, served on loopback.

With SPIRV_SCREENSHOTS set to a folder, each page is also saved there as a picture.
"""

import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import reference
from notebooks import run

pytestmark = pytest.mark.thorough
EXPECTED = {
    "tour": ["albedo", "if false: break", "%LIGHT_COUNT = OpSpecConstant %int 8", "padding"],
    "nan": [
        "NaN (magenta)",
        "with a warning (yellow)",
        "not covered (striped)",
        "from primitive",
        "the first NaN",
        "line ran (Vertex)",
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each notebook after a run: trusted, not trusted, and exported."""
    folder, nbformat = tmp_path_factory.mktemp("notebooks"), reference.package("nbformat")
    notary = reference.package("nbformat.sign").NotebookNotary(data_dir=str(folder))
    for name in EXPECTED:
        notebook = run(f"{name}.ipynb")
        page, _ = reference.package("nbconvert").HTMLExporter().from_notebook_node(notebook)
        (folder / f"{name}.html").write_text(page, "utf-8")
        nbformat.write(notebook, folder / f"{name}-untrusted.ipynb")
        notebook.metadata["title"] = "trusted"
        notary.sign(notebook)
        nbformat.write(notebook, folder / f"{name}-trusted.ipynb")
    settings = folder / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')
    return folder


@pytest.fixture(scope="module")
def lab(folder):
    """Gives the address of a notebook."""
    reference.package("jupyterlab")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [f"--port={port}", f"--IdentityProvider.token={token}", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    homes = {"JUPYTER_DATA_DIR": folder, "JUPYTERLAB_SETTINGS_DIR": folder / "settings"}
    homes["JUPYTERLAB_WORKSPACES_DIR"] = folder / "workspaces"
    environment = os.environ | {name: str(path) for name, path in homes.items()}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
    ) as server:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}.ipynb?token={token}&reset"
        server.terminate()


@pytest.fixture
def page():
    """It can load nothing but our own server and files."""
    with reference.package("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=reference.tool("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 5000})
        page.route("https://**", lambda route: route.abort())
        yield page
        browser.close()


def check(page, name, label):
    page.get_by_text(EXPECTED[name][-1]).locator("visible=true").first.wait_for(timeout=90_000)
    shown = " ".join(page.locator("body").inner_text().split())
    if pictures := os.environ.get("SPIRV_SCREENSHOTS"):
        page.screenshot(path=Path(pictures, f"{name}-{label}.png"), full_page=True)
    assert [words for words in EXPECTED[name] if words not in shown] == []


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_needs_no_network(name, folder, page):
    page.goto((folder / f"{name}.html").as_uri())
    check(page, name, "exported")


@pytest.mark.parametrize("name", EXPECTED)
def test_meaning_survives_without_trust(name, lab, page):
    page.goto(lab(f"{name}-untrusted"))
    check(page, name, "untrusted")
    assert page.locator(".jp-OutputArea style").count() == 0


@pytest.mark.parametrize("name", EXPECTED)
def test_a_trusted_notebook_in_both_themes(name, lab, page):
    page.goto(lab(f"{name}-trusted"))
    check(page, name, "light")
    link = page.locator(".spirv pre a[href]").locator("visible=true")
    if name == "tour":
        link.first.click()
        assert page.locator(".sv-chosen").inner_text().startswith(link.first.inner_text())
    for theme in ("Dark", "Light"):
        page.evaluate(
            f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {theme}'}})"
        )
        page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        check(page, name, theme.lower())
