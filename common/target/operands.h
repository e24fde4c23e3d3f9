/* What every CPU's reader of marker operands is made of.  Private to this folder. */
#ifndef COMMON_TARGET_OPERANDS_H
#define COMMON_TARGET_OPERANDS_H

#include "common/target/cpu.h"

#include <ctype.h>
#include <string.h>

struct reader {
	struct arena *arena;
	const char *at;
	bool is_bad;
};

static inline const struct cpu_operand *keep(struct reader *r, struct cpu_operand operand)
{
	struct cpu_operand *kept = arena_new(r->arena, struct cpu_operand);

	*kept = operand;
	return kept;
}

#define MAKE(r, ...) keep(r, (struct cpu_operand){ .kind = __VA_ARGS__ })

static inline bool take(struct reader *r, const char *text)
{
	r->at += strspn(r->at, " ");
	if (!starts_with(r->at, text))
		return false;
	r->at += strlen(text);
	return true;
}

static inline const char *take_name(struct reader *r)
{
	const char *start = r->at;

	while (isalnum((unsigned char)*r->at) || *r->at == '_' || *r->at == '.')
		r->at++;
	return arena_strndup(r->arena, start, r->at - start);
}

static inline const struct cpu_operand *take_term(struct reader *r)
{
	const char *name = take_name(r);
	int64_t value;

	if (parse_integer(name, &value))
		return MAKE(r, OPERAND_NUMBER, .number = value);
	r->is_bad |= !*name;
	return MAKE(r, OPERAND_SYMBOL, .name = name);
}

static inline const struct cpu_operand *take_sum(struct reader *r)
{
	const struct cpu_operand *sum = MAKE(r, OPERAND_NUMBER);

	while (*r->at && !strchr("(],", *r->at) && !r->is_bad) {
		bool subtracts = take(r, "-");

		take(r, "+");
		sum = MAKE(r, subtracts ? OPERAND_SUBTRACT : OPERAND_ADD, .left = sum,
			   .right = take_term(r));
	}
	return sum;
}

#endif
