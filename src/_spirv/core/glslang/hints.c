#include "hints.h"

static const char *const widths[] = {"8", "16", "64"};

void sv_hints_init(sv_hints *hints, const sv_module *module) {
    *hints = (sv_hints){0};
    sv_idmap_init(&hints->places, sv_dense_ids(module));
}

void sv_hints_free(sv_hints *hints) {
    sv_idmap_free(&hints->places);
    sv_buffer_free(&hints->hints);
}

const sv_hint *sv_hint_of(const sv_hints *hints, uint32_t id) {
    uint32_t place = sv_idmap_get(&hints->places, id);
    if (place == 0) return NULL;
    const sv_hint *hint = (const sv_hint *)(void *)hints->hints.data + (place - 1);
    return hint->length != 0 ? hint : NULL;
}

/* The hint's text ends in a zero byte. */
static void store(sv_hints *hints, uint32_t id, sv_hint hint) {
    const char *text = sv_hint_text(&hint);
    hint.length = (uint32_t)strlen(text);
    for (uint32_t at = 0; at < SV_COUNT(widths); at++)
        if (strstr(text, widths[at])) hint.widths |= 1u << at;
    sv_append(&hints->hints, &hint, sizeof hint);
    if (!hints->hints.failed)
        sv_idmap_set(&hints->places, id, (uint32_t)(hints->hints.size / sizeof hint));
}

static const char *integer_hint(uint32_t width) {
    return width == 8 ? "int8_t" : width == 16 ? "int16_t" : width == 64 ? "int64_t" : "int";
}

static const char *float_hint(sv_instruction type) {
    uint32_t width = sv_word(type, SV_OpTypeFloat_Width);
    if (width == 64) return "float64_t";
    if (width != 4 && width != 6 && width != 8 && width != 16) return "float";
    if (type.count < 4) return "float16_t";
    switch (sv_word(type, SV_OpTypeFloat_FloatingPointEncoding)) { /* the FPEncoding */
    case 4214: return "floate4m3_t";
    case 4215: return "floate5m2_t";
    case 4223: return "floate2m3_t";
    case 4224: return "floate3m2_t";
    case 4225: return "floate2m1_t";
    case 4226: return "floatue8m0_t";
    case 4227: return "floatmxint8_t";
    default: return "bfloat16_t";
    }
}

static void extend(sv_hint *hint, const char *text, size_t length) {
    memcpy(hint->own + hint->length, text, length);
    hint->length += (uint32_t)length;
}

/* Made from the component's hint, even if that is a name. The longest is "bf81664vec32". */
static sv_hint vector_hint(const sv_hint *component, uint32_t size) {
    sv_hint hint = {0};
    if (component != NULL) {
        const char *text = sv_hint_text(component);
        extend(&hint, text, strncmp(text, "bf", 2) == 0 ? 2 : 1);
        for (uint32_t at = 0; at < SV_COUNT(widths); at++)
            if (component->widths >> at & 1) extend(&hint, widths[at], strlen(widths[at]));
    }
    extend(&hint, "vec", 3);
    if (size == 16 || size == 32) extend(&hint, size == 16 ? "16" : "32", 2);
    else if ((size >= 2 && size <= 4) || size == 8) hint.own[hint.length] = (char)('0' + size);
    return hint;
}

void sv_hints_learn(sv_hints *hints, sv_instruction instruction) {
    uint32_t id = sv_word(instruction, SV_OpName_Target);
    sv_hint hint = {0};
    size_t length;
    switch (instruction.opcode) {
    case SV_OpName:
    case SV_OpExtInstImport:
        hint.borrowed = sv_string_at(instruction, SV_OpName_Name, &length);
        if (hint.borrowed != NULL) store(hints, id, hint);
        return;
    case SV_OpTypeBool: hint.borrowed = "bool"; break;
    case SV_OpTypeInt:
        hint.borrowed = integer_hint(sv_word(instruction, SV_OpTypeInt_Width));
        break;
    case SV_OpTypeFloat: hint.borrowed = float_hint(instruction); break;
    case SV_OpTypeStruct: hint.borrowed = "struct"; break;
    case SV_OpTypePointer:
    case SV_OpTypeUntypedPointerKHR: hint.borrowed = "ptr"; break;
    case SV_OpTypeVector:
        hint = vector_hint(sv_hint_of(hints, sv_word(instruction, SV_OpTypeVector_ComponentType)),
                           sv_word(instruction, SV_OpTypeVector_ComponentCount));
        break;
    default: return;
    }
    if (id != 0 && sv_hint_of(hints, id) == NULL) store(hints, id, hint);
}
