/* The calls that are waiting to return, in an open-addressed table.  A key belongs to one task, so
 * only the taking of a free entry can race.  The exchanges that take one, here and in quick.c, pair
 * with the releases of drop_calls_on() and of run_return() in translator/backends/bpf/groups.c. */
#include "bpf/library.h"
#include "stp_saved.h"

#define WINDOW 64 /* an entry is within so many places of its home */
#define REACH (STP_PENDING_SPREAD + WINDOW)

char *stp_pending_entries;

int stp_pending_open(void)
{
	if (!stp_bpf_plan.pending_size)
		return 0;
	stp_pending_entries =
		stp_alloc((stp_bpf_plan.pending_count + REACH) * stp_bpf_plan.pending_size, -1,
			  "the @entry values of calls");
	return stp_pending_entries ? 0 : -ENOMEM;
}

/* A call that was never seen to return leaves its entry to the next that has its key. */
struct stp_pending *stp_pending_take(struct stp_context *c, u64 key, s64 handlers)
{
	char *at = (char *)stp_pending_home(key);

	for (u32 i = 0; i < WINDOW; i++, at += stp_bpf_plan.pending_size) {
		struct stp_pending *entry = (struct stp_pending *)at;
		u64 holder = __sync_val_compare_and_swap(&entry->key, 0, key);

		if (!holder || holder == key)
			return entry;
	}
	stp_count_skips(c, STP_SKIP_NO_SLOT, handlers);
	return NULL;
}

struct stp_pending *stp_pending_find(u64 key)
{
	char *at = (char *)stp_pending_home(key);

	for (u32 i = 0; i < WINDOW; i++, at += stp_bpf_plan.pending_size)
		if (READ_ONCE(((struct stp_pending *)at)->key) == key)
			return (struct stp_pending *)at;
	return NULL;
}

static void drop_calls_on(struct stp_context *c, u64 stack)
{
	for (u32 i = 0; i < REACH; i++) {
		struct stp_pending *entry = stp_pending_at(stack, i);

		if (!entry->key || (u32)((entry->key ^ stack) >> STP_STACK_BITS))
			continue;
		if (stp_module.flags & STP_MODULE_SAVES_TEXTS)
			stp_release_long_texts(c, entry, stp_bpf_plan.pending_size);
		__atomic_store_n(&entry->key, 0, __ATOMIC_RELEASE);
	}
}

/* Context: the tracepoint sched_process_exit, from which no call in progress returns. */
void stp_pending_task_ends(struct stp_context *c)
{
	for (u64 stack = OF_TASK(stack); stp_pending_entries && stack < bpf_task_pt_regs();
	     stack += 1 << STP_STACK_BITS)
		drop_calls_on(c, stack);
}
