#include "friendly_names.h"

#include "core/binary/walker.h"
#include "core/support/textmap.h"

#define UNDERSCORES "________________________________"
const char sv_name_chars[257] =
    UNDERSCORES "________________0123456789______"
                "_ABCDEFGHIJKLMNOPQRSTUVWXYZ_____"
                "_abcdefghijklmnopqrstuvwxyz_____" UNDERSCORES UNDERSCORES UNDERSCORES UNDERSCORES;

typedef struct {
    const sv_module *module;
    sv_names *names;
    sv_buffer suggestion;
    /* The names given so far, each with one more than the next suffix to try. Ids named by their
     * number are not in it, which keeps it small. */
    sv_textmap taken;
    bool any_numeral; /* some name in `taken` could be an id's number */
    bool failed;
} namer;

/* In a template, %n is the name of the id in word n, #n its number, @n the name of its
 * enumerant, and $n its string. */
static const char *name_template(uint32_t opcode) {
    switch (opcode) {
    case SV_OpTypeVoid: return "void";
    case SV_OpTypeBool: return "bool";
    case SV_OpTypeVector: return "v#3%2";
    case SV_OpTypeMatrix: return "mat#3%2";
    case SV_OpTypeArray: return "_arr_%2_%3";
    case SV_OpTypeRuntimeArray: return "_runtimearr_%2";
    case SV_OpTypeNodePayloadArrayAMDX: return "_payloadarr_%2";
    case SV_OpTypeStruct: return "_struct_#1";
    case SV_OpTypeOpaque: return "Opaque_$2";
    case SV_OpTypePointer: return "_ptr_@2_%3";
    case SV_OpTypeUntypedPointerKHR: return "_ptr_@2";
    case SV_OpTypePipe: return "Pipe@2";
    case SV_OpTypeEvent: return "Event";
    case SV_OpTypeDeviceEvent: return "DeviceEvent";
    case SV_OpTypeReserveId: return "ReserveId";
    case SV_OpTypeQueue: return "Queue";
    case SV_OpTypePipeStorage: return "PipeStorage";
    case SV_OpTypeNamedBarrier: return "NamedBarrier";
    case SV_OpConstantTrue: return "true";
    case SV_OpConstantFalse: return "false";
    default: return NULL;
    }
}

#define GL(name) {SV_BuiltIn_##name, "gl_" #name}
#define GL_ID(stem) {SV_BuiltIn_##stem##Id, "gl_" #stem "ID"}
#define PLAIN(name) {SV_BuiltIn_##name, #name}

static const char *built_in_name(uint32_t built_in) {
    static const struct {
        uint32_t value;
        const char *name;
    } named[] = {
        GL(Position),
        GL(PointSize),
        GL(ClipDistance),
        GL(CullDistance),
        GL_ID(Vertex),
        GL_ID(Instance),
        GL_ID(Primitive),
        GL_ID(Invocation),
        GL(Layer),
        GL(ViewportIndex),
        GL(TessLevelOuter),
        GL(TessLevelInner),
        GL(TessCoord),
        GL(PatchVertices),
        GL(FragCoord),
        GL(PointCoord),
        GL(FrontFacing),
        GL_ID(Sample),
        GL(SamplePosition),
        GL(SampleMask),
        GL(FragDepth),
        GL(HelperInvocation),
        GL_ID(LocalInvocation),
        GL_ID(GlobalInvocation),
        GL(LocalInvocationIndex),
        GL(VertexIndex),
        GL(InstanceIndex),
        GL(BaseInstance),
        {SV_BuiltIn_NumWorkgroups, "gl_NumWorkGroups"},
        {SV_BuiltIn_WorkgroupSize, "gl_WorkGroupSize"},
        {SV_BuiltIn_WorkgroupId, "gl_WorkGroupID"},
        PLAIN(WorkDim),
        PLAIN(GlobalSize),
        PLAIN(EnqueuedWorkgroupSize),
        PLAIN(GlobalOffset),
        PLAIN(GlobalLinearId),
        PLAIN(SubgroupSize),
        PLAIN(SubgroupMaxSize),
        PLAIN(NumSubgroups),
        PLAIN(NumEnqueuedSubgroups),
        PLAIN(SubgroupId),
        PLAIN(SubgroupLocalInvocationId),
        PLAIN(SubgroupEqMaskKHR),
        PLAIN(SubgroupGeMaskKHR),
        PLAIN(SubgroupGtMaskKHR),
        PLAIN(SubgroupLeMaskKHR),
        PLAIN(SubgroupLtMaskKHR),
    };
    for (size_t at = 0; at < SV_COUNT(named); at++)
        if (named[at].value == built_in) return named[at].name;
    return NULL;
}

SV_INLINE void suggest_enumerant(namer *self, sv_instruction instruction, uint32_t at) {
    sv_walker walker;
    sv_walk_begin(&walker, self->module, instruction, NULL);
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (operand.at != at || operand.form != SV_FORM_VALUE_ENUM) continue;
        if (operand.entry) sv_put_name(&self->suggestion, self->module->grammar, operand.entry);
        else sv_put_unsigned(&self->suggestion, operand.value);
    }
}

static void suggest_template(namer *self, uint32_t number, const char *pattern) {
    const sv_instruction instruction = sv_instruction_at(self->module, number);
    sv_buffer *out = &self->suggestion;
    for (; *pattern; pattern++) {
        if (sv_is_name_char(*pattern)) {
            sv_put_char(out, *pattern);
            continue;
        }
        char sigil = *pattern++;
        uint32_t at = (uint32_t)(*pattern - '0');
        if (sigil == '%') sv_put_id(out, self->names, sv_word(instruction, at));
        if (sigil == '#') sv_put_unsigned(out, sv_word(instruction, at));
        if (sigil == '@') suggest_enumerant(self, instruction, at);
        size_t length = 0;
        const char *text = sigil == '$' ? sv_string_at(instruction, at, &length) : NULL;
        if (text) sv_append(out, length ? text : "_", length ? length : 1);
    }
}

static const char *scalar_template(sv_instruction type) {
    uint32_t width = sv_word(type, SV_OpTypeInt_Width);
    if (type.opcode == SV_OpTypeFloat) {
        const sv_float_format *format = sv_find_float_format(
            width, type.count > 3 ? sv_word(type, SV_OpTypeFloat_FloatingPointEncoding) : SV_NONE);
        return format ? format->name : "fp#2";
    }
    bool is_signed = sv_word(type, SV_OpTypeInt_Signedness) != 0;
    const char *name = width == 8    ? "uchar"
                       : width == 16 ? "ushort"
                       : width == 32 ? "uint"
                       : width == 64 ? "ulong"
                                     : NULL;
    return name ? name + is_signed : is_signed ? "i#2" : "u#2";
}

static void suggest_constant(namer *self, uint32_t number) {
    const sv_instruction constant = sv_instruction_at(self->module, number);
    suggest_template(self, number, "%1_");
    sv_number_format format =
        sv_type_format(self->module, sv_word(constant, SV_OpConstant_ResultType), SV_NONE);
    if (format.width == 0 || format.width > 64) return;
    sv_buffer *out = &self->suggestion;
    size_t start = out->size;
    sv_put_number(out, format, sv_number_bits(constant, 3, sv_number_words(format)));
    for (size_t at = start; at < out->size; at++)
        if (out->data[at] == '-') out->data[at] = 'n';
}

/* Whether the text is the number of an id that goes by its number. */
static bool is_taken_numeral(namer *self, const char *text, size_t length) {
    uint64_t id = 0;
    if (length > 10 || (length > 1 && text[0] == '0')) return false;
    for (size_t at = 0; at < length; at++) {
        if (text[at] < '0' || text[at] > '9') return false;
        id = id * 10 + (uint64_t)(text[at] - '0');
    }
    self->any_numeral = true;
    return id <= UINT32_MAX &&
           sv_idmap_get(&self->names->places, (uint32_t)id) == SV_NAMED_BY_NUMBER;
}

/* Looks up the name that runs from `place` to the end of the names' text. */
static sv_textmap_slot *look_up(namer *self, size_t place) {
    sv_buffer *text = &self->names->text;
    bool usable = !text->failed && text->size < UINT32_MAX;
    sv_textmap_slot *slot = usable ? sv_textmap_add(&self->taken, text->data, text->capacity,
                                                    (uint32_t)place, (uint32_t)(text->size - place))
                                   : NULL;
    self->failed |= slot == NULL;
    return slot;
}

/* Gives the id the suggestion, made safe and unique. */
static void claim(namer *self, uint32_t id) {
    sv_buffer *suggestion = &self->suggestion, *text = &self->names->text;
    if (suggestion->size > SV_MAX_SUGGESTION) {
        suggestion->size = 0;
        sv_put_unsigned(suggestion, id);
    }
    if (suggestion->size == 0) sv_put_char(suggestion, '_');
    size_t place = text->size + 2, length = suggestion->size;
    if (suggestion->failed || !sv_reserve(text, SV_MAX_ID_NAME + SV_STRING_PADDING + 2)) return;
    const uint8_t *from = (const uint8_t *)suggestion->data;
    char *to = text->data + place;
    for (size_t at = 0; at < length; at++) to[at] = sv_name_chars[from[at]];
    text->size = place + length;
    sv_textmap_slot *slot = look_up(self, place);
    if (slot == NULL) return;
    uint32_t suffix = slot->value ? slot->value - 1 : 0;
    if (is_taken_numeral(self, text->data + place, length) || slot->value != 0) {
        do {
            text->size = place + length;
            sv_put_char(text, '_');
            sv_put_unsigned(text, suffix++);
            slot = look_up(self, place);
        } while (slot != NULL && slot->value != 0);
        if (slot == NULL) return;
        slot->value = 1;
        size_t end = text->size;
        text->size = place + length;
        slot = look_up(self, place);
        text->size = end;
    }
    if (slot != NULL) slot->value = suffix + 1;
    uint16_t final_length = (uint16_t)(text->size - place);
    memcpy(text->data + place - 2, &final_length, 2);
    sv_idmap_set(&self->names->places, id, (uint32_t)place);
}

static void name_instruction(namer *self, uint32_t number) {
    const sv_instruction instruction = sv_instruction_at(self->module, number);
    const char *pattern = NULL;
    uint32_t at = 1, opcode = instruction.opcode;
    if (opcode == SV_OpName) {
        pattern = "$2";
    } else if (opcode == SV_OpDecorate) {
        if (instruction.count > 3 &&
            sv_word(instruction, SV_OpDecorate_Decoration) == SV_Decoration_BuiltIn)
            pattern = built_in_name(sv_word(instruction, SV_OpDecorate_Decoration + 1));
        if (pattern == NULL) return;
    } else {
        at = sv_result_word(self->module->grammar, instruction);
        if (at == 0) return;
        pattern = opcode == SV_OpTypeInt || opcode == SV_OpTypeFloat ? scalar_template(instruction)
                                                                     : name_template(opcode);
    }
    uint32_t id = sv_word(instruction, at);
    if (sv_idmap_get(&self->names->places, id) != 0) return; /* the first name wins */
    if (pattern == NULL && opcode != SV_OpConstant && !self->any_numeral) {
        sv_idmap_set(&self->names->places, id, SV_NAMED_BY_NUMBER);
        return;
    }
    self->suggestion.size = 0;
    if (pattern) suggest_template(self, number, pattern);
    else if (opcode == SV_OpConstant) suggest_constant(self, number);
    else sv_put_unsigned(&self->suggestion, id);
    claim(self, id);
}

bool sv_names_build(sv_names *names, const sv_module *module, sv_error *error) {
    *names = (sv_names){0};
    sv_idmap_init(&names->places, sv_dense_ids(module));
    sv_reserve(&names->text, module->size / 4 + 1024);
    namer self = {.module = module, .names = names};
    sv_reserve(&self.suggestion, (size_t)2 * SV_MAX_ID_NAME);
    self.failed = !sv_textmap_grow(&self.taken, module->count < 4096 ? module->count : 4096);
    for (uint32_t number = 0; number < module->count && !self.failed; number++)
        name_instruction(&self, number);
    bool failed =
        self.failed || self.suggestion.failed || names->text.failed || names->places.failed;
    sv_buffer_free(&self.suggestion);
    sv_textmap_free(&self.taken);
    return !failed || sv_no_memory(error);
}

void sv_names_free(sv_names *names) {
    sv_idmap_free(&names->places);
    sv_buffer_free(&names->text);
}
