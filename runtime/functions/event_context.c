/* The context fields of stap-record that scripts have no function for. */
#include <linux/cgroup.h>
#include <linux/irqflags.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <asm/word-at-a-time.h>

#include "core/task.h"
#include "cpu/registers.h"
#include "stp_event.h"
#include "stp_operations.h"

char *stp_put_procname(char *at)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const char *name = stp_task()->comm;
	unsigned long word, zeros;

	BUILD_BUG_ON(sizeof(current->comm) < STP_PROCNAME_SIZE);
	for (int done = 0; done < STP_PROCNAME_SIZE; done += sizeof(word)) {
		__builtin_memcpy(&word, name + done, sizeof(word));
		__builtin_memcpy(at + done, &word, sizeof(word));
		if (has_zero(word, &zeros, &constants)) {
			zeros = prep_zero_mask(word, zeros, &constants);
			return at + done + find_zero(create_zero_mask(zeros)) + 1;
		}
	}
	at[STP_PROCNAME_SIZE - 1] = '\0';
	return at + STP_PROCNAME_SIZE;
}

/* What task_prio() gives, which is not exported. */
STP_OPERATION(s64, stp_context_prio, struct stp_context *c)
{
	return stp_task()->prio - MAX_RT_PRIO;
}

STP_OPERATION(s64, stp_context_nice, struct stp_context *c)
{
	return task_nice(stp_task());
}

STP_OPERATION(s64, stp_context_cgroup, struct stp_context *c)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(rcu_dereference_raw(stp_task()->cgroups)->dfl_cgrp);
#else
	return 0;
#endif
}

static bool is_from_user_space(const struct stp_context *c)
{
	return c->may_sleep || c->site->flags & (STP_SITE_SYSCALL | STP_SITE_USER) ||
	       (c->regs && stp_are_users(c->regs));
}

/* A breakpoint or a timer has turned interrupts off itself, but has saved how they were. */
STP_OPERATION(s64, stp_context_interruptible, struct stp_context *c)
{
	if (is_from_user_space(c))
		return 1;
	return c->regs ? stp_interrupts_are_on(c->regs) > 0
		       : !arch_irqs_disabled_flags(c->irq_flags);
}

/* What the way into the handler has added to the preemption count. */
static int own_preempt_count(const struct stp_context *c)
{
	if (c->regs && (hardirq_count() || in_nmi()))
		return preempt_count() & (HARDIRQ_MASK | NMI_MASK);
#ifdef CONFIG_TRACING
	/* ftrace adds to it only while it guards against recursion. */
	if (c->regs && c->site->flags & STP_SITE_ENTRY && !current->trace_recursion)
		return 0;
#endif
	return PREEMPT_OFFSET;
}

STP_OPERATION(s64, stp_context_preemptible, struct stp_context *c)
{
	if (is_from_user_space(c))
		return 1;
	if (!stp_context_interruptible(c))
		return 0;
	return IS_ENABLED(CONFIG_PREEMPT_COUNT) ? preempt_count() <= own_preempt_count(c) : -1;
}
