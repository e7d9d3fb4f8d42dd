/* Fuzz targets: each parser as a function of a byte string, for libFuzzer and for the seed
 * tests. */
#pragma once

#include "sim/util/error.h"

#include <stddef.h>

/* Returns whether the parser accepted `bytes`. Aborts if there is no target called `name`, or if a
 * rejection sets no error message. Input files are written to `directory`. */
[[nodiscard]] bool fuzz_target_run(const char *name, const char *bytes, size_t size,
                                   const char *directory, Error *error);

/* Creates a temporary directory for fuzz_target_run. */
char *fuzz_create_directory();
/* Also frees `directory`. */
void fuzz_remove_directory(char *directory);
