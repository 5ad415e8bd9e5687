/* The first values of private globals, for a function that is called alone.
 *
 * Compilers turn a global's initializer into a store at the start of the entry point. So this
 * translates each variable's first store in that block, with the instructions that it needs. */
#include "translator.h"

#include "core/binary/walker.h"

enum { IS_WANTED = 1, IS_OUT_OF_REACH = 2 };

typedef struct {
    sv_translator *translator;
    uint32_t first, end;  /* the instructions of the block */
    sv_idmap first_store; /* a private global to that instruction's number */
    sv_idmap facts;       /* by id */
    bool is_out_of_reach; /* an operand of the instruction in hand */
} prologue;

static bool is_private(const sv_module *module, uint32_t id) {
    sv_instruction variable = sv_definition(module, id);
    return variable.opcode == SV_OpVariable &&
           sv_word(variable, SV_OpVariable_StorageClass) == SV_StorageClass_Private;
}

/* The id that an instruction gives a value: its result, or the global that it initializes. */
static uint32_t target_of(const prologue *self, uint32_t number) {
    const sv_module *module = self->translator->module;
    sv_instruction instruction = sv_instruction_at(module, number);
    if (instruction.opcode != SV_OpStore)
        return sv_type_of(module, instruction) ? sv_word(instruction, SV_OpUndef_Result) : 0;
    uint32_t pointer = sv_word(instruction, SV_OpStore_Pointer);
    return sv_idmap_get(&self->first_store, pointer) == number ? pointer : 0;
}

static void want(void *context, uint32_t at, uint32_t id, uint32_t form) {
    prologue *self = context;
    (void)at;
    if (form == SV_FORM_ID) sv_idmap_set(&self->facts, id, IS_WANTED);
}

static void find_wanted(prologue *self) {
    const sv_translator *translator = self->translator;
    const sv_module *module = translator->module;
    for (uint32_t number = self->end; number-- > self->first;) {
        sv_instruction store = sv_instruction_at(module, number);
        uint32_t pointer = sv_word(store, SV_OpStore_Pointer);
        if (store.opcode != SV_OpStore || !is_private(module, pointer) ||
            sv_initializer_of(sv_definition(module, pointer)) != 0)
            continue;
        sv_idmap_set(&self->first_store, pointer, number);
        if (sv_usage_of(translator->usage, pointer) != SV_NONE)
            sv_idmap_set(&self->facts, pointer, IS_WANTED);
    }
    for (uint32_t number = self->end; number-- > self->first;)
        if (sv_idmap_get(&self->facts, target_of(self, number)))
            (void)sv_visit_ids(module, sv_instruction_at(module, number), want, self, NULL);
}

/* A call has no other variable than private globals, and those that the function itself uses. */
static void prepare_operand(void *context, uint32_t at, uint32_t id, uint32_t form) {
    prologue *self = context;
    sv_translator *translator = self->translator;
    (void)at;
    if (form != SV_FORM_ID) return;
    self->is_out_of_reach |= sv_idmap_get(&self->facts, id) == IS_OUT_OF_REACH;
    if (!sv_is_variable(sv_definition(translator->module, id).opcode) ||
        sv_idmap_get(&translator->value_of, id))
        return;
    self->is_out_of_reach |= !is_private(translator->module, id);
    sv_turn_to_instruction(translator, sv_definition_number(translator->module, id));
    if (!self->is_out_of_reach) sv_declare_variable(translator);
}

static void translate_wanted(prologue *self, uint32_t number) {
    sv_translator *translator = self->translator;
    sv_instruction instruction = sv_instruction_at(translator->module, number);
    uint32_t target = target_of(self, number);
    if (!sv_idmap_get(&self->facts, target)) return;
    self->is_out_of_reach =
        instruction.opcode == SV_OpFunctionCall || sv_is_variable(instruction.opcode);
    (void)sv_visit_ids(translator->module, instruction, prepare_operand, self, NULL);
    if (self->is_out_of_reach) {
        sv_idmap_set(&self->facts, target, IS_OUT_OF_REACH);
        sv_idmap_set(&translator->uninitialized, target, 1);
        return;
    }
    sv_turn_to_instruction(translator, number);
    sv_translate_plain(translator);
}

void sv_initialize_globals(sv_translator *translator) {
    const sv_module *module = translator->module;
    if (translator->entry == 0 || translator->entry == translator->recipe->function) return;
    prologue self = {translator, sv_definition_number(module, translator->entry) + 1, 0, {0}, {0},
                     false};
    for (self.end = self.first;
         self.end < module->count && !sv_is_terminator(sv_instruction_at(module, self.end).opcode);)
        self.end++;
    find_wanted(&self);
    for (uint32_t number = self.first; number < self.end && sv_goes_on(translator); number++)
        translate_wanted(&self, number);
    translator->failed |=
        (self.first_store.failed || self.facts.failed) && !sv_no_memory(translator->error);
    sv_idmap_free(&self.first_store);
    sv_idmap_free(&self.facts);
}
