/* An object's symbol table, by address and by name.  Private to this folder. */
#ifndef DEBUGINFO_SYMBOLS_H
#define DEBUGINFO_SYMBOLS_H

#include "common/elf/demangle.h"
#include "translator/debuginfo/object.h"

enum symbol_flag {
	SYMBOL_FUNCTION = 1 << 0,
	SYMBOL_GLOBAL = 1 << 1,
	SYMBOL_INIT = 1 << 2,
	SYMBOL_NO_PROBE = 1 << 3,
	SYMBOL_PER_CPU = 1 << 4,
	SYMBOL_THREAD_LOCAL = 1 << 5,
	SYMBOL_SHARED_NAME = 1 << 6, /* another symbol has its name */
	SYMBOL_INDIRECT = 1 << 7,    /* code that only chooses the function at load time */
};

struct symbol {
	uint64_t address, size;
	uint32_t name;
	uint16_t flags, section;
};

/* Writing: add them in any order, then finish. */
void symbols_add(struct pack_writer *writer, const char *name, struct symbol symbol);
bool symbols_add_table(struct pack_writer *writer, const struct elf_file *file,
		       enum dbg_object_kind kind);

/* For a program or library.  `debug_path` is its debug file, if that has been found. */
void symbols_add_program(struct pack_writer *writer, const struct object *o,
			 const char *debug_path);

/* For a kernel symbol that has only the letter that nm(1) would show. */
void symbols_add_lettered(struct pack_writer *writer, const char *name, char letter,
			  uint64_t address);

/* Decodes the compressed tables that a kernel carries.  False if they are not found. */
bool symbols_add_kallsyms(struct pack_writer *writer, const struct elf_file *kernel);

/* Sorts them.  `view` then shows the writer's symbols, until more is written. */
void symbols_finish(struct pack_writer *writer, enum dbg_object_kind kind, struct pack *view);

/* Reading. */
size_t symbol_count(const struct pack *pack);
const char *symbol_name(const struct pack *pack, const struct symbol *symbol);
const struct symbol *symbol_named(const struct pack *pack, const char *name);

/* Ranks are places in name order.  The range holds every name that starts as a match would. */
void symbol_ranks(const struct pack *pack, const char *glob, size_t *first, size_t *end);
const struct symbol *symbol_by_rank(const struct pack *pack, size_t rank);

/* The function whose code holds an address, or NULL.  Its aliases follow from symbol_alias(). */
const struct symbol *symbol_holding(const struct pack *pack, uint64_t address);
const struct symbol *symbol_alias(const struct pack *pack, const struct symbol *symbol);

/* Of the names for one place, the lowest is shown. */
uint32_t symbol_alias_rank(const struct pack *pack, enum dbg_object_kind kind,
			   const struct symbol *symbol);

/* Of the first symbol past an address; UINT64_MAX if there is none. */
uint64_t symbol_address_after(const struct pack *pack, uint64_t address);

/* The length of "f" in "f.isra.0", and the dbg_site_flags that the rest stands for. */
size_t symbol_base_length(const char *name);
uint32_t symbol_site_flags(const struct pack *pack, const struct symbol *symbol);

#endif
