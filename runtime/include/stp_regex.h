/* Matching against a regular expression that the translator has compiled.
 *
 * A program is a header, its instructions, and then the byte sets that they refer to.  The matcher
 * follows all paths through it at once, so its time is the text's length times the program's. */
#ifndef STP_REGEX_H
#define STP_REGEX_H

#include "stp_context.h"

#define STP_REGEX_SET_WORDS 8 /* a bit for each byte */
#define STP_REGEX_MOST_GROUPS 64
#define STP_REGEX_MOST_WORDS 4096  /* of a program */
#define STP_REGEX_WORK_WORDS 32768 /* of the matcher's memory */
#define STP_REGEX_UNSET (~0U)

/* Where the parts of a program are, in words. */
enum stp_regex_header {
	STP_REGEX_END,	    /* of the instructions */
	STP_REGEX_GROUPS,   /* how many, counting the whole match */
	STP_REGEX_THREADS,  /* how many instructions take a byte, or accept */
	STP_REGEX_ANCHORED, /* nonzero if a match can start only at the start of the text */
	STP_REGEX_FIRST,    /* the set of bytes, NUL included, at which a match can start */
	STP_REGEX_START = STP_REGEX_FIRST + STP_REGEX_SET_WORDS,
};

/* An instruction is one of these, plus an operand shifted left by STP_REGEX_OP_BITS. */
enum stp_regex_op {
	STP_REGEX_BYTE, /* takes the operand */
	STP_REGEX_SET,	/* takes a byte of the set that is at the operand */
	STP_REGEX_ACCEPT,
	STP_REGEX_JUMP,
	STP_REGEX_NEXT_OR_JUMP, /* both ways; groups come from the first that gives a longest match
				 */
	STP_REGEX_JUMP_OR_NEXT,
	STP_REGEX_MARK, /* notes the position as bound number `operand` */
	STP_REGEX_AT_START,
	STP_REGEX_AT_END,
};

#define STP_REGEX_OP_BITS 4
#define STP_REGEX_OP(word) ((enum stp_regex_op)((word) & ((1U << STP_REGEX_OP_BITS) - 1)))
#define STP_REGEX_OPERAND(word) ((word) >> STP_REGEX_OP_BITS)

/* How many words of memory the matcher uses for a program. */
STP_INLINE u64 stp_regex_work_words(const u32 *program)
{
	u64 bounds = 2ULL * program[STP_REGEX_GROUPS];

	return 3ULL * program[STP_REGEX_END] + bounds +
	       2ULL * program[STP_REGEX_THREADS] * (1 + bounds);
}

/* Returns 1 if the text has a match.  Unless `bounds` is NULL, it gets the start and end of each
 * group of the leftmost longest one, or STP_REGEX_UNSET.  Context: any, in user space too. */
int stp_regex_search(const u32 *program, const char *text, u32 *work, u32 *bounds);

/* Context: a handler, in a module that uses the part "regex".  Returns 1 for a match.  With
 * `capture`, it also keeps the groups for matched() and ngroups() until the hit ends. */
s64 stp_regex_match(struct stp_context *c, const u32 *program, const char *text, int capture);

#endif
