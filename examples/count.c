/* Counts reads, writes and forks, in a module written by hand on the runtime's C interface.
 *
 *   stap count.c -c 'ls /'
 */
#include "runtime.h"

#include "counter.c"
#include "probes.c"

MODULE_DESCRIPTION("Counts reads, writes and forks");

static Counter reads, writes, forks;

static int on_read(struct kprobe *probe, struct pt_regs *regs)
{
	_stp_counter_add(reads, 1);
	return 0;
}

static int on_write(struct kprobe *probe, struct pt_regs *regs)
{
	_stp_counter_add(writes, 1);
	return 0;
}

static int on_fork(struct kprobe *probe, struct pt_regs *regs)
{
	_stp_counter_add(forks, 1);
	return 0;
}

static struct kprobe probes[] = {
	{ .symbol_name = "sys_read", .pre_handler = on_read },
	{ .symbol_name = "sys_write", .pre_handler = on_write },
	{ .symbol_name = "wake_up_new_task", .pre_handler = on_fork },
};

int probe_start(void)
{
	reads = _stp_counter_init();
	writes = _stp_counter_init();
	forks = _stp_counter_init();
	return _stp_register_kprobes(probes, ARRAY_SIZE(probes));
}

void probe_exit(void)
{
	int cpu;

	for_each_online_cpu(cpu)
		_stp_printf("cpu %d: %lld reads, %lld writes\n", cpu,
			    _stp_counter_get_cpu(reads, cpu, 0),
			    _stp_counter_get_cpu(writes, cpu, 0));
	_stp_printf("forks: %lld\n", _stp_counter_get(forks, 0));
}
