/* Cooperative matrices, which the invocations of a subgroup hold between them.
 *
 * The elements are dealt out row by row: an invocation's scalar `n` is the element
 * `n * subgroup_size + lane`. So what works element by element is translated as for a vector. */
#ifndef SV_EXECUTE_MATRICES_H
#define SV_EXECUTE_MATRICES_H

#include "core/execute/translate/translator.h"

typedef struct {
    uint32_t rows, columns;
    uint32_t length; /* the scalars of one invocation; zero after a refusal */
    sv_number_format format;
} sv_matrix_type;

/* instructions.c */
/* Refuses the instruction in hand, whose operands break a rule. */
bool sv_refuse_matrix_operands(sv_translator *self);
/* Refuses any other type. */
sv_matrix_type sv_matrix_type_of(sv_translator *self, uint32_t type_id);

/* transfers.c */
void sv_load_matrix(sv_translator *self);
void sv_store_matrix(sv_translator *self);

#endif
