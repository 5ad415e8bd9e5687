/* The whole translation: globals and inputs, the function, and then the outputs. */
#include "translator.h"

#include "core/analysis/accesses.h"
#include "core/verify/verify.h"

static bool is_listed(const sv_translator *self, uint32_t id) {
    for (uint32_t number = 0; number < self->number; number++) {
        sv_instruction entry = sv_instruction_at(self->module, number);
        if (entry.opcode != SV_OpEntryPoint ||
            sv_word(entry, SV_OpEntryPoint_EntryPoint) != self->entry)
            continue;
        for (uint32_t at = sv_interface_start(entry); at < entry.count; at++)
            if (sv_word(entry, at) == id) return true;
        break;
    }
    return false;
}

/* A variable that no code uses still counts for its initializer, if it is an output, or workgroup
 * memory that other blocks alias. */
static bool takes_part(sv_translator *self) {
    uint32_t id = sv_word(self->instruction, SV_OpVariable_Result);
    if (sv_usage_of(self->usage, id) != SV_NONE) return true;
    switch (sv_word(self->instruction, SV_OpVariable_StorageClass)) {
    case SV_StorageClass_Output: return sv_slot_of(self, id) != NULL;
    case SV_StorageClass_Workgroup:
        if (sv_initializer_of(self->instruction) == 0) return false;
        self->work += self->number;
        return is_listed(self, id);
    default: return false;
    }
}

/* Calls `visit` with each global variable that the function uses in hand. */
static void each_global(sv_translator *self, void (*visit)(sv_translator *)) {
    for (uint32_t number = 0; number < self->module->count && sv_goes_on(self); number++) {
        sv_turn_to_instruction(self, number);
        if (self->instruction.opcode == SV_OpFunction) break;
        if (sv_is_variable(self->instruction.opcode) && takes_part(self)) visit(self);
    }
}

static void write_back(sv_translator *self, uint32_t id, uint32_t type) {
    if (sv_slot_of(self, id))
        sv_write_row(self, id, type,
                     sv_load_value(self, sv_value_of(self, id), type, SV_StorageClass_Private));
}

static void write_output(sv_translator *self) {
    if (sv_word(self->instruction, SV_OpVariable_StorageClass) == SV_StorageClass_Output)
        write_back(self, sv_word(self->instruction, SV_OpVariable_Result),
                   sv_variable_type(self->module, self->instruction));
}

static void test_fragment(sv_translator *self) {
    uint32_t number = self->number;
    self->tested[SV_TESTED_MASK] = sv_word_constant(self, 1);
    each_global(self, sv_note_tested_output);
    sv_turn_to_instruction(self, number);
    sv_emit(self, (sv_step){.kind = SV_STEP_TEST}, NULL, 0, self->tested, SV_COUNT(self->tested));
}

static void each_parameter(sv_translator *self,
                           void (*visit)(sv_translator *, uint32_t, uint32_t)) {
    for (uint32_t number = sv_definition_number(self->module, self->recipe->function) + 1;
         number < self->module->count && sv_goes_on(self); number++) {
        sv_turn_to_instruction(self, number);
        if (self->instruction.opcode == SV_OpLabel || self->instruction.opcode == SV_OpFunctionEnd)
            break;
        if (self->instruction.opcode == SV_OpFunctionParameter)
            visit(self, sv_word(self->instruction, SV_OpFunctionParameter_Result),
                  sv_type_of(self->module, self->instruction));
    }
}

static void read_parameter(sv_translator *self, uint32_t id, uint32_t type) {
    uint32_t pointee = sv_pointee(self->module, type);
    sv_scalars value = {0};
    if (sv_is_handle_type(self->module, pointee ? pointee : type) ||
        !sv_read_row(self, id, pointee ? pointee : type, &value))
        sv_refuse(self, sv_say("the engine can't pass this parameter"));
    sv_scalars pointer = pointee ? sv_new_private(self, id, pointee) : value;
    if (pointee) sv_store_value(self, pointer, pointee, SV_StorageClass_Function, value);
    sv_define(self, id, pointer);
}

static void write_parameter(sv_translator *self, uint32_t id, uint32_t type) {
    if (sv_pointee(self->module, type)) write_back(self, id, sv_pointee(self->module, type));
}

static void start(sv_translator *self) {
    sv_append(&self->registers, &(sv_register){.is_constant = true, .is_steady = true},
              sizeof(sv_register));
    sv_append(&self->program->regions, &(sv_region){0}, sizeof(sv_region));
    (void)sv_reserve(&self->program->arguments, 0); /* steps point into it, even without any */
    sv_idmap_init(&self->value_of, self->module->definitions.dense_count);
    for (uint32_t at = self->recipe->slot_count; at-- > 0;)
        sv_idmap_set(&self->slot_of, self->recipe->slots[at].id, at + 1);
    uint32_t label = sv_new_labels(self, 2);
    sv_place_label(self, label + SV_SETUP_BLOCK, SV_NONE);
    sv_jump(self, label + SV_ENTRY_BLOCK, SV_NONE);
    sv_place_label(self, label + SV_ENTRY_BLOCK, SV_NONE);
}

/* A declaration seldom has a line, so an output that is left unwritten is named at its first use.
 */
static void place_unwritten_outputs(sv_translator *self) {
    sv_step *steps = SV_ROWS(sv_step, &self->program->steps);
    for (const sv_step *end = sv_last_step(self->program, SV_ENTRY_BLOCK); steps < end; steps++) {
        uint32_t number = sv_idmap_get(&self->first_access, steps->variable);
        if (steps->kind == SV_STEP_UNDEFINED && number != 0) steps->number = number;
    }
}

/* Puts the setup's steps in front, and the blocks' numbers in place of their labels. */
static void join_blocks(sv_translator *self) {
    sv_program *program = self->program;
    sv_buffer others = program->steps;
    for (uint32_t at = SV_ENTRY_BLOCK; at < sv_block_count(program); at++)
        SV_ROWS(sv_program_block, &program->blocks)
    [at].first_step += SV_ROW_COUNT(sv_step, &self->setup);
    sv_append(&self->setup, others.data, others.size);
    program->steps = self->setup;
    self->setup = others;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_target, &program->targets); at++) {
        sv_target *target = &SV_ROWS(sv_target, &program->targets)[at];
        target->block = SV_ROWS(sv_label, &self->labels)[target->block].block;
        if (target->block == SV_NONE) sv_refuse(self, sv_say("its control flow isn't structured"));
    }
}

static void translate_all(sv_translator *self) {
    uint32_t function = self->recipe->function;
    uint32_t result_type = sv_type_of(self->module, sv_definition(self->module, function));
    start(self);
    sv_type_index(self, result_type); /* so that there is a type 0 */
    sv_read_features(self);
    each_global(self, sv_translate_plain);
    sv_initialize_globals(self);
    each_parameter(self, read_parameter);
    sv_scalars result = sv_inline_function(self, function, SV_NONE);
    if (!sv_goes_on(self)) return;
    sv_turn_to_instruction(self, sv_definition_number(self->module, function));
    if (self->recipe->is_drawn) test_fragment(self);
    sv_write_row(self, function, result_type, result);
    each_parameter(self, write_parameter);
    each_global(self, write_output);
    sv_end_block(self, (sv_step){.kind = SV_STEP_END}, sv_narrow(SV_ZERO), SV_NONE);
    if (!sv_goes_on(self) || self->must_retry) return;
    place_unwritten_outputs(self);
    join_blocks(self);
    if (sv_goes_on(self)) self->failed = !sv_optimize(self);
}

static void free_code(sv_program *program) {
    sv_buffer *buffers[] = {&program->steps,  &program->arguments, &program->targets,
                            &program->blocks, &program->regions,   &program->constants,
                            &program->calls,  &program->stretches};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    program->private_size = program->workgroup_memory_size = 0;
    program->granule = 4;
}

static void free_translator(sv_translator *self) {
    sv_buffer *buffers[] = {&self->labels, &self->registers,  &self->scalars, &self->values,
                            &self->leaves, &self->type_facts, &self->cells,   &self->setup};
    sv_idmap *maps[] = {
        &self->constant_registers, &self->value_of,     &self->slot_of, &self->setup_by_hash,
        &self->uninitialized,      &self->first_access, &self->cell_at, &self->recent_by_hash};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    for (size_t at = 0; at < SV_COUNT(maps); at++) sv_idmap_free(maps[at]);
}

static bool translate_until_settled(sv_program *program, const sv_selection *usage,
                                    sv_error *error) {
    sv_idmap in_memory = {0};
    sv_translator self = {.must_retry = true};
    for (int round = 0; self.must_retry && !self.failed && !self.is_refused; round++) {
        if (round == 3) sv_idmap_set(&in_memory, 0, 1); /* the key for all variables */
        self = (sv_translator){.program = program,
                               .recipe = &program->recipe,
                               .module = program->module,
                               .usage = usage,
                               .traits = SV_NO_TRAITS,
                               .error = error,
                               .in_memory = &in_memory,
                               .epoch = 1};
        free_code(program);
        sv_buffer_free(&program->refusals);
        translate_all(&self);
        free_translator(&self);
    }
    if (self.is_refused) free_code(program);
    sv_idmap_free(&in_memory);
    return !self.failed;
}

static bool refuse_workgroup_size(sv_program *program, sv_error *error) {
    sv_finding refusal = {
        .rule = SV_RULE_UNSUPPORTED,
        .detail = sv_say("a workgroup has from 1 to %u invocations", SV_MAX_WORKGROUP_SIZE)};
    sv_append(&program->refusals, &refusal, sizeof refusal);
    return !program->refusals.failed || sv_no_memory(error);
}

bool sv_translate(sv_program *program, const sv_recipe *recipe, sv_error *error) {
    const uint32_t *size = recipe->workgroup_size;
    *program = (sv_program){.recipe = *recipe};
    SV_TRY(sv_require_sound(recipe->context, error));
    program->module = sv_context_module(recipe->context, error);
    SV_TRY(program->module != NULL);
    program->types = (sv_types){.module = program->module, .constants = recipe->constants};
    program->types.annotations = sv_context_annotations(recipe->context, error);
    SV_TRY(program->types.annotations != NULL);
    if (sv_definition(program->module, recipe->function).opcode != SV_OpFunction)
        return sv_fail(error, SV_BAD_MEANING, 0, "%%%u isn't a function", recipe->function);
    if (recipe->subgroup_size - 1 >= 128 || recipe->subgroup_size & (recipe->subgroup_size - 1))
        return sv_fail(error, SV_BAD_MEANING, 0, "a subgroup's size is a power of two, up to 128");
    if (sv_product((uint64_t)size[0] * size[1], size[2]) - 1 >= SV_MAX_WORKGROUP_SIZE)
        return refuse_workgroup_size(program, error);
    recipe->constants->subgroup_size = recipe->subgroup_size;
    program->group_size = size[0] * size[1] * size[2];
    sv_selection usage;
    bool ok = sv_selection_of_function(&usage, recipe->context, recipe->function, error) &&
              translate_until_settled(program, &usage, error);
    sv_selection_free(&usage);
    return ok;
}

void sv_program_free(sv_program *program) {
    free_code(program);
    sv_buffer_free(&program->refusals);
    sv_idmap_free(&program->variable_types);
    sv_types_free(&program->types);
}
