#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };
shared float tile[64];

void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = values[i];
    values[i] = tile[63 - i];
}
