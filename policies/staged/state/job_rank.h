/* The total order of pending jobs. */
#pragma once

#include "policies/staged/state/job_allocation.h"

/* The effect of the starvation guards on a job. A lower value is scheduled first within a
 * QuotaTier. */
typedef enum { URGENCY_OVERDUE, URGENCY_DRAINING, URGENCY_NORMAL } Urgency;

/* Ordered by ascending `precedence`, then descending `score`, then ascending `job`. */
typedef struct {
    uint32_t precedence; /* see make_precedence */
    JobId job;
    double score;
} JobRank;

constexpr JobRank LAST_RANK = {UINT32_MAX, NONE, 0};

/* A power of two that exceeds every Urgency. */
constexpr uint32_t PRECEDENCES_PER_TIER = 4;

static inline uint32_t make_precedence(QuotaTier tier, Urgency urgency)
{
    return tier * PRECEDENCES_PER_TIER + urgency;
}

static inline bool job_rank_precedes(JobRank a, JobRank b)
{
    if (a.precedence != b.precedence)
        return a.precedence < b.precedence;
    return a.score != b.score ? a.score > b.score : a.job < b.job;
}
