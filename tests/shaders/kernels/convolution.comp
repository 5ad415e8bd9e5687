#version 450
// A private array. 1,024 groups; filtered holds 262,144 floats, samples 15 more, and taps 16.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer S { float samples[]; };
layout(binding = 1) readonly buffer T { float taps[]; };
layout(binding = 2) writeonly buffer F { float filtered[]; };
void main() {
    uint first = gl_GlobalInvocationID.x * 4;
    float window[19];
    for (uint n = 0; n < 19; n++) window[n] = samples[first + n];
    for (uint n = 0; n < 4; n++) {
        float sum = 0.0;
        for (uint tap = 0; tap < 16; tap++) sum += window[n + tap] * taps[tap];
        filtered[first + n] = sum;
    }
}
