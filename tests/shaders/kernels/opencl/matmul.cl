kernel void matmul(global const float *a, global const float *b, global float *c) {
    local float left[16][16], right[16][16];
    uint2 at = (uint2)(get_global_id(0), get_global_id(1));
    uint2 cell = (uint2)(get_local_id(0), get_local_id(1));
    float sum = 0.0f;
    for (uint tile = 0; tile < 256; tile += 16) {
        left[cell.y][cell.x] = a[at.y * 256 + tile + cell.x];
        right[cell.y][cell.x] = b[(tile + cell.y) * 256 + at.x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; k++) sum += left[cell.y][k] * right[k][cell.x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[at.y * 256 + at.x] = sum;
}
