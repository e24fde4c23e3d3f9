/* The stubs through which a user object calls the functions of others. */
#include "translator/debuginfo/object.h"

#include <inttypes.h>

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

static const char *slot_key(struct arena *arena, uint64_t slot)
{
	return arena_printf(arena, "%" PRIx64, slot);
}

static bool read_relocation(Elf_Data *relocations, int index, uint64_t *slot, uint64_t *info)
{
	GElf_Rela full;
	GElf_Rel plain;

	if (relocations->d_type == ELF_T_REL && gelf_getrel(relocations, index, &plain))
		full = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	else if (!gelf_getrela(relocations, index, &full))
		return false;
	*slot = full.r_offset;
	*info = full.r_info;
	return true;
}

static void add_relocations(struct arena *arena, Elf *elf, Elf_Scn *section,
			    const GElf_Shdr *header, struct table *names)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *symbols = table ? elf_getdata(table, NULL) : NULL;
	Elf_Data *relocations = elf_getdata(section, NULL);
	GElf_Shdr table_header;
	uint64_t slot, info;
	GElf_Sym symbol;

	if (!symbols || !relocations || !gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; read_relocation(relocations, i, &slot, &info); i++)
		if (GELF_R_SYM(info) && gelf_getsym(symbols, GELF_R_SYM(info), &symbol))
			table_put(arena, names, slot_key(arena, slot),
				  elf_strptr(elf, table_header.sh_link, symbol.st_name));
}

/* From each slot of the GOT to the name that the dynamic linker fills it with. */
static struct table names_of_slots(struct arena *arena, Elf *elf)
{
	struct table names = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			add_relocations(arena, elf, section, &header, &names);
	return names;
}

/* The slot that a stub jumps through, after any marker of a branch target; or 0. */
static uint64_t slot_of_stub(struct object *o, uint64_t address)
{
	struct dbg_instruction at;

	if (!dbg_decode(&o->handle, address, &at) ||
	    (at.is_landing && !dbg_decode(&o->handle, address + at.length, &at)))
		return 0;
	return at.flow == DBG_FLOW_POINTER ? at.mention : 0;
}

const dbg_stub_list *dbg_plt_entries(struct dbg_object *object)
{
	struct object *o = object_of(object);
	GElf_Shdr header;

	if (o->stubs)
		return o->stubs;
	dbg_stub_list *stubs = arena_new(o->arena, dbg_stub_list);
	struct table names = names_of_slots(o->arena, dbg_elf(object));

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!elf_file_section(o->file, sections[i], &header))
			continue;
		for (uint64_t at = header.sh_addr; at < header.sh_addr + header.sh_size;
		     at += ENTRY_ALIGNMENT) {
			const char *name =
				table_get(&names, slot_key(o->arena, slot_of_stub(o, at)));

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
