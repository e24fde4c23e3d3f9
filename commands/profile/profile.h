/* A profile: distinct stacks of named frames, and their counts.  It refers to no file and no
 * process, so it means the same on any machine. */
#ifndef COMMANDS_PROFILE_PROFILE_H
#define COMMANDS_PROFILE_PROFILE_H

#include "commands/profile/keys.h"
#include "common/base/buffer.h"
#include "common/base/table.h"

#define PROFILE_MOST_DEPTH 1024
#define PROFILE_MOST_EVENTS 32
#define WHOLE_SHARE 1000000

/* Saved profiles hold the numbers of these three enums, so additions go at the end. */

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_GENERATED, /* in anonymous memory */
	FRAME_UNMAPPED,
	FRAME_KINDS,
};

enum event_unit {
	UNIT_EVENTS,
	UNIT_RUNNING_NS,
	UNIT_BLOCKED_NS,
	UNIT_KINDS,
};

enum stack_cut {
	CUT_NONE,
	CUT_DEPTH,
	CUT_UNREADABLE,
	CUT_NOT_LOADED,
	CUT_NO_RULE,
	CUT_BUSY,
	CUT_KINDS,
};

/* Every string below comes from profile_text(), so equal strings are the same pointer. */

struct frame {
	const char *name, *object;
	const char *file; /* "" if it is not known */
	uint32_t line;
	uint32_t kind;	      /* an enum frame_kind */
	const char *build_id; /* of the object, in hex; "" if it is not known */
};

struct process {
	const char *command;
	int64_t pid;
};

struct event {
	const char *name;
	enum event_unit unit;
	int64_t rate;	/* events for each sample; if negative, samples a second; 0 takes all */
	uint32_t share; /* of the time that it had a counter, out of WHOLE_SHARE */
};

struct stack {
	uint32_t event, process;
	uint32_t cut; /* an enum stack_cut */
	uint32_t depth;
	uint32_t frames[]; /* innermost first */
};

/* Room to put a stack together in. */
union stack_room {
	struct stack stack;
	uint32_t words[sizeof(struct stack) / sizeof(uint32_t) + PROFILE_MOST_DEPTH];
};

struct count {
	uint64_t samples;
	uint64_t weight; /* in the event's unit, and not scaled */
};

/* A zeroed struct is an empty profile. */
struct profile {
	struct arena arena;
	const char *subject; /* what was profiled, or NULL */
	text_list notes;     /* what a reader should know of how it was taken */
	uint64_t duration_ns;
	uint64_t lost; /* samples that were due, and are in no stack */
	VEC(struct event) events;
	struct key_set frames, processes, stacks;
	VEC(struct count) counts; /* of each stack */
	struct table texts;
};

void profile_free(struct profile *profile);

/* The profile's copy of a text, with '?' for each control character and each byte that is not
 * UTF-8: names come from the profiled programs, and go to terminals and browsers. */
const char *profile_text(struct profile *profile, const char *text);

/* Each finds or adds one, and returns its number.  The first two take any strings. */
uint32_t profile_add_frame(struct profile *profile, struct frame frame);
uint32_t profile_add_process(struct profile *profile, const char *command, int64_t pid);
uint32_t profile_add_stack(struct profile *profile, const struct stack *stack, struct count count);

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t number)
{
	return profile->frames.keys.items[number].data;
}

static inline const struct process *profile_process(const struct profile *profile, uint32_t number)
{
	return profile->processes.keys.items[number].data;
}

static inline const struct stack *profile_stack(const struct profile *profile, uint32_t number)
{
	return profile->stacks.keys.items[number].data;
}

struct count profile_total(const struct profile *profile, uint32_t event);

/* What a count would have come to, had the event had a counter all the time. */
double event_scale(const struct event *event, double count);

/* The nearest number that a count can hold. */
uint64_t rounded_count(double value);

/* saved.c */

void profile_save(const struct profile *profile, struct buffer *out);

/* Whether text may be the start of a saved profile. */
bool profile_starts(const char *text);

/* Reads into an empty profile.  Returns NULL, or why the text is no profile.  If only its start is
 * whole, that is read, and *warning says so. */
const char *profile_load(struct profile *profile, const char *text, size_t length,
			 const char **warning);

#endif
