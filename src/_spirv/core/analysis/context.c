#include "context.h"

typedef union {
    sv_module map;
    sv_names names;
    sv_annotations annotations;
    sv_uses uses;
    sv_functions functions;
    sv_usage usage;
} any_analysis;

static bool build(any_analysis *built, sv_analysis analysis, const sv_module *module,
                  sv_error *error) {
    switch (analysis) {
    case SV_ANALYSIS_MAP: built->map = *module; return sv_module_map(&built->map, error);
    case SV_ANALYSIS_NAMES: return sv_names_build(&built->names, module, error);
    case SV_ANALYSIS_ANNOTATIONS: return sv_annotations_build(&built->annotations, module, error);
    case SV_ANALYSIS_USES: return sv_uses_update(&built->uses, module, error);
    case SV_ANALYSIS_FUNCTIONS: return sv_functions_build(&built->functions, module, error);
    case SV_ANALYSIS_USAGE:
        return sv_usage_build(&built->usage, module, SV_FROM_ENTRY_POINTS, error);
    default: return sv_usage_build(&built->usage, module, SV_FROM_ALL_FUNCTIONS, error);
    }
}

static void release(any_analysis *built, sv_analysis analysis) {
    switch (analysis) {
    case SV_ANALYSIS_MAP: sv_module_free(&built->map); break;
    case SV_ANALYSIS_NAMES: sv_names_free(&built->names); break;
    case SV_ANALYSIS_ANNOTATIONS: sv_annotations_free(&built->annotations); break;
    case SV_ANALYSIS_USES: sv_uses_free(&built->uses); break;
    case SV_ANALYSIS_FUNCTIONS: sv_functions_free(&built->functions); break;
    default: sv_usage_free(&built->usage);
    }
    free(built);
}

static const void *get(sv_context *context, sv_analysis analysis, const sv_module *module,
                       sv_error *error) {
    const void *kept = sv_context_cached(context, analysis);
    if (kept != NULL) return kept;
    any_analysis *built = sv_zeroed(1, sizeof *built);
    if (built == NULL) {
        sv_no_memory(error);
        return NULL;
    }
    /* Threads that race each build their own, and all go on with the first that was finished. */
    if (build(built, analysis, module, error))
        kept = sv_once_set(&context->analyses[analysis], built);
    if (kept != built) release(built, analysis);
    return kept;
}

const void *sv_context_get(sv_context *context, sv_analysis analysis, sv_error *error) {
    const sv_module *module = get(context, SV_ANALYSIS_MAP, &context->plain, error);
    if (module == NULL || analysis == SV_ANALYSIS_MAP) return module;
    return get(context, analysis, module, error);
}

const sv_blocks *sv_context_blocks(sv_context *context, uint32_t number, sv_error *error) {
    const sv_functions *functions = sv_context_functions(context, error);
    if (functions == NULL) return NULL;
    return sv_whole_function_at(functions, sv_context_module(context, error), number, error);
}

void sv_context_free(sv_context *context) {
    for (sv_analysis analysis = 0; analysis < SV_ANALYSES; analysis++)
        if (context->analyses[analysis] != NULL) release(context->analyses[analysis], analysis);
}
