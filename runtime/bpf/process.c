/* The beginnings and ends of processes and threads, by the hooks and the rules of
 * providers/user/process.c.  The loader has those that began earlier greeted, by an errand. */
#include "cpu/bpf.h"
#include "bpf/user.h"

#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40
#define WRITER_HAS_IT 1 /* in the count of a semaphore */
#define LONGEST_GREETING_NS 50000000

static const struct stp_site *sites;
static u32 site_count;

static u64 held_command;
static u64 *begun; /* two bits for each thread id */
static u64 greeted_at = ~0ULL;
static u64 greeted; /* the task whose beginning is being reported */

static bool is_held_command(void)
{
	return stp_task() == held_command && OF_TASK(flags) & PF_FORKNOEXEC;
}

static bool is_leader(void)
{
	return OF_TASK(pid) == OF_TASK(tgid);
}

/* Setting the bit is a full barrier, so whoever comes second sees `greeted` as the first left it.
 */
static bool claim_begin(void)
{
	u64 bit = 2 * OF_TASK(pid) + OF_TASK(self_exec_id) % 2, *word = &begun[bit / 64];

	__atomic_fetch_and(word, ~BIT((bit ^ 1) % 64), __ATOMIC_RELAXED);
	return READ_ONCE(stp_state) == STP_STATE_RUNNING && !is_held_command() &&
	       !(__atomic_fetch_or(word, BIT(bit % 64), __ATOMIC_SEQ_CST) & BIT(bit % 64));
}

static noinline void fire(struct stp_context *c, enum stp_process_event event)
{
	u64 *regs = NULL;

	for (u32 i = 0; i < site_count; i++) {
		if (sites[i].at.process.event != event ||
		    !stp_user_wants_own(sites[i].at.process.process))
			continue;
		if (!regs) {
			c->regs = NULL;
			regs = memcpy(stp_hit_of(c)->regs, stp_user_registers(c),
				      STP_SLOTS * sizeof(u64));
		}
		stp_hit(&sites[i], sites[i].handler, regs, NULL, NULL);
	}
}

static void fire_begin(struct stp_context *c)
{
	fire(c, is_leader() ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN);
}

/* The acquires pair with stp_greet_next(), and keep a task's end behind its beginning. */
static void fire_end(struct stp_context *c, enum stp_process_event event)
{
	u64 deadline = bpf_ktime_get_ns() + LONGEST_GREETING_NS;

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return;
	if (begun && __atomic_load_n(&greeted_at, __ATOMIC_ACQUIRE) == ~0ULL) {
		if (claim_begin())
			fire_begin(c);
		while (__atomic_load_n(&greeted, __ATOMIC_ACQUIRE) == stp_task() &&
		       bpf_ktime_get_ns() < deadline)
			;
	}
	fire(c, event);
}

/* Context, for these four: calculate_sigpending(), do_exit(), begin_new_exec() and the tracepoint
 * sched_process_exec. */

void stp_process_task_starts(struct stp_context *c)
{
	if (begun && (claim_begin() || (u64)OF_TASK(start_time) > READ_ONCE(greeted_at)))
		fire_begin(c);
}

void stp_process_task_ends(struct stp_context *c)
{
	fire_end(c, is_leader() ? STP_PROCESS_END : STP_THREAD_END);
}

void stp_process_program_ends(struct stp_context *c)
{
	if (!is_held_command())
		fire_end(c, STP_PROCESS_END);
}

void stp_process_program_starts(struct stp_context *c)
{
	if (begun && claim_begin())
		fire(c, STP_PROCESS_BEGIN);
}

/* A task that is in the middle of an exec will come to that tracepoint.  The exchange and the
 * releases pair with the acquires in fire_end(). */
s64 stp_greet_next(struct stp_context *c, s64 last)
{
	s64 thread = (s64)stp_next_thread(last);
	u64 task = thread ? stp_task_of_id(c, -thread) : 0;

	if (!thread)
		__atomic_store_n(&greeted_at, bpf_ktime_get_ns(), __ATOMIC_RELEASE);
	if (!task)
		return thread;
	__atomic_exchange_n(&greeted, stp_hit_of(c)->absent = task, __ATOMIC_SEQ_CST);
	if (OF_TASK(mm) && !(OF_TASK(flags) & PF_EXITING) &&
	    !(PEEK(signal_struct, exec_update_lock.count, OF_TASK(signal)) & WRITER_HAS_IT) &&
	    claim_begin())
		fire_begin(c);
	__atomic_store_n(&greeted, stp_hit_of(c)->absent = 0, __ATOMIC_RELEASE);
	return thread;
}

/* Context: the loader's own thread. */
static int open_events(const struct stp_site *all, u32 count)
{
	u64 target = HEADER->target ? stp_task_of_id(NULL, HEADER->target) : 0;
	bool has_begins = false;

	sites = all;
	site_count = count;
	for (u32 i = 0; i < count; i++)
		has_begins |= all[i].at.process.event == STP_PROCESS_BEGIN ||
			      all[i].at.process.event == STP_THREAD_BEGIN;
	if (PEEK(task_struct, tgid, PEEK(task_struct, real_parent, target)) == (u64)OF_TASK(tgid))
		held_command = target;
	if (!has_begins)
		return 0;
	begun = stp_alloc(2 * STP_PID_LIMIT / 8, -1, "the tasks that have begun");
	return begun ? 0 : -ENOMEM;
}

STP_PART(process) = { .name = "process", .open = open_events };
