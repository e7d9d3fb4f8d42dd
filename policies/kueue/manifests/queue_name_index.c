#include "policies/kueue/manifests/queue_name_index.h"

QueueNameIndex queue_name_index_make(const KueueConfig *config)
{
    QueueNameIndex queue_names = {};
    FOR_EACH (queue, config->cluster_queues)
        string_table_intern(&queue_names.cluster_queue_names, queue->name);
    for (int32_t i = 0; i < config->local_queues.count; i++) {
        const KueueLocalQueue *local_queue = &config->local_queues.data[i];
        g_autofree char *qualified_name =
            g_strconcat(local_queue->namespace_name, "/", local_queue->name, nullptr);
        string_table_intern(&queue_names.qualified_names, qualified_name);
        int32_t name_index = string_table_intern(&queue_names.short_names, local_queue->name);
        if (name_index < queue_names.local_queue_by_short_name.count)
            queue_names.local_queue_by_short_name.data[name_index] = AMBIGUOUS_LOCAL_QUEUE;
        else
            ARRAY_PUSH(queue_names.local_queue_by_short_name, i);
    }
    return queue_names;
}

void queue_name_index_clear(QueueNameIndex *queue_names)
{
    string_table_clear(&queue_names->cluster_queue_names);
    string_table_clear(&queue_names->qualified_names);
    string_table_clear(&queue_names->short_names);
    ARRAY_FREE(queue_names->local_queue_by_short_name);
}

int32_t queue_name_index_find_cluster_queue(const QueueNameIndex *queue_names, const char *name)
{
    return name ? string_table_find(&queue_names->cluster_queue_names, name) : NONE;
}

int32_t queue_name_index_find_local_queue(const QueueNameIndex *queue_names, const char *name)
{
    if (!name)
        return NONE;
    int32_t name_index = string_table_find(&queue_names->short_names, name);
    return name_index != NONE ? queue_names->local_queue_by_short_name.data[name_index]
                              : string_table_find(&queue_names->qualified_names, name);
}
