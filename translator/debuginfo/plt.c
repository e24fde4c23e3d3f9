/* The stubs through which a user object calls the functions of others. */
#include "common/elf/elf_symbols.h"
#include "translator/debuginfo/arch.h"

/* Entries start at multiples of this, whichever section they are in. */
enum {
	ENTRY_ALIGNMENT = 8
};

static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

bool dbg_is_in_plt(struct dbg_object *object, uint64_t address)
{
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (elf_file_section(object_file(object_of(object)), sections[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

const dbg_stub_list *dbg_plt_entries(struct dbg_object *object)
{
	struct object *o = object_of(object);
	GElf_Shdr header;

	if (o->stubs)
		return o->stubs;
	dbg_stub_list *stubs = arena_new(o->arena, dbg_stub_list);
	struct table names = elf_slots(o->arena, dbg_elf(object));

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!elf_file_section(o->file, sections[i], &header))
			continue;
		for (uint64_t at = header.sh_addr; at < header.sh_addr + header.sh_size;
		     at += ENTRY_ALIGNMENT) {
			const char *name = elf_slot_name(&names, o->dbg->arch->slot_of_stub(o, at));

			if (name)
				vec_push(o->arena, stubs, ((struct dbg_stub){ name, at }));
		}
	}
	o->stubs = stubs;
	return stubs;
}

uint64_t dbg_plt_entry(struct dbg_object *object, const char *name)
{
	vec_each(stub, dbg_plt_entries(object))
		if (same_text(stub.name, name))
			return stub.address;
	return 0;
}
