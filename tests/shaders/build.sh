#!/bin/sh
# Compiles our shaders with glslang. The .spv files are committed, so that tests need no compiler.
set -eu
cd "$(dirname "$0")"
for shader in *.frag *.vert *.comp; do glslang --quiet -V "$shader" -o "$shader.spv"; done
glslang --quiet -V -g reverse.comp -o reverse.comp.spv # the README quotes its lines
glslang --quiet -V -g lighting.frag -o lighting.lines.spv
glslang --quiet -V -gVS lighting.frag -o lighting.debuginfo.spv
# -gVS records the working directory, which would differ from one checkout to the next.
text=$(spirv-dis --raw-id lighting.debuginfo.spv | sed "s|\"$(pwd -P)\"|\".\"|")
printf '%s\n' "$text" | spirv-as --preserve-numeric-ids --target-env spv1.0 -o lighting.debuginfo.spv
