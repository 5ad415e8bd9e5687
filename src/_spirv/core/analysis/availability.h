/* What an opcode or an enumerant needs: a capability, and an extension or a version.
 *
 * The verifier reports the needs that a module doesn't meet, and requirements.h lists them all. */
#ifndef SV_ANALYSIS_AVAILABILITY_H
#define SV_ANALYSIS_AVAILABILITY_H

#include "core/binary/reader.h"

#define SV_VERSION_1_0 0x10000u

/* A name in a module, or in one of the grammar's lists, where spaces separate them. */
typedef struct {
    const char *text;
    size_t length;
} sv_listed_name;

/* Steps to the next name of a list. Start with the list and a length of zero. */
bool sv_next_name(sv_listed_name *name);
bool sv_is_same_name(sv_listed_name a, sv_listed_name b);

/* What a module says of itself. */
typedef struct {
    const sv_module *module;
    uint32_t version, capability_kind;
    sv_idmap capabilities;       /* with all that they imply */
    sv_buffer extensions;        /* the numbers of their instructions */
    bool has_unknown_capability; /* which may imply any other */
} sv_declared;

/* Free it either way. */
bool sv_declared_read(sv_declared *declared, const sv_module *module, sv_error *error);
void sv_declared_free(sv_declared *declared);
SV_INLINE bool sv_declares_capability(const sv_declared *declared, uint32_t capability) {
    return sv_idmap_get(&declared->capabilities, capability) != 0;
}
bool sv_declares_extension(const sv_declared *declared, const char *name);
/* The name of the declared extension at an index. */
sv_listed_name sv_declared_extension(const sv_declared *declared, uint32_t index);

/* Adds a capability, and all that it implies, to a set of values. The indices of the entries that
 * were new to the set are appended to `added`. */
void sv_imply_capabilities(const sv_declared *declared, const sv_entry_row *capability,
                           sv_idmap *set, sv_buffer *added);

/* Any one of several names will do. */
typedef struct {
    const char *names;     /* a list, which is empty if nothing is needed */
    sv_listed_name chosen; /* the first that the module declares, or else the first */
    bool is_met;
} sv_choice;

typedef struct {
    sv_choice capability, extension;
    const sv_entry_row *chosen_capability; /* or NULL */
    uint32_t version; /* the lowest that will do, if it doesn't come by an extension */
} sv_need;

sv_need sv_need_of(const sv_declared *declared, uint32_t kind, const sv_entry_row *entry);
/* The lowest version that an extension works with. */
uint32_t sv_version_for_extension(sv_listed_name name);

/* Whether a type is of 8- or 16-bit numbers that only interfaces and buffers may hold. */
bool sv_is_only_for_storage(const sv_declared *declared, uint32_t type_id);

/* What a version first allowed of an older instruction. The grammar doesn't tell of these. */
typedef struct {
    uint32_t version;
    const char *what; /* NULL if the instruction is as old as its opcode */
} sv_later_form;

sv_later_form sv_later_form_of(const sv_declared *declared, const sv_instruction *instruction);

/* Compilers declare these built-ins in every block of vertex outputs. Their capabilities are
 * needed only where code uses them. */
SV_INLINE bool sv_needs_capability_only_if_used(uint32_t built_in) {
    return built_in == SV_BuiltIn_PointSize || built_in == SV_BuiltIn_ClipDistance ||
           built_in == SV_BuiltIn_CullDistance;
}

#endif
