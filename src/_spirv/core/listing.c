#include "printer.h"

bool sv_print_listing(const sv_module *module, bool header, sv_buffer *out, sv_error *error) {
    (void)module, (void)header, (void)out;
    return sv_fail(error, SV_BAD_MEANING, 0, "glslang's listing is not implemented");
}
