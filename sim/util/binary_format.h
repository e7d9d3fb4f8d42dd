/* Identifies binary table formats, so that the error message can include a conversion command. */
#pragma once

#include "sim/util/error.h"

/* Fails if `member_path`, the first member of the archive at `path`, is part of an xlsx or ods
 * workbook. `member_path` may be nullptr. */
[[nodiscard]] bool reject_workbook_archive(const char *path, const char *member_path, Error *error);

/* Fails if `prefix`, the first `size` bytes of the file at `path`, has the signature of a Parquet
 * file or an xls workbook. */
[[nodiscard]] bool reject_binary_signature(const char *path, const char *prefix, int size,
                                           Error *error);
