/* What is known of the probed code: its objects, functions, tracepoints and data.  Symbol tables
 * and BTF answer first, and DWARF is opened only for what they cannot.  Types are in types.h, and
 * where variables live in variables.h.
 *
 * The arena owns every result, and every handle lives until dbg_close().  A function that fails
 * sets *why to the cause and the remedy; the caller adds the place. */
#ifndef DEBUGINFO_DEBUGINFO_H
#define DEBUGINFO_DEBUGINFO_H

#include "common/target/kernel.h"
#include "translator/debuginfo/types.h"

/* Kernel addresses are offsets from this exported function, so they hold wherever it is loaded. */
#define DBG_KERNEL_ANCHOR "register_kprobe"

struct dbg;

/* Opens no file yet.  dbg_close() takes NULL. */
struct dbg *dbg_open(struct arena *arena, struct kernel *kernel);
void dbg_close(struct dbg *dbg);

/* In hex, or "" if it cannot be learnt.  A few system calls, once this kernel has been seen. */
const char *dbg_kernel_build_id(struct dbg *dbg);

/* Objects. */

enum dbg_object_kind {
	DBG_KERNEL,
	DBG_MODULE,
	DBG_USER,
};

struct dbg_object {
	enum dbg_object_kind kind;
	const char *name; /* "kernel", a module's name with `_` for `-`, or a real path */
	const char *path; /* of a module's or a user object's file */
};

typedef VEC(struct dbg_object *) dbg_object_list;

struct dbg_object *dbg_kernel(struct dbg *dbg, const char **why);

/* The kernel modules whose names match, by name; or the one at a path, if `glob` has a slash.
 * Their files are read only when they are asked about.  *why is set if there are none. */
dbg_object_list dbg_modules(struct dbg *dbg, const char *glob, const char **why);

bool dbg_module_is_built_in(struct dbg *dbg, const char *name);

/* A program or shared library.  The same file gives the same object. */
struct dbg_object *dbg_user_object(struct dbg *dbg, const char *path, const char **why);

const char *dbg_build_id(struct dbg_object *object); /* in hex, or "" */

/* NULL if the object has DWARF; else why not, and what to install.  SPILE_DEBUG_PATH lists the
 * folders of separate debug files in place of /usr/lib/debug; set empty, it hides them all. */
const char *dbg_why_no_dwarf(struct dbg_object *object);

/* The ELF file of a module or user object, as libelf's `Elf *`, for its notes and relocations. */
struct Elf *dbg_elf(struct dbg_object *object);

/* Where a link-time address of a user object is in its file.  False if no segment holds it. */
bool dbg_file_offset(struct dbg_object *object, uint64_t address, uint64_t *offset);

/* Places in code. */

enum dbg_site_kind {
	DBG_SITE_ENTRY,	     /* the entry of an out-of-line function */
	DBG_SITE_INLINE,     /* the start of an inlined copy */
	DBG_SITE_STATEMENT,  /* a source line, a label or a bare address */
	DBG_SITE_TRACEPOINT, /* has a name, a system and arguments, but no address */
};

enum dbg_site_flag {
	DBG_EXPORTED = 1 << 0,	  /* a global symbol, not a static function */
	DBG_INIT_TEXT = 1 << 1,	  /* in __init or __exit code, which is freed or never loaded */
	DBG_NO_PROBE = 1 << 2,	  /* in .noinstr.text, .entry.text or .kprobes.text */
	DBG_COLD = 1 << 3,	  /* f.cold: reached by a jump, so no entry at all */
	DBG_PART = 1 << 4,	  /* f.part.N: the tail of f, which f's own entry may call */
	DBG_CLONE = 1 << 5,	  /* f.isra.N or f.constprop.N: all of f, with other arguments */
	DBG_SHARED_NAME = 1 << 6, /* another function of this object has the same symbol */
	DBG_NO_RETURN = 1 << 7,	  /* DWARF says that it never returns */
	DBG_C_FUNCTION = 1 << 8,  /* BTF or DWARF describes it, or a compiler named it */
};

typedef VEC(uint64_t) dbg_address_list;

struct dbg_site {
	struct dbg_object *object;
	enum dbg_site_kind kind;
	uint32_t flags;
	const char *name;   /* as in the source, with no ".isra.0" and no C++ scope */
	const char *file;   /* where it is declared, or the statement's; NULL without DWARF */
	uint32_t line;	    /* 0 without DWARF */
	const char *label;  /* of a site that dbg_find_labels() gave */
	const char *system; /* of a tracepoint, as "sched"; NULL if unknown */

	const char *symbol;	/* of the out-of-line code that holds it, as "f.isra.0"; or NULL */
	uint64_t symbol_offset; /* from there; 0 at an entry, unless a prologue was skipped */

	/* Where to put the probe.  In the kernel and its modules, pass object->name, anchor and
	 * offset to unit_address().  In a user object, anchor is NULL and offset is in the file. */
	const char *anchor;
	int64_t offset;
	uint64_t address; /* as the object's debug information counts */

	dbg_address_list
		rivals;	      /* all implementations of the indirect function that it is one of */
	const char *obstacle; /* why no probe can see this function's calls, or NULL */
	uint64_t lost_slots;  /* of struct pt_regs: changed by the time that its probe is reached */

	/* Private to this folder. */
	uint64_t die;
	uint32_t alias_rank; /* of its symbol */
	bool is_past_entry, is_tail;
};

typedef VEC(struct dbg_site *) dbg_site_list;

enum dbg_find {
	DBG_FIND_ENTRIES = 1 << 0,
	DBG_FIND_INLINED = 1 << 1, /* none without DWARF */
	DBG_FIND_PIECES = 1 << 2,  /* also DBG_COLD and DBG_PART symbols */

	/* An entry of unoptimised user code moves past the prologue, if only there can all of its
	 * parameters be read.  Leave it out for return probes, which must sit at the first
	 * instruction. */
	DBG_FIND_SKIP_PROLOGUE = 1 << 3,
	DBG_FIND_SYMBOLS_ONLY = 1 << 4, /* never open DWARF, as for kprobe.function */
};

/* A spec is NAME, NAME@FILE or NAME@FILE:LINES.  NAME and FILE are globs; NAME may also be a whole
 * symbol such as "f.isra.0", and for C++ "Class::method" or a mangled name.  LINES is N, N-M, `*`,
 * +N from the function's first line, or a list of those with commas.  FILE and LINES need DWARF.
 * Braces give choices, as in a shell.  An indirect function stands for all of its implementations.
 * All of these return sites in address order.  If there are none they set *why, which for an exact
 * name includes the near ones. */
dbg_site_list dbg_find_functions(struct dbg_object *object, const char *spec, unsigned find,
				 const char **why);

/* With `nearest`, a line with no code gives way to the closest one that has some. */
dbg_site_list dbg_find_statements(struct dbg_object *object, const char *spec, bool nearest,
				  const char **why);
dbg_site_list dbg_find_labels(struct dbg_object *object, const char *spec, const char *label_glob,
			      const char **why);

/* The statement at a link-time address; with `entry`, the entry of the function that holds it. */
struct dbg_site *dbg_site_at(struct dbg_object *object, uint64_t address, bool entry,
			     const char **why);

/* The calls that a function or an inlined copy makes by name, within its object.  In the kernel
 * they are known only from DWARF.  A jump to another function is no call. */
struct dbg_call {
	struct dbg_site *callee;
	uint64_t return_address; /* 0 if the callee is an inlined copy */
};

typedef VEC(struct dbg_call) dbg_call_list;
dbg_call_list dbg_find_calls(const struct dbg_site *caller, unsigned find);

/* `glob` is NAME or SYSTEM:NAME.  Sorted by name.  With one of these as a site's `code`, its
 * $variables are read from c->args[], which starts at the first argument after the data pointer. */
dbg_site_list dbg_find_tracepoints(struct dbg_object *object, const char *glob, const char **why);
uint32_t dbg_argument_count(const struct dbg_site *site); /* 0 if unknown */

/* The struct of the record that perf and tracefs make of a tracepoint's arguments, or NULL. */
const struct dbg_type *dbg_record_type(const struct dbg_site *site);

/* Every function's name, for suggestions. */
text_list dbg_function_names(struct dbg_object *object);

/* Symbols of code or data, from the symbol table alone. */

struct dbg_symbol {
	const char *name;
	uint64_t address; /* link-time */
	uint64_t size;	  /* in the kernel, the distance to the next symbol */
	bool is_function, is_global;
	bool is_per_cpu, is_thread_local; /* then `address` is an offset into such an area */
	const char *anchor;		  /* these two as in struct dbg_site */
	int64_t offset;
};

/* The symbols whose names match, by name. */
typedef VEC(struct dbg_symbol) dbg_symbol_list;
dbg_symbol_list dbg_match_symbols(struct dbg_object *object, const char *glob);

/* Prefers a global symbol to a static one of the same name. */
bool dbg_find_symbol(struct dbg_object *object, const char *name, struct dbg_symbol *out);

#endif
