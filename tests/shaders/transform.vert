// Moves a vertex into clip space.
#version 450

layout(set = 0, binding = 1) uniform Camera {
    mat4 view_projection;
    mat4x3 model;
} camera;

layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 in_uv;
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
    position = camera.model * vec4(in_position, 1.0);
    normal = in_normal;
    uv = in_uv;
    gl_Position = camera.view_projection * vec4(position, 1.0);
}
