/* timer.ms(N) and its kin, which fire on one CPU, and timer.profile, which fires on all. */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <linux/jiffies.h>
#include <linux/random.h>
#include <asm/irq_regs.h>

#include "compat/compat.h"
#include "core/hit.h"
#include "providers/hotplug.h"
#include "stp_probes.h"

/* Pinned, so that timers which are due together run in order. */
#define MODE HRTIMER_MODE_ABS_PINNED_HARD

struct timer {
	struct hrtimer hrtimer;
	const struct stp_site *site;
	u64 period, spread;
	u64 random;
};

static struct timer *intervals, *profiles;
static u32 interval_count, profile_count; /* profiles holds that many for each CPU */

/* The kernel's generator takes locks, and nothing here needs to be unpredictable. */
static u64 next_period(struct timer *timer)
{
	if (!timer->spread)
		return timer->period;
	timer->random ^= timer->random << 13;
	timer->random ^= timer->random >> 7;
	timer->random ^= timer->random << 17;
	return max_t(u64, timer->period - timer->spread + timer->random % (2 * timer->spread + 1),
		     STP_TIMER_LEAST_NS);
}

/* Context: the timer interrupt. */
static enum hrtimer_restart on_expiry(struct hrtimer *hrtimer)
{
	struct timer *timer = container_of(hrtimer, struct timer, hrtimer);

	stp_hit(timer->site, timer->site->handler, get_irq_regs(), NULL, NULL);
	hrtimer_forward_now(hrtimer, ns_to_ktime(next_period(timer)));
	return HRTIMER_RESTART;
}

static struct timer *make_timers(const struct stp_site *sites, u32 count, u32 copies)
{
	struct timer *timers = stp_alloc((u64)count * copies * sizeof(*timers), -1, "timers");

	for (u32 i = 0; timers && i < count * copies; i++) {
		struct timer *timer = &timers[i];
		const struct stp_site *site = &sites[i % count];
		u64 unit = site->at.timer.in_ticks ? TICK_NSEC : 1;

		timer->site = site;
		timer->period = max_t(u64, site->at.timer.period * unit, STP_TIMER_LEAST_NS);
		timer->spread = site->at.timer.spread * unit;
		timer->random = get_random_u64() | 1;
		hrtimer_setup(&timer->hrtimer, on_expiry, CLOCK_MONOTONIC, MODE);
	}
	return timers;
}

/* A nanosecond between timers keeps the script's order whenever their ticks coincide. */
static void start_timers(struct timer *timers, u32 count)
{
	ktime_t now = ktime_get();

	preempt_disable();
	for (u32 i = 0; i < count; i++)
		hrtimer_start(&timers[i].hrtimer, ktime_add_ns(now, next_period(&timers[i]) + i),
			      MODE);
	preempt_enable();
}

static void cancel_timers(struct timer *timers, u32 count)
{
	for (u32 i = 0; i < count; i++)
		hrtimer_cancel(&timers[i].hrtimer);
}

static int open_intervals(const struct stp_site *sites, u32 count)
{
	interval_count = count;
	intervals = make_timers(sites, count, 1);
	return intervals ? 0 : -ENOMEM;
}

static void start_intervals(void)
{
	start_timers(intervals, interval_count);
}

static void disarm_intervals(void)
{
	cancel_timers(intervals, interval_count);
}

static void close_intervals(void)
{
	stp_free(intervals);
}

STP_PART(timer) = {
	.name = "timer",
	.open = open_intervals,
	.start = start_intervals,
	.disarm = disarm_intervals,
	.close = close_intervals,
};

/* Context, for these two: on the CPU, and atomic.  Its own timers cannot be running then. */
static void on_cpu_change(unsigned int cpu, bool is_online)
{
	if (is_online)
		start_timers(&profiles[cpu * profile_count], profile_count);
	else
		cancel_timers(&profiles[cpu * profile_count], profile_count);
}

static void start_here(void *unused)
{
	on_cpu_change(smp_processor_id(), true);
}

static struct stp_cpu_watch cpus = { .changed = on_cpu_change };

static int open_profiles(const struct stp_site *sites, u32 count)
{
	profile_count = count;
	profiles = make_timers(sites, count, stp_cpu_limit);
	return profiles ? 0 : -ENOMEM;
}

static int arm_profiles(void)
{
	int error = stp_watch_cpus(&cpus);

	if (error)
		return error;
	cpus_read_lock();
	on_each_cpu(start_here, NULL, true);
	cpus_read_unlock();
	return 0;
}

static void disarm_profiles(void)
{
	stp_unwatch_cpus(&cpus);
	cancel_timers(profiles, profile_count * stp_cpu_limit);
}

static void close_profiles(void)
{
	stp_free(profiles);
}

STP_PART(profile_timer) = {
	.name = "profile_timer",
	.open = open_profiles,
	.arm = arm_profiles,
	.disarm = disarm_profiles,
	.close = close_profiles,
};
