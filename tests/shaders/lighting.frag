// Textured Lambert shading over a few point lights.
#version 450

struct Light {
    vec3 position;
    float radius;
    vec3 color;
};

layout(constant_id = 0) const int LIGHT_COUNT = 4;

layout(set = 0, binding = 0) uniform Scene {
    mat3 normal_matrix;
    float ambient;
    Light lights[8];
} scene;
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(push_constant) uniform Draw { vec4 tint; } draw;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

float falloff(float distance, float radius) {
    return pow(max(1.0 - distance / radius, 0.0), 2.0);
}

void main() {
    vec3 n = normalize(scene.normal_matrix * normal);
    vec3 light = vec3(scene.ambient);
    for (int i = 0; i < LIGHT_COUNT; i++) {
        vec3 to_light = scene.lights[i].position - position;
        float lambert = dot(n, normalize(to_light));
        if (lambert > 0.0) {
            light += scene.lights[i].color * lambert * falloff(length(to_light), scene.lights[i].radius);
        }
    }
    color = texture(albedo, uv) * draw.tint * vec4(light, 1.0);
}
