/* Admission without quotas. Ceilings, budgets, windows and floors still apply; see LimitTable. */
#include "policies/staged/builtin_modules.h"

const AdmissionStage ADMIT_ALL = {
    .module = {.name = "none", .help = "quotas are not enforced"},
};
