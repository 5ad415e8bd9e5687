/* What the fuzz targets share. Each defines `fuzz`, and harness.c hands it libFuzzer's inputs. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include "core/edit/draft.h"

#include "core/binary/reader.h"

/* Runs twice for each input: as it is, and then with one allocation failing. */
void fuzz(const uint8_t *data, size_t size);

_Noreturn void report(const char *file, int line, const char *condition);
#define CHECK(condition) ((condition) ? (void)0 : report(__FILE__, __LINE__, #condition))

/* Whether an allocation was made to fail. If so, only safety can be expected. */
bool out_of_memory(void);

/* Maps the input if it is a well-framed little-endian module. The caller frees it either way. */
bool map_input(sv_module *module, const uint8_t *data, size_t size);

/* The same words, for a context to map. */
sv_module unmapped(const sv_module *module);
/* One of a module's instructions. Each half of the generator word chooses one. */
uint32_t chosen_number(const sv_module *module, uint32_t half);
uint32_t result_of(const sv_module *module, uint32_t number);
/* Builds the draft, and compares it with the expected bytes if there are any. */
void check_build(sv_draft *draft, const uint8_t *expected, size_t expected_size);
/* Checks that a module that prints with these options assembles to the same bytes. */
void check_round_trip(const sv_module *module, uint32_t options);

#endif
