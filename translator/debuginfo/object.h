/* The state behind the handles of debuginfo.h.  Private to this folder. */
#ifndef DEBUGINFO_OBJECT_H
#define DEBUGINFO_OBJECT_H

#include "common/target/cpu.h"
#include "translator/debuginfo/code.h"
#include "translator/debuginfo/elf_file.h"
#include "translator/debuginfo/pack.h"

struct cleanup {
	void (*release)(void *thing);
	void *thing;
};

struct dbg {
	struct arena *arena;
	struct kernel *kernel;
	const struct cpu *cpu;
	const struct dbg_arch *arch;
	struct object *kernel_object;
	const char *cache;	   /* the folder of packs */
	struct table objects;	   /* by path */
	struct table module_paths; /* by name */
	bool modules_walked;
	struct table refused; /* debug files that have been warned of */
	VEC(struct cleanup) cleanups;
};

/* The parts of an object's pack. */
enum object_part {
	OBJECT_STRINGS,
	OBJECT_FACTS,
	OBJECT_SYMBOLS,
	OBJECT_SYMBOL_ORDER,
	OBJECT_BTF_TYPES,
	OBJECT_BTF_STRINGS,
	OBJECT_BTF_OFFSETS,
	OBJECT_BTF_NAMES,
	OBJECT_SYSTEMS,
};

struct object_facts {
	uint32_t build_id; /* a string */
	uint32_t btf_is_split;
	uint64_t anchor_address, text_address; /* of the kernel */
};

struct code_range {
	uint64_t start, end;
};

struct object {
	struct dbg_object handle; /* first, so that each converts to the other */
	struct dbg *dbg;
	struct arena *arena;
	bool loaded;
	const char *failure; /* why it could not be loaded */
	bool is_32_bit;
	bool is_headers;     /* compiled only for the types in some headers */
	bool is_one_of_many; /* only a glob has named it, so its DWARF is not worth opening */
	struct elf_file *file;
	struct pack pack;
	const struct object_facts *facts;
	struct btf_index *btf; /* NULL if it has none */
	struct dwarf *dwarf;   /* see dwarf_attach() */
	const char *no_dwarf;  /* why dwarf_attach() failed */
	bool asked_debuginfod; /* and failed */
	struct table systems;  /* of tracepoints, by name */
	const struct dbg_type *void_type;
	struct table bodies;	       /* struct dbg_body, by address in hex */
	VEC(struct code_range) ranges; /* that its unwind table describes, in order */
	const dbg_stub_list *stubs;    /* NULL until they are asked for */
	bool has_ranges;	       /* they have been read */
	const struct go_table *go;     /* NULL until it is asked for */
};

static inline struct object *object_of(struct dbg_object *handle)
{
	return (struct object *)handle;
}

/* Runs at dbg_close(), latest first. */
void dbg_on_close(struct dbg *dbg, void (*release)(void *thing), void *thing);

struct object *object_new(struct dbg *dbg, enum dbg_object_kind kind, const char *name,
			  const char *path);

/* Reads symbols and BTF, once.  Sets *why, unless it is NULL, on failure. */
bool object_load(struct object *o, const char **why);

/* Opens the object's own file, once; NULL for the kernel, or on failure. */
struct elf_file *object_file(struct object *o);

/* The link-time address that a word of a user object holds once it is loaded; 0 if unknown. */
uint64_t object_pointer_at(struct object *o, uint64_t address);

/* "the kernel", "module xfs" or a path, for messages. */
const char *object_title(const struct object *o);

/* Records which system each tracepoint of the file belongs to. */
void add_tracepoint_systems(struct pack_writer *writer, const struct pack *symbols,
			    struct elf_file *file);
void add_tracepoint_system(struct pack_writer *writer, const char *name, const char *system);

/* Each fills o->pack, or returns why not. */
const char *load_kernel(struct object *o);
const char *load_module(struct object *o);
const char *load_user_object(struct object *o);

/* The places where an uncompressed kernel may be; `with_debug` adds those of debug packages. */
text_list vmlinux_paths(struct dbg *dbg, bool with_debug);

/* The name of a kernel module that has that function, or NULL. */
const char *module_with_function(struct dbg *dbg, const char *name);

#endif
