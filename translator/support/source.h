/* Script text, and places in it. */
#ifndef SUPPORT_SOURCE_H
#define SUPPORT_SOURCE_H

#include "common/base/arena.h"

enum source_origin {
	SOURCE_USER,	 /* the script, and -E */
	SOURCE_TAPSET,	 /* from -I or an application; may hold embedded C without -g */
	SOURCE_STANDARD, /* ours; may also name runtime functions */
};

struct source {
	const char *name; /* a path, or "<input>" */
	const char *text; /* followed by a NUL */
	uint32_t length;
	enum source_origin origin;
	VEC(uint32_t) line_starts;
	VEC(uint32_t) characters; /* before each block of text, so that a long line costs no more */
};

struct span {
	const struct source *source; /* NULL for no place */
	uint32_t offset, length;
	const struct span *used_at; /* for text from a macro, where the macro was used */
};

struct position {
	uint32_t line, column; /* from 1; columns count characters, not bytes */
	const char *line_text;
	uint32_t line_length;
};

/* Copies name and text. */
struct source *source_new(struct arena *arena, const char *name, const char *text, size_t length,
			  enum source_origin origin);

struct position span_position(struct span span);

/* From the start of `first` to the end of `last`; just `first` if they are in different texts. */
struct span span_join(struct span first, struct span last);

/* The innermost of a span and the macro uses behind it that is in the user's script, or NULL. */
const struct span *span_in_script(const struct span *span);

#endif
