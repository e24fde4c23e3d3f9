/* Counters for hand-written modules: adding touches only this CPU's memory.  #include this file. */
#ifndef STP_PUBLIC_COUNTER_C
#define STP_PUBLIC_COUNTER_C

#include "runtime.h"

#include <linux/slab.h>

struct _stp_counter_cell {
	s64 added;   /* only its own CPU writes this */
	s64 cleared; /* how much of that has been cleared */
};

typedef struct _stp_counter {
	struct _stp_counter_cell __percpu *cells;
	struct list_head link;
} * Counter;

static LIST_HEAD(_stp_counters);

/* Optional: counters that are left go when the run ends.  Context: probe_start(), probe_exit(). */
static void _stp_counter_free(Counter counter)
{
	if (!counter)
		return;
	list_del(&counter->link);
	free_percpu(counter->cells);
	kfree(counter);
}

static void _stp_counter_free_all(void)
{
	while (!list_empty(&_stp_counters))
		_stp_counter_free(list_first_entry(&_stp_counters, struct _stp_counter, link));
}

/* A counter at 0.  With no memory it fails the run and returns NULL, which the other functions
 * take for a counter that stays 0.  Context: probe_start(). */
static __maybe_unused Counter _stp_counter_init(void)
{
	Counter counter = NULL;

	if (!stp_injected_fault("a counter"))
		counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (counter)
		counter->cells = alloc_percpu(struct _stp_counter_cell);
	if (!counter || !counter->cells) {
		kfree(counter);
		_stp_error("there is no memory for a counter");
		return NULL;
	}
	list_add(&counter->link, &_stp_counters);
	_stp_run.close = _stp_counter_free_all;
	return counter;
}

/* Context, for all below: any. */

static inline void _stp_counter_add(Counter counter, s64 amount)
{
	if (likely(counter))
		this_cpu_add(counter->cells->added, amount);
}

/* One CPU's share.  With `clear` it starts again from 0, and no addition is lost. */
static __maybe_unused s64 _stp_counter_get_cpu(Counter counter, int cpu, int clear)
{
	struct _stp_counter_cell *cell;
	s64 added, cleared;

	if (!counter || (unsigned int)cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return 0;
	cell = per_cpu_ptr(counter->cells, cpu);
	do {
		/* Pairs with the exchange below: `added` is no older than `cleared`. */
		cleared = smp_load_acquire(&cell->cleared);
		added = READ_ONCE(cell->added);
	} while (clear && cmpxchg64(&cell->cleared, cleared, added) != cleared);
	return added - cleared;
}

/* The sum over all CPUs, those now offline included. */
static __maybe_unused s64 _stp_counter_get(Counter counter, int clear)
{
	s64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += _stp_counter_get_cpu(counter, cpu, clear);
	return sum;
}

#endif
