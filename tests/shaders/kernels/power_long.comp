#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
// 64-bit products, shifts and remainders. 512 groups; keys holds 32,768 64-bit words.
layout(local_size_x = 64) in;
layout(binding = 0) buffer K { uint64_t keys[]; };
const uint64_t PRIME = 4294967291ul;
void main() {
    uint64_t key = keys[gl_GlobalInvocationID.x] * 0x9E3779B97F4A7C15ul;
    uint64_t base = (key ^ key >> 29) % PRIME, power = 1;
    for (uint bit = 48; bit < 64; bit++) {
        power = power * ((key >> bit & 1ul) != 0 ? base : 1ul) % PRIME;
        base = base * base % PRIME;
    }
    keys[gl_GlobalInvocationID.x] = power;
}
