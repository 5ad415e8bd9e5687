#!/bin/sh
# Compiles our shaders with glslang. The .spv files are committed, so that tests need no compiler.
set -eu
cd "$(dirname "$0")"
for shader in *.frag *.vert *.comp; do glslang --quiet -V "$shader" -o "$shader.spv"; done
glslang --quiet -V -g lighting.frag -o lighting.lines.spv
glslang --quiet -V -gVS lighting.frag -o lighting.debuginfo.spv
