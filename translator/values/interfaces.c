/* Go's interfaces as text.  What one holds is known only at the hit, from the type that it points
 * to. */
#include "translator/values/lvalue.h"

static struct expr *address_of(struct lowering *l, const struct lvalue *whole, const char *symbol)
{
	const char *why;
	const struct dbg_variable *variable =
		dbg_symbol_variable(whole->type->object, symbol, &why);

	return variable ? lvalue_address(l, lvalue_of_variable(variable, whole->name, whole->span))
			: unit_invalid(l->u, whole->span, "%s", why);
}

struct expr *pretty_interface(struct lowering *l, struct lvalue whole)
{
	const struct dbg_type *type = dbg_type_strip(whole.type);
	bool has_table = same_text(type->name, "runtime.iface");
	struct dbg_member first, data;

	if ((!has_table && !same_text(type->name, "runtime.eface")) ||
	    type->size != 2 * sizeof(uint64_t) ||
	    !dbg_find_member(type, has_table ? "tab" : "_type", &first) ||
	    !dbg_find_member(type, "data", &data))
		return NULL;
	return unit_call_runtime(l->u, whole.span, RUNTIME_go_interface,
				 lvalue_read(l, lvalue_copy(l, lvalue_field(whole, &first))),
				 expr_number(l->arena, whole.span, has_table),
				 lvalue_read(l, lvalue_copy(l, lvalue_field(whole, &data))),
				 address_of(l, &whole, "runtime.types"),
				 address_of(l, &whole, "runtime.etypes"), NULL);
}
