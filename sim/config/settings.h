/* Tables that declare the keys of a map. Validation, defaults, help and the schema are derived from
 * them. */
#pragma once

#include "sim/config/tree/config_tree.h"

#include <stddef.h>

/* Each comment specifies the C type of the target field. */
typedef enum {
    SETTING_BOOL,     /* bool */
    SETTING_INTEGER,  /* int32_t */
    SETTING_NUMBER,   /* double, finite */
    SETTING_FRACTION, /* double in [0, 1]; also accepts a percentage */
    SETTING_DURATION, /* Millis; `min` and `max` are in seconds */
    SETTING_CHOICE,   /* int, or an enum of that size: the index in `choices` */
    SETTING_TEXT,     /* const char *, owned by the tree */
    SETTING_TREE,     /* ConfigNode *, owned by the tree; the caller parses it */
} SettingType;

/* Flags for Setting.nesting, for a value that contains several maps with the keys of one table. */
constexpr unsigned NESTED_IN_LIST = 1 << 0; /* one map, or a list of maps */
constexpr unsigned NESTED_BY_NAME = 1 << 1; /* a map from names to maps */

/* A table of settings is terminated by an entry whose `key` is nullptr. */
typedef struct Setting {
    const char *key;
    SettingType type;
    size_t offset; /* of the field in the target struct */
    /* In input syntax. If this field is nullptr, an absent key leaves the field unchanged. */
    const char *default_value;
    const char *help;
    double min, max;            /* inclusive; a `max` of 0 means no upper bound */
    const char *const *choices; /* nullptr-terminated */
    bool required;
    /* Used only by the schema, for SETTING_TREE: the value is a map with the keys of either table.
     * Without `keys`, the schema accepts any value. */
    unsigned nesting;
    const struct Setting *keys, *alternative_keys;
} Setting;

/* The first initializers of a Setting. `field` is stringified, so its name is a public key. */
#define FIELD_SETTING(Struct, field, setting_type)                                                 \
    .key = #field, .type = (setting_type), .offset = offsetof(Struct, field)

/* Fills `target` from `map`, and inserts the applied defaults into `map`, so that the tree
 * records the effective configuration. A CONFIG_NULL `map` becomes an empty map. An unknown key is
 * an error. `description` names the map in errors: "a team", "fair-share". */
[[nodiscard]] bool settings_bind(ConfigNode *map, const Setting *table, void *target,
                                 const char *description, Error *error);

/* Parses `value` into the field of `target` that `setting` describes. */
[[nodiscard]] bool setting_bind(ConfigNode *value, const Setting *setting, void *target,
                                Error *error);

/* Sets the error "unknown <noun> '<name>'", followed by the closest of the nullptr-terminated
 * `candidates`, or by the list of candidates if none is similar. Returns false. */
bool set_unknown_name_error(Error *error, FileLocation location, const char *noun, const char *name,
                            const char *const *candidates);
