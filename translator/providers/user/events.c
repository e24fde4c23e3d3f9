/* process.begin, .end, .thread.begin, .thread.end and .syscall. */
#include "translator/providers/user/user.h"

#include <string.h>

/* Here a bare `process` is every process, and a pid needs no file. */
static target_list point_processes(struct resolution *r)
{
	int64_t pid = point_number(r->point, "process", 0);
	target_list targets = { 0 };

	if (point_string(r->point, "process", NULL) || pid < 0 || pid > INT32_MAX)
		targets = point_programs(r);
	else
		vec_push(r->unit->arena, &targets, (struct user_target){ .pid = pid });
	for (uint32_t i = 0; i < targets.count; i++)
		targets.items[i].program = targets.items[i].object;
	return targets;
}

static void resolve_event(struct resolution *r)
{
	bool is_thread = point_find(r->point, "thread");
	bool is_begin = point_find(r->point, "begin");
	target_list targets =
		kernel_has(r, "CONFIG_KPROBES") ? point_processes(r) : (target_list){ 0 };

	vec_each(target, &targets) {
		struct site *site = resolution_add(r);

		site->point = arena_printf(r->unit->arena, "%s%s.%s", target_label(r, &target),
					   is_thread ? ".thread" : "", is_begin ? "begin" : "end");
		site->at.process.process = target_processes(r->unit, &target);
		if (is_thread)
			site->at.process.event = is_begin ? STP_THREAD_BEGIN : STP_THREAD_END;
		else
			site->at.process.event = is_begin ? STP_PROCESS_BEGIN : STP_PROCESS_END;
	}
}

const struct provider process_event_provider = {
	.patterns = (const char *const[]){ PROCESS_PATTERNS("[.thread].begin"),
					   PROCESS_PATTERNS("[.thread].end"), NULL },
	.kind = STP_AT_PROCESS,
	.phase = PHASE_HOT,
	.resolve = resolve_event,
};

/* One site on the system call dispatcher, behind a test of the process. */
static void resolve_syscall(struct resolution *r)
{
	struct unit *u = r->unit;
	struct span span = r->point->span;
	target_list targets = point_processes(r);

	vec_each(target, &targets) {
		struct expr *wanted = unit_call_runtime(
			u, span, RUNTIME_user_wants_current,
			expr_number(u->arena, span, target_processes(u, &target)), NULL);

		r->filter = r->filter ? expr_binary(u->arena, OP_OR, r->filter, wanted) : wanted;
	}
	if (!targets.count)
		return;
	struct site *site = resolution_add(r);

	site->flags = STP_SITE_SYSCALL |
		      (point_find(r->point, "return") ? STP_SITE_RETURN : STP_SITE_ENTRY);
	site->at.syscall.row = STP_SYSCALL_ANY;
}

static const char *const variables[] = {
	"arg1",
	"arg2",
	"arg3",
	"arg4",
	"arg5",
	"arg6",
	[STP_SYSCALL_NUMBER] = "syscall",
	[STP_SYSCALL_RESULT] = "return",
};

static size_t variable_count(const struct site *site)
{
	return site->flags & STP_SITE_RETURN ? STP_SYSCALL_RESULT + 1 : STP_SYSCALL_RESULT;
}

static void list_variables(struct unit *u, const struct site *site, text_list *names)
{
	for (size_t i = 0; i < variable_count(site); i++)
		vec_push(u->arena, names, variables[i]);
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	for (size_t i = 0; i < variable_count(site); i++)
		if (same_text(name, variables[i]))
			return read_argument(u, span, (int64_t)i);
	return NULL;
}

const struct provider process_syscall_provider = {
	.patterns = (const char *const[]){ PROCESS_PATTERNS(".syscall[.return]"), NULL },
	.kind = STP_AT_SYSCALL,
	.phase = PHASE_HOT,
	.resolve = resolve_syscall,
	.list_variables = list_variables,
	.read_variable = read_variable,
};
