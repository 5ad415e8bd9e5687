#version 450
// Each group's prefix sums, with two barriers a step. 512 groups; values holds 512 x 256 words.
layout(local_size_x = 256) in;
layout(binding = 0) buffer V { uint values[]; };
shared uint sums[256];
void main() {
    uint lane = gl_LocalInvocationID.x;
    sums[lane] = values[gl_GlobalInvocationID.x];
    for (uint reach = 1; reach < 256; reach *= 2) {
        barrier();
        uint earlier = lane >= reach ? sums[lane - reach] : 0;
        barrier();
        sums[lane] += earlier;
    }
    values[gl_GlobalInvocationID.x] = sums[lane];
}
