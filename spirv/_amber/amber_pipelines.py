"""What stands between AmberScript's PIPELINE and its END."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping

import numpy

from .._execute.drawing.state import Viewport
from .._execute.images import COMPARISONS
from .amber_data import DataReader, read_format
from .elements import stored_as
from .script import Attached, Attribute, Descriptors, Pipeline, Shader, Slot, View
from .tokens import Statement, at_line, lacking

STAGES = "vertex", "fragment", "compute"
OTHER_STAGES = (
    "geometry", "tessellation_control", "tessellation_evaluation", "task", "mesh", "any_hit",
    "ray_generation", "closest_hit", "miss", "intersection", "callable",
)  # fmt: skip
_BUFFER_KINDS = "uniform", "storage", "uniform_dynamic", "storage_dynamic"
_IMAGE_KINDS = (
    "storage_image", "sampled_image", "combined_image_sampler", "uniform_texel_buffer",
    "storage_texel_buffer",
)  # fmt: skip
_CONSTANT_TYPES = {"uint32": "u4", "int32": "i4", "float": "f4"}
_NO_BLEND = {
    "SRC_COLOR_FACTOR": "one", "DST_COLOR_FACTOR": "zero", "COLOR_OP": "add",
    "SRC_ALPHA_FACTOR": "one", "DST_ALPHA_FACTOR": "zero", "ALPHA_OP": "add",
}  # fmt: skip
# The blends of `draw`, by the values of those keywords.
_BLENDS = {
    "one zero add one zero add": None,
    "one one add one one add": "add",
    "one one_minus_src_alpha add one one_minus_src_alpha add": "premultiplied",
    "src_alpha one_minus_src_alpha add one one_minus_src_alpha add": "alpha",
}
_PASS = re.compile(r"-O|-Os|(?:--)?([a-z][a-z0-9-]*(?:=[\w:. ]*)?)")


class PipelineReader:
    def __init__(self, pipeline: Pipeline, data: DataReader, shaders: Mapping[str, Shader]) -> None:
        self.pipeline, self.data, self.shaders, self.lines = pipeline, data, shaders, data.lines

    def read(self, opening: Statement) -> None:
        readers: dict[str, Callable[[Statement], object]] = {
            "ATTACH": self._attach,
            "BIND": self._bind,
            "BLEND": self._blend,
            "DEPTH": self._depth,
            "FRAMEBUFFER_SIZE": self._size,
            "INDEX_DATA": self._indices,
            "PATCH_CONTROL_POINTS": Statement.integer,  # it matters only to tessellation
            "POLYGON_MODE": self._polygon_mode,
            "SHADER_OPTIMIZATION": self._passes,
            "STENCIL": self._stencil,
            "SUBGROUP": self._subgroup,
            "VERTEX_DATA": self._attribute,
            "VIEWPORT": self._viewport,
        }
        for words in self.lines.block(opening):
            with at_line(words.line):
                if keyword := words.accept("COMPILE_OPTIONS", "SET", "SHADER_GROUP"):
                    raise lacking(keyword)
                readers[words.choice(*readers)](words)
        needed = "compute" if self.pipeline.is_compute else "vertex"
        if needed not in self.pipeline.stages:
            raise opening.error(f"the pipeline needs a {needed} shader")

    def _attach(self, words: Statement) -> None:
        shader = words.declared(self.shaders, "shader")
        stage = words.choice(*STAGES, *OTHER_STAGES) if words.accept("TYPE") else shader.stage
        if stage in OTHER_STAGES:
            raise lacking(f"a {stage} shader")
        if stage == "multi":
            raise words.unexpected("TYPE for a multi shader")
        if (stage == "compute") != self.pipeline.is_compute:
            raise words.error(f"a {stage} shader doesn't belong in this kind of pipeline")
        entry_point = words.word("a name") if words.accept("ENTRY_POINT") else "main"
        earlier = self.pipeline.stages.get(stage)
        constants = dict(earlier.constants if earlier and earlier.shader is shader else ())
        while words.next:
            spec_id, _ = words.integer_after("SPECIALIZE"), words.choice("AS")
            dtype = numpy.dtype(_CONSTANT_TYPES[words.choice(*_CONSTANT_TYPES)])
            constants[spec_id] = stored_as([words.number()], dtype).tobytes()
        self.pipeline.stages[stage] = Attached(shader, entry_point, tuple(constants.items()))

    def _stages_of(self, words: Statement) -> dict[str, Attached]:
        shader = words.declared(self.shaders, "shader")
        stages = {name: s for name, s in self.pipeline.stages.items() if s.shader is shader}
        if not stages:
            raise words.error("the shader must be attached first")
        return stages

    def _passes(self, words: Statement) -> None:
        stages, passes = self._stages_of(words), []
        for line in self.lines.words(words):
            # Other arguments of spirv-opt name files, which a script must not get to write.
            if not (found := _PASS.fullmatch(line.next)):
                raise line.unexpected("a pass of spirv-opt")
            passes.append(f"--{found[1]}" if found[1] else found[0])
            line.word("a pass")
        for name, stage in stages.items():
            self.pipeline.stages[name] = stage._replace(passes=tuple(passes))

    def _subgroup(self, words: Statement) -> None:
        stages = self._stages_of(words)
        for line in self.lines.block(words):
            if line.choice("FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE") != "REQUIRED_SIZE":
                line.switch()
            elif not line.accept("MIN", "MAX"):
                if (size := line.integer(1, 128)).bit_count() != 1:
                    raise line.error(f"a subgroup's size is a power of two, not {size}")
                for name, stage in stages.items():
                    self.pipeline.stages[name] = stage._replace(subgroup_size=size)

    def _bind(self, words: Statement) -> None:
        what = words.choice("BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY")
        if what.startswith("SAMPLER"):
            samplers = [words.declared(self.data.samplers, "sampler")]
            while what == "SAMPLER_ARRAY" and words.next != "DESCRIPTOR_SET":
                samplers.append(words.declared(self.data.samplers, "sampler"))
            self.pipeline.samplers[_slot(words)] = samplers
            return
        views = [View(words.declared(self.data.buffers, "buffer"))]
        while what == "BUFFER_ARRAY" and words.next != "AS":
            views.append(View(words.declared(self.data.buffers, "buffer")))
        words.choice("AS")
        attachments = ("color", "depth_stencil", "push_constant", "resolve") * (what == "BUFFER")
        match kind := words.choice(*_BUFFER_KINDS, *_IMAGE_KINDS, *attachments):
            case "color":
                location = words.integer_after("LOCATION")
                self.pipeline.colors[location] = views[0]._replace(level=_base_level(words))
            case "depth_stencil":
                self.pipeline.depths = views[0].storage
            case "push_constant":
                self.pipeline.push = views[0].storage
            case "resolve":
                raise lacking("multisampling (AS resolve)")
            case _:
                self._bind_descriptors(kind, views, words)

    def _bind_descriptors(self, kind: str, views: list[View], words: Statement) -> None:
        sampler = None
        if kind == "combined_image_sampler":
            words.choice("SAMPLER")
            sampler = words.declared(self.data.samplers, "sampler")
        slot = _slot(words)
        if kind in _IMAGE_KINDS:
            level = _base_level(words)
            views = [view._replace(level=level, sampler=sampler) for view in views]
        else:
            if kind.endswith("_dynamic"):
                views = [
                    v._replace(offset=n) for v, n in _each(views, words.choice("OFFSET"), words)
                ]
            if option := words.accept("DESCRIPTOR_OFFSET"):
                views = [v._replace(offset=v.offset + n) for v, n in _each(views, option, words)]
            if option := words.accept("DESCRIPTOR_RANGE"):
                sizes = _each(views, option, words)
                views = [view._replace(size=None if n < 0 else n) for view, n in sizes]
        self.pipeline.descriptors[slot] = Descriptors(kind, views, words.line)

    def _attribute(self, words: Statement) -> None:
        storage = words.declared(self.data.buffers, "buffer")
        location = words.integer_after("LOCATION")
        format, offset, stride, rate = None, 0, 0, "vertex"
        while words.next:
            match words.choice("RATE", "FORMAT", "OFFSET", "STRIDE"):
                case "RATE":
                    rate = words.choice("vertex", "instance")
                case "FORMAT":
                    format = read_format(words)
                case "OFFSET":
                    offset = words.integer()
                case _:
                    stride = words.integer(1)
        stride = stride or (format.size if format else storage.element.size)
        self.pipeline.attributes[location] = Attribute(
            storage, format or storage.format, offset, stride, rate == "instance"
        )

    def _indices(self, words: Statement) -> None:
        self.pipeline.indices = storage = words.declared(self.data.buffers, "buffer")
        if storage.format.dtype.kind == "f":
            raise words.error("indices must be integers")

    def _size(self, words: Statement) -> None:
        self.pipeline.size = words.integer(1), words.integer(1)

    def _viewport(self, words: Statement) -> None:
        x, y, _ = words.number(), words.number(), words.choice("SIZE")
        width, height = words.number(), words.number()
        depths = {"MIN_DEPTH": 0.0, "MAX_DEPTH": 1.0}
        while words.next:
            option = words.choice(*depths)
            depths[option] = words.number()
        if not all(0 <= depth <= 1 for depth in depths.values()):
            raise lacking("a VIEWPORT with depths outside 0 to 1")
        if not all(map(math.isfinite, (x, y, width, height))):
            raise words.error("a viewport's numbers must be finite")
        self.pipeline.viewport = Viewport(x, y, width, height, *depths.values())

    def _polygon_mode(self, words: Statement) -> None:
        if (mode := words.choice("fill", "line", "point")) != "fill":
            raise lacking(f"POLYGON_MODE {mode}")

    def _depth(self, words: Statement) -> None:
        for line in self.lines.block(words):
            match line.choice("TEST", "WRITE", "COMPARE_OP", "CLAMP", "BOUNDS", "BIAS"):
                case "TEST":
                    self.pipeline.tests_depth = line.switch()
                case "WRITE":
                    self.pipeline.writes_depth = line.switch()
                case "COMPARE_OP":
                    self.pipeline.depth_comparison = line.choice(*COMPARISONS)
                case "CLAMP" if line.switch():
                    raise lacking("a depth CLAMP", line.line)
                case "BOUNDS" if _labelled(line, "min", "max") != [0, 1]:
                    raise lacking("a test of depth BOUNDS", line.line)
                case "BIAS" if any(_labelled(line, "constant", "clamp", "slope")[::2]):
                    raise lacking("a depth BIAS", line.line)

    def _stencil(self, words: Statement) -> None:
        words.choice("front", "back", "front_and_back")
        idle = "FAIL_OP PASS_OP DEPTH_FAIL_OP COMPARE_OP COMPARE_MASK WRITE_MASK REFERENCE"
        for line in self.lines.block(words):
            if line.choice("TEST", *idle.split()) != "TEST":
                line.word("a value")
            elif line.switch():
                raise lacking("a STENCIL test", line.line)

    def _blend(self, words: Statement) -> None:
        state = dict(_NO_BLEND)
        for line in self.lines.block(words):
            option = line.choice(*state)
            state[option] = line.word("a factor or an operation")
        if (blend := " ".join(state.values())) not in _BLENDS:
            raise lacking(f"the BLEND {blend[:200]!r}")
        self.pipeline.blend = _BLENDS[blend]


def _slot(words: Statement) -> Slot:
    return words.integer_after("DESCRIPTOR_SET"), words.integer_after("BINDING")


def _base_level(words: Statement) -> int:
    return words.integer(0, 31) if words.accept("BASE_MIP_LEVEL") else 0


def _each(views: list[View], option: str, words: Statement) -> list[tuple[View, int]]:
    """A range of -1 is the whole."""
    return [(view, words.integer(-(option == "DESCRIPTOR_RANGE"))) for view in views]


def _labelled(words: Statement, *labels: str) -> list[float]:
    return [words.number() for label in labels if words.choice(label)]
