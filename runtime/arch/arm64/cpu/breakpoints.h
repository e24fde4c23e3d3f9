/* Which instructions can take a uprobe.  The translator includes this too.  It describes a jump to
 * the runtime by the instruction itself, and one through a register by 1 + its number. */
#ifndef STP_CPU_BREAKPOINTS_H
#define STP_CPU_BREAKPOINTS_H

#include "instructions.h"

#define STP_LONGEST_INSTRUCTION 4

/* From a load that reserves memory to its store.  A trap between them makes the store fail, and the
 * program would try again for ever. */
#define STP_CODE_LOOKED_BACK_AT 128

static inline int a64_is_exclusive(u32 word)
{
	return A64_IS(word, 0x3f800000, 0x08000000);
}

/* Whether the instruction after `count` others may lie between such a load and its store. */
static inline int a64_is_in_exclusive(const u8 *code, u64 count)
{
	for (; count; count--, code -= 4) {
		u32 word = a64_word(code - 4);

		if (a64_is_exclusive(word))
			return word >> 22 & 1;
		if (A64_IS(word, 0xfffffc1f, 0xd65f0000))
			break;
	}
	return 0;
}

/* Whether the kernel can step over it, or else carry it out itself. */
static inline int a64_can_be_probed(u32 word)
{
	u32 hint = word >> 5 & 0x7f;

	if (A64_IS(word, 0xfffff01f, A64_NOP)) /* a no-op, a landing pad, or one that signs */
		return !hint || hint == 7 || hint == 8 || hint == 10 || hint >> 2 == 6 ||
		       (hint >> 3 == 4 && hint % 2 == 0);
	if (A64_IS(word, 0xfe000000, 0xd6000000)) /* br, blr and ret, unless they authenticate */
		return A64_IS(word, 0xff9ffc1f, 0xd61f0000);
	if (A64_IS(word, 0xff000000, 0x54000000))
		return !(word & 0x10);
	return word >> 25 & 0xf && !a64_is_exclusive(word) &&
	       !A64_IS(word, 0xff000000, 0xd4000000) && /* svc and traps */
	       !A64_IS(word, 0xfff00000, 0xd5100000) && /* msr */
	       !A64_IS(word, 0xfff8f01f, 0xd500401f) &&
	       !A64_IS(word, 0xffffffe0, 0xd53b4220) && /* mrs of daif */
	       !A64_IS(word, 0x3b000000, 0x18000000) && /* loads of a literal */
	       !A64_IS(word, 0x3b200c00, 0x19000400);	/* copying and filling memory */
}

#endif
