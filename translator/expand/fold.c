/* In: a body.  Out: operators on literals are worked out, and branches that cannot run are gone. */
#include "runtime/include/stp_checks.h"
#include "translator/expand/expand.h"

#include <string.h>

static bool find_invalid(struct expr *e, void *found)
{
	*(bool *)found |= e->kind == EXPR_INVALID || (e->kind == EXPR_CALL && !e->callees);
	return true;
}

struct folding {
	struct unit *u;
	bool spare_users; /* -u, with no @defined() in need of folding */
};

static bool is_spared(const struct folding *f, struct span span)
{
	return f->spare_users && span_is_users(span);
}

static bool compare(enum op op, int order, int64_t *result)
{
	switch (op) {
	case OP_EQUAL:
		*result = order == 0;
		return true;
	case OP_NOT_EQUAL:
		*result = order != 0;
		return true;
	case OP_LESS:
		*result = order < 0;
		return true;
	case OP_LESS_EQUAL:
		*result = order <= 0;
		return true;
	case OP_GREATER:
		*result = order > 0;
		return true;
	case OP_GREATER_EQUAL:
		*result = order >= 0;
		return true;
	default:
		return false;
	}
}

/* Returns false for what must wait until run time.  A unary operator's operand is `a`. */
static bool calculate(enum op op, int64_t a, int64_t b, int64_t *result)
{
	uint64_t left = a;
	uint64_t right = b;
	uint64_t value;

	switch (op) {
	case OP_ADD:
		value = left + right;
		break;
	case OP_SUBTRACT:
		value = left - right;
		break;
	case OP_MULTIPLY:
		value = left * right;
		break;
	case OP_DIVIDE:
	case OP_REMAINDER:
		if (!b)
			return false;
		value = op == OP_DIVIDE ? stp_divide(a, b) : stp_remainder(a, b);
		break;
	case OP_SHIFT_LEFT:
		value = left << (right & 63);
		break;
	case OP_SHIFT_RIGHT:
		value = a >> (right & 63);
		break;
	case OP_SHIFT_RIGHT_UNSIGNED:
		value = left >> (right & 63);
		break;
	case OP_BIT_AND:
		value = left & right;
		break;
	case OP_BIT_OR:
		value = left | right;
		break;
	case OP_BIT_XOR:
		value = left ^ right;
		break;
	case OP_AND:
		value = a && b;
		break;
	case OP_OR:
		value = a || b;
		break;
	case OP_NEGATE:
		value = 0 - left;
		break;
	case OP_PLUS:
		value = left;
		break;
	case OP_NOT:
		value = !a;
		break;
	case OP_COMPLEMENT:
		value = ~left;
		break;
	default:
		return compare(op, (a > b) - (a < b), result);
	}
	*result = (int64_t)value;
	return true;
}

/* `0 && x`, `1 || x`, and the same the other way round when x has no effect. */
static bool is_settled(struct unit *u, const struct expr *e)
{
	if (e->op != OP_AND && e->op != OP_OR)
		return false;
	vec_each(side, &e->kids)
		if (side->kind == EXPR_NUMBER && !side->number == (e->op == OP_AND))
			return side_index == 0 ||
			       (kid(e, 0)->kind != EXPR_STRING && expr_is_pure(u, kid(e, 0)));
	return false;
}

static void fold_binary(struct unit *u, struct expr *e)
{
	const struct expr *left = kid(e, 0);
	const struct expr *right = kid(e, 1);
	size_t longest = u->limits.string_size - 1;
	int64_t value = e->op == OP_OR;

	if (left->kind == EXPR_STRING && right->kind == EXPR_STRING) {
		if (e->op == OP_CONCAT && strlen(left->text) + strlen(right->text) <= longest)
			*e = *expr_string(u->arena, e->span,
					  arena_printf(u->arena, "%s%s", left->text, right->text));
		else if (strlen(left->text) <= longest && strlen(right->text) <= longest &&
			 compare(e->op, strcmp(left->text, right->text), &value))
			*e = *expr_number(u->arena, e->span, value);
	} else if (left->kind == EXPR_NUMBER && right->kind == EXPR_NUMBER
			   ? calculate(e->op, left->number, right->number, &value)
			   : is_settled(u, e)) {
		*e = *expr_number(u->arena, e->span, value);
	}
}

/* Whether it asks for a target or a cgroup that the run is sure not to have. */
static bool asks_in_vain(const struct unit *u, const struct expr *e)
{
	const struct settings *settings = u->settings;
	const struct runtime_operation *operation =
		e->kind == EXPR_CALL && e->callees && e->callees->functions.count == 1
			? e->callees->functions.items[0]->decl->runtime
			: NULL;

	if (!operation || !settings->runs_now)
		return false;
	return operation->row == RUNTIME_target
		       ? !settings->command && !settings->target_pid
		       : operation->row == RUNTIME_scope_id && !settings->cgroup;
}

static void fold_expr(const struct folding *f, struct expr *e)
{
	int64_t value;

	vec_each(child, &e->kids)
		fold_expr(f, child);
	if (is_spared(f, e->span))
		return;
	if (asks_in_vain(f->u, e))
		*e = *expr_number(f->u->arena, e->span, 0);
	else if (e->kind == EXPR_BINARY)
		fold_binary(f->u, e);
	else if (e->kind == EXPR_TERNARY && kid(e, 0)->kind == EXPR_NUMBER)
		*e = *kid(e, kid(e, 0)->number ? 1 : 2);
	else if (e->kind == EXPR_UNARY && kid(e, 0)->kind == EXPR_NUMBER &&
		 calculate(e->op, kid(e, 0)->number, 0, &value))
		*e = *expr_number(f->u->arena, e->span, value);
}

static void fold_within(const struct folding *f, struct stmt *s)
{
	vec_each(e, &s->exprs)
		fold_expr(f, e);
	vec_each(inner, &s->body)
		fold_within(f, inner);
	if (s->kind != STMT_IF || s->exprs.items[0]->kind != EXPR_NUMBER || is_spared(f, s->span))
		return;
	uint32_t taken = s->exprs.items[0]->number ? 0 : 1;

	*s = taken < s->body.count ? *s->body.items[taken]
				   : (struct stmt){ .kind = STMT_BLOCK, .span = s->span };
}

void fold_stmt(struct unit *u, struct stmt *s)
{
	bool has_invalid = false;

	if (u->settings->unoptimised)
		stmt_walk(s, find_invalid, &has_invalid);
	fold_within(&(struct folding){ u, u->settings->unoptimised && !has_invalid }, s);
}
