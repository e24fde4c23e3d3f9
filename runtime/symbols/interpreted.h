/* The frames of interpreters, among the native ones.  Context: a handler, NMI included. */
#ifndef STP_SYMBOLS_INTERPRETED_H
#define STP_SYMBOLS_INTERPRETED_H

#include "symbols/objects.h"

#define STP_FUNCTION_TEXT 256 /* the room for a name, and for a file's */

/* How far a walk over a thread's interpreted frames has got. */
struct stp_interpreted_walk {
	u32 object;  /* the interpreter, or 0 until the native stack has led to one */
	u64 base;    /* where its file's start would be mapped */
	u64 frame;   /* the next to add, or 0 */
	u64 c_frame; /* what the interpreter keeps on the native stack for that one, or 0 */
};

/* interpreted.c */

/* NULL unless the object is an interpreter whose table has come. */
struct stp_interpreter *stp_interpreter_of(u32 object);

/* The address for a line of the function whose name and file are in `text`, with their NULs. */
u64 stp_interpreted_address(u32 object, const char *text, u32 size, u32 line);

/* Each returns 0, and sets nothing, if the frame's address is not such a one. */
int stp_place_interpreted(struct stp_frame *frame);
int stp_describe_interpreted(const struct stp_frame *frame, struct stp_description *description);

/* python.c */

/* Starts the walk, at the innermost native frame that is in the interpreter. */
void stp_python_start(struct stp_context *c, struct stp_interpreted_walk *walk,
		      const struct stp_frame *native);

/* Adds the frames that a native one was running, whose own ends at `end` on the stack.  With NULL,
 * it adds all that are left.  Returns 0 if the trace reached `depth` first. */
int stp_python_add(struct stp_context *c, struct stp_interpreted_walk *walk,
		   struct stp_trace *trace, u32 depth, const struct stp_frame *native, u64 end);

#endif
