/* Whole programs: the way in, the driver, and the functions, packed into subprograms. */
#include "translator/bytecode/assembly.h"

#include "runtime/include/stp_protocol.h"

#include <stdlib.h>

/* The verifier allows 256 subprograms, so small pieces share one when there are many. */
#define USUAL_SUBPROGRAMS 70
#define LONGEST_SUBPROGRAM 8000
#define WAITS_FOR_MOVE 6

/* Subprograms with a fixed job, which come before those of functions */
enum {
	MAIN,
	WAITER,
	DRIVER,
	TURN,
	FIRST_PACKED,
};

struct subprogram {
	struct writer w;
	VEC(struct reference {
		uint32_t at;
		uint32_t to;
	}) references;
	VEC(struct piece *) pieces;
	uint32_t size, start;
};

struct program {
	struct machine *machine;
	struct arena *arena;
	VEC(struct piece *) pieces;
	VEC(struct subprogram *) subprograms;
	bool has_driver;
};

static struct subprogram *new_subprogram(struct program *p)
{
	struct subprogram *s = arena_new(p->arena, struct subprogram);

	s->w.arena = p->arena;
	vec_push(p->arena, &p->subprograms, s);
	return s;
}

static void refer(struct subprogram *s, uint32_t at, uint32_t to)
{
	vec_push(s->w.arena, &s->references, ((struct reference){ at, to }));
}

static void put_call_of(struct subprogram *s, uint32_t callee)
{
	refer(s, s->w.code.count, callee);
	put(&s->w, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
}

/* r1 has the most turns, and r3 the callback's argument. */
static void put_loop(struct subprogram *s, uint32_t callback)
{
	refer(s, s->w.code.count, callback);
	put(&s->w, WIDE_LOAD, BPF_REG_2, BPF_PSEUDO_FUNC, 0, 0);
	put(&s->w, 0, 0, 0, 0, 0);
	put_number(&s->w, BPF_REG_4, 0);
	put_helper(&s->w, BPF_FUNC_loop);
}

static void put_piece(struct program *p, struct subprogram *s, const struct piece *piece)
{
	vec_each(call, &piece->calls) {
		refer(s, s->w.code.count + call.at,
		      call.callee ? call.callee->assembly->pieces.items[0]->subprogram : DRIVER);
		p->has_driver |= !call.callee;
	}
	vec_each(instruction, &piece->code)
		vec_push(p->arena, &s->w.code, instruction);
}

static void list_pieces(struct code_function *f, void *data)
{
	struct program *p = data;

	vec_each(piece, &f->assembly->pieces)
		if (!f->is_main || f->assembly->may_suspend)
			vec_push(p->arena, &p->pieces, piece);
}

static int by_number(const void *left, const void *right)
{
	return (*(struct piece *const *)left)->number < (*(struct piece *const *)right)->number ? -1
												: 1;
}

/* Only the driver calls those that are packed together. */
static void pack(struct program *p)
{
	uint32_t open = 0;
	uint64_t total = 0;

	if (p->pieces.count)
		qsort(p->pieces.items, p->pieces.count, sizeof(struct piece *), by_number);
	vec_each(piece, &p->pieces)
		total += piece->code.count;
	vec_each(piece, &p->pieces) {
		bool is_alone = piece->function->assembly->is_called_directly ||
				p->pieces.count <= USUAL_SUBPROGRAMS;
		struct subprogram *s = p->subprograms.items[open];

		piece->subprogram = open;
		if (is_alone || !open || s->size >= total / USUAL_SUBPROGRAMS ||
		    s->size + piece->code.count > LONGEST_SUBPROGRAM) {
			piece->subprogram = p->subprograms.count;
			open = is_alone ? open : piece->subprogram;
			s = new_subprogram(p);
		}
		s->size += piece->code.count;
		vec_push(p->arena, &s->pieces, piece);
	}
}

static void write_packed(struct program *p, struct subprogram *s)
{
	struct choice *choices = arena_array(p->arena, struct choice, s->pieces.count);

	vec_each(piece, &s->pieces)
		choices[piece_index] =
			(struct choice){ piece->number << WAY_BITS, new_target(&s->w) };
	if (s->pieces.count > 1)
		put_search(&s->w, BPF_REG_2, choices, s->pieces.count);
	vec_each(piece, &s->pieces) {
		put_target(&s->w, choices[piece_index].label);
		put_piece(p, s, piece);
	}
}

/* Takes a continuation and the most turns.  It returns 0 once the outermost frame has, and else the
 * continuation, which is negative if the code has paused. */
static void write_driver(struct subprogram *s)
{
	struct writer *w = &s->w;

	put_with(w, BPF_LSH, BPF_REG_1, 1);
	put_with(w, BPF_RSH, BPF_REG_1, 1);
	put_store(w, 8, R_STACK, FRAME_SLOT, BPF_REG_1);
	put_move(w, BPF_REG_1, BPF_REG_2);
	put_move(w, BPF_REG_3, R_STACK);
	put_with(w, BPF_ADD, BPF_REG_3, FRAME_SLOT);
	put_loop(s, TURN);
	put_load(w, 8, BPF_REG_0, R_STACK, FRAME_SLOT);
	put(w, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* The driver's callback.  When a frame has returned, its link says what goes on. */
static void write_turn(struct program *p, struct subprogram *s)
{
	struct writer *w = &s->w;
	VEC(struct choice) choices = { 0 };
	uint32_t called = new_target(w), keep = new_target(w), stop = new_target(w), last = 0;
	uint32_t *labels = arena_array(p->arena, uint32_t, p->subprograms.count);

	vec_each(piece, &p->pieces) {
		uint32_t *label = &labels[piece->subprogram];

		if (piece->subprogram == last || !piece->function->assembly->is_driven)
			continue;
		last = piece->subprogram;
		*label = *label ?: new_target(w);
		vec_push(p->arena, &choices,
			 ((struct choice){ piece->number << WAY_BITS, *label }));
	}
	put_move(w, BPF_REG_6, BPF_REG_2);
	put_load(w, 8, BPF_REG_2, BPF_REG_6, 0);
	put(w, BPF_ALU | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_2, 0, 0);
	put_with(w, BPF_RSH, BPF_REG_2, 32);
	put_search(w, BPF_REG_2, choices.items, choices.count);
	for (uint32_t i = FIRST_PACKED; i < p->subprograms.count; i++) {
		if (!labels[i])
			continue;
		put_target(w, labels[i]);
		put_call_of(s, i);
		put_jump(w, called);
	}
	w->code.count--; /* the last jump would lead to the next instruction */
	w->jumps.count--;
	put_target(w, called);
	put_if(w, BPF_JNE, BPF_REG_0, 0, keep);
	put_load(w, 8, BPF_REG_1, BPF_REG_6, 0);
	put_masked_pointer(w, BPF_REG_0, BPF_REG_1, 1);
	put_load(w, 8, BPF_REG_0, BPF_REG_0, CODE_LINK_OFFSET);
	put_target(w, keep);
	put_store(w, 8, BPF_REG_6, 0, BPF_REG_0);
	put_if(w, BPF_JSLE, BPF_REG_0, 0, stop);
	put_exit(w, 0);
	put_target(w, stop);
	put_exit(w, 1);
}

static struct program start_program(struct machine *m, struct code_function *const *functions,
				    uint32_t count)
{
	struct program p = { .machine = m, .arena = m->image->arena };
	const void *identity = arena_alloc(p.arena, 1);

	for (uint32_t i = 0; i < count; i++)
		assemble(m, functions[i]);
	for (uint32_t i = 0; i < count; i++)
		each_reached(functions[i], identity, list_pieces, &p);
	while (p.subprograms.count < FIRST_PACKED)
		new_subprogram(&p);
	pack(&p);
	return p;
}

static instruction_list finish_program(struct program *p, const char *name)
{
	instruction_list all = { 0 };

	for (uint32_t i = FIRST_PACKED; i < p->subprograms.count; i++)
		write_packed(p, p->subprograms.items[i]);
	if (p->has_driver) {
		write_driver(p->subprograms.items[DRIVER]);
		write_turn(p, p->subprograms.items[TURN]);
	}
	vec_each(s, &p->subprograms) {
		if (!finish_jumps(&s->w))
			p->machine->too_large = name;
		s->start = all.count;
		vec_each(instruction, &s->w.code)
			vec_push(p->arena, &all, instruction);
	}
	vec_each(s, &p->subprograms)
		vec_each(reference, &s->references)
			all.items[s->start + reference.at].imm =
				(int32_t)(p->subprograms.items[reference.to]->start - s->start -
					  reference.at - 1);
	return all;
}

/* Tries the context whose address is in r0, and leaves r1 at 0 if it was free.  The exchange pairs
 * with put_release() in functions.c, and with runtime/bpf/move.c. */
static void put_claim(const struct machine *m, struct writer *w)
{
	put_masked_pointer(w, R_FRAME, BPF_REG_0, (int)m->stack_size);
	put_store(w, 8, R_STACK, FRAME_SLOT, BPF_REG_0);
	put_number(w, BPF_REG_1, 1);
	put_atomic(w, BPF_XCHG, 4, R_FRAME, HIT_OFFSET(is_claimed), BPF_REG_1);
}

static void put_first_context(const struct machine *m, struct writer *w)
{
	put_helper(w, BPF_FUNC_get_smp_processor_id);
	put_with(w, BPF_MUL, BPF_REG_0, (int32_t)(STP_BPF_LEVELS * m->context_size));
	put_with(w, BPF_ADD, BPF_REG_0, (int32_t)(m->contexts + STP_BPF_DESKS * m->context_size));
	put_claim(m, w);
}

/* A hit that has interrupted another takes the CPU's next context.  If there is none, R_FRAME
 * points to the header. */
static void put_nesting(const struct machine *m, struct writer *w, uint32_t claimed)
{
	for (int level = 1; level < STP_BPF_LEVELS; level++) {
		put_with(w, BPF_ADD, BPF_REG_0, (int32_t)m->context_size);
		put_claim(m, w);
		put_if(w, BPF_JEQ, BPF_REG_1, 0, claimed);
	}
	put_address(w, R_FRAME, STP_BPF_HEADER);
}

static void put_end_of_wait(struct writer *w, int header, uint32_t moved, uint32_t let_go)
{
	put_load(w, 4, BPF_REG_1, header, HEADER_OFFSET(has_moved));
	put_if(w, BPF_JNE, BPF_REG_1, 0, moved);
	put_load(w, 4, BPF_REG_1, header, HEADER_OFFSET(mover));
	put_if(w, BPF_JEQ, BPF_REG_1, 0, let_go);
}

static void write_waiter(struct writer *w)
{
	uint32_t over = new_target(w);

	put_address(w, BPF_REG_0, STP_BPF_HEADER);
	put_end_of_wait(w, BPF_REG_0, over, over);
	put_exit(w, 0);
	put_target(w, over);
	put_exit(w, 1);
}

/* See runtime/bpf/move.c.  A hit cannot wait for a mover that it has interrupted. */
static void put_waiting(struct program *p, struct subprogram *s, uint32_t claimed, uint32_t refuse)
{
	const struct machine *m = p->machine;
	struct writer *w = &s->w;
	uint32_t moved = m->may_grow ? new_target(w) : refuse, let_go = new_target(w);

	for (int wait = 0; wait < (m->may_grow ? WAITS_FOR_MOVE : 1); wait++) {
		put_end_of_wait(w, R_FRAME, moved, let_go);
		if (!wait) {
			put_helper(w, BPF_FUNC_get_smp_processor_id);
			put_with(w, BPF_ADD, BPF_REG_0, 1);
			put_load(w, 4, BPF_REG_1, R_FRAME, HEADER_OFFSET(mover));
			put_branch(w, BPF_JMP32 | BPF_JEQ | BPF_X, BPF_REG_0, BPF_REG_1, 0, refuse);
		}
		put_number(w, BPF_REG_1, STP_BPF_MOST_TURNS);
		put_number(w, BPF_REG_3, 0);
		put_loop(s, WAITER);
	}
	put_target(w, let_go);
	put_first_context(m, w);
	put_if(w, BPF_JEQ, BPF_REG_1, 0, claimed);
	put_nesting(m, w, claimed);
	write_waiter(&p->subprograms.items[WAITER]->w);
	if (!m->may_grow)
		return;
	put_load(w, 4, BPF_REG_1, R_FRAME, HEADER_OFFSET(has_moved));
	put_if(w, BPF_JEQ, BPF_REG_1, 0, refuse);
	put_target(w, moved);
	put_load(w, 8, BPF_REG_1, R_STACK, CONTEXT_SLOT);
	put_map(w, BPF_REG_2, STP_BPF_SUCCESSOR);
	put_number(w, BPF_REG_3, 0);
	put_helper(w, BPF_FUNC_tail_call);
}

/* For a hit whose CPU's first context is taken. */
static void put_other_ways_in(struct program *p, struct subprogram *s, enum machine_entry entry,
			      uint32_t claimed)
{
	const struct machine *m = p->machine;
	struct writer *w = &s->w;
	uint32_t refuse = new_target(w), done = new_target(w);

	put_nesting(m, w, claimed);
	put_waiting(p, s, claimed, refuse);
	put_target(w, refuse);
	if (entry == ENTRY_SHARED)
		put_sender(w);
	put_address(w, BPF_REG_1, m->state);
	put_load(w, 4, BPF_REG_1, BPF_REG_1, 0);
	put_if(w, BPF_JNE, BPF_REG_1, STP_STATE_RUNNING, done);
	put_number(w, BPF_REG_1, 1);
	put_atomic(w, BPF_ADD, 8, R_FRAME, HEADER_OFFSET(refused), BPF_REG_1);
	put_target(w, done);
	put_exit(w, 0);
}

instruction_list machine_hook(struct machine *m, struct code_function *main,
			      enum machine_entry entry)
{
	struct program p = start_program(m, &main, 1);
	struct subprogram *s = p.subprograms.items[MAIN];
	struct writer *w = &s->w;
	uint32_t claimed = new_target(w), taken = new_target(w);

	put_store(w, 8, R_STACK, CONTEXT_SLOT, BPF_REG_1);
	put_first_context(m, w);
	put_if(w, BPF_JNE, BPF_REG_1, 0, taken);
	put_target(w, claimed);
	put_piece(&p, s, main->assembly->front);
	put_target(w, taken);
	if (entry == ENTRY_TIMER)
		put_exit(w, 1);
	else
		put_other_ways_in(&p, s, entry, claimed);
	return finish_program(&p, main->name);
}

instruction_list machine_control(struct machine *m, struct code_function *const *functions,
				 uint32_t count)
{
	struct program p = start_program(m, functions, count);
	struct subprogram *s = p.subprograms.items[MAIN];
	struct writer *w = &s->w;
	const int next = HEADER_OFFSET(orders) + offsetof(struct stp_bpf_order, next);

	for (uint32_t i = 0; i < count; i++)
		functions[i]->assembly->is_driven = true;
	put_load(w, 8, BPF_REG_2, BPF_REG_1, 8);
	put_load(w, 8, BPF_REG_1, BPF_REG_1, 0);
	put_with(w, BPF_AND, BPF_REG_1, STP_BPF_DESKS - 1);
	put_with(w, BPF_MUL, BPF_REG_1, sizeof(struct stp_bpf_order));
	put_address(w, BPF_REG_6, STP_BPF_HEADER);
	put(w, BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0);
	put_load(w, 8, BPF_REG_1, BPF_REG_6, next);
	put_call_of(s, DRIVER);
	put_store(w, 8, BPF_REG_6, next, BPF_REG_0);
	put_exit(w, 0);
	p.has_driver = true;
	return finish_program(&p, functions[0]->name);
}

instruction_list machine_stub(struct machine *m, uint32_t number)
{
	struct writer w = { .arena = m->image->arena };
	uint32_t done = new_target(&w);

	put_move(&w, BPF_REG_6, BPF_REG_1);
	put_sender_lookup(&w, done);
	put_load(&w, 8, BPF_REG_1, BPF_REG_0, 0);
	put_with(&w, BPF_LSH, BPF_REG_1, 16);
	put_with(&w, BPF_OR, BPF_REG_1, (int32_t)number);
	put_store(&w, 8, BPF_REG_0, 0, BPF_REG_1);
	put_move(&w, BPF_REG_1, BPF_REG_6);
	put_map(&w, BPF_REG_2, STP_BPF_SHARED);
	put_number(&w, BPF_REG_3, 0);
	put_helper(&w, BPF_FUNC_tail_call);
	put_target(&w, done);
	put_exit(&w, 0);
	finish_jumps(&w);
	return w.code;
}
