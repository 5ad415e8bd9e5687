"""Host structs compile in each language, where their own assertions check the layout."""

import ctypes
import re

import pytest
import reference
import sound
from glsl import compute
from sketches import sketch, slot

import spirv
from spirv._vulkan.struct_languages import write_structs
from spirv._vulkan.structs import identifier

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


def host_structs(block, language, storage="StorageBuffer"):
    module = sketch("GLCompute", f"{storage} {block} v {slot(0)}")
    return write_structs(spirv.reflect(module), language)


def declarations(text):
    """C's, on one line and without the assertions."""
    lines = [line.strip() for line in text.splitlines()[4:] if line and "_assert" not in line]
    return re.sub(r"typedef struct |(?<=}) \w+;|_t\b", "", " ".join(lines))


STRUCTS = [
    ("{float@0,double@8,int@16,half@20,byte@22}",
     "S1 { float a; uint8 pad4[4]; double b; int32 c; uint16 d; uint8 e; uint8 pad23[1]; }"),
    ("{ivec2@16,vec3@0}", "S1 { float b[3]; uint8 pad12[4]; int32 a[2]; }"),
    ("{float[2:12][3:4]@0}", "S1 { float a[2][3]; }"),
    ("{mat2x3:12@0,mat2x3:8r@24}", "S1 { float a[2][3]; float b[3][2]; }"),
    ("{float[2:8]@0}",
     "float_padded8 { float value; uint8 pad4[4]; } S1 { struct float_padded8 a[2]; }"),
    ("{mat2x3:16@0}",
     "vec3_padded16 { float value[3]; uint8 pad12[4]; } S1 { struct vec3_padded16 a[2]; }"),
    ("{float[2:12][2:4]@0}",
     "a_padded12 { float value[2]; uint8 pad8[4]; } S1 { struct a_padded12 a[2]; }"),
    ("{{int@0}[2:8]@0,{int@0}@16}",
     "S1 { int32 a; uint8 pad4[4]; } S1_2 { int32 a; } S2 { struct S1 a[2]; struct S1_2 b; }"),
    ("{{int@0}@0,{int@0}@4}", "S1 { int32 a; } S2 { struct S1 a; struct S1 b; }"),
    # As in HLSL, a member lies in the padding of the one before.
    ("{float[3:8]@0,float@20}", "float_padded8 { float value; uint8 pad4[4]; } "
     "S1 { struct float_padded8 a[2]; float a_last; float b; }"),
    ("{float[1:8]@0,float@4}", "float_padded8 { float value; uint8 pad4[4]; } "
     "S1 { float a; float b; }"),
    ("{{double@0,int@8}@0,int@12}", "#pragma pack(push, 1) S1 { double a; int32 b; } "
     "#pragma pack(pop) S2 { struct S1 a; int32 b; }"),
    ("{{double@0,int@8}@0,int@16}", "S1 { double a; int32 b; uint8 pad12[4]; } "
     "S2 { struct S1 a; int32 b; uint8 pad20[4]; }"),
    ("{int@0,double@4,int@12}",
     "#pragma pack(push, 1) S1 { int32 a; double b; int32 c; } #pragma pack(pop)"),
    ("{vec2@0,int@4,int@8}",
     "/* b, at byte 4, is left out: it overlaps a. */ S1 { float a[2]; int32 c; }"),
    ("{int@0,vec2[:8]@8}", "/* b follows at byte 8: any number of 32-bit numbers[2]. */ "
     "S1 { int32 a; uint8 pad4[4]; } enum { S1_b_offset = 8 }; enum { S1_b_stride = 8 };"),
    ("{{int@0}[:8]@0}", "S1 { int32 a; uint8 pad4[4]; } /* a follows at byte 0: any number of "
     "S1. */ enum { S2_a_offset = 0 }; enum { S2_a_stride = 8 };"),
    ("{*{*{int@4}@0}@0,*{int@4}@8}", "S3 { uint64 a; uint64 b; } S2 { uint64 a; } "
     "S1 { uint8 pad0[4]; int32 a; }"),
]  # fmt: skip


@pytest.mark.parametrize(("block", "expected"), STRUCTS)
def test_each_byte_of_a_block_has_its_place(block, expected):
    assert declarations(host_structs(block, "c")) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_confirms_those_places(language, tmp_path):
    """In one file, since the compiler's start takes most of the time."""
    variables = (f"StorageBuffer {block} v{n} {slot(n)}" for n, (block, _) in enumerate(STRUCTS))
    text = write_structs(spirv.reflect(sketch("GLCompute", *variables)), language)
    assert text.count("assert") > 80
    compile_all(language, [text], tmp_path)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("c++", """/* c follows at byte 28: any number of 16-bit numbers. */ #pragma pack(push, 1)
            struct S1 { int32_t a; double b[1][3]; }; #pragma pack(pop)
            static_assert(offsetof(struct S1, a) == 0, "offset");
            static_assert(offsetof(struct S1, b) == 4, "offset");
            static_assert(sizeof(struct S1) == 28, "size");
            enum { S1_c_offset = 28 }; enum { S1_c_stride = 2 };"""),
        ("rust", """/// c follows at byte 28: any number of 16-bit numbers. #[repr(C, packed)]
            #[derive(Clone, Copy)] #[allow(non_camel_case_types, non_snake_case)]
            pub struct S1 { pub a: i32, pub b: [[f64; 3]; 1], }
            const _: () = assert!(core::mem::offset_of!(S1, a) == 0);
            const _: () = assert!(core::mem::offset_of!(S1, b) == 4);
            const _: () = assert!(core::mem::size_of::<S1>() == 28);
            #[allow(non_upper_case_globals)] pub const S1_c_offset: usize = 28;
            #[allow(non_upper_case_globals)] pub const S1_c_stride: usize = 2;"""),
        ("python", """import ctypes class S1(ctypes.Structure):
            # c follows at byte 28: any number of 16-bit numbers. _pack_, _layout_ = 1, "ms"
            _fields_ = ( ("a", ctypes.c_int32), ("b", ctypes.c_double * 3 * 1), )
            assert S1.a.offset == 0 assert S1.b.offset == 4 assert ctypes.sizeof(S1) == 28
            S1_c_offset = 28 S1_c_stride = 2"""),
    ],
    ids=LANGUAGES[1:],
)  # fmt: skip
def test_one_struct_in_each_language(language, expected):
    text = host_structs("{int@0,dvec3[1:24]@4,short[:2]@28}", language)
    assert "spirv structs" in text.splitlines()[0]
    assert " ".join(text.split()).endswith(" ".join(expected.split()))


@pytest.mark.parametrize(
    ("storage", "count"), [("PushConstant", 1), ("ShaderRecordBufferKHR", 1), ("Workgroup", 0)]
)
def test_only_blocks_that_the_host_fills_are_written(storage, count):
    assert host_structs("{int@0}", "c", storage).count("typedef") == count


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("{vec4[2:8]@0}", "takes 16 bytes, which its stride has no room for"),
        ("{int@2147483644}", "takes 2,147,483,648 bytes, which is past the limit of 2 GiB"),
    ],
)
def test_a_block_that_no_host_can_hold(block, message):
    with pytest.raises(spirv.Error, match=message):
        host_structs(block, "c")


def test_names_become_identifiers_that_differ():
    texts = [
        "a.b",
        "a b",
        "__a__b__",
        "3d",
        "é",
        "",
        "int",
        "int",
        "u8",
        "size_t",
        "INT_MAX",
        "x" * 99,
    ]
    taken = set()
    assert [identifier(text, taken, "m") for text in texts] == [
        *("a_b", "a_b_2", "a_b_3", "m_3d", "m", "m_2", "int_", "int_2", "u8_", "size_t_"),
        *("INT_MAX_", "x" * 80),
    ]
    assert len({identifier("n", taken, "m") for _ in range(30)}) == 30


# From the standards of C++20 and C23, and Rust's reference.
KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit
    continue decltype default delete do double dynamic_cast else enum explicit export extern false
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast requires return short
    signed sizeof static static_assert static_cast struct switch template this thread_local throw
    true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor
    xor_eq restrict typeof Self abstract as async await become box crate dyn final fn gen impl in
    let loop macro match mod move mut override priv pub ref self super trait type unsafe unsized
    use where yield"""


def test_no_keyword_of_a_host_is_an_identifier():
    assert [word for word in KEYWORDS.split() if identifier(word, set(), "m") == word] == []
