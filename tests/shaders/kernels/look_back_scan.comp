#version 450
#extension GL_KHR_memory_scope_semantics : require
// An inclusive prefix sum in one pass. `Tiles` starts as zeros, with a tile for each workgroup.
layout(local_size_x = 256, local_size_x_id = 0) in;

const uint EMPTY = 0, HAS_TOTAL = 1, HAS_PREFIX = 2;
struct Tile { uint state, total, prefix; };

layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) coherent buffer Tiles { uint started; Tile tiles[]; };
shared uint tile, before, sums[gl_WorkGroupSize.x];

void publish(uint state) {
    atomicStore(tiles[tile].state, state, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}

uint state_of(uint other) {
    return atomicLoad(tiles[other].state, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
}

uint look_back() {
    uint sum = 0;
    for (uint other = tile; other-- > 0;) {
        uint state;
        do state = state_of(other); while (state == EMPTY);
        if (state == HAS_PREFIX) return sum + tiles[other].prefix;
        sum += tiles[other].total;
    }
    return sum;
}

void main() {
    uint lane = gl_LocalInvocationID.x, size = gl_WorkGroupSize.x;
    // Tiles are dealt out as workgroups start, so none waits for one that hasn't started.
    if (lane == 0) tile = atomicAdd(started, 1u);
    barrier();

    uint at = tile * size + lane, sum = values[at];
    for (uint reach = 1; reach < size; reach *= 2) {
        sums[lane] = sum;
        barrier();
        if (lane >= reach) sum += sums[lane - reach];
        barrier();
    }

    if (lane == size - 1) {
        tiles[tile].total = sum;
        publish(HAS_TOTAL);
        before = look_back();
        tiles[tile].prefix = before + sum;
        publish(HAS_PREFIX);
    }
    barrier();
    values[at] = before + sum;
}
