#include "sim/model/job.h"

const char *const LOCALITY_NAMES[] = {"any", "leaf", "spine", nullptr};
