/* Adds steps to the routine in hand. */
#include "common/formats/manifest.h"
#include "translator/lower/lowerer.h"

enum ir_type ir_type_of(enum type type)
{
	return type == TYPE_VOID ? IR_VOID : type == TYPE_STRING ? IR_STRING : IR_LONG;
}

struct ir_operand empty_value(enum ir_type type)
{
	return type == IR_STRING ? ir_text("") : ir_number(0);
}

struct ir_register *new_register(struct lowerer *l, enum ir_type type)
{
	struct ir_register *reg = arena_new(l->arena, struct ir_register);

	reg->number = l->r.routine->registers.count;
	reg->type = type;
	vec_push(l->arena, &l->r.routine->registers, reg);
	return reg;
}

struct ir_step *new_step(struct lowerer *l, enum ir_step_kind kind)
{
	struct ir_step *step = arena_new(l->arena, struct ir_step);

	step->kind = kind;
	vec_push(l->arena, l->r.block, step);
	return step;
}

struct ir_operand operate(struct lowerer *l, enum ir_operation operation, ir_operand_list first,
			  const ir_operand_list *rest)
{
	struct ir_step *step = new_step(l, IR_OPERATION);
	enum ir_type type = ir_signatures[operation].result;

	step->operation = operation;
	vec_each(operand, &first)
		vec_push(l->arena, &step->operands, operand);
	for (uint32_t i = 0; rest && i < rest->count; i++)
		vec_push(l->arena, &step->operands, rest->items[i]);
	if (operation == IR_walk_start || operation == IR_has_slice || operation == IR_remove_slice)
		l->program->globals.items[first.items[0].global->number]->is_walked = true;
	if (type == IR_VOID)
		return ir_number(0);
	step->result = new_register(l, type);
	return ir_read(step->result);
}

void set_register(struct lowerer *l, struct ir_register *reg, struct ir_operand value)
{
	struct ir_step *step = new_step(l, IR_SET);

	step->result = reg;
	vec_push(l->arena, &step->operands, value);
}

struct ir_register *register_with(struct lowerer *l, struct ir_operand value)
{
	struct ir_register *reg = new_register(l, value.type == IR_ROOM ? IR_STRING : value.type);

	set_register(l, reg, value);
	return reg;
}

struct ir_label *new_label(struct lowerer *l, const char *purpose)
{
	struct ir_label *label = arena_new(l->arena, struct ir_label);

	*label = (struct ir_label){ .number = l->r.routine->label_count++, .purpose = purpose };
	return label;
}

void put_label(struct lowerer *l, struct ir_label *label)
{
	new_step(l, IR_LABEL)->label = label;
}

void jump_to(struct lowerer *l, struct ir_label *label)
{
	new_step(l, IR_GOTO)->label = label;
}

void jump_unless(struct lowerer *l, struct ir_operand condition, enum ir_odds odds,
		 struct ir_label *label)
{
	struct nesting branch = open_unless(l, condition, odds);

	jump_to(l, label);
	close_nesting(l, branch);
}

static struct nesting open_step(struct lowerer *l, enum ir_step_kind kind)
{
	struct nesting nesting = { .outer = l->r.block };

	nesting.step = new_step(l, kind);
	l->r.block = &nesting.step->body;
	return nesting;
}

struct nesting open_if(struct lowerer *l, struct ir_operand condition, enum ir_odds odds)
{
	struct nesting branch = open_step(l, IR_IF);

	branch.step->odds = odds;
	vec_push(l->arena, &branch.step->operands, condition);
	return branch;
}

void open_else(struct lowerer *l, struct nesting branch)
{
	l->r.block = &branch.step->otherwise;
}

struct nesting open_unless(struct lowerer *l, struct ir_operand condition, enum ir_odds odds)
{
	struct nesting branch = open_if(l, condition, odds);

	open_else(l, branch);
	return branch;
}

struct nesting open_loop(struct lowerer *l)
{
	return open_step(l, IR_LOOP);
}

void close_nesting(struct lowerer *l, struct nesting nesting)
{
	l->r.block = nesting.outer;
}

/* The number of a "place" entry of the manifest; 0 for no place. */
static uint32_t place_number(struct lowerer *l, const struct span *span)
{
	if (!span || !span->source)
		return 0;
	const char *key = arena_printf(l->arena, "%p %u", (const void *)span->source, span->offset);
	uint32_t *number = table_get(&l->places, key);

	if (!number) {
		struct position at = span_position(*span);

		number = arena_new(l->arena, uint32_t);
		table_put(l->arena, &l->places, key, number);
		*number = l->places.entries.count;
		manifest_add(&l->places_listed, "place", span->source->name,
			     arena_printf(l->arena, "%u", at.line),
			     arena_printf(l->arena, "%u", at.column), NULL);
	}
	return *number;
}

/* In a tapset's function, the script's place is that of the call, which its caller adds. */
static void blame(struct lowerer *l, enum ir_step_kind kind, struct span span)
{
	const struct span *own = span_in_script(&span);
	struct ir_step *step = new_step(l, kind);

	if (!own && l->r.handler)
		own = span_in_script(&l->r.handler->script_place);
	l->r.effects->fails = true;
	step->label = l->r.on_error;
	step->place = place_number(l, &span);
	step->script_place = place_number(l, own);
}

void check_errors(struct lowerer *l, struct span span)
{
	blame(l, IR_CHECK, span);
}

void fail_at(struct lowerer *l, struct span span)
{
	blame(l, IR_FAIL, span);
}

void fail_unless(struct lowerer *l, struct ir_operand success, struct span span)
{
	struct nesting branch = open_unless(l, success, IR_LIKELY);

	drop_row_lock(l);
	fail_at(l, span);
	close_nesting(l, branch);
}

struct ir_operand slot_room(struct lowerer *l, uint64_t slot)
{
	return (struct ir_operand){ IR_FRAME, IR_ROOM, .number = (int64_t)(slot * l->slot_size) };
}

struct ir_operand take_room(struct lowerer *l, uint64_t bytes)
{
	struct ir_operand first = slot_room(l, l->r.slots);

	l->r.slots += (bytes + l->slot_size - 1) / l->slot_size;
	if (l->r.slots > l->r.most_slots)
		l->r.most_slots = l->r.slots;
	return first;
}

struct ir_operand room_or_new(struct lowerer *l, struct ir_operand into)
{
	return into.kind == IR_NOTHING ? take_room(l, 1) : into;
}
