/* The frames of interpreters, among the native ones.  Context: a handler, NMI included. */
#ifndef STP_SYMBOLS_INTERPRETED_H
#define STP_SYMBOLS_INTERPRETED_H

#include "symbols/objects.h"

#define STP_FUNCTION_TEXT 256 /* the room for a name, and for a file's */

#define STP_COPIED_WORDS 32

/* How far a walk over a thread's interpreted frames has got. */
struct stp_interpreted_walk {
	u32 object;  /* the interpreter, or 0 until the native stack has led to one */
	u64 base;    /* where its file's start would be mapped */
	u64 frame;   /* the next to add, or 0 */
	u64 c_frame; /* what the interpreter keeps on the native stack for that one, or 0 */
	u64 frame_copy[STP_COPIED_WORDS], code_copy[STP_COPIED_WORDS];
};

/* interpreted.c */

/* NULL unless the object is an interpreter whose table has come. */
struct stp_interpreter *stp_interpreter_of(u32 object);

/* An empty sink for a function's name and then its file, each with a NUL; and the address for a
 * line of the function that it holds. */
struct stp_sink stp_function_sink(struct stp_context *c);
u64 stp_interpreted_address(u32 object, const struct stp_sink *text, u32 line);

/* Where this CPU keeps the address for the line that some words of the current process tell from
 * any other.  That address is 0 if it is yet to be found. */
struct stp_known_line *stp_known_line(struct stp_context *c, const u64 *parts, u32 count);

/* Returns 0 if the address is 0, or the trace has no room. */
int stp_add_interpreted(struct stp_trace *trace, u64 address);

/* A number of the current process's, or 0 if it cannot be read. */
u64 stp_peek_user(u64 address, u32 size);

STP_INLINE u64 stp_peek_pointer(u64 address)
{
	return stp_peek_user(address, sizeof(u64));
}

STP_INLINE u32 stp_trace_depth(const struct stp_trace *trace)
{
	return min_t(u32, stp_module.limits.backtrace, trace->room);
}

/* Each returns 0, and sets nothing, if the frame's address is not such a one. */
int stp_place_interpreted(struct stp_frame *frame);
int stp_describe_interpreted(const struct stp_frame *frame, struct stp_description *description);

/* generators.c */

/* An interpreter that makes code, whose frames are on the native stack. */
struct stp_generator {
	u32 object; /* or 0 */
	u32 was_sought, has_facts;
	u64 bias; /* from where it was linked */
	u64 facts[STP_JAVA_STACK_FACT_COUNT];
};

/* Looks among the libraries of the current process, for code in the mapping at `start`. */
void stp_find_generator(struct stp_context *c, struct stp_space *space, u64 start,
			struct stp_generator *generator);

enum stp_caller {
	STP_CALLER_FOREIGN, /* the frame is not the generator's */
	STP_CALLER_FOUND,
	STP_CALLER_LOST,
};

/* java.c and v8.c.  Each puts the functions that the trace's last frame was running in its place,
 * and finds its caller.  `regs` has the registers by their DWARF numbers. */
enum stp_caller stp_java_step(struct stp_context *c, struct stp_generator *jvm,
			      struct stp_bare_frame *bare, const u64 *regs,
			      struct stp_trace *trace);
enum stp_caller stp_v8_step(struct stp_context *c, u32 object, struct stp_bare_frame *bare,
			    struct stp_trace *trace);

/* python.c */

/* Starts the walk, at the innermost native frame that is in the interpreter. */
void stp_python_start(struct stp_context *c, struct stp_interpreted_walk *walk,
		      const struct stp_frame *native);

/* Adds the frames that a native one was running, whose own ends at `end` on the stack.  With NULL,
 * it adds all that are left.  Returns 0 if the trace is full first. */
int stp_python_add(struct stp_context *c, struct stp_interpreted_walk *walk,
		   struct stp_trace *trace, const struct stp_frame *native, u64 end);

#endif
