"""Builds the C extension. Everything else is in pyproject.toml."""

import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src/_spirv")
# The stable ABI doesn't cover free-threaded builds.
abi3 = not sysconfig.get_config_var("Py_GIL_DISABLED")
# Floating point is never fused, so that results have the same bits on every machine.
compile_flags = ["-std=c11", "-O3", "-g0", "-fvisibility=hidden", "-ffp-contract=off"]
# The engine's loops vectorise only if a float operation may run in a lane that doesn't need it.
compile_flags += ["-fno-math-errno", "-fno-trapping-math"]
if sys.platform == "win32":
    compile_flags = ["/std:c11", "/fp:precise"]
link_flags = []
if sanitizers := os.environ.get("SPIRV_SANITIZE"):
    link_flags = [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"]
    compile_flags += [
        *link_flags,
        "-O1",
        "-g1",
        "-fno-omit-frame-pointer",
        "-fno-wrapv",
        "-UNDEBUG",
    ]


class BuildExtension(build_ext):
    """Compiles on all cores."""

    def build_extension(self, extension: Extension) -> None:
        compile = self.compiler.compile

        def compile_each(
            sources: list[str], *, extra_postargs: list[str], **options: Any
        ) -> list[str]:
            def compile_one(source: str) -> str:
                # MSVC chooses the instruction set for a whole file; see core/support/processor.h.
                is_wide = sysconfig.get_platform() == "win-amd64" and source.endswith("avx2.c")
                flags = extra_postargs + ["/arch:AVX2", "/GL-"] * is_wide
                return str(compile([source], extra_postargs=flags, **options)[0])

            first = compile_one(sources[0])  # a compiler sets itself up at its first file
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return [first, *pool.map(compile_one, sources[1:])]

        self.compiler.compile = compile_each
        super().build_extension(extension)


setup(
    cmdclass={"build_ext": BuildExtension},
    ext_modules=[
        Extension(
            "spirv._spirv",
            sources=sorted(path.as_posix() for path in SOURCE.rglob("*.c")),
            depends=sorted(path.as_posix() for path in SOURCE.rglob("*.h")),
            include_dirs=[SOURCE.as_posix()],
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if abi3 else [],
            py_limited_api=abi3,
            extra_compile_args=compile_flags,
            extra_link_args=link_flags,
            libraries=[] if sys.platform == "win32" else ["m"],
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if abi3 else {},
)
