/* How x86 code makes its frames: see symbols/bare.h. */
#ifndef STP_CPU_FRAMES_H
#define STP_CPU_FRAMES_H

#include "symbols/bare.h"

STP_INLINE int arch_take_frame(struct stp_bare_frame *frame)
{
	frame->fp_slot = frame->fp;
	frame->return_slot = frame->fp + frame->word;
	frame->caller_sp = frame->return_slot + frame->word;
	return 1;
}

static inline enum stp_bare_outcome
x86_leave_by(struct stp_bare_frame *f, const struct stp_bare_path *p, enum stp_bare_outcome way)
{
	if (p->is_doubtful || p->sp < f->sp || p->sp < p->call_sp ||
	    (p->sp == p->call_sp && f->is_user && arch_is_aligned_for_call(p->sp)))
		return STP_PATH_IS_LOST;
	f->return_slot = p->sp;
	f->caller_sp = p->sp + f->word;
	f->fp_slot = p->fp_slot;
	return way;
}

static inline void x86_store_fp(struct stp_bare_path *p, u64 slot)
{
	if (!p->fp_stored && !p->fp_slot)
		p->fp_stored = slot;
}

/* Taking it from where it points shows that the frame is this function's. */
static inline enum stp_bare_outcome x86_load_fp(struct stp_bare_frame *f, struct stp_bare_path *p,
						u64 slot)
{
	if (!slot)
		return STP_PATH_IS_LOST;
	p->fp = slot == p->fp_stored ? f->fp : 0;
	p->fp_slot = slot == p->fp_stored ? 0 : slot;
	if (!p->fp_slot || slot != f->fp)
		return STP_PATH_GOES_ON;
	arch_take_frame(f);
	return STP_PATH_RETURNS;
}

/* Pointing it at its own stored value sets up a frame, right under the return address. */
static inline enum stp_bare_outcome x86_point_fp(struct stp_bare_frame *f, struct stp_bare_path *p,
						 u64 slot)
{
	p->fp = slot;
	if (!slot || slot != p->fp_stored)
		return STP_PATH_GOES_ON;
	p->sp = slot + f->word;
	return p->may_overrun ? STP_PATH_IS_LOST : x86_leave_by(f, p, STP_PATH_RETURNS);
}

/* At a return, or a jump through a pointer. */
static inline enum stp_bare_outcome arch_leave(struct stp_bare_frame *f,
					       const struct stp_bare_path *p,
					       const struct stp_instruction *it)
{
	return x86_leave_by(f, p,
			    it->effect == STP_DOES_RETURN ? STP_PATH_RETURNS : STP_PATH_JUMPS_AWAY);
}

static inline enum stp_bare_outcome arch_track(struct stp_bare_frame *f, struct stp_bare_path *p,
					       const struct stp_instruction *it)
{
	switch (it->effect) {
	case STP_DOES_MOVE_SP:
		p->sp = stp_bare_plus(p->sp, it->number);
		break;
	case STP_DOES_LOSE_SP:
		p->sp = 0;
		break;
	case STP_DOES_SP_FROM_FP:
		p->sp = stp_bare_plus(p->fp, it->number);
		break;
	case STP_DOES_FP_FROM_SP:
		return x86_point_fp(f, p, stp_bare_plus(p->sp, it->number));
	case STP_DOES_PUSH_FP:
		p->sp = stp_bare_plus(p->sp, -(s64)f->word);
		x86_store_fp(p, p->sp);
		break;
	case STP_DOES_LEAVE:
	case STP_DOES_POP_FP:
		p->sp = stp_bare_plus(it->effect == STP_DOES_LEAVE ? p->fp : p->sp, f->word);
		return x86_load_fp(f, p, stp_bare_plus(p->sp, -(s64)f->word));
	case STP_DOES_STORE_FP:
		x86_store_fp(p, stp_bare_plus(p->sp, it->number));
		break;
	case STP_DOES_LOAD_FP:
		return x86_load_fp(f, p, stp_bare_plus(p->sp, it->number));
	case STP_DOES_USE_FRAME:
		f->uses_frame |= p->fp == f->fp && !p->fp_stored && !p->is_doubtful;
		break;
	}
	return STP_PATH_GOES_ON;
}

/* For a function that is at its entry. */
STP_INLINE void arch_start_frame(struct stp_bare_frame *frame)
{
	frame->return_slot = frame->sp;
	frame->caller_sp = frame->sp + frame->word;
	frame->fp_slot = 0;
}

/* Sets what is to be found, or returns 0 if the caller cannot be known. */
STP_INLINE int arch_find_caller(struct stp_bare_frame *frame, stp_bare_judge *judge, void *data)
{
	u64 own_slot = frame->fp + frame->word, word = 0;
	int is_clear = frame->fp - frame->sp <= (u64)STP_BARE_MOST_WORDS * frame->word;
	int is_linked = frame->fp >= frame->sp && judge(data, own_slot);
	enum stp_bare_exit exit;
	enum stp_call_kind call;

	for (u64 slot = frame->sp; is_clear && slot < own_slot; slot += frame->word)
		is_clear = !judge(data, slot);
	if (is_clear && is_linked)
		return arch_take_frame(frame);
	exit = stp_bare_follow(frame);
	if (exit && frame->fp && frame->fp_slot == frame->fp)
		return 1;

	/* An interpreter's routines are called through a table, and work in the caller's frame. */
	call = exit ? judge(data, frame->return_slot) : STP_CALL_NONE;
	if (call && (exit == STP_EXIT_RETURN || !frame->uses_frame || call == STP_CALL_INDIRECT))
		return 1;
	if (is_linked && frame->uses_frame && exit != STP_EXIT_RETURN)
		return arch_take_frame(frame);

	/* A coroutine's first function returns to code that never called it. */
	if (is_clear && stp_try_read(&word, (s64)frame->fp, frame->word, frame->is_user) && !word)
		return arch_take_frame(frame);
	return 0;
}

#endif
