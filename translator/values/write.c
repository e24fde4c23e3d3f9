/* Assignments to the probed code's data. */
#include "translator/values/lvalue.h"

static struct expr *combine(struct lowering *l, enum op op, struct expr *old, struct expr *value)
{
	return op == OP_NONE		   ? value
	       : old->kind == EXPR_INVALID ? old
					   : build_binary(l, op, old, value);
}

static struct expr *write_provided(struct lowering *l, const struct expr *target, enum op op,
				   struct expr *value, bool value_wanted)
{
	if (target->kind != EXPR_CONTEXT || !l->site || !l->site->provider->write_variable)
		return NULL;
	struct expr *old =
		op == OP_NONE ? NULL
			      : lvalue_read(l, lvalue_of_context(l, target->text, target->span));
	const struct provider *provider = l->site->provider;
	struct expr *write =
		provider->write_variable(l->u, l->site, target->text, combine(l, op, old, value));
	struct expr *read =
		write && value_wanted
			? provider->read_variable(l->u, l->site, target->text, target->span)
			: NULL;

	return read && read->type == TYPE_STRING ? build_after(l, write, read, TYPE_STRING) : write;
}

struct expr *write_target(struct lowering *l, struct expr *target, enum op op, struct expr *value,
			  bool value_wanted)
{
	struct expr *e = write_provided(l, target, op, value, value_wanted), *assignment = NULL,
		    *old = NULL;

	if (e)
		return e;
	if (!l->u->settings->guru && span_is_users(target->span))
		return unit_invalid(l->u, target->span,
				    "changing the probed code's data needs guru mode; run with -g");
	if (op == OP_SAMPLE || op == OP_CONCAT || target->kind == EXPR_ADDRESS ||
	    target->kind == EXPR_PRETTY)
		return unit_invalid(l->u, target->span,
				    "only a number can be assigned, to a variable or a member");
	if (is_gone(l, target))
		return unit_invalid(
			l->u, target->span,
			"a function's variables are gone when it returns; change $return, or "
			"probe its entry");
	if (target->kind == EXPR_MACHINE) {
		lower_children(l, target);
		assignment = build_shared(l, &target->kids.items[target->kids.count - 1]);
		old = machine_access(l, expr_clone(l->arena, target), NULL);
		return build_after(l, assignment,
				   machine_access(l, target, combine(l, op, old, value)),
				   TYPE_LONG);
	}
	struct lvalue lvalue = lvalue_settle(l, lvalue_of_expr(l, target)), copy = lvalue;

	if (lvalue.kind == LVALUE_MEMORY) {
		assignment = build_shared(l, &lvalue.expr);
		copy.expr = expr_clone(l->arena, lvalue.expr);
	}
	if (op != OP_NONE)
		old = lvalue_read(l, copy);
	return build_after(l, assignment, lvalue_write(l, lvalue, combine(l, op, old, value)),
			   TYPE_LONG);
}
