"""Filling a buffer from Python's values, against NumPy building the same bytes."""

import numpy as np
from glsl import compute
from measure import race

import spirv

COUNT = 20_000
PARTICLES = """struct Particle { vec3 position; float mass; vec3 velocity; uint id; };
layout(binding = 1) buffer Particles { Particle particles[]; };"""


def packing():
    block = spirv.reflect(compute("data[0] = particles[i].id;", PARTICLES)).bindings["Particles"]
    particles = [
        {"position": (n / 2, 1.0, 2.0), "mass": n / 3, "velocity": (0.0, -1.0, n / 5), "id": n}
        for n in range(COUNT)
    ]
    dtype = block.dtype(COUNT)["particles"].base

    def by_columns():
        array = np.zeros(COUNT, dtype)
        for name in dtype.names:
            array[name] = [particle[name] for particle in particles]
        return array.tobytes()

    def ours():
        return block.pack({"particles": particles})

    assert ours() == by_columns()
    yield race("`pack` of 20,000 dicts, a struct", ours, "NumPy", by_columns, COUNT)


GROUPS = [packing]
