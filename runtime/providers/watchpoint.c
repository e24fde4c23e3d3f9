/* kernel.data(): a debug register on every CPU.
 *
 * Some processors trap before the access, and the kernel then steps over it.  An interrupt that
 * comes first uses up that step, and the access traps again.  So there a trap is only noted, and
 * the hit comes when a step ends at the next instruction.  A program's step outlasts interrupts. */
#include <linux/cpuhotplug.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "core/hit.h"
#include "cpu/code.h"
#include "providers/attach.h"
#include "providers/stepping.h"
#include "providers/watching.h"
#include "stp_probes.h"

static const struct stp_site *watched;
static u32 watched_count;
static struct perf_event **events; /* watched_count for each CPU */
static perf_overflow_handler_t perfs_handler;
static int hotplug_state;
static bool armed;

/* Context, down to end_step(): the debug exception, which is as an NMI. */
static void report_access(const struct stp_site *site, struct pt_regs *regs)
{
	if (stp_skip_if_idle(1))
		return;
	stp_count_trap(1);
	stp_hit(site, site->handler, regs, NULL, NULL);
	stp_count_trap(-1);
}

static void on_access(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	report_access(event->overflow_handler_context, regs);
}

#if ARCH_WATCHPOINTS_NEED_A_STEP && defined(STP_USES_FTRACE)

static DEFINE_PER_CPU(struct stp_stepping, stepping);

/* The kernel steps only for an event that has perf's own handler, so this listens at its entry. */
static int overhear(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct perf_event **own = &events[smp_processor_id() * watched_count];
	struct pt_regs *trapped = (void *)regs_get_kernel_argument(regs, 2);

	for (u32 i = 0; i < watched_count; i++) {
		if ((unsigned long)own[i] != regs_get_kernel_argument(regs, 0))
			continue;
		if (user_mode(trapped))
			report_access(&watched[i], trapped);
		else
			stp_begin_step(this_cpu_ptr(&stepping), i, instruction_pointer(trapped));
	}
	return 0;
}

static void end_step(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		     stp_ftrace_regs *saved)
{
	struct arch_ftrace_room room;
	struct pt_regs *regs =
		(void *)regs_get_kernel_argument(arch_ftrace_registers(&room, saved, ip), 0);

	/* Only a program's step, which is none of ours, can end where it may be preempted. */
	for (u32 i = 0; i < watched_count && !user_mode(regs); i++)
		if (stp_end_step(this_cpu_ptr(&stepping), i, instruction_pointer(regs)))
			report_access(&watched[i], regs);
}

static struct kprobe listener = { .pre_handler = overhear };
static struct ftrace_ops stepper = {
	.func = end_step,
	.flags = FTRACE_OPS_FL_PERMANENT | STP_FTRACE_UNGUARDED | STP_FTRACE_ARGUMENTS,
};
static bool listens, steps;

static int follow_steps(void)
{
	unsigned long ender = stp_module.addresses[watched->at.watchpoint.step_ender_address];
	int error = ftrace_set_filter_ip(&stepper, arch_ftrace_site(ender) ?: ender, 0, 1)
			    ?: register_ftrace_function(&stepper);

	steps = !error;
	if (error)
		return stp_attach_error(error, watched, "it takes ftrace, which refused it");
	listener.addr = (void *)perfs_handler;
	error = register_kprobe(&listener);
	listens = !error;
	return error ? stp_attach_error(error, watched, "it takes a kprobe, which was refused") : 0;
}

static void leave_steps(void)
{
	if (listens) {
		stp_remove_kprobes(&(struct kprobe *){ &listener }, 1);
		stp_count_skipped(STP_SKIP_MISSED, listener.nmissed);
	}
	if (steps && unregister_ftrace_function(&stepper))
		stp_cannot_detach();
	else
		ftrace_free_filter(&stepper);
	listens = steps = false;
}

#else

static int follow_steps(void)
{
	return ARCH_WATCHPOINTS_NEED_A_STEP
		       ? stp_attach_error(-EOPNOTSUPP, watched, "this kernel's ftrace is too old")
		       : 0;
}

static void leave_steps(void)
{
}

#endif

static struct perf_event *watch(const struct stp_site *site, unsigned int cpu)
{
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_addr = site->at.watchpoint.address;
	if (!site->at.watchpoint.is_absolute)
		attr.bp_addr = stp_module.addresses[attr.bp_addr];
	attr.bp_len = site->at.watchpoint.length;
	attr.bp_type = site->at.watchpoint.reads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
	return perf_event_create_kernel_counter(
		&attr, cpu, NULL, ARCH_WATCHPOINTS_NEED_A_STEP ? NULL : on_access, (void *)site);
}

static const char *why_refused(int error)
{
	if (error == -ENOSPC)
		return "no debug register is free; watch fewer places, or stop a debugger";
	return "the processor cannot watch it; the address must be a multiple of the length";
}

/* Context, for these two: the hotplug thread of `cpu`. */
static int on_cpu_offline(unsigned int cpu)
{
	struct perf_event **own = &events[cpu * watched_count];

	for (u32 i = 0; i < watched_count; i++) {
		if (own[i])
			perf_event_release_kernel(own[i]);
		own[i] = NULL;
	}
	return 0;
}

static int on_cpu_online(unsigned int cpu)
{
	for (u32 i = 0; i < watched_count; i++) {
		struct perf_event *event = watch(&watched[i], cpu);

		if (!IS_ERR(event)) {
			events[cpu * watched_count + i] = event;
			perfs_handler = event->overflow_handler;
		} else if (armed) {
			/* An error would keep the CPU from coming online. */
			stp_notice("%s does not watch CPU %u: %s", watched[i].point, cpu,
				   why_refused(PTR_ERR(event)));
		} else {
			on_cpu_offline(cpu);
			return stp_attach_error(PTR_ERR(event), &watched[i],
						why_refused(PTR_ERR(event)));
		}
	}
	return 0;
}

static int open_watchpoints(const struct stp_site *sites, u32 count)
{
	watched = sites;
	watched_count = count;
	events = stp_alloc((u64)count * stp_cpu_limit * sizeof(*events), -1, "watchpoints");
	return events ? 0 : -ENOMEM;
}

static int arm_watchpoints(void)
{
	hotplug_state = stp_injected_fault("watchpoints")
				?: cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "spile/watchpoint:online",
						     on_cpu_online, on_cpu_offline);
	if (hotplug_state < 0)
		return stp_attach_error(hotplug_state, watched, "the kernel refused it");
	armed = true;
	return follow_steps();
}

static void disarm_watchpoints(void)
{
	if (armed)
		cpuhp_remove_state(hotplug_state);
	leave_steps();
	armed = false;
}

static void close_watchpoints(void)
{
	stp_free(events);
}

STP_PART(watchpoint) = {
	.name = "watchpoint",
	.open = open_watchpoints,
	.arm = arm_watchpoints,
	.disarm = disarm_watchpoints,
	.close = close_watchpoints,
};
