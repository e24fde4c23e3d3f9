/* A program as text, for people and for tests.  A register is %NUMBER or %NAME, a global is its
 * name, and room in the frame is frame+OFFSET. */
#include "translator/ir/ir.h"

#include <inttypes.h>

static const char *type_word(enum ir_type type)
{
	return type == IR_ROOM ? "room" : type == IR_STRING ? "string" : "long";
}

static void add_register(struct buffer *out, const struct ir_register *reg)
{
	if (reg->name)
		buffer_printf(out, "%%%s", reg->name);
	else
		buffer_printf(out, "%%%u", reg->number);
}

static void add_text(struct buffer *out, const char *text)
{
	char escape[STP_FORMAT_MOST_ESCAPE];

	buffer_add_char(out, '"');
	for (; *text; text++) {
		buffer_add_text(out, *text == '"' ? "\\" : "");
		buffer_add(out, escape, stp_format_escape(escape, *text));
	}
	buffer_add_char(out, '"');
}

static void add_operand(struct buffer *out, const struct ir_operand *operand)
{
	switch (operand->kind) {
	case IR_NOTHING:
		buffer_add_char(out, '*');
		break;
	case IR_NUMBER:
		buffer_printf(out, "%" PRId64, operand->number);
		break;
	case IR_TEXT:
		add_text(out, operand->text);
		break;
	case IR_REGISTER:
		add_register(out, operand->reg);
		break;
	case IR_FRAME:
		buffer_printf(out, "frame+%" PRId64, operand->number);
		break;
	case IR_CONSTANT:
		buffer_printf(out, "constant%" PRId64, operand->number);
		break;
	case IR_NAMED:
		buffer_add_text(out, operand->global->name);
		break;
	case IR_PATTERN:
		buffer_printf(out, "pattern%" PRId64, operand->number);
		break;
	}
}

static void add_operands(struct buffer *out, const ir_operand_list *operands)
{
	vec_each(operand, operands) {
		buffer_add_text(out, operand_index ? ", " : " ");
		add_operand(out, &operand);
	}
}

static bool is_unless(const struct ir_step *step)
{
	return step->kind == IR_IF && !step->body.count;
}

static void add_verb(struct buffer *out, const struct ir_step *step)
{
	switch (step->kind) {
	case IR_SET:
		buffer_add_text(out, "set");
		break;
	case IR_OPERATION:
		buffer_add_text(out, ir_signatures[step->operation].name);
		break;
	case IR_NATIVE:
		buffer_printf(out, "native %s", step->native->symbol);
		break;
	case IR_CALL:
		buffer_printf(out, "call %s", step->callee->title);
		break;
	case IR_C_VALUE:
	case IR_C_BODY:
		buffer_printf(out, "C at %u:%u", step->embedded->line, step->embedded->column);
		break;
	case IR_IF:
		buffer_add_text(out, is_unless(step) ? "unless" : "if");
		break;
	case IR_LOOP:
		buffer_add_text(out, "loop");
		break;
	case IR_LABEL:
		buffer_printf(out, "%s%u:", step->label->purpose, step->label->number);
		break;
	case IR_GOTO:
	case IR_CHECK:
	case IR_FAIL:
		buffer_printf(out, "%s %s%u",
			      step->kind == IR_GOTO    ? "goto"
			      : step->kind == IR_CHECK ? "on error goto"
						       : "fail, goto",
			      step->label->purpose, step->label->number);
		break;
	}
}

void ir_dump_step(const struct ir_step *step, struct buffer *out)
{
	if (step->result) {
		add_register(out, step->result);
		buffer_add_text(out, " = ");
	}
	add_verb(out, step);
	add_operands(out, &step->operands);
	if (step->kind == IR_CALL && step->passed) {
		buffer_add_text(out, "; if it passes, ");
		add_register(out, step->passed);
	}
}

static void dump_block(struct buffer *out, const ir_block *block, int depth)
{
	int indent = depth < 16 ? 2 * depth : 32;

	vec_each(step, block) {
		buffer_printf(out, "%*s", indent, "");
		ir_dump_step(step, out);
		buffer_add_char(out, '\n');
		if (step->kind != IR_IF && step->kind != IR_LOOP)
			continue;
		dump_block(out, &step->body, depth + 1);
		if (step->otherwise.count && !is_unless(step))
			buffer_printf(out, "%*selse\n", indent, "");
		dump_block(out, &step->otherwise, depth + 1);
	}
}

static void dump_routine(struct buffer *out, const struct ir_routine *routine)
{
	static const char *const kinds[] = {
		[IR_FUNCTION] = "function", [IR_HANDLER] = "handler", [IR_ENTRY_HANDLER] = "entry"
	};

	buffer_printf(out, "%s %s", kinds[routine->kind], routine->title);
	for (uint32_t i = 0; i < routine->parameter_count; i++) {
		buffer_printf(out, "%s%s ", i ? ", " : " takes ",
			      type_word(routine->registers.items[i]->type));
		add_register(out, routine->registers.items[i]);
	}
	if (routine->result) {
		buffer_printf(out, " gives %s ", type_word(routine->result->type));
		add_register(out, routine->result);
	}
	buffer_add_char(out, '\n');
	dump_block(out, &routine->body, 1);
}

static const char *holding_word(struct ir_holding holding)
{
	return holding.is_marked ? "marked string" : holding.is_string ? "string" : "long";
}

static void dump_global(struct buffer *out, const struct ir_global *global)
{
	static const char *const sharings[] = { [SHARING_CONSTANT] = "unlocked",
						[SHARING_READ_MOSTLY] = "read-mostly",
						[SHARING_SPLIT] = "split",
						[SHARING_SHARDED] = "sharded",
						[SHARING_LOCKED] = "locked" };

	buffer_printf(out, "global %s", global->name);
	vec_each(key, &global->keys)
		buffer_printf(out, "%s%s", key_index ? ", " : "[", holding_word(key));
	buffer_printf(out, "%s %s, %s\n", global->keys.count ? "]" : "",
		      global->layout ? "statistic" : holding_word(global->value),
		      sharings[global->sharing]);
}

static void dump_at(struct buffer *out, const struct stp_at *at)
{
	struct arena arena = { 0 };
	ir_at_field_list fields = ir_at_fields(&arena, at);

	vec_each(field, &fields) {
		buffer_printf(out, "    %s ", field.name);
		if (field.text)
			add_text(out, field.text);
		else
			buffer_printf(out, "%" PRId64, field.number);
		buffer_add_char(out, '\n');
	}
	for (uint32_t i = 0; at->kind == STP_AT_UPROBE && i < at->uprobe.step_count; i++) {
		const struct stp_user_step *step = &at->uprobe.steps[i];

		buffer_printf(out, "    step role %lld offset %lld landing %lld operand %lld\n",
			      step->role, step->offset, step->landing, step->operand);
	}
	arena_free(&arena);
}

void ir_dump(const struct ir_program *program, struct buffer *out)
{
	vec_each(global, &program->globals)
		dump_global(out, global);
	vec_each(routine, &program->routines)
		dump_routine(out, routine);
	vec_each(part, &program->parts) {
		buffer_printf(out, "part %s\n", part->name);
		vec_each(site, &part->sites) {
			buffer_printf(out, "  site %s%s", site.point,
				      site.constants.count ? " with" : "");
			add_operands(out, &site.constants);
			buffer_add_char(out, '\n');
			dump_at(out, &site.at);
		}
	}
}
