// c += a * b, in cooperative matrices.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require

layout(local_size_x = 32) in;
layout(constant_id = 0) const uint SIDE = 16;
layout(binding = 0) readonly buffer Factors { float16_t factors[512]; };
layout(binding = 1) buffer Sums { float sums[256]; };

#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUse##use>

void main() {
    Matrix(float16_t, A) a;
    Matrix(float16_t, B) b;
    Matrix(float, Accumulator) c;
    coopMatLoad(a, factors, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, factors, 256, SIDE, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatLoad(c, sums, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    c = coopMatMulAdd(a, b, c) * 0.3;
    for (int n = 0; n < c.length(); n++) c[n] += 0.1;
    coopMatStore(c, sums, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
}
