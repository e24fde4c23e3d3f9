#include "translator/analysis/keys.h"

#include "translator/analysis/effects.h"
#include "translator/names/uses.h"

/* A key is followed into functions that only return a value, as far as this. */
enum {
	DEEPEST_CALLS = 3
};

/* Where an expression stands.  With no body and no parameters, none of its variables is steady. */
struct setting {
	struct early_writes *writes;
	const struct stmt *body;
	bool has_steady_parameters;
};

static void count_write(struct use_walk *walk, struct expr *name, const struct expr *keys,
			unsigned use)
{
	const struct setting *at = walk->data;
	struct early_writes *writes = &at->writes[name->variable->id];

	(void)keys;
	if (!(use & USE_CHANGE))
		return;
	writes->count = writes->body == at->body ? writes->count + 1 : 1;
	writes->body = at->body;
}

/* Returns false at the first statement that can take the locks. */
static bool count_until_locked(struct use_walk *walk, struct stmt *s)
{
	if (s->kind != STMT_BLOCK && s->kind != STMT_IF) {
		if (stmt_needs_locks(walk->u, s))
			return false;
		uses_of_stmt(walk, s);
		return true;
	}
	vec_each(e, &s->exprs)
		if (expr_needs_locks(walk->u, e))
			return false;
	uses_of_head(walk, s);
	vec_each(inner, &s->body)
		if (!count_until_locked(walk, inner))
			return false;
	return true;
}

void count_early_writes(struct unit *u, struct early_writes *writes, struct stmt *body)
{
	struct setting at = { .writes = writes, .body = body };

	count_until_locked(&(struct use_walk){ count_write, u, &at }, body);
}

static bool is_steady(const struct setting *at, const struct expr *e);

static bool is_steady_operation(const struct runtime_operation *runtime)
{
	return (runtime->marks & (MARK_PURE | MARK_STABLE | MARK_FAILS)) ==
	       (MARK_PURE | MARK_STABLE);
}

static bool is_steady_function(const struct function *f)
{
	const struct stmt *s = f->body;

	if (f->decl->runtime)
		return is_steady_operation(f->decl->runtime);
	if (!s || f->effects->unbounded || f->effects->height > DEEPEST_CALLS)
		return false;
	while (s->kind == STMT_BLOCK && s->body.count == 1)
		s = s->body.items[0];
	return s->kind == STMT_RETURN && s->exprs.count &&
	       is_steady(&(struct setting){ .has_steady_parameters = true }, s->exprs.items[0]);
}

static bool is_steady_variable(const struct setting *at, const struct variable *v)
{
	if (!at->body)
		return at->has_steady_parameters && v->storage == STORAGE_PARAMETER;
	if (v->global)
		return v->global->sharing == SHARING_CONSTANT;
	if (v->storage == STORAGE_SAVED)
		return v->writes == 1;
	return at->writes[v->id].body == at->body && at->writes[v->id].count == v->writes;
}

/* Without regard to its operands.  It must have no effect, and never fail. */
static bool is_steady_node(const struct setting *at, const struct expr *e)
{
	if (e->kind == EXPR_VARIABLE)
		return is_steady_variable(at, e->variable);
	if (e->kind == EXPR_CALL)
		return e->callees && is_steady_function(e->callees->functions.items[0]);
	if (e->kind == EXPR_RUNTIME)
		return is_steady_operation(e->runtime);
	if (e->kind == EXPR_BINARY)
		return e->op != OP_CONCAT && e->op != OP_DIVIDE && e->op != OP_REMAINDER &&
		       e->op != OP_MATCH && e->op != OP_NOT_MATCH;
	return e->kind == EXPR_NUMBER || e->kind == EXPR_STRING || e->kind == EXPR_CONSTANT ||
	       e->kind == EXPR_UNARY || e->kind == EXPR_TERNARY;
}

static bool is_steady(const struct setting *at, const struct expr *e)
{
	/* Another thread can rename this one, so execname() may differ if it is asked twice. */
	if (!at->body && e->type == TYPE_STRING && e->kind != EXPR_STRING)
		return false;
	if (!is_steady_node(at, e))
		return false;
	vec_each(child, &e->kids)
		if (!is_steady(at, child))
			return false;
	return true;
}

const struct expr *first_late_key(const struct early_writes *writes, const struct stmt *body,
				  const struct expr *keys)
{
	struct setting at = { .writes = (struct early_writes *)writes, .body = body };

	for (uint32_t i = 1; i < keys->kids.count; i++)
		if (!is_steady(&at, kid(keys, i)))
			return kid(keys, i);
	return NULL;
}

bool keys_hold_throughout(const struct expr *keys)
{
	return keys && !first_late_key(NULL, NULL, keys);
}

bool same_keys(const struct expr *a, const struct expr *b)
{
	for (uint32_t i = 1; a && b && i < a->kids.count; i++)
		if (!same_expr(kid(a, i), kid(b, i)))
			return false;
	return a && b;
}
