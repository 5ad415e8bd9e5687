"""Stands in for the private modules that the pickles of version 0.1 name."""

import sys

_MODULES = (
    "codegen.model constants datatypes debug_info diffing flow grammar interface layout module "
    "reflection requirements scanning vulkan"
)
_RENAMED = {
    "spirv.grammar._member": "_restore_member",
    "spirv.grammar._restore": "_restore_grammar",
    "spirv.module._restore": "_restore_module",
}


class _OldModule(type(sys)):  # type: ignore[misc]
    """All that such a module held is now in the package itself."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(sys.modules["spirv"], _RENAMED.get(f"{self.__name__}.{name}", name))


for _name in _MODULES.split():
    sys.modules[f"spirv.{_name}"] = _OldModule(f"spirv.{_name}")
