#version 450
#extension GL_KHR_memory_scope_semantics : require
// Sums each path down a binary heap. An invocation takes one node, and queues its children.
// `Queue` starts as zeros, which make its first job the root.
layout(local_size_x = 256, local_size_x_id = 0) in;

struct Job { uint is_ready, node, above; };

layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) coherent buffer Queue { uint taken, added; Job jobs[]; };

void add(uint node, uint above) {
    uint slot = 1 + atomicAdd(added, 1u, gl_ScopeDevice, 0, 0);
    jobs[slot].node = node;
    jobs[slot].above = above;
    memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    atomicStore(jobs[slot].is_ready, 1u, gl_ScopeDevice, 0, 0);
}

void main() {
    uint slot = atomicAdd(taken, 1u, gl_ScopeDevice, 0, 0);
    while (slot > 0 && atomicLoad(jobs[slot].is_ready, gl_ScopeDevice, 0, 0) == 0) {}
    memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);

    uint node = jobs[slot].node, sum = jobs[slot].above + values[node];
    values[node] = sum;
    for (uint child = 2 * node + 1; child <= 2 * node + 2 && child < values.length(); child++)
        add(child, sum);
}
