"""Made-up arguments that let any shader run. They depend on slots and locations alone."""

import numpy as np

import spirv
from spirv import Dim, Op

SIZE = (4, 2)
MAX_BUFFER = 1 << 24


def numbers(type, seed, rows=()):
    """Small integers, or floats from 0 to 1, in the shape of a type."""
    if type.opcode == Op.OpTypeStruct:
        members = enumerate(zip(type.member_names, type.members, strict=True))
        return {
            name or f"member{n}": numbers(item, (*seed, n), rows) for n, (name, item) in members
        }
    if type.opcode == Op.OpTypeMatrix:
        return np.random.default_rng(seed).random((*rows, type.element.count, type.count))
    if type.count is not None:
        return numbers(type.element, seed, (*rows, type.count))
    random = np.random.default_rng(seed)
    return random.random(rows) if type.opcode == Op.OpTypeFloat else random.integers(0, 3, rows)


def _fill(view, random):
    if view.dtype.names:
        for name in view.dtype.names:
            _fill(view[name], random)
    else:
        view[...] = random.random(view.shape) * (1 if view.dtype.kind == "f" else 3)


def block(layout, seed):
    dtype = layout.dtype(16)
    if dtype.itemsize > MAX_BUFFER:
        raise spirv.Error("the block is too large for a test")
    data = np.zeros(1, dtype)
    _fill(data, np.random.default_rng(seed))
    return data.tobytes()


def _is_wide(type):
    return _is_wide(type.element) if type.element else type.width == 64


def image(binding, seed):
    dim, _, arrayed, multisampled, *_ = binding.image
    shape = (4,) if dim in (Dim.Dim1D, Dim.Buffer) else (4, 4)
    layers = (6,) if dim == Dim.Cube else (2,) if arrayed or dim == Dim.Dim3D else ()
    shape = (*layers, *shape, *((2,) if multisampled else ()), 1 if _is_wide(binding.type) else 4)
    return np.random.default_rng(seed).integers(0, 256, shape, "u1")


def resource(binding, seed):
    make = image if binding.image else block
    seed = (seed, binding.set or 0, binding.binding or 0)
    if binding.type.opcode in (Op.OpTypeArray, Op.OpTypeRuntimeArray):
        return [make(binding, (*seed, n)) for n in range(min(binding.count or 4, 64))]
    return make(binding, seed)


def _key(binding, others):
    """Its name if it has no slot, or shares one with another kind of resource."""
    slot, name = (binding.set or 0, binding.binding), binding.name or binding.type_name
    sharing = [b for b in others if (b.set or 0, b.binding) == slot]
    is_mixed = len({(b.descriptor_type, b.image) for b in sharing}) > 1
    return name if binding.binding is None or (is_mixed and name) else slot


def results(result):
    """All that a run left, as flat arrays, by the output's place or the resource's slot."""
    found = {key: result[key] for key in result}
    if result.outputs:
        found |= {
            (v.location, v.component, v.index, v.built_in): a for v, a in result.outputs.arrays
        }
    return {key: _flat(value) for key, value in found.items()}


def _flat(value):
    if isinstance(value, (dict, list)):
        parts = value.values() if isinstance(value, dict) else value
        return np.concatenate([[], *map(_flat, parts)])
    if isinstance(value, bytes):
        value = np.frombuffer(value, "f4", len(value) // 4)
    with np.errstate(invalid="ignore"):
        return np.ravel(value).astype(float)


def arguments(module, entry, changed=lambda id: False):
    """The keywords of `spirv.run`. A variable for which `changed` holds gets other values."""
    is_compute = entry.stage == spirv.ExecutionModel.GLCompute
    rows = SIZE[::-1] if entry.stage == spirv.ExecutionModel.Fragment else SIZE[:1]
    transposed = module._has_transposed_source
    inputs = {}
    for item in entry.inputs:
        if item.used and item.built_in is None:
            vertices = (module.type(item.id).element.count,) if item.arrayed else ()
            seed = (int(changed(item.id)), item.location or 0, item.component)
            value = numbers(item.type, seed, rows + vertices)
            is_matrix = "mat" in str(item.type) and not isinstance(value, dict)
            shared = sum(other.location == item.location for other in entry.inputs) > 1
            key = item.name if shared or item.location is None else item.location
            inputs[key] = value.swapaxes(-1, -2) if is_matrix and transposed else value
    # Of variables that share a slot, the largest comes last.
    given = [b for b in entry.bindings if b.image or b.descriptor_type.name.endswith("BUFFER")]
    resources = {
        _key(b, given): resource(b, int(changed(b.id))) for b in sorted(given, key=lambda b: b.size)
    }
    push = next((block(item, int(changed(item.id))) for item in entry.push_constants), None)
    size = None if is_compute else rows[::-1]
    return {"resources": resources, "inputs": inputs, "push": push, "size": size}


def run(module, entry, changed=lambda id: False, **keywords):
    given = arguments(module, entry, changed)
    return spirv.run(module, **given, entry_point=entry.name, max_steps=200_000, **keywords)
