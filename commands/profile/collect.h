/* Gathers a run's samples by address, and names them when it is over. */
#ifndef COMMANDS_PROFILE_COLLECT_H
#define COMMANDS_PROFILE_COLLECT_H

#include "commands/profile/generated.h"
#include "commands/profile/profile.h"
#include "loader/symbols/symboliser.h"

struct collector {
	struct symboliser *symboliser;
	bool wants_user_lines, wants_kernel_lines;

	/* Private.  The stacks of `raw` are of numbers in `addresses`. */
	struct profile raw;
	struct key_set addresses, generators;
	VEC(struct code_map) maps; /* of each generator */
	struct table kernel_ids;   /* the build ids of the kernel and its modules, by name */
};

/* Finds or adds a stack, with no count, and returns its number.  `is_wanted` is false when only
 * the innermost frame was asked for, so that the rest is not missed. */
uint32_t collector_add(struct collector *collector, const struct stp_stack *stack, uint32_t event,
		       bool is_wanted);

void collector_count(struct collector *collector, uint32_t stack, uint64_t weight);

/* Adds all that was counted to `profile`, and frees the collector's memory. */
void collector_finish(struct collector *collector, struct profile *profile);

#endif
