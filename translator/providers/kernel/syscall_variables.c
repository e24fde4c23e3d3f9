/* The $variables of kernel.syscall(): a call's parameters by the kernel's names, and those that
 * every call has. */
#include "translator/providers/kernel/syscall.h"

#include <string.h>

#define ENTRY_PREFIX "@entry:"
#define TEXT_PREFIX "@text:"

/* The default of syscall_string_trunc. */
#define BYTES_SHOWN 50

/* By index in c->args. */
static const char *const common[] = {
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

static int64_t row_of(const struct site *site)
{
	return site->at.syscall.described;
}

/* The call's first variable, or one of a later row if it has none. */
static const struct cpu_syscall_variable *first_named(struct unit *u, const struct site *site)
{
	const struct cpu_syscall_variable *v = kernel_cpu(u->kernel)->syscalls->variables;

	while (v[1].row && v->row < row_of(site))
		v++;
	return v;
}

#define each_named(v, u, site)                                                                     \
	for (const struct cpu_syscall_variable *v = first_named(u, site);                          \
	     v->row && v->row == row_of(site); v++)

static const struct cpu_syscall_variable *find_named(struct unit *u, const struct site *site,
						     const char *name, bool of_alias)
{
	each_named(v, u, site)
		if (v->of_alias == of_alias && same_text(v->name, name))
			return v;
	return NULL;
}

/* The index in c->args, or -1. */
static int find_common(const struct site *site, const char *name)
{
	for (int i = 0; i < (int)ARRAY_SIZE(common); i++)
		if (same_text(name, common[i]))
			return i != STP_SYSCALL_RESULT || (site->flags & STP_SITE_RETURN) ? i : -1;
	return -1;
}

/* $$parms shows this list, so a named call's leaves out what every call has. */
void list_syscall_variables(struct unit *u, const struct site *site, text_list *names)
{
	bool is_any = row_of(site) == STP_SYSCALL_ANY;

	if (is_any)
		vec_push(u->arena, names, "syscall_name");
	each_named(v, u, site)
		if (!v->of_alias)
			vec_push(u->arena, names, v->name);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		if ((is_any || i == STP_SYSCALL_RESULT) && find_common(site, common[i]) >= 0)
			vec_push(u->arena, names, common[i]);
}

static struct expr *operate(struct unit *u, struct expr *left, enum op op, int64_t right)
{
	struct expr *e = expr_new(u->arena, EXPR_BINARY, left->span, left,
				  expr_number(u->arena, left->span, right), NULL);

	e->op = op;
	e->type = TYPE_LONG;
	return e;
}

static struct expr *call_for_text(struct unit *u, struct span span, enum runtime_row row,
				  int64_t first, struct expr *second)
{
	return unit_call_runtime(u, span, row, expr_number(u->arena, span, first), second, NULL);
}

static struct expr *read_named(struct unit *u, const struct cpu_syscall_variable *v,
			       struct span span)
{
	static const enum runtime_row readers[] = {
		[READ_UNQUOTED] = RUNTIME_syscall_unquoted, [READ_FAMILY] = RUNTIME_syscall_family,
		[READ_HOST] = RUNTIME_syscall_host,	    [READ_PORT] = RUNTIME_syscall_port,
		[READ_FLOW] = RUNTIME_syscall_flow,	    [READ_SCOPE] = RUNTIME_syscall_scope,
	};
	struct expr *value = read_argument(u, span, v->lvalue - 1);

	switch (v->reading) {
	case READ_INT:
		return operate(u, operate(u, value, OP_SHIFT_LEFT, 32), OP_SHIFT_RIGHT, 32);
	case READ_UINT:
		return operate(u, value, OP_BIT_AND, UINT32_MAX);
	case READ_LONG:
		return unit_call_runtime(u, span, RUNTIME_arg_long,
					 expr_number(u->arena, span, v->lvalue), NULL);
	case READ_WHOLE:
		break;
	case READ_TEXT:
		return call_for_text(u, span, RUNTIME_syscall_text, v->lvalue,
				     expr_number(u->arena, span, BYTES_SHOWN));
	default:
		return call_for_text(u, span, readers[v->reading], v->lvalue, NULL);
	}
	if (!v->pointee[0])
		return value;
	value = expr_new(u->arena, EXPR_CAST, span, value, NULL);
	value->text = v->pointee;
	value->module = "kernel";
	return value;
}

static struct expr *read_entry_variable(struct unit *u, const struct site *site, const char *name,
					struct span span)
{
	const struct cpu_syscall_variable *v = find_named(u, site, name, true);

	if (v)
		return read_named(u, v, span);
	if (same_text(name, "name"))
		return read_syscall_variable(u, site, "syscall_name", span);
	if (same_text(name, "argstr")) /* It shows too few bytes to be slow. */
		return unit_refine_call(
			u, call_for_text(u, span, RUNTIME_syscall_argstr, BYTES_SHOWN, NULL), 0,
			MARK_SLOW);
	if (same_text(name, "syscall_nr"))
		return read_argument(u, span, STP_SYSCALL_NUMBER);
	if (starts_with(name, "arg") && find_common(site, name) >= 0)
		return read_argument(u, span, find_common(site, name));
	return NULL;
}

static struct expr *read_as_text(struct unit *u, const struct site *site, const char *name,
				 struct span span)
{
	const struct cpu_syscall_variable *parameter = find_named(u, site, name, false);

	each_named(v, u, site)
		if (parameter && v->lvalue == parameter->lvalue && v->reading == READ_UNQUOTED)
			return read_named(u, v, span);
	return NULL;
}

struct expr *read_syscall_variable(struct unit *u, const struct site *site, const char *name,
				   struct span span)
{
	int index = find_common(site, name);
	const struct cpu_syscall_variable *v;

	if (index >= 0)
		return read_argument(u, span, index);
	if (starts_with(name, TEXT_PREFIX))
		return read_as_text(u, site, name + strlen(TEXT_PREFIX), span);
	if (starts_with(name, ENTRY_PREFIX))
		return read_entry_variable(u, site, name + strlen(ENTRY_PREFIX), span);
	v = find_named(u, site, name, false);
	if (v)
		return read_named(u, v, span);
	if (!same_text(name, "syscall_name"))
		return NULL;
	if (row_of(site) != STP_SYSCALL_ANY)
		return expr_string(u->arena, span, syscall_names[row_of(site)]);
	return unit_call_runtime(u, span, RUNTIME_syscall_own_name,
				 read_argument(u, span, STP_SYSCALL_SLOT), NULL);
}

struct expr *write_syscall_variable(struct unit *u, const struct site *site, const char *name,
				    struct expr *value)
{
	const struct cpu_syscall_variable *v = find_named(u, site, name, false);
	int index = find_common(site, name);

	if (index < 0 && v)
		index = v->lvalue - 1;
	if (index < 0 || index == STP_SYSCALL_NUMBER || index == STP_SYSCALL_COMPAT)
		return NULL;
	if (!u->settings->guru)
		return unit_invalid(
			u, value->span,
			"setting $%s changes what the kernel does, so it needs guru mode "
			"(-g)",
			name);
	if (index == STP_SYSCALL_RESULT)
		return unit_call_runtime(u, value->span, RUNTIME_syscall_set_result,
					 operate(u, value, OP_BIT_OR, 0), NULL);
	if (site->flags & STP_SITE_RETURN)
		return unit_invalid(
			u, value->span,
			"the call has used $%s by the time it returns; change $return, or "
			"probe its entry",
			name);
	return unit_call_runtime(u, value->span, RUNTIME_syscall_set_argument,
				 expr_number(u->arena, value->span, index + 1),
				 operate(u, value, OP_BIT_OR, 0), NULL);
}
