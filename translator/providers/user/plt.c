/* .plt(): the stubs through which a file calls the functions of others. */
#include "translator/providers/user/user.h"

#include <fnmatch.h>
#include <gelf.h>
#include <inttypes.h>

/* Entries start at multiples of this, whichever section they are in. */
enum {
	ENTRY_ALIGNMENT = 8
};

static const char *slot_key(struct arena *arena, uint64_t slot)
{
	return arena_printf(arena, "%" PRIx64, slot);
}

static void add_relocations(struct arena *arena, Elf *elf, Elf_Scn *section,
			    const GElf_Shdr *header, struct table *names)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *symbols = table ? elf_getdata(table, NULL) : NULL;
	Elf_Data *relocations = elf_getdata(section, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!symbols || !relocations || !gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		if (GELF_R_SYM(relocation.r_info) &&
		    gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			table_put(arena, names, slot_key(arena, relocation.r_offset),
				  elf_strptr(elf, table_header.sh_link, symbol.st_name));
}

/* From each slot of the GOT to the name that the dynamic linker fills it with. */
static struct table names_of_slots(struct arena *arena, Elf *elf)
{
	struct table names = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			add_relocations(arena, elf, section, &header, &names);
	return names;
}

static void add_entries(struct resolution *r, const struct user_target *target, const char *section,
			const struct table *names, text_list *known)
{
	struct arena *arena = r->unit->arena;
	uint64_t address;
	size_t size;
	const unsigned char *bytes = section_bytes(target->object, section, &address, &size);

	for (size_t at = 0; bytes && at < size; at += ENTRY_ALIGNMENT) {
		uint64_t slot = arch_plt_slot(bytes + at, size - at, address + at);
		const char *name = table_get(names, slot_key(arena, slot));
		struct dbg_site *code =
			name ? bare_code(r->unit, target->object, name, address + at) : NULL;

		if (!code)
			continue;
		vec_push(arena, known, name);
		code->kind = DBG_SITE_ENTRY;
		if (fnmatch(point_string(r->point, "plt", "*"), name, 0) ||
		    (point_find(r->point, "return") && returns_twice(name)))
			continue;
		struct site *site = add_uprobe(r, target, code,
					       arena_printf(arena, "plt(%s)", quoted(arena, name)));

		if (site)
			site->code = NULL;
	}
}

static void resolve_plt(struct resolution *r)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	const char *glob = point_string(r->point, "plt", "*");
	target_list targets = point_targets(r);

	vec_each(target, &targets) {
		struct table names = names_of_slots(r->unit->arena, dbg_elf(target.object));
		text_list known = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
			add_entries(r, &target, sections[i], &names, &known);
		resolution_fail(r, "%s has no PLT entry for '%s'%s", target.object->path, glob,
				did_you_mean(r->unit->arena, glob, &known));
	}
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	return same_text(name, "$name") ? expr_string(u->arena, span, site->function) : NULL;
}

const struct provider plt_provider = {
	.patterns = (const char *const[]){ OBJECT_PATTERNS(".plt[.return]"),
					   OBJECT_PATTERNS(".plt(string)[.return]"), NULL },
	.part = "uprobe",
	.phase = PHASE_HOT,
	.resolve = resolve_plt,
	.read_variable = read_variable,
};
