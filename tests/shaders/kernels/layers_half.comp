#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Vectors of halves. 256 groups; values holds 16,384 f16vec4s, and gains 32.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer G { f16vec4 gains[]; };
layout(binding = 1) buffer V { f16vec4 values[]; };
void main() {
    f16vec4 given = values[gl_GlobalInvocationID.x], value = given;
    for (uint layer = 0; layer < 32; layer++) {
        value = value * gains[layer] - value.yzwx * 0.5hf + given;
        value = max(value, value * 0.125hf);
    }
    values[gl_GlobalInvocationID.x] = value;
}
