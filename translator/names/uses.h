/* How code uses variables. */
#ifndef NAMES_USES_H
#define NAMES_USES_H

#include "translator/unit/unit.h"

enum use {
	USE_READ = 1 << 0,  /* its value goes somewhere other than back into itself */
	USE_WRITE = 1 << 1, /* in any way but by adding */
	USE_ADD = 1 << 2,   /* <<<, or ++, --, += or -= as a statement */
	USE_WHOLE = 1 << 3, /* of an array, with no single key */
	USE_SORT = 1 << 4,
	USE_CLEAR = 1 << 5, /* `delete` with no keys */

	USE_CHANGE = USE_WRITE | USE_ADD | USE_CLEAR,
};

struct use_walk {
	/* `keys` is the EXPR_INDEX or EXPR_IN that has them, or NULL. */
	void (*visit)(struct use_walk *walk, struct expr *name, const struct expr *keys,
		      unsigned use);
	struct unit *u;
	void *data;
};

void uses_of_expr(struct use_walk *walk, struct expr *e, bool value_wanted);
void uses_of_stmt(struct use_walk *walk, struct stmt *s);

/* Only those of its own expressions, not of the statements inside it. */
void uses_of_head(struct use_walk *walk, struct stmt *s);

/* The globals that embedded C names in "pragma:read:NAME" and "pragma:write:NAME". */
void uses_of_embedded(struct use_walk *walk, const struct expr *code);

bool expr_modifies(const struct expr *e); /* an assignment, ++ or -- */
bool expr_only_adds(const struct expr *e, bool value_wanted);
bool expr_has_wildcard(const struct expr *e);

/* The EXPR_VARIABLE under an index or a histogram; NULL if there is none. */
struct expr *lvalue_name(struct expr *lvalue);

/* Whether embedded C has a comment such as the word "pure" alone. */
bool embedded_has_mark(const struct expr *code, const char *mark);

#endif
