/* The run-time errors of the language itself. */
#include "stp_checks.h"
#include "stp_map.h"
#include "stp_module.h"

/* More than the C frames between one check of the stack and the next. */
#define CALL_STACK_BYTES 1024

#define STATEMENTS_A_ROW 100
#define STATEMENTS_A_ROW_ALONE 1000
#define STATEMENTS_BETWEEN_CLOCKS 256

void stp_blame(struct stp_context *c, u32 place, u32 script_place)
{
	if (!c->error_place)
		c->error_place = place;
	if (!c->error_script_place)
		c->error_script_place = script_place;
}

/* With interrupts off, whoever gave an array its size has also chosen MAXACTION to go with it. */
static s64 earned_allowance(const struct stp_context *c)
{
	s64 rows = 0;

	for (u32 i = 0; i < stp_module.map_count; i++)
		if (c->may_sleep || stp_module.maps[i]->sizing == STP_SIZE_GROWS)
			rows += __atomic_load_n(&stp_module.maps[i]->rows_made, __ATOMIC_RELAXED);
	return rows * STP_STATEMENT * (c->may_sleep ? STATEMENTS_A_ROW_ALONE : STATEMENTS_A_ROW);
}

/* A little at a time, so that the clock is watched. */
static int extend_budget(struct stp_context *c)
{
	s64 wanted = STATEMENTS_BETWEEN_CLOCKS * STP_STATEMENT - c->budget;
	s64 left;

	if (c->allowance < 0 || stp_in_true_nmi())
		return 0;
	left = earned_allowance(c) - c->allowance;
	if (left < -c->budget || !stp_keep_time(c))
		return 0;
	c->allowance += wanted < left ? wanted : left;
	c->budget += wanted < left ? wanted : left;
	return 1;
}

int stp_over_budget(struct stp_context *c)
{
	const struct stp_limits *limits = &stp_module.limits;

	if (extend_budget(c))
		return 0;
	c->budget = STP_BUDGET_SPENT;
	if (c->may_sleep)
		stp_fail_at_limit(
			c,
			"MAXACTION exceeded: a begin, end or error probe may run %lld statements; "
			"raise it with -DMAXACTION=N, which allows these probes ten times N",
			limits->actions_alone);
	else
		stp_fail_at_limit(
			c,
			"MAXACTION exceeded: a handler may run %lld statements a hit; raise it "
			"with -DMAXACTION=N",
			limits->actions);
	return 1;
}

void stp_need_stack(struct stp_context *c, u32 bytes)
{
	if (!stp_stack_has_room(bytes + CALL_STACK_BYTES))
		stp_fail_at_limit(
			c,
			"the kernel's stack is nearly full (MINSTACKSPACE keeps %lld bytes free); "
			"use a loop in place of deep calls, or fewer local variables",
			stp_module.limits.stack_bytes);
}

void stp_nest(struct stp_context *c)
{
	/* The outermost call is not yet recursion. */
	if (c->depth++ > stp_module.limits.nesting)
		stp_fail_at_limit(
			c,
			"MAXNESTING exceeded: functions may recurse %lld deep; raise it with "
			"-DMAXNESTING=N",
			stp_module.limits.nesting);
	else
		stp_need_stack(c, 0);
}

void stp_divided_by_zero(struct stp_context *c)
{
	stp_fail(c, "division by 0");
}

void stp_no_overload_left(struct stp_context *c, const char *function)
{
	stp_fail(c, "all functions exhausted: each definition of '%s' ran 'next'", function);
}
