/* Follows code to its return, keeping track of the stack and frame pointers: see bare.h. */
#include "bare.h"

#include "stp_stacks.h"

#define MOST_INSTRUCTIONS 600

enum outcome {
	GOES_ON,
	IS_LOST,
	JUMPS_AWAY,
	RETURNS
};

/* The next page may be missing, and then what comes before it still counts. */
static void fill_window(struct stp_bare_frame *f, u64 address)
{
	u32 in_page = STP_FRAME_PAGE - address % STP_FRAME_PAGE;

	f->window_start = address;
	f->window_size = STP_BARE_WINDOW;
	if (stp_try_read(f->window, (s64)address, f->window_size, f->is_user))
		return;
	f->window_size = in_page;
	if (in_page >= STP_BARE_WINDOW ||
	    !stp_try_read(f->window, (s64)address, in_page, f->is_user))
		f->window_size = 0;
}

static struct stp_instruction fetch(struct stp_bare_frame *f, u64 address)
{
	struct stp_instruction it;

	if (address < f->window_start ||
	    address - f->window_start + ARCH_LONGEST_INSTRUCTION > f->window_size)
		fill_window(f, address);
	it = arch_decode(f->window + (address - f->window_start), f->word);
	if (address - f->window_start + it.length > f->window_size)
		it.effect = STP_DOES_STOP;
	return it;
}

static int is_new_jump(struct stp_bare_frame *f, u64 address)
{
	for (u32 i = 0; i < f->jump_count; i++)
		if (f->jumps[i] == (u32)address)
			return 0;
	if (f->jump_count == STP_BARE_JUMPS)
		return 0;
	f->jumps[f->jump_count++] = (u32)address;
	return 1;
}

static u64 plus(u64 address, s64 distance)
{
	return address ? address + distance : 0;
}

static enum outcome leave_by(struct stp_bare_frame *f, const struct stp_bare_path *p,
			     enum outcome way)
{
	if (p->is_doubtful || p->sp < f->sp || p->sp < p->call_sp ||
	    (p->sp == p->call_sp && f->is_user && arch_is_aligned_for_call(p->sp)))
		return IS_LOST;
	f->return_slot = p->sp;
	f->fp_slot = p->fp_slot;
	return way;
}

static void store_fp(struct stp_bare_path *p, u64 slot)
{
	if (!p->fp_stored && !p->fp_slot)
		p->fp_stored = slot;
}

/* Taking it from where it points shows that the frame is this function's. */
static enum outcome load_fp(struct stp_bare_frame *f, struct stp_bare_path *p, u64 slot)
{
	if (!slot)
		return IS_LOST;
	p->fp = slot == p->fp_stored ? f->fp : 0;
	p->fp_slot = slot == p->fp_stored ? 0 : slot;
	if (!p->fp_slot || slot != f->fp)
		return GOES_ON;
	stp_bare_take_frame(f);
	return RETURNS;
}

/* Pointing it at its own stored value sets up a frame, right under the return address. */
static enum outcome point_fp(struct stp_bare_frame *f, struct stp_bare_path *p, u64 slot)
{
	p->fp = slot;
	if (!slot || slot != p->fp_stored)
		return GOES_ON;
	p->sp = slot + f->word;
	return p->may_overrun ? IS_LOST : leave_by(f, p, RETURNS);
}

static enum outcome jump(struct stp_bare_frame *f, struct stp_bare_path *p,
			 const struct stp_instruction *it)
{
	struct stp_bare_path *taken = p;

	if (!is_new_jump(f, p->ip))
		return IS_LOST;
	if (it->effect == STP_DOES_BRANCH) {
		if (f->path_count == STP_BARE_PATHS)
			return GOES_ON;
		taken = &f->paths[f->path_count++];
		*taken = *p;
	}
	taken->ip += it->number;
	taken->may_overrun = 0;
	return GOES_ON;
}

static enum outcome step(struct stp_bare_frame *f, struct stp_bare_path *p)
{
	struct stp_instruction it = fetch(f, p->ip);
	int has_just_called = p->has_just_called;

	p->ip += it.length;
	p->has_just_called = it.effect == STP_DOES_CALL;
	switch (it.effect) {
	case STP_DOES_OTHER:
		break;
	case STP_DOES_PADDING:
		p->is_doubtful |= has_just_called && it.length > 1;
		break;
	case STP_DOES_STOP:
		return IS_LOST;
	case STP_DOES_RETURN:
		return leave_by(f, p, RETURNS);
	case STP_DOES_JUMP_ANYWHERE:
		return leave_by(f, p, JUMPS_AWAY);
	case STP_DOES_CALL:
		p->call_sp = p->sp > p->call_sp ? p->sp : p->call_sp;
		p->may_overrun = 1;
		break;
	case STP_DOES_JUMP:
	case STP_DOES_BRANCH:
		return jump(f, p, &it);
	case STP_DOES_MOVE_SP:
		p->sp = plus(p->sp, it.number);
		break;
	case STP_DOES_LOSE_SP:
		p->sp = 0;
		break;
	case STP_DOES_SP_FROM_FP:
		p->sp = plus(p->fp, it.number);
		break;
	case STP_DOES_FP_FROM_SP:
		return point_fp(f, p, plus(p->sp, it.number));
	case STP_DOES_PUSH_FP:
		p->sp = plus(p->sp, -(s64)f->word);
		store_fp(p, p->sp);
		break;
	case STP_DOES_LEAVE:
	case STP_DOES_POP_FP:
		p->sp = plus(it.effect == STP_DOES_LEAVE ? p->fp : p->sp, f->word);
		return load_fp(f, p, plus(p->sp, -(s64)f->word));
	case STP_DOES_STORE_FP:
		store_fp(p, plus(p->sp, it.number));
		break;
	case STP_DOES_LOAD_FP:
		return load_fp(f, p, plus(p->sp, it.number));
	case STP_DOES_USE_FRAME:
		f->uses_frame |= p->fp == f->fp && !p->fp_stored && !p->is_doubtful;
		break;
	}
	return GOES_ON;
}

enum stp_bare_exit stp_bare_follow(struct stp_bare_frame *f)
{
	enum stp_bare_exit exit = STP_EXIT_NONE;
	u32 left = MOST_INSTRUCTIONS;

	f->uses_frame = f->jump_count = f->window_size = 0;
	f->path_count = 1;
	f->paths[0] = (struct stp_bare_path){ .ip = f->ip,
					      .sp = f->sp,
					      .fp = f->fp,
					      .call_sp = f->after_call ? f->sp : 0,
					      .has_just_called = f->after_call,
					      .may_overrun = f->after_call };
	while (f->path_count) {
		struct stp_bare_path path = f->paths[--f->path_count];
		enum outcome outcome = GOES_ON;

		for (; left && outcome == GOES_ON; left--)
			outcome = step(f, &path);
		if (outcome == RETURNS)
			return STP_EXIT_RETURN;
		if (outcome == JUMPS_AWAY)
			exit = STP_EXIT_JUMP;
	}
	return exit;
}

enum stp_call stp_bare_call_before(const struct stp_bare_frame *f, u64 address)
{
	u8 code[ARCH_CODE_ROOM] = { 0 };

	if (!stp_try_read(code, (s64)address - ARCH_LONGEST_CALL, ARCH_LONGEST_CALL, f->is_user))
		return STP_CALL_DIRECT;
	return arch_call_before(code);
}
