/* Kueue's capabilities, for the diagnostics that all policy families share. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "policies/kueue/scheduler.h"

constexpr PolicyCapabilities KUEUE_CAPABILITIES = {.lends_quota = true,
                                                   .preempts_jobs = true,
                                                   .has_notice_period = true,
                                                   .notice = KUEUE_DEFAULT_GRACE_PERIOD};
