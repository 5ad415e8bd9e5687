"""Reads AmberScript."""

from __future__ import annotations

from dataclasses import replace

from .._spirv import MAX_PICTURE_SIDE
from .._support import files
from .amber_data import DataReader, read_beside
from .amber_pipelines import OTHER_STAGES, STAGES, PipelineReader
from .script import (
    MAX_COMMANDS,
    MAX_VERTICES,
    Clear,
    Command,
    Copy,
    Dispatch,
    DrawArray,
    DrawRectangle,
    ExpectAlike,
    Expectation,
    ExpectColor,
    ExpectNumbers,
    Pipeline,
    Script,
    SetClearValue,
    Shader,
    View,
    past_limit,
)
from .tokens import Lines, Statement, Text, at_line, lacking

_COMMANDS = "RUN", "EXPECT", "COPY", "CLEAR", "CLEAR_COLOR", "CLEAR_DEPTH", "CLEAR_STENCIL"
_LACKING = "ACCELERATION_STRUCTURE", "DEBUG"
_TOPOLOGIES = "TRIANGLE_LIST", "TRIANGLE_STRIP", "TRIANGLE_FAN"
_COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}


def read_amber_script(text: str, file: str) -> Script:
    return _Reader(text, file).read()


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self.script, self.lines = Script(file), Lines(text)
        self.data = DataReader(self.script, self.lines)
        self.shaders: dict[str, Shader] = {}
        self.pipelines: dict[str, Pipeline] = {}
        self.files: dict[str, Text] = {}

    def read(self) -> Script:
        readers = {
            "BUFFER": self.data.buffer,
            "DERIVE_PIPELINE": self._derived_pipeline,
            "DEVICE_EXTENSION": self._requirement,
            "DEVICE_FEATURE": self._requirement,
            "DEVICE_PROPERTY": self._requirement,
            "IMAGE": self.data.image,
            "INSTANCE_EXTENSION": self._requirement,
            "PIPELINE": self._pipeline,
            "REPEAT": self._repeat,
            "SAMPLER": self.data.sampler,
            "SET": self._engine_data,
            "SHADER": self._shader,
            "STRUCT": self.data.struct,
            "VIRTUAL_FILE": self._virtual_file,
        }
        for words in self.lines:
            with at_line(words.line):
                if keyword := words.accept(*_LACKING):
                    raise lacking(keyword)
                if (keyword := words.choice(*readers, *_COMMANDS)) in readers:
                    readers[keyword](words)
                else:
                    self._add([(words.line, self._command(keyword, words))], 1)
        self._bind_default_framebuffer()
        return self.script

    def _add(self, commands: list[tuple[int, Command]], times: int) -> None:
        if len(self.script.commands) + len(commands) * times > MAX_COMMANDS:
            raise past_limit("a script is", MAX_COMMANDS, "commands, with their repeats")
        self.script.commands += commands * times

    def _repeat(self, words: Statement) -> None:
        times, commands = words.integer(1), []
        for line in self.lines.block(words):
            with at_line(line.line):
                commands.append((line.line, self._command(line.choice(*_COMMANDS), line)))
        self._add(commands, times)

    def _requirement(self, words: Statement) -> None:
        self.script.requirements.add(words.word("a name"))

    def _engine_data(self, words: Statement) -> None:
        """The step limit stands in for a timeout."""
        words.choice("ENGINE_DATA")
        words.integer_after("fence_timeout_ms")

    def _virtual_file(self, words: Statement) -> None:
        name = words.new_name(self.files, "virtual file")
        self.files[name] = self.lines.text(words)

    def _shader(self, words: Statement) -> None:
        if (stage := words.choice(*STAGES, "multi", *OTHER_STAGES)) in OTHER_STAGES:
            raise lacking(f"a {stage} shader")
        name, file = words.new_name(self.shaders, "shader"), self.script.file
        languages = ["SPIRV-ASM", "SPIRV-HEX"]
        languages += ["GLSL", "HLSL", "OPENCL-C"] * (stage != "multi")
        languages += ["PASSTHROUGH"] * (stage == "vertex")
        if (language := words.choice(*languages)) == "OPENCL-C":
            raise lacking(language)
        target_env = words.word("an environment") if words.accept("TARGET_ENV") else None
        if language == "PASSTHROUGH":
            text = Text("", words.line)
        elif words.accept("VIRTUAL_FILE"):
            text = words.declared(self.files, "virtual file")
        elif words.accept("FILE"):
            file, data = read_beside(self.script, words.word("a file's name"))
            text = Text(files.decode(data), 1)
        else:
            text = self.lines.text(words)
        self.shaders[name] = Shader(
            stage, language, text, file, words.line, target_env, file != self.script.file
        )
        self.script.shaders.append(self.shaders[name])

    def _pipeline(self, words: Statement) -> None:
        if (kind := words.choice("compute", "graphics", "ray_tracing")) == "ray_tracing":
            raise lacking("a ray_tracing pipeline")
        name = words.new_name(self.pipelines, "pipeline")
        self._fill(name, Pipeline(kind == "compute", words.line), words)

    def _derived_pipeline(self, words: Statement) -> None:
        name, _ = words.new_name(self.pipelines, "pipeline"), words.choice("FROM")
        pipeline = replace(words.declared(self.pipelines, "pipeline"), line=words.line)
        tables = {key: dict(part) for key, part in vars(pipeline).items() if type(part) is dict}
        vars(pipeline).update(tables)  # the parent's must stay as they are
        self._fill(name, pipeline, words)

    def _fill(self, name: str, pipeline: Pipeline, words: Statement) -> None:
        PipelineReader(pipeline, self.data, self.shaders).read(words)
        self.pipelines[name] = pipeline
        self._size_attachments(pipeline)

    def _size_attachments(self, pipeline: Pipeline) -> None:
        """They take the framebuffer's size, even if they were declared with another."""
        width, height = pipeline.size
        if max(width, height) > MAX_PICTURE_SIDE:
            raise past_limit("a framebuffer's sides are", MAX_PICTURE_SIDE, "pixels")
        for view in [*pipeline.colors.values(), *map(View, filter(None, [pipeline.depths]))]:
            if view.storage.extent_of(view.level) != (1, height, width) or not view.storage.extent:
                self.script.shape(view.storage, (1, height << view.level, width << view.level))

    def _bind_default_framebuffer(self) -> None:
        """Nothing can read Amber's default one, unless the script declares it by its name."""
        for pipeline in self.pipelines.values() if "framebuffer" in self.data.buffers else ():
            storage = self.data.buffers["framebuffer"]
            fits = not storage.data or storage.extent == (1, *pipeline.size[::-1])
            if fits and not pipeline.is_compute and not pipeline.colors:
                pipeline.colors[0] = View(storage)
                with at_line(pipeline.line):
                    self._size_attachments(pipeline)

    def _command(self, keyword: str, words: Statement) -> Command:
        if keyword == "EXPECT":
            return self._expectation(words)
        if keyword == "COPY":
            return self._copy(words)
        words.accept("TIMED_EXECUTION")
        pipeline = words.declared(self.pipelines, "pipeline")
        if pipeline.is_compute and keyword != "RUN":
            raise words.error(f"{keyword} needs a graphics pipeline")
        match keyword:
            case "RUN" if pipeline.is_compute:
                return Dispatch(pipeline, (words.integer(), words.integer(), words.integer()))
            case "RUN":
                kind = words.choice("DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY")
                if kind == "DRAW_ARRAY":
                    return _draw_array(pipeline, words)
                return _draw_rectangle(pipeline, words, kind == "DRAW_GRID")
            case "CLEAR_COLOR":
                color = tuple(words.integer(0, 255) / 255 for _ in "RGBA")
                return SetClearValue(pipeline, "color", color)
            case "CLEAR_DEPTH":
                return SetClearValue(pipeline, "depth", (words.number(),))
            case "CLEAR_STENCIL":
                return SetClearValue(pipeline, "stencil", (words.integer(0, 255),))
        return Clear(pipeline)

    def _copy(self, words: Statement) -> Copy:
        source, _ = words.declared(self.data.buffers, "buffer"), words.choice("TO")
        target = words.declared(self.data.buffers, "buffer")
        if source is target or source.element.size != target.element.size:
            raise words.error("COPY needs two buffers with elements of one size")
        if source.extent:
            self.script.shape(target, source.extent)
        elif len(source.data) != len(target.data):
            target.extent, target.levels[1:] = None, []
            self.script.resize(target, len(source.data))
        return Copy(source, target)

    def _expectation(self, words: Statement) -> Expectation:
        storage = words.declared(self.data.buffers, "buffer")
        measure = words.choice("IDX", "EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER")
        if measure != "IDX":
            other = words.declared(self.data.buffers, "buffer")
            limit = 0 if measure == "EQ_BUFFER" else _number_after("TOLERANCE", words)
            return ExpectAlike(storage, other, measure, limit)
        start = words.integer()
        if words.has_number:
            corner = start, words.integer()
            size = words.integer_after("SIZE", 1), words.integer(1)
            channels = words.choice("EQ_RGB", "EQ_RGBA").removeprefix("EQ_")
            color = [words.integer(0, 255) for _ in channels]
            tolerances = words.tolerances() if words.accept("TOLERANCE") else []
            return ExpectColor(storage, corner, size, color, tolerances)
        tolerances = words.tolerances() if words.accept("TOLERANCE") else []
        comparison = _COMPARISONS[words.choice(*(["EQ"] if tolerances else _COMPARISONS))]
        return ExpectNumbers(
            storage, storage.element, start, comparison, words.numbers(), tolerances
        )


def _number_after(keyword: str, words: Statement) -> float:
    words.choice(keyword)
    return words.number()


def _check_vertices(count: int) -> None:
    if count > MAX_VERTICES:
        raise past_limit("a draw is", MAX_VERTICES, "vertices")


def _draw_rectangle(pipeline: Pipeline, words: Statement, is_grid: bool) -> DrawRectangle:
    corner = _number_after("POS", words), words.number()
    size = _number_after("SIZE", words), words.number()
    cells = (words.integer_after("CELLS", 1), words.integer(1)) if is_grid else None
    _check_vertices(6 * cells[0] * cells[1] if cells else 4)
    return DrawRectangle(pipeline, corner, size, cells)


def _draw_array(pipeline: Pipeline, words: Statement) -> DrawArray:
    is_indexed = bool(words.accept("INDEXED"))
    words.choice("AS")
    if (topology := words.next.upper()) not in _TOPOLOGIES:
        if topology.startswith(("POINT_", "LINE_", "PATCH_")) or topology.endswith("_ADJACENCY"):
            raise lacking(f"the topology {topology[:60]}")
        raise words.unexpected("a topology", _TOPOLOGIES)
    words.word("a topology")
    options = {"START_IDX": 0, "COUNT": -1, "START_INSTANCE": 0, "INSTANCE_COUNT": 1}
    while words.next:
        if (option := words.choice("INDEXED", *options)) == "INDEXED":
            is_indexed = True
        else:
            options[option] = words.integer()
    first, count, first_instance, instances = options.values()
    if is_indexed and pipeline.indices is None:
        raise words.error("an INDEXED draw needs INDEX_DATA")
    if count < 0:
        lengths = [
            len(attribute.storage.data) // attribute.stride
            for attribute in pipeline.attributes.values()
            if not attribute.is_per_instance
        ]
        lengths = [pipeline.indices.count] if pipeline.indices and is_indexed else lengths
        if not lengths:
            raise words.error("a draw needs VERTEX_DATA or a COUNT")
        count = max(lengths[0] - first, 0)
    _check_vertices(max(count, 1) * max(instances, 1))
    return DrawArray(
        pipeline, topology.lower(), is_indexed, first, count, first_instance, instances
    )
