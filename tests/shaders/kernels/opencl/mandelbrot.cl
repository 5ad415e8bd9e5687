kernel void mandelbrot(global uint *steps) {
    uint2 p = (uint2)(get_global_id(0), get_global_id(1));
    float2 c = convert_float2(p) / 170.0f - (float2)(2.0f, 1.5f), z = 0.0f;
    uint n = 0;
    for (; n < 128 && dot(z, z) < 4.0f; n++)
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
    steps[p.y * 512 + p.x] = n;
}
