#include "policies/slurm/controller/state/reservation_table.h"

struct ReservationTable {
    const SlurmConfig *config;
    const SlurmClock *clock;
    ARRAY(Bitstring *) node_bitmaps;  /* by reservation */
    IndexArray existing_reservations; /* the reservations that are created and have not ended */
    Millis next_change_time;
};

ReservationTable *reservation_table_new(const SlurmConfig *config, const SlurmClock *clock)
{
    ReservationTable *self = g_new(ReservationTable, 1);
    *self = (ReservationTable){.config = config, .clock = clock};
    FOR_EACH (reservation, config->reservations)
        ARRAY_PUSH(self->node_bitmaps,
                   bitstring_new_from_indices(config->nodes.count, &reservation->nodes));
    reservation_table_update(self);
    return self;
}

void reservation_table_free(ReservationTable *self)
{
    FOR_EACH (node_bitmap, self->node_bitmaps)
        g_free(*node_bitmap);
    ARRAY_FREE(self->node_bitmaps);
    ARRAY_FREE(self->existing_reservations);
    g_free(self);
}

Millis reservation_table_get_next_change_time(const ReservationTable *self)
{
    return self->next_change_time;
}

void reservation_table_update(ReservationTable *self)
{
    Millis now = self->clock->now;
    self->existing_reservations.count = 0;
    self->next_change_time = NEVER;
    for (int32_t index = 0; index < self->config->reservations.count; index++) {
        const SlurmReservation *reservation = &self->config->reservations.data[index];
        if (reservation->end_time <= now)
            continue;
        if (reservation->create_time <= now)
            ARRAY_PUSH(self->existing_reservations, index);
        Millis change_time = reservation->create_time > now  ? reservation->create_time
                             : reservation->start_time > now ? reservation->start_time
                                                             : reservation->end_time;
        self->next_change_time = MIN(self->next_change_time, change_time);
    }
}

bool reservation_table_has_reservations(const ReservationTable *self)
{
    return self->existing_reservations.count;
}

const SlurmReservation *reservation_table_find_active_reservation(const ReservationTable *self,
                                                                  const JobDetails *details)
{
    if (details->reservation == NONE)
        return nullptr;
    const SlurmReservation *reservations = self->config->reservations.data;
    FOR_EACH (index, self->existing_reservations)
        if (reservations[*index].start_time <= self->clock->now &&
            g_str_equal(reservations[*index].name, reservations[details->reservation].name))
            return &reservations[*index];
    return nullptr;
}

Millis reservation_table_filter_nodes(const ReservationTable *self, const JobDetails *details,
                                      Millis start_time, Millis duration, Bitstring *node_bitmap)
{
    const SlurmReservation *reservations = self->config->reservations.data;
    if (details->reservation != NONE) {
        const SlurmReservation *active_reservation =
            reservation_table_find_active_reservation(self, details);
        if (!active_reservation || active_reservation->end_time <= start_time)
            bitstring_clear_all(node_bitmap);
        else
            bitstring_and(node_bitmap, node_bitmap,
                          self->node_bitmaps.data[active_reservation - reservations]);
        return NEVER;
    }
    Millis first_end_time = NEVER;
    FOR_EACH (index, self->existing_reservations) {
        const SlurmReservation *reservation = &reservations[*index];
        if (reservation->start_time < start_time + duration && reservation->end_time > start_time) {
            bitstring_and_not(node_bitmap, node_bitmap, self->node_bitmaps.data[*index]);
            first_end_time = MIN(first_end_time, reservation->end_time);
        }
    }
    return first_end_time;
}
