/* Advance reservations, which restrict nodes for a time interval to the jobs that request the
 * reservation. */
#pragma once

#include "policies/slurm/controller/state/job_details.h"
#include "policies/slurm/controller/state/slurm_clock.h"

typedef struct ReservationTable ReservationTable;

ReservationTable *reservation_table_new(const SlurmConfig *config, const SlurmClock *clock);
void reservation_table_free(ReservationTable *self);

/* Returns when a reservation is next created, starts or ends; or NEVER. */
Millis reservation_table_get_next_change_time(const ReservationTable *self);
/* Must be called once the clock has reached the result of reservation_table_get_next_change_time.
 */
void reservation_table_update(ReservationTable *self);

/* Returns whether any reservation has been created and has not ended. */
bool reservation_table_has_reservations(const ReservationTable *self);
/* Returns the active occurrence of the reservation that `details` names, or nullptr. */
const SlurmReservation *reservation_table_find_active_reservation(const ReservationTable *self,
                                                                  const JobDetails *details);
/* Removes from `node_bitmap` the nodes that a job may not use for `duration` from `start_time`. For
 * a job that names no reservation, returns the earliest end time of the reservations that overlap
 * the interval. Otherwise, or if none overlaps, returns NEVER. */
Millis reservation_table_filter_nodes(const ReservationTable *self, const JobDetails *details,
                                      Millis start_time, Millis duration, Bitstring *node_bitmap);
