#include "usage.h"

#include "core/binary/walker.h"
#include "core/reflect/resources.h"

typedef struct {
    const sv_module *module;
    sv_buffer *nodes; /* NULL when only functions matter */
    sv_idmap node_of; /* pointer, or pointee type, to node + 1 */
    sv_idmap seen_functions;
    sv_buffer functions;
    sv_instruction user;
} tracer;

static sv_usage_node *node_at(const tracer *self, uint32_t index) {
    return (sv_usage_node *)(void *)self->nodes->data + index;
}

static uint32_t without_arrays(const sv_module *module, uint32_t type_id) {
    for (uint32_t depth = 0; depth < SV_MAX_TYPE_DEPTH; depth++) {
        sv_instruction type = sv_definition(module, type_id);
        if (!sv_is_array(type.opcode)) break;
        type_id = sv_word(type, 2);
    }
    return type_id;
}

static uint32_t add_node(tracer *self, uint32_t parent, uint32_t key, uint32_t type,
                         bool is_pointee) {
    sv_usage_node node = {parent, key, without_arrays(self->module, type), false, is_pointee};
    sv_append(self->nodes, &node, sizeof node);
    return self->nodes->failed ? SV_NONE : (uint32_t)(self->nodes->size / sizeof node) - 1;
}

static uint32_t root(tracer *self, uint32_t key, uint32_t type, bool is_pointee) {
    uint32_t index = sv_idmap_get(&self->node_of, key) - 1;
    if (index != SV_NONE) return index;
    index = add_node(self, SV_NONE, key, type, is_pointee);
    if (index != SV_NONE) sv_idmap_set(&self->node_of, key, index + 1);
    return index;
}

/* The node that a value points to, or SV_NONE. `pointee` gets the type, if the pointer has one. */
static uint32_t node_of_value(tracer *self, uint32_t id, sv_instruction value, uint32_t *pointee) {
    sv_instruction pointer = sv_definition(self->module, sv_type_of(self->module, value));
    if (pointer.opcode != SV_OpTypePointer && pointer.opcode != SV_OpTypeUntypedPointerKHR)
        return SV_NONE;
    uint32_t storage = sv_word(pointer, 2);
    if (storage == SV_StorageClass_Function) return SV_NONE;
    *pointee = sv_word(pointer, 3);
    if (sv_is_variable(value.opcode))
        return root(self, id, sv_variable_type(self->module, value), false);
    uint32_t index = sv_idmap_get(&self->node_of, id) - 1;
    bool is_reference = storage == SV_StorageClass_PhysicalStorageBuffer && *pointee != 0;
    return index == SV_NONE && is_reference ? root(self, *pointee, *pointee, true) : index;
}

/* Where an access chain has its base and its first index; zeros for other instructions. */
typedef struct {
    uint32_t base, first_index;
} chain_layout;

static chain_layout layout_of(uint32_t opcode) {
    switch (opcode) {
    case SV_OpCopyObject:
    case SV_OpArrayLength:
    case SV_OpAccessChain:
    case SV_OpInBoundsAccessChain: return (chain_layout){3, 4};
    case SV_OpPtrAccessChain:
    case SV_OpInBoundsPtrAccessChain: return (chain_layout){3, 5};
    case SV_OpUntypedArrayLengthKHR:
    case SV_OpUntypedAccessChainKHR:
    case SV_OpUntypedInBoundsAccessChainKHR: return (chain_layout){4, 5};
    case SV_OpUntypedPtrAccessChainKHR:
    case SV_OpUntypedInBoundsPtrAccessChainKHR: return (chain_layout){4, 6};
    default: return (chain_layout){0, 0};
    }
}

/* False if the chain leads somewhere that the tree can't express. */
static bool follow_chain(tracer *self, uint32_t index, uint32_t type_id, uint32_t first_index) {
    const sv_module *module = self->module;
    sv_instruction chain = self->user;
    bool is_length = chain.opcode == SV_OpArrayLength || chain.opcode == SV_OpUntypedArrayLengthKHR;
    if (chain.count > first_index && without_arrays(module, type_id) != node_at(self, index)->type)
        return false;
    for (uint32_t at = first_index; at < chain.count && index != SV_NONE; at++) {
        sv_instruction type = sv_definition(module, type_id);
        if (sv_is_array(type.opcode)) {
            type_id = sv_word(type, 2);
            continue;
        }
        if (type.opcode != SV_OpTypeStruct) break;
        sv_instruction constant = sv_definition(module, sv_word(chain, at));
        if (!is_length && constant.opcode != SV_OpConstant && constant.opcode != SV_OpConstantNull)
            return false;
        uint32_t member = is_length ? sv_word(chain, at) : sv_word(constant, 3);
        if (member > SV_MAX_INSTRUCTION_WORDS) return false;
        type_id = sv_word(type, 2 + member);
        index = add_node(self, index, member, type_id, false);
    }
    if (index != SV_NONE && !is_length) sv_idmap_set(&self->node_of, sv_word(chain, 2), index + 1);
    return true;
}

static bool dereferences(sv_instruction user, uint32_t at) {
    return user.opcode == SV_OpLoad || user.opcode == SV_OpCopyMemory ||
           (user.opcode == SV_OpStore && at == 1);
}

static void reach_function(tracer *self, uint32_t id) {
    if (sv_definition(self->module, id).opcode != SV_OpFunction ||
        sv_idmap_get(&self->seen_functions, id))
        return;
    sv_idmap_set(&self->seen_functions, id, 1);
    if (!self->seen_functions.failed) sv_push(&self->functions, id);
}

/* A word of an unknown instruction counts as a use of the id that it equals. */
static void trace_use(void *context, uint32_t at, uint32_t id, uint32_t form) {
    tracer *self = context;
    if (form == SV_FORM_RESULT_ID) return;
    sv_instruction value = sv_definition(self->module, id);
    if (value.opcode == SV_OpFunction) {
        if (form != SV_FORM_UNKNOWN || self->nodes != NULL) reach_function(self, id);
        return;
    }
    uint32_t pointee = 0, index = self->nodes ? node_of_value(self, id, value, &pointee) : SV_NONE;
    if (index == SV_NONE) return;
    chain_layout chain = layout_of(self->user.opcode);
    if (at == chain.base &&
        follow_chain(self, index, chain.base == 4 ? sv_word(self->user, 3) : pointee,
                     chain.first_index))
        return;
    /* References are traced by type wherever they go, so passing one on uses nothing. */
    sv_usage_node *node = node_at(self, index);
    node->whole |= !node->is_pointee || at == chain.base || dereferences(self->user, at);
}

static bool trace_function(tracer *self, uint32_t number, sv_error *error) {
    const sv_module *module = self->module;
    for (number++; number < module->count; number++) {
        self->user = sv_instruction_at(module, number);
        if (self->user.opcode == SV_OpFunctionEnd || self->user.opcode == SV_OpFunction) break;
        if (!sv_visit_ids(module, self->user, trace_use, self, error)) return false;
    }
    bool failed = self->node_of.failed || self->seen_functions.failed || self->functions.failed ||
                  (self->nodes && self->nodes->failed);
    return !failed || sv_no_memory(error);
}

bool sv_find_usage(const sv_module *module, const sv_buffer *function_ids, sv_buffer *nodes,
                   sv_error *error) {
    tracer self = {.module = module, .nodes = nodes};
    for (uint32_t at = 0; at < sv_length(function_ids); at++)
        reach_function(&self, sv_items(function_ids)[at]);
    bool ok = !(function_ids->failed || self.functions.failed || self.seen_functions.failed) ||
              sv_no_memory(error);
    while (ok && self.functions.size > 0)
        ok = trace_function(&self, sv_definition_number(module, sv_pop(&self.functions)), error);
    sv_idmap_free(&self.node_of);
    sv_idmap_free(&self.seen_functions);
    sv_buffer_free(&self.functions);
    return ok;
}

bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error) {
    tracer self = {.module = module, .functions = *ids};
    bool ok = trace_function(&self, number, error);
    *ids = self.functions;
    sv_idmap_free(&self.seen_functions);
    return ok;
}
