/* Uses all of the public C interface, in its oldest spelling.  The parameter `mode` picks what. */
#define STP_NETLINK_ONLY
#include "runtime.h"

#include "counter.c"
#include "probes.c"

static char *mode = "count";
module_param(mode, charp, 0);

static Counter reads, opens;

static bool is_mode(const char *name)
{
	return strcmp(mode, name) == 0;
}

static bool in_workload(void)
{
	return strcmp(current->comm, "reads") == 0;
}

static int on_read(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *call = (struct pt_regs *)regs_get_kernel_argument(regs, 0);

	if (!in_workload() || regs_get_kernel_argument(call, 2) != 1)
		return 0;
	_stp_counter_add(reads, 1);
	if (is_mode("print"))
		_stp_printf("read by %s\n", _stp_pid() == _stp_target ? "the target" : "another");
	if (is_mode("error"))
		_stp_error("read number %lld", _stp_counter_get(reads, 0));
	if (is_mode("exit") && _stp_counter_get(reads, 0) == 3)
		_stp_exit();
	return 0;
}

static int on_open(struct kprobe *probe, struct pt_regs *regs)
{
	_stp_counter_add(opens, in_workload());
	return 0;
}

static struct kprobe probes[] = {
	{ .addr = "sys_read", .pre_handler = on_read },
	{ .addr = "sys_open", .pre_handler = on_open },
};

int probe_start(void)
{
	if (is_mode("missing"))
		probes[1].addr = "no_such_function";
	if (is_mode("last"))
		probes[1].addr = "veth:cleanup_module";
	reads = _stp_counter_init();
	opens = _stp_counter_init();
	return _stp_register_kprobes(probes, ARRAY_SIZE(probes));
}

void probe_exit(void)
{
	int cpu;

	pr_info("interface: probe_exit in mode %s\n", mode);
	_stp_unregister_kprobes(probes, ARRAY_SIZE(probes));
	if (is_mode("lines")) {
		for (int i = 1; i <= 100000; i++)
			_stp_printf("%d\n", i);
		return;
	}
	if (is_mode("count")) {
		for_each_cpu(cpu)
			_stp_printf("cpu %d: %lld\n", cpu, _stp_counter_get_cpu(reads, cpu, 0));
		_stp_print(_stp_counter_get(opens, 0) >= 2 ? "saw opens\n" : "saw no opens\n");
	}
	_stp_printf("reads: %lld", _stp_counter_get(reads, 1));
	_stp_print_flush();
	_stp_printf(", then %lld\n", _stp_counter_get(reads, 0));
	_stp_counter_free(reads);
}
