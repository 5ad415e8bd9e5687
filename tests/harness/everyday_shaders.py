"""Sound shaders of the kinds that samples, engines and inference libraries have."""

import functools

from glsl import shader, slang

GLSL = {
    "fullscreen.vert": """layout(location = 0) out vec2 uv;
        const vec2 corners[3] = {vec2(-1, -1), vec2(3, -1), vec2(-1, 3)};
        void main() {
            uv = corners[gl_VertexIndex] * 0.5 + 0.5;
            gl_Position = vec4(corners[gl_VertexIndex], 0, 1);
        }""",
    "skinning.vert": """layout(location = 0) in vec3 position; layout(location = 1) in vec3 normal;
        layout(location = 2) in uvec4 joints; layout(location = 3) in vec4 weights;
        layout(location = 4) in mat4 model; layout(location = 0) out vec3 turned;
        layout(binding = 0) uniform Camera { mat4 projection[2], view; };
        layout(binding = 1) readonly buffer Joints { mat4 bones[]; };
        layout(push_constant) uniform Push { uint eye; };
        void main() {
            mat4 skin = weights.x * bones[joints.x] + weights.y * bones[joints.y];
            gl_Position = projection[eye] * view * model * skin * vec4(position, 1);
            turned = normalize(transpose(inverse(mat3(model * skin))) * normal);
        }""",
    "pulling.vert": """#extension GL_EXT_buffer_reference_uvec2 : require
        struct Vertex { vec3 position; float u; vec4 color; };
        layout(buffer_reference) readonly buffer Vertices { Vertex at[]; };
        layout(buffer_reference) readonly buffer Indices { uint at[]; };
        struct Mesh { uint64_t vertices; uvec2 indices; };
        layout(binding = 0) readonly buffer Meshes { Mesh meshes[]; };
        layout(push_constant) uniform Push { mat4 matrix; uint number; };
        void main() {
            Mesh mesh = meshes[number];
            Vertex vertex = Vertices(mesh.vertices).at[Indices(mesh.indices).at[gl_VertexIndex]];
            gl_Position = matrix * vec4(vertex.position + normalize(vertex.color.xyz), 1);
        }""",
    "deferred.frag": """layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;
        layout(binding = 0) uniform sampler2D positions;
        layout(binding = 1) uniform sampler2D normals;
        layout(binding = 2) uniform sampler2DArrayShadow shadows;
        struct Light { vec4 position; vec3 color; float radius; mat4 space; };
        layout(binding = 3) uniform Scene { Light lights[3]; float fogStart, fogEnd; int count; };
        void main() {
            vec3 at = texture(positions, uv).xyz, n = vec3(texture(normals, uv).xy * 2 - 1, 0);
            n.z = sqrt(1 - dot(n, n));
            color = vec4(0);
            for (int i = 0; i < count; i++) {
                vec3 l = lights[i].position.xyz - at;
                vec4 p = lights[i].space * vec4(at, 1);
                float lit = texture(shadows, vec4(p.xy / p.w, i, p.z / p.w));
                color.rgb += lit * lights[i].color * max(dot(n, normalize(l)), 0) / (dot(l, l) + 1);
            }
            color.a = smoothstep(fogStart, fogEnd, at.z);
        }""",
    "material.frag": """layout(location = 0) in vec3 normal; layout(location = 1) in vec3 view;
        layout(location = 2) flat in int material; layout(location = 0) out vec4 color;
        layout(set = 1, binding = 0) uniform texture2D maps[];
        layout(set = 1, binding = 1) uniform sampler ways[];
        layout(set = 0, binding = 0) uniform samplerCube sky;
        struct Material { vec4 tint; int map, way; float roughness; };
        layout(set = 0, binding = 1) readonly buffer Materials { Material materials[]; };
        void main() {
            Material m = materials[material];
            color = texture(nonuniformEXT(sampler2D(maps[m.map], ways[m.way])), view.xy) * m.tint;
            if (color.a < 0.1) discard;
            float fresnel = 0.04 + 0.96 * pow(1 - dot(normal, view), 5);
            color += fresnel * textureLod(sky, reflect(view, normal), m.roughness * 4);
        }""",
    "list.comp": """layout(local_size_x = 8) in; layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; float value; };
        layout(binding = 0) buffer Sums { float sums[]; };
        layout(push_constant) uniform Push { Node first; };
        void main() {
            float sum = first.next.next.value;
            for (Node n = first; uint64_t(n) != 0; n = n.next) sum += n.value;
            sums[gl_GlobalInvocationID.x] = sum;
        }""",
    "gemm.comp": """layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) readonly buffer A { vec4 a[]; };
        layout(binding = 1) readonly buffer B { vec4 b[]; };
        layout(binding = 2) writeonly buffer C { float c[]; };
        layout(push_constant) uniform Push { uint m, n, k, lda, ldb, ldc; };
        void main() {
            uvec2 at = gl_GlobalInvocationID.xy;
            if (at.x >= n || at.y >= m) return;
            float sum = 0;
            for (uint i = 0; i < k / 4; i++)
                sum += dot(a[at.y * lda / 4 + i], b[at.x * ldb / 4 + i]);
            c[at.y * ldc + at.x] = sum;
        }""",
    "dequantize.comp": """layout(local_size_x = 32) in;
        struct Block { uint scales; uint8_t nibbles[16]; };
        layout(binding = 0) readonly buffer A { Block blocks[]; };
        layout(binding = 1) writeonly buffer B { float16_t numbers[]; };
        layout(push_constant) uniform Push { uint count; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i >= count / 32) return;
            vec2 scale = unpackHalf2x16(blocks[i].scales);
            for (uint j = 0; j < 16; j++) {
                uint q = blocks[i].nibbles[j];
                numbers[32 * i + j] = float16_t(scale.x * (q & 15) + scale.y);
                numbers[32 * i + j + 16] = float16_t(scale.x * (q >> 4) + scale.y);
            }
        }""",
    "cull.comp": """layout(local_size_x = 16) in;
        layout(binding = 0) readonly buffer Spheres { vec4 spheres[]; };
        layout(binding = 1) buffer Kept { uint count; vec4 kept[32]; };
        layout(binding = 2) uniform Frustum { vec4 planes[6]; };
        void main() {
            vec4 sphere = spheres[gl_GlobalInvocationID.x];
            for (int n = 0; n < 6; n++)
                if (dot(planes[n], vec4(sphere.xyz, 1)) + sphere.w < 0) return;
            kept[atomicAdd(count, 1)] = sphere + planes[0];
        }""",
    "downsample.comp": """layout(local_size_x = 16, local_size_y = 16) in;
        layout(binding = 0) uniform sampler2D large;
        layout(binding = 1, rgba16f) writeonly uniform image2D small;
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(small, at, texelFetch(large, 2 * at, 0) + texelFetch(large, 2 * at + 1, 0));
        }""",
}
SLANG = {
    "raw.compute": """ByteAddressBuffer order, points; RWByteAddressBuffer moved;
        cbuffer Constants { float4x4 matrix; uint count; };
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            if (id.x >= count) return;
            float3 p = asfloat(points.Load3(12 * order.Load(4 * id.x)));
            moved.Store3(12 * id.x, asuint(mul(matrix, float4(normalize(p) + p, 1)).xyz));
        }""",
    "pointers.compute": """struct Particle { float3 position, speed; float* mass; };
        struct Push { Particle* particles; float step; uint count; };
        [[vk::push_constant]] Push push;
        [numthreads(32, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            if (id.x >= push.count) return;
            Particle* p = push.particles + id.x;
            p.position += p.speed * push.step / p.mass[id.x];
        }""",
    "scene.vertex": """struct Scene { float4x4 projection; float4x4 models[4]; float4 light; };
        ConstantBuffer<Scene> scene;
        struct Out { float4 position : SV_Position; float3 toLight; };
        Out main(float3 position, int model) {
            float4 world = mul(scene.models[model], float4(position, 1));
            return { mul(scene.projection, world), normalize(scene.light.xyz + world.xyz) };
        }""",
}
NAMES = [*GLSL, *SLANG]


@functools.cache
def built(name):
    stage = name.partition(".")[2]
    return shader(stage, GLSL[name]) if name in GLSL else slang(stage, SLANG[name])
