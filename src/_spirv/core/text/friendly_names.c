#include "friendly_names.h"

#include "core/binary/walker.h"
#include "core/support/textmap.h"

#define UNDERSCORES "________________________________"
const char sv_name_chars[257] =
    UNDERSCORES "________________0123456789______"
                "_ABCDEFGHIJKLMNOPQRSTUVWXYZ_____"
                "_abcdefghijklmnopqrstuvwxyz_____" UNDERSCORES UNDERSCORES UNDERSCORES UNDERSCORES;

/* No template has more than two names, and a few letters. */
#define SUGGESTION_ROOM (3 * SV_MAX_ID_NAME)

typedef struct {
    const sv_module *module;
    sv_names *names;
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

/* These write a part of a suggestion, made safe for a name, and return its end. */
static char *suggest_text(char *to, const char *text, size_t length) {
    if (length > SV_MAX_SUGGESTION) length = SV_MAX_SUGGESTION + 1; /* too long either way */
    for (size_t at = 0; at < length; at++) to[at] = sv_name_chars[(uint8_t)text[at]];
    return to + length;
}

static char *suggest_enumerant(char *to, const sv_module *module, sv_instruction instruction,
                               uint32_t at) {
    sv_walker walker;
    sv_walk_begin(&walker, module, instruction, NULL);
    sv_walk_skip(&walker,
                 sv_leading_ids(sv_opcode_entry(module->grammar, instruction.opcode), instruction));
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (operand.at != at || operand.form != SV_FORM_VALUE_ENUM) continue;
        if (operand.entry == NULL) return sv_format_unsigned(to, operand.value);
        return suggest_text(to, sv_string(module->grammar, operand.entry->name),
                            operand.entry->name_length);
    }
    return to;
}

static char *suggest_string(char *to, sv_instruction instruction, uint32_t at) {
    size_t length = 0;
    const char *text = sv_string_at(instruction, at, &length);
    return text ? suggest_text(to, length ? text : "_", length ? length : 1) : to;
}

static char *suggest_template(char *to, const namer *self, uint32_t number, const char *pattern) {
    const sv_instruction instruction = sv_instruction_at(self->module, number);
    for (; *pattern; pattern++) {
        if (sv_is_name_char(*pattern)) {
            *to++ = *pattern;
            continue;
        }
        char sigil = *pattern++;
        uint32_t at = (uint32_t)(*pattern - '0');
        if (sigil == '%') to = sv_format_id(to, self->names, sv_word(instruction, at));
        else if (sigil == '#') to = sv_format_unsigned(to, sv_word(instruction, at));
        else if (sigil == '@') to = suggest_enumerant(to, self->module, instruction, at);
        else to = suggest_string(to, instruction, at);
    }
    return to;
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

static char *suggest_constant(char *to, const namer *self, uint32_t number) {
    const sv_instruction constant = sv_instruction_at(self->module, number);
    uint32_t type = sv_word(constant, SV_OpConstant_ResultType);
    to = sv_format_id(to, self->names, type);
    *to++ = '_';
    sv_number_format format = sv_type_format(self->module, type, SV_NONE);
    if (format.width == 0 || format.width > 64) return to;
    char *end = sv_format_number(to, format, sv_number_bits(constant, 3, sv_number_words(format)));
    for (; to < end; to++) *to = (char)(*to == '-' ? 'n' : sv_name_chars[(uint8_t)*to]);
    return end;
}

/* Whether the text is the number of an id that goes by its number. */
static bool is_taken_numeral(namer *self, const char *text, size_t length) {
    uint64_t id = 0;
    if (text[0] > '9' || length > 10 || (length > 1 && text[0] == '0')) return false;
    for (size_t at = 0; at < length; at++) {
        if (text[at] < '0' || text[at] > '9') return false;
        id = id * 10 + (uint64_t)(text[at] - '0');
    }
    self->any_numeral = true;
    return id <= UINT32_MAX &&
           sv_idmap_get(&self->names->places, (uint32_t)id) == SV_NAMED_BY_NUMBER;
}

/* Looks up the name that runs from `place` to the end of the names' text. */
SV_INLINE sv_textmap_slot *look_up(namer *self, size_t place) {
    sv_buffer *text = &self->names->text;
    bool usable = !text->failed && text->size < UINT32_MAX;
    sv_textmap_slot *slot = usable ? sv_textmap_add(&self->taken, text->data, text->capacity,
                                                    (uint32_t)place, (uint32_t)(text->size - place))
                                   : NULL;
    self->failed |= slot == NULL;
    return slot;
}

/* Gives the id the suggestion, made unique. */
static void claim(namer *self, uint32_t id, char *suggestion, size_t length) {
    sv_buffer *text = &self->names->text;
    if (length > SV_MAX_SUGGESTION)
        length = (size_t)(sv_format_unsigned(suggestion, id) - suggestion);
    if (length == 0) suggestion[length++] = '_';
    size_t place = text->size + 2;
    if (!sv_reserve(text, SV_MAX_ID_NAME + SV_STRING_PADDING + 2)) return;
    sv_copy_padded(text->data + place, suggestion, length);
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

SV_NOINLINE void name_id(namer *self, uint32_t id, uint32_t number, const char *pattern) {
    char suggestion[SUGGESTION_ROOM], *end;
    memset(suggestion, 0, SV_STRING_PADDING); /* a short one is copied as one block */
    if (pattern) end = suggest_template(suggestion, self, number, pattern);
    else if (sv_instruction_at(self->module, number).opcode == SV_OpConstant)
        end = suggest_constant(suggestion, self, number);
    else end = sv_format_unsigned(suggestion, id);
    claim(self, id, suggestion, (size_t)(end - suggestion));
}

SV_INLINE void name_instruction(namer *self, uint32_t number) {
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
    name_id(self, id, number, pattern);
}

bool sv_names_build(sv_names *names, const sv_module *module, sv_error *error) {
    *names = (sv_names){0};
    sv_idmap_init(&names->places, sv_dense_ids(module));
    sv_reserve(&names->text, module->size / 4 + 1024);
    namer self = {.module = module, .names = names};
    self.failed = !sv_textmap_grow(&self.taken, sv_min(module->count / 2, 4096));
    for (uint32_t number = 0; number < module->count && !self.failed; number++)
        name_instruction(&self, number);
    bool failed = self.failed || names->text.failed || names->places.failed;
    sv_textmap_free(&self.taken);
    return !failed || sv_no_memory(error);
}

void sv_names_free(sv_names *names) {
    sv_idmap_free(&names->places);
    sv_buffer_free(&names->text);
}
