/* Hashes of instructions that don't depend on how ids are numbered, for aligning two modules. */
#ifndef SV_STRUCTURE_HASH_H
#define SV_STRUCTURE_HASH_H

#include "core/binary/reader.h"

/* Gives each id a key that follows from its name, its definition, and whether it is used. */
bool sv_structural_keys(const sv_module *module, sv_idmap *keys, sv_error *error);
/* Writes a 64-bit hash of each instruction, with every id replaced by its key. An id without one
 * counts as `scale` times its number, or as zero if nothing defines it. */
bool sv_structure_hashes(const sv_module *module, const sv_idmap *keys, uint64_t scale,
                         uint64_t *hashes, sv_error *error);
/* A hash of the words as they are. */
uint64_t sv_hash_words(sv_instruction instruction);

#endif
