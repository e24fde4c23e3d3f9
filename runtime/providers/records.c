/* The perf events that have the kernel fill in the records of tracepoints: see tapsets/records.stp.
 * They only count.  This part is armed before the tracepoints' own. */
#include <linux/cpuhotplug.h>
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "compat/interrupts.h"
#include "providers/attach.h"
#include "stp_operations.h"

struct kept {
	const struct stp_site *site;
	int type;
	struct perf_event **events; /* for each CPU */
};

static struct kept *all;
static u32 kept_count;
static int hotplug_state;
static DEFINE_PER_CPU(bool, is_kept);

STP_OPERATION(s64, stp_record_level, struct stp_context *c)
{
	if (!raw_cpu_read(is_kept))
		return -1;
	return in_nmi() ? 3 : in_hardirq() ? 2 : !!in_serving_softirq();
}

/* Context, for these two: the hotplug thread of `cpu`. */
static int drop_events(unsigned int cpu)
{
	per_cpu(is_kept, cpu) = false;
	for (struct kept *kept = all; kept < all + kept_count; kept++) {
		if (kept->events[cpu])
			perf_event_release_kernel(kept->events[cpu]);
		kept->events[cpu] = NULL;
	}
	return 0;
}

static int make_events(unsigned int cpu)
{
	for (struct kept *kept = all; kept < all + kept_count; kept++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
						.size = sizeof(attr),
						.config = kept->type };
		struct perf_event *event =
			perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

		if (IS_ERR(event)) {
			drop_events(cpu);
			/* An error would keep a CPU from coming online.  Its hits are counted as
			 * skipped. */
			return hotplug_state ? 0
					     : stp_attach_error(PTR_ERR(event), kept->site,
								"perf refused to make its record");
		}
		kept->events[cpu] = event;
	}
	per_cpu(is_kept, cpu) = true;
	return 0;
}

static int keep(const struct stp_site *site)
{
	const struct stp_at_tracepoint *at = &site->at.tracepoint;
	struct trace_event_file *file = trace_get_event_file(NULL, at->record_system, at->name);
	struct kept *kept = &all[kept_count];

	if (IS_ERR(file))
		return stp_attach_error(
			PTR_ERR(file), site,
			"the kernel has no record for it; load its module before the script");
	*kept = (struct kept){ site, file->event_call->event.type };
	trace_put_event_file(file);
	kept->events = stp_alloc(stp_cpu_limit * sizeof(*kept->events), -1, "tracepoints' records");
	kept_count += !!kept->events;
	return kept->events ? 0 : -ENOMEM;
}

static int open_records(const struct stp_site *none, u32 count)
{
	const struct stp_use *end = stp_module.uses + stp_module.use_count, *use;
	int error = 0;

	for (use = stp_module.uses; use < end; use++)
		count += use->count;
	all = stp_alloc(count * sizeof(*all), -1, "tracepoints' records");
	for (use = stp_module.uses; all && use < end; use++)
		for (const struct stp_site *site = use->sites;
		     !error && site < use->sites + use->count; site++)
			if (site->at.kind == STP_AT_TRACEPOINT && site->at.tracepoint.record_system)
				error = keep(site);
	return all ? error : -ENOMEM;
}

static int arm_records(void)
{
	int state = stp_injected_fault("records")
			    ?: cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "spile/records:online",
						 make_events, drop_events);

	hotplug_state = max(state, 0);
	return state < 0
		       ? stp_start_error(state, "cannot keep tracepoints' records: error %d", state)
		       : 0;
}

static void disarm_records(void)
{
	if (hotplug_state)
		cpuhp_remove_state(hotplug_state);
}

static void close_records(void)
{
	while (kept_count)
		stp_free(all[--kept_count].events);
	stp_free(all);
}

STP_PART(records) = {
	.name = "records",
	.open = open_records,
	.arm = arm_records,
	.disarm = disarm_records,
	.close = close_records,
};
