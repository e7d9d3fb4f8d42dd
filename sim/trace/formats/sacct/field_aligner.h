/* Assigns the tokens of a row to its columns. sacct does not quote values, so a free-text field
 * such as JobName can contain the delimiter, and the row then has more tokens than columns. */
#pragma once

#include "sim/trace/formats/sacct/columns.h"
#include "sim/util/error.h"

/* Fills `cells` from `tokens`. Fails if there are too few tokens, or if the value of a field that
 * is not free text is ambiguous. An ambiguous free-text field is set to nullptr. */
[[nodiscard]] bool sacct_align_fields(const SacctColumns *columns, const SacctTokens *tokens,
                                      SacctCells cells, FileLocation location, Error *error);
