"""The pages of the manual, and their blocks of code."""

import re

from reference import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    """The number of lines before each block, and its code."""
    text = page.read_text("utf-8")
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
    return [(text.count("\n", 0, block.start(1)), block[1]) for block in found]


def run_python(page):
    """Runs a page's blocks in order, and returns the variables that they leave."""
    names = {}
    for line, code in blocks(page, "python"):
        # Blank lines in front give a traceback the page's line numbers.
        exec(compile("\n" * line + code, page, "exec"), names)
    return names
