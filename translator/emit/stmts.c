/* Statements, with the budget and the taking of locks. */
#include "runtime/include/stp_checks.h"
#include "translator/emit/emit.h"
#include "translator/passes/uses.h"

#include <inttypes.h>

void emit_budget_check(struct emitter *em, struct span span, int64_t units)
{
	emit_raise_if(em, span,
		      textf(em, "(c->budget -= %" PRId64 ") < 0 && stp_over_budget(c)", units),
		      NULL);
}

/* Where the code is bounded by the limit anyway, the next loop's check is soon enough. */
static void charge(struct emitter *em, struct span span, int64_t statements)
{
	if (statements && em->r.checks_every_count)
		emit_budget_check(em, span, statements * STP_STATEMENT);
	else if (statements && em->r.counts_statements)
		emit(em, "c->budget -= %" PRId64 ";", statements * STP_STATEMENT);
}

static void charge_turn(struct emitter *em, const struct stmt *loop)
{
	emit_budget_check(em, loop->span, stmt_is_charged(loop) ? STP_STATEMENT : 1);
	if (em->r.handler && em->r.handler->provider->phase != PHASE_ALONE)
		return;
	emit_open(em, "if (stp_unlikely(c->may_sleep))");
	emit(em, "stp_breathe(c);");
	emit_check(em, loop->span);
	emit_close(em, "");
}

/* Whether evaluating e could change a string that an earlier part of it points at. */
static bool disturbs_strings(const struct expr *e, bool is_last_step)
{
	if (expr_modifies(e)) {
		const struct global *global = place_name(kid(e, 0))->variable->global;

		if ((global && global->decl->wraps) || (!is_last_step && e->type == TYPE_STRING))
			return true;
	}
	if (e->kind == EXPR_CALL)
		vec_each(f, &e->callees->functions)
			if (f->effects->writes_globals)
				return true;
	vec_each(child, &e->kids)
		if (disturbs_strings(child, false))
			return true;
	return e->kind == EXPR_EMBEDDED;
}

static struct expr *prepare(struct emitter *em, const struct stmt *s)
{
	struct expr *e = s->exprs.items[0];

	if (!em->r.holds_locks && expr_needs_locks(em->u, e))
		emit_take_locks(em);
	em->r.strings_may_change = disturbs_strings(e, s->kind == STMT_EXPR) ||
				   (s->kind == STMT_DELETE && expr_has_wildcard(e));
	return e;
}

static const char *emit_condition(struct emitter *em, const struct stmt *s)
{
	uint64_t slots = em->r.slots;
	const char *condition = emit_expr(em, prepare(em, s));

	em->r.slots = slots;
	return condition;
}

static void emit_if(struct emitter *em, const struct stmt *s)
{
	emit_open(em, "if (%s)", emit_condition(em, s));
	bool held = em->r.holds_locks;

	vec_each(branch, &s->body) {
		if (branch_index)
			emit_else(em);
		emit_stmts(em, branch);
		em->r.holds_locks = held;
	}
	emit_close(em, "");
}

static void emit_turn(struct emitter *em, struct stmt *body)
{
	const char *outer = em->r.on_continue;

	em->r.on_continue = new_name(em, "again");
	emit_open(em, "%s", "/* each turn */");
	emit_stmts(em, body);
	emit_close(em, "");
	emit(em, "%s: __attribute__((__unused__));", em->r.on_continue);
	em->r.on_continue = outer;
}

static void emit_stmt(struct emitter *em, struct stmt *s);

static void emit_loop(struct emitter *em, const struct stmt *s)
{
	emit_stmt(em, s->body.items[0]);
	emit_open(em, "for (;;)");
	emit(em, "if (!%s) break;", emit_condition(em, s));
	charge_turn(em, s);
	emit_turn(em, s->body.items[2]);
	emit_stmt(em, s->body.items[1]);
	emit_close(em, "");
}

static void open_histogram_loop(struct emitter *em, const struct stmt *s, const char *limit)
{
	const struct expr *place = kid(s->exprs.items[0], 0);
	const char *layout = layout_of(em, place);
	const char *stat = new_name(em, "stat");
	const char *bucket = new_name(em, "bucket");

	emit(em, "const s64 *%s = %s;", stat, emit_statistic(em, place));
	emit_raise_if(em, s->exprs.items[0]->span,
		      textf(em, "!stp_stat_require(c, %s, %s, \"a histogram\")", stat, layout),
		      NULL);
	emit_open(em, "for (s64 %s = 0; %s%s < (%s)->shape.buckets; %s++)", bucket, limit, bucket,
		  layout, bucket);
	emit_set_variable(em, foreach_key(s, 0), bucket, STP_OWN);
	if (foreach_value(s))
		emit_set_variable(em, foreach_value(s),
				  textf(em, "%s[(%s)->histogram + %s]", stat, layout, bucket),
				  STP_OWN);
}

static void open_array_loop(struct emitter *em, const struct stmt *s, const char *limit,
			    const char *most)
{
	static const int directions[] = { [SORT_ASCENDING] = 1, [SORT_DESCENDING] = -1 };
	const struct foreach *loop = s->loop;
	const struct global *global = s->exprs.items[0]->variable->global;
	const char *g = global_name(em, global);
	const char *slice = emit_slice(em, s->exprs.items + 1 + loop->key_count, loop->slice_count);
	const char *walk = new_name(em, "walk");
	const char *row = new_name(em, "row");

	emit(em, "struct stp_walk %s __attribute__((__cleanup__(stp_walk_end))) =", walk);
	emit(em, "\tstp_walk_start(c, &%s, %s, (struct stp_order){ %d, %u, %s, %s });", g, slice,
	     directions[loop->order], loop->sort_key, c_extractor(loop->sort_extractor),
	     most ? textf(em, "stp_most_rows(%s)", most) : "~0U");
	emit_check(em, s->span);
	emit_open(em, "for (struct %s_row *%s; %s(%s = (void *)stp_walk_next(c, &%s));)", g, row,
		  limit, row, walk);
	for (uint32_t i = 0; i < loop->key_count; i++)
		emit_set_variable(em, foreach_key(s, i), textf(em, "%s->k%u", row, i),
				  global->keys[i].origin);
	if (foreach_value(s))
		emit_set_variable(em, foreach_value(s), textf(em, "%s->value", row),
				  global->variable.value.origin);
}

static void emit_foreach(struct emitter *em, const struct stmt *s)
{
	const char *most = NULL;

	emit_open(em, "%s", "/* foreach */");
	em->r.strings_may_change = true; /* a slice's keys must last through the loop */
	if (foreach_limit(s))
		most = emit_temporary(em, TYPE_LONG, "%s", emit_expr(em, foreach_limit(s)));
	const char *limit = most ? textf(em, "%s-- > 0 && ", most) : "";

	if (expr_is_histogram(s->exprs.items[0]))
		open_histogram_loop(em, s, limit);
	else
		open_array_loop(em, s, limit, most);
	charge_turn(em, s);
	emit_turn(em, s->body.items[0]);
	emit_close(em, "");
	if (s->loop->slice_count)
		emit_check(em, s->span);
	emit_close(em, "");
}

/* A message may be longer than a string, and only as the script runs is its origin known. */
static void emit_message(struct emitter *em, const struct expr *variable)
{
	const char *format = variable->origin == STP_MARKED
				     ? "stp_marked_copy(%s, stp_catch(c), c->error_origin)"
				     : "stp_string_take(%s, stp_catch(c))";

	emit_set_variable(em, variable, textf(em, format, take_slots(em, 1)), variable->origin);
}

static void emit_try(struct emitter *em, const struct stmt *s)
{
	struct routine_state outer = em->r;
	const char *caught = new_name(em, "caught");

	em->r.on_error = caught;
	em->r.in_try = true;
	emit_open(em, "%s", "/* try */");
	emit_stmts(em, s->body.items[0]);
	emit_close(em, "");
	em->r.on_error = outer.on_error;
	em->r.in_try = outer.in_try;
	emit(em, "%s: __attribute__((__unused__));", caught);
	emit(em, "if (stp_unlikely(!stp_can_catch(c))) goto %s;", outer.on_error);
	emit_open(em, "if (c->failed)");
	if (s->exprs.count)
		emit_message(em, s->exprs.items[0]);
	else
		emit(em, "stp_catch(c);");
	emit_stmts(em, s->body.items[1]);
	emit_close(em, "");
}

static void emit_return(struct emitter *em, const struct stmt *s)
{
	const struct expr *e = s->exprs.count ? prepare(em, s) : NULL;

	if (e && e->type == TYPE_STRING && (e->kind != EXPR_STRING || e->gains_marks)) {
		const char *value = emit_expr_into(em, e, "out");
		bool is_built = e->kind == EXPR_CALL || e->kind == EXPR_RUNTIME ||
				e->kind == EXPR_PRINT || e->kind == EXPR_BINARY || e->gains_marks;

		emit(em, "result = %s;",
		     is_built ? value : c_copy(em, "out", e->origin, value, e->origin));
	} else if (e) {
		emit(em, "result = %s;", emit_expr(em, e));
	}
	emit(em, "goto done;");
}

static void emit_effect(struct emitter *em, const struct expr *e)
{
	if (expr_modifies(e))
		emit_modify(em, e, false);
	else if (e->kind != EXPR_VARIABLE && !(e->kind == EXPR_INDEX && e->type == TYPE_STATISTIC))
		emit_expr(em, e);
}

static void emit_stmt(struct emitter *em, struct stmt *s)
{
	uint64_t slots = em->r.slots;
	bool has_arrays = array_words(s) > 0;

	/* The compiler reuses an array's stack only once its block has ended. */
	if (has_arrays)
		emit_open(em, "%s", "/* one statement */");
	/* Control can come round again within these, so their locks are taken before them. */
	if ((s->kind == STMT_LOOP || s->kind == STMT_FOREACH || s->kind == STMT_TRY) &&
	    !em->r.holds_locks && stmt_needs_locks(em->u, s))
		emit_take_locks(em);
	switch (s->kind) {
	case STMT_BLOCK:
		emit_stmts(em, s);
		break;
	case STMT_EXPR:
		emit_effect(em, prepare(em, s));
		break;
	case STMT_IF:
		emit_if(em, s);
		break;
	case STMT_LOOP:
		emit_loop(em, s);
		break;
	case STMT_FOREACH:
		emit_foreach(em, s);
		break;
	case STMT_TRY:
		emit_try(em, s);
		break;
	case STMT_DELETE:
		emit_delete(em, prepare(em, s));
		break;
	case STMT_RETURN:
		emit_return(em, s);
		break;
	case STMT_NEXT:
		emit(em, "%sgoto done;", em->r.function ? "*passed = 1; " : "");
		break;
	case STMT_BREAK:
		emit(em, "break;");
		break;
	case STMT_CONTINUE:
		emit(em, "goto %s;", em->r.on_continue);
		break;
	}
	if (has_arrays)
		emit_close(em, "");
	em->r.slots = slots;
}

static bool runs_straight_on(const struct stmt *s)
{
	return s->kind == STMT_EXPR || s->kind == STMT_DELETE;
}

/* A run of statements that all happen is charged at once, unless the limit may fall inside it. */
void emit_stmts(struct emitter *em, struct stmt *s)
{
	struct stmt **all = s->kind == STMT_BLOCK ? s->body.items : &s;
	uint32_t count = s->kind == STMT_BLOCK ? s->body.count : 1;
	uint32_t longest = em->r.checks_every_count ? 1 + em->u->limits.actions / 64 : count;

	for (uint32_t start = 0, end = 0; start < count;) {
		int64_t statements = 0;

		do
			statements += stmt_is_charged(all[end]);
		while (runs_straight_on(all[end++]) && end < count && end - start < longest);
		charge(em, all[start]->span, statements);
		while (start < end)
			emit_stmt(em, all[start++]);
	}
}
