/* Operators, and the choice among the kinds of expression. */
#include "translator/lower/lowerer.h"
#include "translator/regex/regex.h"

#include <assert.h>
#include <string.h>

static const enum ir_operation operations[] = {
	[OP_ADD] = IR_add,
	[OP_SUBTRACT] = IR_subtract,
	[OP_MULTIPLY] = IR_multiply,
	[OP_DIVIDE] = IR_divide,
	[OP_REMAINDER] = IR_remainder,
	[OP_SHIFT_LEFT] = IR_shift_left,
	[OP_SHIFT_RIGHT] = IR_shift_right,
	[OP_SHIFT_RIGHT_UNSIGNED] = IR_shift_right_unsigned,
	[OP_BIT_AND] = IR_bit_and,
	[OP_BIT_OR] = IR_bit_or,
	[OP_BIT_XOR] = IR_bit_xor,
	[OP_EQUAL] = IR_equal,
	[OP_NOT_EQUAL] = IR_not_equal,
	[OP_LESS] = IR_less,
	[OP_LESS_EQUAL] = IR_less_equal,
	[OP_GREATER] = IR_greater,
	[OP_GREATER_EQUAL] = IR_greater_equal,
};

struct ir_operand calculate(struct lowerer *l, const struct expr *e, struct ir_operand left,
			    struct ir_operand right)
{
	if ((e->op == OP_DIVIDE || e->op == OP_REMAINDER) &&
	    (right.kind != IR_NUMBER || !right.number)) {
		struct nesting branch = open_unless(l, right, IR_LIKELY);

		drop_row_lock(l);
		DO_BARE(l, divided_by_zero);
		fail_at(l, e->span);
		close_nesting(l, branch);
	}
	return operate(l, operations[e->op], OPERANDS(left, right), NULL);
}

static struct ir_operand value_of_unary(struct lowerer *l, const struct expr *e)
{
	struct ir_operand operand = value_of(l, kid(e, 0));

	if (e->op == OP_NEGATE)
		return DO(l, subtract, ir_number(0), operand);
	if (e->op == OP_NOT)
		return DO(l, equal, operand, ir_number(0));
	return e->op == OP_COMPLEMENT ? DO(l, bit_xor, operand, ir_number(-1)) : operand;
}

static struct ir_operand truth_of(struct lowerer *l, const struct expr *e)
{
	struct ir_operand value = value_of(l, e);

	return DO(l, not_equal, value, ir_number(0));
}

static struct ir_operand value_of_logic(struct lowerer *l, const struct expr *e)
{
	struct ir_operand result = truth_of(l, kid(e, 0));
	struct nesting branch = (e->op == OP_OR ? open_unless : open_if)(l, result, IR_EVEN);

	set_register(l, result.reg, truth_of(l, kid(e, 1)));
	close_nesting(l, branch);
	return result;
}

static struct ir_operand value_of_match(struct lowerer *l, const struct expr *e)
{
	struct ir_operand pattern = { IR_PATTERN, IR_DATA, .number = l->program->patterns.count };
	struct regex_program compiled = { 0 };

	regex_compile(l->arena, kid(e, 1)->text, &compiled);
	vec_push(l->arena, &l->program->patterns,
		 ((ir_pattern){ compiled.words.items, compiled.words.count, compiled.words.room }));
	struct ir_operand text = value_of(l, kid(e, 0));
	struct ir_operand result = DO(l, match, pattern, text, ir_number(l->captures));

	check_errors(l, e->span);
	return e->op == OP_NOT_MATCH ? DO(l, equal, result, ir_number(0)) : result;
}

/* In `a . b . c`, the string that `a . b` builds is then added to where it stands. */
static struct ir_operand value_of_join(struct lowerer *l, const struct expr *e,
				       struct ir_operand into)
{
	into = room_or_new(l, into);
	struct ir_operand left = value_into(l, kid(e, 0), into);
	uint64_t slots = l->r.slots;
	struct ir_operand right = value_of(l, kid(e, 1));

	l->r.slots = slots;
	return join_strings(l, into, e->origin, left, kid(e, 0)->origin, right, kid(e, 1)->origin);
}

static struct ir_operand value_of_binary(struct lowerer *l, const struct expr *e,
					 struct ir_operand into)
{
	if (e->op == OP_AND || e->op == OP_OR)
		return value_of_logic(l, e);
	if (e->op == OP_MATCH || e->op == OP_NOT_MATCH)
		return value_of_match(l, e);
	if (e->op == OP_CONCAT)
		return value_of_join(l, e, into);
	struct ir_operand left = value_of(l, kid(e, 0));
	struct ir_operand right = value_of(l, kid(e, 1));

	if (kid(e, 0)->type == TYPE_STRING)
		return calculate(l, e, DO(l, compare, left, right), ir_number(0));
	return calculate(l, e, left, right);
}

static struct ir_operand value_of_choice(struct lowerer *l, const struct expr *e)
{
	bool has_value = e->type == TYPE_LONG || e->type == TYPE_STRING;
	struct nesting branch = open_if(l, value_of(l, kid(e, 0)), IR_EVEN);
	struct ir_register *result = has_value ? new_register(l, ir_type_of(e->type)) : NULL;
	uint64_t before = l->r.slots;
	uint64_t after = before;

	for (uint32_t side = 1; side <= 2; side++) {
		if (side == 2)
			open_else(l, branch);
		l->r.slots = before;
		struct ir_operand value = value_of(l, kid(e, side));

		if (result)
			set_register(l, result, value);
		after = l->r.slots > after ? l->r.slots : after;
	}
	close_nesting(l, branch);
	l->r.slots = after;
	return result ? ir_read(result) : ir_number(0);
}

struct ir_operand extractor_number(enum extractor extractor)
{
	static const enum stp_extractor numbers[] = {
		[EXTRACT_NONE] = STP_EXTRACT_COUNT,	   [EXTRACT_COUNT] = STP_EXTRACT_COUNT,
		[EXTRACT_SUM] = STP_EXTRACT_SUM,	   [EXTRACT_MIN] = STP_EXTRACT_MIN,
		[EXTRACT_MAX] = STP_EXTRACT_MAX,	   [EXTRACT_AVG] = STP_EXTRACT_AVG,
		[EXTRACT_VARIANCE] = STP_EXTRACT_VARIANCE,
	};

	return ir_number(numbers[extractor]);
}

static struct ir_operand value_of_extractor(struct lowerer *l, const struct expr *e)
{
	struct ir_operand global = global_of_lvalue(l, kid(e, 0));
	struct ir_operand words = statistic_of(l, kid(e, 0));
	struct ir_operand result;

	if (e->extractor == EXTRACT_COUNT || e->extractor == EXTRACT_SUM)
		return DO(l, total, global, words, extractor_number(e->extractor));
	if (e->extractor == EXTRACT_QUANTILE)
		result = DO(l, quantile, global, words, ir_number(kid(e, 1)->number),
			    ir_number(kid(e, 2)->number));
	else
		result = DO(l, extract, global, words, extractor_number(e->extractor));
	check_errors(l, e->span);
	return result;
}

static struct ir_operand value_of_bucket(struct lowerer *l, const struct expr *e)
{
	const struct expr *lvalue = kid(kid(e, 0), 0);
	struct ir_operand number = value_of(l, kid(e, 1));
	struct ir_operand words = statistic_of(l, lvalue);
	struct ir_operand result = DO(l, bucket, global_of_lvalue(l, lvalue), words, number);

	check_errors(l, e->span);
	return result;
}

static struct ir_operand value_of_literal(struct lowerer *l, const char *text)
{
	if (strlen(text) >= (size_t)l->u->limits.string_size)
		DO_BARE(l, count_cut);
	return text_that_fits(l, text);
}

static struct ir_operand plain_value(struct lowerer *l, const struct expr *e,
				     struct ir_operand into)
{
	switch (e->kind) {
	case EXPR_NUMBER:
		return ir_number(e->number);
	case EXPR_STRING:
		return value_of_literal(l, e->text);
	case EXPR_CONSTANT:
		return (struct ir_operand){ IR_CONSTANT, ir_type_of(e->type), .number = e->number };
	case EXPR_VARIABLE:
		return read_lvalue(l, e);
	case EXPR_INDEX:
		return expr_is_histogram(kid(e, 0)) ? value_of_bucket(l, e) : read_lvalue(l, e);
	case EXPR_IN:
		return test_membership(l, e);
	case EXPR_UNARY:
		return value_of_unary(l, e);
	case EXPR_BINARY:
		return value_of_binary(l, e, into);
	case EXPR_TERNARY:
		return value_of_choice(l, e);
	case EXPR_ASSIGN:
	case EXPR_PREFIX:
	case EXPR_POSTFIX:
		return modify_lvalue(l, e, true);
	case EXPR_CALL:
	case EXPR_RUNTIME:
		return value_of_call(l, e, into);
	case EXPR_PRINT:
		return value_of_print(l, e, into);
	case EXPR_EXTRACT:
		return value_of_extractor(l, e);
	case EXPR_EMBEDDED:
		return value_of_embedded(l, e);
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
	return ir_number(0);
}

struct ir_operand value_into(struct lowerer *l, const struct expr *e, struct ir_operand into)
{
	if (!e->gains_marks)
		return plain_value(l, e, into);
	into = room_or_new(l, into);
	return copy_string(l, into, STP_MARKED, plain_value(l, e, into), e->origin);
}

struct ir_operand value_of(struct lowerer *l, const struct expr *e)
{
	return value_into(l, e, NO_OPERAND);
}
