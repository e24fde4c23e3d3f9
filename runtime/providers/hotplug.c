#include <linux/cpu.h>

#include "providers/hotplug.h"

static void after_step(void *data, unsigned int cpu, int state, int step, int result)
{
	const struct stp_cpu_watch *watch = container_of(data, struct stp_cpu_watch, listener);

	if (step == CPUHP_AP_ACTIVE && cpu == raw_smp_processor_id())
		watch->changed(cpu, cpu_active(cpu));
}

int stp_watch_cpus(struct stp_cpu_watch *watch)
{
	int error;

	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU))
		return 0;
	watch->listener = (struct stp_listener){ .name = "cpuhp_exit", .callback = after_step };
	error = stp_listen(&watch->listener, "probes on every CPU");
	cpus_read_lock();
	cpus_read_unlock();
	return error;
}

void stp_unwatch_cpus(struct stp_cpu_watch *watch)
{
	if (stp_unlisten(&watch->listener))
		stp_trace_wait();
}
