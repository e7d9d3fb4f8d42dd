/* Runs a module of the clustersim Python package in place of this process. */
#pragma once

#include "sim/util/error.h"

/* `arguments` is nullptr-terminated. Returns only on error. */
[[nodiscard]] bool exec_python_module(const char *module, const char *const *arguments,
                                      Error *error);
