/* Looks up ClusterQueues and LocalQueues by the names that traces and scenarios use. */
#pragma once

#include "policies/kueue/config.h"

/* The result of looking up a short name that LocalQueues in several namespaces have. */
constexpr int AMBIGUOUS_LOCAL_QUEUE = -2;

typedef struct {
    StringTable cluster_queue_names; /* parallel to KueueConfig.cluster_queues */
    StringTable qualified_names;     /* "namespace/name"; parallel to KueueConfig.local_queues */
    StringTable short_names;         /* the LocalQueue names without their namespaces */
    IndexArray local_queue_by_short_name; /* or AMBIGUOUS_LOCAL_QUEUE */
} QueueNameIndex;

QueueNameIndex queue_name_index_make(const KueueConfig *config);
void queue_name_index_clear(QueueNameIndex *queue_names);

/* Returns NONE if `name` is nullptr or unknown. */
int32_t queue_name_index_find_cluster_queue(const QueueNameIndex *queue_names, const char *name);
/* `name` is a short or a qualified name. Returns NONE if `name` is nullptr or unknown, and
 * AMBIGUOUS_LOCAL_QUEUE if several namespaces have that short name. */
int32_t queue_name_index_find_local_queue(const QueueNameIndex *queue_names, const char *name);
