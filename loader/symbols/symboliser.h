/* Names the frames of the stacks that a module records.
 *
 * A sink that wants stacks of its own makes a symboliser in its open() and stores it in
 * session->symboliser; the session then adds each file that the module meets, before the first
 * record that refers to it.  The sink reads every such record with symboliser_read(), in order, and
 * may describe frames then or at any later time, even once the module has gone.  Any thread may
 * call these. */
#ifndef LOADER_SYMBOLS_SYMBOLISER_H
#define LOADER_SYMBOLS_SYMBOLISER_H

#include "common/base/buffer.h"
#include "runtime/symbols/describe.h"

struct symboliser *symboliser_new(void);
void symboliser_free(struct symboliser *symboliser);

/* Checks a struct stp_stack, aligned to 8, and learns the kernel's names that come with it.
 * Returns NULL if it is damaged or of a later version. */
const struct stp_stack *symboliser_read(struct symboliser *symboliser, const void *payload,
					size_t size);

/* What an address in generated code stands for depends on these. */
struct sighting {
	int64_t pid;
	uint64_t time; /* by the monotonic clock */
};

/* Describes each function that is inlined at a frame, innermost first, and then the frame itself.
 * Returns how many there are in all.  The strings last as long as the symboliser, and C++ and Rust
 * names are demangled.  It reads any debug file of a program; `with_line` asks for the source line
 * too, which may mean reading the kernel's. */
#define MOST_EXPANDED 64
uint32_t symboliser_expand(struct symboliser *symboliser, const struct stp_frame *frame,
			   struct sighting sighting, bool with_line,
			   struct stp_description out[MOST_EXPANDED]);

/* Whether the names in a process's generated code depend on the time. */
bool symboliser_is_timed(struct symboliser *symboliser, int64_t pid);

/* What tells an object from others outside this run.  The build id is in hex, or "".  Returns
 * false if the loader never got the file. */
bool symboliser_identify(struct symboliser *symboliser, uint32_t object, const char **path,
			 const char **build_id);

/* Appends the text of a stack, as print_backtrace() and its kin show it.  `escapes` is for
 * the control bytes in names. */
void symboliser_print(struct symboliser *symboliser, const struct stp_stack *stack, uint64_t time,
		      bool escapes, struct buffer *out);

/* Why a stack was cut, and any remedy; NULL for STP_CUT_NONE. */
const char *symboliser_cut_reason(enum stp_cut cut);

/* For the session.  Adding takes over the object.  While the symboliser is locked, its objects may
 * be used directly, and of the functions above none may be called. */
struct object;
void symboliser_lock(struct symboliser *symboliser);
void symboliser_unlock(struct symboliser *symboliser);
void symboliser_add(struct symboliser *symboliser, uint32_t number, struct object *object);
void symboliser_set_kernel(struct symboliser *symboliser, const char *build_id, uint64_t anchor);
struct object *symboliser_kernel(struct symboliser *symboliser, uint64_t *base); /* or NULL */

#endif
