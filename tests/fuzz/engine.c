/* The engine, with and without checks, on a small run of the first entry point. */
#include "harness.h"

#include "core/execute/machine.h"

enum { MOST_MEMORIES = 32, MEMORY_SIZE = 1024, INVOCATIONS = 6 };

/* Each variable gets bytes of its own, which are also an image of 4 x 4 x 2 texels. */
static uint32_t make_memories(const sv_module *module, sv_host_memory *memories, bool is_drawn) {
    uint32_t count = 0;
    for (uint32_t number = 0; number < module->count && count < MOST_MEMORIES; number++) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t storage = sv_word(instruction, SV_OpVariable_StorageClass);
        bool has_rows =
            storage == SV_StorageClass_Output || (storage == SV_StorageClass_Input && is_drawn);
        if (instruction.opcode != SV_OpVariable || storage == SV_StorageClass_Function ||
            (storage == SV_StorageClass_Input && number % 4 != 0 && !is_drawn))
            continue;
        sv_host_memory *memory = &memories[count++];
        *memory = (sv_host_memory){
            .slot = {sv_word(instruction, SV_OpVariable_Result), has_rows,
                     storage != SV_StorageClass_Input && storage != SV_StorageClass_PushConstant,
                     false, MEMORY_SIZE},
            .data = malloc(MEMORY_SIZE),
            .size = has_rows ? MEMORY_SIZE / INVOCATIONS : MEMORY_SIZE,
            .address = (uint64_t)count << 32,
            .image = {4, 4, 1, 2, 2, 1, 4, sv_image_format(number % 8)},
            .sampler = {number % 2,
                        SV_LINEAR,
                        number % 2,
                        {number % 5, count % 5, 0},
                        SV_COMPARE_LESS,
                        {0},
                        0,
                        0,
                        8},
        };
        CHECK(memory->data != NULL);
        if (is_drawn && storage == SV_StorageClass_Input) memory->carried = memory->data;
        for (size_t at = 0; at < MEMORY_SIZE; at++)
            memory->data[at] = at % 4 == 0 ? module->bytes[at % module->size] % 8 : 0;
    }
    return count;
}

/* Two triangles over a row of pixels. Inputs then have a row for each of their vertices. */
static bool plan_draw(sv_draw *draw, float *depths, uint8_t *covered, uint32_t choice) {
    static const float POSITIONS[INVOCATIONS][4] = {{-1, -3, 0, 1}, {-1, 3, 0, 1},  {2, 0, 1, 2},
                                                    {3, -3, 1, 1},  {-3, 0, -1, 1}, {3, 3, 1, 1}};
    static const uint8_t CAUSES[] = {SV_CAUSE_MAKES_NAN, SV_CAUSE_UNWRITTEN,
                                     SV_CAUSE_UNWRITTEN_OUTPUT};
    *draw = (sv_draw){.mesh = {.width = INVOCATIONS,
                               .height = 1,
                               .vertex_count = INVOCATIONS,
                               .instance_count = 1,
                               .positions = {(const uint8_t *)POSITIONS, 4}},
                      .depth_test = {depths, choice % 8, true},
                      .covered = covered,
                      .carried_causes = CAUSES,
                      .carried_count = SV_COUNT(CAUSES)};
    sv_error error;
    SV_TRY(sv_mesh_plan(&draw->mesh, &error));
    while (sv_mesh_advance(&draw->mesh)) continue;
    return true;
}

static void run(sv_job *job, const sv_recipe *recipe) {
    sv_error error;
    sv_program program = {0};
    sv_buffer text = {0};
    job->program = &program;
    bool is_ready = sv_translate(&program, recipe, &error) && sv_job_plan(job, &error);
    sv_machine *machine = is_ready ? sv_machine_new(job, &error) : NULL;
    if (machine != NULL) {
        sv_print_program(&program, &text);
        while (sv_machine_advance(machine)) continue;
        const sv_buffer *findings = &sv_machine_report(machine)->findings;
        for (uint32_t at = 0; at < SV_ROW_COUNT(sv_finding, findings); at++)
            CHECK(SV_ROWS(sv_finding, findings)[at].event.number < program.module->count);
    }
    sv_machine_free(machine);
    sv_buffer_free(&text);
    sv_job_free(job);
    sv_program_free(&program);
    job->program = NULL;
}

static void run_entry_point(const sv_module *module, sv_instruction entry, bool checks) {
    sv_error error;
    sv_context context = {.plain = unmapped(module)};
    sv_constants constants = {.module = module,
                              .annotations = sv_context_annotations(&context, &error)};
    sv_host_memory memories[MOST_MEMORIES];
    sv_slot slots[MOST_MEMORIES];
    uint8_t discarded[INVOCATIONS] = {0}, blamed[INVOCATIONS] = {0};
    uint8_t covered[INVOCATIONS] = {0}, costs[INVOCATIONS * 4] = {0};
    float depths[INVOCATIONS] = {0.5f, 0.5f, 1, 1};
    sv_draw draw = {0};
    bool is_drawn = sv_word(entry, SV_OpEntryPoint_ExecutionModel) == SV_ExecutionModel_Fragment &&
                    module->count % 4 != 0 && plan_draw(&draw, depths, covered, module->count / 4);
    uint32_t count = make_memories(module, memories, is_drawn);
    for (uint32_t at = 0; at < count; at++) slots[at] = memories[at].slot;
    sv_recipe recipe = {
        .context = &context,
        .constants = &constants,
        .function = sv_word(entry, SV_OpEntryPoint_EntryPoint),
        .stage = sv_word(entry, SV_OpEntryPoint_ExecutionModel),
        .workgroup_size = {1, 1, 1},
        .subgroup_size = 4,
        .checks = checks,
        .traces = checks,
        .relaxes_to_halves = module->count % 3 == 0,
        .flushes_denormals = module->count % 5 == 0,
        .is_drawn = is_drawn,
        .blend = is_drawn ? module->count / 32 % 4 : SV_BLEND_NONE,
        .slots = slots,
        .slot_count = count,
    };
    sv_job job = {
        .counts = {INVOCATIONS, 1, 1},
        .draw = is_drawn ? &draw : NULL,
        .traced = checks ? 1 : SV_NONE,
        .max_steps = 5000,
        .memories = memories,
        .memory_count = count,
        .discarded = discarded,
        .goes_on = true,
        .allows_unused_reads = module->count % 2,
        .blamed = blamed,
        .costs = checks ? costs : NULL,
    };
    if (recipe.stage == SV_ExecutionModel_GLCompute) {
        job.counts[0] = 2;
        recipe.workgroup_size[0] = INVOCATIONS / 2;
    } else if (recipe.stage != SV_ExecutionModel_Vertex &&
               recipe.stage != SV_ExecutionModel_Fragment) {
        recipe.stage = SV_NONE;
    }
    if (constants.annotations != NULL) run(&job, &recipe);
    for (uint32_t at = 0; at < count; at++) free(memories[at].data);
    sv_mesh_free(&draw.mesh);
    sv_constants_free(&constants);
    sv_context_free(&context);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    bool is_mapped = map_input(&module, data, size);
    for (uint32_t number = 0; is_mapped && number < module.count; number++) {
        sv_instruction instruction = sv_instruction_at(&module, number);
        if (instruction.opcode != SV_OpEntryPoint) continue;
        run_entry_point(&module, instruction, true);
        run_entry_point(&module, instruction, false);
        break;
    }
    sv_module_free(&module);
}
