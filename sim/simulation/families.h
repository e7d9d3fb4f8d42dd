/* The registry of policy families. */
#pragma once

#include "policies/family.h"

/* Null-terminated. A policy belongs to the first family that matches it. */
extern const PolicyFamily *const POLICY_FAMILIES[];
/* The staged family. It is the last element of POLICY_FAMILIES, and matches every policy. */
extern const PolicyFamily *const DEFAULT_FAMILY;
