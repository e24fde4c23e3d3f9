/* The part "uprobe" in BPF, and the tracepoints by which it follows the probed processes. */
#include "cpu/bpf.h"
#include "bpf/user.h"

#define DUMPABLE_BITS 3
#define DUMPABLE 1

static const struct stp_site *sites;
static u32 site_count;

/* An usher has done it. */
void stp_prepare_user_hit(const struct stp_site *site, const u64 *regs, u64 *args)
{
}

void stp_fetch_user_registers(struct stp_context *c)
{
	bpf_probe_read_kernel(stp_hit_of(c)->regs, STP_SLOTS * sizeof(u64), bpf_task_pt_regs());
}

static void widen_reach(void)
{
	if (!__atomic_exchange_n(&HEADER->wants_wider_reach, 1, __ATOMIC_RELAXED))
		stp_ring_news_bell();
}

static void report_loss(const char *why)
{
	static int told;

	widen_reach();
	if (__atomic_exchange_n(&told, 1, __ATOMIC_RELAXED))
		return;
	stp_count_skipped(STP_SKIP_MISSED, 1);
	stp_notice("process %lld %s, so some hits in programs may be missing; a module has no such "
		   "gap",
		   stp_visible_id(stp_task(), 1), why);
}

static bool is_reached_alone(void)
{
	if (READ_ONCE(HEADER->reach) == STP_BPF_TO_ALL)
		return false;
	for (u32 i = 0; i < site_count; i++)
		if ((u32)sites[i].at.uprobe.process == stp_visible_id(stp_task(), 1))
			return true;
	return stp_target_set && stp_user_wants_own(0);
}

/* Context: sched_process_fork, once the target set has the child. */
void stp_uprobe_task_forks(struct stp_context *c)
{
	u64 child = c->args[1];

	if (PEEK(task_struct, group_leader, child) != child)
		return;
	if (READ_ONCE(HEADER->reach) == STP_BPF_TO_HEIRS_UNSAFELY && stp_target_set &&
	    stp_user_wants_own(0))
		widen_reach();
	if (USES(user_calls))
		stp_calls_copy(c, child);
}

/* Context: sched_process_exec.  A program that changes the user's id loses its perf events. */
void stp_uprobe_task_execs(struct stp_context *c)
{
	if (USES(user_calls))
		stp_calls_forget(stp_task());
	if ((stp_peek_word(OF_TASK(mm) + OFFSET_OF(mm_struct, flags)) & DUMPABLE_BITS) !=
		    DUMPABLE &&
	    is_reached_alone())
		report_loss("started a program with other rights before it could be probed");
}

/* See STP_BPF_TO_HEIRS_UNSAFELY.  Older kernels keep software events in the last of an array. */
static bool has_swapped_events(void)
{
	u64 events = stp_peek(stp_task() + SIZE_OF_MEMBER(task_struct, perf_event_ctxp) - 8,
			      OFFSET_OF(task_struct, perf_event_ctxp), 8);
	u64 first = PEEK(perf_event_context, event_list.next, events);
	u64 owner = PEEK(perf_event, hw.target, first - OFFSET_OF(perf_event, event_entry));

	return PEEK(perf_event_context, nr_events, events) &&
	       PEEK(task_struct, tgid, owner) != (u64)OF_TASK(tgid);
}

/* Context: sched_process_exit. */
void stp_uprobe_task_ends(struct stp_context *c)
{
	if (USES(user_calls) && !PEEK(signal_struct, live, OF_TASK(signal)))
		stp_calls_forget(stp_task());
	if (READ_ONCE(HEADER->reach) == STP_BPF_TO_HEIRS_UNSAFELY && HEADER->wants_wider_reach &&
	    stp_is_member(stp_visible_id(stp_task(), 1)) && has_swapped_events())
		report_loss("ended before its relatives could be probed for good");
}

/* Context, for the rest: a part's hooks. */

static int open_uprobes(const struct stp_site *all, u32 count)
{
	sites = all;
	site_count = count;
	return USES(user_calls) ? stp_calls_open(all, count) ?: stp_watches_open() : 0;
}

static void disarm_uprobes(void)
{
	if (USES(user_calls))
		stp_calls_forget(0);
}

static int answer(const void *data, u32 size)
{
	return USES(user_calls) ? stp_watches_answer(data) : 0;
}

STP_PART(uprobe) = {
	.name = "uprobe",
	.open = open_uprobes,
	.disarm = disarm_uprobes,
	.receive = answer,
};
