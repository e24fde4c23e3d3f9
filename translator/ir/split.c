/* In: a simplified program.  Out: long runs of steps are functions of their own.  A compiler's or a
 * verifier's time grows faster than the length of one function. */
#include "translator/ir/ir.h"

enum {
	LONGEST_PIECE = 300, /* steps of the routine's own block */
	SHORTEST_PIECE = 30,
	MOST_INPUTS = 4,
};

/* The first and last steps of the routine's own block that a register or a label appears in. */
struct span_of_use {
	uint32_t first, last;
	bool is_seen;
};

/* The steps from `start` on, while they are being looked at. */
struct piece {
	uint32_t start;
	uint32_t open_until; /* some register that it sets is used up to this step */
	struct ir_register *inputs[MOST_INPUTS];
	uint32_t input_count;
	struct ir_label *on_error;
	bool is_stuck; /* the last step cannot move */
};

struct splitter {
	struct arena *arena;
	struct ir_program *program;
	struct ir_routine *routine;
	struct span_of_use *registers, *labels;
	uint32_t at;
	struct piece piece;
	struct ir_routine *callee;
	struct ir_register **copies; /* the callee's registers, by the numbers of the routine's */
	struct ir_label *callee_end;
};

static void note(struct span_of_use *use, uint32_t at)
{
	*use = (struct span_of_use){ use->is_seen ? use->first : at, at, true };
}

static bool has_label(const struct ir_step *step)
{
	return step->kind == IR_LABEL || step->kind == IR_GOTO || step->kind == IR_CHECK ||
	       step->kind == IR_FAIL;
}

static void note_uses(struct ir_step *step, void *data)
{
	struct splitter *s = data;

	if (step->result)
		note(&s->registers[step->result->number], s->at);
	if (has_label(step))
		note(&s->labels[step->label->number], s->at);
	vec_each(operand, &step->operands)
		if (operand.kind == IR_REGISTER)
			note(&s->registers[operand.reg->number], s->at);
}

static bool comes_in(const struct splitter *s, const struct ir_register *reg)
{
	return reg->number < s->routine->parameter_count || reg == s->routine->result ||
	       s->registers[reg->number].first < s->piece.start;
}

static void add_input(struct piece *piece, struct ir_register *reg)
{
	for (uint32_t i = 0; i < piece->input_count; i++)
		if (piece->inputs[i] == reg)
			return;
	if (piece->input_count == MOST_INPUTS || (reg->type != IR_LONG && reg->type != IR_STRING))
		piece->is_stuck = true;
	else
		piece->inputs[piece->input_count++] = reg;
}

/* A piece may read a few registers that were set before it, and leave only by an error. */
static void admit(struct ir_step *step, void *data)
{
	struct splitter *s = data;
	struct piece *piece = &s->piece;

	piece->is_stuck |= step->kind == IR_C_VALUE || step->kind == IR_C_BODY ||
			   (step->kind == IR_CALL && step->passed) ||
			   (step->kind == IR_OPERATION && step->operation == IR_pass);
	if (step->result) {
		uint32_t last = s->registers[step->result->number].last;

		piece->is_stuck |= comes_in(s, step->result) || last - s->at > LONGEST_PIECE;
		piece->open_until = last > piece->open_until ? last : piece->open_until;
	}
	vec_each(operand, &step->operands)
		if (operand.kind == IR_REGISTER && comes_in(s, operand.reg))
			add_input(piece, operand.reg);
	if (!has_label(step) ||
	    s->labels[step->label->number].first == s->labels[step->label->number].last)
		return;
	piece->is_stuck |= step->kind == IR_LABEL || step->kind == IR_GOTO ||
			   (piece->on_error && piece->on_error != step->label);
	piece->on_error = step->label;
}

static struct ir_register *copy_of(struct splitter *s, const struct ir_register *reg)
{
	struct ir_register **copy = &s->copies[reg->number];

	if (!*copy) {
		*copy = arena_copy(s->arena, reg, sizeof(*reg));
		(*copy)->number = s->callee->registers.count;
		vec_push(s->arena, &s->callee->registers, *copy);
	}
	return *copy;
}

static void move_step(struct ir_step *step, void *data)
{
	struct splitter *s = data;

	if (step->result)
		step->result = copy_of(s, step->result);
	vec_each(operand, &step->operands)
		if (operand.kind == IR_REGISTER)
			step->operands.items[operand_index].reg = copy_of(s, operand.reg);
	if (has_label(step) && step->label == s->piece.on_error)
		step->label = s->callee_end;
}

static struct ir_step *append(struct splitter *s, ir_block *block, enum ir_step_kind kind)
{
	struct ir_step *step = arena_new(s->arena, struct ir_step);

	step->kind = kind;
	vec_push(s->arena, block, step);
	return step;
}

/* Puts a call in place of the piece's steps, which end before `end`. */
static void cut_out(struct splitter *s, uint32_t end, ir_block *out)
{
	const struct piece *piece = &s->piece;
	struct ir_step *call = append(s, out, IR_CALL);

	call->callee = s->callee = arena_new(s->arena, struct ir_routine);
	*s->callee = (struct ir_routine){ .kind = IR_FUNCTION,
					  .number = s->program->routines.count,
					  .title = arena_printf(s->arena, "%s, from step %u",
								s->routine->title, piece->start),
					  .parameter_count = piece->input_count,
					  .label_count = s->routine->label_count,
					  .frame_size = s->routine->frame_size,
					  .stands_apart = true };
	vec_push(s->arena, &s->program->routines, s->callee);
	vec_push(s->arena, &call->operands,
		 ((struct ir_operand){ IR_FRAME, IR_ROOM, .number = 0 }));
	for (uint32_t i = 0; i < piece->input_count; i++) {
		copy_of(s, piece->inputs[i]);
		vec_push(s->arena, &call->operands, ir_read(piece->inputs[i]));
	}
	for (uint32_t i = piece->start; i < end; i++)
		vec_push(s->arena, &s->callee->body, s->routine->body.items[i]);
	if (piece->on_error)
		s->callee_end = arena_copy(s->arena, piece->on_error, sizeof(*piece->on_error));
	ir_walk(&s->callee->body, move_step, s);
	if (piece->on_error) {
		append(s, &s->callee->body, IR_LABEL)->label = s->callee_end;
		append(s, out, IR_CHECK)->label = piece->on_error;
	}
	for (uint32_t i = 0; i < piece->input_count; i++)
		s->copies[piece->inputs[i]->number] = NULL;
}

static void visit_step(struct splitter *s, void (*visit)(struct ir_step *step, void *data))
{
	ir_walk(&(ir_block){ &s->routine->body.items[s->at], 1, 1 }, visit, s);
}

/* Sets the longest piece that can start there, and returns its end. */
static uint32_t find_piece(struct splitter *s, uint32_t start)
{
	const ir_block *body = &s->routine->body;
	struct piece best = { .start = start };
	uint32_t end = start;

	s->piece = best;
	for (s->at = start; s->at < body->count && s->at - start < LONGEST_PIECE; s->at++) {
		visit_step(s, admit);
		if (s->piece.is_stuck)
			break;
		if (s->piece.open_until <= s->at && !(ir_effects(body->items[s->at]) & IR_RAISES)) {
			best = s->piece;
			end = s->at + 1;
		}
	}
	s->piece = best;
	return end;
}

static void split_routine(struct splitter *s)
{
	struct ir_routine *routine = s->routine;
	uint32_t kept = 0;
	ir_block out = { 0 };

	s->registers = arena_array(s->arena, struct span_of_use, routine->registers.count + 1);
	s->labels = arena_array(s->arena, struct span_of_use, routine->label_count + 1);
	s->copies = arena_array(s->arena, struct ir_register *, routine->registers.count + 1);
	for (s->at = 0; s->at < routine->body.count; s->at++)
		visit_step(s, note_uses);
	for (uint32_t start = 0, end; start < routine->body.count; start = end) {
		bool is_awaited = start && ir_effects(routine->body.items[start - 1]) &
						   (IR_RAISES | IR_TELLS);

		/* A check or a test stays beside the step that it follows. */
		end = is_awaited ? start : find_piece(s, start);
		if (end - start >= SHORTEST_PIECE) {
			cut_out(s, end, &out);
			continue;
		}
		vec_push(s->arena, &out, routine->body.items[start]);
		end = start + 1;
	}
	routine->body = out;
	vec_each(reg, &routine->registers) {
		if (!s->copies[reg_index]) {
			reg->number = kept;
			routine->registers.items[kept++] = reg;
		}
	}
	routine->registers.count = kept;
}

void ir_split(struct arena *arena, struct ir_program *program)
{
	vec_each(routine, &program->routines)
		if (routine->body.count > 2 * LONGEST_PIECE)
			split_routine(&(struct splitter){
				.arena = arena, .program = program, .routine = routine });
}
