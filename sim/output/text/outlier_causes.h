/* The user-facing text for each cause of a backtest outlier, shared by terminal and JSON output. */
#pragma once

#include "sim/analysis/backtest/backtest.h"

typedef struct {
    const char *name;        /* identifies the cause in JSON */
    const char *label;       /* short enough for a table row */
    const char *explanation; /* complete sentences */
} OutlierCauseText;

extern const OutlierCauseText OUTLIER_CAUSE_TEXTS[CAUSE_COUNT];
