#include "carve.h"

#include "walker.h"

#define OPENING_SIZE ((size_t)(SV_HEADER_WORDS + 1) * 4)

/* A plausible header, and then an OpCapability. */
static bool opens_module(const uint8_t *bytes) {
    uint32_t words[SV_HEADER_WORDS + 1];
    memcpy(words, bytes, sizeof words);
    if (words[0] == SV_SWAPPED_MAGIC) sv_swap_words((uint8_t *)words, bytes, SV_COUNT(words));
    return words[0] == SV_MAGIC && (words[SV_HEADER_VERSION] & 0xFF0000FFu) == 0 &&
           words[SV_HEADER_VERSION] >> 16 != 0 &&
           (words[SV_HEADER_WORDS] == (2u << 16 | SV_OpCapability) ||
            words[SV_HEADER_WORDS] == (3u << 16 | SV_OpConditionalCapabilityINTEL));
}

static size_t next_opening(const uint8_t *blob, size_t size, size_t from) {
    for (size_t at = from; size - at >= OPENING_SIZE; at++) {
        uint32_t word = sv_load(blob + at, 0);
        if (SV_UNLIKELY(word == SV_MAGIC || word == SV_SWAPPED_MAGIC) && opens_module(blob + at))
            return at;
    }
    return size;
}

typedef struct {
    uint32_t bound;
    bool ids_in_range;
} id_check;

static void check_id(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    id_check *check = context;
    check->ids_in_range &= form == SV_FORM_UNKNOWN || (id != 0 && id < check->bound);
}

static bool is_plausible(const sv_module *module, sv_instruction instruction) {
    uint32_t bound = sv_load(module->bytes, SV_HEADER_BOUND);
    id_check check = {bound ? bound : UINT32_MAX, true};
    return sv_visit_ids(module, instruction, check_id, &check, NULL) && check.ids_in_range;
}

/* Whether a known instruction may stand outside functions once the module has reached `section`. */
static bool is_in_place(const sv_entry_row *entry, uint32_t section) {
    uint32_t opcode = entry->value;
    if (opcode == SV_OpFunction || opcode == SV_OpGraphARM || opcode == SV_OpGraphEntryPointARM)
        return true;
    if (section == SV_SECTION_FUNCTIONS)
        return opcode == SV_OpLine || opcode == SV_OpNoLine || sv_is_extended(opcode);
    return opcode != SV_OpNop && entry->section != SV_SECTION_FUNCTIONS;
}

/* The words up to the last point at which the module could end, or zero. What only might belong
 * to it, such as an unknown instruction, counts if something that surely does comes later. */
static uint32_t measure(const sv_module *module) {
    uint32_t end = 0, section = 0;
    bool has_memory_model = false, in_function = false, awaits_function = false;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; sv_frame(module, at, &instruction);
         at += instruction.count) {
        uint32_t opcode = instruction.opcode;
        const sv_entry_row *entry = sv_opcode_entry(module->grammar, opcode);
        bool sure =
            entry != NULL &&
            (in_function || (is_in_place(entry, section) && is_plausible(module, instruction)));
        if (!sure && entry != NULL && section == SV_SECTION_FUNCTIONS) break;
        if (!sure || (entry->section < section && !in_function)) continue;
        if (in_function && opcode != SV_OpFunctionEnd && opcode != SV_OpGraphEndARM) continue;
        in_function = opcode == SV_OpFunction || opcode == SV_OpGraphARM;
        has_memory_model |= opcode == SV_OpMemoryModel;
        awaits_function = (awaits_function || opcode == SV_OpEntryPoint) && !in_function;
        section = sv_next_section(module->grammar, section, opcode);
        if (!in_function && !awaits_function && has_memory_model) end = at + instruction.count;
    }
    return in_function || awaits_function ? 0 : end;
}

bool sv_carve(const sv_grammar *grammar, const uint8_t *blob, size_t size, sv_buffer *spans,
              sv_error *error) {
    sv_buffer swapped = {0};
    /* A module ends before the next begins, so that each byte is walked once. */
    for (size_t at = next_opening(blob, size, 0), next; at < size; at = next) {
        next = next_opening(blob, size, at + OPENING_SIZE);
        sv_module module = {.grammar = grammar,
                            .bytes = blob + at,
                            .size = next - at < SV_MAX_BYTES ? next - at : SV_MAX_BYTES};
        if (sv_load(module.bytes, 0) == SV_SWAPPED_MAGIC) {
            if (!sv_reserve(&swapped, module.size)) break;
            sv_swap_words((uint8_t *)swapped.data, module.bytes, module.size / 4);
            module.bytes = (const uint8_t *)swapped.data;
        }
        sv_span span = {at, (size_t)measure(&module) * 4};
        if (span.size != 0) sv_append(spans, &span, sizeof span);
    }
    bool failed = swapped.failed || spans->failed;
    sv_buffer_free(&swapped);
    return !failed || sv_no_memory(error);
}
