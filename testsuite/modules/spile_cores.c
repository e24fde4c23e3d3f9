/* A hybrid processor for perf, where emulation has no counters at all.  CPU 0 is a cpu_core and the
 * others are each a cpu_atom, with two counters.  Writing N to
 * /sys/module/spile_cores/parameters/count adds N to whatever is counting on that CPU. */
#include <linux/module.h>
#include <linux/perf_event.h>

#ifndef PERF_PMU_CAP_EXTENDED_HW_TYPE
#define PERF_PMU_CAP_EXTENDED_HW_TYPE 0
#endif
#include <linux/version.h>

#define COUNTERS 2

static struct pmu core, atom;
static DEFINE_PER_CPU(struct perf_event *[COUNTERS], counters);

static bool lacks_cpu(struct pmu *pmu, int cpu)
{
	return pmu != (cpu ? &atom : &core);
}

static __maybe_unused int suits_this_cpu(struct perf_event *event)
{
	return !lacks_cpu(event->pmu, smp_processor_id());
}

static int init_event(struct perf_event *event)
{
	u32 type = event->attr.type;

	if (type != event->pmu->type && type != PERF_TYPE_HARDWARE)
		return -ENOENT;
	return event->cpu >= 0 && lacks_cpu(event->pmu, event->cpu) ? -ENOENT : 0;
}

static int replace(struct perf_event *old, struct perf_event *new)
{
	for (int i = 0; i < COUNTERS; i++) {
		if (this_cpu_read(counters[i]) == old) {
			this_cpu_write(counters[i], new);
			return 0;
		}
	}
	return -EAGAIN;
}

static int add_event(struct perf_event *event, int flags)
{
	return replace(NULL, event);
}

static void delete_event(struct perf_event *event, int flags)
{
	replace(event, NULL);
}

static void switch_event(struct perf_event *event, int flags)
{
}

static void read_event(struct perf_event *event)
{
}

static int count(const char *text, const struct kernel_param *parameter)
{
	long number;
	int error = kstrtol(text, 0, &number);

	local_irq_disable();
	for (int i = 0; !error && i < COUNTERS; i++)
		if (this_cpu_read(counters[i]))
			local64_add(number, &this_cpu_read(counters[i])->count);
	local_irq_enable();
	return error;
}

static const struct kernel_param_ops count_ops = { .set = count };
module_param_cb(count, &count_ops, NULL, 0200);

static int __init start(void)
{
	int error;

	core = atom = (struct pmu){
		.module = THIS_MODULE,
		.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE,
		.task_ctx_nr = perf_sw_context,
		.event_init = init_event,
		.add = add_event,
		.del = delete_event,
		.start = switch_event,
		.stop = switch_event,
		.read = read_event,
	};
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
	core.filter_match = atom.filter_match = suits_this_cpu;
#else
	core.filter = atom.filter = lacks_cpu;
#endif
	error = perf_pmu_register(&core, "cpu_core", PERF_TYPE_RAW);
	if (error)
		return error;
	error = perf_pmu_register(&atom, "cpu_atom", -1);
	if (error)
		perf_pmu_unregister(&core);
	return error;
}

static void __exit stop(void)
{
	perf_pmu_unregister(&atom);
	perf_pmu_unregister(&core);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Two kinds of performance counter for spile's tests");
MODULE_LICENSE("GPL");
