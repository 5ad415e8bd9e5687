#include "steps.h"

#define FACTS(kind, name, results, operands, effects) {#name, results, operands, effects},
const sv_step_facts SV_STEP_FACTS[SV_STEP_KINDS] = {SV_STEPS(FACTS)};
