/* Parses YAML into a configuration tree. The parsing functions return nullptr on error. */
#pragma once

#include "sim/config/tree/config_node.h"

/* config_read_file() and config_parse_text() accept at most one non-empty document. `origin`
 * replaces the file name in errors. */
[[nodiscard]] ConfigNode *config_read_file(const char *path, Error *error);
[[nodiscard]] ConfigNode *config_parse_text(const char *text, const char *origin, Error *error);
/* Returns a list of all non-empty documents. `start` locates the first line of `text`. */
[[nodiscard]] ConfigNode *config_parse_stream(const char *text, FileLocation start, Error *error);

/* Returns the start of a // comment in the first line of `line`, or nullptr. */
const char *find_c_style_comment(const char *line);
#define C_STYLE_COMMENT_HINT "YAML comments begin with #, not //"

/* Returns whether YAML parses `text` as null when it is not quoted. */
bool is_yaml_null_literal(const char *text);
