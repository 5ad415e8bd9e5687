#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

// c = a * transpose(b), for square matrices of halves. A workgroup stages a slab of each in shared
// memory, and each of its subgroups sums some tiles of a block of c.
layout(constant_id = 0) const uint SIDE = 256;
layout(constant_id = 1) const uint SUBGROUP = 8;
layout(constant_id = 2) const uint TILE = 8;

const uint INVOCATIONS = 64, BLOCK = 32, SLAB = 32;
const uint PITCH = SLAB / 4 + 2;  // in vectors, with padding against bank conflicts
const uint ACROSS = BLOCK / TILE, TILES = ACROSS * ACROSS * SUBGROUP / INVOCATIONS;

layout(local_size_x = INVOCATIONS) in;
layout(binding = 0) readonly buffer A { f16vec4 a[]; };
layout(binding = 1) readonly buffer B { f16vec4 b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared f16vec4 slab_a[BLOCK * PITCH], slab_b[BLOCK * PITCH];

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUse##use>

void main() {
    uvec2 corner = gl_WorkGroupID.xy * BLOCK;
    uint row = gl_SubgroupID * TILES / ACROSS * TILE;
    uint column = gl_SubgroupID * TILES % ACROSS * TILE;
    Matrix(float, Accumulator) sums[TILES];
    [[unroll]] for (uint n = 0; n < TILES; n++) sums[n] = Matrix(float, Accumulator)(0);

    for (uint start = 0; start < SIDE; start += SLAB) {
        for (uint at = gl_LocalInvocationIndex; at < BLOCK * SLAB / 4; at += INVOCATIONS) {
            uint line = at / (SLAB / 4), along = at % (SLAB / 4);
            slab_a[line * PITCH + along] = a[((corner.y + line) * SIDE + start) / 4 + along];
            slab_b[line * PITCH + along] = b[((corner.x + line) * SIDE + start) / 4 + along];
        }
        barrier();
        [[unroll]] for (uint k = 0; k < SLAB; k += TILE) {
            Matrix(float16_t, A) left;
            coopMatLoad(left, slab_a, row * PITCH + k / 4, PITCH, gl_CooperativeMatrixLayoutRowMajor);
            [[unroll]] for (uint n = 0; n < TILES; n++) {
                Matrix(float16_t, B) right;
                coopMatLoad(right, slab_b, (column + n * TILE) * PITCH + k / 4, PITCH,
                            gl_CooperativeMatrixLayoutColumnMajor);
                sums[n] = coopMatMulAdd(left, right, sums[n]);
            }
        }
        barrier();
    }
    [[unroll]] for (uint n = 0; n < TILES; n++)
        coopMatStore(sums[n], c, (corner.y + row) * SIDE + corner.x + column + n * TILE, SIDE,
                     gl_CooperativeMatrixLayoutRowMajor);
}
