/* The thread that runs a script's timers.  Nothing else holds them up, unless they fill arrays. */
#include "loader/backends/bpf/run.h"

#include "stp_probes.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

struct timer {
	uint64_t group;
	int64_t period, spread, due;
};

struct timers {
	struct bpf_run *run;
	pthread_t thread;
	int end; /* an eventfd, or -1 while the thread does not run */
	VEC(struct timer) all;
	int64_t held_until; /* when the last wait for the heap ended */
};

static int64_t next_period(const struct timer *timer)
{
	uint64_t chance;

	if (!timer->spread)
		return timer->period;
	arc4random_buf(&chance, sizeof(chance));
	return MAX(timer->period - timer->spread + (int64_t)(chance % (2 * timer->spread + 1)),
		   STP_TIMER_LEAST_NS);
}

static struct timer *first_due(const struct timers *t)
{
	struct timer *first = t->all.items;

	for (struct timer *timer = first; timer < t->all.items + t->all.count; timer++)
		first = timer->due < first->due ? timer : first;
	return first;
}

/* The program gives 1 if it has interrupted a hit or a move, which will soon be over.  As in the
 * kernel, ticks that are missed are not made up, but for those that waited for the heap. */
static void fire(struct timers *t, struct timer *timer)
{
	struct bpf_run *run = t->run;
	int64_t period = next_period(timer);
	int result;

	while ((result = run_undisturbed(run, __atomic_load_n(&run->timer->fd, __ATOMIC_RELAXED),
					 timer->group, 0)) == 1 &&
	       !run->is_stopping && !header_of(run)->overran)
		sched_yield();
	if (result < 0) {
		run->timer_error = errno;
		ring_bell(&run->news_bell);
	}
	if (give_heap_time(run))
		t->held_until = clock_ns(CLOCK_MONOTONIC);
	if (timer->due < t->held_until)
		timer->due += period;
	else
		timer->due += ((clock_ns(CLOCK_MONOTONIC) - timer->due) / period + 1) * period;
}

static void *run_timers(void *argument)
{
	struct timers *t = argument;
	struct pollfd end = { t->end, POLLIN, 0 };

	prctl(PR_SET_TIMERSLACK, 1);
	hurry_thread();
	while (!end.revents && !t->run->is_stopping) {
		struct timer *timer = first_due(t);
		int64_t wait = MAX(timer->due - clock_ns(CLOCK_MONOTONIC), 0);

		if (!wait)
			fire(t, timer);
		ppoll(&end, 1, &(struct timespec){ wait / SECOND, wait % SECOND }, NULL);
	}
	return NULL;
}

/* A nanosecond between timers keeps the script's order whenever their ticks coincide. */
static struct timers *list_timers(struct bpf_run *run)
{
	struct timers *t = arena_new(&run->arena, struct timers);
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	each_planned(entry, run, "timer") {
		int64_t unit = plan_number(&entry, "in_ticks") ? SECOND / header_of(run)->hz : 1;
		struct timer timer = {
			.group = plan_number(&entry, "group"),
			.period = MAX(plan_number(&entry, "period") * unit, STP_TIMER_LEAST_NS),
			.spread = plan_number(&entry, "spread") * unit,
		};

		timer.due = now + next_period(&timer) + t->all.count;
		vec_push(&run->arena, &t->all, timer);
	}
	t->run = run;
	t->end = -1;
	return t;
}

/* After a detach they go on from where they were. */
bool start_timers(struct bpf_run *run)
{
	struct timers *t = run->timers = run->timers ?: list_timers(run);

	if (!t->all.count)
		return true;
	t->end = eventfd(0, EFD_CLOEXEC);
	if (t->end >= 0 && !(errno = pthread_create(&t->thread, NULL, run_timers, t)))
		return true;
	complain("cannot start the timers of %s: %m", run->program->name);
	close(t->end);
	t->end = -1;
	return false;
}

void end_timers(struct bpf_run *run)
{
	struct timers *t = run->timers;

	if (!t || t->end < 0)
		return;
	eventfd_write(t->end, 1);
	pthread_join(t->thread, NULL);
	close(t->end);
	t->end = -1;
}
