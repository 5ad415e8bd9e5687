/* The whole translation: globals and inputs, the function, and then the outputs. */
#include "translator.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/analysis/accesses.h"
#include "core/analysis/selection.h"
#include "core/verify/verify.h"

/* Enough lanes to hide the cost of a step, and few enough to keep registers in the cache. */
#define BATCH_LANES 256u

bool sv_set_fault(sv_fault *fault, const char *kind, uint32_t number, uint32_t invocation,
                  const char *format, ...) {
    if (fault->kind != NULL) return false;
    *fault = (sv_fault){kind, number, invocation, SV_NONE, SV_NONE, 0, 0, "", ""};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault->detail, sizeof fault->detail, format, arguments);
    va_end(arguments);
    return false;
}

/* Calls `visit` with each global variable that the function uses in hand. */
static void each_global(sv_translator *self, const sv_selection *usage,
                        void (*visit)(sv_translator *)) {
    for (uint32_t number = 0; number < self->module->count && sv_goes_on(self); number++) {
        sv_turn_to_instruction(self, number);
        if (self->own.opcode == SV_OpFunction) break;
        uint32_t id = sv_word(self->own, SV_OpVariable_Result);
        if (!sv_is_variable(self->own.opcode)) continue;
        /* An output that no code writes may still have an initializer. */
        bool is_output = sv_word(self->own, SV_OpVariable_StorageClass) == SV_StorageClass_Output;
        if (sv_usage_of(usage, id) != SV_NONE ||
            (is_output && sv_idmap_get(&self->first_memory, id)))
            visit(self);
    }
}

static void write_back(sv_translator *self, uint32_t id, uint32_t type) {
    if (sv_idmap_get(&self->first_memory, id))
        sv_write_row(self, id, type,
                     sv_load_value(self, sv_value_of(self, id), type, SV_StorageClass_Private));
}

static void write_output(sv_translator *self) {
    if (sv_word(self->own, SV_OpVariable_StorageClass) == SV_StorageClass_Output)
        write_back(self, sv_word(self->own, SV_OpVariable_Result),
                   sv_variable_type(self->module, self->own));
}

static void each_parameter(sv_translator *self,
                           void (*visit)(sv_translator *, uint32_t, uint32_t)) {
    for (uint32_t number = sv_definition_number(self->module, self->job->function) + 1;
         number < self->module->count && sv_goes_on(self); number++) {
        sv_turn_to_instruction(self, number);
        if (self->own.opcode == SV_OpLabel || self->own.opcode == SV_OpFunctionEnd) break;
        if (self->own.opcode == SV_OpFunctionParameter)
            visit(self, sv_word(self->own, SV_OpFunctionParameter_Result),
                  sv_type_of(self->module, self->own));
    }
}

static void read_parameter(sv_translator *self, uint32_t id, uint32_t type) {
    uint32_t pointee = sv_pointee(self->module, type);
    sv_scalars value = {0};
    if (sv_is_handle_type(self->module, pointee ? pointee : type) ||
        !sv_read_row(self, id, pointee ? pointee : type, &value))
        sv_refuse(self, "the engine can't pass this parameter");
    sv_scalars pointer = pointee ? sv_new_private(self, id, pointee) : value;
    if (pointee) sv_store_value(self, pointer, pointee, SV_StorageClass_Function, value);
    sv_define(self, id, pointer);
}

static void write_parameter(sv_translator *self, uint32_t id, uint32_t type) {
    if (sv_pointee(self->module, type)) write_back(self, id, sv_pointee(self->module, type));
}

static void translate_all(sv_translator *self, const sv_selection *usage) {
    sv_program *program = self->program;
    sv_instruction function = sv_definition(self->module, self->job->function);
    sv_append(&self->registers, &(sv_register){.is_constant = true}, sizeof(sv_register));
    sv_idmap_init(&self->value_of, self->module->definitions.dense_count);
    sv_add_host_regions(self);
    sv_type_index(self, sv_type_of(self->module, function)); /* so that there is a type 0 */
    sv_place_label(self, sv_new_labels(self, 1), SV_NONE);
    each_global(self, usage, sv_declare_variable);
    each_parameter(self, read_parameter);
    sv_scalars result = sv_inline_function(self, self->job->function, SV_NONE);
    if (!sv_goes_on(self)) return;
    sv_turn_to_instruction(self, sv_definition_number(self->module, self->job->function));
    sv_write_row(self, self->job->function, sv_type_of(self->module, function), result);
    each_parameter(self, write_parameter);
    each_global(self, usage, write_output);
    sv_end_block(self, SV_STEP_END, SV_ROW_COUNT(sv_target, &program->targets), sv_narrow(SV_ZERO),
                 SV_NONE);
    if (!sv_goes_on(self) || self->must_retry) return;
    for (uint32_t at = 0; at < SV_ROW_COUNT(sv_target, &program->targets); at++) {
        sv_target *target = &SV_ROWS(sv_target, &program->targets)[at];
        target->block = SV_ROWS(sv_label, &self->labels)[target->block].block;
        if (target->block == SV_NONE) sv_refuse(self, "its control flow isn't structured");
    }
    if (sv_goes_on(self)) self->failed = !sv_allocate_registers(self);
}

static void free_code(sv_program *program) {
    sv_buffer *buffers[] = {&program->steps,  &program->arguments, &program->targets,
                            &program->blocks, &program->regions,   &program->constants};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    program->private_size = program->workgroup_memory_size = 0;
    program->granule = 4;
}

static void free_translator(sv_translator *self) {
    sv_buffer *buffers[] = {&self->labels, &self->registers,     &self->scalars, &self->values,
                            &self->leaves, &self->scalar_counts, &self->cells};
    sv_idmap *maps[] = {&self->constant_registers, &self->value_of, &self->first_memory,
                        &self->cell_at};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    for (size_t at = 0; at < SV_COUNT(maps); at++) sv_idmap_free(maps[at]);
}

static bool translate_until_settled(sv_program *program, const sv_selection *usage, sv_fault *fault,
                                    sv_error *error) {
    sv_idmap in_memory = {0};
    bool failed = false, must_retry = true;
    for (int round = 0; must_retry && !failed && fault->kind == NULL; round++) {
        if (round == 3) sv_idmap_set(&in_memory, 0, 1); /* the key for all variables */
        sv_translator self = {.program = program,
                              .job = &program->job,
                              .module = program->module,
                              .fault = fault,
                              .error = error,
                              .number = SV_NONE,
                              .in_memory = &in_memory,
                              .epoch = 1};
        free_code(program);
        translate_all(&self, usage);
        failed = self.failed;
        must_retry = self.must_retry;
        free_translator(&self);
    }
    sv_idmap_free(&in_memory);
    return !failed;
}

static uint32_t round_up(uint32_t count, uint32_t unit) { return (count + unit - 1) / unit * unit; }

/* A fragment shader's batch is a square of pixels, and any other's some whole workgroups. */
static void plan_batches(sv_program *program, uint64_t groups) {
    const sv_job *job = &program->job;
    bool pads = program->uses_subgroups && job->stage == SV_ExecutionModel_GLCompute;
    program->group_lanes =
        pads ? round_up(program->group_size, job->subgroup_size) : program->group_size;
    program->groups_in_batch = sv_max(BATCH_LANES / program->group_lanes, 1);
    if (job->stage == SV_ExecutionModel_Fragment) {
        uint64_t across = ((uint64_t)job->counts[0] + SV_TILE_SIDE - 1) / SV_TILE_SIDE;
        program->batch_count =
            (uint32_t)(across * (((uint64_t)job->counts[1] + SV_TILE_SIDE - 1) / SV_TILE_SIDE));
    } else {
        if (groups < program->groups_in_batch)
            program->groups_in_batch = sv_max((uint32_t)groups, 1);
        program->batch_count =
            (uint32_t)((groups + program->groups_in_batch - 1) / program->groups_in_batch);
    }
    program->lanes = round_up(program->groups_in_batch * program->group_lanes,
                              sv_max(SV_LANE_UNIT, job->subgroup_size));
}

bool sv_translate(sv_program *program, const sv_job *job, sv_fault *fault, sv_error *error) {
    *program = (sv_program){.job = *job};
    SV_TRY(sv_require_sound(job->context, error));
    program->module = sv_context_module(job->context, error);
    SV_TRY(program->module != NULL);
    program->types = (sv_types){.module = program->module, .constants = job->constants};
    program->types.annotations = sv_context_annotations(job->context, error);
    SV_TRY(program->types.annotations != NULL);
    if (sv_definition(program->module, job->function).opcode != SV_OpFunction)
        return sv_fail(error, SV_BAD_MEANING, 0, "%%%u isn't a function", job->function);
    if (job->subgroup_size - 1 >= 128 || job->subgroup_size & (job->subgroup_size - 1))
        return sv_fail(error, SV_BAD_MEANING, 0, "a subgroup's size is a power of two, up to 128");
    uint64_t size = sv_product((uint64_t)job->workgroup_size[0] * job->workgroup_size[1],
                               job->workgroup_size[2]);
    uint64_t groups = sv_product((uint64_t)job->counts[0] * job->counts[1], job->counts[2]);
    if (size - 1 >= SV_MAX_WORKGROUP_SIZE)
        sv_set_fault(fault, "unsupported", SV_NONE, SV_NONE,
                     "a workgroup has from 1 to %u invocations", SV_MAX_WORKGROUP_SIZE);
    if (sv_product(groups, size) >= SV_NONE)
        sv_set_fault(fault, "unsupported", SV_NONE, SV_NONE, "a run is limited to %u invocations",
                     SV_NONE - 1);
    if (fault->kind != NULL) return true;
    program->group_size = (uint32_t)size;
    sv_selection usage;
    bool ok = sv_selection_of_function(&usage, job->context, job->function, error) &&
              translate_until_settled(program, &usage, fault, error);
    sv_selection_free(&usage);
    plan_batches(program, groups);
    return ok;
}

void sv_program_free(sv_program *program) {
    free_code(program);
    sv_types_free(&program->types);
}
