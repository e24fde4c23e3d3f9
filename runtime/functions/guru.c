/* Functions that act on the kernel: tapsets/guru.stp.
 *
 * Sending a signal and printing to the console take locks that the probed code may hold.  So a
 * handler queues them, and they are done on the same CPU as soon as it takes interrupts again,
 * which is before the task gets back to user space. */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kernel.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "compat/compat.h"
#include "core/task.h"
#include "data/result.h"
#include "data/scratch.h"
#include "stp_operations.h"

#define QUEUE_LENGTH 32
#define MOST_LINE 1000	       /* the kernel's log takes no more */
#define MOST_DELAY_US 10000000 /* longer would set off the lock-up detectors */

struct deed {
	struct task_struct *task; /* to signal; NULL to print */
	int number;		  /* the signal, or the level */
	char text[MOST_LINE];
};

struct queue {
	struct irq_work work;
	u32 added, done; /* a handler may add while the work is running, even from an NMI */
	struct deed deeds[QUEUE_LENGTH];
};

static struct stp_scratch queues;

static void log_line(int level, const char *text)
{
	printk(KERN_SOH "%c%s\n", '0' + level, text);
}

static void do_deeds(struct irq_work *work)
{
	struct queue *queue = container_of(work, struct queue, work);

	/* Pairs with add_deed(); the release below pairs with next_deed(). */
	for (u32 end = smp_load_acquire(&queue->added); queue->done != end;) {
		struct deed *deed = &queue->deeds[queue->done % QUEUE_LENGTH];

		if (deed->task) {
			send_sig(deed->number, deed->task, 1);
			put_task_struct(deed->task);
		} else {
			log_line(deed->number, deed->text);
		}
		smp_store_release(&queue->done, queue->done + 1);
	}
}

static struct deed *next_deed(struct stp_context *c)
{
	struct queue *queue = queues.of_cpu[c->cpu];

	if (queue->added - smp_load_acquire(&queue->done) < QUEUE_LENGTH) /* see do_deeds() */
		return &queue->deeds[queue->added % QUEUE_LENGTH];
	stp_fail_at_limit(
		c, "more than %d calls of raise() and printk() are waiting; make fewer in one hit",
		QUEUE_LENGTH);
	return NULL;
}

static void add_deed(struct stp_context *c)
{
	struct queue *queue = queues.of_cpu[c->cpu];

	smp_store_release(&queue->added, queue->added + 1); /* pairs with do_deeds() */
	/* A CPU on its way offline takes no more interrupts, so its deeds wait. */
	if (cpu_online(c->cpu))
		irq_work_queue(&queue->work);
}

STP_OPERATION(void, stp_raise, struct stp_context *c, s64 signal)
{
	struct deed *deed;

	if (signal < 0 || signal > _NSIG) {
		stp_fail(c, "raise(%lld): signals are numbered from 1 to %d", signal, _NSIG);
	} else if (c->may_sleep) {
		send_sig(signal, stp_task(), 1);
	} else if (!stp_task()->pid) {
		stp_fail(c, "raise(): the CPU is idle, so there is no task to signal; check pid()");
	} else if ((deed = next_deed(c))) {
		/* A task that has been reaped may be on its last reference. */
		if (!refcount_inc_not_zero(&stp_task()->usage))
			return;
		deed->task = stp_task();
		deed->number = signal;
		add_deed(c);
	}
}

STP_OPERATION(void, stp_printk, struct stp_context *c, s64 level, const char *text)
{
	struct deed *deed;

	if (level < LOGLEVEL_EMERG || level > LOGLEVEL_DEBUG) {
		stp_fail(c, "printk(): level %lld is not from 0 (emergency) to 7 (debug)", level);
	} else if (c->may_sleep) {
		log_line(level, text);
	} else if ((deed = next_deed(c))) {
		deed->task = NULL;
		deed->number = level;
		result_prefix(deed->text, text, MOST_LINE - 1);
		add_deed(c);
	}
}

static void spin(struct stp_context *c, s64 count, s64 unit_us)
{
	u64 end;

	if (count < 0 || count > MOST_DELAY_US / unit_us) {
		stp_fail(c, "a delay must be from 0 to %d seconds", MOST_DELAY_US / 1000000);
		return;
	}
	end = local_clock() + count * unit_us * NSEC_PER_USEC;

	/* A virtual CPU's udelay() may be calibrated far too short, so the clock decides.  A clock
	 * that only ticks stands still in here, so the turns are counted too. */
	for (s64 turns = 8 * count * unit_us; turns > 0 && (s64)(end - local_clock()) > 0; turns--)
		udelay(1);
}

STP_OPERATION(void, stp_mdelay, struct stp_context *c, s64 milliseconds)
{
	spin(c, milliseconds, 1000);
}

STP_OPERATION(void, stp_udelay, struct stp_context *c, s64 microseconds)
{
	spin(c, microseconds, 1);
}

STP_OPERATION(void, stp_panic, struct stp_context *c, const char *text)
{
	/* Ending in a call that never returns would make objtool take this function for one too. */
	if (text)
		panic("%s", text);
}

STP_OPERATION(void, stp_dump_stack, struct stp_context *c)
{
	dump_stack();
}

STP_OPERATION(void, stp_ftrace, struct stp_context *c, const char *text)
{
#ifdef CONFIG_TRACING
	if (!*text)
		text = "\n";
	__trace_puts(_THIS_IP_, text);
#else
	stp_fail(c,
		 "ftrace(): this kernel was built without CONFIG_TRACING; use printk() or log()");
#endif
}

static int open_queues(const struct stp_site *sites, u32 count)
{
	int error = stp_scratch_open(&queues, sizeof(struct queue), "raise() and printk()");

	if (error) {
		stp_scratch_close(&queues);
		return error;
	}
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		struct queue *queue = queues.of_cpu[cpu];

		if (queue)
			init_irq_work(&queue->work, do_deeds);
	}
	return 0;
}

static void close_queues(void)
{
	for (u32 cpu = 0; queues.of_cpu && cpu < stp_cpu_limit; cpu++) {
		struct queue *queue = queues.of_cpu[cpu];

		if (!queue)
			continue;
		irq_work_sync(&queue->work);
		do_deeds(&queue->work);
	}
	stp_scratch_close(&queues);
}

STP_PART(deferred) = {
	.name = "deferred",
	.open = open_queues,
	.close = close_queues,
};
