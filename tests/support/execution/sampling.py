"""The formulas of Vulkan's chapter on image operations, in NumPy, for many lookups at once.

A level has the shape (layers, [[depth,] height,] width, channels), and a point is (s, [t, [r]]).
"""

import itertools
import operator

import numpy as np

COMPARISONS = {
    "never": lambda a, b: a + b < -np.inf, "less": operator.lt, "equal": operator.eq,
    "less_or_equal": operator.le, "greater": operator.gt, "not_equal": operator.ne,
    "greater_or_equal": operator.ge, "always": lambda a, b: a + b > -np.inf,
}  # fmt: skip
# For each face of a cube, the rows that give sc, tc and rc from a direction.
X, Y, Z = np.eye(3)
FACES = np.array([(-Z, -Y, X), (Z, -Y, -X), (X, Z, Y), (X, -Z, -Y), (X, -Y, Z), (-X, -Y, -Z)])


def wrapped(index, size, mode):
    def mirror(n):
        return np.where(n >= 0, n, -(1 + n))

    return {
        "repeat": index % size,
        "mirrored_repeat": size - 1 - mirror(index % (2 * size) - size),
        "clamp_to_edge": index.clip(0, size - 1),
        "clamp_to_border": index.clip(-1, size),
        "mirror_clamp_to_edge": mirror(index).clip(0, size - 1),
    }[mode]


def with_four_channels(texels):
    missing = [0, 0, 0, 1][texels.shape[-1] :]
    return np.concatenate([texels, np.broadcast_to(missing, (len(texels), len(missing)))], 1)


def on_faces(faces, vectors):
    return np.einsum("nij,nj->ni", FACES[faces], vectors)


def project(directions):
    """The faces, and the points on them. In a tie, z wins over y and y over x."""
    axes = 2 - abs(directions)[:, ::-1].argmax(1)
    faces = 2 * axes + (np.take_along_axis(directions, axes[:, None], 1)[:, 0] < 0)
    local = on_faces(faces, directions)
    return faces, local[:, :2] / local[:, 2:] / 2 + 0.5


class Lookups:
    def __init__(self, levels, sampler, points, layers=0, is_cube=False, reference=None, offset=0):
        self.levels, self.sampler, self.is_cube = levels, sampler, is_cube
        self.reference, self.offset, self.directions = reference, offset, points
        self.faces, self.points = project(points) if is_cube else (0, points)
        group = 6 if is_cube else 1
        self.layers = np.rint(layers).astype(int).clip(0, len(levels[0]) // group - 1) * group

    def size(self, level):
        return np.array(self.levels[level].shape[-2:0:-1])

    def lod(self, along_x, along_y):
        def scale(step):
            if self.is_cube:
                local, change = on_faces(self.faces, self.directions), on_faces(self.faces, step)
                step = change[:, :2] * local[:, 2:] - local[:, :2] * change[:, 2:]
                step = step / local[:, 2:] ** 2 / 2
            return np.linalg.norm(step * self.size(0), axis=1)

        return np.log2(np.maximum(scale(along_x), scale(along_y)))

    def compared(self, texels):
        if self.reference is None:
            return texels
        return COMPARISONS[self.sampler.compare](self.reference[:, None], texels) * 1.0

    def flat_texel(self, level, index):
        size, modes = self.size(level), self.sampler.address
        modes = [modes] * 3 if isinstance(modes, str) else modes
        index = np.stack([*map(wrapped, index.T, size, modes)], 1)
        texels = self.levels[level][self.layers, *index.clip(0, size - 1).T[::-1]]
        is_border = ((index < 0) | (index >= size)).any(1, keepdims=True)
        texels = np.where(is_border, self.sampler.border[: texels.shape[1]], texels)
        return self.compared(with_four_channels(texels))

    def cube_texel(self, level, index):
        """Past an edge it is on the next face, and past a corner it is the mean of three."""
        size = self.size(level)[0]
        inside = index.clip(0, size - 1)

        def folded(index):
            local = (2 * index + 1) / size - 1
            height = np.where((abs(local) > 1).any(1), 1 - 1 / size, 1)
            local = np.c_[local.clip(-1, 1), height]
            faces, points = project(np.einsum("nij,ni->nj", FACES[self.faces], local))
            x, y = np.floor(points * size).astype(int).clip(0, size - 1).T
            return self.compared(with_four_channels(self.levels[level][self.layers + faces, y, x]))

        meeting = inside, np.c_[index[:, 0], inside[:, 1]], np.c_[inside[:, 0], index[:, 1]]
        is_corner = (index != inside).all(1, keepdims=True)
        return np.where(is_corner, sum(map(folded, meeting)) / 3, folded(index))

    def texel(self, level, index):
        return (self.cube_texel if self.is_cube else self.flat_texel)(level, index.astype(int))

    def nearest(self, level):
        index = np.floor(self.points * self.size(level)) + self.offset
        return self.texel(level, index.clip(0, self.size(level) - 1) if self.is_cube else index)

    def linear(self, level):
        first, fraction = np.divmod(self.points * self.size(level) - 0.5, 1)
        return sum(
            np.where(step, fraction, 1 - fraction).prod(1, keepdims=True)
            * self.texel(level, first + self.offset + step)
            for step in itertools.product([0, 1], repeat=first.shape[1])
        )

    def gather(self, component=0):
        first = np.floor(self.points * self.size(0) - 0.5) + self.offset
        steps = (0, 1), (1, 1), (1, 0), (0, 0)
        return np.stack([self.texel(0, first + step)[:, component] for step in steps], 1)

    def level(self, lod, least=-np.inf):
        """The level of detail after the sampler's bias and limits, and the level that it picks."""
        sampler = self.sampler
        lod = np.clip(lod + sampler.lod_bias, np.maximum(sampler.min_lod, least), sampler.max_lod)
        level = lod.clip(0, len(self.levels) - 1)
        is_nearest = (sampler.mipmap or sampler.filter) == "nearest"
        return lod, np.ceil(level + 0.5) - 1 if is_nearest else level

    def sample(self, lod, least=-np.inf):
        lod, level = self.level(lod, least)
        near, far = self.sampler.filter, self.sampler.min_filter or self.sampler.filter
        total = 0
        for number in range(len(self.levels)):
            filtered = {name: getattr(self, name)(number) for name in {near, far}}
            texels = np.where(lod[:, None] <= 0, filtered[near], filtered[far])
            total = total + (1 - abs(level - number)).clip(0)[:, None] * texels
        return total
