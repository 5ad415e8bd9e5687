#include "availability.h"

#include "shapes.h"

/* The values below this are the core specification's, which are asked for most. */
#define CORE_CAPABILITIES 128u

bool sv_next_name(sv_listed_name *name) {
    name->text += name->length;
    name->text += *name->text == ' ';
    for (name->length = 0; name->text[name->length] > ' ';) name->length++;
    return name->length > 0;
}

bool sv_is_same_name(sv_listed_name a, sv_listed_name b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static sv_listed_name whole(const char *text) { return (sv_listed_name){text, strlen(text)}; }

static const char *capabilities_of(const sv_grammar *grammar, const sv_entry_row *entry) {
    return sv_string(grammar, grammar->details[entry - grammar->entries].capabilities);
}

static const char *extensions_of(const sv_grammar *grammar, const sv_entry_row *entry) {
    return sv_string(grammar, grammar->details[entry - grammar->entries].extensions);
}

/* NULL for a name that the grammar lacks. */
static const sv_entry_row *find_capability(const sv_declared *self, sv_listed_name name) {
    const sv_grammar *grammar = self->module->grammar;
    const sv_name_row *row = sv_find_name(grammar, self->capability_kind, name.text, name.length);
    return row ? &grammar->entries[row->entry] : NULL;
}

static void add_capability(const sv_grammar *grammar, const sv_entry_row *capability, sv_idmap *set,
                           sv_buffer *added) {
    if (capability == NULL || sv_idmap_get(set, capability->value)) return;
    sv_idmap_set(set, capability->value, 1);
    if (!set->failed) sv_push(added, (uint32_t)(capability - grammar->entries));
}

void sv_imply_capabilities(const sv_declared *declared, const sv_entry_row *capability,
                           sv_idmap *set, sv_buffer *added) {
    const sv_grammar *grammar = declared->module->grammar;
    uint32_t next = sv_length(added);
    add_capability(grammar, capability, set, added);
    for (; next < sv_length(added); next++) {
        const sv_entry_row *entry = &grammar->entries[sv_items(added)[next]];
        for (sv_listed_name name = {capabilities_of(grammar, entry), 0}; sv_next_name(&name);)
            add_capability(grammar, find_capability(declared, name), set, added);
    }
}

bool sv_declared_read(sv_declared *declared, const sv_module *module, sv_error *error) {
    const sv_grammar *grammar = module->grammar;
    const sv_entry_row *declaration = sv_opcode_entry(grammar, SV_OpCapability);
    *declared = (sv_declared){.module = module,
                              .version = sv_load(module->bytes, SV_HEADER_VERSION),
                              .capability_kind = SV_NONE};
    if (declaration == NULL || declaration->operand_count == 0) return true;
    declared->capability_kind = grammar->operands[declaration->operands].kind;
    sv_idmap_init(&declared->capabilities, CORE_CAPABILITIES);
    sv_buffer added = {0};
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t opcode = instruction.opcode;
        if (opcode == SV_OpFunction) break;
        if (opcode == SV_OpExtension || opcode == SV_OpConditionalExtensionINTEL)
            sv_push(&declared->extensions, number);
        if (opcode != SV_OpCapability && opcode != SV_OpConditionalCapabilityINTEL) continue;
        const sv_entry_row *capability = sv_find_value(grammar, declared->capability_kind,
                                                       sv_word(instruction, instruction.count - 1));
        declared->has_unknown_capability |= capability == NULL;
        sv_imply_capabilities(declared, capability, &declared->capabilities, &added);
    }
    bool failed = added.failed || declared->capabilities.failed || declared->extensions.failed;
    sv_buffer_free(&added);
    return !failed || sv_no_memory(error);
}

void sv_declared_free(sv_declared *declared) {
    sv_idmap_free(&declared->capabilities);
    sv_buffer_free(&declared->extensions);
}

sv_listed_name sv_declared_extension(const sv_declared *declared, uint32_t index) {
    sv_instruction extension =
        sv_instruction_at(declared->module, sv_items(&declared->extensions)[index]);
    uint32_t at = extension.opcode == SV_OpExtension ? SV_OpExtension_Name
                                                     : SV_OpConditionalExtensionINTEL_Name;
    sv_listed_name name = {0};
    name.text = sv_string_at(extension, at, &name.length);
    return name.text ? name : whole("");
}

static bool has_extension(const sv_declared *self, sv_listed_name name) {
    for (uint32_t at = 0; at < sv_length(&self->extensions); at++)
        if (sv_is_same_name(sv_declared_extension(self, at), name)) return true;
    return false;
}

bool sv_declares_extension(const sv_declared *declared, const char *name) {
    return has_extension(declared, whole(name));
}

/* The extensions' specifications say this, and the grammar doesn't. */
uint32_t sv_version_for_extension(sv_listed_name name) {
    static const struct {
        const char *name;
        uint32_t version;
    } VERSIONS[] = {
        {"SPV_KHR_vulkan_memory_model", 0x10300},
        {"SPV_QCOM_cooperative_matrix_conversion", 0x10300},
        {"SPV_EXT_mesh_shader", 0x10400},
        {"SPV_EXT_shader_invocation_reorder", 0x10400},
        {"SPV_KHR_opacity_micromap", 0x10400},
        {"SPV_KHR_workgroup_memory_explicit_layout", 0x10400},
        {"SPV_NV_cluster_acceleration_structure", 0x10400},
        {"SPV_NV_linear_swept_spheres", 0x10400},
        {"SPV_NV_shader_invocation_reorder", 0x10400},
        {"SPV_QCOM_image_processing", 0x10400},
        {"SPV_QCOM_image_processing2", 0x10400},
    };
    for (size_t at = 0; at < SV_COUNT(VERSIONS); at++)
        if (sv_is_same_name(whole(VERSIONS[at].name), name)) return VERSIONS[at].version;
    return SV_VERSION_1_0;
}

static const sv_choice NOTHING = {"", {"", 0}, true};

static sv_choice choose_extension(const sv_declared *self, const char *names) {
    sv_choice choice = {names, {names, 0}, false};
    if (!sv_next_name(&choice.chosen)) return NOTHING;
    for (sv_listed_name name = {names, 0}; sv_next_name(&name);)
        if (has_extension(self, name)) return (sv_choice){names, name, true};
    return choice;
}

/* A capability that the grammar lacks may be any that the module declares. */
static void choose_capability(const sv_declared *self, const char *names, sv_need *need) {
    need->capability = (sv_choice){names, {"", 0}, *names == 0 || self->has_unknown_capability};
    for (sv_listed_name name = {names, 0}; sv_next_name(&name);) {
        const sv_entry_row *capability = find_capability(self, name);
        bool is_declared = capability != NULL && sv_declares_capability(self, capability->value);
        need->capability.is_met |= is_declared || capability == NULL;
        if (is_declared || need->chosen_capability == NULL) {
            need->chosen_capability = capability;
            need->capability.chosen = name;
        }
        if (is_declared) return;
    }
}

/* That extension lets its group operations do without the capabilities that the grammar names. */
static bool is_of_amd_ballot(const sv_declared *self, uint32_t kind, const sv_entry_row *entry) {
    const sv_grammar *grammar = self->module->grammar;
    if (self->extensions.size == 0) return false;
    bool is_candidate =
        kind == SV_KIND_OP
            ? entry->value >= SV_OpGroupIAddNonUniformAMD &&
                  entry->value <= SV_OpGroupSMaxNonUniformAMD
            : entry->value <= SV_GroupOperation_ExclusiveScan &&
                  strcmp(sv_string(grammar, grammar->kinds[kind].name), "GroupOperation") == 0;
    return is_candidate && sv_declares_extension(self, "SPV_AMD_shader_ballot");
}

/* An opcode that entered the core with its capability also came in that capability's extension,
 * though the grammar lists the extension only for the capability. */
static bool comes_with_capability(const sv_declared *self, const sv_entry_row *opcode,
                                  const sv_entry_row *capability) {
    if (capability == NULL || capability->version < opcode->version) return false;
    sv_choice extension = choose_extension(self, extensions_of(self->module->grammar, capability));
    return *extension.names && extension.is_met;
}

sv_need sv_need_of(const sv_declared *declared, uint32_t kind, const sv_entry_row *entry) {
    const sv_grammar *grammar = declared->module->grammar;
    sv_need need = {NOTHING, NOTHING, NULL, SV_VERSION_1_0};
    /* A capability's own list is what it implies. */
    if (kind != declared->capability_kind && !is_of_amd_ballot(declared, kind, entry))
        choose_capability(declared, capabilities_of(grammar, entry), &need);
    if (entry->version == SV_VERSION_1_0) return need;
    sv_choice extension = choose_extension(declared, extensions_of(grammar, entry));
    if (*extension.names && (extension.is_met || entry->version > declared->version))
        need.extension = extension;
    else if (entry->version != SV_NONE &&
             !(kind == SV_KIND_OP &&
               comes_with_capability(declared, entry, need.chosen_capability)))
        need.version = entry->version;
    return need;
}

bool sv_is_only_for_storage(const sv_declared *declared, uint32_t type_id) {
    sv_shape shape = sv_shape_of(declared->module, sv_without_arrays(declared->module, type_id));
    if (shape.scalar == SV_OpTypeInt && shape.width == 8)
        return !sv_declares_capability(declared, SV_Capability_Int8);
    return shape.width == 16 &&
           !sv_declares_capability(declared, shape.scalar == SV_OpTypeInt ? SV_Capability_Int16
                                                                          : SV_Capability_Float16);
}

static const sv_later_form ORIGINAL = {SV_VERSION_1_0, NULL};

static sv_later_form later_if(bool is_later, uint32_t version, const char *what) {
    return is_later ? (sv_later_form){version, what} : ORIGINAL;
}

SV_NOINLINE sv_later_form form_of_copy(sv_instruction copy) {
    uint32_t at =
        copy.opcode == SV_OpCopyMemory ? SV_OpCopyMemory_Source + 1 : SV_OpCopyMemorySized_Size + 1;
    uint32_t with_parameters =
        sv_word(copy, at) &
        (SV_MemoryAccess_Aligned | SV_MemoryAccess_MakePointerAvailable |
         SV_MemoryAccess_MakePointerVisible | SV_MemoryAccess_AliasScopeINTELMask |
         SV_MemoryAccess_NoAliasINTELMask);
    for (; with_parameters != 0; with_parameters &= with_parameters - 1) at++;
    return later_if(at + 1 < copy.count, 0x10400, "a second memory operand");
}

SV_NOINLINE sv_later_form form_of_cast(const sv_declared *declared, sv_instruction cast) {
    const sv_module *module = declared->module;
    uint32_t from_type = sv_value_type(module, sv_word(cast, SV_OpBitcast_Operand));
    uint32_t to = sv_definition(module, sv_word(cast, SV_OpBitcast_ResultType)).opcode,
             from = sv_definition(module, from_type).opcode;
    bool is_mixed = (sv_is_pointer(to) && from == SV_OpTypeVector) ||
                    (sv_is_pointer(from) && to == SV_OpTypeVector);
    return later_if(is_mixed && !sv_declares_extension(declared, "SPV_KHR_physical_storage_buffer"),
                    0x10500, "a cast between a pointer and a vector");
}

SV_NOINLINE sv_later_form form_of_select(const sv_module *module, sv_instruction select) {
    uint32_t type = sv_definition(module, sv_word(select, SV_OpSelect_ResultType)).opcode,
             condition = sv_value_type(module, sv_word(select, SV_OpSelect_Condition));
    bool is_composite = type == SV_OpTypeStruct || type == SV_OpTypeArray ||
                        type == SV_OpTypeMatrix || type == SV_OpTypeVector;
    return later_if(is_composite && sv_definition(module, condition).opcode == SV_OpTypeBool,
                    0x10400, "selecting a whole composite");
}

SV_NOINLINE sv_later_form form_of_constant(const sv_declared *declared, sv_instruction constant) {
    return later_if(sv_word(constant, SV_OpSpecConstantOp_Opcode) == SV_OpUConvert &&
                        !sv_declares_capability(declared, SV_Capability_Kernel) &&
                        !sv_declares_extension(declared, "SPV_AMD_gpu_shader_int16"),
                    0x10400, "UConvert in a shader's constant");
}

static bool is_local_variable(sv_instruction variable) {
    uint32_t storage = sv_word(variable, SV_OpVariable_StorageClass);
    return variable.opcode == SV_OpVariable &&
           (storage == SV_StorageClass_Function || storage == SV_StorageClass_Private);
}

SV_NOINLINE sv_later_form form_of_decoration(const sv_module *module, sv_instruction decoration) {
    uint32_t target = sv_word(decoration, SV_OpDecorate_Target);
    return later_if(sv_word(decoration, SV_OpDecorate_Decoration) == SV_Decoration_NonWritable &&
                        is_local_variable(sv_definition(module, target)),
                    0x10400, "NonWritable on a private or a function's variable");
}

SV_NOINLINE sv_later_form form_of_broadcast(const sv_module *module, sv_instruction broadcast) {
    uint32_t index = sv_word(broadcast, SV_OpGroupNonUniformQuadBroadcast_Index);
    const sv_entry_row *maker =
        sv_opcode_entry(module->grammar, sv_definition(module, index).opcode);
    return later_if(maker != NULL && maker->section == SV_SECTION_FUNCTIONS, 0x10500,
                    "a broadcast whose index isn't a constant");
}

sv_later_form sv_later_form_of(const sv_declared *declared, const sv_instruction *instruction) {
    switch (instruction->opcode) {
    case SV_OpSelect: return form_of_select(declared->module, *instruction);
    case SV_OpCopyMemory:
    case SV_OpCopyMemorySized: return form_of_copy(*instruction);
    case SV_OpSpecConstantOp: return form_of_constant(declared, *instruction);
    case SV_OpDecorate: return form_of_decoration(declared->module, *instruction);
    case SV_OpBitcast: return form_of_cast(declared, *instruction);
    case SV_OpGroupNonUniformBroadcast:
    case SV_OpGroupNonUniformQuadBroadcast:
        return form_of_broadcast(declared->module, *instruction);
    default: return ORIGINAL;
    }
}
