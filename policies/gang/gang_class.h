/* An equivalence class of pending gangs. The actions consider only the first job of each class. */
#pragma once

#include "policies/common/pending_queue.h"

typedef struct {
    EquivalenceClass base;
    int64_t failed_round; /* the last round of a session in which the class could not be placed */
} GangClass;

typedef struct {
    ResourceRequest base;
    EquivalenceClass *cached_first_class; /* see pending_gangs_get_first_class; or nullptr */
} GangRequest;

/* A pending job that an action tries to place. */
typedef struct {
    EquivalenceClass *pending_class;
    PendingJob pending;
} GangCandidate;

static inline GangClass *get_gang_class(EquivalenceClass *pending_class)
{
    return (GangClass *)pending_class;
}

static inline int32_t get_class_team(const EquivalenceClass *pending_class)
{
    return pending_class->key.charge.team;
}

static inline int32_t get_class_min_gpus(const EquivalenceClass *pending_class)
{
    return pending_class->key.request.min_gpus;
}
