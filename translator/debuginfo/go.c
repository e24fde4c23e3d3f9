/* Which of a program's functions are Go's, and how those take their arguments. */
#include "common/elf/go_table.h"
#include "translator/debuginfo/code.h"
#include "translator/debuginfo/symbols.h"

enum dbg_convention dbg_convention_at(struct dbg_object *object, uint64_t address)
{
	struct object *o = object_of(object);

	if (object->kind != DBG_USER || !object_load(o, NULL) ||
	    (!elf_file_section(o->file, ".go.buildinfo", NULL) &&
	     !elf_file_section(o->file, ".gopclntab", NULL)))
		return DBG_CONVENTION_C;
	const struct symbol *start = symbol_named(&o->pack, "runtime.text");
	const struct symbol *end = symbol_named(&o->pack, "runtime.etext");
	const struct symbol *symbol = symbol_holding(&o->pack, address);

	if (!o->go) {
		struct go_table table = go_table_of(o->file->elf);

		o->go = arena_copy(o->arena, &table, sizeof(table));
	}

	/* The rest is C, of which a stripped program names only what it exports. */
	if (start && end   ? address < start->address || address >= end->address
	    : o->go->count ? address < o->go->start || address >= o->go->end
			   : symbol || dbg_is_in_plt(object, address))
		return DBG_CONVENTION_C;
	/* The linker marks the functions that keep to the stack, where others do not. */
	if (o->is_32_bit || (symbol && ends_with(symbol_name(&o->pack, symbol), ".abi0")) ||
	    (start && !symbol_named(&o->pack, "runtime.goexit.abi0")))
		return DBG_CONVENTION_GO_STACK;
	return DBG_CONVENTION_GO;
}
