/* The names and fields that LTTng gives to system calls, and to the scheduler's and the interrupts'
 * tracepoints. */
#include "translator/debuginfo/debuginfo.h"
#include "translator/expand/events.h"

#include <string.h>

/* clang-format off */
#define COMM(prefix, task) prefix "comm", "task_execname(" task ")"
#define TID(prefix, task) prefix "tid:s32", "task_tid(" task ")"
#define PRIO(prefix, task) prefix "prio:s32", task "->prio - 100"
#define TASK(prefix, task) COMM(prefix, task), TID(prefix, task), PRIO(prefix, task)
#define PROCESS(prefix, task) COMM(prefix, task), TID(prefix, task), \
	prefix "pid:s32", "task_pid(" task ")", prefix "ns_inum:u32", "_lttng_namespace(" task ")"
#define WAKING TASK("", "$p"), "target_cpu:s32", "task_cpu($p)"
#define DELAY COMM("", "$tsk"), TID("", "$tsk"), "delay:u64", "$delay"

static const struct {
	const char *tracepoint;
	const char *prefix;	/* of LTTng's name for it */
	const char *fields[17]; /* a label and a value each */
} tracepoints[] = {
	{ "sched_switch", "", { TASK("prev_", "$prev"),
		"prev_state:s64", "_lttng_state($preempt, $prev)", TASK("next_", "$next") } },
	{ "sched_waking", "", { WAKING } },
	{ "sched_wakeup", "", { WAKING } },
	{ "sched_wakeup_new", "", { WAKING } },
	{ "sched_migrate_task", "", { TASK("", "$p"),
		"orig_cpu:s32", "task_cpu($p)", "dest_cpu:s32", "$dest_cpu" } },
	{ "sched_process_free", "", { TASK("", "$p") } },
	{ "sched_process_exit", "", { TASK("", "$p") } },
	{ "sched_wait_task", "", { TASK("", "$p") } },
	{ "sched_process_wait", "", { "comm", "execname()",
		"tid:s32", "$pid ? $pid->numbers[0]->nr : 0", "prio:s32", "task_prio(task_current())" } },
	{ "sched_process_fork", "", { PROCESS("parent_", "$parent"), PROCESS("child_", "$child") } },
	{ "sched_process_exec", "", { "filename", "kernel_string($bprm->filename)", TID("", "$p"),
		"old_tid:s32", "$old_pid" } },
	{ "sched_stat_wait", "", { DELAY } },
	{ "sched_stat_sleep", "", { DELAY } },
	{ "sched_stat_iowait", "", { DELAY } },
	{ "sched_stat_blocked", "", { DELAY } },
	{ "sched_stat_runtime", "", { COMM("", "$tsk"), TID("", "$tsk"), "runtime:u64", "$runtime",
		"vruntime:u64", "$tsk->se->vruntime" } },
	{ "sched_pi_setprio", "", { COMM("", "$tsk"), TID("", "$tsk"), PRIO("old", "$tsk"),
		"newprio:s32", "($pi_task ? $pi_task->prio : $tsk->normal_prio) - 100" } },
	{ "irq_handler_entry", "", { "irq:s32", "$irq", "name", "kernel_string($action->name, \"\")" } },
	{ "irq_handler_exit", "", { "irq:s32", "$irq", "ret:s32", "$ret" } },
	{ "softirq_entry", "irq_", { "vec:u32", "$vec_nr" } },
	{ "softirq_exit", "irq_", { "vec:u32", "$vec_nr" } },
	{ "softirq_raise", "irq_", { "vec:u32", "$vec_nr" } },
};
/* clang-format on */

static const struct call {
	const char *name;
	const char *spelling; /* LTTng's, if it differs */
	const char *result;   /* a parameter that LTTng shows at the exit, and not at the entry */
} calls[] = {
	{ "read", NULL, "buf" },
	{ "pread64", NULL, "buf" },
	{ "readlink", NULL, "buf" },
	{ "readlinkat", NULL, "buf" },
	{ "getcwd", NULL, "buf" },
	{ "getdents", NULL, "dirent" },
	{ "getdents64", NULL, "dirent" },
	{ "recvfrom", NULL, "ubuf" },
	{ "newfstatat", NULL, "statbuf" },
	{ "stat", "newstat", "statbuf" },
	{ "lstat", "newlstat", "statbuf" },
	{ "fstat", "newfstat", "statbuf" },
	{ "uname", "newuname", "name" },
	{ "sendfile", "sendfile64", NULL },
	{ "umount2", "umount", NULL },
};

static bool as_tracepoint(struct unit *u, const char *name, struct event_parts *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (!same_text(tracepoints[i].tracepoint, name))
			continue;
		event->name = arena_printf(u->arena, "%s%s", tracepoints[i].prefix, name);
		for (const char *const *field = tracepoints[i].fields; *field; field += 2)
			event_add_text(u, event, field[0], field[1]);
		return true;
	}
	return false;
}

static struct call call_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (same_text(calls[i].name, name))
			return calls[i];
	return (struct call){ .name = name };
}

static void add_parameter(struct unit *u, const struct site *site, struct event_parts *event,
			  const char *name)
{
	struct expr *text = site->provider->read_variable(
		u, site, arena_printf(u->arena, "@text:%s", name), (struct span){ 0 });

	if (text)
		vec_push(u->arena, &event->fields, ((struct event_field){ name, NULL, text }));
	else
		event_add_text(u, event, name, arena_printf(u->arena, "$%s", name));
}

static bool as_syscall(struct unit *u, const struct site *site, struct event_parts *event)
{
	const struct expr *name =
		site->provider->read_variable(u, site, "syscall_name", (struct span){ 0 });
	bool is_exit = site->flags & STP_SITE_RETURN;
	text_list parameters = { 0 };

	if (!name || name->kind != EXPR_STRING)
		return false;
	struct call call = call_named(name->text);

	event->name = arena_printf(u->arena, "syscall_%s_%s", is_exit ? "exit" : "entry",
				   call.spelling ? call.spelling : call.name);
	if (is_exit)
		event_add_text(u, event, "ret:s64", "$return");
	site->provider->list_variables(u, site, &parameters);
	vec_each(parameter, &parameters) {
		if (is_exit && same_text(parameter, call.result))
			event_add_text(u, event, arena_printf(u->arena, "%s:x64", parameter),
				       arena_printf(u->arena, "$%s", parameter));
		else if (!is_exit && !same_text(parameter, call.result))
			add_parameter(u, site, event, parameter);
	}
	return true;
}

bool event_as_lttng(struct unit *u, const struct site *site, struct event_parts *event)
{
	if (site->code && site->code->kind == DBG_SITE_TRACEPOINT)
		return as_tracepoint(u, site->code->name, event);
	return (site->flags & STP_SITE_SYSCALL) && site->provider->read_variable &&
	       as_syscall(u, site, event);
}
