/* The matcher: a Pike machine, with an explicit stack.  It needs no header of the kernel. */
#include "stp_regex.h"

#define RESTORE (1U << 31) /* marks a stack entry that puts a bound back */

/* Each thread is an instruction's index and then its bounds.  They are in order of preference, and
 * so also in order of where they started. */
struct threads {
	u32 *words;
	u32 count;
};

struct search {
	const u32 *program;
	const char *text;
	u32 bound_count; /* 0 if only yes or no is wanted */
	u32 *seen;	 /* for each instruction, one more than the position it was last met at */
	u32 *stack;	 /* pairs; each instruction pushes at most one */
};

static int set_has(const u32 *set, u8 byte)
{
	return (int)(set[byte / 32] >> byte % 32 & 1);
}

static void copy_words(u32 *to, const u32 *from, u32 count)
{
	for (u32 i = 0; i < count; i++)
		to[i] = from[i];
}

static u32 *thread_at(const struct search *s, const struct threads *threads, u32 index)
{
	return threads->words + (u64)index * (1 + s->bound_count);
}

/* Adds a thread for each instruction that `at` leads to without taking a byte.  `bounds` is
 * changed on the way, and put back. */
static void follow(const struct search *s, struct threads *threads, u32 at, u32 position,
		   u32 *bounds)
{
	u32 *top = s->stack;

	for (;;) {
		while (s->seen[at] != position + 1) {
			u32 word = s->program[at], operand = STP_REGEX_OPERAND(word), *thread;

			s->seen[at] = position + 1;
			switch (STP_REGEX_OP(word)) {
			case STP_REGEX_BYTE:
			case STP_REGEX_SET:
			case STP_REGEX_ACCEPT:
				thread = thread_at(s, threads, threads->count++);
				thread[0] = at;
				copy_words(thread + 1, bounds, s->bound_count);
				break;
			case STP_REGEX_JUMP:
				at = operand;
				break;
			case STP_REGEX_NEXT_OR_JUMP:
				top[1] = operand;
				top += 2;
				at++;
				break;
			case STP_REGEX_JUMP_OR_NEXT:
				top[1] = at + 1;
				top += 2;
				at = operand;
				break;
			case STP_REGEX_MARK:
				if (operand < s->bound_count) {
					*top++ = bounds[operand];
					*top++ = operand | RESTORE;
					bounds[operand] = position;
				}
				at++;
				break;
			case STP_REGEX_AT_START:
				at += position == 0;
				break;
			case STP_REGEX_AT_END:
				at += !s->text[position];
				break;
			}
		}
		for (; top > s->stack && top[-1] & RESTORE; top -= 2)
			bounds[top[-1] & ~RESTORE] = top[-2];
		if (top == s->stack)
			return;
		at = top[-1];
		top -= 2;
	}
}

/* Moves the threads over the byte at `position`.  Returns whether there has been a match. */
static int step(const struct search *s, const struct threads *now, struct threads *next,
		u32 position, u32 *best, int found)
{
	u8 byte = (u8)s->text[position];

	next->count = 0;
	for (u32 i = 0; i < now->count; i++) {
		u32 *thread = thread_at(s, now, i), *bounds = thread + 1;
		u32 word = s->program[thread[0]], operand = STP_REGEX_OPERAND(word);

		if (found && bounds[0] > best[0])
			break;
		if (STP_REGEX_OP(word) == STP_REGEX_ACCEPT) {
			if (!best)
				return 1;
			copy_words(best, bounds, s->bound_count);
			found = 1;
		} else if (STP_REGEX_OP(word) == STP_REGEX_BYTE
				   ? byte == operand
				   : set_has(s->program + operand, byte)) {
			follow(s, next, thread[0] + 1, position + 1, bounds);
		}
	}
	return found;
}

int stp_regex_search(const u32 *program, const char *text, u32 *work, u32 *bounds)
{
	u64 end = program[STP_REGEX_END];
	struct search s = {
		.program = program,
		.text = text,
		.bound_count = bounds ? 2 * program[STP_REGEX_GROUPS] : 0,
		.seen = work,
		.stack = work + end,
	};
	u32 *unset = work + 3 * end;
	struct threads now = { unset + s.bound_count, 0 };
	struct threads next = { thread_at(&s, &now, program[STP_REGEX_THREADS]), 0 };
	int found = 0;

	for (u32 i = 0; i < end; i++)
		work[i] = 0;
	for (u32 i = 0; i < s.bound_count; i++)
		unset[i] = STP_REGEX_UNSET;
	for (u32 position = 0;; position++) {
		int may_start = !found && !(position && program[STP_REGEX_ANCHORED]);

		if (may_start && set_has(program + STP_REGEX_FIRST, (u8)text[position]))
			follow(&s, &now, STP_REGEX_START, position, unset);
		if (now.count) {
			struct threads spent = now;

			found = step(&s, &now, &next, position, bounds, found);
			now = next;
			next = spent;
		} else if (!may_start) {
			return found;
		}
		if (!text[position] || (found && !bounds))
			return found;
	}
}
