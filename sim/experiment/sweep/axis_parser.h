/* Parses the sections of a sweep file that add axes and parameters to a design. */
#pragma once

#include "sim/experiment/sweep/design.h"

/* The maximum dimension of GSL's Sobol sequence. */
constexpr int MAX_SAMPLED_PARAMETERS = 40;

/* Call the functions in declaration order. `section` is nullptr if the sweep file omits it. */
[[nodiscard]] bool parse_fixed_axis(SweepDesign *design, const ConfigNode *section, Error *error);
[[nodiscard]] bool parse_case_axis(SweepDesign *design, const ConfigNode *section, Error *error);
[[nodiscard]] bool parse_grid_axes(SweepDesign *design, const ConfigNode *section, Error *error);
[[nodiscard]] bool parse_sample_axis(SweepDesign *design, ConfigNode *section, Error *error);
[[nodiscard]] bool parse_find_axis(SweepDesign *design, ConfigNode *section, Error *error);
