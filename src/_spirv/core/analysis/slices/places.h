/* The part of a value, or of a variable, that a walk is about. */
#ifndef SV_ANALYSIS_SLICES_PLACES_H
#define SV_ANALYSIS_SLICES_PLACES_H

#include "core/analysis/accesses.h"
#include "core/analysis/shapes.h"

/* A path has up to four indices, the first in its lowest byte, each + 1. Zero is the whole. */
typedef uint32_t sv_path;
enum { SV_ANY_INDEX = 0xFF, SV_PATH_LENGTH = 4 };

/* `base` is a variable or a parameter, or zero for a pointer that may lead anywhere. */
typedef struct {
    uint32_t base, storage;
    sv_path path;
    uint32_t depth; /* how many indices lead there; the path may have only the first */
} sv_memory_place;

SV_INLINE sv_path sv_path_prepend(uint64_t index, sv_path rest) {
    return rest << 8 | (index < SV_ANY_INDEX - 1 ? (uint32_t)index + 1 : SV_ANY_INDEX);
}

SV_INLINE sv_path sv_path_after(sv_path path, uint32_t depth) {
    return depth < SV_PATH_LENGTH ? path >> 8 * depth : 0;
}

SV_INLINE sv_path sv_path_join(sv_memory_place place, sv_path rest) {
    return place.depth < SV_PATH_LENGTH ? place.path | rest << 8 * place.depth : place.path;
}

SV_INLINE bool sv_paths_overlap(sv_path a, sv_path b) {
    for (; a != 0 && b != 0; a >>= 8, b >>= 8)
        if ((uint8_t)a != (uint8_t)b && (uint8_t)a != SV_ANY_INDEX && (uint8_t)b != SV_ANY_INDEX)
            return false;
    return true;
}

/* Whether writing a place surely overwrites all of a path in the same variable. */
SV_INLINE bool sv_place_covers(sv_memory_place place, sv_path path) {
    for (sv_path written = place.path; written != 0; written >>= 8, path >>= 8)
        if ((uint8_t)written != (uint8_t)path || (uint8_t)written == SV_ANY_INDEX) return false;
    return place.depth <= SV_PATH_LENGTH;
}

/* Where a pointer, or an image that was loaded through one, leads. */
SV_INLINE sv_memory_place sv_place_of(const sv_module *module, uint32_t id) {
    sv_memory_place place = {.storage = sv_storage_class(module, sv_value_type(module, id))};
    for (uint32_t steps = 0; steps < SV_MAX_TYPE_DEPTH; steps++) {
        sv_instruction pointer = sv_definition(module, id);
        uint32_t storage = sv_storage_class(module, sv_type_of(module, pointer));
        if (storage == SV_StorageClass_PhysicalStorageBuffer) break;
        if (sv_is_variable(pointer.opcode) || pointer.opcode == SV_OpFunctionParameter)
            return (sv_memory_place){id, storage, place.path, place.depth};
        if (pointer.opcode == SV_OpAccessChain || pointer.opcode == SV_OpInBoundsAccessChain) {
            for (uint32_t at = pointer.count; at-- > SV_OpAccessChain_Indexes; place.depth++) {
                uint64_t index;
                place.path = sv_path_prepend(
                    sv_fixed_integer(module, sv_word(pointer, at), &index) ? index : SV_NONE,
                    place.path);
            }
        } else if (pointer.opcode != SV_OpCopyObject && pointer.opcode != SV_OpImageTexelPointer &&
                   pointer.opcode != SV_OpImage && pointer.opcode != SV_OpSampledImage &&
                   !(pointer.opcode == SV_OpLoad && storage == SV_NONE)) {
            break;
        }
        id = sv_word(pointer, SV_OpAccessChain_Base);
    }
    return (sv_memory_place){.storage = place.storage};
}

#endif
