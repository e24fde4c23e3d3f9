/* The strings that @entry keeps for a call in progress.  Context: a handler.
 *
 * A short one is kept in the call's own data, and a long one with the strings of arrays. */
#ifndef STP_SAVED_H
#define STP_SAVED_H

#include "stp_context.h"

struct stp_text_claim {
	const struct stp_saved_text *owner;
	const char *text;
};

struct stp_saved_text {
	struct stp_text_claim *claim; /* NULL if the string is short */
	char text[120];
};

/* What `saved` held before is ignored.  If there is no room it skips the hit, and returns 0. */
int stp_save_text(struct stp_context *c, struct stp_saved_text *saved, const char *text,
		  int is_marked);

void stp_release_claim(struct stp_context *c, struct stp_saved_text *saved);

/* The same, for each that is in the data of a call which will not return. */
void stp_release_long_texts(struct stp_context *c, void *data, u32 size);

/* A copy of a call's data needs long strings of its own.  The first may be asked in any context.
 * The second is a handler, with the original in c->args[0] and the copy in c->saved. */
int stp_has_long_texts(const void *data, u32 size);
void stp_copy_long_texts(struct stp_context *c);

STP_INLINE const char *stp_saved_text(const struct stp_saved_text *saved)
{
	return saved->claim ? saved->claim->text : saved->text;
}

STP_INLINE void stp_forget_text(struct stp_context *c, struct stp_saved_text *saved)
{
	if (saved->claim)
		stp_release_claim(c, saved);
}

#endif
