/* The index has two chains through each decoration: one for its target, and one for its value. */
#include "notes.h"

#include "core/analysis/shapes.h"

/* In place of a decoration: the link is a target's place in a group's application. */
#define IN_GROUP (SV_NONE - 2)
/* In place of a member: the key is a decoration's value. */
#define BY_VALUE (SV_NONE - 1)

typedef struct {
    uint32_t subject, member, decoration;
} key;

typedef struct {
    key key;
    uint32_t number, next;
} link;

static uint32_t hash_of(key wanted) {
    return (uint32_t)sv_mix(sv_mix(wanted.subject, wanted.member), wanted.decoration);
}

static void add_link(sv_note_index *index, key about, uint32_t number) {
    sv_append(&index->links, &(link){about, number, sv_idmap_get(&index->first, hash_of(about))},
              sizeof(link));
    if (!index->links.failed)
        sv_idmap_set(&index->first, hash_of(about), SV_ROW_COUNT(link, &index->links));
}

static bool has_member(uint32_t opcode) {
    return sv_is_member_decoration(opcode) || opcode == SV_OpMemberName;
}

static uint32_t decoration_word(uint32_t opcode) {
    return has_member(opcode) ? SV_OpMemberDecorate_Decoration : SV_OpDecorate_Decoration;
}

static sv_note note_of(sv_instruction annotation, uint32_t node) {
    return (sv_note){sv_word(annotation, SV_OpDecorate_Target),
                     has_member(annotation.opcode) ? sv_word(annotation, SV_OpMemberDecorate_Member)
                                                   : SV_NONE,
                     node, sv_word(annotation, decoration_word(annotation.opcode) + 1)};
}

static uint32_t member_in(sv_instruction application, uint32_t at) {
    return application.opcode == SV_OpGroupMemberDecorate ? sv_word(application, at + 1) : SV_NONE;
}

static bool update_index(sv_draft *draft, sv_error *error) {
    sv_note_index *index = &draft->notes;
    for (; index->count < draft->writer.module.count; index->count++) {
        sv_instruction annotation = sv_instruction_at(&draft->writer.module, index->count);
        for (uint32_t at = SV_OpGroupDecorate_Targets;
             sv_is_group_application(annotation.opcode) && at < annotation.count;
             at += sv_target_step(annotation.opcode))
            add_link(index, (key){sv_word(annotation, at), member_in(annotation, at), IN_GROUP},
                     index->count);
        if (!sv_is_note(annotation.opcode)) continue;
        sv_note note = note_of(annotation, 0);
        uint32_t decoration = sv_is_naming(annotation.opcode)
                                  ? SV_NOTE_NAME
                                  : sv_word(annotation, decoration_word(annotation.opcode));
        add_link(index, (key){note.target, note.member, decoration}, index->count);
        if (decoration != SV_NOTE_NAME)
            add_link(index, (key){note.value, BY_VALUE, decoration}, index->count);
    }
    return !(index->links.failed || index->first.failed) || sv_no_memory(error);
}

/* The next node of a key, or SV_NONE. `*cursor` starts as zero. What was replaced leaves the chain.
 */
static uint32_t next_node(sv_draft *draft, key wanted, uint32_t *cursor) {
    link *links = SV_ROWS(link, &draft->notes.links);
    uint32_t at =
        *cursor ? links[*cursor - 1].next : sv_idmap_get(&draft->notes.first, hash_of(wanted));
    for (; at != 0; at = links[at - 1].next) {
        uint32_t node = sv_draft_owner(draft, links[at - 1].number);
        if (node == SV_NONE && *cursor != 0) links[*cursor - 1].next = links[at - 1].next;
        else if (node == SV_NONE && links[at - 1].next != 0)
            sv_idmap_set(&draft->notes.first, hash_of(wanted), links[at - 1].next);
        if (node == SV_NONE) continue;
        *cursor = at;
        if (memcmp(&links[at - 1].key, &wanted, sizeof wanted) == 0) return node;
    }
    return SV_NONE;
}

static uint32_t group_of(const sv_draft *draft, uint32_t application) {
    return sv_word(sv_draft_instruction(draft, application), SV_OpGroupDecorate_DecorationGroup);
}

static void add_own_notes(sv_draft *draft, key wanted, sv_note subject, sv_buffer *notes) {
    for (uint32_t cursor = 0; (subject.node = next_node(draft, wanted, &cursor)) != SV_NONE;) {
        subject.value = note_of(sv_draft_instruction(draft, subject.node), 0).value;
        sv_append(notes, &subject, sizeof subject);
    }
}

bool sv_notes_of(sv_draft *draft, uint32_t target, uint32_t member, uint32_t decoration,
                 sv_buffer *notes, sv_error *error) {
    const sv_note subject = {target, member, 0, 0};
    SV_TRY(update_index(draft, error));
    add_own_notes(draft, (key){target, member, decoration}, subject, notes);
    for (uint32_t cursor = 0, node;
         decoration != SV_NOTE_NAME &&
         (node = next_node(draft, (key){target, member, IN_GROUP}, &cursor)) != SV_NONE;)
        add_own_notes(draft, (key){group_of(draft, node), SV_NONE, decoration}, subject, notes);
    return !notes->failed || sv_no_memory(error);
}

static bool add_group_targets(sv_draft *draft, sv_note note, sv_buffer *notes, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = sv_draft_uses(draft, note.target, SV_SECTION_ANNOTATIONS, &uses, error);
    for (uint32_t use = 0; ok && use < sv_length(&uses); use += 2) {
        sv_instruction annotation = sv_draft_instruction(draft, sv_items(&uses)[use]);
        if (!sv_is_group_application(annotation.opcode) ||
            sv_items(&uses)[use + 1] != SV_OpGroupDecorate_DecorationGroup)
            continue;
        for (uint32_t at = SV_OpGroupDecorate_Targets; at < annotation.count;
             at += sv_target_step(annotation.opcode))
            sv_append(notes,
                      &(sv_note){sv_word(annotation, at), member_in(annotation, at), note.node,
                                 note.value},
                      sizeof note);
    }
    sv_buffer_free(&uses);
    return ok;
}

bool sv_notes_with(sv_draft *draft, uint32_t decoration, uint32_t value, uint32_t limit,
                   sv_buffer *notes, sv_error *error) {
    SV_TRY(update_index(draft, error));
    for (uint32_t cursor = 0, node;
         SV_ROW_COUNT(sv_note, notes) <= limit &&
         (node = next_node(draft, (key){value, BY_VALUE, decoration}, &cursor)) != SV_NONE;) {
        sv_note note = note_of(sv_draft_instruction(draft, node), node);
        if (sv_definition(&draft->writer.module, note.target).opcode == SV_OpDecorationGroup)
            SV_TRY(add_group_targets(draft, note, notes, error));
        else sv_append(notes, &note, sizeof note);
    }
    return !notes->failed || sv_no_memory(error);
}

static uint32_t member_opcode(uint32_t opcode) {
    return opcode == SV_OpDecorate     ? SV_OpMemberDecorate
           : opcode == SV_OpDecorateId ? SV_OpMemberDecorateIdEXT
                                       : SV_OpMemberDecorateString;
}

static bool copy_note(sv_draft *draft, uint32_t node, uint32_t target, uint32_t member,
                      sv_error *error) {
    sv_instruction annotation = sv_draft_instruction(draft, node);
    sv_buffer words = {0};
    sv_push(&words, member == SV_NONE ? annotation.opcode : member_opcode(annotation.opcode));
    sv_push(&words, target);
    if (member != SV_NONE) sv_push(&words, member);
    for (uint32_t at = SV_OpDecorate_Target + 1; at < annotation.count; at++)
        sv_push(&words, sv_word(annotation, at));
    uint32_t end = sv_section_end(draft, sv_node_at(draft, node)->section);
    return sv_draft_rewrite(draft, sv_draft_add_node(draft, end), &words, error);
}

/* Copies what describes `from`. Of a group, that is only its decorations. */
static bool copy_all(sv_draft *draft, uint32_t from, bool is_group, uint32_t to, uint32_t member,
                     sv_error *error) {
    sv_buffer uses = {0};
    bool ok = sv_draft_uses(draft, from, SV_SECTION_ANNOTATIONS, &uses, error);
    while (ok && uses.size > 0) {
        uint32_t at = sv_pop(&uses), node = sv_pop(&uses);
        sv_instruction annotation = sv_draft_instruction(draft, node);
        if (at == SV_OpDecorate_Target &&
            (is_group ? sv_is_id_decoration(annotation.opcode) : sv_is_note(annotation.opcode))) {
            ok = copy_note(draft, node, to, member, error);
        } else if (!is_group && sv_is_group_application(annotation.opcode)) {
            uint32_t words[] = {annotation.opcode, group_of(draft, node), to,
                                member_in(annotation, at)};
            ok = sv_draft_insert(draft, sv_section_end(draft, SV_SECTION_ANNOTATIONS), words,
                                 SV_OpGroupDecorate_Targets + sv_target_step(annotation.opcode),
                                 error);
        }
    }
    sv_buffer_free(&uses);
    return ok;
}

bool sv_copy_group(sv_draft *draft, uint32_t group, uint32_t target, uint32_t member,
                   sv_error *error) {
    return copy_all(draft, group, true, target, member, error);
}

bool sv_copy_notes(sv_draft *draft, uint32_t from, uint32_t to, sv_error *error) {
    return copy_all(draft, from, false, to, SV_NONE, error);
}

/* Keeps the entries of a list but those that `drops` names, and of those only `member`'s if given.
 */
static bool prune(sv_draft *draft, uint32_t node, bool (*drops)(void *, uint32_t), void *context,
                  uint32_t member, sv_error *error) {
    sv_instruction list = sv_draft_instruction(draft, node);
    uint32_t first = sv_is_entry_point(list.opcode)
                         ? sv_interface_start(list)
                         : sv_min(list.count, SV_OpGroupDecorate_Targets),
             step = sv_target_step(list.opcode);
    sv_buffer words = {0};
    sv_append(&words, list.bytes, (size_t)first * 4);
    for (uint32_t at = first; at < list.count; at += step)
        if (!drops(context, sv_word(list, at)) ||
            (member != SV_NONE && member != member_in(list, at)))
            sv_append(&words, list.bytes + (size_t)at * 4,
                      (size_t)sv_min(step, list.count - at) * 4);
    bool is_empty = sv_length(&words) == first && sv_is_group_application(list.opcode);
    if (words.failed || (!is_empty && sv_length(&words) < list.count))
        return sv_draft_rewrite(draft, node, &words, error);
    if (is_empty) sv_draft_discard(draft, node);
    sv_buffer_free(&words);
    return true;
}

bool sv_prune_list(sv_draft *draft, uint32_t node, bool (*drops)(void *, uint32_t), void *context,
                   sv_error *error) {
    return prune(draft, node, drops, context, SV_NONE, error);
}

static bool is_same(void *wanted, uint32_t id) { return id == *(uint32_t *)wanted; }

bool sv_ungroup(sv_draft *draft, uint32_t target, uint32_t member, uint32_t decoration,
                sv_error *error) {
    SV_TRY(update_index(draft, error));
    for (uint32_t cursor = 0, node;
         (node = next_node(draft, (key){target, member, IN_GROUP}, &cursor)) != SV_NONE;) {
        uint32_t group = group_of(draft, node);
        if (next_node(draft, (key){group, SV_NONE, decoration}, &(uint32_t){0}) == SV_NONE)
            continue;
        SV_TRY(prune(draft, node, is_same, &target, member, error));
        SV_TRY(sv_copy_group(draft, group, target, member, error));
    }
    return true;
}

bool sv_remove_notes(sv_draft *draft, uint32_t id, sv_error *error) {
    sv_buffer uses = {0};
    bool ok = sv_draft_uses(draft, id, SV_SECTION_ANNOTATIONS, &uses, error);
    while (ok && uses.size > 0) {
        uint32_t at = sv_pop(&uses), node = sv_pop(&uses);
        if (sv_node_at(draft, node)->number == SV_NONE) continue;
        uint32_t opcode = sv_draft_instruction(draft, node).opcode;
        if (at == SV_OpDecorate_Target && (sv_is_note(opcode) || sv_is_group_application(opcode)))
            sv_draft_discard(draft, node);
        else if (sv_is_group_application(opcode))
            ok = sv_prune_list(draft, node, is_same, &id, error);
    }
    sv_buffer_free(&uses);
    return ok;
}
