/* Where a probe would hurt the kernel. */
#include "translator/providers/kernel/kernel.h"

#include <fnmatch.h>
#include <string.h>

struct rule {
	const char *reason;
	const char *const *globs;
};

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct rule anywhere[] = {
	{ "probes themselves run through it",
	  GLOBS("*kprobe*_handler", "kprobe_busy_*", "kprobes_inc_nmissed_count", "get_kprobe",
		"opt_pre_handler", "optimized_callback", "aggr_p*_handler", "pre_handler_kretprobe",
		"rethook_*", "arch_rethook_*", "objpool_*", "ftrace_ops_*", "arch_ftrace_ops_*",
		"ftrace_*caller*", "ftrace_stub*", "__fentry__", "ftrace_location*", "lookup_rec",
		"text_poke*", "__text_poke", "smp_text_poke*", "poke_int3_handler", "do_sync_core",
		"rcu_is_watching", "rcu_read_lock*_held*", "rcu_lockdep_current_cpu_online",
		"preempt_count_add", "preempt_count_sub", "preempt_schedule*notrace*",
		"debug_smp_processor_id", "__this_cpu_preempt_check", "trace_hardirqs_*",
		"trace_preempt_*", "lockdep_*", "__sanitizer_cov_*", "__asan_*", "kasan_check_*",
		"__stack_chk_fail") },
	{ "it handles the traps that probes raise",
	  GLOBS("asm_*", "exc_int3", "exc_debug*", "exc_nmi", "exc_double_fault",
		"exc_machine_check", "do_int3*", "default_do_nmi", "nmi_handle", "notify_die",
		"notify_debug", "hw_breakpoint_handler", "hw_breakpoint_exceptions_notify",
		"notifier_call_chain", "atomic_notifier_call_chain", "fixup_bad_iret", "sync_regs",
		"irqentry_*", "ct_nmi_*", "ct_irq_*") },
	{ "it is a stub or a thunk, not a function",
	  GLOBS("__x86_indirect_*", "__x86_return_*", "*_return_thunk", "srso_*", "retbleed_*",
		"__SCT__*", "__pfx_*", "__cfi_*", "*_thunk", "ret_from_fork_asm",
		"__ftrace_invalid_address__*") },
	{ "it runs while the CPU is only half set up",
	  GLOBS("__switch_to", "__switch_to_asm", "start_secondary", "secondary_startup_*",
		"startup_*", "cpu_init", "cpu_init_exception_handling", "cr4_init", "verify_cpu",
		"load_percpu_segment", "load_direct_gdt", "switch_to_new_gdt", "load_current_idt",
		"switch_gdt_and_percpu_base", "native_load_*", "native_write_cr*", "native_irq_*",
		"native_save_fl", "restore_processor_state", "__restore_processor_state",
		"do_suspend_lowlevel", "swsusp_arch_*", "relocate_kernel", "machine_kexec") },
};

static const struct rule at_returns[] = {
	{ "it never returns",
	  GLOBS("do_exit", "do_group_exit", "do_task_dead", "make_task_dead", "kthread_exit",
		"kthread_do_exit", "kthread_complete_and_exit", "__module_put_and_kthread_exit",
		"__*_sys_exit", "__*_sys_exit_group", "panic", "nmi_panic", "cpu_startup_entry",
		"*play_dead", "arch_cpu_idle_dead", "stop_this_cpu", "rewind_stack_and_make_dead",
		"kthread") },
};

/* The linker's marks around code that the kernel's own blocklist holds. */
static const char *const guarded_ranges[][2] = {
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ "__cpuidle_text_start", "__cpuidle_text_end" },
	{ "__static_call_text_start", "__static_call_text_end" },
};

static const char *find_rule(const struct rule *rules, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		for (const char *const *glob = rules[i].globs; *glob; glob++)
			if ((**glob == '*' || **glob == *name) && !fnmatch(*glob, name, 0))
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
		reason = find_rule(anywhere, ARRAY_SIZE(anywhere), function);
		if (!reason && at_return)
			reason = find_rule(at_returns, ARRAY_SIZE(at_returns), function);
	}
	if (!reason && at_return && (code->flags & DBG_NO_RETURN))
		reason = "it never returns";
	if (!reason && kernel_forbids(u, code, function))
		reason = "it is on the kernel's own blocklist";
	return reason;
}
