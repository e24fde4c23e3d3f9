/* A regular expression as a tree. */
#ifndef REGEX_PATTERN_H
#define REGEX_PATTERN_H

#include "common/base/arena.h"
#include "stp_regex.h"

#define PATTERN_UNBOUNDED UINT32_MAX

struct byte_set {
	uint32_t words[STP_REGEX_SET_WORDS];
};

enum pattern_kind {
	PATTERN_BYTE, /* number */
	PATTERN_SET,  /* set, which never has NUL */
	PATTERN_START,
	PATTERN_END,
	PATTERN_SEQUENCE, /* kids, perhaps none */
	PATTERN_CHOICE,	  /* kids */
	PATTERN_GROUP,	  /* number: one kid */
	PATTERN_REPEAT,	  /* least, most: one kid */
};

struct pattern {
	enum pattern_kind kind;
	uint32_t number, least, most;
	uint32_t height;
	const struct byte_set *set;
	VEC(struct pattern *) kids;
};

static inline void byte_set_add(struct byte_set *set, unsigned byte)
{
	set->words[byte / 32] |= 1U << byte % 32;
}

/* Returns the whole expression as group 0, or NULL with the reason in *error. */
struct pattern *pattern_parse(struct arena *arena, const char *text, uint32_t *group_count,
			      const char **error);

#endif
