#version 450
// Branches and nested loops that depend on the data. 512 groups; keys holds 32,768 words.
layout(local_size_x = 64) in;
layout(binding = 0) buffer K { uint keys[]; };
void main() {
    uint hash = keys[gl_GlobalInvocationID.x];
    for (uint rounds = 8 + hash % 32; rounds > 0; rounds--) {
        uint choice = hash >> 30;
        if (choice == 0) hash = hash * 2654435761u + rounds;
        else if (choice == 1) hash ^= hash << 13;
        else if (choice == 2) hash = (hash << 7 | hash >> 25) + 40503u;
        else for (uint stirs = hash & 3; stirs > 0; stirs--) hash = hash * 33 ^ hash >> 11;
        hash = hash * 5 + 1;
    }
    keys[gl_GlobalInvocationID.x] = hash;
}
