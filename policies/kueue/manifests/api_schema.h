/* The supported object kinds, and their fields, defaults and limits as declared by the Kueue and
 * Kubernetes APIs. */
#pragma once

#include "policies/kueue/manifests/validation_context.h"

typedef enum : uint8_t {
    API_ANY, /* not validated */
    API_STRING,
    API_OBJECT_NAME,    /* a DNS subdomain name */
    API_QUALIFIED_NAME, /* a label key or a resource name */
    API_LABEL_VALUE,
    API_ENUM,
    API_BOOL,
    API_INT32,
    API_QUANTITY, /* non-negative */
    API_DURATION,
    API_STRUCT,
} ApiFieldType;

/* Whether a field holds one value, a list of values, or a map from qualified names to values. */
typedef enum : uint8_t { API_CONTAINER_NONE, API_CONTAINER_LIST, API_CONTAINER_MAP } ApiContainer;

/* A table of fields is terminated by an entry whose `key` is nullptr. A key has two entries if its
 * declaration differs between the API versions. */
typedef struct ApiField {
    const char *key;
    ApiFieldType type;
    ApiContainer container;
    const struct ApiField *fields;  /* for API_STRUCT */
    const char *const *enum_values; /* for API_ENUM; nullptr-terminated */
    const char *default_value;      /* for API_STRUCT, any string means an empty map */
    bool is_required;               /* a required list must also be non-empty */
    bool omits_empty;               /* an empty string is equivalent to an absent field */
    int32_t max_items;              /* 0: unlimited */
    ApiVersion api_version;         /* the version that declares this field */
    const char *migration_hint;     /* shown if an object of the other version has the field */
    /* Optional. Called for each value, after its type and its own fields are validated. */
    bool (*validate)(ValidationContext *context, const ConfigNode *value);
    /* Set only if the field is not modelled: describes what is simulated instead. */
    const char *simulated_behaviour;
} ApiField;

typedef struct {
    const char *name;
    const char *group; /* empty for Kubernetes' core API group */
    bool is_namespaced;
    bool is_singleton; /* has at most one object, which has no name */
    const ApiField *fields;
} ApiKind;

/* Terminated by an entry whose `name` is nullptr. */
extern const ApiKind API_KINDS[];

/* Returns nullptr if the kind is not supported. */
const ApiKind *find_api_kind(const char *name);

static inline bool api_kind_is_core(const ApiKind *kind)
{
    return *kind->group == '\0';
}
