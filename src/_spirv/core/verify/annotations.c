/* What names and decorations apply to. */
#include "verifier.h"

#define BIT(name) ((uint64_t)1 << SV_Decoration_##name)

/* Those of the core specification that go on one kind of target. All are below 64. */
static const uint64_t ON_STRUCTS =
    BIT(Block) | BIT(BufferBlock) | BIT(GLSLShared) | BIT(GLSLPacked) | BIT(CPacked);
static const uint64_t ON_MEMBERS = BIT(RowMajor) | BIT(ColMajor) | BIT(MatrixStride);
static const uint64_t ON_VARIABLES = BIT(Invariant) | BIT(Constant) | BIT(Location) | BIT(Index) |
                                     BIT(Binding) | BIT(DescriptorSet) | BIT(InputAttachmentIndex);
static const uint64_t ON_MEMORY_OBJECTS =
    BIT(NoPerspective) | BIT(Flat) | BIT(Patch) | BIT(Centroid) | BIT(Sample) | BIT(Restrict) |
    BIT(Aliased) | BIT(Volatile) | BIT(Coherent) | BIT(NonWritable) | BIT(NonReadable) |
    BIT(XfbBuffer) | BIT(XfbStride) | BIT(Component) | BIT(Stream);
static const uint64_t NEVER_ON_MEMBERS =
    BIT(SpecId) | BIT(Block) | BIT(BufferBlock) | BIT(ArrayStride) | BIT(Aliased) | BIT(Index) |
    BIT(Binding) | BIT(DescriptorSet) | BIT(InputAttachmentIndex);
static const uint64_t ONLY_ONCE = BIT(ArrayStride) | BIT(Offset) | BIT(MatrixStride) |
                                  BIT(RowMajor) | BIT(ColMajor) | BIT(Location) | BIT(Component) |
                                  BIT(Binding) | BIT(DescriptorSet) | BIT(BuiltIn) | BIT(SpecId) |
                                  BIT(Block) | BIT(BufferBlock);

/* No decoration has this number. */
static const uint64_t GROUPED = (uint64_t)1 << 63;

/* NULL if the id has no definition, or no such member. */
static uint64_t *bits_of(const sv_verifier *self, uint32_t id, uint32_t member) {
    sv_instruction target = sv_definition(self->module, id);
    if (target.count == 0) return NULL;
    if (member == SV_NONE) return &self->decorations[target.start];
    if (target.opcode != SV_OpTypeStruct || sv_part_type(target, member) == 0) return NULL;
    return &self->decorations[target.start + SV_OpTypeStruct_Member0Type + member];
}

bool sv_is_decorated(const sv_verifier *self, uint32_t id, uint32_t member, uint32_t decoration) {
    const uint64_t *bits = bits_of(self, id, member);
    return bits != NULL && *bits >> decoration & 1;
}

/* What the target would have to be, or NULL if it suits the decorations. */
static const char *wanted_target(uint64_t bits, uint32_t opcode) {
    bool is_variable = sv_is_variable(opcode), is_new = opcode >= SV_FIRST_EXTENSION_OPCODE;
    if (opcode == SV_OpDecorationGroup) return NULL;
    if (bits & ON_MEMBERS) return "a struct's member";
    if (bits & ON_STRUCTS && opcode != SV_OpTypeStruct) return "a struct";
    if (bits & ON_VARIABLES && !is_variable) return "a variable";
    if (bits & ON_MEMORY_OBJECTS && !is_variable && opcode != SV_OpFunctionParameter && !is_new)
        return "a variable or a parameter";
    if (bits & BIT(SpecId) && !sv_is_scalar_spec_constant(opcode) && !is_new)
        return "a scalar specialization constant";
    if (bits & BIT(ArrayStride) && !sv_is_array(opcode) && !sv_is_pointer(opcode))
        return "an array's or a pointer's type";
    if (bits & BIT(BuiltIn) && !is_variable && !sv_is_composite_constant(opcode) && !is_new)
        return "a variable, a member or a composite constant";
    return NULL;
}

static uint64_t *expect_member(sv_verifier *self, uint32_t id, uint32_t member) {
    uint64_t *bits = member == SV_NONE ? NULL : bits_of(self, id, member);
    uint32_t next = sv_definition_number(self->module, id) + 1;
    bool continues = next < self->module->count &&
                     sv_is_continuation(sv_instruction_at(self->module, next).opcode);
    if (bits == NULL && !continues)
        sv_report(self, "decorations", "%%%u isn't a struct that has a member %u", id, member);
    return bits;
}

static void apply(sv_verifier *self, uint64_t *target, uint64_t bits) {
    if (target == NULL) return;
    if (*target & bits & ONLY_ONCE && !(*target & GROUPED))
        sv_report(self, "decorations", "its target has that decoration already");
    *target |= bits;
    const uint64_t rivals[] = {BIT(Block) | BIT(BufferBlock), BIT(RowMajor) | BIT(ColMajor)};
    for (size_t at = 0; at < SV_COUNT(rivals); at++)
        if (bits & rivals[at] && (*target & rivals[at]) == rivals[at])
            sv_report(self, "decorations", "its target has a decoration that excludes this one");
}

static void decorate(sv_verifier *self, uint32_t id, uint64_t bits) {
    const char *wanted = wanted_target(bits, sv_opcode_of(self, id));
    if (wanted != NULL)
        sv_report(self, "decorations", "%%%u can't have this decoration, which is for %s", id,
                  wanted);
    apply(self, bits_of(self, id, SV_NONE), bits);
}

static void decorate_member(sv_verifier *self, uint32_t id, uint32_t member, uint64_t bits) {
    if (bits & NEVER_ON_MEMBERS)
        sv_report(self, "decorations", "a member can't have this decoration");
    uint64_t *target = expect_member(self, id, member);
    apply(self, target, bits);
    if (target != NULL && bits == BIT(Offset))
        self->offsets[target - self->decorations] =
            sv_operand_word(self, SV_OpMemberDecorate_Decoration + 1);
}

static uint64_t decoration_bit(const sv_verifier *self, uint32_t at) {
    return sv_operand_word(self, at) < 64 ? (uint64_t)1 << sv_operand_word(self, at) : 0;
}

static void apply_group(sv_verifier *self) {
    uint32_t group = sv_operand_word(self, SV_OpGroupDecorate_DecorationGroup);
    bool to_members = self->instruction.opcode == SV_OpGroupMemberDecorate;
    if (sv_opcode_of(self, group) != SV_OpDecorationGroup) {
        sv_report(self, "decorations", "%%%u isn't a decoration group", group);
        return;
    }
    uint64_t bits = *bits_of(self, group, SV_NONE);
    for (uint32_t at = SV_OpGroupDecorate_Targets; at < self->instruction.count;
         at += 1 + to_members) {
        uint32_t id = sv_operand_word(self, at);
        uint64_t *target = to_members ? expect_member(self, id, sv_operand_word(self, at + 1))
                                      : bits_of(self, id, SV_NONE);
        /* A target may repeat what its group says. */
        if (target != NULL) *target |= bits | GROUPED;
        self->has_member_groups |= to_members;
    }
}

bool sv_check_annotation(sv_verifier *self) {
    uint32_t opcode = self->instruction.opcode,
             target = sv_operand_word(self, SV_OpDecorate_Target);
    if (sv_is_id_decoration(opcode))
        decorate(self, target, decoration_bit(self, SV_OpDecorate_Decoration));
    else if (sv_is_member_decoration(opcode))
        decorate_member(self, target, sv_operand_word(self, SV_OpMemberDecorate_Member),
                        decoration_bit(self, SV_OpMemberDecorate_Decoration));
    else if (sv_is_group_application(opcode)) apply_group(self);
    else if (opcode == SV_OpMemberName)
        expect_member(self, target, sv_operand_word(self, SV_OpMemberName_Member));
    else return sv_check_debug_info(self);
    return true;
}
