/* Where a probe would hurt the kernel. */
#include "translator/providers/kernel/kernel.h"

#include <fnmatch.h>
#include <string.h>

/* In a kernel for any processor.  Each struct cpu adds its own. */
static const struct {
	const char *reason;
	const char *const *globs;
} rules[HAZARDS] = {
	[HAZARD_RUNS_PROBES] = { "probes themselves run through it",
				 GLOBS("*kprobe*_handler", "kprobe_busy_*",
				       "kprobes_inc_nmissed_count", "get_kprobe", "opt_pre_handler",
				       "aggr_p*_handler", "pre_handler_kretprobe", "rethook_*",
				       "arch_rethook_*", "objpool_*", "ftrace_ops_*",
				       "arch_ftrace_ops_*", "ftrace_*caller*", "ftrace_stub*",
				       "ftrace_location*", "lookup_rec", "rcu_is_watching",
				       "rcu_read_lock*_held*", "rcu_lockdep_current_cpu_online",
				       "preempt_count_add", "preempt_count_sub",
				       "preempt_schedule*notrace*", "debug_smp_processor_id",
				       "__this_cpu_preempt_check", "trace_hardirqs_*",
				       "trace_preempt_*", "lockdep_*", "__sanitizer_cov_*",
				       "__asan_*", "kasan_check_*", "__stack_chk_fail") },
	[HAZARD_HANDLES_TRAPS] = { "it handles the traps that probes raise",
				   GLOBS("notify_die", "hw_breakpoint_handler",
					 "hw_breakpoint_exceptions_notify", "notifier_call_chain",
					 "atomic_notifier_call_chain", "irqentry_*", "ct_nmi_*",
					 "ct_irq_*") },
	[HAZARD_STUB] = { "it is a stub or a thunk, not a function",
			  GLOBS("__SCT__*", "__pfx_*", "__cfi_*", "*_thunk",
				"__ftrace_invalid_address__*") },
	[HAZARD_HALF_SET_UP] = { "it runs while the CPU is only half set up",
				 GLOBS("__switch_to", "restore_processor_state", "swsusp_arch_*",
				       "machine_kexec") },
	[HAZARD_NO_RETURN] = { "it never returns",
			       GLOBS("do_exit", "do_group_exit", "do_task_dead", "make_task_dead",
				     "kthread_exit", "kthread_do_exit", "kthread_complete_and_exit",
				     "__module_put_and_kthread_exit", "__*_sys_exit",
				     "__*_sys_exit_group", "panic", "nmi_panic",
				     "cpu_startup_entry", "arch_cpu_idle_dead", "kthread") },
};

/* The linker's marks around code that the kernel's own blocklist holds. */
static const char *const guarded_ranges[][2] = {
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ "__cpuidle_text_start", "__cpuidle_text_end" },
	{ "__static_call_text_start", "__static_call_text_end" },
};

static bool any_matches(const char *const *globs, const char *name)
{
	for (const char *const *glob = globs; *glob; glob++)
		if ((**glob == '*' || **glob == *name) && !fnmatch(*glob, name, 0))
			return true;
	return false;
}

static const char *find_rule(const struct cpu *cpu, const char *name, bool at_return)
{
	for (enum hazard i = 0; i < HAZARDS; i++)
		if ((at_return || i != HAZARD_NO_RETURN) &&
		    (any_matches(rules[i].globs, name) || any_matches(cpu->hazards[i], name)))
			return rules[i].reason;
	return NULL;
}

static bool kernel_forbids(struct unit *u, const struct dbg_site *code, const char *function)
{
	struct dbg_symbol start, end;

	if (code->flags & DBG_NO_PROBE)
		return true;
	/* NOKPROBE_SYMBOL() leaves this behind. */
	if (dbg_find_symbol(code->object, arena_printf(u->arena, "_kbl_addr_%s", function), &start))
		return true;
	for (size_t i = 0; code->object->kind == DBG_KERNEL && i < ARRAY_SIZE(guarded_ranges); i++)
		if (dbg_find_symbol(code->object, guarded_ranges[i][0], &start) &&
		    dbg_find_symbol(code->object, guarded_ranges[i][1], &end) &&
		    code->offset >= start.offset && code->offset < end.offset)
			return true;
	return false;
}

const char *why_blocked(struct unit *u, const struct dbg_site *code, bool at_return)
{
	/* An inlined copy is as safe as the function that holds it. */
	const char *symbol = code->symbol ? code->symbol : code->name;
	const char *function = arena_strndup(u->arena, symbol, strcspn(symbol, "."));
	const char *reason = NULL;

	if (code->object->kind == DBG_KERNEL) {
		if (code->flags & DBG_INIT_TEXT)
			return "it runs only at boot, and its code is then freed";
		reason = find_rule(kernel_cpu(u->kernel), function, at_return);
	}
	if (!reason && at_return && (code->flags & DBG_NO_RETURN))
		reason = "it never returns";
	if (!reason && kernel_forbids(u, code, function))
		reason = "it is on the kernel's own blocklist";
	return reason;
}
