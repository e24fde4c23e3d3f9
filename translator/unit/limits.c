/* In: the -D flags.  Out: the unit's limits. */
#include "translator/unit/unit.h"

#include <string.h>

/* The last value given for name: "1" if it has no `=`, and NULL if it is not given. */
static const char *defined_as(const struct unit *u, const char *name)
{
	const char *value = NULL;
	size_t length = strlen(name);

	vec_each(define, &u->settings->defines) {
		if (!starts_with(define, name))
			continue;
		if (define[length] == '=')
			value = define + length + 1;
		else if (!define[length])
			value = "1";
	}
	return value;
}

bool unit_defines(const struct unit *u, const char *name)
{
	return defined_as(u, name) != NULL;
}

/* A value was written for a C compiler, so it may be a product, or have brackets or a suffix. */
static bool evaluate(struct arena *arena, const char *text, int64_t *value)
{
	*value = 1;
	for (char *rest = arena_strdup(arena, text); rest;) {
		char *factor = strsep(&rest, "*");
		int64_t number;

		factor += strspn(factor, "( ");
		for (size_t end = strlen(factor); end && strchr(") uUlL", factor[end - 1]);)
			factor[--end] = '\0';
		if (!parse_integer(factor, &number) ||
		    __builtin_mul_overflow(*value, number, value))
			return false;
	}
	return true;
}

static s64 read_limit(struct unit *u, const char *name, s64 usual, s64 least, s64 most)
{
	const char *text = defined_as(u, name);
	int64_t value;

	if (!text)
		return usual;
	if (evaluate(u->arena, text, &value) && value >= least && value <= most)
		return value;
	diag(u->diag, DIAG_ERROR, (struct span){ 0 }, "-D%s=%s: give a number from %lld to %lld",
	     name, text, least, most);
	return usual;
}

void limits_read(struct unit *u)
{
#define READ_LIMIT(field, name, usual, least, most)                                                \
	u->limits.field = read_limit(u, #name, usual, least, most);
	STP_LIMITS(READ_LIMIT)
#undef READ_LIMIT
	if (!unit_defines(u, "MAXACTION_INTERRUPTIBLE"))
		u->limits.actions_alone = 10 * u->limits.actions;
}
