/* What each variable and each function's result points to, so that `->` can follow them. */
#include "translator/values/lvalue.h"

const struct dbg_type mixed_type;

static bool same_type(const struct dbg_type *a, const struct dbg_type *b)
{
	if (a == &mixed_type || b == &mixed_type)
		return false;
	a = dbg_type_strip(a);
	b = dbg_type_strip(b);
	/* BTF and each unit of DWARF have their own copies of a type. */
	return a == b || (same_text(dbg_type_name(a), dbg_type_name(b)) && a->size == b->size &&
			  (a->object->kind == DBG_USER) == (b->object->kind == DBG_USER));
}

const struct dbg_type *either_type(const struct dbg_type *a, const struct dbg_type *b)
{
	return !a ? b : !b || same_type(a, b) ? a : &mixed_type;
}

struct variable *variable_in(const struct expr *e)
{
	if (e->kind == EXPR_INDEX)
		e = kid(e, 0);
	return e->kind == EXPR_VARIABLE ? e->variable : NULL;
}

void retype(struct lowering *l, struct variable *v, const struct dbg_type *type)
{
	if (!v || !type || (l->probing && !l->rehearsing) ||
	    (type != &mixed_type && dbg_type_strip(type)->kind == DBG_VOID))
		return;
	if (v->storage == STORAGE_GLOBAL)
		type = either_type(v->target_type, type);
	else
		vec_push(l->arena, &l->retypings, ((struct retyping){ v, v->target_type }));
	v->target_type = type;
}

void join_types(struct lowering *l, uint32_t since)
{
	for (uint32_t i = since; i < l->retypings.count; i++) {
		const struct retyping *change = &l->retypings.items[i];

		change->variable->target_type =
			either_type(change->variable->target_type, change->before);
	}
}
