/* In: types are known.  Out: each expression and each lvalue that holds a value has an origin, by
 * which the loader escapes traced text and leaves the script's own control bytes alone.
 *
 * Values flow along the edges of a graph.  A string is marked (see stp_marks.h) only if both kinds
 * of byte can reach it and it can reach the output, so most scripts pay nothing as they run. */
#include "common/text/quote.h"
#include "translator/analysis/analysis.h"
#include "translator/expand/expand.h"
#include "translator/names/uses.h"

#include <string.h>

enum content {
	HAS_TRACED = 1 << 0,
	HAS_CONTROLS = 1 << 1, /* of the script's own */
	HAS_BOTH = HAS_TRACED | HAS_CONTROLS,
};

typedef VEC(struct flow *) flow_list;

struct flow {
	unsigned content;
	bool can_be_marked, is_shown;
	flow_list to, from;
	struct flow *same; /* another that stands for this one */
};

struct label {
	enum stp_origin *origin;
	struct flow *flow;
};

/* A value that is stored as it is, and so must be marked first if its holder is. */
struct store {
	struct expr *value;
	struct flow *holder;
};

struct graph {
	struct unit *u;
	const struct routine *routine;
	flow_list flows;
	VEC(struct label) labels;
	VEC(struct store) stores;
	struct table kept; /* what each part of the runtime keeps from one call for another */
};

static struct flow *new_flow(struct graph *g, unsigned content, bool can_be_marked)
{
	struct flow *flow = arena_new(g->u->arena, struct flow);

	*flow = (struct flow){ .content = content, .can_be_marked = can_be_marked };
	vec_push(g->u->arena, &g->flows, flow);
	return flow;
}

static struct flow *root_of(struct flow *flow)
{
	while (flow->same)
		flow = flow->same;
	return flow;
}

static struct flow *holder(struct graph *g, struct typing *t)
{
	if (!t->flow) {
		t->flow = new_flow(g, 0, t->type == TYPE_STRING);
		vec_push(g->u->arena, &g->labels, ((struct label){ &t->origin, t->flow }));
	}
	return root_of(t->flow);
}

static struct flow *kept_by(struct graph *g, const char *part)
{
	if (!table_get(&g->kept, part))
		table_put(g->u->arena, &g->kept, part, new_flow(g, 0, false));
	return table_get(&g->kept, part);
}

static void connect(struct graph *g, struct flow *from, struct flow *to)
{
	vec_push(g->u->arena, &from->to, to);
	vec_push(g->u->arena, &to->from, from);
}

static unsigned content_of(const char *text)
{
	return quote_is_harmless(text, strlen(text)) ? 0 : HAS_CONTROLS;
}

static struct flow *follow(struct graph *g, struct expr *e);

static void store(struct graph *g, struct expr *value, struct flow *from, struct flow *to)
{
	connect(g, from, to);
	if (value->type == TYPE_STRING && value->kind != EXPR_WILDCARD)
		vec_push(g->u->arena, &g->stores, ((struct store){ value, to }));
}

/* A row keeps the marks of the key that made it. */
static struct flow *follow_element(struct graph *g, struct expr *e)
{
	struct global *global = kid(e, 0)->variable->global;

	for (uint32_t i = 1; i < e->kids.count; i++)
		store(g, kid(e, i), follow(g, kid(e, i)), holder(g, &global->keys[i - 1]));
	struct flow *value = follow(g, kid(e, 0));

	return e->kind == EXPR_IN ? new_flow(g, 0, false) : value;
}

static struct flow *follow_kids(struct graph *g, struct expr *e)
{
	struct flow *flow = new_flow(g, 0, e->type == TYPE_STRING);

	vec_each(child, &e->kids)
		connect(g, follow(g, child), flow);
	return flow;
}

static struct flow *follow_assignment(struct graph *g, struct expr *e)
{
	struct flow *lvalue = follow(g, kid(e, 0)), *value = follow(g, kid(e, 1));

	if (e->op != OP_NONE) {
		connect(g, value, lvalue);
		return lvalue;
	}
	store(g, kid(e, 1), value, lvalue);
	return value;
}

static struct flow *follow_choice(struct graph *g, struct expr *e)
{
	struct flow *flow = new_flow(g, 0, e->type == TYPE_STRING);

	follow(g, kid(e, 0));
	for (uint32_t i = 1; i <= 2; i++)
		store(g, kid(e, i), follow(g, kid(e, i)), flow);
	return flow;
}

static void apply_runtime(struct graph *g, const struct runtime_operation *runtime,
			  const struct expr *call, const flow_list *arguments, struct flow *result)
{
	bool copies = runtime->marks & MARK_COPIES, has_origins = runtime_takes_origins(runtime);

	result->can_be_marked &= has_origins;
	if (runtime->marks & MARK_OWN)
		result->content |= HAS_CONTROLS;
	if (!copies && (has_origins || !(runtime->marks & MARK_OWN)))
		result->content |= HAS_TRACED;
	vec_each(argument, arguments) {
		if (kid(call, argument_index)->type != TYPE_STRING)
			continue;
		if (has_origins && call->type != TYPE_STRING)
			argument->is_shown = true;
		else if (copies || (has_origins && !(runtime->marks & MARK_OWN)))
			connect(g, argument, result);
	}
	vec_each(part, &runtime->parts) {
		if (!copies)
			break;
		connect(g, result, kept_by(g, part));
		connect(g, kept_by(g, part), result);
	}
}

static struct flow *follow_call(struct graph *g, struct expr *e)
{
	struct function *first = e->kind == EXPR_CALL ? e->callees->functions.items[0] : NULL;
	bool is_lone = !first || (e->callees->functions.count == 1 && first->decl->runtime);
	struct flow *result =
		is_lone ? new_flow(g, 0, e->type == TYPE_STRING) : holder(g, &first->result);
	flow_list arguments = { 0 };

	vec_each(argument, &e->kids)
		vec_push(g->u->arena, &arguments, follow(g, argument));
	if (!first) {
		apply_runtime(g, e->runtime, e, &arguments, result);
		return result;
	}
	vec_each(f, &e->callees->functions) {
		if (f->decl->runtime)
			apply_runtime(g, f->decl->runtime, e, &arguments, result);
		for (uint32_t i = 0; f->body && i < arguments.count; i++)
			store(g, kid(e, i), arguments.items[i],
			      holder(g, &f->scope.variables.items[i]->value));
	}
	return result;
}

static struct flow *follow_print(struct graph *g, struct expr *e)
{
	const char *format = e->print->format;
	format_arguments arguments = { 0 };

	if (e->print->event || !format) {
		follow_kids(g, e);
		return new_flow(g, HAS_CONTROLS, false);
	}
	struct flow *flow = new_flow(g, content_of(format), true);

	flow->is_shown = !e->print->to_string;
	format_read(g->u, e, &arguments);
	vec_each(argument, &arguments) {
		struct flow *value = follow(g, kid(e, argument_index));

		if (strchr("scb", argument.conversion))
			connect(g, value, flow);
		if (strchr("cb", argument.conversion))
			flow->content |= HAS_CONTROLS;
		if (argument.conversion == 'm')
			flow->content |= HAS_TRACED;
	}
	return e->print->to_string ? flow : new_flow(g, 0, false);
}

/* Nothing is known of what C makes, and it keeps no marks. */
static void give_to_c(struct flow *flow)
{
	flow->content |= HAS_TRACED;
	flow->can_be_marked = false;
}

static void note_c_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		       unsigned use)
{
	struct global *global = name->variable->global;

	(void)keys;
	if (!(use & USE_WRITE))
		return;
	give_to_c(holder(walk->data, &global->variable.value));
	for (uint32_t i = 0; i < global->arity; i++)
		give_to_c(holder(walk->data, &global->keys[i]));
}

static struct flow *follow_constant(struct graph *g, const struct expr *e)
{
	unsigned content = 0;

	if (g->routine->handler && e->type == TYPE_STRING)
		vec_each(site, &g->routine->handler->sites)
			content |= content_of(site->constants.items[e->number]->text);
	return new_flow(g, content, false);
}

static struct flow *flow_of(struct graph *g, struct expr *e)
{
	switch (e->kind) {
	case EXPR_STRING:
		return new_flow(g, content_of(e->text), false);
	case EXPR_CONSTANT:
		return follow_constant(g, e);
	case EXPR_VARIABLE:
		return holder(g, &e->variable->value);
	case EXPR_INDEX:
	case EXPR_IN:
		if (expr_is_histogram(kid(e, 0)))
			break;
		return follow_element(g, e);
	case EXPR_ASSIGN:
		return follow_assignment(g, e);
	case EXPR_TERNARY:
		return follow_choice(g, e);
	case EXPR_CALL:
	case EXPR_RUNTIME:
		return follow_call(g, e);
	case EXPR_PRINT:
		return follow_print(g, e);
	case EXPR_EMBEDDED:
		uses_of_embedded(&(struct use_walk){ note_c_use, g->u, g }, e);
		return new_flow(g, HAS_TRACED, false);
	default:
		break;
	}
	struct flow *flow = follow_kids(g, e);

	if (e->op == OP_MATCH || e->op == OP_NOT_MATCH)
		connect(g, flow->from.items[0], kept_by(g, "regex"));
	return flow;
}

static struct flow *follow(struct graph *g, struct expr *e)
{
	struct flow *flow = flow_of(g, e);

	vec_push(g->u->arena, &g->labels, ((struct label){ &e->origin, flow }));
	return flow;
}

static void follow_stmt(struct graph *g, const struct stmt *s)
{
	flow_list flows = { 0 };

	vec_each(e, &s->exprs)
		vec_push(g->u->arena, &flows, follow(g, e));
	if (s->kind == STMT_RETURN && flows.count)
		store(g, s->exprs.items[0], flows.items[0],
		      holder(g, &g->routine->function->result));
	if (s->kind == STMT_TRY && flows.count)
		flows.items[0]->content = HAS_BOTH;
	if (s->kind == STMT_FOREACH && !expr_is_histogram(s->exprs.items[0])) {
		struct global *global = s->exprs.items[0]->variable->global;

		for (uint32_t i = 0; i < s->loop->key_count; i++)
			connect(g, holder(g, &global->keys[i]), follow(g, foreach_key(s, i)));
		if (foreach_value(s))
			connect(g, flows.items[0], follow(g, foreach_value(s)));
	}
	vec_each(inner, &s->body)
		follow_stmt(g, inner);
}

static void unite(struct graph *g, struct typing *a, struct typing *b)
{
	struct flow *kept = holder(g, a), *other = holder(g, b);

	if (other != kept)
		other->same = kept;
}

/* One call may reach any of them, with the same arguments and for the same result. */
static bool unite_overloads(struct expr *e, void *graph)
{
	if (e->kind != EXPR_CALL)
		return true;
	struct function *scripted = NULL;

	vec_each(f, &e->callees->functions) {
		unite(graph, &e->callees->functions.items[0]->result, &f->result);
		if (!f->body)
			continue;
		scripted = scripted ?: f;
		for (uint32_t i = 0; i < e->kids.count; i++)
			unite(graph, &scripted->scope.variables.items[i]->value,
			      &f->scope.variables.items[i]->value);
	}
	return true;
}

static void walk_routine(struct graph *g, const struct routine *routine, bool unites)
{
	struct function *f = routine->function;

	g->routine = routine;
	if (routine->body && unites) {
		stmt_walk(routine->body, unite_overloads, g);
	} else if (routine->body) {
		follow_stmt(g, routine->body);
	} else if (f && f->decl->embedded && !unites) {
		follow(g, f->decl->embedded);
		give_to_c(holder(g, &f->result));
	}
	g->routine = NULL;
}

static void walk_unit(struct graph *g, bool unites)
{
	vec_each(h, &g->u->handlers) {
		walk_routine(g, &(struct routine){ .body = h->entry, .handler = h }, unites);
		walk_routine(g, &(struct routine){ .body = h->body, .handler = h }, unites);
	}
	vec_each(f, &g->u->functions)
		walk_routine(g, &(struct routine){ .body = f->body, .function = f }, unites);
}

/* Content goes forwards, and being shown goes back.  A flow is listed again when it changes. */
static void spread(struct graph *g)
{
	vec_each(flow, &g->flows) {
		vec_each(next, &flow->to) {
			if (flow->content & ~next->content)
				vec_push(g->u->arena, &g->flows, next);
			next->content |= flow->content;
		}
		vec_each(before, &flow->from) {
			if (!flow->is_shown || !flow->can_be_marked || before->is_shown)
				continue;
			before->is_shown = true;
			vec_push(g->u->arena, &g->flows, before);
		}
	}
}

/* With no marks, the script's own control bytes in traced text are escaped along with it. */
static enum stp_origin origin_of(struct flow *flow)
{
	flow = root_of(flow);
	if (!(flow->content & HAS_TRACED))
		return STP_OWN;
	return flow->content == HAS_BOTH && flow->is_shown && flow->can_be_marked ? STP_MARKED
										  : STP_TRACED;
}

void find_origins(struct unit *u)
{
	struct graph g = { .u = u };

	walk_unit(&g, true);
	walk_unit(&g, false);
	vec_each(global, &u->globals) {
		const struct expr *initial = global->decl->initial;
		struct flow *flow = holder(&g, &global->variable.value);

		if (initial && initial->kind == EXPR_STRING)
			flow->content |= content_of(initial->text);
		if (global->is_assigned)
			flow->content |= HAS_CONTROLS;
	}
	spread(&g);
	vec_each(label, &g.labels) {
		*label.origin = origin_of(label.flow);
		u->has_marks |= *label.origin == STP_MARKED;
	}
	vec_each(each, &g.stores)
		each.value->gains_marks =
			origin_of(each.holder) == STP_MARKED && each.value->origin != STP_MARKED;
}

const char *print_origins(struct unit *u, const struct expr *print)
{
	format_arguments arguments = { 0 };
	char *origins = arena_array(u->arena, char, print->kids.count + 1);
	char *next = origins;

	format_read(u, print, &arguments);
	vec_each(argument, &arguments) {
		if (strchr("scb", argument.conversion))
			*next++ = (char)kid(print, argument_index)->origin;
		else if (argument.conversion != '*')
			*next++ = argument.conversion == 'm' ? STP_TRACED : STP_OWN;
	}
	return origins;
}
