"""Scripts that run shaders. Each one's own expectations are the test's."""

import lavapipe
import pytest
import reference
from manual import blocks
from scripts import BOUND, PIPELINE, amber, glsl, played, problems

import spirv

DATA = "layout(binding = 0) buffer D { int data[]; };"
SQUARE = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "square" ; OpNop
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %array ArrayStride 4
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%one = OpConstant %int 1
%array = OpTypeRuntimeArray %int
%block = OpTypeStruct %array
%to_block = OpTypePointer Uniform %block
%to_int = OpTypePointer Uniform %int
%data = OpVariable %to_block Uniform
%main = OpFunction %void None %signature
%start = OpLabel
%second = OpAccessChain %to_int %data %zero %one
%value = OpLoad %int %second
%square = OpIMul %int %value %value
OpStore %second %square
OpReturn
OpFunctionEnd
"""


@pytest.fixture(params=["builtin", "vulkan"])
def engine(request):
    if request.param == "vulkan":
        lavapipe.require()
    return request.param


def squaring(shader, data="0 3"):
    return f"""#!amber\n{shader}\nBUFFER data DATA_TYPE int32 DATA {data} END
        PIPELINE compute p\n ATTACH c ENTRY_POINT square\n {BOUND}\n END
        REPEAT 2\n RUN p 1 1 1\n END\n"""


def test_a_shader_is_assembly_or_hex_in_the_script_or_in_a_file():
    binary = bytes(spirv.assemble(SQUARE)).hex(" ")
    for shader in (
        f"SHADER compute c SPIRV-ASM TARGET_ENV spv1.3\n{SQUARE}END",
        f"SHADER compute c SPIRV-HEX\n{' '.join('0x' + b for b in binary.split())}\nEND",
        f'VIRTUAL_FILE "a b"\n{SQUARE}END\nSHADER compute c SPIRV-ASM VIRTUAL_FILE "a b"',
        "SHADER compute c SPIRV-ASM FILE square",
    ):
        text = squaring(shader) + "EXPECT data IDX 4 EQ 81"
        assert problems(text, files={"square": SQUARE.encode()}) == []


def test_vk_script_runs_its_compute_shader(engine):
    text = f"""[compute shader spirv]\n{SQUARE}[test]\n ssbo 0 subdata int 4 5
        compute entrypoint square\n compute 1 1 1\n probe ssbo ivec2 0:0 0 == 0 25"""
    assert problems(text, engine=engine) == []


def test_findings_and_counts_are_at_the_lines_of_the_script():
    text = squaring(f"SHADER compute c SPIRV-ASM\n{SQUARE}END", data="0")
    assert {p[:2] for p in problems(text)} <= {
        ("out of bounds", line) for line in SQUARE.splitlines()[21:25]
    }
    found, counts = played(text)
    assert found and len({p.location for p in found}) == len(found)
    ran = {text.splitlines()[line - 1]: count for (_, line), count in counts.lines.items()}
    assert ran == dict.fromkeys(SQUARE.splitlines()[21:26], 2)
    assert problems(text, check=False) == problems(text, ignore=["out of bounds"]) == []


def test_glsl_has_the_lines_of_the_script_even_where_its_version_must_come_first():
    shader = f"SHADER compute c GLSL\n#version 310 es\n{DATA}\nvoid main() {{\n%s\n}}\nEND"
    text = squaring(shader).replace(" ENTRY_POINT square", "")
    (finding,), _ = played(text % "data[2] = 1;")
    assert (finding.kind, finding.location.line) == ("out of bounds", 6)
    assert finding.location.file.endswith("test.amber") and "data[2] = 1;" in str(finding)
    assert [p[:2] for p in problems(text % "datum = 1;")] == [("compile", "datum = 1;")]


def test_wrong_assembly_and_a_missing_buffer_are_at_their_lines():
    text = squaring(f"SHADER compute c SPIRV-ASM\n{SQUARE}END")
    assert problems(text.replace("OpReturn", "OpRetort"))[0][:2] == ("compile", "OpRetort")
    assert problems(text.replace(BOUND, ""))[0][:2] == ("script", "RUN p 1 1 1")


def test_each_kind_of_descriptor_reaches_a_compute_shader(engine):
    reference.tool("spirv-opt")
    shader = f"""{DATA} layout(constant_id = 3) const int K = 0;
        layout(push_constant) uniform P {{ int pushed; }};
        layout(binding = 1) uniform U {{ int value; }} parts[2];
        layout(binding = 2) uniform isamplerBuffer texels;
        layout(binding = 3, r32i) uniform iimage3D volume;
        layout(binding = 4) uniform texture2D picture; layout(binding = 5) uniform sampler edge;
        void main() {{
            data[0] += K + pushed; data[1] = parts[0].value; data[2] = parts[1].value;
            data[3] = texelFetch(texels, 1).r;
            imageStore(volume, ivec3(0, 0, 1), imageLoad(volume, ivec3(1, 0, 0)) * 10);
            data[4] = int(textureLod(sampler2D(picture, edge), vec2(2), 0).r);
        }}"""
    text = f"""{glsl("compute", "c", shader)}
        BUFFER data DATA_TYPE int32 SIZE 5 FILL 0
        BUFFER series DATA_TYPE int32 SIZE 256 SERIES_FROM 1 INC_BY 1
        BUFFER push DATA_TYPE int32 DATA 100 END
        BUFFER texels DATA_TYPE B8G8R8A8_SINT DATA 1 2 3 4 5 6 -7 8 END
        IMAGE volume DATA_TYPE int32 DIM_3D WIDTH 2 HEIGHT 1 DEPTH 2 SERIES_FROM 1 INC_BY 1
        IMAGE picture FORMAT R8_UNORM DIM_2D WIDTH 1 HEIGHT 1 FILL 0
        SAMPLER edge ADDRESS_MODE_U clamp_to_border BORDER_COLOR float_opaque_white
        PIPELINE compute p\n ATTACH c SPECIALIZE 3 AS uint32 0xffffffff\n {BOUND}
          BIND BUFFER push AS push_constant
          BIND BUFFER_ARRAY series series AS uniform_dynamic DESCRIPTOR_SET 0 BINDING 1 \\
            OFFSET 0 256 DESCRIPTOR_OFFSET 256 256 DESCRIPTOR_RANGE 16 -1
          BIND BUFFER texels AS uniform_texel_buffer DESCRIPTOR_SET 0 BINDING 2
          BIND BUFFER volume AS storage_image DESCRIPTOR_SET 0 BINDING 3
          BIND BUFFER picture AS sampled_image DESCRIPTOR_SET 0 BINDING 4
          BIND SAMPLER edge DESCRIPTOR_SET 0 BINDING 5
        END
        DERIVE_PIPELINE q FROM p\n ATTACH c SPECIALIZE 3 AS int32 20
          SHADER_OPTIMIZATION c\n --eliminate-dead-code-aggressive\n END\n END
        RUN p 1 1 1\n EXPECT data IDX 0 EQ 99 65 129 -7 1\n EXPECT volume IDX 0 EQ 1 2 20 4
        RUN q 1 1 1\n EXPECT data IDX 0 EQ 219"""
    assert amber(text, engine=engine) == []


def test_samplers_in_an_array_compare_and_doubles_are_attributes():
    vertex = """layout(location = 0) in dvec2 corner;
        void main() { gl_Position = vec4(corner, 0, 1); }"""
    fragment = """layout(binding = 0) uniform texture2D depths; layout(location = 0) out vec2 lit;
        layout(binding = 1) uniform samplerShadow tests[2];
        float test(samplerShadow how) { return texture(sampler2DShadow(depths, how), vec3(0.25)); }
        void main() { lit = vec2(test(tests[0]), test(tests[1])); }"""
    text = f"""{glsl("vertex", "v", vertex)}{glsl("fragment", "f", fragment)}
        BUFFER corners DATA_TYPE vec2<double> DATA -1 -1  -1 9  0 -1 END
        BUFFER lit FORMAT R64G64_SFLOAT\n IMAGE depths FORMAT D32_SFLOAT WIDTH 1 FILL 0.5
        SAMPLER less COMPARE on COMPARE_OP less\n SAMPLER more COMPARE on COMPARE_OP greater
        PIPELINE graphics p\n ATTACH v\n ATTACH f\n FRAMEBUFFER_SIZE 2 1
          VERTEX_DATA corners LOCATION 0\n BIND BUFFER lit AS color LOCATION 0
          BIND BUFFER depths AS sampled_image DESCRIPTOR_SET 0 BINDING 0
          BIND SAMPLER_ARRAY more less DESCRIPTOR_SET 0 BINDING 1
        END
        RUN p DRAW_ARRAY AS TRIANGLE_LIST\n EXPECT lit IDX 0 EQ 0 1 0 0"""
    assert amber(text) == []


@pytest.mark.parametrize(("sides", "red"), [("WIDTH 2 HEIGHT 1", 255), ("WIDTH 1 HEIGHT 2", 0)])
def test_an_image_named_framebuffer_is_drawn_to_if_it_has_the_size(sides, red):
    text = f"""IMAGE framebuffer FORMAT R8G8B8A8_UNORM DIM_2D {sides}
        {PIPELINE} FRAMEBUFFER_SIZE 2 1\n END\n CLEAR_COLOR p 255 0 0 0\n CLEAR p
        EXPECT framebuffer IDX 0 EQ {red}"""
    assert amber(text) == []


def test_a_subgroup_has_the_required_size():
    shader = f"""#extension GL_KHR_shader_subgroup_basic : enable
        {DATA} void main() {{ data[0] = int(gl_SubgroupSize); }}"""
    text = f"""{glsl("compute", "c", shader)} BUFFER data DATA_TYPE int32 SIZE 1 FILL 0
        PIPELINE compute p\n ATTACH c\n {BOUND}\n SUBGROUP c\n REQUIRED_SIZE 8\n END\n END
        RUN p 1 1 1\n EXPECT data IDX 0 EQ 8"""
    assert amber(text) == []


FLAT = "layout(location = 0) out vec4 color; layout(push_constant) uniform P { vec4 given; };"


def test_draws_keep_to_their_viewport_depth_state_and_blend():
    shader = f"{FLAT} void main() {{ color = given; }}"
    text = f"""SHADER vertex v PASSTHROUGH\n{glsl("fragment", "f", shader)}
        BUFFER red DATA_TYPE float DATA 1 0 0 1 END\n BUFFER green DATA_TYPE float DATA 0 1 0 0 END
        BUFFER frame FORMAT B8G8R8A8_UNORM\n BUFFER depth FORMAT D16_UNORM
        PIPELINE graphics p\n ATTACH v\n ATTACH f\n FRAMEBUFFER_SIZE 4 2
          BIND BUFFER frame AS color LOCATION 0\n BIND BUFFER depth AS depth_stencil
          BIND BUFFER red AS push_constant\n VIEWPORT 2 0 SIZE 2 1 MIN_DEPTH 0.25
          DEPTH\n TEST on\n WRITE on\n COMPARE_OP less\n END
        END
        DERIVE_PIPELINE same FROM p\n BIND BUFFER green AS push_constant
          VIEWPORT 0 0 SIZE 4 2 MIN_DEPTH 0.25\n DEPTH\n COMPARE_OP equal\n END
          BLEND\n DST_COLOR_FACTOR one\n DST_ALPHA_FACTOR one\n END
        END
        DERIVE_PIPELINE unwritten FROM p\n VIEWPORT 0 1 SIZE 4 1\n DEPTH\n WRITE off\n END\n END
        CLEAR_COLOR p 0 0 255 0\n CLEAR_DEPTH p 0.75\n CLEAR p
        RUN p DRAW_RECT POS -9 -9 SIZE 99 99
        RUN same DRAW_GRID POS 0 0 SIZE 3 2 CELLS 3 2
        RUN unwritten DRAW_RECT POS 0 0 SIZE 4 2
        EXPECT frame IDX 0 0 SIZE 2 1 EQ_RGBA 0 0 255 0
        EXPECT frame IDX 2 0 SIZE 1 1 EQ_RGBA 255 255 0 255
        EXPECT frame IDX 3 0 SIZE 1 1 EQ_RGBA 255 0 0 255
        EXPECT frame IDX 0 1 SIZE 4 1 EQ_RGBA 255 0 0 255
        EXPECT depth IDX 0 EQ 49151 49151 16384 16384 49151 49151 49151 49151"""
    assert amber(text) == []
    assert amber(text, engine="vulkan")[0][:2] == (
        "unsupported",
        "RUN p DRAW_RECT POS -9 -9 SIZE 99 99",
    )


def test_attributes_follow_their_rate_offset_and_stride_and_mip_levels_are_kept_apart():
    vertex = """layout(location = 0) in vec2 corner; layout(location = 1) in mat2 shades;
        layout(location = 0) flat out vec4 shade; layout(binding = 0) uniform sampler2D mips;
        void main() {
            gl_Position = vec4(corner + vec2(gl_InstanceIndex - 2, 0), 0, 1);
            shade = vec4(shades[0].y, shades[1].x, textureLod(mips, vec2(0), 1).b, 1);
        }"""
    fragment = """layout(location = 0) flat in vec4 shade; layout(location = 0) out vec4 color;
        void main() { color = shade; }"""
    text = f"""{glsl("vertex", "v", vertex)}{glsl("fragment", "f", fragment)}
        BUFFER corners DATA_TYPE float DATA 9 9 9 9  9 0 -1 9  9 1 -1 9  9 0 1 9  9 1 1 9 END
        BUFFER shades DATA_TYPE uint8 SIZE 12 SERIES_FROM 0 INC_BY 10
        BUFFER framebuffer FORMAT R8G8B8A8_UNORM\n BUFFER mips FORMAT R8G8B8A8_UNORM MIP_LEVELS 2
        SAMPLER s
        PIPELINE graphics fill\n ATTACH v\n FRAMEBUFFER_SIZE 2 2
          BIND BUFFER mips AS color LOCATION 0 BASE_MIP_LEVEL 1\n END
        PIPELINE graphics p\n ATTACH v\n ATTACH f\n FRAMEBUFFER_SIZE 2 1
          BIND BUFFER mips AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0
          VERTEX_DATA corners LOCATION 0 FORMAT R32G32_SFLOAT OFFSET 4 STRIDE 16
          VERTEX_DATA shades LOCATION 1 RATE instance FORMAT R8G8_UNORM STRIDE 4
          VERTEX_DATA shades LOCATION 2 RATE instance FORMAT R8G8_UNORM STRIDE 4 OFFSET 2
        END
        CLEAR_COLOR fill 0 0 77 0\n CLEAR fill
        RUN p DRAW_ARRAY AS TRIANGLE_STRIP START_IDX 1 START_INSTANCE 1 INSTANCE_COUNT 2
        EXPECT framebuffer IDX 0 EQ 50 60 77 255 90 100 77 255
        EXPECT mips IDX 0 0 SIZE 4 4 EQ_RGBA 0 0 0 0"""
    assert amber(text) == []


def test_the_manuals_script_passes():
    ((_, text),) = blocks(reference.ROOT / "docs/amber.md", "text")
    assert problems(text) == []
    assert [p[0] for p in problems(text.replace("*= 2", "*= 3"))] == ["expectation"]


def test_hlsl_goes_to_its_compiler():
    reference.tool("slangc")
    shader = """SHADER compute c HLSL\n[[vk::binding(0)]] RWStructuredBuffer<int> data;
        [numthreads(1, 1, 1)] void main() { data[1] *= data[1]; }\nEND"""
    text = squaring(shader).replace(" ENTRY_POINT square", "")
    assert problems(text + "EXPECT data IDX 4 EQ 81") == []


def test_a_multi_shader_is_attached_by_its_type():
    text = squaring(f"SHADER multi c SPIRV-ASM\n{SQUARE}END") + "EXPECT data IDX 4 EQ 81"
    assert problems(text.replace("ATTACH c", "ATTACH c TYPE compute")) == []
    assert "TYPE for a multi shader" in problems(text)[0][2]
