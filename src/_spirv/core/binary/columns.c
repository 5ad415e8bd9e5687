#include "columns.h"

void sv_fill_columns(const sv_module *module, uint32_t rows, uint8_t *columns) {
    const sv_module local = *module;
    uint32_t function = 0, block = 0, at = SV_HEADER_WORDS;
    for (size_t row = 0; row < rows; row++) {
        sv_instruction instruction;
        if (!sv_frame(&local, at, &instruction))
            instruction = (sv_instruction){local.bytes, at, 0, 0};
        uint32_t result_at = sv_result_word(local.grammar, instruction);
        uint32_t result = result_at ? sv_load(instruction.bytes, result_at) : 0;
        if (instruction.opcode == SV_OpFunction) function = result;
        if (instruction.opcode == SV_OpLabel) block = result;
        if (instruction.opcode == SV_OpFunctionEnd) block = 0;
        const uint32_t cells[SV_COLUMNS] = {
            instruction.opcode,
            at * 4,
            instruction.count,
            result,
            result_at == 2 ? sv_load(instruction.bytes, SV_OpUndef_ResultType) : 0,
            function,
            block};
        for (size_t column = 0; column < SV_COLUMNS; column++)
            sv_store(columns, column * rows + row, cells[column]);
        if (instruction.opcode == SV_OpFunctionEnd) function = 0;
        at += instruction.count;
    }
}
