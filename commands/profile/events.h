/* The events that -e can name, and what this machine can count. */
#ifndef COMMANDS_PROFILE_EVENTS_H
#define COMMANDS_PROFILE_EVENTS_H

#include "common/base/arena.h"

struct perf_choice {
	const char *name;
	uint32_t type; /* these two as in perf_event_open(2) */
	uint64_t config;
	int64_t period;	 /* or 0, to go by frequency */
	const char *pmu; /* the kind of core, or NULL for all */
};

/* Reads NAME or PMU/NAME/, and any :PERIOD.  Complains and returns false at a fault. */
bool event_parse(struct arena *arena, const char *text, struct perf_choice *event);

text_list event_names(struct arena *arena);

bool event_is_clock(const struct perf_choice *event);
bool event_is_cycles(const struct perf_choice *event);
bool event_needs_counter(const struct perf_choice *event);

/* These ask the running kernel. */
bool event_is_available(const struct perf_choice *event);

/* How many of the events that need a counter can have one at the same time; at least 1. */
uint32_t events_that_fit(const struct perf_choice *events, uint32_t count);

#endif
