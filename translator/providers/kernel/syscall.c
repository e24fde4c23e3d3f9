/* kernel.syscall(), on which the aliases syscall.* and syscall_any are built. */
#include "translator/providers/kernel/syscall.h"

#include <fnmatch.h>

const char *const syscall_names[] = {
	NULL,
#define CALL(name) #name,
#include "runtime/providers/syscall_calls.def"
};

static struct site *add_call(struct resolution *r, int64_t row)
{
	struct site *site = resolution_add(r);

	site->flags = STP_SITE_SYSCALL |
		      (point_find(r->point, "return") ? STP_SITE_RETURN : STP_SITE_ENTRY);
	site->at.syscall.row = point_find(r->point, "never") ? STP_SYSCALL_NONE : row;
	site->at.syscall.described = row;
	return site;
}

static void fail_for_name(struct resolution *r, const char *name)
{
	struct arena *arena = r->unit->arena;
	text_list known = { 0 };

	for (size_t row = 1; row < ARRAY_SIZE(syscall_names); row++)
		vec_push(arena, &known, syscall_names[row]);
	resolution_fail(r, "there is no system call '%s'%s", name,
			did_you_mean(arena, name, &known));
}

static void resolve_syscall(struct resolution *r)
{
	struct arena *arena = r->unit->arena;
	const char *glob = point_string(r->point, "syscall", NULL);
	bool is_wild = glob && is_glob(glob);

	if (r->by_wildcard && point_find(r->point, "synonym")) {
		resolution_fail(r, "a wildcard passes over synonyms; use the call's own name");
		return;
	}
	if (!glob) {
		add_call(r, STP_SYSCALL_ANY);
		return;
	}
	for (size_t row = 1; row < ARRAY_SIZE(syscall_names); row++) {
		struct site *site;

		if (is_wild ? fnmatch(glob, syscall_names[row], 0) != 0
			    : !same_text(glob, syscall_names[row]))
			continue;
		site = add_call(r, (int64_t)row);
		site->function =
			arena_printf(arena, "%s%s", kernel_cpu(r->unit->kernel)->syscalls->prefix,
				     syscall_names[row]);
		site->point = arena_printf(arena, "kernel.syscall(\"%s\")%s%s", syscall_names[row],
					   site->at.syscall.row == STP_SYSCALL_NONE ? ".never" : "",
					   site->flags & STP_SITE_RETURN ? ".return" : "");
	}
	if (!r->sites.count)
		fail_for_name(r, glob);
}

static const char *const patterns[] = {
	"kernel.syscall[.synonym][.return]",
	"kernel.syscall(string)[.never][.synonym][.return]",
	NULL,
};

const struct provider syscall_provider = {
	.patterns = patterns,
	.kind = STP_AT_SYSCALL,
	.phase = PHASE_HOT,
	.resolve = resolve_syscall,
	.list_variables = list_syscall_variables,
	.read_variable = read_syscall_variable,
	.write_variable = write_syscall_variable,
};
