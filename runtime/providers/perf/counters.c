/* @perf().  Reading a counter may sleep, so it is done just before a process probe's handler. */
#include <linux/hash.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/hit.h"
#include "core/namespace.h"
#include "providers/attach.h"
#include "providers/perf/perf.h"
#include "providers/user/user.h"
#include "stp_operations.h"

#define BUCKET_BITS 8

/* The counters of one thread.  It holds the id and not the task, so that it can tell a task that
 * has gone from a new one at the same address. */
struct thread {
	struct thread *next;
	struct task_struct *task;
	struct pid *id;
	struct perf_event *events[STP_PERF_MOST_COUNTERS][STP_PERF_MOST_KINDS];
};

static struct bucket {
	struct mutex lock;
	struct thread *first;
} buckets[1 << BUCKET_BITS];

static const struct stp_site *counters[STP_PERF_MOST_COUNTERS];
static u32 counter_count;

/* Context, for all below: process; they may sleep. */

static void free_thread(struct thread *thread)
{
	for (u32 i = 0; i < counter_count; i++)
		for (u32 kind = 0; kind < STP_PERF_MOST_KINDS; kind++)
			if (thread->events[i][kind])
				perf_event_release_kernel(thread->events[i][kind]);
	put_pid(thread->id);
	kfree(thread);
}

static bool has_gone(const struct thread *thread)
{
	bool gone;

	rcu_read_lock();
	gone = pid_task(thread->id, PIDTYPE_PID) != thread->task;
	rcu_read_unlock();
	return gone;
}

/* Finds or adds the task's entry, and frees those of dead threads on the way. */
static struct thread *thread_of(struct bucket *bucket, struct task_struct *task)
{
	struct thread *thread;

	for (struct thread **link = &bucket->first; (thread = *link);) {
		if (has_gone(thread)) {
			*link = thread->next;
			free_thread(thread);
		} else if (thread->task == task) {
			return thread;
		} else {
			link = &thread->next;
		}
	}
	thread = kzalloc(sizeof(*thread), GFP_KERNEL);
	if (!thread)
		return NULL;
	thread->task = task;
	thread->id = get_task_pid(task, PIDTYPE_PID);
	thread->next = bucket->first;
	bucket->first = thread;
	return thread;
}

/* Starts the counter if the task does not have it yet.  Returns its value, or a negative errno. */
static s64 add_up(struct thread *thread, u32 index)
{
	int pmus[STP_PERF_MOST_KINDS];
	u32 kinds = stp_perf_pmus(counters[index], pmus);
	s64 sum = 0;

	for (u32 i = 0; i < kinds; i++) {
		struct perf_event **place = &thread->events[index][i];
		struct perf_event *event =
			*place ?: stp_perf_create(counters[index], pmus[i], -1, thread->task);
		s64 count = IS_ERR(event) ? PTR_ERR(event) : stp_perf_count(*place = event);

		if (count < 0)
			return count;
		sum += count;
	}
	return sum;
}

static s64 read_of_task(struct task_struct *task, u32 index)
{
	struct bucket *bucket = &buckets[hash_ptr(task, BUCKET_BITS)];
	struct thread *thread;
	s64 value;

	mutex_lock(&bucket->lock);
	thread = thread_of(bucket, task);
	value = thread ? add_up(thread, index) : -ENOMEM;
	mutex_unlock(&bucket->lock);
	return value;
}

/* A negative errno in place of a value makes stp_perf_value() fail. */
static void read_counters(u64 *values)
{
	for (u32 i = 0; i < counter_count; i++) {
		s64 process = counters[i]->at.perf.process;

		if (process == STP_PERF_EVERYWHERE)
			values[i] = stp_perf_total(counters[i]);
		else if (stp_user_wants(current, process))
			values[i] = read_of_task(current, i);
		else
			values[i] = -ESRCH;
	}
}

/* Context: a handler. */
STP_OPERATION(s64, stp_perf_value, struct stp_context *c, const char *name)
{
	for (u32 i = 0; i < counter_count; i++) {
		s64 value = c->args[1 + i];

		if (strcmp(counters[i]->at.perf.counter, name))
			continue;
		if (value == -ESRCH)
			stp_fail(c, "@perf(\"%s\") does not count %s; name that in its .process()",
				 name, current->comm);
		else if (value < 0)
			stp_fail(c, "@perf(\"%s\") cannot be read: %s", name,
				 stp_perf_refusal(counters[i], value));
		return value;
	}
	stp_fail(c, "@perf(\"%s\"): there is no such counter", name);
	return 0;
}

/* The target counts from the start.  Without one the loader stands in, so that an event which the
 * machine lacks stops the run here, and not at some later hit. */
static int try_counter(u32 index)
{
	struct task_struct *target = get_pid_task(stp_target_process, PIDTYPE_PID);
	int error = stp_injected_fault("a performance counter");

	if (!error)
		error = min_t(s64, read_of_task(target ?: current, index), 0);
	if (target)
		put_task_struct(target);
	if (!error || error == -ESRCH)
		return 0;
	return stp_attach_error(error, counters[index], stp_perf_refusal(counters[index], error));
}

static int open_counters(const struct stp_site *sites, u32 count)
{
	for (u32 i = 0; i < ARRAY_SIZE(buckets); i++)
		mutex_init(&buckets[i].lock);
	stp_user_read_counters = read_counters;
	return 0;
}

/* This part arms before any uprobe does. */
static int arm_counters(void)
{
	int error = 0;

	for (u32 i = 0; i < stp_perf_site_count && counter_count < ARRAY_SIZE(counters); i++)
		if (stp_perf_sites[i].at.perf.counter)
			counters[counter_count++] = &stp_perf_sites[i];
	for (u32 i = 0; !error && i < counter_count; i++)
		if (counters[i]->at.perf.process != STP_PERF_EVERYWHERE)
			error = try_counter(i);
	return error;
}

static void close_counters(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(buckets); i++) {
		while (buckets[i].first) {
			struct thread *thread = buckets[i].first;

			buckets[i].first = thread->next;
			free_thread(thread);
		}
	}
}

STP_PART(perf_counters) = {
	.name = "perf_counters",
	.open = open_counters,
	.arm = arm_counters,
	.close = close_counters,
};
