/* The operators that reach past variables: raw memory, registers, enumerators and counters. */
#include "translator/values/lvalue.h"

static struct expr *machine_memory(struct lowering *l, struct expr *e, struct expr *value)
{
	const struct expr *size = kid(e, 0);
	bool is_user = e->text[0] == 'u';

	if (size->kind != EXPR_NUMBER || size->number < 1 || size->number > 8 ||
	    (size->number & (size->number - 1)))
		return unit_invalid(l->u, size->span,
				    "the size given to @%s() must be 1, 2, 4 or 8", e->text);
	if (!value)
		return build_load(l, kid(e, 1), size->number, false, is_user);
	return unit_call_runtime(l->u, e->span, RUNTIME_store, kid(e, 1), size,
				 expr_number(l->arena, e->span, is_user), value, NULL);
}

struct expr *machine_access(struct lowering *l, struct expr *e, struct expr *value)
{
	if (ends_with(e->text, "deref"))
		return machine_memory(l, e, value);
	if (ends_with(e->text, "register"))
		return unit_call_runtime(
			l->u, e->span, value ? RUNTIME_set_dwarf_register : RUNTIME_dwarf_register,
			kid(e, 0), expr_number(l->arena, e->span, e->text[0] == 'u'), value, NULL);
	if (value || kid(e, 0)->kind != EXPR_STRING)
		return unit_invalid(l->u, e->span,
				    "@%s() takes a literal name, and can only be read", e->text);
	if (same_text(e->text, "enum"))
		return lower_enumerator(l, kid(e, 0)->text,
					e->kids.count > 1 ? kid(e, 1)->text : NULL, e->span);
	/* A provider that can read counters takes "@perf:NAME" as the name of a variable. */
	return provided_variable(l, arena_printf(l->arena, "@perf:%s", kid(e, 0)->text), e->span)
		       ?: unit_invalid(l->u, e->span,
				       "@perf() can be used only in a process's function or "
				       "statement probe");
}
