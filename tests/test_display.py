"""What notebooks show."""

import re
import shutil
from html.parser import HTMLParser

import pytest
import reference

import spirv
from spirv import Op

HOSTILE = '<script>alert(1)</script>"];`$x$&lt;\\N\x1b'


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data * (self.lasttag != "style")

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def showable(module):
    reflection, main = spirv.reflect(module), module.functions[0]
    other = spirv.load(reference.SHADERS / "lighting.frag.spv")
    return [
        *(module, module.find(Op.OpName), module.find(Op.OpName)[0], main, module.call_graph),
        *(
            reflection,
            reflection.entry_points[0],
            reflection.bindings[0],
            spirv.diff(other, module),
        ),
    ]


def test_module(lighting):
    text = Page(lighting).text
    for part in (
        "Glslang",
        "Fragment",
        "Shader",
        "UNIFORM_BUFFER",
        "annotations",
        "OpLoad",
        "Disassembly",
    ):
        assert part in text


def test_instructions_link_to_definitions_and_show_types(lighting):
    instructions = lighting.functions[1].instructions
    page = Page(instructions)
    assert page.text.split() == str(instructions).split()
    assert page.values("href")
    assert {link[1:] for link in page.values("href")} <= set(page.values("id"))
    assert f"%{instructions[1].result_id}: float*" in page.values("title")


@pytest.mark.parametrize("name", ["lighting.lines.spv", "lighting.debuginfo.spv"])
def test_source_lines_stand_between(name):
    text = Page(spirv.load(reference.SHADERS / name).functions[1].instructions).text
    assert "lighting.frag:26  return pow(" in text


def test_outputs_share_no_anchors(lighting):
    reference.tool("dot")
    ids = [id for value in showable(lighting) * 2 for id in Page(value).values("id")]
    assert len(ids) == len(set(ids)) > 0


def test_names_stay_text(lighting):
    reference.tool("dot")
    e = spirv.Editor(lighting)
    for name in lighting.find(Op.OpName, Op.OpMemberName):
        e.set_operand(name, -1, HOSTILE)
    for value in showable(e.build()):
        page = Page(value)
        assert HOSTILE.replace("\x1b", "\\x1b")[:25] in page.text, type(value)
        assert "script" not in {tag for tag, _ in page.tags}
        assert "\x1b" not in value._repr_html_() + repr(value)
    assert HOSTILE[:-1] in Page(e.build().call_graph).text
    mermaid = e.build().call_graph._repr_markdown_()
    assert all(re.fullmatch(r'  n\d+\("[\w #;]*"\)', line) for line in mermaid.splitlines()[2:4])


def test_graphs_mark_loops_and_merges(lighting, monkeypatch):
    main = lighting.functions[0]
    dot = main.to_dot()
    assert [
        dot.count(f'class="{role}"') for role in ("loop", "selection", "merge", "continue", "back")
    ] == [1, 1, 2, 1, 1]
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert main._repr_html_() is None
    assert main._repr_markdown_().startswith("```mermaid\nflowchart TD\n")
    assert main._repr_markdown_().count("|merge|") == 2


def test_byte_map_shows_the_padding(lighting):
    titles = Page(spirv.reflect(lighting).bindings[0]).values("title")
    assert titles[:2] == ["normal_matrix column 0: bytes 0 to 11", "padding: bytes 12 to 15"]
    assert {"padding: bytes 52 to 63", "lights[7].color: bytes 304 to 315"} <= set(titles)


def test_diff_is_side_by_side(lighting):
    e = spirv.Editor(lighting)
    e.rebind((1, 0), (1, 5))
    assert re.search(
        r'<tr><td class="sv-removed">.*?</td><td class="sv-added">',
        spirv.diff(lighting, e.build())._repr_html_(),
    )
    assert Page(spirv.diff(lighting, lighting)).text == "No differences."


def test_grammar_entries_and_scans():
    text = Page(spirv.Grammar.default().instruction("OpGroupNonUniformRotateKHR")).text
    assert "ClusterSizeoptional" in text
    assert (
        "SPV_KHR_ray_query"
        in Page(spirv.Grammar.default().enumerant("Capability", "RayQueryKHR")).text
    )
    assert "UNIFORM_BUFFER" in Page(spirv.scan(reference.SHADERS)).text


def test_a_large_module_is_cut_off():
    reference.tool("dot")
    module = spirv.Module(reference.libclc())
    largest = max(module.functions, key=lambda function: len(function.blocks))
    for value in (
        module,
        module[:],
        module.call_graph,
        largest,
        spirv.diff(module, reference.binary_of()),
    ):
        markup = value._repr_html_()
        assert len(markup) < 1_000_000
        assert "Cut off" in markup or value is largest


def test_the_lexer_is_an_entry_point():
    lexers, token = reference.package("pygments.lexers"), reference.package("pygments.token")
    lexer = lexers.get_lexer_by_name("spirv")
    for path in reference.CASES.glob("*.spvasm"):
        assert token.Error not in {
            kind for kind, _ in lexer.get_tokens(path.read_text(errors="replace"))
        }
    kinds = [kind for kind, text in lexer.get_tokens('%a = OpX %b 2D 1.5 "s;" ; c') if text.strip()]
    assert [kind[-1] for kind in kinds] == [
        "Label",
        "Operator",
        "Keyword",
        "Variable",
        "Constant",
        "Float",
        "Double",
        "Single",
    ]


def test_cell_magic(capsys):
    shell = reference.package("IPython.core.interactiveshell").InteractiveShell()
    shell.run_cell("%load_ext spirv")
    shell.run_cell("%%spirv tiny --target-env vulkan1.1\nOpCapability Shader")
    assert (shell.user_ns["tiny"].version, len(shell.user_ns["tiny"])) == ((1, 3), 1)
    shell.run_cell("%%spirv\nOpCapability Shadr")
    assert "line 2, column 14" in capsys.readouterr().err
