#include "usage.h"

#include "accesses.h"
#include "shapes.h"
#include "source_lines.h"
#include "core/binary/walker.h"

/* A function with at most this many uses, its callees' included, keeps them all itself. Many entry
 * points over shared callees then cost no more than their answers. */
#define MAX_MERGED_USES 64u
/* Past this many nodes, a struct counts as used whole. */
#define MAX_NODES (1u << 21)
/* Room for a small shader, whose buffers then never move. */
#define TYPICAL_ROWS 32u

/* What is done through the heir, which is known only at the end, counts too. */
typedef struct {
    uint32_t node, how, heir;
} traced_use;

/* What is done through the heir is done to the source. */
typedef struct {
    uint32_t source, next;
} inheritance;

typedef struct {
    sv_usage *usage;
    const sv_module *module;
    sv_instruction user;
    uint32_t function_id;
    sv_buffer uses;        /* traced_use; a function's row points here until it is summarised */
    sv_idmap accesses;     /* pointer or handle to the SV_USE bits of what is done through it */
    sv_idmap first_source; /* heir to its first inheritance + 1 */
    sv_buffer inheritances, changed;
} tracer;

static sv_usage_node *node_at(const sv_usage *usage, uint32_t index) {
    return &SV_ROWS(sv_usage_node, &usage->nodes)[index];
}

static sv_usage_function *function_at(const sv_usage *usage, uint32_t index) {
    return &SV_ROWS(sv_usage_function, &usage->functions)[index];
}

static bool has_memory(const tracer *self, sv_error *error) {
    const sv_usage *usage = self->usage;
    bool failed = usage->nodes.failed || usage->functions.failed || usage->uses.failed ||
                  usage->callees.failed || usage->node_of.failed || usage->function_of.failed ||
                  self->uses.failed || self->accesses.failed || self->first_source.failed ||
                  self->inheritances.failed || self->changed.failed;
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

static void add_use(tracer *self, uint32_t node, uint32_t how, uint32_t heir) {
    sv_append(&self->uses, &(traced_use){node, how, heir}, sizeof(traced_use));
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
    add_use(self, node, 0, 0);
    if (!is_length(chain.opcode))
        sv_idmap_set(&self->usage->node_of, sv_word(chain, SV_OpAccessChain_Result), node + 1);
    return true;
}

static uint32_t reach_function(sv_usage *usage, uint32_t id) {
    uint32_t index = sv_idmap_get(&usage->function_of, id) - 1;
    if (index != SV_NONE || sv_definition(usage->module, id).opcode != SV_OpFunction) return index;
    index = SV_ROW_COUNT(sv_usage_function, &usage->functions);
    sv_append(&usage->functions, &(sv_usage_function){.id = id}, sizeof(sv_usage_function));
    if (usage->functions.failed) return SV_NONE;
    sv_idmap_set(&usage->function_of, id, index + 1);
    return index;
}

static void add_access(tracer *self, uint32_t id, uint32_t how) {
    uint32_t before = sv_idmap_get(&self->accesses, id);
    if ((how & ~before) == 0) return;
    sv_idmap_set(&self->accesses, id, before | how);
    if (!self->accesses.failed) sv_push(&self->changed, id);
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
    if (sv_is_variable(value.opcode)) add_use(self, node, access.how, access.heir);
    sv_chain_words chain = chain_words(self->user.opcode);
    uint32_t base_type = chain.base_type ? sv_word(self->user, chain.base_type) : pointee;
    if (at == chain.base && follow_chain(self, node, base_type, chain.first_index)) return;
    /* References are traced by type wherever they go, so passing one on uses nothing. */
    uint32_t opcode = self->user.opcode;
    bool dereferences = opcode == SV_OpLoad || opcode == SV_OpCopyMemory ||
                        (opcode == SV_OpStore && at == SV_OpStore_Pointer);
    bool is_whole = !is_reference || node_at(usage, node)->parent != SV_NONE || at == chain.base ||
                    dereferences;
    add_use(self, node, is_whole ? SV_USE_WHOLE : 0, 0);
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
    sv_usage_function function = {.id = function_at(usage, index)->id,
                                  .first_use = SV_ROW_COUNT(traced_use, &self->uses),
                                  .first_callee = sv_length(&usage->callees)};
    self->function_id = function.id;
    SV_TRY(visit_function(self->module, sv_definition_number(self->module, function.id),
                          &self->user, trace_operand, self, error));
    function.use_count = SV_ROW_COUNT(traced_use, &self->uses) - function.first_use;
    function.callee_count = sv_length(&usage->callees) - function.first_callee;
    *function_at(usage, index) = function;
    return has_memory(self, error);
}

static void pass_accesses_back(tracer *self) {
    while (self->changed.size > 0) {
        uint32_t heir = sv_pop(&self->changed), how = sv_idmap_get(&self->accesses, heir);
        for (uint32_t next = sv_idmap_get(&self->first_source, heir); next != 0;) {
            inheritance link = SV_ROWS(inheritance, &self->inheritances)[next - 1];
            add_access(self, link.source, how);
            next = link.next;
        }
    }
}

/* A summary has each node and each callee once. These tell which it already has. */
typedef struct {
    uint32_t *last_use;    /* by node: the place + 1 of its latest use */
    uint32_t *last_caller; /* by function: the index + 1 of its latest caller */
    uint32_t first_use;    /* of the summary in hand */
} summariser;

static void merge_use(sv_usage *usage, summariser *summary, uint32_t node, uint32_t how) {
    if (summary->last_use[node] > summary->first_use) {
        SV_ROWS(sv_node_use, &usage->uses)[summary->last_use[node] - 1].how |= how;
        return;
    }
    sv_append(&usage->uses, &(sv_node_use){node, how}, sizeof(sv_node_use));
    summary->last_use[node] = SV_ROW_COUNT(sv_node_use, &usage->uses);
}

static void merge_traced(tracer *self, summariser *summary, sv_usage_function from) {
    for (uint32_t at = 0; at < from.use_count; at++) {
        traced_use use = SV_ROWS(traced_use, &self->uses)[from.first_use + at];
        merge_use(self->usage, summary, use.node,
                  use.how | sv_idmap_get(&self->accesses, use.heir));
    }
}

static void merge_summarised(sv_usage *usage, summariser *summary, sv_usage_function from) {
    for (uint32_t at = 0; at < from.use_count; at++) {
        sv_node_use use = SV_ROWS(sv_node_use, &usage->uses)[from.first_use + at];
        merge_use(usage, summary, use.node, use.how);
    }
}

/* The functions after `index` have their summaries. */
static void summarise(tracer *self, summariser *summary, uint32_t index) {
    sv_usage *usage = self->usage;
    sv_usage_function *caller = function_at(usage, index);
    uint32_t *callees = sv_items(&usage->callees), kept = 0;
    summary->first_use = SV_ROW_COUNT(sv_node_use, &usage->uses);
    merge_traced(self, summary, *caller);
    for (uint32_t at = 0; at < caller->callee_count; at++) {
        uint32_t called = callees[caller->first_callee + at];
        sv_usage_function callee = *function_at(usage, called);
        if (summary->last_caller[called] == index + 1) continue;
        summary->last_caller[called] = index + 1;
        if (callee.callee_count > 0 || callee.use_count > MAX_MERGED_USES)
            callees[caller->first_callee + kept++] = called;
        else if (called > index) merge_summarised(usage, summary, callee);
        else merge_traced(self, summary, callee);
    }
    caller->first_use = summary->first_use;
    caller->use_count = SV_ROW_COUNT(sv_node_use, &usage->uses) - summary->first_use;
    caller->callee_count = kept;
}

static bool summarise_all(tracer *self, sv_error *error) {
    uint32_t nodes = SV_ROW_COUNT(sv_usage_node, &self->usage->nodes),
             functions = SV_ROW_COUNT(sv_usage_function, &self->usage->functions);
    uint32_t *memory = sv_zeroed((size_t)nodes + functions + 1, sizeof *memory);
    if (memory == NULL) return sv_no_memory(error);
    summariser summary = {.last_use = memory, .last_caller = memory + nodes};
    /* Callees were mostly reached after their callers. */
    for (uint32_t index = functions; index-- > 0;) summarise(self, &summary, index);
    free(memory);
    return has_memory(self, error);
}

/* A graph has no code that we can trace. It uses the variables that it lists. */
static void add_graph_roots(sv_usage *usage, sv_instruction entry) {
    for (uint32_t at = sv_interface_start(entry); at < entry.count; at++) {
        sv_instruction variable = sv_definition(usage->module, sv_word(entry, at));
        if (sv_is_variable(variable.opcode))
            root(usage, sv_word(entry, at), sv_variable_type(usage->module, variable));
    }
}

static void find_starts(sv_usage *usage, sv_usage_reach reach) {
    const sv_module *module = usage->module;
    bool has_graphs = false;
    for (uint32_t number = 0; number < module->count; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        if (instruction.opcode == SV_OpFunction) {
            if (reach == SV_FROM_ALL_FUNCTIONS)
                reach_function(usage, sv_word(instruction, SV_OpFunction_Result));
            else if (!has_graphs) return; /* only a graph's entry point follows the functions */
        }
        has_graphs |= instruction.opcode == SV_OpTypeGraphARM;
        if (instruction.opcode == SV_OpGraphEntryPointARM) add_graph_roots(usage, instruction);
        if (instruction.opcode == SV_OpEntryPoint)
            reach_function(usage, sv_word(instruction, SV_OpEntryPoint_EntryPoint));
    }
}

static bool trace_all(tracer *self, sv_usage_reach reach, sv_error *error) {
    find_starts(self->usage, reach);
    SV_TRY(has_memory(self, error));
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_usage_function, &self->usage->functions); at++)
        SV_TRY(trace_function(self, at, error));
    pass_accesses_back(self);
    return summarise_all(self, error);
}

bool sv_usage_build(sv_usage *usage, const sv_module *module, sv_usage_reach reach,
                    sv_error *error) {
    *usage = (sv_usage){.module = module};
    tracer self = {.usage = usage, .module = module};
    sv_idmap_init(&usage->node_of, module->definitions.dense_count);
    sv_idmap_init(&self.accesses, module->definitions.dense_count);
    sv_idmap_init(&self.first_source, module->definitions.dense_count);
    sv_reserve(&usage->nodes, TYPICAL_ROWS * sizeof(sv_usage_node));
    sv_reserve(&self.uses, TYPICAL_ROWS * sizeof(traced_use));
    bool ok = trace_all(&self, reach, error);
    sv_idmap_free(&self.accesses);
    sv_idmap_free(&self.first_source);
    sv_buffer_free(&self.uses);
    sv_buffer_free(&self.inheritances);
    sv_buffer_free(&self.changed);
    return ok;
}

void sv_usage_free(sv_usage *usage) {
    sv_buffer *buffers[] = {&usage->nodes, &usage->functions, &usage->uses, &usage->callees};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    sv_idmap_free(&usage->node_of);
    sv_idmap_free(&usage->function_of);
}

typedef struct {
    const sv_module *module;
    sv_instruction user;
    sv_idmap seen;
    sv_buffer *ids;
} callee_finder;

static void add_callee(void *context, uint32_t at, uint32_t id, uint32_t form) {
    (void)at;
    callee_finder *self = context;
    if (form != SV_FORM_ID || sv_definition(self->module, id).opcode != SV_OpFunction ||
        sv_idmap_get(&self->seen, id) || sv_is_debug_data(self->module, self->user))
        return;
    sv_idmap_set(&self->seen, id, 1);
    sv_push(self->ids, id);
}

bool sv_find_callees(const sv_module *module, uint32_t number, sv_buffer *ids, sv_error *error) {
    callee_finder self = {.module = module, .ids = ids};
    bool ok = visit_function(module, number, &self.user, add_callee, &self, error);
    ok = ok && (!(self.seen.failed || ids->failed) || sv_no_memory(error));
    sv_idmap_free(&self.seen);
    return ok;
}
