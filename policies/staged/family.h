/* The family of policies that are composed of five stages. scheduler.c describes its structure. */
#pragma once

#include "policies/family.h"
#include "policies/staged/run.h"

/* Its `self` is a StagedPolicy. */
extern const PolicyFamily STAGED_FAMILY;
