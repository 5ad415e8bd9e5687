#version 450
#extension GL_KHR_memory_scope_semantics : require
// Each workgroup sums its values, and the last one to finish sums those parts.
layout(local_size_x = 256, local_size_x_id = 0) in;

layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) coherent buffer Parts { uint finished; uint parts[]; };
layout(binding = 2) buffer Total { uint total; };
shared uint part;
shared bool is_last;

void main() {
    uint lane = gl_LocalInvocationID.x, groups = gl_NumWorkGroups.x;
    if (lane == 0) part = 0;
    barrier();
    atomicAdd(part, values[gl_GlobalInvocationID.x]);
    barrier();

    if (lane == 0) {
        parts[gl_WorkGroupID.x] = part;
        memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        is_last = atomicAdd(finished, 1u, gl_ScopeDevice, 0, 0) == groups - 1;
        memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
    }
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup,
                   gl_StorageSemanticsShared | gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);

    for (uint group = lane; is_last && group < groups; group += gl_WorkGroupSize.x)
        atomicAdd(total, parts[group]);
}
