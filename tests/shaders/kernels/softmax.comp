#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Reductions over subgroups of any size. 512 groups; scores holds 512 rows of 512 floats.
layout(local_size_x = 64) in;
layout(binding = 0) buffer S { float scores[]; };
shared float peaks[64], totals[64];
void main() {
    uint first = gl_WorkGroupID.x * 512 + gl_LocalInvocationID.x, end = first + 512;
    float peak = scores[first], total = 0.0;
    for (uint at = first + 64; at < end; at += 64) peak = max(peak, scores[at]);
    peak = subgroupMax(peak);
    if (subgroupElect()) peaks[gl_SubgroupID] = peak;
    barrier();
    for (uint n = 0; n < gl_NumSubgroups; n++) peak = max(peak, peaks[n]);

    for (uint at = first; at < end; at += 64) total += exp(scores[at] - peak);
    total = subgroupAdd(total);
    if (subgroupElect()) totals[gl_SubgroupID] = total;
    barrier();
    total = 0.0;
    for (uint n = 0; n < gl_NumSubgroups; n++) total += totals[n];

    for (uint at = first; at < end; at += 64) scores[at] = exp(scores[at] - peak) / total;
}
