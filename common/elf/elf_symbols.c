#include "common/elf/elf_symbols.h"

#include "common/elf/go_table.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* Assemblers' own labels.  Those such as $x and $d.1 mark where code and data start. */
static bool is_mark(const char *name)
{
	return starts_with(name, ".L") ||
	       (name[0] == '$' && name[1] && (!name[2] || name[2] == '.'));
}

static void offer(Elf *elf, const char *name, GElf_Sym entry, elf_symbol_visitor *visit, void *data)
{
	struct elf_symbol symbol = { .entry = entry };
	int type = GELF_ST_TYPE(entry.st_info);

	if (!name || !*name || is_mark(name) || type == STT_SECTION || type == STT_FILE ||
	    entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE)
		return;
	if (gelf_getshdr(elf_getscn(elf, entry.st_shndx), &symbol.section) &&
	    !(symbol.section.sh_flags & SHF_ALLOC))
		return;
	const char *version = strchr(name, '@');
	AUTO_FREE char *plain = version ? xasprintf("%.*s", (int)(version - name), name) : NULL;

	GElf_Ehdr header;

	/* The low bit says only that the code is Thumb. */
	if (type == STT_FUNC && gelf_getehdr(elf, &header) && header.e_machine == EM_ARM)
		symbol.entry.st_value &= ~UINT64_C(1);
	symbol.name = plain ?: name;
	visit(&symbol, data);
}

bool elf_table_symbols(Elf *elf, const char *table, elf_symbol_visitor *visit, void *data)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_getdata(elf_section(elf, table, &header), NULL);
	GElf_Sym entry;

	for (int i = 1; entries && gelf_getsym(entries, i, &entry); i++)
		offer(elf, elf_strptr(elf, header.sh_link, entry.st_name), entry, visit, data);
	return entries != NULL;
}

GElf_Sym elf_exported(Elf *elf, const char *glob)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_getdata(elf_section(elf, ".dynsym", &header), NULL);
	Elf_Data *names = entries ? elf_getdata(elf_getscn(elf, header.sh_link), NULL) : NULL;
	size_t plain = strcspn(glob, "*");
	GElf_Sym entry;

	for (int i = 1; names && names->d_buf && gelf_getsym(entries, i, &entry); i++)
		if (entry.st_shndx != SHN_UNDEF && entry.st_name + plain < names->d_size &&
		    !memcmp((char *)names->d_buf + entry.st_name, glob, plain) &&
		    !fnmatch(glob, elf_strptr(elf, header.sh_link, entry.st_name) ?: "", 0))
			return entry;
	return (GElf_Sym){ 0 };
}

/* A function and the wrapper for Go's other calling convention have one name in this table.  The
 * linker's own symbols tell them apart by a suffix, on the one that is assembly or else the later.
 */
static void offer_go_functions(Elf *elf, elf_symbol_visitor *visit, void *data)
{
	struct go_table table = go_table_of(elf);
	size_t text = elf_ndxscn(elf_section(elf, ".text", NULL));
	struct table owners = { 0 };
	struct arena arena = { 0 };
	struct go_function function;

	for (uint64_t i = 0; go_function(&table, i, &function); i++) {
		const struct go_function *rival = table_get(&owners, function.name);

		if (!rival || rival->flags & GO_IS_ASSEMBLY)
			table_put(&arena, &owners, function.name,
				  arena_copy(&arena, &function, sizeof(function)));
	}
	for (uint64_t i = 0; go_function(&table, i, &function); i++) {
		const struct go_function *owner = table_get(&owners, function.name);
		struct go_run run = go_run_of(&function, function.sizes);
		bool is_other = owner->start != function.start && !strchr(function.name, '[');

		while (go_run_next(&table, &run))
			;
		offer(elf,
		      is_other ? arena_printf(&arena, "%s.abi0", function.name) : function.name,
		      (GElf_Sym){ .st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
				  .st_shndx = text,
				  .st_value = function.start,
				  .st_size = MIN(run.end, function.end) - function.start },
		      visit, data);
	}
	arena_free(&arena);
}

void elf_program_symbols(struct elf_program *program, elf_symbol_visitor *visit, void *data)
{
	int count = dwfl_module_getsymtab(program->module);
	GElf_Addr address, bias;
	GElf_Sym entry;
	Elf *elf;

	for (int i = 1; i < count; i++) {
		const char *name = dwfl_module_getsym_info(program->module, i, &entry, &address,
							   NULL, &elf, NULL);

		if (name)
			offer(elf, name, entry, visit, data);
	}

	/* libdw takes a full table in place of the dynamic one, but it may be partly stripped. */
	elf = dwfl_module_getelf(program->module, &bias);
	if (count < 0 || program->has_debug_file || elf_section(elf, ".symtab", NULL))
		elf_table_symbols(elf, ".dynsym", visit, data);
	if (!program->has_debug_file && !elf_section(elf, ".symtab", NULL))
		offer_go_functions(elf, visit, data);
}

/* `read` is a better name than `__libc_read`, a global one than a local one, and `free` than
 * `cfree`. */
uint32_t elf_symbol_rank(const char *name, bool is_sized, bool is_label, bool is_global)
{
	return !is_sized << 24 | is_label << 23 | MIN(strspn(name, "_"), 3) << 20 |
	       !is_global << 16 | strnlen(name, 0xffff);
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
			table_put(arena, names, arena_printf(arena, "%" PRIx64, slot),
				  elf_strptr(elf, table_header.sh_link, symbol.st_name));
}

struct table elf_slots(struct arena *arena, Elf *elf)
{
	struct table names = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			add_relocations(arena, elf, section, &header, &names);
	return names;
}

const char *elf_slot_name(const struct table *slots, uint64_t address)
{
	char key[2 * sizeof(address) + 1];

	snprintf(key, sizeof(key), "%" PRIx64, address);
	return table_get(slots, key);
}
