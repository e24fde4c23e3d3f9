/* Copies the globals while every CPU is held outside any handler.
 *
 * Handlers run with interrupts off, so stop_machine() finds them all at rest.  That costs a hit
 * nothing, where a lock for the loader's sake would cost every script an atomic instruction. */
#include <linux/cpumask.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/uaccess.h>

#include "core/hit.h"
#include "stp_snapshot.h"

/* What one pause may do, in cache lines touched: some milliseconds at the very worst. */
#define MOST_LINES 65536

struct copy {
	struct stp_snapshot *request;
	const u8 *wanted;
	char *data;
	atomic_t arrived;
	int is_over;
};

/* Runs on every CPU, and the last to arrive does the work.  Being busy keeps out the hits of NMIs,
 * which are counted as skipped.  Arriving is a full barrier, so the last sees what the others'
 * handlers did. */
static int pause_cpu(void *data)
{
	struct stp_context *c = raw_cpu_read(stp_this_context);
	struct copy *copy = data;

	WRITE_ONCE(c->busy, 1);
	if (atomic_inc_return(&copy->arrived) == num_online_cpus()) {
		stp_copy_globals(copy->request, copy->wanted, copy->data, MOST_LINES);
		smp_store_release(&copy->is_over, 1); /* pairs with the wait below */
	}
	while (!smp_load_acquire(&copy->is_over))
		cpu_relax();
	WRITE_ONCE(c->busy, 0);
	return 0;
}

int stp_take_snapshot(struct stp_snapshot *request)
{
	u32 count = stp_module.global_count;
	struct copy copy = { .request = request };
	char *data;
	int error = -EFAULT;

	if (request->room > STP_MOST_SNAPSHOT)
		return -EINVAL;
	data = kvmalloc((size_t)request->room + count, GFP_KERNEL | __GFP_NOWARN);
	if (!data)
		return -ENOMEM;
	copy.data = data;
	copy.wanted = (u8 *)data + request->room;
	if (!copy_from_user(data + request->room, u64_to_user_ptr(request->wanted), count))
		error = stop_machine(pause_cpu, &copy, cpu_online_mask);
	if (!error && copy_to_user(u64_to_user_ptr(request->data), data, request->size))
		error = -EFAULT;
	kvfree(data);
	return error;
}
