#!/bin/sh
# Rebuilds the modules that the tests of robustness and of platforms run without a compiler.
cd "$(dirname "$0")" || exit
for source in *.comp; do glslang --quiet -V -g --target-env vulkan1.2 "$source" -o "$source.spv"; done
