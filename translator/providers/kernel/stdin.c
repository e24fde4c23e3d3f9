/* stdin.char and stdin.line, which the aliases input.char and input.line are built on. */
#include "translator/providers/kernel/kernel.h"

static void resolve_stdin(struct resolution *r)
{
	resolution_add(r)->at.input.by_line = point_find(r->point, "line");
}

static void list_variables(struct unit *u, const struct site *site, text_list *names)
{
	(void)site;
	vec_push(u->arena, names, "text");
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	(void)site;
	if (!same_text(name, "text"))
		return NULL;
	return unit_call_runtime(u, span, RUNTIME_input_text, NULL);
}

const struct provider stdin_provider = {
	.patterns = (const char *const[]){ "stdin.char", "stdin.line", NULL },
	.kind = STP_AT_INPUT,
	.phase = PHASE_COLD,
	.resolve = resolve_stdin,
	.list_variables = list_variables,
	.read_variable = read_variable,
};
