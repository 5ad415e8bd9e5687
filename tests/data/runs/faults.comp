// Has a finding on most lines, and each kind of resource.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require

layout(local_size_x = 4) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; float weight; };
layout(binding = 0) buffer Data { uint counts[4]; float values[4]; };
layout(binding = 1, rgba8) uniform image2D picture;
layout(binding = 2) uniform sampler2D textures[2];
layout(push_constant) uniform Push { Node first; mat2 turn; };
shared float tile[4];

void main() {
    uint i = gl_LocalInvocationIndex;
    counts[0] = i;
    values[i + 1] = first.next.weight;
    imageStore(picture, ivec2(i, 0), textureLod(textures[1], turn * vec2(i), 0.7));
    imageStore(picture, ivec2(i, 1), vec4(tile[i]));
    imageStore(picture, ivec2(i, 2), vec4(sqrt(-1.25 - i)));
    if (i == 3) counts[1] = 7 / (i - 3);
    debugPrintfEXT("%u %f %e", i, first.weight, first.weight);
}
