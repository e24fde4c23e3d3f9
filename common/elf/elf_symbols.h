/* The one reader of ELF symbols, so that a probe and a stack give a function the same name. */
#ifndef COMMON_ELF_ELF_SYMBOLS_H
#define COMMON_ELF_ELF_SYMBOLS_H

#include "common/base/table.h"
#include "common/elf/elf_program.h"

/* A name for code or data that is in memory when the file is. */
struct elf_symbol {
	const char *name; /* without a version; it lasts until the visitor returns */
	GElf_Sym entry;
	GElf_Shdr section; /* zeros if the file has no section headers */
};

typedef void elf_symbol_visitor(const struct elf_symbol *symbol, void *data);

/* One table, of a kernel or an object file.  False if there is none. */
bool elf_table_symbols(Elf *elf, const char *table, elf_symbol_visitor *visit, void *data);

/* The first symbol that it exports and whose name matches a glob; or zeros. */
GElf_Sym elf_exported(Elf *elf, const char *glob);

/* All of an open program's: from its own tables, from its debug file, from Go's table, or from the
 * compressed table that some distributions leave in .gnu_debugdata.  One may come twice. */
void elf_program_symbols(struct elf_program *program, elf_symbol_visitor *visit, void *data);

/* Of a program's names for one place, the lowest in rank is shown, and then the first by strcmp().
 */
uint32_t elf_symbol_rank(const char *name, bool is_sized, bool is_label, bool is_global);

/* The names that the dynamic linker fills the slots of the global offset table with. */
struct table elf_slots(struct arena *arena, Elf *elf);
const char *elf_slot_name(const struct table *slots, uint64_t address); /* or NULL */

#endif
