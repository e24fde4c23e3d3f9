/* Statements, with the budget and the taking of locks. */
#include "runtime/include/stp_checks.h"
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

void check_budget(struct lowerer *l, struct span span, int64_t units)
{
	fail_unless(l, DO(l, afford, ir_number(units)), span);
}

/* Where the code is bounded by the limit anyway, the next loop's check is soon enough. */
static void charge(struct lowerer *l, struct span span, int64_t statements)
{
	if (statements && l->r.checks_every_count)
		check_budget(l, span, statements * STP_STATEMENT);
	else if (statements && l->r.counts_statements)
		DO(l, charge, ir_number(statements * STP_STATEMENT));
}

static void charge_turn(struct lowerer *l, const struct stmt *loop)
{
	check_budget(l, loop->span, stmt_is_charged(loop) ? STP_STATEMENT : 1);
	if (l->r.handler && l->r.handler->provider->phase != PHASE_ALONE)
		return;
	struct nesting branch = open_if(l, DO_BARE(l, may_sleep), IR_UNLIKELY);

	DO_BARE(l, breathe);
	check_errors(l, loop->span);
	close_nesting(l, branch);
}

/* Whether evaluating e could change a string that an earlier part of it points at. */
static bool disturbs_strings(const struct expr *e, bool is_last_step)
{
	if (expr_modifies(e)) {
		const struct global *global = lvalue_name(kid(e, 0))->variable->global;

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

static struct expr *prepare(struct lowerer *l, const struct stmt *s)
{
	struct expr *e = s->exprs.items[0];

	if (l->r.holds_locks < STAGE_ALL)
		take_locks(l, expr_needs_locks(l->u, e));
	l->r.strings_may_change = disturbs_strings(e, s->kind == STMT_EXPR) ||
				  (s->kind == STMT_DELETE && expr_has_wildcard(e));
	return e;
}

static struct ir_operand condition_of(struct lowerer *l, const struct stmt *s)
{
	uint64_t slots = l->r.slots;
	struct ir_operand condition = value_of(l, prepare(l, s));

	l->r.slots = slots;
	return condition;
}

static void run_if(struct lowerer *l, const struct stmt *s)
{
	struct nesting branch = open_if(l, condition_of(l, s), IR_EVEN);
	enum lock_stage held = l->r.holds_locks;

	vec_each(side, &s->body) {
		if (side_index)
			open_else(l, branch);
		run_stmts(l, side);
		l->r.holds_locks = held;
	}
	close_nesting(l, branch);
}

void run_turn(struct lowerer *l, const struct stmt *loop, struct stmt *body, struct ir_label *end)
{
	struct ir_label *on_continue = l->r.on_continue, *on_break = l->r.on_break;

	charge_turn(l, loop);
	l->r.on_continue = new_label(l, "again");
	l->r.on_break = end;
	run_stmts(l, body);
	put_label(l, l->r.on_continue);
	l->r.on_continue = on_continue;
	l->r.on_break = on_break;
}

static void run_stmt(struct lowerer *l, struct stmt *s);

static void run_loop(struct lowerer *l, const struct stmt *s)
{
	struct ir_label *end = new_label(l, "end");

	run_stmt(l, s->body.items[0]);
	struct nesting loop = open_loop(l);

	jump_unless(l, condition_of(l, s), IR_EVEN, end);
	run_turn(l, s, s->body.items[2], end);
	run_stmt(l, s->body.items[1]);
	close_nesting(l, loop);
	put_label(l, end);
}

/* A message may be longer than a string, and only as the script runs is its origin known. */
static void keep_message(struct lowerer *l, const struct expr *variable, struct ir_operand message)
{
	struct ir_operand room = take_room(l, 1);

	if (variable->origin == STP_MARKED) {
		struct ir_operand origin = DO_BARE(l, error_origin);

		message = DO(l, marked_copy, room, message, origin);
	} else {
		message = DO(l, take, room, message);
	}
	set_variable(l, variable, message, variable->origin);
}

static void run_try(struct lowerer *l, const struct stmt *s)
{
	struct ir_label *outer = l->r.on_error;
	bool was_in_try = l->r.in_try;

	l->r.on_error = new_label(l, "caught");
	l->r.in_try = true;
	run_stmts(l, s->body.items[0]);
	put_label(l, l->r.on_error);
	l->r.on_error = outer;
	l->r.in_try = was_in_try;
	jump_unless(l, DO_BARE(l, can_catch), IR_LIKELY, outer);
	struct nesting branch = open_if(l, DO_BARE(l, has_failed), IR_EVEN);
	struct ir_operand message = DO_BARE(l, catch);

	if (s->exprs.count)
		keep_message(l, s->exprs.items[0], message);
	run_stmts(l, s->body.items[1]);
	close_nesting(l, branch);
}

static void leave_routine(struct lowerer *l)
{
	for (uint32_t depth = l->r.open_walks; depth-- > 0;)
		DO(l, walk_end, ir_read(l->r.walks.items[depth]));
	jump_to(l, l->r.done);
}

/* It must outlive the function's part of the frame, so it goes in the room that the caller gave. */
static struct ir_operand string_to_return(struct lowerer *l, const struct expr *e)
{
	struct ir_operand out = ir_read(l->r.routine->registers.items[0]);
	struct ir_operand value = value_into(l, e, out);
	bool lasts = e->kind == EXPR_STRING || e->kind == EXPR_CALL || e->kind == EXPR_RUNTIME ||
		     e->kind == EXPR_PRINT || e->kind == EXPR_BINARY || e->gains_marks;

	return lasts ? value : copy_string(l, out, e->origin, value, e->origin);
}

static void run_return(struct lowerer *l, const struct stmt *s)
{
	const struct expr *e = s->exprs.count ? prepare(l, s) : NULL;

	if (e) {
		struct ir_operand value =
			e->type == TYPE_STRING ? string_to_return(l, e) : value_of(l, e);

		if (l->r.routine->result)
			set_register(l, l->r.routine->result, value);
	}
	leave_routine(l);
}

static void run_for_effect(struct lowerer *l, const struct expr *e)
{
	if (expr_modifies(e))
		modify_lvalue(l, e, false);
	else if (e->kind != EXPR_VARIABLE && !(e->kind == EXPR_INDEX && e->type == TYPE_STATISTIC))
		value_of(l, e);
}

static void run_stmt(struct lowerer *l, struct stmt *s)
{
	uint64_t slots = l->r.slots;

	/* Control can come round again within these, so their locks are taken before them. */
	if ((s->kind == STMT_LOOP || s->kind == STMT_FOREACH || s->kind == STMT_TRY) &&
	    l->r.holds_locks < STAGE_ALL)
		take_locks(l, stmt_needs_locks(l->u, s));
	switch (s->kind) {
	case STMT_BLOCK:
		run_stmts(l, s);
		break;
	case STMT_EXPR:
		run_for_effect(l, prepare(l, s));
		break;
	case STMT_IF:
		run_if(l, s);
		break;
	case STMT_LOOP:
		run_loop(l, s);
		break;
	case STMT_FOREACH:
		run_foreach(l, s);
		break;
	case STMT_TRY:
		run_try(l, s);
		break;
	case STMT_DELETE:
		delete_lvalue(l, prepare(l, s));
		break;
	case STMT_RETURN:
		run_return(l, s);
		break;
	case STMT_NEXT:
		if (l->r.function)
			DO_BARE(l, pass);
		leave_routine(l);
		break;
	case STMT_BREAK:
		jump_to(l, l->r.on_break);
		break;
	case STMT_CONTINUE:
		jump_to(l, l->r.on_continue);
		break;
	}
	l->r.slots = slots;
}

static bool runs_straight_on(const struct stmt *s)
{
	return s->kind == STMT_EXPR || s->kind == STMT_DELETE;
}

/* A run of statements that all happen is charged at once, unless the limit may fall inside it. */
void run_stmts(struct lowerer *l, struct stmt *s)
{
	struct stmt **all = s->kind == STMT_BLOCK ? s->body.items : &s;
	uint32_t count = s->kind == STMT_BLOCK ? s->body.count : 1;
	uint32_t longest = l->r.checks_every_count ? 1 + l->u->limits.actions / 64 : count;

	for (uint32_t start = 0, end = 0; start < count;) {
		int64_t statements = 0;

		do
			statements += stmt_is_charged(all[end]);
		while (runs_straight_on(all[end++]) && end < count && end - start < longest);
		charge(l, all[start]->span, statements);
		while (start < end)
			run_stmt(l, all[start++]);
	}
}
