/* Calls of script functions, of the runtime's, and down a chain of overloads. */
#include "translator/lower/lowerer.h"

#include <string.h>

struct call {
	const struct expr *e;
	ir_operand_list arguments;
	struct ir_register *result; /* or NULL */
	struct ir_operand into;
};

static struct ir_step *add_call(struct lowerer *l, enum ir_step_kind kind, const struct call *call,
				struct ir_operand frame)
{
	struct ir_step *step = new_step(l, kind);

	step->result = call->result;
	if (frame.kind != IR_NOTHING)
		vec_push(l->arena, &step->operands, frame);
	if (call->result && call->result->type == IR_STRING)
		vec_push(l->arena, &step->operands, call->into);
	vec_each(argument, &call->arguments)
		vec_push(l->arena, &step->operands, argument);
	return step;
}

static const struct ir_native *native_of(struct lowerer *l, enum runtime_row row)
{
	const struct runtime_operation *runtime = &runtime_operations[row];
	unsigned steady = MARK_PURE | MARK_STABLE;
	struct ir_native *native = table_get(&l->natives, runtime->name);

	if (native)
		return native;
	native = arena_new(l->arena, struct ir_native);
	*native = (struct ir_native){
		.symbol = runtime->symbol,
		.result = ir_type_of(runtime->result),
		.operands =
			arena_printf(l->arena, "%s%s", runtime->result == TYPE_STRING ? "r" : "",
				     runtime->parameters),
		.effects = runtime->marks & MARK_FAILS ? IR_RAISES : 0,
		.is_steady = (runtime->marks & (steady | MARK_FAILS)) == steady &&
			     runtime->result == TYPE_LONG &&
			     !strchr(runtime->parameters, IR_STRING),
		.is_inline = runtime->marks & MARK_INLINE,
		.reads_arguments = runtime->marks & MARK_ARGUMENTS,
	};
	table_put(l->arena, &l->natives, runtime->name, native);
	vec_push(l->arena, &l->program->natives, native);
	return native;
}

static struct ir_operand origins_of(struct lowerer *l, const struct expr *e)
{
	char *origins = arena_array(l->arena, char, e->kids.count + 2);

	origins[0] = (char)e->origin;
	vec_each(argument, &e->kids)
		origins[argument_index + 1] = (char)origin_of_value(argument);
	return ir_data(origins);
}

static void call_runtime(struct lowerer *l, const struct call *call,
			 const struct runtime_operation *runtime)
{
	struct ir_step *step = add_call(l, IR_NATIVE, call, NO_OPERAND);

	if (runtime_takes_origins(runtime))
		vec_push(l->arena, &step->operands, origins_of(l, call->e));
	step->native = native_of(l, runtime->row);
	if (step->native->effects & IR_RAISES)
		check_errors(l, call->e->span);
}

/* Its frame starts where ours ends for now.  `passed` is set if it runs `next`. */
static void call_script(struct lowerer *l, const struct call *call, const struct function *f,
			struct ir_register *passed)
{
	uint64_t slots = l->r.slots + f->effects->frame_slots;

	if (f->large_frame)
		need_stack(l, f->large_frame, call->e->span);
	struct ir_step *step = add_call(l, IR_CALL, call, slot_room(l, l->r.slots));

	step->callee = l->functions[f->id];
	step->passed = f->may_pass ? passed : NULL;
	if (f->effects != l->r.effects && slots > l->r.most_with_calls)
		l->r.most_with_calls = slots;
	if (f->effects->fails || f->effects->recursive)
		check_errors(l, call->e->span);
}

static void call_function(struct lowerer *l, const struct call *call, const struct function *f,
			  struct ir_register *passed)
{
	if (!f->decl->runtime) {
		call_script(l, call, f, passed);
	} else if (f->decl->type != TYPE_UNKNOWN) {
		call_runtime(l, call, f->decl->runtime);
	} else {
		/* One that is declared with no type gives nothing, whatever it is taken to give. */
		call_runtime(l, &(struct call){ .e = call->e, .arguments = call->arguments },
			     f->decl->runtime);
		if (call->result)
			set_register(l, call->result, empty_value(call->result->type));
	}
}

static void call_overloads(struct lowerer *l, const struct call *call)
{
	const struct overloads *callees = call->e->callees;
	const struct function *last = callees->functions.items[callees->functions.count - 1];

	if (!callees->functions.items[0]->may_pass) {
		call_function(l, call, callees->functions.items[0], NULL);
		return;
	}
	struct ir_register *passed = register_with(l, ir_number(1));
	struct nesting branch;

	vec_each(f, &callees->functions) {
		branch = open_if(l, ir_read(passed), IR_EVEN);
		set_register(l, passed, ir_number(0));
		call_function(l, call, f, passed);
		close_nesting(l, branch);
	}
	if (last->may_pass) {
		branch = open_if(l, ir_read(passed), IR_UNLIKELY);
		DO(l, no_overload_left, ir_data(last->decl->name));
		fail_at(l, call->e->span);
		close_nesting(l, branch);
	}
}

struct ir_operand value_of_call(struct lowerer *l, const struct expr *e, struct ir_operand into)
{
	enum ir_type type = ir_type_of(
		e->kind == EXPR_CALL ? e->callees->functions.items[0]->result.type : e->type);
	struct call call = { .e = e,
			     .into = type == IR_STRING ? room_or_new(l, into) : NO_OPERAND };
	uint64_t slots = l->r.slots;

	vec_each(argument, &e->kids) {
		struct ir_operand value = value_of(l, argument);

		vec_push(l->arena, &call.arguments, value);
	}
	if (type != IR_VOID)
		call.result = new_register(l, type);
	if (e->kind == EXPR_RUNTIME)
		call_runtime(l, &call, e->runtime);
	else
		call_overloads(l, &call);
	l->r.slots = slots;
	return call.result ? ir_read(call.result) : ir_number(0);
}
