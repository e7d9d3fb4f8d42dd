/* The policy family of the gang schedulers: Volcano, Run:ai, SRTF and Tiresias. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily GANG_FAMILY;
