/* Describes the keys of one type of Slurm record, such as a node or a QOS. Key names are
 * case-insensitive, and every list of names or values is a space-separated string. */
#pragma once

#include "sim/config/tree/config_tree.h"

typedef struct SlurmSchema SlurmSchema;

/* How a key's value is stored in the tree. */
typedef enum : uint8_t {
    KEY_SHAPE_TEXT,
    KEY_SHAPE_ITEMS,   /* "a=1,b" is stored as {a: 1, b: true}, with lower-case keys */
    KEY_SHAPE_RECORDS, /* a map from names to records */
} SlurmKeyShape;

typedef enum : uint8_t { KEY_TYPE_ANY, KEY_TYPE_COUNT, KEY_TYPE_FLAG } SlurmKeyType;

typedef struct {
    const char *names; /* the canonical name, then its aliases */
    SlurmKeyShape shape;
    const SlurmSchema *record_schema; /* for KEY_SHAPE_RECORDS */
    /* For a legacy key that sets one item of another key: GrpCPUs is item "cpu" of "GrpTRES". */
    const char *target_key, *target_item;

    /* For a key that affects scheduling but is not modelled: describes the simulated behaviour. For
     * any other key, nullptr. */
    const char *simulated_behaviour;
    /* Values that disable an unmodelled key, besides 0, no, false and none. */
    const char *noop_values;
    SlurmKeyType type; /* the type that the value of an unmodelled key must have */
} SlurmKey;

struct SlurmSchema {
    const char *name;     /* the name of the record type, for messages */
    const SlurmKey *keys; /* terminated by an entry whose `names` is nullptr */
    /* Optional. An override that adds a record without this key is rejected as a misspelt name. */
    const char *required_key;
    /* Keys that do not affect scheduling, by value type. Their values are validated but not stored,
     * so that results contain no passwords. */
    const char *ignored_keys, *ignored_count_keys, *ignored_flag_keys;
};

/* Returns nullptr if the key `name` is ignored or unknown. */
const SlurmKey *slurm_schema_find_key(const SlurmSchema *schema, const char *name);
/* Returns whether `name` is a stored or an ignored key. */
bool slurm_schema_has_key(const SlurmSchema *schema, const char *name);
/* Succeeds if `name` is an ignored key and `value` is empty or has that key's type. */
[[nodiscard]] bool slurm_schema_validate_ignored_key(const SlurmSchema *schema, const char *name,
                                                     const ConfigNode *value, Error *error);

/* Returns the first of `key->names`. Free the result with g_free. */
char *slurm_key_copy_canonical_name(const SlurmKey *key);
