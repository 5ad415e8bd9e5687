/* A walk backward from the value, which keeps a list of open questions.
 *
 * It tells the calls of one function apart, and the parts of a value, and knows which store hides
 * an earlier one. That can take more than linear time, so past a budget it starts again coarsely,
 * without any of the three. The answer then lists more, but still leaves nothing out. */
#include "dependencies.h"

#include <stdlib.h>

#include "flow_graph.h"
#include "places.h"
#include "core/analysis/image_operands.h"
#include "core/analysis/usage.h"
#include "core/analysis/values/arithmetic.h"
#include "core/binary/walker.h"
#include "core/grammar/effects.h"
#include "core/support/textmap.h"

#define BUDGET_PER_WORD 16u
#define LEAST_BUDGET (1u << 18)

typedef enum {
    VALUE,    /* what affects the `path` of the id `subject`? */
    CONTENT,  /* what is in the `path` of `base`, just before the instruction `subject`? */
    WRITERS,  /* what does any invocation ever write there? `subject` is the storage class */
    STRAYS,   /* what is written to that class through pointers that may lead anywhere? */
    CONTROL,  /* what decides whether the block `subject` runs, once its function does? */
    CALLED,   /* what decides whether the function at the instruction `subject` is called? */
    BRANCHES, /* what do all that function's branches depend on? */
    ENDINGS,  /* what decides whether the invocation is discarded, or emits a vertex? */
    CALL,     /* no question, but a context: the call at `subject` */
} question_kind;

/* `context` is the index + 1 of the CALL that led into this function, or zero for any call. */
typedef struct {
    uint32_t kind, context, subject, base;
    sv_path path;
} question;

typedef struct {
    const sv_module *module;
    sv_flow_graph graph;
    sv_buffer questions;
    sv_textmap known;
    sv_idmap writers;       /* a variable to a list of the instructions that write it */
    sv_idmap stray_writers; /* a storage class to those that write through other pointers */
    sv_idmap class_writers; /* and to all that write it */
    uint32_t endings;
    bool outputs_are_shared, arguments_alias, is_coarse, failed;
    uint64_t work;
    bool *is_source; /* by instruction */
    /* The instruction in hand. */
    sv_instruction user;
    uint32_t number, context;
    sv_path path;
} slicer;

static uint32_t ask(slicer *self, question_kind kind, uint32_t context, uint32_t subject,
                    uint32_t base, sv_path path) {
    question fresh = {kind, self->is_coarse ? 0 : context, subject, base,
                      self->is_coarse ? 0 : path};
    uint32_t offset = (uint32_t)self->questions.size;
    self->work++;
    sv_append(&self->questions, &fresh, sizeof fresh);
    sv_textmap_slot *slot = self->questions.failed
                                ? NULL
                                : sv_textmap_add(&self->known, self->questions.data,
                                                 self->questions.size, offset, sizeof fresh);
    self->failed |= slot == NULL;
    if (slot == NULL) return 0;
    if (slot->value != 0) self->questions.size = offset;
    else slot->value = SV_ROW_COUNT(question, &self->questions);
    return slot->value;
}

static void ask_value(slicer *self, uint32_t context, uint32_t id, sv_path path) {
    ask(self, VALUE, context, id, 0, path);
}

/* NULL outside functions. */
static const sv_flow_block *block_at(const slicer *self, uint32_t number) {
    uint32_t block = self->graph.facts[number].block;
    return block ? &SV_ROWS(sv_flow_block, &self->graph.blocks)[block - 1] : NULL;
}

static void ask_control(slicer *self, uint32_t context, uint32_t number, bool with_callers) {
    if (block_at(self, number) == NULL) return;
    ask(self, CONTROL, context, self->graph.facts[number].block - 1, 0, 0);
    if (with_callers) ask(self, CALLED, context, block_at(self, number)->function, 0, 0);
}

static void ask_branch(slicer *self, uint32_t context, uint32_t number) {
    sv_instruction branch = sv_instruction_at(self->module, number);
    if (branch.opcode != SV_OpBranch)
        ask_value(self, context, sv_word(branch, SV_OpSwitch_Selector), 0);
    ask_control(self, context, number, false);
}

static bool is_private(const slicer *self, uint32_t storage) {
    return storage == SV_StorageClass_Function || storage == SV_StorageClass_Private ||
           (storage == SV_StorageClass_Output && !self->outputs_are_shared);
}

static bool is_parameter(const slicer *self, uint32_t id) {
    return sv_definition(self->module, id).opcode == SV_OpFunctionParameter;
}

static void ask_memory(slicer *self, uint32_t context, uint32_t number, sv_memory_place place,
                       sv_path rest) {
    if (is_private(self, place.storage) && place.base != 0 && !self->is_coarse &&
        block_at(self, number) != NULL)
        ask(self, CONTENT, context, number, place.base, sv_path_join(place, rest));
    else if (place.base == 0 || is_parameter(self, place.base))
        ask(self, WRITERS, 0, place.storage, 0, 0);
    else ask(self, WRITERS, 0, place.storage, place.base, sv_path_join(place, rest));
}

static void ask_operand(void *context, uint32_t at, uint32_t id, uint32_t form) {
    slicer *self = context;
    uint32_t type = sv_value_type(self->module, id);
    if (form == SV_FORM_RESULT_ID || type == 0) return;
    sv_shape shape = sv_shape_of(self->module, type);
    ask_value(self, self->context, id, sv_is_scalar(shape.opcode) ? 0 : self->path);
    if (sv_is_handle_type(self->module, type) &&
        sv_access_of(self->module, self->user, at).how & SV_USE_READS)
        ask_memory(self, self->context, self->number, sv_place_of(self->module, id), 0);
}

/* `path` goes to each operand that has parts. */
static void ask_operands(slicer *self, uint32_t context, uint32_t number, sv_path path) {
    self->user = sv_instruction_at(self->module, self->number = number);
    self->context = context;
    self->path = path;
    (void)sv_visit_ids(self->module, self->user, ask_operand, self, NULL);
}

/* The calls that a context may stand for, as a list; and the context around those. */
static uint32_t calls_of(slicer *self, uint32_t *context, uint32_t function) {
    if (*context == 0) return self->graph.facts[function].calls;
    question call = SV_ROWS(question, &self->questions)[*context - 1];
    uint32_t list = 0;
    *context = call.context;
    sv_add_link(&self->graph, &list, call.subject);
    return list;
}

/* The word of a call that holds the argument for a parameter. */
static uint32_t argument_word(slicer *self, uint32_t parameter, uint32_t function) {
    uint32_t word = SV_OpFunctionCall_Argument0;
    for (uint32_t number = function + 1; number < parameter; number++, self->work++)
        word += sv_instruction_at(self->module, number).opcode == SV_OpFunctionParameter;
    return word;
}

static uint32_t first_index(sv_path path) {
    return (uint8_t)path == SV_ANY_INDEX ? SV_NONE : (uint8_t)path - 1u;
}

/* The instruction's literal indices from a word on, as a place. */
static sv_memory_place literal_place(sv_instruction instruction, uint32_t first) {
    sv_memory_place place = {0};
    for (uint32_t at = instruction.count; at-- > first; place.depth++)
        place.path = sv_path_prepend(sv_word(instruction, at), place.path);
    return place;
}

static void ask_constituent(slicer *self, question asked, sv_instruction whole) {
    bool is_vector =
        sv_definition(self->module, sv_type_of(self->module, whole)).opcode == SV_OpTypeVector;
    uint32_t index = first_index(asked.path);
    for (uint32_t at = SV_OpCompositeConstruct_Constituents; at < whole.count; at++, self->work++) {
        uint32_t id = sv_word(whole, at),
                 count = is_vector ? sv_shape_of(self->module, sv_value_type(self->module, id)).rows
                                   : 1;
        if (index < count)
            ask_value(self, asked.context, id,
                      count > 1 ? sv_path_prepend(index, 0) : asked.path >> 8);
        index -= count;
    }
}

static void ask_shuffled(slicer *self, question asked, sv_instruction shuffle) {
    uint32_t first = sv_word(shuffle, SV_OpVectorShuffle_Vector1),
             count = sv_shape_of(self->module, sv_value_type(self->module, first)).rows;
    for (uint32_t at = SV_OpVectorShuffle_Components; at < shuffle.count; at++) {
        uint32_t index = sv_word(shuffle, at);
        if (index == SV_NONE ||
            !sv_paths_overlap(asked.path, sv_path_prepend(at - SV_OpVectorShuffle_Components, 0)))
            continue;
        ask_value(self, asked.context,
                  index < count ? first : sv_word(shuffle, SV_OpVectorShuffle_Vector2),
                  sv_path_prepend(index < count ? index : index - count, 0));
    }
}

static void ask_inserted(slicer *self, question asked, sv_instruction insert) {
    sv_memory_place place = literal_place(insert, SV_OpCompositeInsert_Indexes);
    if (sv_paths_overlap(place.path, asked.path))
        ask_value(self, asked.context, sv_word(insert, SV_OpCompositeInsert_Object),
                  sv_path_after(asked.path, place.depth));
    if (!sv_place_covers(place, asked.path))
        ask_value(self, asked.context, sv_word(insert, SV_OpCompositeInsert_Composite), asked.path);
}

static bool works_by_component(const sv_module *module, sv_instruction value) {
    if (value.opcode == SV_OpExtInst)
        return sv_is_of_set(module, value, "GLSL.std.450") &&
               sv_glsl_operator(sv_word(value, SV_OpExtInst_Instruction)) != SV_DO_NOTHING;
    return sv_opcode_operator(value.opcode) != SV_DO_NOTHING || value.opcode == SV_OpCopyObject ||
           value.opcode == SV_OpCopyLogical || value.opcode == SV_OpVectorTimesScalar ||
           value.opcode == SV_OpPhi;
}

static void answer_call(slicer *self, question asked, uint32_t number) {
    uint32_t callee = sv_definition_number(
        self->module, sv_word(sv_instruction_at(self->module, number), SV_OpFunctionCall_Function));
    if (callee == SV_NONE || block_at(self, callee) == NULL) {
        ask_operands(self, asked.context, number, 0);
        return;
    }
    ask_value(self, ask(self, CALL, asked.context, number, 0, 0),
              sv_word(sv_instruction_at(self->module, callee), SV_OpFunction_Result), asked.path);
}

static void answer_parameter(slicer *self, question asked, uint32_t number) {
    if (block_at(self, number) == NULL) return;
    uint32_t function = block_at(self, number)->function,
             word = argument_word(self, number, function);
    SV_EACH_LINK(call, &self->graph, calls_of(self, &asked.context, function))
        ask_value(self, asked.context, sv_word(sv_instruction_at(self->module, call.value), word),
                  asked.path);
}

/* False if the answer is simply its operands. A function stands for what it returns. */
static bool answer_by_opcode(slicer *self, question asked, uint32_t number) {
    sv_instruction value = sv_instruction_at(self->module, number);
    switch (value.opcode) {
    case SV_OpFunction:
        SV_EACH_LINK(end, &self->graph, self->graph.facts[number].returns) {
            ask_operands(self, asked.context, end.value, asked.path);
            ask_control(self, asked.context, end.value, false);
        }
        return true;
    case SV_OpFunctionCall: answer_call(self, asked, number); return true;
    case SV_OpFunctionParameter: answer_parameter(self, asked, number); return true;
    case SV_OpLoad:
        ask_value(self, asked.context, sv_word(value, SV_OpLoad_Pointer), 0);
        ask_memory(self, asked.context, number,
                   sv_place_of(self->module, sv_word(value, SV_OpLoad_Pointer)), asked.path);
        return true;
    case SV_OpCompositeExtract:
        ask_value(self, asked.context, sv_word(value, SV_OpCompositeExtract_Composite),
                  sv_path_join(literal_place(value, SV_OpCompositeExtract_Indexes), asked.path));
        return true;
    case SV_OpCompositeInsert: ask_inserted(self, asked, value); return true;
    case SV_OpCompositeConstruct:
        if (first_index(asked.path) == SV_NONE) return false;
        ask_constituent(self, asked, value);
        return true;
    case SV_OpVectorShuffle: ask_shuffled(self, asked, value); return true;
    default: return false;
    }
}

static void answer_value(slicer *self, question asked) {
    uint32_t number = sv_definition_number(self->module, asked.subject);
    if (number == SV_NONE || answer_by_opcode(self, asked, number)) return;
    sv_instruction value = sv_instruction_at(self->module, number);
    if (sv_is_variable(value.opcode)) {
        uint32_t storage = sv_word(value, SV_OpVariable_StorageClass);
        self->is_source[number] = !is_private(self, storage) && storage != SV_StorageClass_Output &&
                                  storage != SV_StorageClass_Workgroup;
        return;
    }
    ask_operands(self, asked.context, number,
                 works_by_component(self->module, value) ? asked.path : 0);
    if (block_at(self, number) == NULL) return;
    if (value.opcode == SV_OpPhi) {
        SV_EACH_LINK(before, &self->graph, block_at(self, number)->predecessors)
            ask_branch(self, asked.context,
                       SV_ROWS(sv_flow_block, &self->graph.blocks)[before.value].terminator);
    } else if (sv_effect_of(self->module->grammar, &self->module->imports, value.bytes,
                            value.count) != SV_EFFECT_PURE &&
               sv_image_words_of(value).action == SV_IMAGE_NONE) {
        /* Its result depends on which other invocations run it too. */
        ask_control(self, asked.context, number, true);
        ask(self, ENDINGS, 0, 0, 0, 0);
    }
}

static bool may_alias(const slicer *self, sv_memory_place place, uint32_t base, sv_path path) {
    if (place.base == base) return sv_paths_overlap(place.path, path);
    if (base == 0 || place.base == 0) return true;
    bool first = is_parameter(self, place.base), second = is_parameter(self, base);
    return place.storage == SV_StorageClass_Function && !self->is_coarse
               ? first && second && self->arguments_alias
               : first || second;
}

/* Asks about an instruction that may write to a place. True if it hides all earlier writes. */
static bool ask_writer(slicer *self, question asked, uint32_t number, uint32_t storage) {
    sv_instruction writer = sv_instruction_at(self->module, number);
    for (uint32_t at = 1; at < (writer.opcode == SV_OpStore ? SV_OpStore_Object : writer.count);
         at++, self->work++) {
        uint32_t id = sv_word(writer, at);
        if (!sv_is_handle_type(self->module, sv_value_type(self->module, id)) ||
            !(sv_access_of(self->module, writer, at).how & SV_USE_WRITES ||
              writer.opcode == SV_OpStore))
            continue;
        sv_memory_place place = sv_place_of(self->module, id);
        if ((place.storage != storage && is_private(self, storage)) ||
            !may_alias(self, place, asked.base, asked.path))
            continue;
        ask_control(self, asked.context, number,
                    storage != SV_StorageClass_Function || place.base == 0 ||
                        is_parameter(self, place.base));
        if (!is_private(self, storage)) ask(self, ENDINGS, 0, 0, 0, 0);
        if (writer.opcode != SV_OpStore) {
            ask_operands(self, asked.context, number, 0);
            return false;
        }
        ask_value(self, asked.context, id, 0);
        ask_value(self, asked.context, sv_word(writer, SV_OpStore_Object),
                  place.base == asked.base ? sv_path_after(asked.path, place.depth) : 0);
        return place.base == asked.base && sv_place_covers(place, asked.path);
    }
    return false;
}

/* Follows the place into the callee. True if the walk will come out at the call again by itself. */
static bool enter_call(slicer *self, question asked, uint32_t number, uint32_t storage) {
    sv_instruction call = sv_instruction_at(self->module, number);
    uint32_t callee = sv_definition_number(self->module, sv_word(call, SV_OpFunctionCall_Function));
    if (callee == SV_NONE || block_at(self, callee) == NULL)
        return ask_writer(self, asked, number, storage);
    bool comes_out = storage != SV_StorageClass_Function && !is_parameter(self, asked.base);
    SV_EACH_LINK(end, &self->graph, comes_out ? self->graph.facts[callee].returns : 0)
        ask(self, CONTENT, ask(self, CALL, asked.context, number, 0, 0), end.value, asked.base,
            asked.path);
    if (storage != SV_StorageClass_Function && !comes_out) ask(self, WRITERS, 0, storage, 0, 0);
    for (uint32_t at = SV_OpFunctionCall_Argument0;
         storage == SV_StorageClass_Function && at < call.count; at++, self->work++) {
        sv_memory_place place = sv_place_of(self->module, sv_word(call, at));
        if (place.storage != storage || !may_alias(self, place, asked.base, asked.path)) continue;
        bool is_same = place.base == asked.base;
        SV_EACH_LINK(end, &self->graph, self->graph.facts[callee].returns)
            ask(self, CONTENT, ask(self, CALL, asked.context, number, 0, 0), end.value,
                sv_parameter_for(self->module, call, at),
                is_same ? sv_path_after(asked.path, place.depth) : 0);
        comes_out |= is_same && sv_place_covers(place, asked.path);
    }
    return comes_out;
}

static void leave_function(slicer *self, question asked, uint32_t function, uint32_t storage) {
    bool is_passed = is_parameter(self, asked.base);
    uint32_t word =
        is_passed ? argument_word(self, sv_definition_number(self->module, asked.base), function)
                  : 0;
    if (storage == SV_StorageClass_Function && !is_passed) return;
    SV_EACH_LINK(call, &self->graph, calls_of(self, &asked.context, function)) {
        sv_memory_place place = {asked.base, storage, 0, 0};
        if (is_passed)
            place = sv_place_of(self->module,
                                sv_word(sv_instruction_at(self->module, call.value), word));
        ask_memory(self, asked.context, call.value, place, asked.path);
    }
}

static void answer_content(slicer *self, question asked) {
    const sv_flow_block block = *block_at(self, asked.subject);
    uint32_t storage = sv_storage_class(self->module, sv_value_type(self->module, asked.base));
    for (uint32_t number = asked.subject; number-- > block.first; self->work++) {
        sv_instruction earlier = sv_instruction_at(self->module, number);
        sv_effect effect = sv_effect_of(self->module->grammar, &self->module->imports,
                                        earlier.bytes, earlier.count);
        if (earlier.opcode == SV_OpFunctionCall
                ? enter_call(self, asked, number, storage)
                : sv_has_side_effects(effect) && effect != SV_EFFECT_CONTROL &&
                      ask_writer(self, asked, number, storage))
            return;
    }
    SV_EACH_LINK(before, &self->graph, block.predecessors)
        ask(self, CONTENT, asked.context,
            SV_ROWS(sv_flow_block, &self->graph.blocks)[before.value].terminator, asked.base,
            asked.path);
    if (self->graph.facts[block.first].block == self->graph.facts[block.function].block)
        leave_function(self, asked, block.function, storage);
}

/* Images and buffer references can be reached by pointers of other storage classes. */
static uint32_t alias_class(uint32_t storage) {
    bool is_image = storage == SV_NONE || storage == SV_StorageClass_Image ||
                    storage == SV_StorageClass_UniformConstant;
    return is_image ? SV_StorageClass_Image : storage;
}

static void answer_writers(slicer *self, question asked) {
    uint32_t storage = asked.subject;
    SV_EACH_LINK(writer, &self->graph,
                 asked.base ? sv_idmap_get(&self->writers, asked.base)
                            : sv_idmap_get(&self->class_writers, alias_class(storage)))
        ask_writer(self, asked, writer.value, storage);
    if (asked.base != 0) ask(self, STRAYS, 0, storage, 0, 0);
}

static void answer(slicer *self, question asked) {
    const sv_flow_graph *graph = &self->graph;
    switch (asked.kind) {
    case VALUE: answer_value(self, asked); break;
    case CONTENT: answer_content(self, asked); break;
    case WRITERS: answer_writers(self, asked); break;
    case CONTROL: {
        sv_flow_block block = SV_ROWS(sv_flow_block, &graph->blocks)[asked.subject];
        if (graph->facts[block.function].is_tangled)
            ask(self, BRANCHES, asked.context, block.function, 0, 0);
        SV_EACH_LINK(other, graph, block.controllers)
            ask_branch(self, asked.context,
                       SV_ROWS(sv_flow_block, &graph->blocks)[other.value].terminator);
        break;
    }
    case CALLED:
        SV_EACH_LINK(call, graph, calls_of(self, &asked.context, asked.subject))
            ask_control(self, asked.context, call.value, true);
        break;
    case BRANCHES:
        SV_EACH_LINK(branch, graph, graph->facts[asked.subject].branches)
            ask_branch(self, asked.context, branch.value);
        break;
    case STRAYS:
        SV_EACH_LINK(writer, graph, sv_idmap_get(&self->stray_writers, alias_class(asked.subject)))
            ask_writer(self, asked, writer.value, asked.subject);
        break;
    case ENDINGS:
        SV_EACH_LINK(ending, graph, self->endings) ask_control(self, 0, ending.value, true);
        break;
    default: break;
    }
}

static void add_to(slicer *self, sv_idmap *lists, uint32_t key) {
    uint32_t list = sv_idmap_get(lists, key);
    sv_add_link(&self->graph, &list, self->number);
    if (list != 0) sv_idmap_set(lists, key, list);
}

static void note_write(void *context, uint32_t at, uint32_t id, uint32_t form) {
    slicer *self = context;
    if (form == SV_FORM_RESULT_ID ||
        !sv_is_handle_type(self->module, sv_value_type(self->module, id)))
        return;
    sv_memory_place place = sv_place_of(self->module, id);
    if (self->user.opcode == SV_OpFunctionCall) {
        for (uint32_t other = SV_OpFunctionCall_Argument0; other < at && !self->arguments_alias;
             other++)
            self->arguments_alias =
                at > SV_MAX_TYPE_DEPTH / 4 ||
                place.base == sv_place_of(self->module, sv_word(self->user, other)).base;
    } else if (self->user.opcode == SV_OpStore
                   ? at == SV_OpStore_Pointer
                   : sv_access_of(self->module, self->user, at).how & SV_USE_WRITES) {
        bool is_stray = place.base == 0 || is_parameter(self, place.base);
        add_to(self, is_stray ? &self->stray_writers : &self->writers,
               is_stray ? alias_class(place.storage) : place.base);
        add_to(self, &self->class_writers, alias_class(place.storage));
    }
}

static void survey(slicer *self) {
    for (self->number = 0; self->number < self->module->count; self->number++) {
        sv_instruction instruction = self->user = sv_instruction_at(self->module, self->number);
        uint32_t stage = sv_word(instruction, SV_OpEntryPoint_ExecutionModel);
        if (instruction.opcode == SV_OpEntryPoint)
            self->outputs_are_shared |=
                stage != SV_ExecutionModel_Vertex && stage != SV_ExecutionModel_Fragment;
        if (block_at(self, self->number) == NULL) continue;
        if (sv_is_invocation_end(instruction.opcode) ||
            instruction.opcode == SV_OpDemoteToHelperInvocation ||
            (instruction.opcode >= SV_OpEmitVertex &&
             instruction.opcode <= SV_OpEndStreamPrimitive))
            sv_add_link(&self->graph, &self->endings, self->number);
        if (sv_has_side_effects(sv_effect_of(self->module->grammar, &self->module->imports,
                                             instruction.bytes, instruction.count)))
            (void)sv_visit_ids(self->module, instruction, note_write, self, NULL);
    }
}

/* A variable stands for what is in it when the entry points end. */
static void ask_first(slicer *self, uint32_t id) {
    ask_value(self, 0, id, 0);
    if (!sv_is_variable(sv_definition(self->module, id).opcode)) return;
    sv_memory_place place = sv_place_of(self->module, id);
    if (place.storage == SV_StorageClass_Output) ask(self, ENDINGS, 0, 0, 0, 0);
    if (place.storage == SV_StorageClass_Function || !is_private(self, place.storage))
        ask(self, WRITERS, 0, place.storage, id, 0);
    for (uint32_t number = 0;
         place.storage != SV_StorageClass_Function && number < self->module->count; number++)
        SV_EACH_LINK(end, &self->graph,
                     self->graph.facts[number].calls ? 0 : self->graph.facts[number].returns)
            ask_memory(self, 0, end.value, place, 0);
}

/* False if it ran out of its budget. */
static bool walk(slicer *self, uint32_t id) {
    uint64_t budget = self->is_coarse
                          ? UINT64_MAX
                          : LEAST_BUDGET + (uint64_t)self->module->size / 4 * BUDGET_PER_WORD;
    memset(self->is_source, 0, self->module->count);
    sv_textmap_free(&self->known);
    self->known = (sv_textmap){0};
    self->questions.size = 0;
    ask_first(self, id);
    for (uint32_t next = 0; next < SV_ROW_COUNT(question, &self->questions) && !self->failed;
         next++) {
        if (self->work > budget || (!self->is_coarse && self->questions.size > SV_MAX_BYTES))
            return false;
        answer(self, SV_ROWS(question, &self->questions)[next]);
    }
    return true;
}

bool sv_find_dependencies(sv_context *context, uint32_t id, sv_buffer *ids, sv_error *error) {
    const sv_module *module = sv_context_module(context, error);
    SV_TRY(module != NULL);
    uint32_t opcode = sv_definition(module, id).opcode;
    if (sv_value_type(module, id) == 0 && opcode != SV_OpFunction)
        return sv_fail(error, SV_BAD_MEANING, 0, "%%%u isn't a value, a variable or a function",
                       id);
    slicer self = {.module = module, .is_source = calloc((size_t)module->count + 1, sizeof(bool))};
    bool ok = sv_flow_graph_build(&self.graph, context, error) &&
              (self.is_source != NULL || sv_no_memory(error));
    if (ok) survey(&self);
    if (ok && !walk(&self, id)) {
        self.is_coarse = true;
        walk(&self, id);
    }
    for (uint32_t number = 0; ok && number < module->count; number++)
        if (self.is_source[number])
            sv_push(ids, sv_word(sv_instruction_at(module, number), SV_OpVariable_Result));
    self.failed |= ids->failed || self.graph.links.failed || self.writers.failed ||
                   self.stray_writers.failed || self.class_writers.failed;
    sv_flow_graph_free(&self.graph);
    sv_buffer_free(&self.questions);
    sv_textmap_free(&self.known);
    sv_idmap_free(&self.writers);
    sv_idmap_free(&self.stray_writers);
    sv_idmap_free(&self.class_writers);
    free(self.is_source);
    return ok && (!self.failed || sv_no_memory(error));
}
