#include "translator/names/uses.h"

#include "translator/library/library.h"

#include <ctype.h>
#include <string.h>

bool expr_modifies(const struct expr *e)
{
	return e->kind == EXPR_ASSIGN || e->kind == EXPR_PREFIX || e->kind == EXPR_POSTFIX;
}

bool expr_only_adds(const struct expr *e, bool value_wanted)
{
	return e->op == OP_SAMPLE || (!value_wanted && (e->op == OP_ADD || e->op == OP_SUBTRACT));
}

bool expr_has_wildcard(const struct expr *e)
{
	vec_each(key, &e->kids)
		if (key->kind == EXPR_WILDCARD)
			return true;
	return false;
}

struct expr *lvalue_name(struct expr *lvalue)
{
	while (lvalue->kind == EXPR_INDEX || lvalue->kind == EXPR_IN || expr_is_histogram(lvalue))
		lvalue = kid(lvalue, 0);
	return lvalue->kind == EXPR_VARIABLE ? lvalue : NULL;
}

bool embedded_has_mark(const struct expr *code, const char *mark)
{
	AUTO_FREE char *comment = xasprintf("/* %s */", mark);

	return strstr(code->text, comment) != NULL;
}

static void uses_of_pragma(struct use_walk *walk, const struct expr *code, const char *pragma,
			   unsigned use)
{
	for (const char *at = code->text; (at = strstr(at, pragma));) {
		const char *start = at += strlen(pragma);

		while (isalnum((unsigned char)*at) || *at == '_')
			at++;
		struct expr name = { .kind = EXPR_VARIABLE, .span = code->span };

		name.text = arena_strndup(walk->u->arena, start, at - start);
		struct global *global = library_global(walk->u, span_home(code->span), name.text);

		if (!global) {
			diag(walk->u->diag, DIAG_ERROR, code->span,
			     "%s%s names no global; declare it with 'global %s'", pragma, name.text,
			     name.text);
			continue;
		}
		name.variable = &global->variable;
		walk->visit(walk, &name, NULL, use | USE_WHOLE);
	}
}

void uses_of_embedded(struct use_walk *walk, const struct expr *code)
{
	uses_of_pragma(walk, code, "pragma:read:", USE_READ);
	uses_of_pragma(walk, code, "pragma:write:", USE_WRITE);
}

static void uses_of_lvalue(struct use_walk *walk, struct expr *lvalue, unsigned use)
{
	bool has_keys = lvalue->kind == EXPR_INDEX || lvalue->kind == EXPR_IN;

	if (lvalue->kind == EXPR_VARIABLE) {
		walk->visit(walk, lvalue, NULL, use);
	} else if (has_keys && kid(lvalue, 0)->kind == EXPR_VARIABLE) {
		walk->visit(walk, kid(lvalue, 0), lvalue,
			    expr_has_wildcard(lvalue) ? use | USE_WHOLE : use);
		for (uint32_t i = 1; i < lvalue->kids.count; i++)
			uses_of_expr(walk, kid(lvalue, i), true);
	} else {
		vec_each(child, &lvalue->kids)
			uses_of_expr(walk, child, true);
	}
}

void uses_of_expr(struct use_walk *walk, struct expr *e, bool value_wanted)
{
	if (e->kind == EXPR_EMBEDDED) {
		uses_of_embedded(walk, e);
	} else if (expr_modifies(e)) {
		unsigned use = value_wanted && e->op != OP_NONE ? USE_WRITE | USE_READ : USE_WRITE;

		uses_of_lvalue(walk, kid(e, 0), expr_only_adds(e, value_wanted) ? USE_ADD : use);
		if (e->kind == EXPR_ASSIGN)
			uses_of_expr(walk, kid(e, 1), true);
	} else {
		uses_of_lvalue(walk, e, USE_READ);
	}
}

void uses_of_head(struct use_walk *walk, struct stmt *s)
{
	vec_each(e, &s->exprs) {
		bool is_foreach = s->kind == STMT_FOREACH;

		if (is_foreach && e_index == 0)
			uses_of_lvalue(walk, e,
				       USE_READ | USE_WHOLE |
					       (s->loop->order != SORT_NONE ? USE_SORT : 0));
		else if (is_foreach && (e_index <= s->loop->key_count || e == foreach_value(s)))
			uses_of_lvalue(walk, e, USE_WRITE);
		else if (s->kind == STMT_DELETE && e->kind == EXPR_VARIABLE)
			uses_of_lvalue(walk, e, USE_CLEAR | USE_WHOLE);
		else if (s->kind == STMT_DELETE || s->kind == STMT_TRY)
			uses_of_lvalue(walk, e, USE_WRITE);
		else
			uses_of_expr(walk, e, s->kind != STMT_EXPR);
	}
}

void uses_of_stmt(struct use_walk *walk, struct stmt *s)
{
	uses_of_head(walk, s);
	vec_each(inner, &s->body)
		uses_of_stmt(walk, inner);
}
