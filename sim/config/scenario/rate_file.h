/* A CSV file of a service's request rate over time. */
#pragma once

#include "sim/config/scenario/parser.h"

typedef struct {
    Millis time; /* relative to the earliest row */
    double rate;
    long line_number;
} RateStep;

typedef struct {
    ARRAY(RateStep) steps; /* sorted by time; at least two */
    Millis duration;       /* total; the last step lasts as long as the previous step */
    Millis epoch;          /* Unix time of the earliest row, or UNSET if the file has no dates */
    double max_rate;       /* positive */
} RateFile;

/* Reads the file that the scalar `file` names. Free `rates->steps` even on failure. */
bool rate_file_read(ScenarioParser *parser, const ConfigNode *file, CellFormat cell_format,
                    RateFile *rates);
