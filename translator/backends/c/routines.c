/* Routines as C functions, and their steps as statements. */
#include "translator/backends/c/printer.h"

const char *routine_name(struct printer *p, const struct ir_routine *routine)
{
	static const char *const prefixes[] = {
		[IR_FUNCTION] = "f", [IR_HANDLER] = "handler", [IR_ENTRY_HANDLER] = "entry"
	};

	return textf(p, "%s%u", prefixes[routine->kind], routine->number);
}

static const char *routine_head(struct printer *p, const struct ir_routine *routine)
{
	text_list parameters = { 0 };

	if (routine->kind == IR_FUNCTION)
		vec_push(p->arena, &parameters, "char *F");
	if (routine->may_pass)
		vec_push(p->arena, &parameters, "s64 *passed");
	for (uint32_t i = 0; i < routine->parameter_count; i++) {
		const struct ir_register *reg = routine->registers.items[i];

		vec_push(p->arena, &parameters,
			 textf(p, "%s%s", c_type(reg->type), c_register(p, reg)));
	}
	return textf(p, "static %s%s%s(%s)",
		     routine->stands_apart ? "__attribute__((__noinline__)) " : "",
		     c_type(routine->result ? routine->result->type : IR_VOID),
		     routine_name(p, routine), c_list(p, "struct stp_context *c", &parameters));
}

/* The compiler may call a steady one once for many uses, as for tid() in a key. */
static void declare_native(struct printer *p, const struct ir_native *native)
{
	text_list types = { 0 };

	for (const char *type = native->operands; *type; type++)
		vec_push(p->arena, &types, c_type((enum ir_type)type[0]));
	emit(p, "%s%s(%s)%s;", c_type(native->result), native->symbol,
	     c_list(p, "struct stp_context *", &types),
	     native->is_steady ? " __attribute__((__const__))" : "");
}

void print_prototypes(struct printer *p)
{
	vec_each(native, &p->program->natives)
		if (!native->is_inline)
			declare_native(p, native);
	vec_each(routine, &p->program->routines)
		if (routine->kind == IR_FUNCTION)
			emit(p, "%s __attribute__((__unused__));", routine_head(p, routine));
}

void print_result(struct printer *p, const struct ir_step *step, const char *value)
{
	if (step->result)
		emit(p, "%s = %s;", c_register(p, step->result), value);
	else
		emit(p, "%s;", value);
}

static void print_native(struct printer *p, const struct ir_step *step)
{
	text_list operands = c_operands(p, &step->operands, 0);

	print_result(p, step, textf(p, "%s(%s)", step->native->symbol, c_list(p, "c", &operands)));
}

static void print_call(struct printer *p, const struct ir_step *step)
{
	const char *leading = textf(p, "c, %s", c_operand(p, &step->operands.items[0]));
	text_list operands = c_operands(p, &step->operands, 1);

	if (step->passed)
		leading = textf(p, "%s, &%s", leading, c_register(p, step->passed));
	print_result(
		p, step,
		textf(p, "%s(%s)", routine_name(p, step->callee), c_list(p, leading, &operands)));
}

static void print_block(struct printer *p, const ir_block *block);

static void print_if(struct printer *p, const struct ir_step *step)
{
	static const char *const hints[] = {
		[IR_EVEN] = "", [IR_LIKELY] = "stp_likely", [IR_UNLIKELY] = "stp_unlikely"
	};

	emit_open(p, "if (%s%s(%s))", step->body.count ? "" : "!", hints[step->odds],
		  c_operand(p, &step->operands.items[0]));
	print_block(p, &step->body);
	if (step->body.count && step->otherwise.count)
		emit_else(p);
	print_block(p, &step->otherwise);
	emit_close(p, "");
}

static const char *c_label(struct printer *p, const struct ir_step *step)
{
	return textf(p, "%s%u", step->label->purpose, step->label->number);
}

static void print_step(struct printer *p, const struct ir_step *step)
{
	switch (step->kind) {
	case IR_SET:
		print_result(p, step, c_operand(p, &step->operands.items[0]));
		break;
	case IR_OPERATION:
		print_operation(p, step);
		break;
	case IR_NATIVE:
		print_native(p, step);
		break;
	case IR_CALL:
		print_call(p, step);
		break;
	case IR_C_VALUE:
		print_embedded_value(p, step);
		break;
	case IR_C_BODY:
		print_embedded_body(p, step);
		break;
	case IR_IF:
		print_if(p, step);
		break;
	case IR_LOOP:
		emit_open(p, "for (;;)");
		print_block(p, &step->body);
		emit_close(p, "");
		break;
	case IR_LABEL:
		emit(p, "%s:;", c_label(p, step));
		break;
	case IR_GOTO:
		emit(p, "goto %s;", c_label(p, step));
		break;
	case IR_CHECK:
		emit(p, "STP_CHECK(%u, %u, %s);", step->place, step->script_place,
		     c_label(p, step));
		break;
	case IR_FAIL:
		emit(p, "stp_blame(c, %u, %u); goto %s;", step->place, step->script_place,
		     c_label(p, step));
		break;
	}
}

static void print_block(struct printer *p, const ir_block *block)
{
	uint32_t known_outside = p->searches.count;

	vec_each(step, block) {
		ir_before_step(&p->searches, step);
		print_step(p, step);
		ir_after_step(&p->searches, step);
	}
	p->searches.count = known_outside;
}

static void count_records(struct ir_step *step, void *count)
{
	*(uint32_t *)count += step->kind == IR_OPERATION &&
			      (step->operation == IR_record || step->operation == IR_event);
}

void print_routine(struct printer *p, const struct ir_routine *routine)
{
	p->routine = routine;
	p->record_count = 0;
	ir_walk(&routine->body, count_records, &p->record_count);
	emit(p, "\n%s", c_comment(p, routine->title));
	emit_open(p, "%s", routine_head(p, routine));
	if (routine->kind != IR_FUNCTION)
		emit(p, "char *F __attribute__((__unused__)) = c->frame;");
	for (uint32_t i = routine->parameter_count; i < routine->registers.count; i++) {
		const struct ir_register *reg = routine->registers.items[i];

		emit(p, "%s%s%s;", c_type(reg->type), c_register(p, reg),
		     reg->type == IR_LOCK ? " = STP_NULL" : "");
		if (reg->slice_keys)
			emit(p, "union stp_value %s_keys[%u] __attribute__((__unused__));",
			     c_register(p, reg), reg->slice_keys);
	}
	print_block(p, &routine->body);
	if (routine->result)
		emit(p, "return %s;", c_register(p, routine->result));
	emit_close(p, "");
}
