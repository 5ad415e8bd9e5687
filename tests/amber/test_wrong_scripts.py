"""What is wrong with a script, or isn't supported, is named at its line."""

import pytest
import reference
from scripts import PIPELINE, amber, glsl, problems

COMPUTE = "SHADER compute c SPIRV-ASM\nEND\nPIPELINE compute p\nATTACH c\n"
BUFFERS = """BUFFER bytes DATA_TYPE uint8 DATA 1 2 END\n BUFFER byte DATA_TYPE uint8 DATA 1 END
    BUFFER real DATA_TYPE float DATA 1 2 END
    BUFFER matrix DATA_TYPE mat2x2<float> SIZE 1 FILL 0\n"""
IMAGE = "IMAGE image FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1\n"
COLOR = "BIND BUFFER image AS color LOCATION 0\n"
# The line at fault ends in "#".
WRONG = {
    "BUFER b #": "did you mean 'BUFFER'",
    "BUFFER b DATA_TYPE int32 DATA #\n1": "no END",
    "BUFFER b DATA_TYPE int32 DATA\n1\n2x #\nEND": "expected a number, not '2x'",
    "BUFFER b DATA_TYPE int32 DATA 1.5 END #": "holds integers",
    "BUFFER b DATA_TYPE int32 SIZE 1 FILL 0 0 #": "expected the end of the line",
    "BUFFER b DATA_TYPE int32 SIZE 1 FILE TEXT absent #": "can't read 'absent'",
    "BUFFER b DATA_TYPE int8 DATA 1 END\nEXPECT b IDX 0 EQ 1 2 #": "up to byte 2",
    "BUFFER b FORMAT R8_UINT\nBUFFER b FORMAT R8_UINT #": "already a buffer",
    "BUFFER b FORMAT R8_UINT\nEXPECT b IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0 #": "no size",
    "IMAGE b FORMAT R8_UINT WIDTH 2 DATA 1 END #": "has 2 texels, but its data 1",
    "EXPECT b IDX 0 EQ 1 #": "the name of a buffer",
    "SHADER compute c SPIRV-ASM #\n": "no END",
    "PIPELINE compute p #\nEND": "needs a compute shader",
    "SET ENGINE_DATA fence_timeout_ms -1 #": "from 0 to",
    PIPELINE + "SHADER_OPTIMIZATION v\n-o out #\nEND\nEND": "a pass of spirv-opt",
    "BUFFER b FORMAT RGBA #": "expected a format",
    "BUFFER b DATA_TYPE float[0] SIZE 1 FILL 0 #": "at least one element",
    "BUFFER b DATA_TYPE vec2<float> SIZE 2 SERIES_FROM 0 INC_BY 1 #": "a buffer of scalars",
    "STRUCT s #\nEND": "needs a member",
    "STRUCT s STRIDE 7 #\nfloat a\nfloat b\nEND": "less than the struct's size, 8",
    "STRUCT s #\nfloat a\nfloat b OFFSET 3\nEND": "at offset 3 overlaps",
    "STRUCT s\nfloat[2] a ARRAY_STRIDE 3 #\nEND": "the stride 3 is less",
    "IMAGE b WIDTH 1 #": "needs a FORMAT",
    "IMAGE b FORMAT R8_UINT DIM_3D WIDTH 1 HEIGHT 1 #": "needs a DEPTH",
    "SAMPLER s MIN_LOD 2 #": "not be above MAX_LOD",
    "VIRTUAL_FILE f #\ntext": "no END",
    BUFFERS + "COPY bytes TO bytes #": "two buffers",
    BUFFERS + "COPY bytes TO real #": "elements of one size",
    BUFFERS + "EXPECT bytes EQ_BUFFER real #": "different types",
    BUFFERS + "EXPECT bytes EQ_BUFFER byte #": "have 2 and 1 elements",
    BUFFERS + "EXPECT byte EQ_HISTOGRAM_EMD_BUFFER byte TOLERANCE 1 #": "four unsigned channels",
    IMAGE + "EXPECT image IDX 1 0 SIZE 2 1 EQ_RGB 0 0 0 #": "has 2 by 1 pixels",
    IMAGE + "EXPECT image IDX 0 1 SIZE 1 1 EQ_RGB 0 0 0 #": "goes past 'image'",
    COMPUTE + "END\nCLEAR p #": "CLEAR needs a graphics pipeline",
    "SHADER vertex v PASSTHROUGH\nPIPELINE compute p\nATTACH v #": "doesn't belong",
    "SHADER vertex w PASSTHROUGH\n" + PIPELINE + "SUBGROUP w #": "attached first",
    PIPELINE + "SUBGROUP v\nREQUIRED_SIZE 24 #": "a power of two, not 24",
    PIPELINE + "VIEWPORT 0 0 SIZE 1 1e999 #": "must be finite",
    BUFFERS + PIPELINE + "INDEX_DATA real #": "must be integers",
    BUFFERS + PIPELINE + "VERTEX_DATA matrix LOCATION 0 #": "holds matrices",
    PIPELINE + "END\nRUN p DRAW_ARRAY AS TRIANGLES #": "expected a topology",
    PIPELINE + "END\nRUN p DRAW_ARRAY AS TRIANGLE_LIST INDEXED #": "needs INDEX_DATA",
    PIPELINE + "END\nRUN p DRAW_ARRAY AS TRIANGLE_LIST #": "VERTEX_DATA or a COUNT",
    PIPELINE + "END\nCLEAR_STENCIL p 256 #": "from 0 to 255",
    f"{IMAGE}{PIPELINE}{COLOR} FRAMEBUFFER_SIZE 2 1\nEND\n"
    "DERIVE_PIPELINE q FROM p\nFRAMEBUFFER_SIZE 1 2\nEND\nCLEAR p #": "differ in size",
}
LACKING = {
    "DEBUG p 1 1 1 #": "DEBUG",
    "PIPELINE ray_tracing p #": "ray_tracing",
    "BUFFER b FORMAT BC1_RGB_UNORM_BLOCK #": "BC1_RGB",
    "BUFFER b FORMAT E5B9G9R9_UFLOAT_PACK32 #": "E5B9",
    "IMAGE b FORMAT R8_UNORM WIDTH 1 SAMPLES 2 #": "SAMPLES 2",
    "STRUCT s #\nfloat[65536] a\nfloat b\nunread c\nEND": "limited to 65,536",
    COMPUTE + "COMPILE_OPTIONS c #": "COMPILE_OPTIONS",
    PIPELINE + "ATTACH v TYPE mesh #": "a mesh shader",
    IMAGE + PIPELINE + "BIND BUFFER image AS resolve #": "AS resolve",
    PIPELINE + "VIEWPORT 0 0 SIZE 1 1 MAX_DEPTH 1.5 #": "outside 0 to 1",
    PIPELINE + "DEPTH\nBOUNDS min 0 max 0.5 #": "BOUNDS",
    PIPELINE.replace(" p\n", " p #\n") + "FRAMEBUFFER_SIZE 1 99999\nEND": "a framebuffer's sides",
    "SHADER geometry g GLSL #": "a geometry shader",
    "SHADER compute c OPENCL-C #": "OPENCL-C",
    "BUFFER b FORMAT R8_UNORM SAMPLES 4 #": "SAMPLES 4",
    "IMAGE b FORMAT R5G6B5_UNORM_PACK16 WIDTH 1\nEXPECT b IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0 #": "R5G6",
    "SAMPLER s UNNORMALIZED_COORDS #": "UNNORMALIZED_COORDS",
    PIPELINE + "END\nRUN p DRAW_ARRAY AS POINT_LIST #": "POINT_LIST",
    PIPELINE + "POLYGON_MODE line #": "POLYGON_MODE line",
    PIPELINE + "STENCIL front\nTEST on #": "STENCIL",
    PIPELINE + "DEPTH\nCLAMP on #": "CLAMP",
    PIPELINE + "DEPTH\nBIAS constant 1 clamp 0 slope 0 #": "BIAS",
    PIPELINE + "BLEND #\nCOLOR_OP min\nEND": "BLEND",
    PIPELINE + "END\nREPEAT 4000000000 #\nCLEAR p\nEND": "100,000 commands",
    PIPELINE + "END\nRUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 99999 99999 #": "16,777,216 vertices",
    "BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0 #": "1,073,741,824 bytes",
    "BUFFER b DATA_TYPE float[999999999] SIZE 1 FILL 0 #": "65,536 numbers",
}


@pytest.mark.parametrize("text", [*WRONG, *LACKING], ids=[*WRONG.values(), *LACKING.values()])
def test_a_refusal_names_its_cause_and_its_line(text):
    ((rule, line, message),) = amber(text)
    assert rule == ("script" if text in WRONG else "unsupported")
    assert line.endswith("#") and (WRONG | LACKING)[text] in message


def test_the_harmless_twins_of_those_are_taken():
    text = f"""{BUFFERS}{IMAGE}DEVICE_FEATURE shaderInt64
        STRUCT s STRIDE 12\n float[2] a ARRAY_STRIDE 4\n float b OFFSET 8\n END
        IMAGE one FORMAT R8_UNORM WIDTH 1 SAMPLES 1\n SAMPLER level MIN_LOD 1
        {PIPELINE}{COLOR} FRAMEBUFFER_SIZE 2 1\n INDEX_DATA bytes
          VIEWPORT 0 0 SIZE 1 1 MAX_DEPTH 1\n DEPTH\n BOUNDS min 0 max 1\n END
          STENCIL front\n TEST off\n PASS_OP keep\n END
          SUBGROUP v\n FULLY_POPULATED on\n VARYING_SIZE off\n REQUIRED_SIZE MAX\n END
        END
        CLEAR_STENCIL p 255\n CLEAR p\n EXPECT image IDX 1 0 SIZE 1 1 EQ_RGB 0 0 0
        COPY bytes TO byte\n EXPECT byte IDX 0 EQ 1 2"""
    assert amber(text) == []


def test_a_file_beside_the_script_must_suit_its_buffer(tmp_path):
    ((_, _, message),) = amber("BUFFER b DATA_TYPE int8 SIZE 2 FILE TEXT t", files={"t": b"1\nx"})
    assert message.endswith("t:2: expected a number, not 'x'")
    reference.package("PIL.Image")
    ((_, _, message),) = amber("BUFFER b FORMAT R8_UNORM FILE PNG p", files={"p": b""})
    assert "a format of four bytes" in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[compute shader spirv]\n[compute shader spirv]", "already a compute shader"),
        ("[test]\n[comment]\nany words\n[tests]", "there is no section [tests]"),
        ("[test]\ncompute 1 1 1", "no compute shader to run"),
        ("[test]\nssbo 0 subdata vec2 0 1 2 3", "2 numbers at a time"),
    ],
)
def test_a_wrong_vk_script(text, words):
    ((rule, line, message),) = problems(text)
    assert (rule, line) == ("script", text.splitlines()[-1]) and words in message


SHADER = """layout(binding = 0) buffer D { int data[]; };
    layout(binding = 1) uniform texture1D row; layout(binding = 2) uniform sampler near;
    void main() { while (data[1] == 9) {} data[0] = int(texture(sampler1D(row, near), 0).r); }"""
SOUND = f"""{glsl("compute", "c", SHADER)} SAMPLER s
    BUFFER data DATA_TYPE int32 DATA 0 0 END\n IMAGE row FORMAT R8_UNORM WIDTH 1 FILL 255
    PIPELINE compute p\n ATTACH c
      BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 8
      BIND BUFFER row AS sampled_image DESCRIPTOR_SET 0 BINDING 1
      BIND BUFFER row AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 2
    END\n RUN p 1 1 1\n EXPECT data IDX 0 EQ 1"""


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "words"),
    [
        ("RANGE 8", "RANGE 9", "script", "BINDING 0", "has 8 bytes, so it can't be bound"),
        ("RANGE 8", "OFFSET 8", "script", "BINDING 0", "from byte 8 to 8"),
        ("AS sampled_image", "AS storage", "script", "BINDING 1", "but is bound as storage"),
        ("combined_image_sampler SAMPLER s", "sampled_image", "script", "BINDING 2", "a sampler"),
        ("WIDTH 1", "WIDTH 1 HEIGHT 2", "script", "BINDING 1", "doesn't suit 'row'"),
        ("BINDING 1", "BINDING 1 BASE_MIP_LEVEL 1", "script", "BINDING 1", "no mip level 1"),
        ("ATTACH c", "ATTACH c ENTRY_POINT other", "script", "RUN", "named 'other'"),
        ("DATA 0 0", "DATA 0 9", "step limit", "while", "waits"),
    ],
)
def test_what_only_a_run_shows(old, new, rule, line, words):
    assert amber(SOUND) == []
    ((found, text, message),) = amber(SOUND.replace(old, new))
    assert found == rule and line in text and words in message


@pytest.mark.parametrize(
    ("state", "draw", "words"),
    [
        ("INDEX_DATA bytes", "INDEXED COUNT 3", "takes 3 indices, but there are 2"),
        ("VERTEX_DATA real LOCATION 0", "COUNT 3", "'real' has no data for vertex 2"),
        ("VERTEX_DATA real LOCATION 0 RATE instance", "COUNT 3 START_INSTANCE 2", "instance 2"),
        ("VERTEX_DATA real LOCATION 1", "", "has no data at location 0"),
        ("SUBGROUP v\nREQUIRED_SIZE 4\nEND\nSUBGROUP f\nREQUIRED_SIZE 8\nEND\n"
         "VERTEX_DATA real LOCATION 0", "", "a different REQUIRED_SIZE"),
    ],
)  # fmt: skip
def test_a_draw_that_lacks_its_data(state, draw, words):
    start = glsl("fragment", "f", "void main() {}") + BUFFERS + PIPELINE
    text = f"{start}ATTACH f\n{state}\nEND\nRUN p DRAW_ARRAY AS TRIANGLE_LIST {draw}"
    ((_, line, message),) = amber(text)
    assert line.startswith("RUN") and words in message
