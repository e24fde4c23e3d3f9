#include <linux/mm.h>
#include <linux/ptrace.h>

#include "compat/interrupts.h"
#include "core/holds.h"

/* Hits that come this soon after our own interrupt may have been caused by it. */
#define ECHO_NS 100000

/* Unlocking may wake a writer, which most handlers must not do, so an interrupt does it later. */
struct unlocker {
	struct irq_work work;
	struct mm_struct *mm; /* that this CPU has locked, or NULL */
	struct mm_struct *last_mm;
	u64 last_time;
};

static DEFINE_PER_CPU(struct unlocker, unlockers);

/* Only hits on this CPU look at an unlocker, so the barriers are for the compiler alone. */
static void unlock_later(struct irq_work *work)
{
	struct unlocker *unlocker = container_of(work, struct unlocker, work);
	struct mm_struct *mm = unlocker->mm;

	unlocker->last_mm = mm;
	unlocker->last_time = stp_clock_ns();
	barrier();
	WRITE_ONCE(unlocker->mm, NULL);
	barrier();
	up_read_non_owner(&mm->mmap_lock);
}

/* True where the probed code can hold none of the scheduler's locks.  A real-time kernel turns
 * interrupts on as it wakes a writer, which no other handler could bear. */
static bool may_wake(const struct stp_context *c)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return c->may_sleep;
	if (in_nmi())
		return false;
	if (c->may_sleep || (in_task() && c->site->flags & (STP_SITE_USER | STP_SITE_SYSCALL)))
		return true;
	return in_hardirq() && c->regs && user_mode((struct pt_regs *)c->regs);
}

/* A probe on the path of our own interrupt must not raise another, or they would never end. */
static bool is_echo(struct unlocker *unlocker)
{
	u64 now;

	if (!in_hardirq() || in_nmi() || unlocker->last_mm != current->mm)
		return false;
	now = stp_clock_ns();
	if (now - unlocker->last_time > ECHO_NS && !irq_work_is_busy(&unlocker->work))
		return false;
	unlocker->last_time = now;
	return true;
}

enum stp_hold stp_hold_mappings(const struct stp_context *c)
{
	struct unlocker *unlocker = raw_cpu_ptr(&unlockers);
	struct mm_struct *mm = current->mm;

	if (may_wake(c))
		return down_read_trylock(&mm->mmap_lock) ? STP_HELD_TO_UNLOCK : STP_NOT_HELD;
	if (READ_ONCE(unlocker->mm))
		return unlocker->mm == mm ? STP_HELD_FOR_HIT : STP_NOT_HELD;
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || is_echo(unlocker) ||
	    !down_read_trylock(&mm->mmap_lock))
		return STP_NOT_HELD;

	/* Interrupts are off until the handler returns. */
	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	WRITE_ONCE(unlocker->mm, mm);
	irq_work_queue(&unlocker->work);
	return STP_HELD_FOR_HIT;
}

void stp_holds_open(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(unlockers, cpu).work = IRQ_WORK_INIT_HARD(unlock_later);
}

void stp_holds_close(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(unlockers, cpu).work);
}
