/* Marks what is needed, from the entry points and the exports on, and sweeps the rest away.
 *
 * An instruction is a root, or is needed by one that uses its result, or follows a leader: a note
 * follows its target, an effect its function, and a store the private variable that it writes. */
#include <stdlib.h>

#include "passes.h"
#include "core/analysis/shapes.h"
#include "core/analysis/source_lines.h"
#include "core/edit/notes.h"
#include "core/grammar/effects.h"

typedef struct {
    uint32_t number, next;
} follower;

typedef struct {
    uint32_t first_follower; /* + 1 */
    uint32_t variable; /* for a pointer into a function's or a private variable: its number + 1 */
    uint8_t leaders_left; /* how many more must be needed before it is */
    bool has_effects;     /* for a function */
} facts;

typedef struct {
    uint32_t number, function;
} site;

typedef struct {
    const sv_module *module;
    bool only_declarations;
    bool *doomed, *is_volatile;
    facts *facts;
    sv_buffer followers, pending;
    sv_buffer calls, private_stores; /* sites */
    sv_instruction user;             /* whose operands are being visited */
} marker;

static void need(marker *self, uint32_t number) {
    if (number == SV_NONE || !self->doomed[number]) return;
    self->doomed[number] = false;
    sv_push(&self->pending, number);
}

/* An instruction is needed once any of its leaders is, unless it raises `leaders_left`. */
static void follow(marker *self, uint32_t number, uint32_t leader) {
    if (leader == SV_NONE) {
        need(self, number);
        return;
    }
    self->facts[number].leaders_left = 1;
    sv_append(&self->followers, &(follower){number, self->facts[leader].first_follower},
              sizeof(follower));
    if (!self->followers.failed)
        self->facts[leader].first_follower = SV_ROW_COUNT(follower, &self->followers);
}

static uint32_t number_at(const marker *self, sv_instruction user, uint32_t at) {
    return sv_definition_number(self->module, sv_word(user, at));
}

/* Another stage sees these, whether or not this one's code does. */
static bool is_seen_outside(sv_instruction variable) {
    uint32_t storage = sv_word(variable, SV_OpVariable_StorageClass);
    return storage == SV_StorageClass_Output || storage == SV_StorageClass_RayPayloadKHR ||
           storage == SV_StorageClass_CallableDataKHR;
}

static void need_operand(void *context, uint32_t at, uint32_t id, uint32_t form) {
    marker *self = context;
    if (form == SV_FORM_RESULT_ID ||
        (sv_is_group_application(self->user.opcode) && at >= SV_OpGroupDecorate_Targets))
        return;
    if (self->user.opcode == SV_OpEntryPoint && at > SV_OpEntryPoint_Name &&
        !is_seen_outside(sv_definition(self->module, id)))
        return;
    need(self, sv_definition_number(self->module, id));
}

static bool makes_root(sv_instruction decoration) {
    uint32_t kind = sv_word(decoration, SV_OpDecorate_Decoration);
    if (decoration.opcode != SV_OpDecorate) return false;
    if (kind == SV_Decoration_LinkageAttributes)
        return sv_word(decoration, decoration.count - 1) != SV_LinkageType_Import;
    return kind == SV_Decoration_BuiltIn &&
           sv_word(decoration, SV_OpDecorate_Decoration + 1) == SV_BuiltIn_WorkgroupSize;
}

/* The variable or the value that a debug instruction tells of, or SV_NONE. */
static uint32_t debug_subject(const marker *self, sv_instruction extended) {
    enum { DECLARED = SV_OpExtInst_Operand1 + 1, GLOBAL = SV_OpExtInst_Operand1 + 7 };
    if (!sv_is_extended(extended.opcode) || !sv_is_shader_debug_info(self->module, extended))
        return SV_NONE;
    switch (sv_word(extended, SV_OpExtInst_Instruction)) {
    case SV_NonSemanticShaderDebugInfo100_DebugDeclare:
    case SV_NonSemanticShaderDebugInfo100_DebugValue: return number_at(self, extended, DECLARED);
    case SV_NonSemanticShaderDebugInfo100_DebugGlobalVariable:
        return number_at(self, extended, GLOBAL);
    default: return SV_NONE;
    }
}

static void read_global(marker *self, uint32_t number, sv_instruction global) {
    const sv_module *module = self->module;
    bool is_variable = sv_is_variable(global.opcode);
    if (is_variable && sv_word(global, SV_OpVariable_StorageClass) == SV_StorageClass_Private)
        self->facts[number].variable = number + 1;
    if (sv_is_note(global.opcode) || global.opcode == SV_OpTypeForwardPointer) {
        follow(self, number, number_at(self, global, SV_OpDecorate_Target));
        if (makes_root(global)) need(self, number);
    } else if (sv_is_group_application(global.opcode)) {
        for (uint32_t at = SV_OpGroupDecorate_Targets; at < global.count;
             at += sv_target_step(global.opcode))
            follow(self, number, number_at(self, global, at));
    } else if (sv_is_continuation(global.opcode)) {
        follow(self, number, number - 1);
    } else if (sv_is_extended(global.opcode)) {
        follow(self, number, debug_subject(self, global));
    } else if (sv_result_word(module->grammar, global) == 0 ||
               sv_opcode_entry(module->grammar, global.opcode)->section == SV_SECTION_FUNCTIONS ||
               (self->only_declarations &&
                (is_variable || sv_is_scalar_spec_constant(global.opcode))) ||
               (is_variable && is_seen_outside(global) &&
                sv_word(global, SV_OpVariable_StorageClass) != SV_StorageClass_Output)) {
        need(self, number);
    }
}

static uint32_t variable_at(const marker *self, sv_instruction user, uint32_t at) {
    uint32_t number = number_at(self, user, at);
    return number == SV_NONE ? 0 : self->facts[number].variable;
}

static void read_local(marker *self, uint32_t number, sv_instruction local, uint32_t function) {
    sv_effect effect =
        sv_effect_of(self->module->grammar, &self->module->imports, local.bytes, local.count);
    if (self->is_volatile[number]) effect = SV_EFFECT_WRITES;
    if (sv_is_variable(local.opcode)) self->facts[number].variable = number + 1;
    if (local.opcode == SV_OpAccessChain || local.opcode == SV_OpInBoundsAccessChain)
        self->facts[number].variable = variable_at(self, local, SV_OpAccessChain_Base);
    bool is_plain_store = local.opcode == SV_OpStore && !self->is_volatile[number] &&
                          !(sv_word(local, SV_OpStore_MemoryAccess) & SV_MemoryAccess_Volatile);
    uint32_t variable = is_plain_store ? variable_at(self, local, SV_OpStore_Pointer) - 1 : SV_NONE;
    if (variable != SV_NONE && variable > function) {
        follow(self, number, variable);
    } else if (variable != SV_NONE) {
        sv_append(&self->private_stores, &(site){number, function}, sizeof(site));
        self->facts[function].has_effects = true;
    } else if (local.opcode == SV_OpFunctionCall) {
        sv_append(&self->calls, &(site){number, function}, sizeof(site));
    } else if (sv_has_side_effects(effect) || local.opcode == SV_OpFunctionParameter ||
               local.opcode == SV_OpNop) {
        follow(self, number, function);
        self->facts[function].has_effects |=
            (sv_has_side_effects(effect) && effect != SV_EFFECT_CONTROL) ||
            sv_is_invocation_end(local.opcode);
    } else if (sv_is_debug_data(self->module, local)) {
        uint32_t subject = debug_subject(self, local);
        follow(self, number, subject != SV_NONE && subject > function ? subject : function);
    }
}

static void read_module(marker *self) {
    uint32_t function = SV_NONE;
    bool has_body = false;
    for (uint32_t number = 0; number < self->module->count; number++) {
        sv_instruction instruction = sv_instruction_at(self->module, number);
        if (instruction.opcode == SV_OpFunction) function = number;
        if (function == SV_NONE) read_global(self, number, instruction);
        else if (self->only_declarations) need(self, number);
        else if (number != function) read_local(self, number, instruction, function);
        has_body = instruction.opcode == SV_OpLabel || (has_body && number != function);
        if (instruction.opcode != SV_OpFunctionEnd || function == SV_NONE) continue;
        self->facts[function].has_effects |= !has_body;
        function = SV_NONE;
    }
}

static bool calls_effects(const marker *self, site call) {
    uint32_t callee =
        number_at(self, sv_instruction_at(self->module, call.number), SV_OpFunctionCall_Function);
    return callee == SV_NONE || self->facts[callee].has_effects;
}

/* A call is an effect if its callee has any. Calls mostly lead one way, so sweeps in both
 * directions soon settle that; what is still open after some rounds counts as an effect. */
static void follow_calls(marker *self) {
    enum { ROUNDS = 16 };
    const site *calls = SV_ROWS(site, &self->calls);
    uint32_t count = SV_ROW_COUNT(site, &self->calls);
    bool changes = true;
    for (uint32_t round = 0; changes && round <= ROUNDS; round++) {
        changes = false;
        for (uint32_t turn = 0; turn < count; turn++) {
            site call = calls[round % 2 ? count - 1 - turn : turn];
            if (round < ROUNDS && !calls_effects(self, call)) continue;
            changes |= !self->facts[call.function].has_effects;
            self->facts[call.function].has_effects = true;
        }
    }
    for (uint32_t at = 0; at < count; at++)
        if (calls_effects(self, calls[at])) follow(self, calls[at].number, calls[at].function);
}

/* A store to a private variable is needed only if both its function and its variable are. */
static void follow_private_stores(marker *self) {
    for (uint32_t at = 0; at < SV_ROW_COUNT(site, &self->private_stores); at++) {
        site store = SV_ROWS(site, &self->private_stores)[at];
        sv_instruction instruction = sv_instruction_at(self->module, store.number);
        follow(self, store.number, store.function);
        follow(self, store.number, variable_at(self, instruction, SV_OpStore_Pointer) - 1);
        self->facts[store.number].leaders_left = 2;
    }
}

static bool mark(marker *self, sv_error *error) {
    read_module(self);
    follow_calls(self);
    follow_private_stores(self);
    while (self->pending.size > 0) {
        uint32_t number = sv_pop(&self->pending);
        self->user = sv_instruction_at(self->module, number);
        SV_TRY(sv_visit_ids(self->module, self->user, need_operand, self, error));
        for (uint32_t link = self->facts[number].first_follower; link != 0;) {
            follower next = SV_ROWS(follower, &self->followers)[link - 1];
            if (--self->facts[next.number].leaders_left == 0) need(self, next.number);
            link = next.next;
        }
    }
    return !(self->followers.failed || self->pending.failed || self->calls.failed ||
             self->private_stores.failed) ||
           sv_no_memory(error);
}

/* A function that loses a store may lose its last effect, so that calls of it can go too. */
static bool remove_once(sv_draft *draft, bool only_declarations, bool *goes_on, sv_error *error) {
    SV_TRY(sv_draft_flatten(draft, error));
    uint32_t count = draft->writer.module.count;
    marker self = {.module = &draft->writer.module,
                   .only_declarations = only_declarations,
                   .doomed = malloc((size_t)count + 1),
                   .is_volatile = calloc((size_t)count + 1, sizeof(bool)),
                   .facts = calloc((size_t)count + 1, sizeof(facts))};
    bool ok = (self.doomed != NULL && self.is_volatile != NULL && self.facts != NULL) ||
              sv_no_memory(error);
    if (ok) memset(self.doomed, true, count);
    ok = ok && (only_declarations || sv_find_volatile_accesses(draft, self.is_volatile, error));
    ok = ok && mark(&self, error) && sv_draft_sweep(draft, self.doomed, count, error);
    *goes_on = false;
    for (uint32_t at = 0; ok && at < SV_ROW_COUNT(site, &self.private_stores); at++) {
        site store = SV_ROWS(site, &self.private_stores)[at];
        *goes_on |= self.doomed[store.number] && !self.doomed[store.function];
    }
    free(self.doomed);
    free(self.is_volatile);
    free(self.facts);
    sv_buffer *buffers[] = {&self.followers, &self.pending, &self.calls, &self.private_stores};
    for (size_t at = 0; at < SV_COUNT(buffers); at++) sv_buffer_free(buffers[at]);
    return ok;
}

bool sv_draft_remove_unused(sv_draft *draft, bool only_declarations, sv_error *error) {
    enum { ROUNDS = 32 };
    bool goes_on = true;
    for (uint32_t round = 0; goes_on && round < ROUNDS; round++)
        SV_TRY(remove_once(draft, only_declarations, &goes_on, error));
    return true;
}
