"""Reflection against SPIRV-Reflect's expected files and against spirv-cross."""

import json

import reference
import yaml

import spirv
from spirv import DescriptorType

# Members whose use SPIRV-Reflect gets wrong. In Vulkan, what an instruction refers to is used.
USE_DIFFERS = {
    # It misses that OpArrayLength refers to the array.
    "array_length_from_access_chain.spv": {("", 4)},
    # It doesn't follow an access chain into a second one, and takes the whole struct as used.
    "bindless.vert.spv": {("lightDir", 128), ("_pad0", 152), ("_pad1", 156), ("borderColor", 0)},
    # Here that makes it miss the members that the second chain selects.
    "atomics_1.spv": {("a", 0), ("c", 8), ("f", 20)},
    "copy_array_3.spv": {("b", 16), ("e", 16), ("data", 0)},
    # It takes a struct's members as unused when an array's element is loaded or stored whole.
    "runtime_array_of_array_of_struct.spv": {("a", 0), ("b", 4)},
    "append_consume.spv": {("rgba", 0)},
    "counter_buffers.spv": {("f4", 0), ("i", 16)},
}
# VK_QCOM_image_processing gives these images descriptor types of their own. SPIRV-Reflect reports
# them as sampled images, with a flag.
TYPE_DIFFERS = {
    DescriptorType.SAMPLE_WEIGHT_IMAGE_QCOM: DescriptorType.SAMPLED_IMAGE,
    DescriptorType.BLOCK_MATCH_IMAGE_QCOM: DescriptorType.SAMPLED_IMAGE,
}
# A member lies in the padding at the end of an array or matrix here. spirv-cross ends the block
# with that member, and we with the array, whose size Vulkan gives as its stride times its length.
SIZE_DIFFERS = ("cbuffer-hard-packing", "scalar-array-float2", "scalar-float2x", "scalar-float3x2")


def check_members(name, ours, theirs):
    for member, other in zip(ours, theirs["members"] or [], strict=True):
        if other == ["recursive"]:  # it gives up at a pointer cycle
            continue
        assert (member.name, member.offset) == (other["name"] or "", other["offset"]), name
        differs = (member.name, member.offset) in USE_DIFFERS.get(name, ())
        assert (member.used == bool(other["flags"] & 1)) == differs, (name, member.name)
        if member.members:
            check_members(name, member.members, other)


def flattened(variable):
    """An array of structs stays one variable, since its members' locations aren't consecutive."""
    if not variable["members"] or variable["array"]["dims_count"]:
        return 1
    return sum(map(flattened, variable["members"]))


def test_spirv_reflect_files():
    paths = sorted((reference.data() / "corpus/reflect").rglob("*.spv"))
    assert len(paths) == 78
    for path in paths:
        name = path.name
        ours = spirv.reflect(path)
        theirs = yaml.load(path.with_name(name + ".yaml").read_text(), yaml.CSafeLoader)["module"]
        bindings = {b.id: b for b in ours.bindings}
        listed = theirs["descriptor_bindings"] or []
        assert bindings.keys() == {other["spirv_id"] for other in listed}, name
        for other in listed:
            b = bindings[other["spirv_id"]]
            assert (b.set, b.binding, b.name) == (
                other["set"],
                other["binding"],
                other["name"] or "",
            ), name
            assert (TYPE_DIFFERS.get(b.descriptor_type, b.descriptor_type), b.used) == (
                other["descriptor_type"],
                bool(other["accessed"]),
            ), (name, b.name)
            count = 1
            for length in other.get("array", {}).get("dims", []):
                count *= length
            runtime = other["type_description"]["op"] == spirv.Op.OpTypeRuntimeArray
            assert b.count == (None if runtime else count or None), (name, b.name)
            if b.members:
                check_members(name, b.members, other["block"])
        for block, other in zip(ours.push_constants, theirs["push_constants"] or [], strict=True):
            assert block.offset == other["offset"], name
            check_members(name, block.members, other)
        for side in ("input", "output"):
            variables = getattr(ours.entry_points[0], side + "s")
            for other in theirs[f"{side}_variables"] or []:
                own = [v for v in variables if v.id == other["spirv_id"]]
                if other["members"]:
                    once = other | {"array": {"dims_count": 0}} if own[0].arrayed else other
                    assert len(own) == flattened(once), name
                    continue
                (v,) = own
                assert (v.location, v.semantic) == (
                    None if other["location"] == 2**32 - 1 else other["location"],
                    other["semantic"],
                ), name
                assert (-1 if v.built_in is None else v.built_in, v.format or 0) == (
                    other["built_in"],
                    other["format"],
                ), (name, v)


CROSS_KINDS = {
    "ubos": {DescriptorType.UNIFORM_BUFFER},
    "ssbos": {DescriptorType.STORAGE_BUFFER},
    "textures": {DescriptorType.COMBINED_IMAGE_SAMPLER, DescriptorType.UNIFORM_TEXEL_BUFFER},
    "separate_images": {DescriptorType.SAMPLED_IMAGE, DescriptorType.UNIFORM_TEXEL_BUFFER},
    "separate_samplers": {DescriptorType.SAMPLER},
    "images": {DescriptorType.STORAGE_IMAGE, DescriptorType.STORAGE_TEXEL_BUFFER},
    "subpass_inputs": {DescriptorType.INPUT_ATTACHMENT},
    "acceleration_structures": {DescriptorType.ACCELERATION_STRUCTURE_KHR},
}


def same_layout(members, type, types):
    others = types[type]["members"]
    return len(members) == len(others) and all(
        m.offset == o["offset"]
        and m.matrix_stride == o.get("matrix_stride")
        and m.row_major == o.get("row_major", False) * (m.matrix_stride is not None)
        and (not m.dims or m.array_strides[0] == o["array_stride"])
        and (not m.members or same_layout(m.members, o["type"], types))
        for m, o in zip(members, others, strict=True)
    )


def same_binding(name, b, kind, other, types):
    count = 1
    for length in other.get("array", []):
        count *= length
    return (
        (b.set, b.binding) == (other.get("set"), other.get("binding"))
        and b.descriptor_type in CROSS_KINDS[kind]
        and (not all(other.get("array_size_is_literal", [])) or b.count == (count or None))
        and (b.size == other.get("block_size", 0) or any(part in name for part in SIZE_DIFFERS))
        and (not b.members or same_layout(b.members, other["type"], types))
        and (
            kind != "ssbos"
            or (b.read_only, b.write_only)
            == (other.get("readonly", False), other.get("writeonly", False))
        )
    )


def test_spirv_cross(corpus):
    compared = 0
    for name, binary in corpus.items():
        result = name.startswith("cross/") and reference.run(
            "spirv-cross", "-", "--reflect", input=binary, check=False
        )
        if not result or result.returncode:
            continue  # Debian's spirv-cross is older than some of the files
        compared += 1
        theirs, ours = json.loads(result.stdout), spirv.reflect(binary)
        assert sorted(e.name for e in ours.entry_points) == sorted(
            e["name"] for e in theirs["entryPoints"]
        ), name
        listed = [(kind, other) for kind in CROSS_KINDS for other in theirs.get(kind, [])]
        for kind, other in listed:
            assert any(
                same_binding(name, b, kind, other, theirs.get("types")) for b in ours.bindings
            ), (
                name,
                other,
            )
        # From SPIR-V 1.4 on, spirv-cross lists only what the first entry point's interface has.
        module, declared = spirv.Module(binary), ours.bindings
        if module.version >= (1, 4):
            interface = module.find("OpEntryPoint")[0].operands[3:]
            declared = [binding for binding in declared if binding.id in interface]
        assert len(declared) == len(listed), name
        for side in ("inputs", "outputs"):
            locations = {v.location for v in getattr(ours, side)}
            assert {o["location"] for o in theirs.get(side, []) if "location" in o} <= locations, (
                name
            )
        constants = {(c.id, c.spec_id) for c in ours.spec_constants}
        assert constants == {
            (c["variable_id"], c["id"]) for c in theirs.get("specialization_constants", [])
        }, name
        for entry, other in zip(ours.entry_points, theirs["entryPoints"], strict=True):
            # spirv-cross gives 0 for a dimension of LocalSizeId that is a plain constant.
            if (
                len(ours.entry_points) == 1
                and "workgroup_size" in other
                and "local-size-id.asm" not in name
            ):
                pairs = zip(entry.workgroup_size, entry.workgroup_size_spec_ids, strict=True)
                assert [size if id is None else id for size, id in pairs] == other[
                    "workgroup_size"
                ], name
    assert compared > 380
