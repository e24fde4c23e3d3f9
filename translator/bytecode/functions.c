/* The instructions of a function: its pieces, the ways into them, its calls and its jumps. */
#include "translator/bytecode/assembly.h"
#include "translator/bytecode/flow.h"
#include "translator/bytecode/optimise.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
	/* In steps.  A jump has 16 bits, and the verifier keeps only so many branches in mind. */
	LONGEST_BLOCK = 200,
	LONGEST_PIECE = 2400,

	/* Bounds on the calls that are made directly: see machine.h.  The verifier allows 256
	 * subprograms. */
	LONGEST_WALK = 2000,
	MOST_WALK = 8000000,
	MOST_CALLED_DIRECTLY = 120,

	USUAL_STACK_BYTES = 32 * 8,

	PATIENT_DRIVES = 6, /* by then the overload guard has usually ended a report */
};

#define RARE_RATE 0.1F
#define PAUSE_BIT (UINT64_C(1) << 63)

struct block_plan {
	uint32_t piece, label;
	uint32_t selector; /* if the driver may enter it */
	bool is_entered;
};

struct function_writer {
	struct emitter e;
	struct machine *machine;
	struct code_function *function;
	struct arena scratch;
	struct block_plan *plans;
	unsigned *wipes; /* by block */

	/* Of the piece in hand */
	struct piece *piece;
	VEC(struct choice) ways;
	uint32_t unwinding, driving; /* labels, or 0 until they are needed */
};

static uint32_t weight_of(const struct code_step *step)
{
	return step->kind == CODE_CALL ? 6 + step->count : 1;
}

/* By register: the one step that sets it, if that adds a constant to the frame's address. */
static const struct code_step **find_frame_sums(struct arena *scratch,
						const struct code_function *f)
{
	const struct code_step **sums =
		arena_array(scratch, const struct code_step *, f->register_count);
	bool *is_set = arena_array(scratch, bool, f->register_count);

	vec_each(block, &f->blocks) {
		code_each_step(step, block) {
			bool is_sum = step->kind == CODE_COMPUTE && step->op == BPF_ADD &&
				      !step->is_narrow && step->values[0].reg == CODE_FRAME &&
				      !step->values[1].reg;

			sums[step->result] = is_sum && !is_set[step->result] ? step : NULL;
			is_set[step->result] = true;
		}
	}
	return sums;
}

/* Such a sum is mostly for a rare call, so it is made where it is used and holds no register. */
static void remake_frame_sums(struct builder *b, const struct code_step *const *sums,
			      const struct code_step *user)
{
	for (uint32_t i = 0; i < user->count; i++)
		if (sums[user->values[i].reg])
			user->values[i] = code_plus(b, code_read(CODE_FRAME),
						    sums[user->values[i].reg]->values[1].number);
}

/* BPF can compare only in a jump.  Long blocks are cut too, so that a piece can end anywhere. */
static void reshape_blocks(struct arena *arena, struct arena *scratch, struct code_function *f)
{
	const struct code_step **sums = find_frame_sums(scratch, f);
	code_block_list blocks = f->blocks;

	f->blocks = (code_block_list){ 0 };
	vec_each(block, &blocks) {
		struct code_block old = *block;
		struct builder b = code_start_again(arena, f, block);

		vec_each(step, &old.steps) {
			if (b.block->steps.count >= LONGEST_BLOCK)
				code_place(&b, code_new_block(&b));
			if (sums[step.result])
				continue;
			remake_frame_sums(&b, sums, &step);
			if (step.kind != CODE_COMPARE) {
				vec_push(arena, &b.block->steps, step);
				continue;
			}
			struct code_block *test = b.block, *done = code_new_block(&b);
			uint32_t result = code_register(&b);

			code_move(&b, result, code_number(1));
			code_branch(&b, step.op, step.values[0], step.values[1], done);
			test->exit.is_narrow = step.is_narrow;
			code_move(&b, result, code_number(0));
			code_place(&b, done);
			code_move(&b, step.result, code_read(result));
		}
		remake_frame_sums(&b, sums, &old.exit);
		b.block->exit = old.exit;
		b.block->next = old.next;
		b.block->taken = old.taken;
	}
	flow_number(f);
}

static bool yields(const struct function_writer *fw, const struct code_block *from,
		   const struct code_block *to)
{
	return to->number <= from->number ||
	       fw->plans[to->number].piece != fw->plans[from->number].piece;
}

static void cut_pieces(struct function_writer *fw)
{
	struct arena *arena = fw->machine->image->arena;
	struct assembly *assembly = fw->function->assembly;
	uint32_t weight = LONGEST_PIECE;

	vec_each(block, &fw->function->blocks) {
		if (weight >= LONGEST_PIECE && !(fw->function->is_main && block_index)) {
			struct piece piece = {
				fw->function, ++fw->machine->piece_count, { 0 }, { 0 }, 0
			};

			vec_push(arena, &assembly->pieces,
				 arena_copy(arena, &piece, sizeof(piece)));
			weight = 0;
		}
		fw->plans[block_index].piece = assembly->pieces.count - 1;
		code_each_step(step, block)
			weight += weight_of(step);
	}
}

static void plan_blocks(struct function_writer *fw)
{
	struct code_function *f = fw->function;
	uint32_t selector = 0;

	fw->plans[0].is_entered = true;
	vec_each(block, &f->blocks) {
		flow_each_target(target, block) {
			fw->plans[target->number].is_entered |= yields(fw, block, target);
			f->assembly->may_suspend |= yields(fw, block, target);
		}
	}
	for (struct block_plan *plan = fw->plans; plan < fw->plans + f->blocks.count; plan++) {
		selector =
			MAX(selector, f->assembly->pieces.items[plan->piece]->number << WAY_BITS);
		plan->selector = selector;
		selector += plan->is_entered;
	}
}

static unsigned live_at(const struct function_writer *fw, const struct code_block *block)
{
	unsigned live = 0;

	vec_each(reg, &block->live)
		live |= 1U << fw->e.allocation.homes[reg].reg;
	return live & ~1U;
}

static uint32_t entry_of(const struct code_function *f)
{
	return f->assembly->pieces.items[0]->number << WAY_BITS;
}

uint64_t machine_continuation(const struct code_function *f, uint32_t context)
{
	return (uint64_t)entry_of(f) << 32 | context;
}

/* The continuation is in r0. */
static void leave_suspended(struct function_writer *fw)
{
	struct writer *w = &fw->e.w;

	if (fw->e.is_front)
		put_jump(w, fw->driving = fw->driving ?: new_target(w));
	else
		put(w, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Returns the continuation of the frame that is `depth` below ours. */
static void suspend(struct function_writer *fw, uint64_t selector, uint32_t depth, uint64_t flags)
{
	struct writer *w = &fw->e.w;

	put_load(w, 8, BPF_REG_0, R_STACK, FRAME_SLOT);
	put_number(w, BPF_REG_1, (int64_t)(flags + (selector << 32) - depth));
	put(w, BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_0, BPF_REG_1, 0, 0);
	leave_suspended(fw);
}

static struct choice new_way(struct function_writer *fw)
{
	struct choice way = { (fw->piece->number << WAY_BITS) + fw->ways.count,
			      new_target(&fw->e.w) };

	vec_push(&fw->scratch, &fw->ways, way);
	return way;
}

static void put_call(struct function_writer *fw, const struct code_function *callee)
{
	vec_push(fw->machine->image->arena, &fw->piece->calls,
		 ((struct call_link){ fw->e.w.code.count, callee }));
	put(&fw->e.w, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
}

static void put_drive(struct function_writer *fw)
{
	put_move(&fw->e.w, BPF_REG_1, BPF_REG_0);
	put_number(&fw->e.w, BPF_REG_2, STP_BPF_MOST_TURNS);
	put_call(fw, NULL);
}

static void put_get_stack(struct writer *w)
{
	put_load(w, 8, BPF_REG_1, R_STACK, CONTEXT_SLOT);
	put_move(w, BPF_REG_2, R_FRAME);
	put_with(w, BPF_ADD, BPF_REG_2, HIT_OFFSET(stack));
	put_number(w, BPF_REG_4, 0);
	put_helper(w, BPF_FUNC_get_stack);
}

/* Only main has the hook's context, which the kernel needs to unwind its stack.  The kernel clears
 * all the room that is left over, so it is first given only what most stacks need. */
static void put_stack_fetch(struct writer *w)
{
	uint32_t whole = new_target(w), done = new_target(w);

	put_store(w, 8, R_STACK, SPARE_SLOT, BPF_REG_0);
	put_load(w, 8, BPF_REG_3, R_FRAME, HIT_OFFSET(stack_size));
	put_if(w, BPF_JLE, BPF_REG_3, USUAL_STACK_BYTES, whole);
	put_number(w, BPF_REG_3, USUAL_STACK_BYTES);
	put_get_stack(w);
	put_if(w, BPF_JSLT, BPF_REG_0, USUAL_STACK_BYTES, done);
	put_target(w, whole);
	put_load(w, 8, BPF_REG_3, R_FRAME, HIT_OFFSET(stack_size));
	put_with(w, BPF_AND, BPF_REG_3, STP_BPF_MOST_FRAMES * 8);
	put_get_stack(w);
	put_target(w, done);
	put_store(w, 8, R_FRAME, HIT_OFFSET(stack_size), BPF_REG_0);
	put_load(w, 8, BPF_REG_0, R_STACK, SPARE_SLOT);
}

/* The driver reads a frame's link after it has returned, so the context is let go only here.  That
 * pairs with the exchange by which a hit or the mover next claims it. */
static void put_release(struct function_writer *fw)
{
	struct writer *w = &fw->e.w;

	if (fw->e.machine->image->cpu->reorders_memory) {
		put_number(w, BPF_REG_1, 0);
		put_atomic(w, BPF_XCHG, 4, R_FRAME, HIT_OFFSET(is_claimed), BPF_REG_1);
	} else {
		put_store_number(w, 4, R_FRAME, HIT_OFFSET(is_claimed), 0);
	}
	put_exit(w, 0);
}

/* Nothing calls a program again, so it runs the driver until its second copy has returned.  A hit
 * pauses at most once, for its stack. */
static void drive_to_end(struct function_writer *fw)
{
	struct writer *w = &fw->e.w;
	uint32_t done = new_target(w), paused = new_target(w), overrun = new_target(w);

	if (fw->machine->fetches_stacks) {
		put_if(w, BPF_JSLT, BPF_REG_0, 0, paused);
		put_drive(fw);
		put_if(w, BPF_JEQ, BPF_REG_0, 0, done);
		put_if(w, BPF_JSGT, BPF_REG_0, 0, overrun);
		put_target(w, paused);
		put_stack_fetch(w);
	}
	for (int i = 0; i < (fw->function->is_patient ? PATIENT_DRIVES : 1); i++) {
		put_drive(fw);
		put_if(w, BPF_JEQ, BPF_REG_0, 0, done);
	}
	put_target(w, overrun);
	put_address(w, BPF_REG_1, STP_BPF_HEADER);
	put_store_number(w, 4, BPF_REG_1, HEADER_OFFSET(overran), 1);
	put_exit(w, 0);
	put_target(w, done);
	put_release(fw);
}

/* The selector is the upper half of a link, and the frame the lower. */
static void put_own_frame(struct writer *w, int link)
{
	put_load(w, 8, BPF_REG_1, R_STACK, FRAME_SLOT);
	put_store(w, 4, R_FRAME, link, BPF_REG_1);
}

static void emit_call(struct function_writer *fw, const struct code_step *step)
{
	struct emitter *e = &fw->e;
	struct writer *w = &e->w;
	int32_t size = (int32_t)fw->function->assembly->frame_size, link = CODE_LINK_OFFSET - size;
	unsigned kept = live_across(e, step) & clobbered_by(step);

	emit_saves(e, kept);
	for (uint32_t i = 0; i < step->count; i++)
		emit_store(e, 8, R_FRAME, (int)CODE_PARAMETER_OFFSET(i) - size, step->values[i]);
	if (step->is_direct) {
		put_load(w, 8, BPF_REG_1, R_STACK, FRAME_SLOT);
		put_with(w, BPF_SUB, BPF_REG_1, size);
		put_number(w, BPF_REG_2, entry_of(step->callee));
		put_call(fw, step->callee);
	}
	if (may_suspend_at(step)) {
		struct choice way = new_way(fw);

		if (step->is_direct)
			put_if(w, BPF_JEQ, BPF_REG_0, 0, way.label);
		put_store_number(w, 4, R_FRAME, link + 4, (int32_t)way.least);
		if (step->is_direct) {
			fw->unwinding = fw->unwinding ?: new_target(w);
			put_jump(w, fw->unwinding);
		} else {
			put_own_frame(w, link);
			suspend(fw, entry_of(step->callee), size, 0);
		}
		put_target(w, way.label);
	}
	emit_reloads(e, kept);
	emit_result_from(e, step->result, CODE_RESULT_OFFSET - size);
}

static void emit_pause(struct function_writer *fw, const struct code_step *step)
{
	struct choice way = new_way(fw);

	emit_saves(&fw->e, live_across(&fw->e, step));
	suspend(fw, way.least, 0, PAUSE_BIT);
	put_target(&fw->e.w, way.label);
	emit_reloads(&fw->e, live_across(&fw->e, step));
}

static void emit_edge(struct function_writer *fw, const struct code_block *from,
		      const struct code_block *to, const struct code_block *following)
{
	if (yields(fw, from, to)) {
		emit_saves(&fw->e, live_at(fw, to));
		suspend(fw, fw->plans[to->number].selector, 0, 0);
	} else if (to != following) {
		put_jump(&fw->e.w, fw->plans[to->number].label);
	}
}

static void emit_exit(struct function_writer *fw, const struct code_block *block,
		      const struct code_block *following)
{
	const struct code_step *exit = &block->exit;
	const struct code_block *next = block->next, *taken = block->taken;
	int op = exit->op;

	if (exit->kind == CODE_RETURN) {
		if (exit->count)
			emit_store(&fw->e, 8, R_FRAME, CODE_RESULT_OFFSET, exit->values[0]);
		if (fw->e.is_front)
			put_release(fw);
		else
			put_exit(&fw->e.w, 0);
		return;
	}
	if (taken &&
	    (yields(fw, block, taken) || (taken == following && !yields(fw, block, next)))) {
		next = block->taken;
		taken = block->next;
		op = code_opposite(op);
	}
	bool both_yield = taken && yields(fw, block, taken);
	uint32_t label = both_yield ? new_target(&fw->e.w)
			 : taken    ? fw->plans[taken->number].label
				    : 0;

	if (taken)
		emit_test(&fw->e, exit, op, label);
	emit_edge(fw, block, next, following);
	if (both_yield) {
		put_target(&fw->e.w, label);
		emit_edge(fw, block, taken, following);
	}
}

/* Nothing is ever stored at address 0, but the verifier cannot know that. */
static void wipe_knowledge(struct function_writer *fw, unsigned live)
{
	struct writer *w = &fw->e.w;

	if (!live)
		return;
	put_address(w, R_VALUE, 0);
	put_load(w, 8, R_VALUE, R_VALUE, 0);
	for (int reg = 0; reg < MAX_BPF_REG; reg++)
		if (live >> reg & 1)
			put(w, BPF_ALU64 | BPF_XOR | BPF_X, reg, R_VALUE, 0, 0);
}

static void emit_block(struct function_writer *fw, struct code_block *block,
		       const struct code_block *previous, const struct code_block *following)
{
	const struct block_plan *plan = &fw->plans[block->number];
	struct emitter *e = &fw->e;

	put_target(&e->w, plan->label);
	if (block->entries > 1 || block->dominator != previous || plan->is_entered ||
	    fw->wipes[block->number])
		forget_all(e);
	wipe_knowledge(fw, fw->wipes[block->number]);
	e->position = e->allocation.starts[block->number];
	vec_each(step, &block->steps) {
		if (step.kind == CODE_CALL)
			emit_call(fw, &step);
		else if (step.kind == CODE_PAUSE)
			emit_pause(fw, &step);
		else
			emit_step(e, &step);
		e->position += 2;
	}
	emit_exit(fw, block, following);
}

/* The rare blocks go last, so that the usual way has few jumps. */
static code_block_list order_blocks(struct function_writer *fw, uint32_t piece)
{
	code_block_list order = { 0 };

	for (int is_rare = 0; is_rare <= 1; is_rare++) {
		vec_each(block, &fw->function->blocks) {
			struct block_plan *plan = &fw->plans[block_index];
			bool is_first = !block_index || plan[-1].piece != piece;

			if (plan->piece == piece &&
			    (!is_first && fw->e.allocation.rates[block_index] < RARE_RATE) ==
				    is_rare) {
				plan->label = new_target(&fw->e.w);
				vec_push(&fw->scratch, &order, block);
			}
		}
	}
	return order;
}

static void emit_endings(struct function_writer *fw)
{
	struct writer *w = &fw->e.w;

	if (fw->unwinding) {
		put_target(w, fw->unwinding);
		put_own_frame(w, CODE_LINK_OFFSET - (int)fw->function->assembly->frame_size);
		leave_suspended(fw);
	}
	if (fw->driving) {
		put_target(w, fw->driving);
		drive_to_end(fw);
	}
}

static bool has_other_ways(const struct function_writer *fw, const code_block_list *blocks)
{
	vec_each(block, blocks) {
		if (block_index && fw->plans[block->number].is_entered)
			return true;
		vec_each(step, &block->steps)
			if (may_suspend_at(&step))
				return true;
	}
	return false;
}

/* What follows a call through the driver is for the second copy alone. */
static void trim_front(struct function_writer *fw)
{
	uint32_t *places = arena_array(&fw->scratch, uint32_t, fw->e.w.code.count + 1), kept = 0;

	drop_unreached(&fw->e.w, places);
	vec_each(call, &fw->piece->calls)
		if (places[call.at + 1] > places[call.at])
			fw->piece->calls.items[kept++] =
				(struct call_link){ places[call.at], call.callee };
	fw->piece->calls.count = kept;
}

/* A piece is called with its frame in r1 and a selector in r2.  Its first way falls straight in. */
static void emit_piece(struct function_writer *fw, uint32_t index, struct piece *piece)
{
	struct writer *w = &fw->e.w;

	*w = (struct writer){ .arena = &fw->scratch };
	fw->piece = piece;
	fw->ways.count = fw->unwinding = fw->driving = 0;
	fw->e.is_front = piece == fw->function->assembly->front;
	uint32_t search = new_target(w);
	code_block_list blocks = order_blocks(fw, index), entered = { 0 };
	bool has_search = !fw->e.is_front && has_other_ways(fw, &blocks);

	vec_each(block, &fw->function->blocks) {
		if (fw->plans[block_index].piece == index && fw->plans[block_index].is_entered) {
			new_way(fw);
			vec_push(&fw->scratch, &entered, block);
		}
	}
	if (!fw->e.is_front) {
		put_store(w, 8, R_STACK, FRAME_SLOT, BPF_REG_1);
		put_masked_pointer(w, R_FRAME, BPF_REG_1, CODE_FRAME_ALIGNMENT);
	}
	if (has_search)
		put_if(w, BPF_JNE, BPF_REG_2, (int32_t)fw->ways.items[0].least, search);
	emit_reloads(&fw->e, live_at(fw, blocks.items[0]));
	vec_each(block, &blocks)
		emit_block(fw, block, block_index ? blocks.items[block_index - 1] : NULL,
			   block_index + 1 < blocks.count ? blocks.items[block_index + 1] : NULL);
	emit_endings(fw);
	if (has_search) {
		put_target(w, search);
		put_search(w, BPF_REG_2, fw->ways.items + 1, fw->ways.count - 1);
	}
	for (uint32_t i = 1; i < entered.count; i++) {
		put_target(w, fw->ways.items[i].label);
		emit_reloads(&fw->e, live_at(fw, entered.items[i]));
		put_jump(w, fw->plans[entered.items[i]->number].label);
	}
	if (fw->e.is_front)
		trim_front(fw);
	if (!finish_jumps(w))
		fw->machine->too_large = fw->function->name;
	fw->piece->code = w->code;
	fw->piece->code.items = arena_copy(fw->machine->image->arena, w->code.items,
					   w->code.count * sizeof(struct bpf_insn));
	fw->function->assembly->walk += w->code.count;
}

void each_reached(struct code_function *f, const void *program,
		  void (*visit)(struct code_function *f, void *data), void *data)
{
	if (f->assembly->listed_in == program)
		return;
	f->assembly->listed_in = program;
	visit(f, data);
	vec_each(callee, &f->assembly->callees)
		each_reached(callee, program, visit, data);
}

static void choose_way_to_call(struct machine *m, struct assembly *caller, struct code_step *call)
{
	struct assembly *called = call->callee->assembly;

	call->is_direct = called->is_done && called->height < MOST_HEIGHT &&
			  called->walk <= LONGEST_WALK && m->walk < MOST_WALK &&
			  (called->is_called_directly || m->direct_count < MOST_CALLED_DIRECTLY);
	called->is_driven |= !call->is_direct;
	if (!call->is_direct)
		return;
	m->direct_count += !called->is_called_directly;
	called->is_called_directly = true;
	m->walk += called->walk;
	caller->walk += called->walk;
	caller->height = MAX(caller->height, called->height);
}

/* Returns the most arguments of any call. */
static uint32_t assemble_callees(struct machine *m, struct code_function *f)
{
	struct assembly *assembly = f->assembly;
	uint32_t most_arguments = 0;

	vec_each(block, &f->blocks) {
		code_each_step(step, block) {
			if (step->kind == CODE_CALL) {
				assemble(m, step->callee);
				choose_way_to_call(m, assembly, step);
				vec_push(m->image->arena, &assembly->callees, step->callee);
				assembly->stack =
					MAX(assembly->stack, step->callee->assembly->stack);
				most_arguments = MAX(most_arguments, step->count);
			}
			assembly->may_suspend |= may_suspend_at(step);
		}
	}
	assembly->height++;
	return most_arguments;
}

void assemble(struct machine *m, struct code_function *f)
{
	if (f->assembly)
		return;
	struct function_writer *fw = xcalloc(1, sizeof(*fw));
	struct assembly *assembly = f->assembly = arena_new(m->image->arena, struct assembly);

	optimise(m->image, f);
	*fw = (struct function_writer){ .e = { .machine = m, .known_place = -1 },
					.machine = m,
					.function = f };
	reshape_blocks(m->image->arena, &fw->scratch, f);
	fw->plans = arena_array(&fw->scratch, struct block_plan, f->blocks.count);
	cut_pieces(fw);
	uint32_t most_arguments = assemble_callees(m, f);

	plan_blocks(fw);
	flow_find_live(&fw->scratch, f);
	fw->e.allocation = allocate_registers(&fw->scratch, f);
	fw->wipes = plan_wipes(&fw->scratch, f, &fw->e.allocation);
	if (assembly->frame_size - CODE_PARAMETER_OFFSET(most_arguments) > FARTHEST)
		m->too_large = f->name;
	if (f->is_main) {
		assembly->front = arena_copy(m->image->arena, assembly->pieces.items[0],
					     sizeof(struct piece));
		emit_piece(fw, 0, assembly->front);
	}
	vec_each(piece, &assembly->pieces)
		emit_piece(fw, piece_index, piece);
	assembly->stack += assembly->frame_size;
	assembly->is_done = true;
	assembly->is_driven |= assembly->may_suspend;
	m->most_stack = MAX(m->most_stack, assembly->stack);
	m->largest_frame = MAX(m->largest_frame, assembly->frame_size);
	arena_free(&fw->scratch);
	free(fw);
}
