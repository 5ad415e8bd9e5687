"""Host structs compile in each language, where their own assertions check the layout."""

import ctypes

import pytest
import reference
import sound
from glsl import compute

import spirv
from spirv._vulkan.struct_languages import write_structs

AWKWARD = """struct Inner { float16_t h; dvec3 d; };
layout(binding = 1, scalar) buffer type { uint8_t self; vec3 match[2]; Inner fn[2]; mat3 def; } a;
layout(binding = 2, row_major) uniform U { float lambda[3]; mat2x3 NULL; bool auto; } b;"""


def namespace(text):
    exec(text, names := {})
    return names


def compile_all(language, texts, folder):
    if language == "python":
        return list(map(namespace, texts))
    if language == "rust":
        (folder / "all.rs").write_text(
            "".join(f"pub mod m{n} {{\n{t}}}\n" for n, t in enumerate(texts))
        )
        flags = "--crate-type=lib", "--emit=metadata", "--out-dir", folder, "-Dwarnings"
        return reference.run("rustc", *flags, folder / "all.rs")
    for number, text in enumerate(texts):
        (folder / f"{number}.h").write_text(text)
        (folder / f"{number}.c").write_text(
            f'#include "{number}.h"\nint main(void) {{ return 0; }}\n'
        )
    flags = "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    return reference.run("gcc" if language == "c" else "g++", *flags, *folder.glob("*.c"))


LANGUAGES = ["c", "c++", "rust", "python"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_awkward_names_and_layouts(language, tmp_path):
    text = write_structs(spirv.reflect(compute("", AWKWARD)), language)
    assert text.count("assert") > 20
    compile_all(language, [text], tmp_path)


@pytest.mark.thorough
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_corpus(language, tmp_path):
    texts = set()
    refused = sound.failures(
        lambda module: texts.add(write_structs(spirv.reflect(module), language))
    )
    compile_all(language, sorted(texts), tmp_path)
    assert refused == {} and len(texts) > 250


def test_a_ctypes_struct_has_the_bytes_of_pack(lighting):
    reflection = spirv.reflect(lighting)
    scene = namespace(write_structs(reflection, "python"))["Scene"]()
    scene.ambient, scene.lights[2].color[1] = 0.5, 3
    values = {"ambient": 0.5, "lights": [{}, {}, {"color": (0, 3, 0)}]}
    assert bytes(scene) == reflection.bindings["scene"].pack(values)
    assert ctypes.sizeof(scene) == 320


def test_a_name_stays_text(lighting, tmp_path):
    editor = spirv.Editor(lighting)
    for own in lighting.find("OpName", "OpMemberName"):
        editor.set_operand(own, -1, '*/ "\n#error x\n')
    for language in ("python", "c"):
        text = write_structs(spirv.reflect(editor.build()), language)
        assert "#error" not in text
        compile_all(language, [text], tmp_path)
