/* Access to a configuration tree by dotted key path, as used by --set and by sweeps. */
#pragma once

#include "sim/config/tree/config_node.h"

/* Declares that a scalar under a matching key is an abbreviation of the map {expanded_key: scalar}.
 * A table of shorthands ends with an empty entry. */
typedef struct {
    const char *key_pattern; /* a lower-case glob */
    const char *expanded_key;
    bool accepts_list; /* a list is expanded like a scalar */
} ConfigShorthand;

/* If `node`, the value of `key`, matches one of `shorthands`, replaces `node` with the expanded
 * map. The scalar `none` is never expanded. */
void config_expand_shorthand(ConfigNode *node, const char *key, const ConfigShorthand *shorthands);

/* Parses `dotted.key=value`. A key that contains a dot must be in double quotes, and the value is
 * YAML. `origin` replaces the file name in errors. Free `*keys` with g_strfreev. */
[[nodiscard]] bool config_parse_assignment(const char *assignment, const char *origin, char ***keys,
                                           ConfigNode **value, Error *error);

/* Like config_get(), but if `parent` is a list, `key` is an item's zero-based index or `name`. */
ConfigNode *config_get_child(const ConfigNode *parent, const char *key);
/* Returns the node that config_set_at_path() would replace, or nullptr. Expands the shorthands on
 * the path. */
ConfigNode *config_get_at_path(ConfigNode *root, char *const *keys,
                               const ConfigShorthand *shorthands);
/* Stores `value` at the path `keys`, creating maps as necessary, and takes ownership of `value`
 * even on failure. Lists are indexed as in config_get_child(). A scalar on the path is expanded if
 * it is a shorthand, and is otherwise replaced by a map. */
[[nodiscard]] bool config_set_at_path(ConfigNode *root, char *const *keys, ConfigNode *value,
                                      const ConfigShorthand *shorthands, Error *error);
