/* Gives each handler its own copy of the probe's body, with prologues, epilogues and conditions. */
#include "translator/expand/assemble.h"

#include <ctype.h>
#include <string.h>

#include "translator/library/library.h"

/* In all the copies of one probe's code. */
enum {
	MOST_NODES = 5000000
};

struct write_search {
	const char *name;
	bool found;
};

static bool find_write(struct expr *e, void *data)
{
	struct write_search *search = data;

	if (e->kind == EXPR_ASSIGN || e->kind == EXPR_PREFIX || e->kind == EXPR_POSTFIX) {
		const struct expr *place =
			kid(e, 0)->kind == EXPR_INDEX ? kid(kid(e, 0), 0) : kid(e, 0);

		search->found |=
			place->kind == EXPR_VARIABLE && same_text(place->text, search->name);
	}
	return true;
}

static bool answer_probewrite(struct expr *e, void *data)
{
	if (e->kind == EXPR_PROBEWRITE) {
		struct write_search search = { .name = e->text };

		stmt_walk(data, find_write, &search);
		*e = (struct expr){ .kind = EXPR_NUMBER,
				    .type = TYPE_LONG,
				    .span = e->span,
				    .number = search.found };
	}
	return true;
}

struct renaming {
	struct arena *arena;
	struct table locals; /* by the name of the $variable that each stands for */
};

/* Once a tapset has set __dollar_NAME, that is what $NAME means.  An alias can then give the same
 * $variable at points where the kernel has it under another name, or behind another pointer. */
static bool rename_context(struct expr *e, void *data)
{
	static const char prefix[] = "__dollar_";
	struct renaming *r = data;

	if (e->kind == EXPR_ASSIGN && kid(e, 0)->kind == EXPR_VARIABLE &&
	    starts_with(kid(e, 0)->text, prefix) && !span_is_users(e->span)) {
		table_put(r->arena, &r->locals, kid(e, 0)->text + strlen(prefix), kid(e, 0));
		return false;
	}
	const struct expr *local = e->kind == EXPR_CONTEXT ? table_get(&r->locals, e->text) : NULL;

	if (local) {
		e->kind = EXPR_VARIABLE;
		e->text = local->text;
	}
	return true;
}

/* if (!condition) next */
static struct stmt *guard(struct arena *arena, const struct expr *condition)
{
	struct stmt *s = stmt_new(arena, STMT_IF, condition->span);
	struct expr *unmet =
		expr_new(arena, EXPR_UNARY, condition->span, expr_clone(arena, condition), NULL);

	unmet->op = OP_NOT;
	vec_push(arena, &s->exprs, unmet);
	vec_push(arena, &s->body, stmt_new(arena, STMT_NEXT, condition->span));
	return s;
}

static void add_epilogues(struct arena *arena, const struct link *link, struct stmt *body)
{
	if (!link)
		return;
	add_epilogues(arena, link->outer, body);
	if (link->alias && link->alias->epilogue)
		vec_push(arena, &body->body, stmt_clone(arena, link->alias->epilogue));
}

/* Nothing has given a local a value yet.  A name in capitals may be a constant. */
static bool refuse_local(struct expr *e, void *unit)
{
	struct unit *u = unit;

	if (e->kind == EXPR_VARIABLE && islower((unsigned char)e->text[strspn(e->text, "_")]) &&
	    !library_global(u, span_home(e->span), e->text))
		diag(u->diag, DIAG_ERROR, e->span,
		     "'%s' is no global, and a probe's condition comes before any local has a "
		     "value; "
		     "declare it, or test it inside the handler",
		     e->text);
	return true;
}

/* The user's own comes first. */
static void add_conditions(struct unit *u, const struct link *link, struct stmt *body)
{
	if (!link)
		return;
	add_conditions(u, link->outer, body);
	if (!link->condition)
		return;
	struct stmt *test = guard(u->arena, link->condition);

	stmt_walk(test, refuse_local, u);
	vec_push(u->arena, &body->body, test);
}

static struct stmt *assemble(struct unit *u, const struct probe *probe, const struct recipe *recipe)
{
	struct arena *arena = u->arena;
	struct stmt *body = stmt_new(arena, STMT_BLOCK, probe->body->span);
	const struct link *innermost = recipe->link;
	const struct expr *is_on = monitor_switch(u, recipe->handler);

	if (is_on)
		vec_push(arena, &body->body, guard(arena, is_on));
	add_conditions(u, innermost, body);
	if (recipe->filter)
		vec_push(arena, &body->body, guard(arena, recipe->filter));
	if (recipe->prologue)
		vec_push(arena, &body->body, stmt_clone(arena, recipe->prologue));
	for (const struct link *link = innermost; link; link = link->outer) {
		if (link->alias && link->alias->body)
			vec_push(arena, &body->body, stmt_clone(arena, link->alias->body));
		if (link->alias)
			library_use(u, span_home(link->alias->span));
	}
	vec_push(arena, &body->body, stmt_clone(arena, probe->body));
	add_epilogues(arena, innermost, body);
	stmt_walk(body, answer_probewrite, probe->body);
	stmt_walk(body, rename_context, &(struct renaming){ .arena = arena });
	return body;
}

static bool count_node(struct expr *e, void *count)
{
	(void)e;
	return ++*(uint64_t *)count <= MOST_NODES;
}

static void count_nodes(const struct stmt *s, uint64_t *count)
{
	if (!s || ++*count > MOST_NODES)
		return;
	vec_each(e, &s->exprs)
		expr_walk(e, count_node, count);
	vec_each(inner, &s->body)
		count_nodes(inner, count);
}

static bool has_room(struct unit *u, const struct probe *probe, const recipe_list *recipes)
{
	uint64_t count = 0;

	vec_each(recipe, recipes) {
		count_nodes(probe->body, &count);
		for (const struct link *link = recipe.link; link->alias; link = link->outer) {
			count_nodes(link->alias->body, &count);
			count_nodes(link->alias->epilogue, &count);
		}
	}
	if (count > MOST_NODES)
		diag(u->diag, DIAG_ERROR, probe->span,
		     "this probe's code is copied for each of %u points, to more than %d "
		     "statements and operands, which is the limit; move it into a function",
		     recipes->count, MOST_NODES);
	return count <= MOST_NODES;
}

void assemble_handlers(struct unit *u, const struct probe *probe, const recipe_list *recipes,
		       handler_list *out)
{
	if (!has_room(u, probe, recipes))
		return;
	vec_each(recipe, recipes) {
		recipe.handler->body = assemble(u, probe, &recipe);
		vec_push(u->arena, out, recipe.handler);
	}
}
