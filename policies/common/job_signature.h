/* The attributes of a job that are visible to a policy's stages, excluding its sort key and
 * duration. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t team, job_class, priority;
    int32_t team_user;   /* index in TeamUsers.entries, or NONE if users are not distinguished */
    int32_t gpus;        /* the minimum with which the job can start */
    bool is_unprotected; /* the job specifies a protected run time of 0 */
} JobSignature;
