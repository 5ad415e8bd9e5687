// Rounds to each narrow float, and divides 64-bit integers.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
#extension GL_EXT_long_vector : require

layout(local_size_x = 32) in;
struct Row {
    vec4 given;
    uint64_t wide[4];
    vec4 results;
    f16vec4 halves;
    bf16vec2 brains;
    fe4m3vec2 precise_bytes;
    fe5m2vec2 ranging_bytes;
};
layout(binding = 0) buffer Rows { Row rows[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 x = rows[i].given * 300 - 100;
    f16vec4 h = f16vec4(x);
    rows[i].halves = h * h.yzwx / (abs(h.zwxy) + 0.3hf) + sqrt(abs(h));
    rows[i].brains = bf16vec2(x.xy);
    rows[i].precise_bytes = fe4m3vec2(x.zw);
    rows[i].ranging_bytes = fe5m2vec2(x.xw);

    vector<float, 7> v;
    for (uint n = 0; n < 7; n++) v[n] = x[n % 4] / float(n + 3);
    rows[i].results = vec4(dot(v, v * v), vec2(rows[i].precise_bytes), float(rows[i].brains.x));

    uint64_t a = pack64(floatBitsToUint(x.xy)), b = pack64(floatBitsToUint(x.zw)) >> 2 * (i % 32) | 1;
    rows[i].wide = uint64_t[](a / b, a % b, int64_t(a) / int64_t(b),
                              int64_t(a >> 1) % int64_t(b >> 1 | 1));
}
