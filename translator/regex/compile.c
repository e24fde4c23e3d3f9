/* Turns a pattern into a program for the matcher: see stp_regex.h. */
#include "translator/regex/pattern.h"
#include "translator/regex/regex.h"

#include <string.h>

/* Nested counts can multiply the work even where they write nothing. */
#define MOST_STEPS (64 * STP_REGEX_MOST_WORDS)

struct compiler {
	struct arena *arena;
	struct regex_program *program;
	VEC(const struct byte_set *) sets;
	uint32_t steps;
};

static uint32_t here(const struct compiler *c)
{
	return c->program->words.count;
}

static bool too_big(const struct compiler *c)
{
	return here(c) > STP_REGEX_MOST_WORDS || c->steps > MOST_STEPS;
}

static uint32_t put(struct compiler *c, enum stp_regex_op op, uint32_t operand)
{
	vec_push(c->arena, &c->program->words, op | operand << STP_REGEX_OP_BITS);
	return here(c) - 1;
}

static void set_operand(struct compiler *c, uint32_t at, uint32_t operand)
{
	uint32_t *word = &c->program->words.items[at];

	*word = STP_REGEX_OP(*word) | operand << STP_REGEX_OP_BITS;
}

/* Jumps that wait for their target are chained through their operands, ending with 0. */
static void land_jumps(struct compiler *c, uint32_t chain)
{
	while (chain) {
		uint32_t earlier = STP_REGEX_OPERAND(c->program->words.items[chain]);

		set_operand(c, chain, here(c));
		chain = earlier;
	}
}

static uint32_t number_set(struct compiler *c, const struct byte_set *set)
{
	vec_each(known, &c->sets)
		if (!memcmp(known, set, sizeof(*set)))
			return known_index;
	vec_push(c->arena, &c->sets, set);
	return c->sets.count - 1;
}

static void put_pattern(struct compiler *c, const struct pattern *p);

static void put_choice(struct compiler *c, const struct pattern *p)
{
	uint32_t exits = 0;

	for (uint32_t i = 0; i + 1 < p->kids.count; i++) {
		uint32_t other = put(c, STP_REGEX_NEXT_OR_JUMP, 0);

		put_pattern(c, p->kids.items[i]);
		exits = put(c, STP_REGEX_JUMP, exits);
		land_jumps(c, other);
	}
	put_pattern(c, p->kids.items[p->kids.count - 1]);
	land_jumps(c, exits);
}

static void put_repeat(struct compiler *c, const struct pattern *p)
{
	bool loops = p->most == PATTERN_UNBOUNDED;
	uint32_t copies = !loops ? p->most : p->least ? p->least : 1;
	uint32_t exits = 0, last = 0;

	for (uint32_t i = 0; i < copies && !too_big(c); i++) {
		if (i >= p->least)
			exits = put(c, STP_REGEX_NEXT_OR_JUMP, exits);
		last = here(c);
		put_pattern(c, p->kids.items[0]);
	}
	if (loops)
		put(c, STP_REGEX_JUMP_OR_NEXT, last);
	land_jumps(c, exits);
}

static void put_pattern(struct compiler *c, const struct pattern *p)
{
	c->steps++;
	if (too_big(c))
		return;
	switch (p->kind) {
	case PATTERN_BYTE:
		put(c, STP_REGEX_BYTE, p->number);
		break;
	case PATTERN_SET:
		put(c, STP_REGEX_SET, number_set(c, p->set));
		break;
	case PATTERN_START:
		put(c, STP_REGEX_AT_START, 0);
		break;
	case PATTERN_END:
		put(c, STP_REGEX_AT_END, 0);
		break;
	case PATTERN_SEQUENCE:
		vec_each(kid, &p->kids)
			put_pattern(c, kid);
		break;
	case PATTERN_CHOICE:
		put_choice(c, p);
		break;
	case PATTERN_GROUP:
		put(c, STP_REGEX_MARK, 2 * p->number);
		put_pattern(c, p->kids.items[0]);
		put(c, STP_REGEX_MARK, 2 * p->number + 1);
		break;
	case PATTERN_REPEAT:
		put_repeat(c, p);
		break;
	}
}

/* Adds the bytes that a pattern can start with, and returns whether it can take none. */
static bool add_first_bytes(const struct pattern *p, struct byte_set *first)
{
	bool can_be_empty = p->kind == PATTERN_REPEAT && !p->least;

	switch (p->kind) {
	case PATTERN_BYTE:
		byte_set_add(first, p->number);
		return false;
	case PATTERN_SET:
		for (int i = 0; i < STP_REGEX_SET_WORDS; i++)
			first->words[i] |= p->set->words[i];
		return false;
	case PATTERN_START:
	case PATTERN_END:
	case PATTERN_SEQUENCE:
		vec_each(kid, &p->kids)
			if (!add_first_bytes(kid, first))
				return false;
		return true;
	case PATTERN_CHOICE:
	case PATTERN_GROUP:
	case PATTERN_REPEAT:
		vec_each(kid, &p->kids)
			can_be_empty |= add_first_bytes(kid, first);
		break;
	}
	return can_be_empty;
}

static bool is_anchored(const struct pattern *p)
{
	if (p->kind == PATTERN_CHOICE) {
		vec_each(kid, &p->kids)
			if (!is_anchored(kid))
				return false;
		return true;
	}
	if (p->kind == PATTERN_SEQUENCE || p->kind == PATTERN_GROUP)
		return p->kids.count && is_anchored(p->kids.items[0]);
	return p->kind == PATTERN_START;
}

/* Fills in the header, and appends the sets. */
static void finish(struct compiler *c, const struct pattern *whole, uint32_t groups)
{
	uint32_t *words = c->program->words.items, end = here(c);
	struct byte_set first = { 0 };

	if (add_first_bytes(whole, &first))
		memset(&first, 0xff, sizeof(first));
	memcpy(&words[STP_REGEX_FIRST], &first, sizeof(first));
	words[STP_REGEX_END] = end;
	words[STP_REGEX_GROUPS] = groups;
	words[STP_REGEX_ANCHORED] = is_anchored(whole);
	for (uint32_t at = STP_REGEX_START; at < end; at++) {
		words[STP_REGEX_THREADS] += STP_REGEX_OP(words[at]) <= STP_REGEX_ACCEPT;
		if (STP_REGEX_OP(words[at]) == STP_REGEX_SET)
			set_operand(c, at,
				    end + STP_REGEX_OPERAND(words[at]) * STP_REGEX_SET_WORDS);
	}
	vec_each(set, &c->sets)
		for (int i = 0; i < STP_REGEX_SET_WORDS; i++)
			vec_push(c->arena, &c->program->words, set->words[i]);
}

const char *regex_compile(struct arena *arena, const char *pattern, struct regex_program *program)
{
	struct compiler c = { .arena = arena, .program = program };
	const char *error;
	uint32_t groups;
	const struct pattern *whole = pattern_parse(arena, pattern, &groups, &error);

	if (!whole)
		return error;
	*program = (struct regex_program){ 0 };
	while (here(&c) < STP_REGEX_START)
		vec_push(arena, &program->words, 0);
	put_pattern(&c, whole);
	put(&c, STP_REGEX_ACCEPT, 0);
	finish(&c, whole, groups);
	if (too_big(&c) || stp_regex_work_words(program->words.items) > STP_REGEX_WORK_WORDS)
		return "it is too large to match in a probe; use smaller counts or fewer groups, "
		       "or "
		       "split it into several";
	return NULL;
}
