/* What the parts of the translation share.
 *
 * After a failure or a refusal, every function here still gives something harmless, so that only
 * loops need to ask `sv_goes_on`. */
#ifndef SV_EXECUTE_TRANSLATOR_H
#define SV_EXECUTE_TRANSLATOR_H

#include "core/analysis/selection.h"
#include "core/analysis/shapes.h"
#include "core/execute/program.h"
#include "core/execute/support.h"

/* The most scalars that one value may have. */
#define SV_MAX_SCALARS (1u << 16)

/* The registers of a scalar. `high` is the zero register unless it has 64 bits. A logical pointer
 * is an offset and a region; an image has its region in `low`, and a sampler in `high`. */
typedef struct {
    uint32_t low, high;
} sv_scalar;

enum { SV_ZERO = 0 };

/* The scalars of a value, in the order of its type's members, columns and components. */
typedef struct {
    uint32_t first, count;
    /* For a pointer: where it came from, which decides how matrices lie behind it. */
    uint32_t variable, member /* index + 1 */, component_stride;
    /* For a pointer or a handle. */
    bool is_coherent;     /* a member on the way to it is Coherent or Volatile */
    bool is_relaxed;      /* its variable is RelaxedPrecision */
    bool is_non_uniform;  /* it, or what it was made of, is decorated so */
    uint32_t descriptors; /* while it points to an array of them: the register with their count */
    /* For the result of OpSampledImage, whose other fields are about the image. */
    uint32_t sampler_variable;
    bool sampler_is_non_uniform;
} sv_scalars;

/* A scalar of a type, in memory. */
typedef struct {
    sv_span span;
    uint32_t type;        /* its index */
    uint32_t member;      /* the index + 1 of the innermost that holds it, or zero */
    uint32_t decorations; /* a bit for each that any member on the way to it has */
} sv_leaf;

/* What the entry point's execution modes ask for. A set of widths is their sum. */
typedef struct {
    uint32_t truncating_widths, flushing_widths, preserving_widths;
    uint32_t widths_without_nan, widths_without_infinity;
    bool has_integer_centres, has_derivative_groups;
} sv_modes;

/* A format's width in those sets. The modes are only about IEEE floats. */
SV_INLINE uint32_t sv_mode_width(sv_number_format format) {
    return format.real != NULL && format.real->encoding == SV_NONE ? format.width : 0;
}

/* What the decorations of an instruction's result ask for. */
typedef struct {
    uint32_t rounding;  /* an FPRoundingMode, or SV_NONE */
    uint32_t fast_math; /* an FPFastMathMode, or SV_NONE */
    uint32_t wraps;     /* the flaws of overflow that it rules out */
    bool is_relaxed, is_non_uniform, is_uniform, saturates;
} sv_traits;

typedef struct {
    bool is_constant;
    bool is_steady;      /* it is a constant, or the setup block computes it */
    bool is_variable;    /* it is written more than once, and only ever by moves */
    bool is_flushed;     /* it is no denormal */
    bool is_relaxed;     /* it has been treated as RelaxedPrecision */
    uint32_t value;      /* of a constant */
    const sv_slot *slot; /* the one whose first region it holds, or NULL */
} sv_register;

/* A block of the program that branches name before it has a place. */
typedef struct {
    uint32_t block; /* or SV_NONE */
    bool heads_loop;
    uint32_t jumps, last_source; /* how many lead to it so far, and the block of the last */
} sv_label;

typedef struct {
    sv_program *program;
    const sv_recipe *recipe;
    const sv_module *module;
    const sv_selection *usage;
    uint32_t entry; /* the function whose modes hold, or zero */
    sv_modes modes;
    sv_error *error;
    bool failed;
    uint64_t work;

    /* The instruction in hand. */
    sv_instruction instruction;
    uint32_t number;
    sv_traits traits;
    sv_sharing sharing; /* of its loads or stores */

    /* A refusal ends its block, unless it is final and ends the translation. */
    bool is_refused, is_final;

    uint32_t depth;        /* of calls */
    uint32_t call;         /* the index + 1 of the one in hand, or zero */
    sv_idmap first_access; /* an output to the number of its first load or store */
    uint32_t tested[2];    /* the operands of a draw's `test` */
    bool has_workgroup_blocks, has_matrix_types, has_vectors_by_id;
    uint32_t helper_variable; /* the input HelperInvocation, or zero */
    sv_buffer labels, registers, scalars, values, leaves, type_facts;
    sv_idmap constant_registers; /* bits to register */
    sv_idmap value_of;           /* id to index + 1 */
    sv_idmap slot_of;            /* id to index + 1 */
    sv_idmap uninitialized; /* the globals whose first value a call lacks, until it writes them */
    sv_buffer setup;        /* the steps of the setup block */
    sv_idmap setup_by_hash; /* to the index + 1 of one of them */

    /* Variables start out in registers. One that turns out to need memory is noted, and the
     * translation starts again. */
    sv_idmap *in_memory;
    sv_buffer cells;
    sv_idmap cell_at;
    bool must_retry;
    uint32_t cell_space;
    uint32_t epoch; /* what was stored or loaded in this epoch needs no load */
    /* All lanes that come to a step have run those of its epoch before it. */
    uint32_t first_step_of_epoch;
    sv_idmap recent_by_hash; /* to the index + 1 of one of the program's steps */
} sv_translator;

SV_INLINE void sv_turn_to_instruction(sv_translator *self, uint32_t number) {
    self->number = number;
    self->instruction = sv_instruction_at(self->module, number);
}

SV_INLINE bool sv_has_quads(const sv_translator *self) {
    return self->recipe->stage == SV_ExecutionModel_Fragment || self->modes.has_derivative_groups;
}

/* registers.c */
bool sv_goes_on(sv_translator *self);
/* These return false. */
bool sv_refuse(sv_translator *self, sv_phrase detail);
/* Refuses the whole program, whether or not the instruction in hand can run. */
bool sv_refuse_all(sv_translator *self, sv_phrase detail);
/* Refuses the instruction in hand by its name. */
bool sv_refuse_instruction(sv_translator *self);
uint32_t sv_new_register(sv_translator *self, bool is_variable);
SV_INLINE sv_register *sv_register_at(const sv_translator *self, uint32_t index) {
    return &SV_ROWS(sv_register, &self->registers)[index];
}
uint32_t sv_word_constant(sv_translator *self, uint32_t bits);
sv_scalar sv_constant(sv_translator *self, uint64_t bits);
sv_scalar sv_real(sv_translator *self, sv_number_format format, double value);
bool sv_constant_bits(const sv_translator *self, sv_scalar scalar, uint64_t *bits);
SV_INLINE sv_scalar sv_narrow(uint32_t low) { return (sv_scalar){low, SV_ZERO}; }
/* Adds a step, and fills `results` with its registers, unless it is a move. A pure step whose
 * operands are steady goes into the setup block, and one like a step of its epoch isn't added. */
void sv_emit(sv_translator *self, sv_step step, uint32_t *results, uint32_t result_count,
             const uint32_t *operands, uint32_t operand_count);
/* The same for a step that belongs in the setup block. One like it may be there already. */
void sv_emit_steady(sv_translator *self, sv_step step, uint32_t *results, uint32_t result_count,
                    const uint32_t *operands, uint32_t operand_count);
/* The same for a step with one result. */
uint32_t sv_emit_one(sv_translator *self, sv_step step, const uint32_t *operands, uint32_t count);
SV_INLINE sv_operation sv_plain(sv_operator code, sv_number_format from, sv_number_format to) {
    return (sv_operation){.code = code, .from = from, .to = to};
}
/* An operation under the modes that hold. It is done at once if its operands are constants. */
sv_scalar sv_operate(sv_translator *self, sv_operation operation, sv_scalar a, sv_scalar b,
                     sv_scalar c);
/* A 32-bit float as a RelaxedPrecision value. */
sv_scalar sv_relaxed(sv_translator *self, sv_scalar value);
/* One of two operands, with operands and result of one format. */
sv_scalar sv_apply(sv_translator *self, sv_operator code, sv_number_format format, sv_scalar a,
                   sv_scalar b);
/* One on 32-bit integers. */
uint32_t sv_apply_words(sv_translator *self, sv_operator code, uint32_t a, uint32_t b);
sv_scalar sv_choose(sv_translator *self, sv_scalar condition, sv_scalar a, sv_scalar b);
sv_scalar sv_convert(sv_translator *self, sv_operator code, sv_number_format from,
                     sv_number_format to, sv_scalar a);
/* A bad value, which is zero if it is used all the same. */
sv_scalar sv_undefined(sv_translator *self, sv_cause cause, uint32_t variable, bool is_wide);
uint32_t sv_built_in(sv_translator *self, uint32_t which, uint32_t component);
sv_scalar sv_new_variable(sv_translator *self, bool is_wide);
void sv_move(sv_translator *self, sv_scalar to, sv_scalar from);
sv_scalar sv_copy(sv_translator *self, sv_scalar from);

#define SV_UINT32 ((sv_number_format){NULL, 32, false})
#define SV_UINT64 ((sv_number_format){NULL, 64, false})
#define SV_FLOAT32 ((sv_number_format){sv_float32, 32, false})

/* values.c. Types are indices of the program's table, and zero after a failure. */
uint32_t sv_type_index(sv_translator *self, uint32_t type_id);
SV_INLINE const sv_type_row *sv_row(const sv_translator *self, uint32_t index) {
    return sv_type_at(&self->program->types, index);
}
uint32_t sv_scalar_count(const sv_translator *self, uint32_t type);
/* Refuses a type that the engine can't hold, by the name of the part at fault. */
bool sv_require_type(sv_translator *self, uint32_t type);
const sv_decorations *sv_member_decorations(const sv_translator *self, uint32_t member);
sv_decorations sv_decorations_of(sv_translator *self, uint32_t id);
/* The bytes from one part of an array, a matrix or a vector to the next. It updates what `pointer`
 * says of matrices. */
uint64_t sv_part_stride(const sv_translator *self, const sv_type_row *type, sv_scalars *pointer);
/* Fills `leaves` for what a pointer points to, and gives their count. */
uint32_t sv_find_leaves(sv_translator *self, uint32_t type_id, sv_scalars pointer);
SV_INLINE sv_leaf sv_leaf_at(const sv_translator *self, uint32_t at) {
    return SV_ROWS(sv_leaf, &self->leaves)[at];
}
sv_scalars sv_value_of(sv_translator *self, uint32_t id);
SV_INLINE sv_scalars sv_operand_value(sv_translator *self, uint32_t at) {
    return sv_value_of(self, sv_word(self->instruction, at));
}
/* Zero past the end. */
sv_scalar sv_scalar_at(const sv_translator *self, sv_scalars value, uint32_t at);
SV_INLINE sv_scalar sv_operand_scalar(sv_translator *self, uint32_t at) {
    return sv_scalar_at(self, sv_operand_value(self, at), 0);
}
SV_INLINE uint32_t sv_operand_type(const sv_translator *self, uint32_t at) {
    return sv_value_type(self->module, sv_word(self->instruction, at));
}
/* The format of a type's scalars. It refuses those that the engine can't compute with. */
sv_number_format sv_format_of(sv_translator *self, uint32_t type_id);
/* A value is built by `sv_begin_value`, `sv_add_scalar` and `sv_end_value`, with no other value
 * looked up between them. */
SV_INLINE uint32_t sv_begin_value(const sv_translator *self) {
    return SV_ROW_COUNT(sv_scalar, &self->scalars);
}
void sv_add_scalar(sv_translator *self, sv_scalar scalar);
sv_scalars sv_end_value(const sv_translator *self, uint32_t first);
sv_scalars sv_single(sv_translator *self, sv_scalar scalar);
void sv_define(sv_translator *self, uint32_t id, sv_scalars value);
/* Defines the result of the instruction in hand as the scalars from `first` on. */
void sv_define_result(sv_translator *self, uint32_t first);
/* The verifier can't count the components that specialization decides. These refuse a value that
 * doesn't fill its vector type, and vectors of unlike lengths among the operands from a word on. */
void sv_require_filled(sv_translator *self, uint32_t id);
void sv_require_like_vectors(sv_translator *self, uint32_t first_word, uint32_t end_word);
/* Registers for a value of a type that only moves may write. */
sv_scalars sv_new_variables(sv_translator *self, uint32_t type_id);
void sv_move_all(sv_translator *self, sv_scalars to, sv_scalars from);

/* features.c */
/* Refuses a mode, a decoration or an image operand by name, unless the table allows it. */
bool sv_require_support(sv_translator *self, sv_feature_kind kind, uint32_t value);
/* Fills `entry` and `modes`, and looks at the decorations outside functions. */
void sv_read_features(sv_translator *self);
/* Fills `traits` for the instruction in hand. */
void sv_read_traits(sv_translator *self);
/* Applies them to the result that it has been given. */
void sv_apply_traits(sv_translator *self);
/* A value whose 32-bit floats are RelaxedPrecision. */
sv_scalars sv_relaxed_value(sv_translator *self, sv_scalars value, uint32_t type_id);
#define SV_NO_TRAITS ((sv_traits){.rounding = SV_NONE, .fast_math = SV_NONE})

/* doubts.c: steps that only the checks need. Without checks, these do nothing. */
/* The value, which is bad where `condition` isn't zero. */
sv_scalar sv_doubted(sv_translator *self, sv_cause cause, sv_scalar value, sv_scalar condition);
/* A finding where `condition` isn't zero. */
void sv_expect_false(sv_translator *self, sv_cause cause, uint32_t variable, uint32_t condition);
/* A finding where a register differs among the lanes of a cluster. */
void sv_expect_uniform(sv_translator *self, sv_cause cause, uint32_t variable, uint32_t value,
                       uint32_t cluster_size);
/* For a pointer or a handle that is about to be used, with the register of one of its regions. */
void sv_expect_uniform_descriptor(sv_translator *self, sv_scalars value, uint32_t region);
void sv_expect_aligned(sv_translator *self, uint32_t pointer_word, uint32_t alignment);

/* sharing.c */
#define SV_COHERENT_DECORATIONS (1u << SV_HAS_Coherent | 1u << SV_HAS_Volatile)
/* What the memory operands of a plain access say, or its image operands. */
typedef struct {
    uint32_t scope; /* the word with the scope of its availability or visibility, or zero */
    bool is_non_private, is_volatile;
} sv_sharing_operands;
/* These take a word of the instruction in hand. */
sv_reach sv_reach_at(sv_translator *self, uint32_t at);
sv_semantics sv_semantics_at(sv_translator *self, uint32_t at);
sv_memory_class sv_memory_class_of(uint32_t storage);
/* For an access through a pointer, or to an image. */
sv_sharing sv_plain_sharing(sv_translator *self, sv_scalars target, uint32_t storage,
                            sv_sharing_operands operands);

/* division.c: for UDiv and UMod, and a divisor that isn't zero. */
sv_scalar sv_divide_by_constant(sv_translator *self, sv_operation operation, sv_scalar dividend,
                                uint64_t divisor);

/* initializers.c */
void sv_initialize_globals(sv_translator *self);

/* variables.c */
/* NULL if the host has no memory for the id. */
const sv_slot *sv_slot_of(const sv_translator *self, uint32_t id);
/* The program's region that a register holds, or NULL if only a job can tell. */
const sv_region *sv_known_region(const sv_translator *self, uint32_t index);
/* A pointer to a new variable in registers or in an invocation's memory. */
sv_scalars sv_new_private(sv_translator *self, uint32_t id, uint32_t type_id);
void sv_declare_variable(sv_translator *self);
/* After a demotion, since that input is volatile. */
void sv_update_helper_variable(sv_translator *self);
/* Gives an id's host memory as a value of a type, or makes it of one. False if it has none. */
bool sv_read_row(sv_translator *self, uint32_t id, uint32_t type_id, sv_scalars *value);
void sv_write_row(sv_translator *self, uint32_t id, uint32_t type_id, sv_scalars value);

/* drawing/translation.c */
/* The value of an input, from the rows of a triangle's vertices. */
sv_scalars sv_read_varying(sv_translator *self, uint32_t id, uint32_t type_id, uint32_t region);
/* Those that only a draw computes. */
bool sv_is_drawn_built_in(uint32_t built_in);
/* Fills `tested`, if the variable in hand is the output of a depth or of a sample mask. */
void sv_note_tested_output(sv_translator *self);
/* Adds a step in place of `output` for a leaf of a value, unless that isn't blended. */
bool sv_blend_scalar(sv_translator *self, sv_step output, uint32_t region, uint32_t type,
                     sv_scalars value, uint32_t at);

/* pointers.c */
sv_scalars sv_load_value(sv_translator *self, sv_scalars pointer, uint32_t type_id,
                         uint32_t storage);
void sv_store_value(sv_translator *self, sv_scalars pointer, uint32_t type_id, uint32_t storage,
                    sv_scalars value);
sv_scalar sv_load_scalar(sv_translator *self, sv_scalar pointer, sv_span leaf, uint32_t variable);
void sv_store_scalar(sv_translator *self, sv_scalar pointer, sv_span leaf, uint32_t variable,
                     sv_scalar value);
/* The offset and the region of the pointer at a word. What it points to stays in memory. */
sv_scalar sv_address_at(sv_translator *self, uint32_t at);
/* Stores through the pointer at a word of the instruction in hand. */
void sv_store_through(sv_translator *self, uint32_t at, sv_scalars value);

/* Each of these translates the instruction in hand, and says whether it is of its family. */
bool sv_translate_memory(sv_translator *self);
bool sv_translate_atomic(sv_translator *self);
bool sv_translate_math(sv_translator *self);
bool sv_translate_glsl(sv_translator *self);
bool sv_translate_subgroup(sv_translator *self);
bool sv_translate_image(sv_translator *self);
/* It also claims, and refuses, any instruction that misuses a cooperative matrix. */
bool sv_translate_matrix(sv_translator *self);
/* math.c: the sum of products of `count` scalars of each, which are `step` apart in `a`. */
sv_scalar sv_dot(sv_translator *self, sv_number_format format, sv_scalars a, uint32_t step,
                 sv_scalars b, uint32_t count);
SV_INLINE sv_scalars sv_slice(sv_scalars value, uint64_t first, uint32_t count) {
    uint32_t skipped = first < value.count ? (uint32_t)first : value.count;
    return (sv_scalars){.first = value.first + skipped,
                        .count = sv_min(count, value.count - skipped)};
}
sv_scalar sv_saturating_sum(sv_translator *self, sv_number_format format, bool is_signed,
                            sv_scalar a, sv_scalar b);
/* Adds the scalars of another width that have the same bits. */
void sv_add_recast(sv_translator *self, sv_scalars value, uint32_t from_width, uint32_t to_width);
uint32_t sv_derivative(sv_translator *self, uint32_t value, uint32_t axis, bool is_fine);

/* functions.c. A number is an instruction's, or SV_NONE for a block that stands for none. */
uint32_t sv_new_labels(sv_translator *self, uint32_t count);
void sv_place_label(sv_translator *self, uint32_t label, uint32_t first_number);
void sv_jump(sv_translator *self, uint32_t label, uint32_t end_number);
void sv_end_block(sv_translator *self, sv_step last, sv_scalar operand, uint32_t end_number);
/* Translates the instruction in hand, which is no phi and no terminator. */
void sv_translate_plain(sv_translator *self);
/* Its parameters have their values. It ends in a new block, and gives the function's result. */
sv_scalars sv_inline_function(sv_translator *self, uint32_t id, uint32_t next_number);

/* optimize/optimize.c */
bool sv_optimize(sv_translator *self);

#endif
