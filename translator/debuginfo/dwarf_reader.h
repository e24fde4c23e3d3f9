/* What the files that call libdw share.  Private to them. */
#ifndef DEBUGINFO_DWARF_READER_H
#define DEBUGINFO_DWARF_READER_H

#include "common/elf/dwarf_package.h"
#include "translator/debuginfo/sites.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct dwarf {
	descriptor_list split_files;
	struct elf_file *file;
	struct elf_file *shared_file; /* what dwz has moved out of it, or NULL */
	bool is_begun, is_indexed;
	Dwarf *handle, *shared; /* the first is NULL if libdw refused it */
	Dwarf_CFI *unwind_tables;
	Dwarf_Off units_known; /* libdw has seen the units before this offset */
	uint64_t split_id;     /* of the unit that was last looked for */
	Dwarf_Off skeleton;    /* and where that is */
	struct pack index;
	struct table types; /* by DIE */
};

#define each_child(child, parent)                                                                  \
	for (Dwarf_Die child, *child##_found = dwarf_child(parent, &child) == 0 ? &child : NULL;   \
	     child##_found; child##_found = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

/* Damaged DWARF can nest without end. */
#define MOST_DIE_DEPTH 200

/* dwarf_open.c */

/* Starts libdw, once.  NULL if no DWARF is attached, or it cannot be read. */
Dwarf *dwarf_reader(struct object *o);

/* Gives back the memory of what has been read; it is mapped again if it is needed. */
void release_pages(const struct dwarf *dwarf);

/* A number for a DIE that holds from one run to the next, and is never 0. */
uint64_t die_id(struct object *o, Dwarf_Die *die);
bool die_of_id(struct object *o, uint64_t id, Dwarf_Die *out);

/* dwarf_die.c.  Attributes may also come from a DIE's origin or declaration. */

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *value);
bool die_flag(Dwarf_Die *die, unsigned attribute);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out);
const char *die_linkage_name(Dwarf_Die *die); /* or NULL */
bool die_entry_address(Dwarf_Die *die, uint64_t *address);

/* Where a function really starts, given the entry that DWARF has.  gcc may leave out of that the
 * padding that it puts there for a tracer to patch. */
uint64_t die_padded_entry(struct object *o, Dwarf_Die *function, uint64_t entry);

/* The symbol of a thread's variable, or NULL.  For some processors, only that says where it is. */
const struct symbol *die_thread_symbol(struct object *o, Dwarf_Die *variable);

bool die_is_c(Dwarf_Die *die);
bool die_is_rust(Dwarf_Die *die);
bool die_is_c_family(Dwarf_Die *die);

/* The file that declares it, as its unit's table has it, or NULL; and that unit. */
const char *die_file(Dwarf_Die *die, Dwarf_Die *unit);

/* A user's file is joined to the folder that it was compiled in. */
const char *source_path(struct object *o, struct arena *arena, Dwarf_Die *unit, const char *file);

/* The function or inlined copy that a site is in. */
bool die_of_site(const struct dbg_site *site, Dwarf_Die *out);

/* The out-of-line function around an inlined copy; or the DIE itself. */
bool die_outer_function(Dwarf_Die *die, Dwarf_Die *out);

/* dwarf_scan.c and dwarf_index.c */

enum index_part {
	INDEX_STRINGS,
	INDEX_COPIES,  /* struct indexed_copy, by name */
	INDEX_ENTRIES, /* the ranks of those that are not inlined, by address */
	INDEX_NAMES,   /* struct indexed_name, by name */
};

struct indexed_copy {
	uint64_t address, die;
	uint32_t name, linkage_name, file, line : 28, flags : 4;
};

/* These follow the values of enum type_tag. */
enum {
	NAME_VARIABLE = TAG_PLAIN + 1,
	NAME_ENUMERATOR,
};

struct indexed_name {
	uint64_t die;
	uint32_t name, kind;
};

/* Appends the copies and the names in the order that they come. */
void dwarf_scan(struct object *o, struct pack_writer *writer);

/* The nth DIE that is listed under a name. */
bool dwarf_named(struct object *o, const char *name, uint32_t kind, uint32_t nth, Dwarf_Die *out);

/* dwarf_types.c */

const struct dbg_type *type_of_die(struct object *o, Dwarf_Die *die);
const struct dbg_type *declared_type(struct object *o, Dwarf_Die *die); /* its DW_AT_type */
enum type_tag tag_of_die(Dwarf_Die *die); /* TAG_ANY if it names no type */
int64_t constant_of(Dwarf_Attribute *attribute);

/* dwarf_location.c */

/* Where a probe stands. */
struct standpoint {
	struct object *object;
	uint64_t address;
	Dwarf_Die *function; /* NULL outside any */
	bool is_first_instruction, is_inlined_entry;
};

enum location_source {
	LOCATION_NONE,
	LOCATION_LISTED,   /* DWARF speaks of this very address, or of a constant */
	LOCATION_FIXED,	   /* one for the whole function, which may not hold in its prologue */
	LOCATION_IN_FRAME, /* the same, and in the function's frame */
};

/* Gives a variable its pieces. */
enum location_source locate(const struct standpoint *at, Dwarf_Die *die,
			    struct dbg_variable *variable);
const struct dbg_term *frame_address(const struct standpoint *at); /* or NULL */

#endif
