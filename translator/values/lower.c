/* The walk over a body, in the order that it runs, which turns lvalues into loads and stores. */
#include "common/formats/fields.h"
#include "translator/names/names.h"
#include "translator/values/lvalue.h"

#include <string.h>

bool at_return(const struct lowering *l)
{
	return l->site && (l->site->flags & STP_SITE_RETURN) && !l->at_entry;
}

struct search {
	enum expr_kind kind;
	bool found;
};

static bool look_for(struct expr *e, void *data)
{
	struct search *search = data;

	search->found |= e->kind == search->kind;
	return !search->found;
}

static bool has_kind(struct expr *e, enum expr_kind kind)
{
	struct search search = { .kind = kind };

	expr_walk(e, look_for, &search);
	return search.found;
}

bool has_invalid(struct expr *e)
{
	return has_kind(e, EXPR_INVALID);
}

struct expr *save_at_entry(struct lowering *l, struct expr *value)
{
	if (l->probing || value->kind == EXPR_NUMBER || value->kind == EXPR_STRING ||
	    has_invalid(value))
		return value;
	return handler_save(l->u, l->handler, arena_copy(l->arena, value, sizeof(*value)));
}

/* Works out a condition made of what @defined() gave, whose other operands may be unknown. */
static bool is_settled(const struct expr *e, bool *truth)
{
	if (e->kind == EXPR_NUMBER) {
		*truth = e->number != 0;
		return true;
	}
	if (e->kind == EXPR_UNARY && e->op == OP_NOT && is_settled(kid(e, 0), truth)) {
		*truth = !*truth;
		return true;
	}
	if (e->kind != EXPR_BINARY || (e->op != OP_AND && e->op != OP_OR) ||
	    !is_settled(kid(e, 0), truth))
		return false;
	return *truth == (e->op == OP_OR) || is_settled(kid(e, 1), truth);
}

/* Lowers a condition.  Returns whether @defined() has settled it. */
static bool lower_condition(struct lowering *l, struct expr *condition, bool *truth)
{
	bool asks = has_kind(condition, EXPR_DEFINED);

	lower_expr(l, condition);
	return asks && is_settled(condition, truth);
}

static const struct dbg_type *lower_branch(struct lowering *l, struct expr *e)
{
	uint32_t since = l->retypings.count;
	const struct dbg_type *type = lower_expr(l, e);

	join_types(l, since);
	return type;
}

static const struct dbg_type *lower_ternary(struct lowering *l, struct expr *e)
{
	bool truth;

	if (lower_condition(l, kid(e, 0), &truth)) {
		*e = *kid(e, truth ? 1 : 2);
		return lower_expr(l, e);
	}
	const struct dbg_type *type = lower_branch(l, kid(e, 1));

	return either_type(type, lower_branch(l, kid(e, 2)));
}

static void lower_logic(struct lowering *l, struct expr *e)
{
	bool truth;

	if (lower_condition(l, kid(e, 0), &truth) && truth == (e->op == OP_OR))
		*e = *expr_number(l->arena, e->span, truth);
	else
		lower_branch(l, kid(e, 1));
}

static bool is_chain(const struct expr *e)
{
	return e->kind >= EXPR_CONTEXT && e->kind <= EXPR_PRETTY;
}

bool is_gone(struct lowering *l, const struct expr *e)
{
	while (e->kind >= EXPR_MEMBER && e->kind <= EXPR_PRETTY)
		e = kid(e, 0);
	return e->kind == EXPR_CONTEXT && at_return(l) && l->code &&
	       !same_text(e->text, "return") && !same_text(e->text, "$return") &&
	       !provided_variable(l, e->text, e->span);
}

static const struct dbg_type *lower_at_entry(struct lowering *l, struct expr *e, struct expr *value)
{
	l->at_entry = true;
	const struct dbg_type *type = lower_expr(l, value);
	const struct field_type *native = value->native;

	l->at_entry = false;
	*e = *save_at_entry(l, value);
	e->native = native;
	return type;
}

static const struct dbg_type *lower_as_it_was(struct lowering *l, struct expr *e)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct span span = e->span;

	unparse_expr(&text, e);
	const struct dbg_type *type = lower_at_entry(l, e, e);

	if (e->kind == EXPR_VARIABLE && span_is_users(span))
		diag(l->u->diag, DIAG_WARNING, span,
		     "in a .return probe, %s is what it was when the function was entered; write "
		     "@entry(%s) to say so",
		     buffer_text(&text), buffer_text(&text));
	return type;
}

/* The type of field that holds what reading the lvalue gives; NULL if that is not known. */
static const struct field_type *native_type_of(const struct lvalue *lvalue)
{
	if (lvalue->kind == LVALUE_INVALID || !lvalue->type || lvalue_is(lvalue, DBG_REFERENCE))
		return NULL;
	const struct dbg_type *type = dbg_type_strip(lvalue->type);

	if (type->kind == DBG_FLOAT)
		return field_type_of(FIELD_FLOAT, sizeof(double));
	if (type->kind == DBG_INTEGER || type->kind == DBG_ENUM)
		return field_type_of(type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED, type->size);
	return field_type_of(FIELD_HEX, sizeof(uint64_t));
}

static struct expr *read_chain(struct lowering *l, struct expr *e, const struct dbg_type **pointee)
{
	bool is_pretty = e->kind == EXPR_PRETTY;
	struct expr *operand = is_pretty || e->kind == EXPR_ADDRESS ? kid(e, 0) : e;
	int depth = is_pretty ? (int)e->number : 0;

	if (e->kind != EXPR_ADDRESS && operand->kind == EXPR_CONTEXT && l->site &&
	    is_group_name(operand->text)) {
		struct expr *provided = provided_variable(l, operand->text, e->span);

		if (provided)
			lower_expr(l, provided);
		return provided ?: pretty_group(l, operand->text, depth, e->span);
	}
	l->quiet = is_pretty;
	struct lvalue lvalue = lvalue_of_expr(l, operand);

	l->quiet = false;
	if (is_pretty)
		return pretty_lvalue(l, lvalue, depth);
	if (e->kind != EXPR_ADDRESS) {
		struct expr *value = lvalue_read(l, lvalue);

		*pointee = lvalue_pointee(&lvalue);
		value->native = native_type_of(&lvalue) ?: value->native;
		return value;
	}
	if (lvalue.kind != LVALUE_INVALID && !lvalue.is_per_cpu)
		*pointee = lvalue_is(&lvalue, DBG_REFERENCE)
				   ? dbg_type_target(dbg_type_strip(lvalue.type))
				   : lvalue.type;
	return lvalue_address(l, lvalue);
}

/* Under --skip-badvars, what cannot be read or written is 0. */
static void replace(struct lowering *l, struct expr *e, struct expr *with, bool is_text)
{
	if (l->u->settings->skip_bad_variables && !l->probing && has_invalid(with))
		with = is_text ? expr_string(l->arena, e->span, "?")
			       : expr_number(l->arena, e->span, 0);
	*e = *with;
}

static const struct dbg_type *lower_chain(struct lowering *l, struct expr *e)
{
	const struct dbg_type *pointee = NULL;

	if (is_gone(l, e))
		return lower_as_it_was(l, e);
	replace(l, e, read_chain(l, e, &pointee), e->kind == EXPR_PRETTY);
	return pointee;
}

static bool find_unknown(struct expr *e, void *found)
{
	*(bool *)found |= e->kind == EXPR_INVALID || (e->kind == EXPR_CALL && !e->callees);
	return true;
}

static void lower_defined(struct lowering *l, struct expr *e)
{
	bool was_probing = l->probing, is_unknown = false;

	l->probing = true;
	lower_expr(l, kid(e, 0));
	l->probing = was_probing;
	expr_walk(kid(e, 0), find_unknown, &is_unknown);
	*e = *expr_number(l->arena, e->span, !is_unknown);
}

static const struct dbg_type *lower_entry(struct lowering *l, struct expr *e)
{
	if (l->at_entry) {
		*e = *kid(e, 0);
		return lower_expr(l, e);
	}
	if (at_return(l))
		return lower_at_entry(l, e, kid(e, 0));
	*e = *unit_invalid(l->u, e->span, "@entry() can be used only in a .return probe%s",
			   l->site ? "" : "; use it there, and pass its value to this function");
	return NULL;
}

void lower_children(struct lowering *l, struct expr *e)
{
	vec_each(child, &e->kids)
		lower_expr(l, child);
}

static const struct dbg_type *lower_assignment(struct lowering *l, struct expr *e)
{
	struct expr *target = kid(e, 0);
	bool is_step = e->kind != EXPR_ASSIGN, value_wanted = e != l->statement;
	const struct dbg_type *type = is_step ? NULL : lower_expr(l, kid(e, 1));

	if (!is_chain(target) && target->kind != EXPR_MACHINE) {
		lower_expr(l, target);
		if (e->op != OP_NONE)
			return NULL;
		retype(l, variable_in(target), type);
		return type;
	}
	struct expr *written =
		write_target(l, target, e->op,
			     is_step ? expr_number(l->arena, e->span, 1) : kid(e, 1), value_wanted);

	if (e->kind == EXPR_POSTFIX)
		written = build_with(l, written, OP_ADD, e->op == OP_ADD ? -1 : 1);
	/* An invalid value may be dropped as unused, but a write that cannot be made is an error.
	 */
	if (written->kind == EXPR_INVALID)
		written = unit_call_runtime(l->u, e->span, RUNTIME_store,
					    expr_number(l->arena, e->span, 0),
					    expr_number(l->arena, e->span, 0),
					    expr_number(l->arena, e->span, 0), written, NULL);
	replace(l, e, written, false);
	return NULL;
}

/* int_arg(1) and its kin, once the function has returned. */
static bool reads_gone_argument(const struct lowering *l, const struct expr *call)
{
	if (!at_return(l) || !l->code || (l->site->flags & STP_SITE_SYSCALL) || !call->callees)
		return false;
	const struct runtime_operation *runtime = call->callees->functions.items[0]->decl->runtime;

	return runtime && starts_with(runtime->name, "arg_") && kid(call, 0)->kind == EXPR_NUMBER;
}

/* A provider's $variable may be text already, where SystemTap's is its address. */
static bool reads_address_of_text(const struct expr *call)
{
	const char *rest = strchr(call->text, '_');

	return call->kids.count && kid(call, 0)->kind == EXPR_CONTEXT && rest &&
	       (starts_with(call->text, "kernel_") || starts_with(call->text, "user_")) &&
	       (same_text(rest, "_string") || same_text(rest, "_string2") ||
		same_text(rest, "_string_warn"));
}

static const struct dbg_type *lower_call(struct lowering *l, struct expr *e)
{
	const struct dbg_type *type = NULL;

	if (reads_gone_argument(l, e))
		return lower_as_it_was(l, e);
	bool may_be_text = reads_address_of_text(e);
	struct expr *stand_in =
		e->kids.count ? NULL
			      : provided_variable(l, arena_printf(l->arena, "@call:%s", e->text),
						  e->span);

	lower_children(l, e);
	if (stand_in || (may_be_text && kid(e, 0)->type == TYPE_STRING)) {
		*e = *(stand_in ?: kid(e, 0));
		return lower_expr(l, e);
	}
	if (!e->callees)
		return NULL;
	vec_each(f, &e->callees->functions) {
		values_lower_function(l->u, f);
		type = either_type(type, f->target_type);
	}
	return type;
}

/* A return probe's locals are not set at the entry, but its provider may know what one would be. */
static struct expr *local_at_entry(struct lowering *l, const struct expr *e)
{
	if (!l->at_entry || e->kind != EXPR_VARIABLE || (e->variable && e->variable->global))
		return NULL;
	return provided_variable(l, arena_printf(l->arena, "@entry:%s", e->text), e->span);
}

const struct dbg_type *lower_expr(struct lowering *l, struct expr *e)
{
	const struct expr *provided = local_at_entry(l, e);
	const struct dbg_type *type = NULL;
	bool was_quiet = l->quiet;

	l->quiet = false;
	if (provided) {
		*e = *provided;
	} else if (is_chain(e)) {
		type = lower_chain(l, e);
	} else if (e->kind == EXPR_DEFINED) {
		lower_defined(l, e);
	} else if (e->kind == EXPR_ENTRY) {
		type = lower_entry(l, e);
	} else if (e->kind == EXPR_MACHINE && same_text(e->text, "enumname")) {
		replace(l, e, lower_enumerator_name(l, e), true);
	} else if (e->kind == EXPR_TERNARY) {
		type = lower_ternary(l, e);
	} else if (e->kind == EXPR_BINARY && (e->op == OP_AND || e->op == OP_OR)) {
		lower_logic(l, e);
	} else if (e->kind == EXPR_ASSIGN || e->kind == EXPR_PREFIX || e->kind == EXPR_POSTFIX) {
		type = lower_assignment(l, e);
	} else if (e->kind == EXPR_CALL) {
		type = lower_call(l, e);
	} else {
		lower_children(l, e);
		if (e->kind == EXPR_MACHINE) {
			const struct field_type *native = e->native;

			*e = *machine_access(l, e, NULL);
			e->native = native;
		} else if (variable_in(e)) {
			type = variable_in(e)->target_type;
		}
	}
	l->quiet = was_quiet;
	return type;
}

static void lower_stmt(struct lowering *l, struct stmt *s);

/* A loop's later turns see the types that its body gives, so a copy of it is lowered first. */
static void rehearse_loop(struct lowering *l, const struct stmt *loop)
{
	struct lowering rehearsal = *l;
	uint32_t since = l->retypings.count;

	if (l->rehearsing || !since)
		return;
	rehearsal.probing = rehearsal.rehearsing = true;
	rehearsal.function = NULL;
	for (uint32_t i = loop->body.count; i-- > (loop->kind == STMT_LOOP);)
		lower_stmt(&rehearsal, stmt_clone(l->arena, loop->body.items[i]));
	l->retypings = rehearsal.retypings;
	join_types(l, since);
}

static void lower_stmt(struct lowering *l, struct stmt *s)
{
	bool truth;

	if (s->kind == STMT_IF && lower_condition(l, s->exprs.items[0], &truth)) {
		*s = truth		 ? *s->body.items[0]
		     : s->body.count > 1 ? *s->body.items[1]
					 : *stmt_new(l->arena, STMT_BLOCK, s->span);
		lower_stmt(l, s);
		return;
	}
	if (s->kind == STMT_EXPR)
		l->statement = s->exprs.items[0];
	/* A loop's start comes before its condition, and its step after its body. */
	if (s->kind == STMT_LOOP)
		lower_stmt(l, s->body.items[0]);
	if (s->kind == STMT_LOOP || s->kind == STMT_FOREACH)
		rehearse_loop(l, s);
	for (uint32_t i = s->kind == STMT_IF; i < s->exprs.count; i++) {
		const struct dbg_type *type = lower_expr(l, s->exprs.items[i]);

		if (s->kind == STMT_RETURN && l->function)
			l->function->target_type = either_type(l->function->target_type, type);
	}
	if (s->kind == STMT_FOREACH && foreach_value(s) && variable_in(s->exprs.items[0]))
		retype(l, variable_in(foreach_value(s)),
		       variable_in(s->exprs.items[0])->target_type);
	for (uint32_t i = 0; i < s->body.count - (s->kind == STMT_LOOP); i++) {
		uint32_t since = l->retypings.count;

		lower_stmt(l, s->body.items[s->kind == STMT_LOOP ? 2 - i : i]);
		if (s->kind != STMT_BLOCK)
			join_types(l, since);
	}
}

void values_lower_handler(struct unit *u, struct handler *h, const struct site *site)
{
	struct lowering l = {
		.u = u, .arena = u->arena, .handler = h, .site = site, .code = site->code
	};

	lower_stmt(&l, h->body);
}

void values_lower_function(struct unit *u, struct function *f)
{
	struct lowering l = { .u = u, .arena = u->arena, .function = f };

	if (f->lowered)
		return;
	f->lowered = true;
	bind_function(u, f);
	if (f->body)
		lower_stmt(&l, f->body);
}
