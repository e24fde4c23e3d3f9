/* Follows code to its return, keeping track of the stack and frame pointers: see bare.h. */
#include "bare.h"

#include "cpu/frames.h"
#include "stp_stacks.h"

#define MOST_INSTRUCTIONS 600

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

static enum stp_bare_outcome jump(struct stp_bare_frame *f, struct stp_bare_path *p,
				  const struct stp_instruction *it)
{
	struct stp_bare_path *taken = p;

	if (!is_new_jump(f, p->ip))
		return STP_PATH_IS_LOST;
	if (it->effect == STP_DOES_BRANCH) {
		if (f->path_count == STP_BARE_PATHS)
			return STP_PATH_GOES_ON;
		taken = &f->paths[f->path_count++];
		*taken = *p;
	}
	taken->ip += it->number;
	taken->may_overrun = 0;
	return STP_PATH_GOES_ON;
}

static enum stp_bare_outcome step(struct stp_bare_frame *f, struct stp_bare_path *p)
{
	struct stp_instruction it = fetch(f, p->ip);
	int has_just_called = p->has_just_called;

	p->ip += it.length;
	p->has_just_called = it.effect == STP_DOES_CALL;
	switch (it.effect) {
	case STP_DOES_PADDING:
		p->is_doubtful |= has_just_called && it.length > 1;
		break;
	case STP_DOES_STOP:
		return STP_PATH_IS_LOST;
	case STP_DOES_RETURN:
	case STP_DOES_JUMP_ANYWHERE:
		return arch_leave(f, p, &it);
	case STP_DOES_CALL:
		p->call_sp = p->sp > p->call_sp ? p->sp : p->call_sp;
		p->may_overrun = p->has_lost_lr = 1;
		f->makes_calls |= !p->lr_stored;
		break;
	case STP_DOES_JUMP:
	case STP_DOES_BRANCH:
		return jump(f, p, &it);
	default:
		return arch_track(f, p, &it);
	}
	return STP_PATH_GOES_ON;
}

enum stp_bare_exit stp_bare_follow(struct stp_bare_frame *f)
{
	enum stp_bare_exit exit = STP_EXIT_NONE;
	u32 left = MOST_INSTRUCTIONS;

	f->uses_frame = f->has_yet_to_save_lr = f->makes_calls = 0;
	f->jump_count = f->window_size = 0;
	f->path_count = 1;
	f->paths[0] = (struct stp_bare_path){ .ip = f->ip,
					      .sp = f->sp,
					      .fp = f->fp,
					      .call_sp = f->after_call ? f->sp : 0,
					      .has_lost_lr = f->after_call,
					      .has_just_called = f->after_call,
					      .may_overrun = f->after_call };
	while (f->path_count) {
		struct stp_bare_path path = f->paths[--f->path_count];
		enum stp_bare_outcome outcome = STP_PATH_GOES_ON;

		for (; left && outcome == STP_PATH_GOES_ON; left--)
			outcome = step(f, &path);
		if (outcome == STP_PATH_RETURNS)
			return STP_EXIT_RETURN;
		if (outcome == STP_PATH_JUMPS_AWAY)
			exit = STP_EXIT_JUMP;
	}
	return exit;
}

enum stp_call_kind stp_bare_call_before(const struct stp_bare_frame *f, u64 address)
{
	u8 code[ARCH_CODE_ROOM] = { 0 };

	if (!stp_try_read(code, (s64)address - ARCH_LONGEST_CALL, ARCH_LONGEST_CALL, f->is_user))
		return STP_CALL_DIRECT;
	return arch_call_before(code);
}
