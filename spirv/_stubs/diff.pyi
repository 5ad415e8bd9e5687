from .analysis import ModuleBase

# With None, an id's key comes from its structure. One that has no key counts `scale` times.
def structure_hashes(module: ModuleBase, keys: dict[int, int] | None, scale: int, /) -> bytes: ...
