/* The calls that a function makes: from its instructions in a program, and from DWARF in a kernel.
 */
#include "translator/debuginfo/dwarf_reader.h"

struct search {
	struct object *o;
	unsigned find;
	dbg_call_list calls;
	VEC(Dwarf_Die) inlined; /* whose calls are their own */
};

static void add_call(struct search *s, uint64_t target, uint64_t return_address)
{
	struct dbg_object *object = &s->o->handle;
	const char *why;
	struct dbg_site *callee = dbg_site_at(object, target, true, &why);

	if (!callee || callee->address != target || !*callee->name ||
	    callee->flags & (DBG_COLD | DBG_PART))
		return;
	if (s->find & DBG_FIND_SKIP_PROLOGUE && object->kind == DBG_USER)
		site_skip_prologue(callee);
	vec_push(s->o->arena, &s->calls, ((struct dbg_call){ callee, return_address }));
}

static void add_inlined(struct search *s, Dwarf_Die *die)
{
	uint64_t id = die_id(s->o, die);
	size_t rank, end;

	vec_push(s->o->arena, &s->inlined, *die);
	if (!(s->find & DBG_FIND_INLINED) || !dwarf_diename(die))
		return;
	for (dwarf_copy_ranks(s->o, dwarf_diename(die), &rank, &end); rank < end; rank++) {
		struct function_copy copy = dwarf_copy_by_rank(s->o, rank);
		struct dbg_site *callee = copy.die == id && !(copy.flags & COPY_TAIL)
						  ? site_of_copy(s->o, &copy)
						  : NULL;

		if (callee)
			vec_push(s->o->arena, &s->calls, ((struct dbg_call){ callee, 0 }));
	}
}

static void add_described(struct search *s, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr return_address;
	Dwarf_Die origin;
	uint64_t target;

	if (die_flag(die, DW_AT_call_tail_call) || die_flag(die, DW_AT_GNU_tail_call) ||
	    dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attribute)
				   ?: dwarf_attr(die, DW_AT_low_pc, &attribute),
			   &return_address) ||
	    !(die_reference(die, DW_AT_call_origin, &origin) ||
	      die_reference(die, DW_AT_abstract_origin, &origin)))
		return;
	const struct symbol *symbol = symbol_named(&s->o->pack, dwarf_diename(&origin) ?: "");

	if (die_entry_address(&origin, &target))
		add_call(s, die_padded_entry(s->o, &origin, target), return_address);
	else if (symbol && !(symbol->flags & SYMBOL_SHARED_NAME))
		add_call(s, symbol->address, return_address);
}

static void search_die(struct search *s, Dwarf_Die *parent, int depth)
{
	each_child(child, parent)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && depth < MOST_DIE_DEPTH)
			search_die(s, &child, depth + 1);
		else if (tag == DW_TAG_inlined_subroutine)
			add_inlined(s, &child);
		else if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
			 s->o->handle.kind != DBG_USER)
			add_described(s, &child);
	}
}

static bool is_own(struct search *s, Dwarf_Die *caller, uint64_t address)
{
	vec_each(inner, &s->inlined)
		if (dwarf_haspc(&inner, address) > 0)
			return false;
	return !caller || dwarf_haspc(caller, address) > 0;
}

/* Padding and the cases of a switch are decoded too, so nothing need be followed. */
static void search_code(struct search *s, Dwarf_Die *caller, uint64_t start)
{
	struct dbg_object *object = &s->o->handle;
	struct dbg_extent extent = dbg_extent_at(object, start);
	struct dbg_instruction next;

	for (uint64_t at = extent.start; at < extent.end && dbg_decode(object, at, &next);
	     at += next.length)
		if (next.flow == DBG_FLOW_CALL && next.target && is_own(s, caller, at) &&
		    !dbg_is_in_plt(object, next.target))
			add_call(s, next.target, at + next.length);
}

dbg_call_list dbg_find_calls(const struct dbg_site *caller, unsigned find)
{
	struct search s = { .o = object_of(caller->object), .find = find };
	Dwarf_Die die;
	bool is_described = dwarf_attach(s.o, true) && die_of_site(caller, &die);

	if (is_described)
		search_die(&s, &die, 0);
	if (caller->object->kind != DBG_USER)
		return s.calls;
	struct dbg_extent extent = dbg_extent_at(caller->object, caller->address);
	dbg_address_list starts = dbg_cold_parts(caller->object, &extent);

	vec_push(s.o->arena, &starts, extent.start);
	vec_each(start, &starts)
		search_code(&s, is_described ? &die : NULL, start);
	return s.calls;
}
