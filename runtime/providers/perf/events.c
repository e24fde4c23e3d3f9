/* perf.type().config(): an event of the kernel's on every CPU. */
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/hit.h"
#include "core/session.h"
#include "cpu/code.h"
#include "providers/attach.h"
#include "providers/hotplug.h"
#include "providers/perf/perf.h"
#include "providers/user/user.h"
#include "providers/watching.h"

/* In hw.interrupts, once the kernel has stopped an event until its next tick. */
#define THROTTLED (~0ULL)

struct reading {
	u64 count, enabled, running;
};

/* One site's events. */
struct source {
	struct perf_event **of_cpu;
	struct reading retired; /* of the events that have been released */
	u64 given;
	atomic64_t throttles;
	bool is_on, is_omitted, competes, has_starved;
};

const struct stp_site *stp_perf_sites;
u32 stp_perf_site_count;

/* Guards all that follows.  Its holder may wait for CPU hotplug, so hotplug must never take it. */
static DEFINE_MUTEX(lock);
static struct source *sources;
static struct perf_event **events;
static bool is_armed, is_started, is_paused;
static bool is_scaled; /* by a loader that asks for the times, as the profiler does */
static u32 competitors, counters, turn, interval_ms = 4;
static u64 wanted, settled_at; /* the second is 0 while nothing runs */

static struct cpumask changed_cpus, leaving_cpus;

static void take_turn(struct work_struct *work);
static void follow_cpus(struct work_struct *work);
static DECLARE_DELAYED_WORK(turn_work, take_turn);
static DECLARE_WORK(hotplug_work, follow_cpus);

/* Context: NMI for a hardware event; for a software one, wherever the kernel counts it. */
static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct stp_site *site = event->overflow_handler_context;
	s64 process = site->at.perf.process;
	const u64 args[STP_PERF_ARGUMENTS] = {
		[STP_PERF_SITE] = site - stp_perf_sites, [STP_PERF_PERIOD] = event->hw.last_period
	};

	if (unlikely(event->hw.interrupts == THROTTLED))
		atomic64_inc(&sources[site - stp_perf_sites].throttles);
	if (process == STP_PERF_EVERYWHERE ? stp_skip_if_idle(1)
					   : !stp_user_wants(current, process))
		return;
	stp_hit(site, site->handler, arch_are_real_registers(regs) ? regs : NULL, args, NULL);
}

/* Context, for the rest: process, unless noted. */

struct perf_event *stp_perf_create(const struct stp_site *site, int pmu, int cpu,
				   struct task_struct *task)
{
	s64 rate = site->at.perf.rate;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = site->at.perf.type,
		.config = site->at.perf.config,
		.sample_period = abs(rate),
		.freq = rate < 0,
		.disabled = !task,
		/* Or the kernel would have events take turns, and each would count too little. */
		.pinned = !is_scaled && site->at.perf.type != PERF_TYPE_SOFTWARE,
	};

	if (pmu && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE))
		attr.config |= (u64)pmu << PERF_PMU_TYPE_SHIFT;
	else if (pmu)
		attr.type = pmu;
	return perf_event_create_kernel_counter(&attr, cpu, task, on_overflow, (void *)site);
}

const char *stp_perf_refusal(const struct stp_site *site, int error)
{
	if (error == -ENOMEM)
		return "the kernel is out of memory";
	if (error == -ENOSPC)
		return "the processor has too few counters free; use fewer events in one run";
	if (error == -EBUSY)
		return "another program holds the processor's counters; stop it";
	if (error == -EACCES || error == -EPERM)
		return "the kernel's security policy forbids this event";
	switch (site->at.perf.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
	case PERF_TYPE_RAW:
		return "this processor has no such counter, and most virtual machines have none; "
		       "perf.sw.cpu_clock works everywhere";
	default:
		return "the kernel has no such event; see perf_event_open(2) for types and configs";
	}
}

/* A pinned event that finds no counter is switched off for good. */
static bool has_starved(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

s64 stp_perf_count(struct perf_event *event)
{
	u64 enabled, running, count = perf_event_read_value(event, &enabled, &running);

	return has_starved(event) ? -ENOSPC : count;
}

/* Ends the run if one has. */
static bool check_starving(struct source *source)
{
	const struct stp_site *site = &stp_perf_sites[source - sources];

	for (u32 cpu = 0; cpu < stp_cpu_limit && !source->has_starved; cpu++) {
		if (!source->of_cpu[cpu] || !has_starved(source->of_cpu[cpu]))
			continue;
		source->has_starved = true;
		stp_session_stop(STP_FAILED_BY_ERROR);
		stp_post(STP_MESSAGE_ERROR, 1, NULL, "%s cannot count on CPU %u: %s", site->point,
			 cpu, stp_perf_refusal(site, -ENOSPC));
	}
	return source->has_starved;
}

static void add_reading(struct reading *sum, struct perf_event *event)
{
	u64 enabled, running;

	sum->count += perf_event_read_value(event, &enabled, &running);
	sum->enabled += enabled;
	sum->running += running;
}

static struct reading read_source(const struct source *source)
{
	struct reading sum = source->retired;

	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++)
		if (source->of_cpu[cpu])
			add_reading(&sum, source->of_cpu[cpu]);
	return sum;
}

s64 stp_perf_total(const struct stp_site *site)
{
	struct source *source = &sources[site - stp_perf_sites];
	s64 count;

	mutex_lock(&lock);
	count = check_starving(source) ? -ENOSPC : read_source(source).count;
	mutex_unlock(&lock);
	return count;
}

static void release_cpu(u32 cpu)
{
	for (struct source *source = sources; source < sources + stp_perf_site_count; source++) {
		if (!source->of_cpu[cpu])
			continue;
		add_reading(&source->retired, source->of_cpu[cpu]);
		perf_event_release_kernel(source->of_cpu[cpu]);
		source->of_cpu[cpu] = NULL;
	}
}

/* The counters of a process belong to its threads: see counters.c. */
static bool is_on_cpus(u32 index)
{
	const struct stp_site *site = &stp_perf_sites[index];

	return !sources[index].is_omitted &&
	       (!site->at.perf.counter || site->at.perf.process == STP_PERF_EVERYWHERE);
}

static int attach_cpu(u32 cpu)
{
	for (u32 i = 0; i < stp_perf_site_count; i++) {
		const struct stp_site *site = &stp_perf_sites[i];
		struct perf_event *event;
		int error, pmu = is_on_cpus(i) ? stp_perf_pmu_of_cpu(site, cpu) : -1;

		if (pmu < 0)
			continue;
		error = is_armed ? 0 : stp_injected_fault("a performance event");
		if (error)
			return error;
		event = stp_perf_create(site, pmu, cpu, NULL);
		if (!IS_ERR(event)) {
			sources[i].of_cpu[cpu] = event;
			if (sources[i].is_on)
				perf_event_enable(event);
			check_starving(&sources[i]);
			continue;
		}
		error = PTR_ERR(event);
		if (cpumask_test_cpu(cpu, &leaving_cpus))
			return 0;
		if (!is_armed)
			return stp_attach_error(error, site, stp_perf_refusal(site, error));
		stp_notice("%s does not cover CPU %u: %s", site->point, cpu,
			   stp_perf_refusal(site, error));
	}
	return 0;
}

/* The kernel detaches a CPU's events for good when it goes offline. */
static void follow_cpus(struct work_struct *work)
{
	mutex_lock(&lock);
	for (u32 cpu = 0; is_armed && cpu < stp_cpu_limit; cpu++) {
		if (!cpumask_test_and_clear_cpu(cpu, &changed_cpus))
			continue;
		release_cpu(cpu);
		if (!cpumask_test_cpu(cpu, &leaving_cpus))
			attach_cpu(cpu);
	}
	mutex_unlock(&lock);
}

/* Context: atomic.  Making or releasing a software event takes the hotplug lock, so that has to be
 * done elsewhere. */
static void on_cpu_change(unsigned int cpu, bool is_online)
{
	assign_bit(cpu, cpumask_bits(&leaving_cpus), !is_online);
	if (!is_online)
		return;
	smp_mb__after_atomic(); /* pairs with the clearing of changed_cpus in follow_cpus() */
	cpumask_set_cpu(cpu, &changed_cpus);
	queue_work(system_highpri_wq, &hotplug_work);
}

static struct stp_cpu_watch cpus = { .changed = on_cpu_change };

static void switch_source(struct source *source, bool on)
{
	if (source->is_on == on)
		return;
	source->is_on = on;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		if (source->of_cpu[cpu] && on)
			perf_event_enable(source->of_cpu[cpu]);
		else if (source->of_cpu[cpu])
			perf_event_disable(source->of_cpu[cpu]);
	}
	check_starving(source);
}

static void settle_times(void)
{
	u64 now = stp_clock_ns(), passed = settled_at ? now - settled_at : 0;

	wanted += passed;
	for (u32 i = 0; i < stp_perf_site_count; i++)
		sources[i].given += sources[i].is_on ? passed : 0;
	settled_at = is_started && !is_paused ? now : 0;
}

/* Switches on the events that should run now.  The others go off first, to free their counters. */
static void apply(void)
{
	bool runs = is_started && !is_paused;

	settle_times();
	for (int on = 0; on < 2; on++) {
		u32 place = turn;

		for (u32 i = 0; i < stp_perf_site_count; i++) {
			bool has_turn = !sources[i].competes || place++ % competitors < counters;

			if ((runs && has_turn && !sources[i].is_omitted) == on)
				switch_source(&sources[i], on);
		}
	}
	if (runs && competitors > counters)
		queue_delayed_work(system_highpri_wq, &turn_work, msecs_to_jiffies(interval_ms));
}

static void take_turn(struct work_struct *work)
{
	mutex_lock(&lock);
	turn = (turn + 1) % competitors;
	apply();
	mutex_unlock(&lock);
}

static int choose(const struct stp_perf_request *request)
{
	if (is_armed)
		return -EBUSY;
	if (request->competing && !request->counters)
		return -EINVAL;
	is_scaled = true;
	competitors = 0;
	counters = min_t(u64, request->counters, STP_PERF_MASK_SITES);
	for (u32 i = 0; i < min_t(u32, stp_perf_site_count, STP_PERF_MASK_SITES); i++) {
		sources[i].is_omitted = request->omitted >> i & 1;
		sources[i].competes = (request->competing & ~request->omitted) >> i & 1;
		competitors += sources[i].competes;
	}
	return 0;
}

static int give_times(struct stp_perf_times __user *reply)
{
	settle_times();
	for (u32 i = 0; i < min_t(u32, stp_perf_site_count, STP_PERF_MASK_SITES); i++) {
		struct reading reading = read_source(&sources[i]);
		struct stp_perf_times times = { wanted, sources[i].given, reading.enabled,
						reading.running };

		if (copy_to_user(&reply[i], &times, sizeof(times)))
			return -EFAULT;
	}
	return 0;
}

static int obey(const struct stp_perf_request *request)
{
	switch (request->kind) {
	case STP_PERF_CHOOSE:
		return choose(request);
	case STP_PERF_INTERVAL:
		if (is_started && !is_paused)
			return -EBUSY;
		interval_ms = max(request->interval_ms, 1U);
		return 0;
	case STP_PERF_PAUSE:
	case STP_PERF_RESUME:
		is_paused = request->kind == STP_PERF_PAUSE;
		apply();
		return 0;
	case STP_PERF_TIMES:
		return give_times(u64_to_user_ptr(request->reply));
	default:
		return -EINVAL;
	}
}

static int receive_request(const void *data, u32 size)
{
	int error;

	if (size != sizeof(struct stp_perf_request))
		return -EINVAL;
	mutex_lock(&lock);
	error = obey(data);
	mutex_unlock(&lock);
	return error;
}

static int open_events(const struct stp_site *sites, u32 count)
{
	const char *purpose = "performance events";

	sources = stp_alloc((u64)count * sizeof(*sources), -1, purpose);
	events = stp_alloc((u64)count * stp_cpu_limit * sizeof(*events), -1, purpose);
	if (!sources || !events)
		return -ENOMEM;
	for (u32 i = 0; i < count; i++)
		sources[i].of_cpu = &events[(u64)i * stp_cpu_limit];
	stp_perf_sites = sites;
	stp_perf_site_count = count;
	return stp_perf_check_kinds();
}

static int arm_events(void)
{
	int error = stp_watch_cpus(&cpus);
	int cpu;

	if (error)
		return error;
	mutex_lock(&lock);
	for_each_online_cpu(cpu)
		error = error ?: attach_cpu(cpu);
	is_armed = !error;
	mutex_unlock(&lock);
	queue_work(system_highpri_wq, &hotplug_work);
	return error;
}

static void start_events(void)
{
	mutex_lock(&lock);
	is_started = true;
	apply();
	mutex_unlock(&lock);
}

static void disarm_events(void)
{
	stp_unwatch_cpus(&cpus);
	mutex_lock(&lock);
	is_armed = is_started = false;
	apply();
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++)
		release_cpu(cpu);
	mutex_unlock(&lock);
	cancel_delayed_work_sync(&turn_work);
	cancel_work_sync(&hotplug_work);
	for (u32 i = 0; i < stp_perf_site_count; i++)
		if (atomic64_read(&sources[i].throttles))
			stp_notice("the kernel held back %s for the rest of a tick %lld times, so "
				   "hits are missing; sample less often, or raise the sysctl "
				   "kernel.perf_event_max_sample_rate",
				   stp_perf_sites[i].point, atomic64_read(&sources[i].throttles));
}

static void close_events(void)
{
	stp_free(events);
	stp_free(sources);
}

STP_PART(perf) = {
	.name = "perf",
	.open = open_events,
	.arm = arm_events,
	.start = start_events,
	.disarm = disarm_events,
	.close = close_events,
	.receive = receive_request,
};
