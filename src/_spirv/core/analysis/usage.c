#include "usage.h"

#include "accesses.h"
#include "shapes.h"
#include "core/binary/walker.h"

/* A function with at most this many uses, its callees' included, keeps them all itself. Many entry
 * points over shared callees then cost no more than their answers. */
#define MAX_MERGED_USES 64u
/* Past this many nodes, a struct counts as used whole. */
#define MAX_NODES (1u << 21)

typedef struct {
    uint32_t node, how, heir;
} use;

typedef struct {
    uint32_t id, first_use, use_count, first_callee, callee_count, selection;
} function;

/* What is done through the heir is done to the source. */
typedef struct {
    uint32_t source, next;
} inheritance;

typedef struct {
    sv_usage *usage;
    const sv_module *module;
    sv_instruction user;
    uint32_t function_id;
    sv_idmap first_source; /* heir to its first inheritance + 1 */
    sv_buffer inheritances, changed;
} tracer;

static sv_usage_node *node_at(const sv_usage *usage, uint32_t index) {
    return &SV_ROWS(sv_usage_node, &usage->nodes)[index];
}

static function *function_at(const sv_usage *usage, uint32_t index) {
    return &SV_ROWS(function, &usage->functions)[index];
}

static bool has_memory(const sv_usage *usage, sv_error *error) {
    bool failed = usage->nodes.failed || usage->functions.failed || usage->uses.failed ||
                  usage->callees.failed || usage->node_of.failed || usage->function_of.failed ||
                  usage->accesses.failed || usage->roots.failed;
    return !failed || sv_no_memory(error);
}

static uint32_t add_node(sv_usage *usage, uint32_t id, uint32_t parent, uint32_t type) {
    sv_usage_node node = {
        .id = id, .parent = parent, .type = sv_without_arrays(usage->module, type)};
    sv_append(&usage->nodes, &node, sizeof node);
    return usage->nodes.failed ? SV_NONE : SV_ROW_COUNT(sv_usage_node, &usage->nodes) - 1;
}

static uint32_t root(sv_usage *usage, uint32_t id, uint32_t type) {
    uint32_t index = sv_idmap_get(&usage->node_of, id) - 1;
    if (index != SV_NONE) return index;
    index = add_node(usage, id, SV_NONE, type);
    if (index != SV_NONE) sv_idmap_set(&usage->node_of, id, index + 1);
    return index;
}

static uint32_t member_node(sv_usage *usage, uint32_t parent, sv_instruction type,
                            uint64_t member) {
    uint32_t first = SV_ROW_COUNT(sv_usage_node, &usage->nodes);
    if (node_at(usage, parent)->first_member == 0 && first < MAX_NODES) {
        for (uint32_t at = SV_OpTypeStruct_Member0Type; at < type.count; at++)
            if (add_node(usage, 0, parent, sv_word(type, at)) == SV_NONE) return SV_NONE;
        node_at(usage, parent)->first_member = first;
        node_at(usage, parent)->member_count = SV_ROW_COUNT(sv_usage_node, &usage->nodes) - first;
    }
    const sv_usage_node *node = node_at(usage, parent);
    return member < node->member_count ? node->first_member + (uint32_t)member : SV_NONE;
}

static void add_use(sv_usage *usage, uint32_t node, uint32_t how, uint32_t heir) {
    sv_append(&usage->uses, &(use){node, how, heir}, sizeof(use));
}

static bool is_length(uint32_t opcode) {
    return opcode == SV_OpArrayLength || opcode == SV_OpUntypedArrayLengthKHR;
}

/* For the instructions that lead from a pointer to a part of its target; zeros for others. */
static sv_chain_words chain_words(uint32_t opcode) {
    if (opcode == SV_OpUntypedArrayLengthKHR) return sv_chain_words_of(SV_OpUntypedAccessChainKHR);
    bool leads = sv_is_access_chain(opcode) || sv_is_untyped_access_chain(opcode) ||
                 opcode == SV_OpCopyObject || opcode == SV_OpArrayLength;
    return leads ? sv_chain_words_of(opcode) : (sv_chain_words){0};
}

/* False if the chain leads somewhere that the tree can't express. */
static bool follow_chain(tracer *self, uint32_t node, uint32_t type_id, uint32_t first_index) {
    const sv_module *module = self->module;
    sv_instruction chain = self->user;
    if (chain.count > first_index &&
        sv_without_arrays(module, type_id) != node_at(self->usage, node)->type)
        return false;
    for (uint32_t at = first_index; at < chain.count; at++) {
        sv_instruction type = sv_definition(module, type_id);
        uint64_t index = sv_word(chain, at);
        if (type.opcode == SV_OpTypeStruct) {
            if (!is_length(chain.opcode) && !sv_fixed_integer(module, sv_word(chain, at), &index))
                return false;
            node = member_node(self->usage, node, type, index);
            if (node == SV_NONE) return false;
        } else if (!sv_is_array(type.opcode)) {
            break;
        }
        type_id = sv_part_type(type, index);
    }
    add_use(self->usage, node, 0, 0);
    if (!is_length(chain.opcode))
        sv_idmap_set(&self->usage->node_of, sv_word(chain, SV_OpAccessChain_Result), node + 1);
    return true;
}

static uint32_t reach_function(sv_usage *usage, uint32_t id) {
    uint32_t index = sv_idmap_get(&usage->function_of, id) - 1;
    if (index != SV_NONE || sv_definition(usage->module, id).opcode != SV_OpFunction) return index;
    index = SV_ROW_COUNT(function, &usage->functions);
    sv_append(&usage->functions, &(function){.id = id}, sizeof(function));
    if (usage->functions.failed) return SV_NONE;
    sv_idmap_set(&usage->function_of, id, index + 1);
    return index;
}

static void add_access(tracer *self, uint32_t id, uint32_t how) {
    uint32_t before = sv_idmap_get(&self->usage->accesses, id);
    if ((how & ~before) == 0) return;
    sv_idmap_set(&self->usage->accesses, id, before | how);
    if (!self->usage->accesses.failed) sv_push(&self->changed, id);
}

static void add_heir(tracer *self, uint32_t source, uint32_t heir) {
    inheritance link = {source, sv_idmap_get(&self->first_source, heir)};
    sv_append(&self->inheritances, &link, sizeof link);
    sv_idmap_set(&self->first_source, heir, SV_ROW_COUNT(inheritance, &self->inheritances));
}

static void trace_pointer(tracer *self, uint32_t at, uint32_t id, sv_instruction value,
                          sv_access access) {
    sv_usage *usage = self->usage;
    uint32_t type = sv_type_of(self->module, value), pointee = sv_pointee(self->module, type);
    uint32_t storage = sv_storage_class(self->module, type);
    if (storage == SV_NONE || storage == SV_StorageClass_Function) return;
    bool is_reference = storage == SV_StorageClass_PhysicalStorageBuffer;
    uint32_t node = sv_idmap_get(&usage->node_of, id) - 1;
    if (sv_is_variable(value.opcode)) node = root(usage, id, sv_variable_type(self->module, value));
    else if (node == SV_NONE && is_reference && pointee != 0) node = root(usage, pointee, pointee);
    if (node == SV_NONE) return;
    if (sv_is_variable(value.opcode)) add_use(usage, node, access.how, access.heir);
    sv_chain_words chain = chain_words(self->user.opcode);
    uint32_t base_type = chain.base_type ? sv_word(self->user, chain.base_type) : pointee;
    if (at == chain.base && follow_chain(self, node, base_type, chain.first_index)) return;
    /* References are traced by type wherever they go, so passing one on uses nothing. */
    uint32_t opcode = self->user.opcode;
    bool dereferences = opcode == SV_OpLoad || opcode == SV_OpCopyMemory ||
                        (opcode == SV_OpStore && at == SV_OpStore_Pointer);
    bool is_whole = !is_reference || node_at(usage, node)->parent != SV_NONE || at == chain.base ||
                    dereferences;
    add_use(usage, node, is_whole ? SV_USE_WHOLE : 0, 0);
}

/* A word of an unknown instruction counts as a use of the id that it equals. */
static void trace_operand(void *context, uint32_t at, uint32_t id, uint32_t form) {
    tracer *self = context;
    if (form == SV_FORM_RESULT_ID) return;
    sv_instruction value = sv_definition(self->module, id);
    if (value.opcode == SV_OpFunction) {
        uint32_t callee = reach_function(self->usage, id);
        if (callee != SV_NONE) sv_push(&self->usage->callees, callee);
        if (self->user.opcode == SV_OpFunctionCall)
            add_heir(self, id, sv_word(self->user, SV_OpFunctionCall_Result));
        return;
    }
    uint32_t type = sv_type_of(self->module, value);
    if (type == 0 || !sv_is_handle_type(self->module, type)) return;
    if (sv_storage_class(self->module, type) == SV_StorageClass_Function &&
        !sv_is_handle_type(self->module, sv_pointee(self->module, type)))
        return;
    sv_access access = self->user.opcode == SV_OpReturnValue
                           ? (sv_access){0, self->function_id}
                           : sv_access_of(self->module, self->user, at);
    add_access(self, id, access.how);
    if (access.heir != 0) add_heir(self, id, access.heir);
    trace_pointer(self, at, id, value, access);
}

static bool visit_function(const sv_module *module, uint32_t number, sv_instruction *user,
                           sv_id_visitor visit, void *context, sv_error *error) {
    while (++number < module->count) {
        *user = sv_instruction_at(module, number);
        if (user->opcode == SV_OpFunctionEnd || user->opcode == SV_OpFunction) break;
        SV_TRY(sv_visit_ids(module, *user, visit, context, error));
    }
    return true;
}

static bool trace_function(tracer *self, uint32_t index, sv_error *error) {
    sv_usage *usage = self->usage;
    function own = {.id = function_at(usage, index)->id,
                    .first_use = SV_ROW_COUNT(use, &usage->uses),
                    .first_callee = sv_length(&usage->callees)};
    self->function_id = own.id;
    SV_TRY(visit_function(self->module, sv_definition_number(self->module, own.id), &self->user,
                          trace_operand, self, error));
    own.use_count = SV_ROW_COUNT(use, &usage->uses) - own.first_use;
    own.callee_count = sv_length(&usage->callees) - own.first_callee;
    *function_at(usage, index) = own;
    bool failed = self->first_source.failed || self->inheritances.failed || self->changed.failed;
    return failed ? sv_no_memory(error) : has_memory(usage, error);
}

static void pass_accesses_back(tracer *self) {
    while (self->changed.size > 0) {
        uint32_t heir = sv_pop(&self->changed), how = sv_idmap_get(&self->usage->accesses, heir);
        for (uint32_t link = sv_idmap_get(&self->first_source, heir); link != 0;) {
            inheritance own = SV_ROWS(inheritance, &self->inheritances)[link - 1];
            add_access(self, own.source, how);
            link = own.next;
        }
    }
}

/* Appends a function's uses to those that were appended in this selection, each node once. Until
 * the next selection, such a node's `how` is the place of its use. */
static void gather_uses(sv_usage *usage, function from) {
    for (uint32_t at = from.first_use; at < from.first_use + from.use_count; at++) {
        use own = SV_ROWS(use, &usage->uses)[at];
        sv_usage_node *node = node_at(usage, own.node);
        if (node->selection != usage->selection) {
            add_use(usage, own.node, 0, 0);
            if (usage->uses.failed) return;
            node->selection = usage->selection;
            node->how = SV_ROW_COUNT(use, &usage->uses) - 1;
        }
        SV_ROWS(use, &usage->uses)
        [node->how].how |= own.how | sv_idmap_get(&usage->accesses, own.heir);
    }
}

static void summarise(sv_usage *usage, function *own) {
    uint32_t first = SV_ROW_COUNT(use, &usage->uses), kept = 0;
    uint32_t *callees = sv_items(&usage->callees);
    usage->selection++;
    gather_uses(usage, *own);
    for (uint32_t at = 0; at < own->callee_count; at++) {
        function *callee = function_at(usage, callees[own->first_callee + at]);
        if (callee->selection == usage->selection) continue;
        callee->selection = usage->selection;
        if (callee->callee_count == 0 && callee->use_count <= MAX_MERGED_USES)
            gather_uses(usage, *callee);
        else callees[own->first_callee + kept++] = callees[own->first_callee + at];
    }
    own->first_use = first;
    own->use_count = SV_ROW_COUNT(use, &usage->uses) - first;
    own->callee_count = kept;
}

bool sv_usage_build(sv_usage *usage, sv_error *error) {
    const sv_module *module = usage->module;
    tracer self = {.usage = usage, .module = module};
    sv_idmap_init(&usage->node_of, module->definitions.dense_count);
    sv_idmap_init(&usage->accesses, module->definitions.dense_count);
    sv_idmap_init(&self.first_source, module->definitions.dense_count);
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction entry = sv_instruction_at(module, number);
        if (entry.opcode == SV_OpFunction) break;
        if (entry.opcode == SV_OpEntryPoint)
            reach_function(usage, sv_word(entry, SV_OpEntryPoint_EntryPoint));
    }
    reach_function(usage, usage->also_from);
    bool ok = has_memory(usage, error);
    for (uint32_t index = 0; ok && index < SV_ROW_COUNT(function, &usage->functions); index++)
        ok = trace_function(&self, index, error);
    if (ok) pass_accesses_back(&self);
    /* Callees were mostly reached after their callers. */
    for (uint32_t index = SV_ROW_COUNT(function, &usage->functions); ok && index-- > 0;)
        summarise(usage, function_at(usage, index));
    ok = ok && (!self.changed.failed || sv_no_memory(error)) && has_memory(usage, error);
    sv_idmap_free(&self.first_source);
    sv_buffer_free(&self.inheritances);
    sv_buffer_free(&self.changed);
    sv_usage_deselect(usage);
    return ok;
}

void sv_usage_free(sv_usage *usage) {
    sv_buffer *buffers[] = {&usage->nodes, &usage->functions, &usage->uses, &usage->callees,
                            &usage->roots};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    sv_idmap_free(&usage->node_of);
    sv_idmap_free(&usage->function_of);
    sv_idmap_free(&usage->accesses);
}

void sv_usage_deselect(sv_usage *usage) {
    usage->selection++;
    usage->roots.size = 0;
}

static void mark(sv_usage *usage, uint32_t index, uint32_t how) {
    for (; index != SV_NONE; index = node_at(usage, index)->parent, how = 0) {
        sv_usage_node *node = node_at(usage, index);
        bool is_new = node->selection != usage->selection;
        node->how = (is_new ? 0 : node->how) | how;
        node->selection = usage->selection;
        if (!is_new) return;
        if (node->parent == SV_NONE) sv_push(&usage->roots, node->id);
    }
}

/* A graph reads its inputs, which its interface lists first, and writes the rest. */
static void select_graph(sv_usage *usage, sv_instruction entry) {
    const sv_module *module = usage->module;
    uint32_t graph_type = sv_value_type(module, sv_word(entry, SV_OpGraphEntryPointARM_Graph));
    uint32_t inputs = sv_word(sv_definition(module, graph_type), SV_OpTypeGraphARM_NumInputs);
    for (uint32_t first = sv_interface_start(entry), at = first; at < entry.count; at++) {
        sv_instruction variable = sv_definition(module, sv_word(entry, at));
        if (sv_is_variable(variable.opcode))
            mark(usage, root(usage, sv_word(entry, at), sv_variable_type(module, variable)),
                 SV_USE_WHOLE | (at - first < inputs ? SV_USE_READS : SV_USE_WRITES));
    }
}

bool sv_usage_select(sv_usage *usage, sv_instruction entry, sv_error *error) {
    if (entry.opcode == SV_OpEntryPoint)
        return sv_usage_select_function(usage, sv_word(entry, SV_OpEntryPoint_EntryPoint), error);
    select_graph(usage, entry);
    return has_memory(usage, error);
}

bool sv_usage_select_function(sv_usage *usage, uint32_t id, sv_error *error) {
    sv_buffer pending = {0};
    uint32_t first = sv_idmap_get(&usage->function_of, id);
    if (first != 0) sv_push(&pending, first - 1);
    while (pending.size > 0) {
        function *own = function_at(usage, sv_pop(&pending));
        if (own->selection == usage->selection) continue;
        own->selection = usage->selection;
        for (uint32_t at = own->first_use; at < own->first_use + own->use_count; at++)
            mark(usage, SV_ROWS(use, &usage->uses)[at].node, SV_ROWS(use, &usage->uses)[at].how);
        for (uint32_t at = 0; at < own->callee_count; at++)
            sv_push(&pending, sv_items(&usage->callees)[own->first_callee + at]);
    }
    bool failed = pending.failed;
    sv_buffer_free(&pending);
    return failed ? sv_no_memory(error) : has_memory(usage, error);
}

static uint32_t if_selected(const sv_usage *usage, uint32_t node) {
    return node != SV_NONE && node_at(usage, node)->selection == usage->selection ? node : SV_NONE;
}

uint32_t sv_usage_of(const sv_usage *usage, uint32_t id) {
    return if_selected(usage, sv_idmap_get(&usage->node_of, id) - 1);
}

uint32_t sv_usage_of_member(const sv_usage *usage, uint32_t node, uint32_t member) {
    if (node == SV_NONE || node_at(usage, node)->how & SV_USE_WHOLE) return node;
    const sv_usage_node *own = node_at(usage, node);
    return member < own->member_count ? if_selected(usage, own->first_member + member) : SV_NONE;
}

uint32_t sv_usage_bits(const sv_usage *usage, uint32_t node) {
    return node == SV_NONE ? 0 : node_at(usage, node)->how;
}

typedef struct {
    const sv_module *module;
    sv_idmap seen;
    sv_buffer *ids;
} callee_finder;

static void add_callee(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    callee_finder *self = context;
    if (form != SV_FORM_ID || sv_definition(self->module, id).opcode != SV_OpFunction ||
        sv_idmap_get(&self->seen, id))
        return;
    sv_idmap_set(&self->seen, id, 1);
    sv_push(self->ids, id);
}

bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error) {
    callee_finder self = {.module = module, .ids = ids};
    bool ok = visit_function(module, number, &(sv_instruction){0}, add_callee, &self, error);
    ok = ok && (!(self.seen.failed || ids->failed) || sv_no_memory(error));
    sv_idmap_free(&self.seen);
    return ok;
}
