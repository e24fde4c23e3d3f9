/* Operators, and the choice among the kinds of expression. */
#include "translator/emit/emit.h"
#include "translator/regex/regex.h"

#include <assert.h>
#include <inttypes.h>

const char *emit_arithmetic(struct emitter *em, const struct expr *e, const char *left,
			    const char *right)
{
	const struct expr *operand = kid(e, e->kids.count - 1);

	if (e->op == OP_DIVIDE || e->op == OP_REMAINDER) {
		if (operand->kind != EXPR_NUMBER || !operand->number)
			emit_raise_if(em, e->span, textf(em, "!%s", right),
				      "stp_divided_by_zero(c)");
		return emit_temporary(em, TYPE_LONG, "stp_%s(%s, %s)",
				      e->op == OP_DIVIDE ? "divide" : "remainder", left, right);
	}
	if (e->op == OP_SHIFT_RIGHT)
		return emit_temporary(em, TYPE_LONG, "%s >> (%s & 63)", left, right);
	if (e->op == OP_SHIFT_LEFT || e->op == OP_SHIFT_RIGHT_UNSIGNED)
		return emit_temporary(em, TYPE_LONG, "(u64)%s %s (%s & 63)", left,
				      e->op == OP_SHIFT_LEFT ? "<<" : ">>", right);
	return emit_temporary(em, TYPE_LONG, "(u64)%s %s (u64)%s", left, op_name(e->op), right);
}

static const char *emit_logical(struct emitter *em, const struct expr *e)
{
	const char *result = emit_temporary(em, TYPE_LONG, "!!%s", emit_expr(em, kid(e, 0)));

	emit_open(em, "if (%s%s)", e->op == OP_OR ? "!" : "", result);
	emit(em, "%s = !!%s;", result, emit_expr(em, kid(e, 1)));
	emit_close(em, "");
	return result;
}

static const char *emit_match(struct emitter *em, const struct expr *e)
{
	const char *name = textf(em, "regex%u", em->declared.entries.count);
	struct regex_program program = { 0 };

	regex_compile(em->arena, kid(e, 1)->text, &program);
	table_put(em->arena, &em->declared, name, em);
	buffer_printf(&em->declarations, "static const u32 %s[] = {", name);
	vec_each(word, &program.words)
		buffer_printf(&em->declarations, "%s%#x,", word_index % 8 ? " " : "\n\t", word);
	buffer_add_text(&em->declarations, "\n};\n");

	const char *result = emit_temporary(em, TYPE_LONG, "%sstp_regex_match(c, %s, %s, %d)",
					    e->op == OP_NOT_MATCH ? "!" : "", name,
					    emit_expr(em, kid(e, 0)), em->captures);

	emit_check(em, e->span);
	return result;
}

/* In `a . b . c`, the string that `a . b` builds is then added to where it stands. */
static const char *emit_concat(struct emitter *em, const struct expr *e, const char *into)
{
	into = into ? into : take_slots(em, 1);
	const char *left = emit_expr_into(em, kid(e, 0), into);
	uint64_t slots = em->r.slots;
	const char *right = emit_expr(em, kid(e, 1));

	em->r.slots = slots;
	return emit_temporary(
		em, TYPE_STRING, "%s",
		c_join(em, into, e->origin, left, kid(e, 0)->origin, right, kid(e, 1)->origin));
}

static const char *emit_binary(struct emitter *em, const struct expr *e, const char *into)
{
	if (e->op == OP_AND || e->op == OP_OR)
		return emit_logical(em, e);
	if (e->op == OP_MATCH || e->op == OP_NOT_MATCH)
		return emit_match(em, e);
	if (e->op == OP_CONCAT)
		return emit_concat(em, e, into);
	const char *left = emit_expr(em, kid(e, 0));
	const char *right = emit_expr(em, kid(e, 1));

	if (e->op < OP_EQUAL)
		return emit_arithmetic(em, e, left, right);
	if (kid(e, 0)->type != TYPE_STRING)
		return emit_temporary(em, TYPE_LONG, "%s %s %s", left, op_name(e->op), right);
	return emit_temporary(em, TYPE_LONG, "stp_string_compare(%s, %s) %s 0", left, right,
			      op_name(e->op));
}

static const char *emit_ternary(struct emitter *em, const struct expr *e)
{
	bool has_value = e->type == TYPE_LONG || e->type == TYPE_STRING;
	const char *condition = emit_expr(em, kid(e, 0));
	const char *result = emit_temporary(em, has_value ? e->type : TYPE_LONG, "0");
	uint64_t before = em->r.slots;
	uint64_t after = before;

	emit_open(em, "if (%s)", condition);
	for (uint32_t branch = 1; branch <= 2; branch++) {
		if (branch == 2)
			emit_else(em);
		em->r.slots = before;
		const char *value = emit_expr(em, kid(e, branch));

		if (has_value)
			emit(em, "%s = %s;", result, value);
		after = em->r.slots > after ? em->r.slots : after;
	}
	emit_close(em, "");
	em->r.slots = after;
	return result;
}

const char *c_extractor(enum extractor extractor)
{
	static const char *const names[] = {
		[EXTRACT_NONE] = "STP_EXTRACT_COUNT",	     [EXTRACT_COUNT] = "STP_EXTRACT_COUNT",
		[EXTRACT_SUM] = "STP_EXTRACT_SUM",	     [EXTRACT_MIN] = "STP_EXTRACT_MIN",
		[EXTRACT_MAX] = "STP_EXTRACT_MAX",	     [EXTRACT_AVG] = "STP_EXTRACT_AVG",
		[EXTRACT_VARIANCE] = "STP_EXTRACT_VARIANCE",
	};

	return names[extractor];
}

static const char *emit_extract(struct emitter *em, const struct expr *e)
{
	const char *stat = emit_statistic(em, kid(e, 0));
	const char *layout = layout_of(em, kid(e, 0));
	const char *result;

	if (e->extractor == EXTRACT_QUANTILE)
		result = emit_temporary(em, TYPE_LONG, "stp_stat_quantile(c, %s, %s, %s, %s)", stat,
					layout, c_number(em, kid(e, 1)->number),
					c_number(em, kid(e, 2)->number));
	else
		result = emit_temporary(em, TYPE_LONG, "stp_stat_extract(c, %s, %s, %s)", stat,
					layout, c_extractor(e->extractor));
	if (e->extractor != EXTRACT_COUNT && e->extractor != EXTRACT_SUM)
		emit_check(em, e->span);
	return result;
}

static const char *emit_bucket(struct emitter *em, const struct expr *e)
{
	const struct expr *place = kid(kid(e, 0), 0);
	const char *bucket = emit_expr(em, kid(e, 1));
	const char *stat = emit_statistic(em, place);
	const char *result = emit_temporary(em, TYPE_LONG, "stp_histogram_count(c, %s, %s, %s)",
					    stat, layout_of(em, place), bucket);

	emit_check(em, e->span);
	return result;
}

static const char *emit_value(struct emitter *em, const struct expr *e, const char *into)
{
	switch (e->kind) {
	case EXPR_NUMBER:
		return c_number(em, e->number);
	case EXPR_STRING:
		return emit_literal(em, e->text);
	case EXPR_CONSTANT:
		return textf(em, "c->site->constants[%" PRId64 "].%s", e->number,
			     c_member(e->type));
	case EXPR_VARIABLE:
		return emit_read(em, e);
	case EXPR_INDEX:
		return expr_is_histogram(kid(e, 0)) ? emit_bucket(em, e) : emit_read(em, e);
	case EXPR_IN:
		return emit_in(em, e);
	case EXPR_UNARY:
		return emit_temporary(em, TYPE_LONG, "%s(u64)%s", op_name(e->op),
				      emit_expr(em, kid(e, 0)));
	case EXPR_BINARY:
		return emit_binary(em, e, into);
	case EXPR_TERNARY:
		return emit_ternary(em, e);
	case EXPR_ASSIGN:
	case EXPR_PREFIX:
	case EXPR_POSTFIX:
		return emit_modify(em, e, true);
	case EXPR_CALL:
	case EXPR_RUNTIME:
		return emit_call(em, e, into);
	case EXPR_PRINT:
		return emit_print(em, e, into);
	case EXPR_EXTRACT:
		return emit_extract(em, e);
	case EXPR_EMBEDDED:
		return emit_embedded_expr(em, e);
	case EXPR_WILDCARD:
	case EXPR_HIST_LOG:
	case EXPR_HIST_LINEAR:
	case EXPR_PROBEWRITE:
	case EXPR_CONTEXT:
	case EXPR_AT_VAR:
	case EXPR_CAST:
	case EXPR_MEMBER:
	case EXPR_ELEMENT:
	case EXPR_ADDRESS:
	case EXPR_PRETTY:
	case EXPR_DEFINED:
	case EXPR_ENTRY:
	case EXPR_MACHINE:
	case EXPR_INVALID:
		break;
	}
	assert(!"pass 2 leaves no value of this kind");
	return "0";
}

const char *emit_expr_into(struct emitter *em, const struct expr *e, const char *into)
{
	if (!e->gains_marks)
		return emit_value(em, e, into);
	into = into ? into : take_slots(em, 1);
	return emit_temporary(em, TYPE_STRING, "%s",
			      c_copy(em, into, STP_MARKED, emit_value(em, e, into), e->origin));
}

const char *emit_expr(struct emitter *em, const struct expr *e)
{
	return emit_expr_into(em, e, NULL);
}
