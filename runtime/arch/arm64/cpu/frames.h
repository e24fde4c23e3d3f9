/* How arm64 code makes its frames: see symbols/bare.h.
 *
 * A frame record is the caller's fp and then lr.  It can lie anywhere in its frame, so it does not
 * say where the caller's sp is; only following the code to its return does. */
#ifndef STP_CPU_FRAMES_H
#define STP_CPU_FRAMES_H

#include "cpu/registers.h"
#include "symbols/bare.h"

STP_INLINE int arch_take_frame(struct stp_bare_frame *frame)
{
	frame->fp_slot = frame->fp;
	frame->return_slot = frame->fp + 8;
	frame->caller_sp = 0;
	return 1;
}

STP_INLINE int a64_take_link(struct stp_bare_frame *frame)
{
	frame->fp_slot = frame->return_slot = frame->caller_sp = 0;
	return 1;
}

/* Tail calls and stubs jump through x16 or x17, and a switch through any other. */
static inline enum stp_bare_outcome arch_leave(struct stp_bare_frame *f,
					       const struct stp_bare_path *p,
					       const struct stp_instruction *it)
{
	if (p->has_lost_lr || p->sp < f->sp ||
	    (it->effect == STP_DOES_JUMP_ANYWHERE && A64_RN(it->number) / 2 != 8 && !p->lr_slot))
		return STP_PATH_IS_LOST;
	f->return_slot = p->lr_slot;
	f->fp_slot = p->fp_slot;
	f->caller_sp = p->sp;
	return STP_PATH_RETURNS;
}

/* A store of lr after a call is another function's: that call never returned. */
static inline enum stp_bare_outcome a64_transfer(struct stp_bare_frame *f, struct stp_bare_path *p,
						 u32 reg, u64 slot, int is_load)
{
	if (reg == STP_LR && !is_load && !p->lr_stored && !p->lr_slot) {
		if (p->has_lost_lr)
			return p->may_overrun ? STP_PATH_IS_LOST : STP_PATH_GOES_ON;
		p->lr_stored = slot;
		f->has_yet_to_save_lr = 1;
	} else if (reg == STP_LR && is_load) {
		p->lr_slot = slot == p->lr_stored ? 0 : slot;
		p->has_lost_lr = !slot;
		f->has_no_record |= !slot && !p->fp_slot;
	} else if (reg == STP_FP && is_load) {
		p->fp = slot == p->fp_stored ? f->fp : 0;
		p->fp_slot = slot == p->fp_stored ? 0 : slot;
		return slot ? STP_PATH_GOES_ON : STP_PATH_IS_LOST;
	} else if (reg == STP_FP && !p->fp_stored && !p->fp_slot) {
		p->fp_stored = slot;
	}
	return STP_PATH_GOES_ON;
}

/* A load or a store, of one register or a pair, that is based on sp. */
static inline enum stp_bare_outcome a64_access(struct stp_bare_frame *f, struct stp_bare_path *p,
					       u32 word, int is_pair)
{
	int is_vector = word >> 26 & 1, is_scaled = word >> 24 & 1, is_load = word >> 22 & 1;
	u32 mode = is_pair ? word >> 23 & 3 : is_scaled ? 2 : word >> 10 & 3;
	s64 offset = is_pair	 ? a64_signed(word, 15, 7) * (4 << (word >> (is_vector ? 30 : 31)))
		     : is_scaled ? 8 * (s64)(word >> 10 & 0xfff)
				 : a64_signed(word, 12, 9);
	u64 slot = stp_bare_plus(p->sp, mode == 1 ? 0 : offset);
	enum stp_bare_outcome outcome;

	if (mode % 2)
		p->sp = stp_bare_plus(p->sp, offset);
	if (is_vector || word >> 30 != (is_pair ? 2 : 3))
		return STP_PATH_GOES_ON;
	outcome = a64_transfer(f, p, A64_RD(word), slot, is_load);
	if (outcome != STP_PATH_GOES_ON || !is_pair)
		return outcome;
	return a64_transfer(f, p, A64_RT2(word), stp_bare_plus(slot, 8), is_load);
}

static inline enum stp_bare_outcome arch_track(struct stp_bare_frame *f, struct stp_bare_path *p,
					       const struct stp_instruction *it)
{
	u32 word = (u32)it->number, from = A64_RN(word);
	int is_pair = A64_IS(word, 0x3a000000, 0x28000000);

	if (from == STP_SP && (is_pair || A64_IS(word, 0x3b000000, 0x39000000) ||
			       A64_IS(word, 0x3b200000, 0x38000000)))
		return a64_access(f, p, word, is_pair);
	if (A64_IS(word, 0xbf800000, 0x91000000)) { /* add or sub of a constant */
		s64 number = (s64)(word >> 10 & 0xfff) << (word >> 22 & 1) * 12;
		u64 sum = stp_bare_plus(from == STP_SP	 ? p->sp
					: from == STP_FP ? p->fp
							 : 0,
					word >> 30 & 1 ? -number : number);

		if (A64_RD(word) == STP_SP)
			p->sp = sum;
		else if (A64_RD(word) == STP_FP)
			p->fp = sum;
	} else if (A64_IS(word, 0xbfe0001f, 0x8b20001f) || A64_IS(word, 0xff80001f, 0x9200001f)) {
		p->sp = 0; /* it is moved by a register, or aligned */
	}
	return STP_PATH_GOES_ON;
}

/* For a function that is at its entry. */
STP_INLINE void arch_start_frame(struct stp_bare_frame *frame)
{
	a64_take_link(frame);
	frame->caller_sp = frame->sp;
}

/* For code whose return was not found.  A call that this function made itself leaves lr in it. */
static inline int a64_was_called_from_link(const struct stp_bare_frame *frame)
{
	u32 word;
	u64 callee;

	if (!stp_try_read(&word, (s64)frame->lr - 4, sizeof(word), frame->is_user) ||
	    a64_decode(word).effect != STP_DOES_CALL)
		return 0;
	callee = frame->lr + a64_decode(word).number;
	return !a64_is_direct_call(word) || frame->lr < callee || frame->lr > frame->ip ||
	       frame->ip - frame->lr > 4096;
}

/* Sets what is to be found, or returns 0 if the caller cannot be known.  `frame->sp` is 0 if it is
 * not known. */
STP_INLINE int arch_find_caller(struct stp_bare_frame *frame, stp_bare_judge *judge, void *data)
{
	if (frame->word != 8)
		return 0;
	frame->has_no_record = 0;
	if (frame->sp && stp_bare_follow(frame) &&
	    (!frame->return_slot || judge(data, frame->return_slot)))
		return 1;
	if (!frame->after_call &&
	    (frame->has_yet_to_save_lr || (!frame->makes_calls && a64_was_called_from_link(frame))))
		return a64_take_link(frame);
	return !frame->has_no_record && frame->fp >= frame->sp && judge(data, frame->fp + 8) &&
	       arch_take_frame(frame);
}

/* Whether kernel code that was stopped with these registers has no frame record of its own. */
static inline int a64_is_frameless(struct stp_bare_frame *frame, const u64 *regs)
{
	frame->ip = regs[STP_IP];
	frame->sp = regs[STP_SP];
	frame->fp = regs[STP_FP];
	frame->word = 8;
	frame->is_user = frame->after_call = 0;
	if (stp_bare_follow(frame))
		return !frame->fp_slot || frame->fp_slot != frame->fp;
	return frame->has_yet_to_save_lr || !frame->makes_calls;
}

#endif
