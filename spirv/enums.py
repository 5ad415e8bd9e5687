"""An IntEnum or IntFlag for every enum kind and extended set, each made on first use."""

from ._spirv import builtin

_KINDS = builtin.enum_names()
__all__ = sorted(_KINDS)


def __getattr__(name: str) -> object:
    if name not in _KINDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, builtin.enum(_KINDS[name]))


def __dir__() -> list[str]:
    return __all__
