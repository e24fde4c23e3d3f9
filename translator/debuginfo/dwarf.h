/* What the rest of this folder asks of DWARF.  With none attached, each finds nothing. */
#ifndef DEBUGINFO_DWARF_H
#define DEBUGINFO_DWARF_H

#include "translator/debuginfo/type_reader.h"
#include "translator/debuginfo/variables.h"

/* Finds and checks the file with the object's DWARF, but reads none of it; else sets o->no_dwarf.
 * debuginfod is asked only if the DWARF is `needed`, and not merely welcome. */
bool dwarf_attach(struct object *o, bool needed);
struct elf_file *dwarf_file(struct object *o);

/* These come from the index, which is cached, so they read no DWARF either. */

enum copy_flag {
	COPY_INLINED = 1 << 0,
	COPY_EXTERNAL = 1 << 1,
	COPY_NO_RETURN = 1 << 2,
	COPY_TAIL = 1 << 3, /* the rest of the copy around it, and no call of its own */
};

/* One copy of a function's code. */
struct function_copy {
	const char *name, *linkage_name; /* the second may be "" */
	const char *file;
	uint32_t line, flags;
	uint64_t address, die;
};

/* Ranks are places in name order.  The range holds every name that starts as a match would. */
void dwarf_copy_ranks(struct object *o, const char *glob, size_t *first, size_t *end);
struct function_copy dwarf_copy_by_rank(struct object *o, size_t rank);
bool dwarf_copy_entered_at(struct object *o, uint64_t address, struct function_copy *out);

/* These read DWARF. */

const struct dbg_type *dwarf_find_type(struct object *o, const char *name, enum type_tag tag);
const struct dbg_type *dwarf_unit_type(const struct dbg_site *site, const char *name,
				       enum type_tag tag);
void dwarf_type_names(struct object *o, text_list *out);
bool dwarf_find_enumerator(struct object *o, const char *name, int64_t *value);

/* False, or NULL, if DWARF does not describe the site. */
bool dwarf_site_variables(const struct dbg_site *site, dbg_variable_list *out);
const struct dbg_type *dwarf_result_type(const struct dbg_site *site);
const struct dbg_term *dwarf_frame_address(const struct dbg_site *site);

const struct dbg_variable *dwarf_unit_variable(const struct dbg_site *site, const char *name);

/* `file` is a glob, or NULL for any. */
const struct dbg_variable *dwarf_find_global(struct object *o, const char *name, const char *file);

/* Where an entry's parameters can first all be read. */
uint64_t dwarf_past_prologue(const struct dbg_site *site);

/* Gives a statement at a bare address its function, file and line, as far as they are known. */
void dwarf_describe_address(struct dbg_site *site);

#endif
