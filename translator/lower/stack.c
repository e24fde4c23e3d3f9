/* How much kernel stack a routine's registers may take.  Strings are elsewhere, in the frame. */
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

#include <stdio.h>
#include <string.h>

enum {
	WALK_WORDS = 16, /* a struct stp_walk, with its row and limit */
	SMALL_FRAME_WORDS = 64,
};

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* The most values that wait at once for the rest of e. */
static uint64_t waiting_words(const struct expr *e)
{
	bool has_copy = e->kind == EXPR_CALL || (e->kind == EXPR_PRINT && e->print->to_string);
	uint64_t most = has_copy ? 2 * (uint64_t)e->kids.count : 0;

	vec_each(child, &e->kids)
		most = larger(most, child_index + waiting_words(child));
	return most;
}

static bool count_arrays(struct expr *e, void *words)
{
	if (expr_has_wildcard(e))
		*(uint64_t *)words += e->kids.count;
	return true;
}

static uint64_t array_words(const struct stmt *s)
{
	uint64_t words = 0;

	vec_each(e, &s->exprs)
		expr_walk(e, count_arrays, &words);
	return words;
}

static uint64_t stmt_words(const struct stmt *s)
{
	uint64_t most = 0;

	vec_each(e, &s->exprs)
		most = larger(most, waiting_words(e));
	vec_each(inner, &s->body)
		most = larger(most, stmt_words(inner));
	return most + array_words(s) +
	       (s->kind == STMT_FOREACH ? WALK_WORDS + s->loop->slice_count : 0);
}

uint64_t large_frame_bytes(const struct scope *scope, const struct stmt *body,
			   const struct effects *effects)
{
	uint64_t words = body ? stmt_words(body) : 0;

	vec_each(v, &scope->variables)
		words += v->reads || v->writes;
	vec_each(lock, &effects->locks)
		words += lock.keys ? 1 + lock.global->arity : 0;
	return words > SMALL_FRAME_WORDS ? words * sizeof(s64) : 0;
}

/* C often declares `char text[MAXSTRINGLEN]`, which is a large part of the kernel's stack. */
uint64_t embedded_stack_bytes(const struct unit *u, const struct function *f)
{
	const char *at = f->decl->embedded ? f->decl->embedded->text : "";
	uint64_t bytes = 0;

	while ((at = strchr(at, '['))) {
		char next = '-';

		at++;
		sscanf(arena_strndup(u->arena, at, strnlen(at, 32)), " MAXSTRINGLEN %c", &next);
		bytes += next == '-' ? 0 : u->limits.string_size;
	}
	return bytes;
}

void need_stack(struct lowerer *l, uint64_t bytes, struct span span)
{
	DO(l, need_stack, ir_number((int64_t)bytes));
	check_errors(l, span);
}
