/* The engine, with and without checks, on a small run of the first entry point. */
#include "harness.h"

#include "core/execute/machine.h"

enum { MOST_MEMORIES = 32, MEMORY_SIZE = 1024, INVOCATIONS = 6 };

/* Each variable gets bytes of its own, which are also an image of 4 x 4 x 2 texels. */
static uint32_t make_memories(const sv_module *module, sv_host_memory *memories) {
    uint32_t count = 0;
    for (uint32_t number = 0; number < module->count && count < MOST_MEMORIES; number++) {
        sv_instruction own = sv_instruction_at(module, number);
        uint32_t storage = sv_word(own, SV_OpVariable_StorageClass);
        bool has_rows = storage == SV_StorageClass_Output;
        if (own.opcode != SV_OpVariable || storage == SV_StorageClass_Function ||
            (storage == SV_StorageClass_Input && number % 4 != 0))
            continue;
        sv_host_memory *memory = &memories[count++];
        *memory = (sv_host_memory){
            .id = sv_word(own, SV_OpVariable_Result),
            .data = malloc(MEMORY_SIZE),
            .size = has_rows ? MEMORY_SIZE / INVOCATIONS : MEMORY_SIZE,
            .has_rows = has_rows,
            .is_written = storage != SV_StorageClass_Input,
            .address = (uint64_t)count << 32,
            .image = {4, 4, 1, 2, 2, 1, 4, 0},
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
        for (size_t at = 0; at < MEMORY_SIZE; at++)
            memory->data[at] = at % 4 == 0 ? module->bytes[at % module->size] % 8 : 0;
    }
    return count;
}

static void run(sv_job *job) {
    sv_error error;
    sv_program program = {0};
    sv_fault fault = {0};
    bool is_ready = sv_translate(&program, job, &fault, &error) && fault.kind == NULL;
    sv_machine *machine = is_ready ? sv_machine_new(&program, &error) : NULL;
    if (machine != NULL) {
        while (sv_machine_advance(machine)) {
        }
        fault = sv_machine_findings(machine)->fault;
        CHECK(!fault.kind || fault.number == SV_NONE || fault.number < program.module->count);
        sv_machine_free(machine);
    }
    sv_program_free(&program);
}

static void run_entry_point(const sv_module *module, sv_instruction entry, bool checks) {
    sv_error error;
    sv_context context = {.plain = unmapped(module)};
    sv_constants constants = {.module = module,
                              .annotations = sv_context_annotations(&context, &error)};
    sv_host_memory memories[MOST_MEMORIES];
    uint8_t discarded[INVOCATIONS] = {0};
    uint32_t stage = sv_word(entry, SV_OpEntryPoint_ExecutionModel);
    sv_job job = {
        .context = &context,
        .constants = &constants,
        .function = sv_word(entry, SV_OpEntryPoint_EntryPoint),
        .stage = stage,
        .counts = {INVOCATIONS, 1, 1},
        .workgroup_size = {1, 1, 1},
        .subgroup_size = 4,
        .checks = checks,
        .traced = checks ? 1 : SV_NONE,
        .max_steps = 5000,
        .memories = memories,
        .memory_count = make_memories(module, memories),
        .discarded = discarded,
    };
    if (stage == SV_ExecutionModel_GLCompute) {
        job.counts[0] = 2;
        job.workgroup_size[0] = INVOCATIONS / 2;
    } else if (stage != SV_ExecutionModel_Vertex && stage != SV_ExecutionModel_Fragment) {
        job.stage = SV_NONE;
    }
    if (constants.annotations != NULL) run(&job);
    for (uint32_t at = 0; at < job.memory_count; at++) free(memories[at].data);
    sv_constants_free(&constants);
    sv_context_free(&context);
}

void fuzz(const uint8_t *data, size_t size) {
    sv_module module;
    bool is_mapped = map_input(&module, data, size);
    for (uint32_t number = 0; is_mapped && number < module.count; number++) {
        sv_instruction own = sv_instruction_at(&module, number);
        if (own.opcode != SV_OpEntryPoint) continue;
        run_entry_point(&module, own, true);
        run_entry_point(&module, own, false);
        break;
    }
    sv_module_free(&module);
}
