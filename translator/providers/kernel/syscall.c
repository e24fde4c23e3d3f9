/* kernel.syscall(), on which the aliases syscall.* and syscall_any are built. */
#include "translator/providers/kernel/kernel.h"

#include <fnmatch.h>

/* By row, as in runtime/providers/syscall.h. */
static const char *const names[] = {
	NULL,
#define CALL(name) #name,
#include "runtime/providers/syscall_table.h"
};

/* By index in c->args; NULL for one that scripts do not see. */
static const char *const variables[] = {
	"arg1",
	"arg2",
	"arg3",
	"arg4",
	"arg5",
	"arg6",
	[STP_SYSCALL_NUMBER] = "syscall",
	[STP_SYSCALL_RESULT] = "return",
	[STP_SYSCALL_COMPAT] = "compat",
};

static struct site *add_call(struct resolution *r, int64_t row)
{
	struct site *site = resolution_add(r);

	site->flags = STP_SITE_SYSCALL |
		      (point_find(r->point, "return") ? STP_SITE_RETURN : STP_SITE_ENTRY);
	site->values[0] = row;
	return site;
}

static void fail_for_name(struct resolution *r, const char *name)
{
	struct arena *arena = r->unit->arena;
	text_list known = { 0 };

	for (size_t row = 1; row < ARRAY_SIZE(names); row++)
		vec_push(arena, &known, names[row]);
	resolution_fail(r, "there is no system call '%s'%s", name,
			did_you_mean(arena, name, &known));
}

static void resolve_syscall(struct resolution *r)
{
	struct arena *arena = r->unit->arena;
	const char *glob = point_string(r->point, "syscall", NULL);
	bool is_wild = glob && is_glob(glob);

	if (!glob) {
		add_call(r, STP_SYSCALL_ANY);
		return;
	}
	for (size_t row = 1; row < ARRAY_SIZE(names); row++) {
		struct site *site;

		if (is_wild ? fnmatch(glob, names[row], 0) != 0 : !same_text(glob, names[row]))
			continue;
		site = add_call(r, (int64_t)row);
		site->function = arena_printf(arena, "__x64_sys_%s", names[row]);
		site->point = arena_printf(arena, "kernel.syscall(\"%s\")%s", names[row],
					   site->flags & STP_SITE_RETURN ? ".return" : "");
	}
	if (!r->sites.count)
		fail_for_name(r, glob);
}

static bool has_variable(const struct site *site, size_t index)
{
	return index != STP_SYSCALL_RESULT || (site->flags & STP_SITE_RETURN);
}

static void list_variables(struct unit *u, const struct site *site, text_list *out)
{
	vec_push(u->arena, out, "name");
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (has_variable(site, i))
			vec_push(u->arena, out, variables[i]);
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (same_text(name, variables[i]) && has_variable(site, i))
			return read_argument(u, span, (int64_t)i);
	if (!same_text(name, "name"))
		return NULL;
	if (site->values[0] != STP_SYSCALL_ANY)
		return expr_string(u->arena, span, names[site->values[0]]);
	return unit_call_runtime(u, span, TYPE_STRING, "stp_syscall_own_name",
				 MARK_PURE | MARK_STABLE, NULL);
}

static const char *const patterns[] = {
	"kernel.syscall[.return]",
	"kernel.syscall(string)[.return]",
	NULL,
};

const struct provider syscall_provider = {
	.patterns = patterns,
	.part = "syscall",
	.phase = PHASE_HOT,
	.resolve = resolve_syscall,
	.list_variables = list_variables,
	.read_variable = read_variable,
};
