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

/* The strings last as long as the symboliser.  C++ and Rust names are demangled.  `with_line` asks
 * for the source line too, which may mean reading a large debug file. */
struct stp_description symboliser_describe(struct symboliser *symboliser,
					   const struct stp_frame *frame, bool with_line);

/* The same, after one for each function that is inlined there, innermost first.  Returns how many
 * there are in all.  It reads any debug file. */
#define MOST_EXPANDED 64
uint32_t symboliser_expand(struct symboliser *symboliser, const struct stp_frame *frame,
			   bool with_line, struct stp_description out[MOST_EXPANDED]);

/* What tells an object from others outside this run.  The build id is in hex, or "".  Returns
 * false if the loader never got the file. */
bool symboliser_identify(struct symboliser *symboliser, uint32_t object, const char **path,
			 const char **build_id);

/* Appends the text of a stack, as print_backtrace() and its kin show it.  `escapes` is for
 * the control bytes in names. */
void symboliser_print(struct symboliser *symboliser, const struct stp_stack *stack, bool escapes,
		      struct buffer *out);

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
