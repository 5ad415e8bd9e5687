#version 450
#extension GL_KHR_memory_scope_semantics : require
// Each invocation adds its value to the total, under one lock.
layout(local_size_x = 256, local_size_x_id = 0) in;

layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Lock { uint next, serving; };
layout(binding = 2) coherent buffer Total { uint total; };

void main() {
    uint ticket = atomicAdd(next, 1u, gl_ScopeDevice, 0, 0);
    while (atomicLoad(serving, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) != ticket) {}
    total += values[gl_GlobalInvocationID.x];
    atomicStore(serving, ticket + 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
