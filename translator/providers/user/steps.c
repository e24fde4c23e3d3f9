/* Works out the breakpoints of a site, so that it fires once for each call or each pass, and never
 * changes what the program does.  stp_user.h has the steps, and docs/programs.md the reasons. */
#include "translator/debuginfo/code.h"
#include "translator/providers/user/user.h"

#include <inttypes.h>

enum {
	/* Past these, breakpoints in other calls would cost more than one where this returns. */
	MOST_BODIES = 12,
	MOST_POINTER_JUMPS = 8,
};

struct plan {
	struct arena *arena;
	struct dbg_object *object;
	struct dbg_site *code;
	step_list steps;
	uint64_t armed; /* where its hit is */
	VEC(const struct dbg_body *) bodies;
	uint32_t own_count; /* the first bodies are the function's own */
	bool may_leave;	    /* in some way that has no step */
	const char *why;
};

static int64_t offset_of(const struct plan *p, uint64_t address)
{
	uint64_t offset = 0;

	dbg_file_offset(p->object, address, &offset);
	return (int64_t)offset;
}

static void add_step(struct plan *p, enum stp_user_role role, uint64_t address, int64_t landing,
		     int64_t operand)
{
	struct stp_user_step step = { role, offset_of(p, address), landing, operand };

	vec_push(p->arena, &p->steps, step);
}

static void refuse(struct plan *p, const struct dbg_instruction *at)
{
	p->why = arena_printf(p->arena,
			      "the kernel cannot probe its '%s' instruction at %#" PRIx64
			      ", and no other stands for that; probe a caller",
			      at->name, at->address);
}

static void refuse_bytes(struct plan *p, uint64_t address)
{
	p->why = arena_printf(p->arena,
			      "the bytes at %#" PRIx64
			      " cannot be decoded, or are data among its code; probe a caller",
			      address);
}

/* The first instruction that can take a breakpoint, on the straight way from the site's own. */
static void place_hit(struct plan *p, bool is_entry)
{
	uint64_t address = p->code->address;
	struct dbg_instruction at;
	uint64_t lost = 0;

	for (p->armed = address; !p->why; p->armed += at.length) {
		if (!dbg_decode(p->object, p->armed, &at))
			refuse_bytes(p, p->armed);
		else if (at.holds_breakpoint)
			break;
		else if (at.flow != DBG_FLOW_ON || at.moves_stack)
			refuse(p, &at);
		else
			lost |= at.changed_slots;
	}
	p->code->lost_slots = lost;
	add_step(p, STP_USER_HIT, p->armed, offset_of(p, address) + !is_entry, lost);
}

static bool is_direct(const struct dbg_instruction *turn)
{
	return turn->flow == DBG_FLOW_JUMP || turn->flow == DBG_FLOW_BRANCH;
}

static bool is_known(const struct plan *p, uint64_t address)
{
	vec_each(body, &p->bodies)
		if (dbg_body_has(body, address))
			return true;
	return false;
}

static void add_body(struct plan *p, uint64_t address)
{
	const struct dbg_body *body = dbg_body_from(p->object, address);

	vec_push(p->arena, &p->bodies, body);
	dbg_address_list parts = dbg_cold_parts(p->object, &body->extent);

	vec_each(part, &parts)
		if (!is_known(p, part))
			vec_push(p->arena, &p->bodies, dbg_body_from(p->object, part));
}

/* Returns false if the jump cannot be probed. */
static bool add_jump(struct plan *p, enum stp_user_role role, const struct dbg_instruction *jump)
{
	if (!jump->holds_breakpoint || jump->operand < 0)
		return false;
	add_step(p, role, jump->address, offset_of(p, jump->target), jump->operand);
	return true;
}

static void add_repeats_in(struct plan *p, const struct dbg_body *body, uint64_t from)
{
	vec_each(turn, &body->turns)
		if (is_direct(&turn) && turn.target >= from && turn.target <= p->armed &&
		    !add_jump(p, STP_USER_REPEAT, &turn))
			refuse(p, &turn);
}

/* The function's own jumps to `from`, or to anywhere between that and the hit, are no new call. */
static void add_repeats(struct plan *p, uint64_t from)
{
	for (uint32_t i = 0; i < p->own_count; i++)
		add_repeats_in(p, p->bodies.items[i], from);
}

static bool starts_function(const struct dbg_extent *extent, uint64_t address)
{
	return extent->start == address && !extent->is_cold &&
	       (extent->symbol || !extent->is_guessed);
}

/* A jump out of a function is followed, to find the returns that end the call.  One to the start
 * of a function is also marked, so that the callee's entry does not take it for a new call. */
static void follow_jump(struct plan *p, const struct dbg_instruction *jump, bool is_own)
{
	uint64_t target = jump->target;
	struct dbg_instruction first;

	if (is_own && target >= p->code->address && target <= p->armed)
		return;
	if (!is_known(p, target) &&
	    (dbg_is_in_plt(p->object, target) || p->bodies.count >= MOST_BODIES ||
	     dbg_body_from(p->object, target)->fault)) {
		/* Only a stub is sure to be a tail call, with the frame gone. */
		if (jump->holds_breakpoint && dbg_is_in_plt(p->object, target))
			add_step(p, STP_USER_LEAVE, jump->address, 0, 0);
		else
			p->may_leave = true;
		return;
	}
	struct dbg_extent extent = dbg_extent_at(p->object, target);
	bool is_call = starts_function(&extent, target) ||
		       (target >= p->code->address && target <= p->armed);

	if (is_call && !add_jump(p, STP_USER_JUMP, jump))
		p->may_leave = true;
	if (is_known(p, target))
		return;
	/* Code with no name may be a cold part, which a switch could reach unmarked. */
	if (is_call && extent.symbol && dbg_decode(p->object, target, &first) &&
	    first.holds_breakpoint)
		add_step(p, STP_USER_ARRIVE, target, offset_of(p, target), 0);
	add_body(p, target);
}

/* A retpoline calls into itself, and then returns to where it was to jump. */
static bool is_inner_call(const struct dbg_body *body, const struct dbg_instruction *turn)
{
	return turn->flow == DBG_FLOW_CALL && turn->target != body->extent.start &&
	       turn->target != turn->address + turn->length && dbg_body_has(body, turn->target);
}

static void add_exits(struct plan *p, const struct dbg_body *body, bool is_own)
{
	uint32_t pointers = 0;

	if (body->fault)
		refuse_bytes(p, body->fault);
	vec_each(turn, &body->turns)
		pointers += turn.flow == DBG_FLOW_POINTER;
	p->may_leave |= body->runs_on || body->extent.is_guessed || pointers > MOST_POINTER_JUMPS;
	vec_each(turn, &body->turns) {
		bool is_exit = turn.flow == DBG_FLOW_RETURN ||
			       (turn.flow == DBG_FLOW_POINTER && pointers <= MOST_POINTER_JUMPS);

		if (is_direct(&turn))
			follow_jump(p, &turn, is_own);
		else if (is_inner_call(body, &turn) ||
			 (is_exit &&
			  (!turn.holds_breakpoint || dbg_body_straddles(body, turn.address))))
			p->may_leave = true;
		else if (is_exit)
			add_step(p, turn.flow == DBG_FLOW_RETURN ? STP_USER_RETURN : STP_USER_LEAVE,
				 turn.address, turn.displacement, turn.operand);
	}
}

/* After a longjmp(), a caller may go on at the very place that the call would have returned to. */
static void add_escapes(struct plan *p)
{
	static const char *const names[] = { "_setjmp", "setjmp", "__sigsetjmp", "sigsetjmp" };
	struct dbg_instruction first;
	struct dbg_symbol symbol;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint64_t address =
			dbg_find_symbol(p->object, names[i], &symbol) && symbol.is_function
				? symbol.address
				: dbg_plt_entry(p->object, names[i]);

		if (address && dbg_decode(p->object, address, &first) && first.holds_breakpoint)
			add_step(p, STP_USER_SETJMP, address, 0, 0);
	}
}

static bool leaves(const struct plan *p)
{
	vec_each(step, &p->steps)
		if (step.role == STP_USER_LEAVE)
			return true;
	return false;
}

static void plan_entry(struct plan *p, bool is_return)
{
	uint64_t address = p->code->address;

	place_hit(p, true);
	if (p->why)
		return;
	p->may_leave = dbg_is_in_plt(p->object, address);
	if (!p->may_leave)
		add_body(p, address - (p->code->symbol ? p->code->symbol_offset : 0));
	p->own_count = p->bodies.count;
	add_repeats(p, address);
	/* One implementation may leave a hard case to another. */
	vec_each(rival, &p->code->rivals)
		if (rival != address)
			add_repeats_in(p, dbg_body_from(p->object, rival), address);
	if (!is_return)
		return;
	add_step(p, STP_USER_ARRIVE, p->armed, offset_of(p, address), 0);
	vec_each(body, &p->bodies)
		add_exits(p, body, body_index < p->own_count);
	if (p->may_leave)
		add_step(p, STP_USER_LEAVE, p->armed, 0, 0);
	if (leaves(p))
		add_escapes(p);
}

static void plan_statement(struct plan *p)
{
	uint64_t address = p->code->address;

	add_body(p, dbg_extent_at(p->object, address).start);
	p->own_count = p->bodies.count;
	if (dbg_body_straddles(p->bodies.items[0], address))
		p->why = arena_printf(p->arena,
				      "%#" PRIx64
				      " is in the middle of an instruction, which a probe "
				      "would damage; give the address where one starts",
				      address);
	place_hit(p, false);
	add_repeats(p, address + 1);
}

const char *plan_steps(struct arena *arena, struct dbg_site *code, bool is_return, step_list *steps)
{
	struct plan p = { .arena = arena, .object = code->object, .code = code };

	if (code->kind == DBG_SITE_ENTRY)
		plan_entry(&p, is_return);
	else
		plan_statement(&p);
	*steps = p.steps;
	return p.why;
}
