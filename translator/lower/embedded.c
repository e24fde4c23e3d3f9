/* Embedded C, which stays text.  Lowering gives it room, and finds the globals that it names. */
#include "translator/lower/lowerer.h"
#include "translator/names/uses.h"

#include <string.h>

struct finding {
	struct lowerer *l;
	struct ir_embedded *embedded;
};

static void add_access(struct use_walk *walk, struct expr *name, const struct expr *keys,
		       unsigned use)
{
	struct finding *f = walk->data;
	struct ir_access access = { home_of(f->l, name->variable)->global, name->text,
				    use & USE_READ };

	(void)keys;
	vec_push(f->l->arena, &f->embedded->accesses, access);
}

const struct ir_embedded *embedded_code(struct lowerer *l, const struct expr *code)
{
	struct finding f = { l, arena_new(l->arena, struct ir_embedded) };
	struct position at = span_position(code->span);

	*f.embedded = (struct ir_embedded){
		.text = code->text,
		.file = code->span.source->name,
		.line = at.line,
		.column = at.column,
		.names_members =
			embedded_has_mark(code, "unmangled") || strstr(code->text, "THIS->"),
	};
	if (l->r.routine)
		uses_of_embedded(&(struct use_walk){ add_access, l->u, &f }, code);
	return f.embedded;
}

static void run_code(struct lowerer *l, enum ir_step_kind kind, const struct expr *code,
		     struct ir_register *result, struct ir_operand room)
{
	struct ir_step *step = new_step(l, kind);

	step->embedded = embedded_code(l, code);
	step->result = result;
	if (room.kind != IR_NOTHING)
		vec_push(l->arena, &step->operands, room);
	check_errors(l, code->span);
}

struct ir_operand value_of_embedded(struct lowerer *l, const struct expr *e)
{
	bool is_string = e->type == TYPE_STRING;
	struct ir_register *result = register_with(l, empty_value(is_string ? IR_STRING : IR_LONG));

	run_code(l, IR_C_VALUE, e, result, is_string ? take_room(l, 1) : NO_OPERAND);
	return ir_read(result);
}

/* The parameters and the result are copies in the frame, so the C may write to them. */
void run_embedded_body(struct lowerer *l, const struct function *f)
{
	struct ir_register *result = l->r.routine->result;
	uint64_t size = l->slot_size;

	vec_each(v, &f->scope.variables)
		size += v->value.type == TYPE_STRING ? l->slot_size : sizeof(s64);
	if (!result || result->type == IR_LONG) {
		run_code(l, IR_C_BODY, f->decl->embedded, result, take_room(l, size));
		return;
	}
	struct ir_register *given = new_register(l, IR_STRING);

	run_code(l, IR_C_BODY, f->decl->embedded, given, take_room(l, size));
	set_register(l, result,
		     DO(l, copy, ir_read(l->r.routine->registers.items[0]), ir_read(given)));
}
