/* The checks that keep a handler within its limits.  Context: a handler. */
#ifndef STP_CHECKS_H
#define STP_CHECKS_H

#include "stp_context.h"

/* The budget's units in one statement of the user's.  A turn of a loop in a standard tapset costs
 * one unit, and so does each STP_ROWS_A_UNIT rows that a foreach must order or a slice search. */
#define STP_STATEMENT 32
#define STP_ROWS_A_UNIT 64
#define STP_NO_BUDGET (1LL << 62)
#define STP_BUDGET_SPENT (-STP_NO_BUDGET)

#define STP_COLD __attribute__((__cold__))

/* Notes the places of the error in hand, unless places deeper in are known. */
void stp_blame(struct stp_context *c, u32 place, u32 script_place) STP_COLD;

/* Leaves through `label` if an error has been raised. */
#define STP_CHECK(place, script_place, label)                                                      \
	do {                                                                                       \
		if (stp_unlikely(c->failed)) {                                                     \
			stp_blame(c, place, script_place);                                         \
			goto label;                                                                \
		}                                                                                  \
	} while (0)

/* A handler that `goes_through_arrays` may run more statements for each of their rows. */
STP_INLINE void stp_set_budget(struct stp_context *c, s64 budget, int goes_through_arrays)
{
	c->budget = budget;
	c->allowance = goes_through_arrays ? 0 : -1;
}

/* For a spent budget: adds to it and returns 0, or raises the error. */
int stp_over_budget(struct stp_context *c) STP_COLD;

/* Counts a recursive call, or raises an error.  The caller takes one from c->depth either way. */
void stp_nest(struct stp_context *c);

/* Raises an error unless that much kernel stack is left. */
void stp_need_stack(struct stp_context *c, u32 bytes);

void stp_divided_by_zero(struct stp_context *c) STP_COLD;
void stp_no_overload_left(struct stp_context *c, const char *function) STP_COLD;

/* A spent budget unwinds like an error, but catching it would let a loop run on. */
STP_INLINE int stp_can_catch(const struct stp_context *c)
{
	return !c->failed || (c->failed != STP_ABORTING && c->budget != STP_BUDGET_SPENT);
}

/* Ends the error in hand, and returns its message. */
STP_INLINE const char *stp_catch(struct stp_context *c)
{
	c->failed = 0;
	c->error_place = 0;
	c->error_script_place = 0;
	return c->error_text;
}

/* The divisor is not 0.  The most negative long over -1 would trap, so it wraps instead. */
STP_INLINE s64 stp_divide(s64 a, s64 b)
{
	return b == -1 ? (s64)(0 - (u64)a) : a / b;
}

STP_INLINE s64 stp_remainder(s64 a, s64 b)
{
	return b == -1 ? 0 : a % b;
}

#endif
