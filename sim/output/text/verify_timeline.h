/* Formats the event log of a counterexample as sentences, for the terminal and for JSON. */
#pragma once

#include "sim/experiment/verify/event_log.h"

typedef struct {
    const LoggedEvent *event; /* borrowed; supplies the entry's timestamp */
    char *text;
} TimelineEntry;

typedef ARRAY(TimelineEntry) TimelineEntries;

/* In a long log, one placeholder entry replaces the events in the middle. */
TimelineEntries format_timeline(const EventLog *log);
void timeline_entries_clear(TimelineEntries *entries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TimelineEntries, timeline_entries_clear)
