/* A program, a library or the kernel, as a file.  Nothing is read until it is asked for, and a file
 * that is no ELF file, or has been rewritten since, just has nothing to say.  Private to this
 * folder.  One thread at a time. */
#ifndef LOADER_SYMBOLS_OBJECT_H
#define LOADER_SYMBOLS_OBJECT_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "common/elf/dwarf_package.h"
#include "common/elf/elf_program.h"
#include "common/elf/go_table.h"
#include "stp_stacks.h"

#include <sys/stat.h>

struct symbol {
	uint32_t offset, size;
	const char *name;
	uint32_t rank; /* of the names at one place, the lowest is shown */
	bool is_sized, is_function, is_readable;
};

struct object {
	struct arena arena;
	const char *path, *build_id;
	int file; /* -1 once it has been given up */
	struct stat status;
	bool was_read, has_symbols;
	struct elf_program program;
	Elf *elf;
	VEC(GElf_Phdr) segments;
	struct symbol *symbols;
	size_t symbol_count;
	const char *complaint; /* to warn of; it follows the path */
	struct go_table go;
	struct table inlined; /* an inlined_list, by offset in hex */
	Dwarf *dwarf;
	descriptor_list split_files;
	bool sought_dwarf, sought_own_debug_file;
	int own_debug_file;
};

/* Takes over `file`, which may be -1. */
struct object *object_open(int file, const char *path);
void object_close(struct object *object);

/* The running kernel's debug file, whose offsets count from the start of its code; *base is where
 * that is now.  NULL if none is installed.  `anchor` is the address of STP_ANCHOR. */
struct object *object_of_kernel(const char *build_id, uint64_t anchor, uint64_t *base);

/* Sets `program`, `elf`, `segments` and `build_id`.  False if the file has nothing to say. */
bool object_read(struct object *object);

/* Between link-time addresses and offsets in the file. */
bool object_offset(const struct object *object, uint64_t address, uint32_t *offset);
bool object_address(const struct object *object, uint64_t offset, uint64_t *address);

/* The symbol that holds an offset, demangled; or NULL. */
const struct symbol *object_symbol(struct object *object, uint64_t offset);

/* The source file, which lasts until the object is closed; or NULL. */
const char *object_line(struct object *object, uint64_t offset, uint32_t *line);

/* An inlined function, and where it was called. */
struct inlined {
	const char *name, *file; /* the file may be NULL */
	uint32_t line;
};

/* Those that hold an offset, outermost first.  They last until the object is closed. */
typedef VEC(struct inlined) inlined_list;
inlined_list object_inlined(struct object *object, uint64_t offset);

/* Looks for its debug file under the root of a process, such as one in a container. */
void object_seek_debug_file(struct object *object, pid_t pid);

/* The rule for a place in a Go function, whose frame has that size there. */
struct stp_unwind_rule go_rule(const struct go_table *table, const struct go_function *function,
			       int32_t size);

/* Sets the layout in the table if the object is such an interpreter.  Of one whose layout it does
 * not know, it sets the complaint. */
typedef bool interpreter_reader(struct object *object, struct stp_interpreter *table);
interpreter_reader read_python, read_java, read_v8;

struct extent {
	uint32_t offset, size;
};

/* The functions that its call frame information knows, in order, once it has been read. */
typedef VEC(struct extent) extent_list;
extent_list object_functions(struct object *object, struct arena *arena);

/* Each appends a table, as stp_stacks.h lays it out, and returns the number of its rows. */
uint32_t object_unwind_table(struct object *object, struct buffer *out);
uint32_t object_name_table(struct object *object, struct buffer *out);
uint32_t object_line_table(struct object *object, struct buffer *out);
uint32_t object_layout_table(struct object *object, struct buffer *out);
uint32_t object_interpreter_table(struct object *object, struct buffer *out); /* or nothing */

#endif
