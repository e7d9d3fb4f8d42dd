/* The settings of one source, that is, one entry of a scenario's `trace` key. */
#pragma once

#include "sim/trace/reader/cell_format.h"

/* Pointers are borrowed from `node`, and are nullptr if their key is absent. */
typedef struct {
    ConfigNode *node;
    const char *file, *format, *fields, *gpu_tres, *from, *to, *warmup;
    ConfigNode *columns, *jobs, *generate, *service, *repeat, *keep, *drop, *time_limits, *rules;
    double scale, load; /* 0 if unspecified */
    CellFormat cell_format;
    int resample; /* NONE, or 0 for `weeks` */
} SourceConfig;

typedef struct {
    Millis period;
    int32_t repetition_count;
} RepeatConfig;

/* Binds and validates the keys of `node`. Shorthand in `node` is expanded in place. */
[[nodiscard]] bool source_config_parse(ConfigNode *node, SourceConfig *config, Error *error);
/* Binds `config->repeat`, which must be present. */
[[nodiscard]] bool source_config_parse_repeat(const SourceConfig *config, RepeatConfig *repeat,
                                              Error *error);

/* `key` must be present. */
static inline FileLocation source_config_get_location(const SourceConfig *config, const char *key)
{
    return config_get(config->node, key)->location;
}
