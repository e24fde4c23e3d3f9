/* Gathers a run's samples by address, and names them when it is over. */
#ifndef COMMANDS_PROFILE_COLLECT_H
#define COMMANDS_PROFILE_COLLECT_H

#include "commands/profile/profile.h"
#include "loader/symbols/symboliser.h"

/* What a JIT's address means may change, so samples in a process with a jitdump keep their times.
 */
struct timed_sample {
	uint32_t stack;
	uint64_t weight, time;
};

struct collector {
	struct symboliser *symboliser;
	bool wants_user_lines, wants_kernel_lines;

	/* Private.  The stacks of `raw` are of numbers in `addresses`. */
	struct profile raw;
	struct key_set addresses;
	VEC(struct timed_sample) timed;
	struct table containers; /* the name of each process's, by its id */
	struct table kernel_ids; /* the build ids of the kernel and its modules, by name */
};

/* Finds or adds a stack, with no count, and returns its number.  `is_wanted` is false when only
 * the innermost frame was asked for, so that the rest is not missed. */
uint32_t collector_add(struct collector *collector, const struct stp_stack *stack, uint32_t event,
		       bool is_wanted);

void collector_count(struct collector *collector, uint32_t stack, uint64_t weight, uint64_t time);

/* Adds all that was counted to `profile`, and frees the collector's memory. */
void collector_finish(struct collector *collector, struct profile *profile);

#endif
