/* What the functions on stacks share.  Context, for all: a handler, NMI included. */
#ifndef STP_SYMBOLS_STACK_H
#define STP_SYMBOLS_STACK_H

#include "data/result.h"
#include "data/scratch.h"
#include "symbols/bare.h"
#include "symbols/describe.h"

/* Frames, innermost first. */
struct stp_trace {
	struct stp_frame *frames;
	u32 count, room;
	enum stp_cut cut;
	u64 hit; /* 1 + the number of the hit whose stack this is, or 0 */
};

/* Room for anything that sprint_symbol() writes. */
#define STP_SYMBOL_TEXT 1152
#define STP_NAMED_BITS 11
#define STP_RULE_BITS 10

struct stp_known_rule {
	u64 key; /* an object, and an offset in it */
	const struct stp_unwind_rule *rule;
};

#define STP_LINES_BITS 9

struct stp_known_line {
	u64 key; /* a process, its code object and a position in that */
	u64 address;
};

#define STP_GENERATOR_BITS 6

struct stp_known_generator {
	u64 key; /* a process, and a mapping of code in it */
	u64 object, bias;
};

/* What each CPU has of the part "stacks". */
struct stp_stack_room {
	struct stp_trace kernel, user;		   /* of the hit */
	struct stp_trace given;			   /* from a string, or another task */
	struct stp_trace *kernel_half, *user_half; /* what stp_stack_put() is to write */
	u32 names_to_put;
	u64 named[1 << STP_NAMED_BITS]; /* kernel addresses that the loader knows */
	struct stp_known_rule rules[1 << STP_RULE_BITS];
	struct stp_known_line lines[1 << STP_LINES_BITS];
	struct stp_known_generator generators[1 << STP_GENERATOR_BITS];
	char symbol[STP_SYMBOL_TEXT];
	u64 unwinder[184]; /* these two are kept off a stack that may be nearly full */
	struct stp_bare_frame bare;
};

extern struct stp_scratch stp_stack_rooms;

STP_INLINE struct stp_stack_room *stp_stack_room(const struct stp_context *c)
{
	return stp_stack_rooms.of_cpu[c->cpu];
}

STP_INLINE struct stp_trace *stp_trace_reset(struct stp_trace *trace)
{
	trace->count = 0;
	trace->cut = STP_CUT_NONE;
	trace->hit = 0;
	return trace;
}

/* Empties the trace and returns nonzero, unless it holds the stack of this hit already. */
STP_INLINE int stp_trace_renew(const struct stp_context *c, struct stp_trace *trace)
{
	if (trace->hit == stp_hit_number(c) + 1)
		return 0;
	stp_trace_reset(trace)->hit = stp_hit_number(c) + 1;
	return 1;
}

/* NULL, with the trace marked as cut, if it is full. */
STP_INLINE struct stp_frame *stp_trace_add(struct stp_trace *trace, u64 address, u8 kind, u8 flags)
{
	if (trace->count == trace->room) {
		trace->cut = STP_CUT_DEPTH;
		return STP_NULL;
	}
	trace->frames[trace->count] =
		(struct stp_frame){ .address = address, .kind = kind, .flags = flags };
	return &trace->frames[trace->count++];
}

/* text.c */

/* The addresses of a string, as frames of one kind. */
struct stp_trace *stp_trace_parse(struct stp_context *c, const char *text, u8 kind);

/* The addresses down to level `most`, or all if it is negative; `padded` ends them in a space. */
const char *stp_trace_hex(char *out, const struct stp_trace *trace, s64 most, int padded);

/* The address of a native frame, or an error that names `function`. */
s64 stp_trace_level(struct stp_context *c, const struct stp_trace *trace, s64 level,
		    const char *function);

/* A line for each frame, as `describe` writes it. */
typedef void stp_describer(struct stp_context *c, const struct stp_frame *frame,
			   struct stp_description *description);
const char *stp_trace_lines(struct stp_context *c, char *out, const struct stp_trace *trace,
			    stp_describer *describe, s64 style, int origin);

const char *stp_hex_result(char *out, u64 value);

/* What `describe` knows of a frame, as a function's result: its name, or else its address; all of
 * it; and its object, or else an error of `function` that says it is in `nowhere`. */
const char *stp_name_result(struct stp_context *c, char *out, struct stp_frame frame,
			    stp_describer *describe);
const char *stp_data_result(struct stp_context *c, char *out, struct stp_frame frame,
			    stp_describer *describe);
const char *stp_object_result(struct stp_context *c, char *out, struct stp_frame frame,
			      stp_describer *describe, const char *function, const char *nowhere);

/* A place in a source, and that which a table of lines has for an offset.  `parts` has 1 for the
 * file and 2 for the line. */
const char *stp_place_result(char *out, const char *file, u32 line, s64 parts);
struct stp_table;
const char *stp_line_result(char *out, const struct stp_table *lines, u64 offset, u64 address,
			    s64 parts);

/* kernel.c */

struct stp_trace *stp_kernel_trace(struct stp_context *c);

/* Either half may be NULL.  The first returns the most bytes that stp_stack_put() will write. */
u32 stp_stack_choose(struct stp_context *c, struct stp_trace *kernel, struct stp_trace *user,
		     int all_names);
void stp_stack_write(struct stp_context *c, u32 record_kind, u32 size, u8 style);

const char *stp_symname(struct stp_context *c, char *out, s64 address);
s64 stp_addr(struct stp_context *c);
s64 stp_user_mode(struct stp_context *c);

/* unwinder.c, or in BPF stacks.c */

/* Adds the frames of the hit, which is in the kernel, to an empty trace. */
void stp_unwind_kernel(struct stp_context *c, struct stp_trace *trace);

/* Writes what the kernel's sprint_symbol() does, in up to STP_SYMBOL_TEXT bytes. */
void stp_look_up_symbol(char *text, u64 address);

/* Whether the word there is an address in the kernel that a call returns to. */
int stp_follows_call(struct stp_context *c, const u64 *address);

/* user.c */

struct stp_trace *stp_user_trace(struct stp_context *c);
s64 stp_uaddr(struct stp_context *c);

#endif
