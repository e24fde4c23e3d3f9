/* The registers and stack of a probed arm64 program: see providers/user/probed.h. */
#ifndef STP_CPU_UPROBE_H
#define STP_CPU_UPROBE_H

#include "cpu/breakpoints.h"
#include "cpu/registers.h"
#include "cpu/signatures.h"
#include "symbols/thread.h"

/* The kernel puts no uprobe in a 32-bit program. */
static inline u32 arch_address_width(const u64 *regs)
{
	return 8;
}

static inline u64 arch_user_word(const u64 *regs, u64 address)
{
	return stp_user_word(address, 8);
}

/* A call pushes nothing, so this is the same at a function's entry, its tail calls and its return
 * instructions, and once it has returned. */
static inline u64 arch_return_slot(const u64 *regs, bool has_returned)
{
	return regs[STP_SP];
}

static inline u64 arch_return_address(const u64 *regs, bool has_returned)
{
	if (has_returned)
		return regs[STP_IP];
	return stp_undo_return_probe(arch_unsigned(regs[STP_LR]), regs[STP_SP]);
}

static inline u64 arch_stack_after_return(const u64 *regs, u64 popped)
{
	return regs[STP_SP];
}

/* A digest of the registers that a function hands on unchanged when it makes a tail call. */
static inline u64 arch_kept_registers(const u64 *regs)
{
	u64 digest = 0;

	for (int slot = 19; slot <= STP_FP; slot++)
		digest = (digest << 11 | digest >> 53) ^ regs[slot];
	return digest;
}

/* Where the running goroutine's descriptor may be.  0 when there are no more candidates. */
static inline u64 arch_goroutine(const u64 *regs, int candidate)
{
	return candidate ? 0 : regs[STP_GOROUTINE];
}

static inline bool a64_condition_holds(u64 flags, u32 condition)
{
	bool negative = flags >> 31 & 1, zero = flags >> 30 & 1, carry = flags >> 29 & 1;
	bool overflow = flags >> 28 & 1, not_less = negative == overflow;
	const bool tests[] = { zero,	       carry,	 negative,	   overflow,
			       carry && !zero, not_less, not_less && !zero };

	return condition >= 14 || tests[condition / 2] != condition % 2;
}

static inline bool arch_jump_is_taken(const u64 *regs, u64 word)
{
	u64 value = A64_RD(word) == A64_ZERO ? 0 : regs[A64_RD(word)];
	bool on_nonzero = word >> 24 & 1;

	if (A64_IS(word, 0xff000000, 0x54000000))
		return a64_condition_holds(regs[STP_FLAGS], word & 0xf);
	if (A64_IS(word, 0x7e000000, 0x34000000))
		return !!(word >> 31 ? value : (u32)value) == on_nonzero;
	if (A64_IS(word, 0x7e000000, 0x36000000))
		return (value >> ((word >> 26 & 32) | (word >> 19 & 31)) & 1) == on_nonzero;
	return true;
}

static inline u64 arch_jump_target(const u64 *regs, u64 operand, s64 displacement)
{
	return regs[operand - 1];
}

/* For the spot that a call returns to, which is never within an exclusive access. */
static inline bool arch_holds_breakpoint(const u8 *code, u32 width, bool has_shadow_stack)
{
	return !has_shadow_stack && a64_can_be_probed(a64_word(code));
}

/* The kernel runs a probed instruction as the file has it, so it must not have been patched. */
static inline bool arch_is_as_stored(const u8 *mapped, const u8 *stored, u64 length)
{
	return length >= 4 &&
	       (a64_word(mapped) == a64_word(stored) || a64_is_breakpoint(a64_word(mapped)));
}

#if defined(CONFIG_ARM64_GCS)
#define arch_has_shadow_stack() (current->thread.gcs_el0_mode != 0)
#elif !defined(STP_BPF)
#define arch_has_shadow_stack() false
#endif

#endif
