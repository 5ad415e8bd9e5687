"""What notebooks show."""

import html
import re
import shutil
from contextlib import suppress
from html.parser import HTMLParser

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv
from spirv import Op
from spirv._display import outline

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
    assert f"%{lighting.functions[1].blocks[0].id}: OpLabel" in page.values("title")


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
    assert HOSTILE[:-1] in html.unescape(outline.call_list(e.build().call_graph))
    assert "<script>" not in outline.call_list(e.build().call_graph)


def test_graphs_mark_loops_and_merges(lighting, monkeypatch):
    main = lighting.functions[0]
    dot = main.to_dot()
    assert [
        dot.count(f'class="{role}"') for role in ("loop", "selection", "merge", "continue", "back")
    ] == [1, 1, 2, 1, 1]
    monkeypatch.setattr(shutil, "which", lambda _: None)
    page = Page(main)
    assert "svg" not in {tag for tag, _ in page.tags}
    assert re.search(
        r"loop %\d+.*if false: break.*if true.*falloff\(\).*continue.*repeat", page.text, re.S
    )
    assert all(str(instruction) in page.text for instruction in main.instructions[:-1])


def test_edges_say_when_they_are_taken():
    module = spirv.assemble(
        """%1 = OpTypeInt 32 1 %2 = OpUndef %1 %3 = OpFunction %1 None %4
        %10 = OpLabel OpSwitch %2 %11 -1 %12 7 %12
        %11 = OpLabel OpBranchConditional %2 %13 %12
        %12 = OpLabel OpReturn %13 = OpLabel OpReturn OpFunctionEnd""",
        preserve_ids=True,
    )
    assert re.findall(r'(\d+ -> \d+) \[label=" (.*) "', module.functions[0].to_dot()) == [
        ("10 -> 11", "default"),
        ("10 -> 12", "-1, 7"),
        ("11 -> 13", "true"),
        ("11 -> 12", "false"),
    ]


def test_what_is_empty_says_so():
    empty = spirv.Module(reference.binary_of())
    declared = spirv.assemble("%f = OpFunction %void None %type OpFunctionEnd").functions[0]
    assert Page(empty[:]).text == "No instructions."
    assert Page(spirv.reflect(empty)).text == "No entry points or resources."
    assert "No functions." in Page(empty.call_graph).text
    assert "Only declared." in Page(declared).text
    assert Page(spirv.verify(reference.SHADERS / "scale.comp.spv")).text == "No problems."


def test_a_malformed_module_shows_what_it_can():
    module = spirv.Module(reference.binary_of((Op.OpCapability,), (60000, 1), (Op.OpNop,)))
    text = Page(module).text
    for part in ("1.6", "'Capability' is missing", "OpUnknown(60000, 2) 1", "OpNop"):
        assert part in text
    lost = spirv.assemble("%f = OpFunction %v None %t %a = OpLabel OpBranch %b OpFunctionEnd")
    assert Page(lost.functions[0]).text.startswith("Can't be shown: byte ")
    assert "Disassembly" in Page(lost).text


@settings(max_examples=40)
@given(st.data())
def test_a_senseless_module_is_shown_or_refused(data):
    original = spirv.load(reference.SHADERS / "lighting.lines.spv")
    words = original.words.tolist()
    operands = [i.offset // 4 + n for i in original for n in range(1, len(i.words))]
    values = st.integers(0, original.bound) | st.sampled_from([2**31, 2**32 - 1])
    for at in data.draw(st.lists(st.sampled_from(operands), min_size=1, max_size=8)):
        words[at] = data.draw(values)
    module = spirv.load(words)
    assert "Disassembly" in Page(module).text
    with suppress(spirv.Error):
        assert Page(spirv.reflect(module)).text
    with suppress(spirv.Error):
        assert Page(spirv.diff(original, module)).text
    with suppress(spirv.Error):
        assert all(function.to_dot().startswith("digraph") for function in module.functions)


def test_byte_map_shows_the_padding(lighting):
    titles = Page(spirv.reflect(lighting).bindings[0]).values("title")
    assert titles[:2] == ["normal_matrix column 0: bytes 0 to 11", "padding: bytes 12 to 15"]
    assert {"padding: bytes 52 to 63", "lights[1].color: bytes 112 to 123"} <= set(titles)
    assert titles[-1] == "lights[2] to [7]: bytes 128 to 319"


def block_of(tmp_path, members):
    path = tmp_path / "block.comp"
    path.write_text(
        f"#version 450\nlayout(binding = 0) buffer B {{ {members} }};\nvoid main() {{}}"
    )
    return spirv.reflect(reference.compile_glsl(path)).bindings[0]


def test_byte_map_goes_on_past_a_long_array(tmp_path):
    page = Page(block_of(tmp_path, "vec4 many[1000]; float after; vec3 tail[];"))
    assert page.values("title")[2:] == [
        "many[2] to [999]: bytes 32 to 15999",
        "after: bytes 16000 to 16003",
        "padding: bytes 16004 to 16015",
        "tail[0]: bytes 16016 to 16027",
        "padding: bytes 16028 to 16031",
        "tail[1]: bytes 16032 to 16043",
        "padding: bytes 16044 to 16047",
        "tail[2] and on: from byte 16048",
    ]
    assert "Cut off" not in page.text


def test_byte_map_is_cut_off(tmp_path):
    page = Page(block_of(tmp_path, f"vec4 deep{'[4]' * 12};"))
    assert page.values("class").count("sv-offset") == 48
    assert "Cut off" in page.text


def test_diff_is_side_by_side(lighting):
    e = spirv.Editor(lighting)
    e.rebind((1, 0), (1, 5))
    assert re.search(
        r'<tr><td class="sv-removed">.*?</td><td class="sv-added">',
        spirv.diff(lighting, e.build())._repr_html_(),
    )
    marked = re.findall(r"<mark><span[^>]*>(.*?)<", spirv.diff(lighting, e.build())._repr_html_())
    assert marked == ["0", "5"]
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
    assert Page(module.call_graph).text.count(" calls ") > 50
    assert "OpFunction " in Page(module).text
    assert len(module._repr_html_()) < 60_000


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


def test_plain_reprs_are_short(lighting):
    reflection = spirv.reflect(lighting)
    scene = reflection.bindings[0]
    assert repr(scene) == "<Binding Scene scene: set 0, binding 0, UNIFORM_BUFFER>"
    assert repr(scene.members[2]) == "<Member Light[8] lights: offset 64, 256 bytes>"
    assert repr(reflection.push_constants) == "[<PushConstant Draw draw: offset 0, 16 bytes>]"
    assert repr(reflection.entry_points) == "[<EntryPoint main: Fragment>]"
    assert repr(lighting[:2]) == 'OpCapability Shader\n%1 = OpExtInstImport "GLSL.std.450"'
    assert repr(spirv.assemble("OpNop " * 2000)[:]).endswith(
        "OpNop\n... and 500 more: str() gives all"
    )
