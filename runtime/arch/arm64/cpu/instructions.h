/* What an arm64 instruction does to the flow of control.  The loader and the translator include
 * this too.  Context: any. */
#ifndef STP_CPU_INSTRUCTIONS_H
#define STP_CPU_INSTRUCTIONS_H

#include "stp_instruction.h"

#define ARCH_LONGEST_INSTRUCTION 4
#define ARCH_CODE_ROOM 4 /* that a decoder may read */
#define ARCH_LONGEST_CALL 4

#define A64_IS(word, mask, bits) (((word) & (mask)) == (bits))
#define A64_RD(word) ((word)&31) /* which is also what a load or a store transfers */
#define A64_RN(word) ((word) >> 5 & 31)
#define A64_RT2(word) ((word) >> 10 & 31)
#define A64_ZERO 31 /* or in some places the stack pointer */

#define A64_NOP 0xd503201fU
#define A64_KEEP_LR 0xaa1e03e9U /* mov x9, x30 */

static inline u32 a64_word(const u8 *code)
{
	return code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24;
}

static inline s64 a64_signed(u32 word, u32 lowest, u32 bits)
{
	return (s64)((u64)word << (64 - lowest - bits)) >> (64 - bits);
}

static inline int a64_is_breakpoint(u32 word)
{
	return A64_IS(word, 0xffe0001f, 0xd4200000);
}

static inline int a64_is_landing(u32 word)
{
	return A64_IS(word, 0xffffff3f, 0xd503241f);
}

static inline int a64_is_direct_call(u32 word)
{
	return A64_IS(word, 0xfc000000, 0x94000000);
}

static inline int a64_is_adrp(u32 word)
{
	return A64_IS(word, 0x9f000000, 0x90000000);
}

/* What an adr or an adrp at that address gives. */
static inline u64 a64_address(u32 word, u64 address)
{
	s64 distance = a64_signed(word, 5, 19) * 4 + (word >> 29 & 3);

	return a64_is_adrp(word) ? (address & -4096ULL) + distance * 4096 : address + distance;
}

/* How far ftrace's no-op or call is from the entry that has these three words; 0 if it has none.
 * Another tracer's breakpoint may hide the first. */
static inline u32 a64_ftrace_offset(const u32 *code)
{
	u32 at = code[1] == A64_KEEP_LR ? 1 : 0;

	if ((code[at] != A64_KEEP_LR && !a64_is_breakpoint(code[at])) ||
	    (code[at + 1] != A64_NOP && !a64_is_direct_call(code[at + 1])))
		return 0;
	return 4 * (at + 1);
}

/* Unless it has a target, its `number` is the instruction itself. */
static inline struct stp_instruction a64_decode(u32 word)
{
	struct stp_instruction it = { STP_DOES_OTHER, 4, word };
	u32 kind = word >> 21 & 7;

	if (A64_IS(word, 0x7c000000, 0x14000000)) {
		it.effect = word >> 31 ? STP_DOES_CALL : STP_DOES_JUMP;
		it.number = 4 * a64_signed(word, 0, 26) - 4;
	} else if (A64_IS(word, 0xff000000, 0x54000000) || A64_IS(word, 0x7c000000, 0x34000000)) {
		it.effect = STP_DOES_BRANCH;
		it.number = 4 * a64_signed(word, 5, word >> 25 & 1 ? 14 : 19) - 4;
	} else if (A64_IS(word, 0xfe000000, 0xd6000000)) {
		it.effect = kind == 0	? STP_DOES_JUMP_ANYWHERE
			    : kind == 1 ? STP_DOES_CALL
			    : kind == 2 ? STP_DOES_RETURN
					: STP_DOES_STOP;
	} else if (!(word >> 25 & 0xf) || A64_IS(word, 0xff80001f, 0xd4000000)) {
		it.effect = STP_DOES_STOP;
	} else if (word == A64_NOP) {
		it.effect = STP_DOES_PADDING;
	}
	return it;
}

/* `word` is the size of the code's pointers.  The instructions of 32-bit programs are not known. */
static inline struct stp_instruction arch_decode(const u8 code[ARCH_CODE_ROOM], u32 word)
{
	return a64_decode(word == 8 ? a64_word(code) : 0);
}

/* `code` starts ARCH_LONGEST_CALL bytes before the address. */
static inline enum stp_call_kind arch_call_before(const u8 code[ARCH_CODE_ROOM])
{
	if (a64_decode(a64_word(code)).effect != STP_DOES_CALL)
		return STP_CALL_NONE;
	return a64_is_direct_call(a64_word(code)) ? STP_CALL_DIRECT : STP_CALL_INDIRECT;
}

/* The entry of a procedure linkage table that `size` bytes start with.  It loads x17 from a page
 * that it has in x16.  A landing pad or a check of a signature makes it longer. */
static inline struct stp_stub arch_read_stub(const u8 *code, u64 size, u64 address, u64 entry_size)
{
	u32 at = size >= 24 && a64_is_landing(a64_word(code)) ? 4 : 0;
	struct stp_stub stub = { .size = 8 };

	(void)entry_size;
	if (size < 16 || !A64_IS(a64_word(code + at), 0x9f00001f, 0x90000010) ||
	    !A64_IS(a64_word(code + at + 4), 0xffc003ff, 0xf9400211))
		return stub;
	stub.slot = a64_address(a64_word(code + at), address + at) +
		    8ULL * (a64_word(code + at + 4) >> 10 & 0xfff);
	stub.size = a64_word(code + 12) == 0xd61f0220 ? 16 : 24;
	return stub;
}

#endif
