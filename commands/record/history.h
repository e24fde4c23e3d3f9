/* The newest events of a run, kept in memory for a snapshot. */
#ifndef COMMANDS_RECORD_HISTORY_H
#define COMMANDS_RECORD_HISTORY_H

#include "commands/record/writer.h"

/* A zeroed struct with `most` set is empty. */
struct history {
	uint64_t most; /* bytes, past which the oldest events are forgotten */
	uint64_t bytes;
	struct chunk *oldest, *newest;
};

void history_add_event(struct history *history, const struct event *event);
void history_add_gap(struct history *history, uint32_t cpu, uint64_t time, uint64_t count);

/* The time of the oldest entry, or `otherwise`. */
uint64_t history_start(const struct history *history, uint64_t otherwise);

/* Hands all to the writer, unless that is NULL, and forgets it. */
void history_drain(struct history *history, struct writer *writer);

#endif
