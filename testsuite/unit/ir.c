/* The checker of the intermediate form finds each kind of fault, and the simplifier drops only what
 * is of no use. */
#include "translator/ir/ir.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static struct arena arena;
static struct ir_program program;
static struct ir_routine routine;
static struct ir_label done;

static int start(void **state)
{
	(void)state;
	arena_free(&arena);
	program = (struct ir_program){ .limits.string_size = 8 };
	routine = (struct ir_routine){ .kind = IR_HANDLER, .title = "test", .label_count = 1 };
	done = (struct ir_label){ .purpose = "done" };
	vec_push(&arena, &program.routines, &routine);
	return 0;
}

static struct ir_step *add(enum ir_step_kind kind)
{
	struct ir_step *step = arena_new(&arena, struct ir_step);

	step->kind = kind;
	if (kind == IR_LABEL || kind == IR_GOTO || kind == IR_CHECK)
		step->label = &done;
	vec_push(&arena, &routine.body, step);
	return step;
}

static struct ir_operand operate(enum ir_operation operation, struct ir_operand first,
				 struct ir_operand second)
{
	struct ir_step *step = add(IR_OPERATION);

	step->operation = operation;
	if (first.kind != IR_NOTHING)
		vec_push(&arena, &step->operands, first);
	if (second.kind != IR_NOTHING)
		vec_push(&arena, &step->operands, second);
	if (ir_signatures[operation].result == IR_VOID)
		return ir_number(0);
	step->result = arena_new(&arena, struct ir_register);
	step->result->number = routine.registers.count;
	step->result->type = ir_signatures[operation].result;
	vec_push(&arena, &routine.registers, step->result);
	return ir_read(step->result);
}

static const struct ir_operand none;

static void expect_fault(const char *fault)
{
	assert_string_equal(ir_check(&arena, &program) ?: "none", fault);
}

static void test_a_wrong_type(void **state)
{
	(void)state;
	operate(IR_add, ir_number(1), ir_text("two"));
	expect_fault("in test, at '%0 = add 1, \"two\"': an operand has the wrong type");
}

static void test_a_missing_operand(void **state)
{
	(void)state;
	operate(IR_add, ir_number(1), none);
	expect_fault("in test, at '%0 = add 1': it has the wrong number of operands");
}

static void test_a_wrong_key(void **state)
{
	struct ir_global array = { .name = "a" };

	(void)state;
	vec_push(&arena, &array.keys, ((struct ir_holding){ .is_string = true }));
	operate(IR_find, ir_named(&array), ir_number(1));
	expect_fault("in test, at '%0 = find a, 1': a key has the wrong type");
}

static void test_a_long_string(void **state)
{
	(void)state;
	operate(IR_compare, ir_text("seven.."), ir_text("eight..."));
	expect_fault("in test, at '%0 = compare \"seven..\", \"eight...\"': a string is too long");
}

static void test_an_error_with_no_check(void **state)
{
	(void)state;
	operate(IR_nest, none, none);
	expect_fault("in test, at 'nest': no check follows it");
	add(IR_CHECK);
	add(IR_LABEL);
	expect_fault("none");
}

static void test_a_jump_backwards(void **state)
{
	(void)state;
	add(IR_LABEL);
	add(IR_GOTO);
	expect_fault("in test, at 'goto done0': it jumps backwards, or into a block");
}

static void test_simplifying(void **state)
{
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	operate(IR_multiply, operate(IR_add, ir_number(1), ir_number(2)), ir_number(3));
	operate(IR_charge, operate(IR_add, ir_number(4), ir_number(5)), none);
	add(IR_GOTO);
	operate(IR_charge, ir_number(6), none);
	add(IR_LABEL);
	ir_simplify(&arena, &program);
	ir_dump(&program, &text);
	assert_string_equal(buffer_text(&text),
			    "handler test\n  %0 = add 4, 5\n  charge %0\n  goto done0\n  done0:\n");
	expect_fault("none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_a_wrong_type, start),
		cmocka_unit_test_setup(test_a_missing_operand, start),
		cmocka_unit_test_setup(test_a_wrong_key, start),
		cmocka_unit_test_setup(test_a_long_string, start),
		cmocka_unit_test_setup(test_an_error_with_no_check, start),
		cmocka_unit_test_setup(test_a_jump_backwards, start),
		cmocka_unit_test_setup(test_simplifying, start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
