/* The tokenizer for Slurm's configuration files. Both functions modify the text in place. */
#pragma once

#include "sim/util/error.h"

/* Returns the next logical line of `*text`, with backslash continuations joined, and without
 * comments or surrounding whitespace. Adds the physical lines consumed to `*line_count`. Advances
 * `*text`, to nullptr after the last line. */
char *slurm_read_line(char **text, long *line_count);

/* Parses the Key=value pair at `*line`, and advances past it and any whitespace that follows. */
[[nodiscard]] bool slurm_read_key_value(char **line, char **key, char **value,
                                        FileLocation location, Error *error);
