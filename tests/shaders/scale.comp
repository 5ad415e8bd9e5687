// Computes values[i] * FACTOR + offset in place.
#version 450

layout(local_size_x = 4) in;
layout(constant_id = 5) const int FACTOR = 2;
layout(set = 0, binding = 0, std430) buffer Data {
    float offset;
    vec3 values[];
} data;

void main() {
    uint i = gl_GlobalInvocationID.x;
    data.values[i] = data.values[i] * float(FACTOR) + data.offset;
}
