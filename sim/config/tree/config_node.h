/* The configuration tree. Every input format is parsed into ConfigNodes, which record their source
 * locations. Command-line flags and sweeps edit the tree before it is bound to structs. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/error.h"

constexpr int MAX_CONFIG_DEPTH = 64;

typedef enum { CONFIG_NULL, CONFIG_SCALAR, CONFIG_LIST, CONFIG_MAP } ConfigKind;

/* The YAML type of a scalar. Only config_parse_stream() sets it, because only Kubernetes manifests
 * distinguish 1 from "1". */
typedef enum { SCALAR_UNTYPED, SCALAR_STRING, SCALAR_NUMBER, SCALAR_BOOL } ScalarType;

typedef struct ConfigNode ConfigNode;
struct ConfigNode {
    ConfigKind kind;
    ScalarType type;
    bool is_trusted; /* may name a shared object to load; a file's content cannot set this */
    FileLocation location;
    const char *directory;     /* interned; the base of relative paths in `text` */
    char *key;                 /* nullptr unless the parent is a map */
    char *text;                /* nullptr unless this is a scalar */
    ARRAY(ConfigNode *) items; /* the children of a list or a map, in input order; owned */
};

ConfigNode *config_new(ConfigKind kind, FileLocation location);
ConfigNode *config_new_scalar(const char *text, FileLocation location);
/* Returns a deep copy, or nullptr if `node` is nullptr. */
ConfigNode *config_copy(const ConfigNode *node);
/* Sets `is_trusted` on `node` and all its descendants. config_copy() preserves the flag. */
void config_set_trusted(ConfigNode *node, bool is_trusted);
void config_free(ConfigNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigNode, config_free)

/* Returns nullptr if `map` is nullptr or not a map, or if `key` is absent or its value is null. */
ConfigNode *config_get(const ConfigNode *map, const char *key);
/* Like config_get(), but returns the value's text, which is nullptr unless it is a scalar. */
const char *config_get_text(const ConfigNode *map, const char *key);
/* Returns whether `node`, which may be nullptr, is a scalar equal to `text`, ignoring case. */
bool config_text_equals(const ConfigNode *node, const char *text);
/* Follows the nullptr-terminated keys from `root`, and returns the location of the deepest node
 * that has a line number. */
FileLocation config_get_location(const ConfigNode *root, ...) G_GNUC_NULL_TERMINATED;

/* config_set() and config_append() take ownership of `value`, and return it. config_set() frees any
 * previous value. */
ConfigNode *config_set(ConfigNode *map, const char *key, ConfigNode *value);
ConfigNode *config_append(ConfigNode *list, ConfigNode *value);
/* Removes and frees the value of `key`, if present. */
void config_remove(ConfigNode *map, const char *key);

/* Returns the path in `scalar`, with "~/" expanded and a relative path resolved against the node's
 * `directory`. Free the result with g_free. */
char *config_resolve_path(const ConfigNode *scalar);
