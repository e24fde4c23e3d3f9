/* Small questions about a DIE. */
#include "translator/debuginfo/dwarf_reader.h"

#include <string.h>

#define MOST_PADDING 32

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *value)
{
	Dwarf_Attribute found;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), value) == 0;
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), out) != NULL;
}

const char *die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;

	return dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &found)
			?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &found));
}

bool die_entry_address(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Addr base, end;

	/* Compilers list the range with the entry first.  Linkers leave 0, 1 or -1 for dropped
	 * code. */
	return (dwarf_entrypc(die, address) == 0 ||
		dwarf_ranges(die, 0, &base, address, &end) > 0) &&
	       *address + 2 > 3;
}

uint64_t die_padded_entry(struct object *o, Dwarf_Die *function, uint64_t entry)
{
	const struct symbol *symbol = symbol_holding(&o->pack, entry);

	if (!symbol || symbol->address == entry || entry - symbol->address > MOST_PADDING)
		return entry;
	const char *name = die_linkage_name(function) ?: dwarf_diename(function);

	for (const struct symbol *alias = symbol; name && alias;
	     alias = symbol_alias(&o->pack, alias))
		if (starts_with(symbol_name(&o->pack, alias), name))
			return symbol->address;
	return entry;
}

const struct symbol *die_thread_symbol(struct object *o, Dwarf_Die *variable)
{
	if (o->handle.kind != DBG_USER || dwarf_hasattr(variable, DW_AT_declaration) ||
	    dwarf_hasattr_integrate(variable, DW_AT_location))
		return NULL;
	const struct symbol *symbol =
		symbol_named(&o->pack, die_linkage_name(variable) ?: dwarf_diename(variable) ?: "");

	return symbol && (symbol->flags & SYMBOL_THREAD_LOCAL) &&
			       !(symbol->flags & SYMBOL_SHARED_NAME)
		       ? symbol
		       : NULL;
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}

bool die_is_c(Dwarf_Die *die)
{
	enum {
		LANGUAGE_C17 = 0x2c
	};
	int language = language_of(die);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == LANGUAGE_C17;
}

bool die_is_rust(Dwarf_Die *die)
{
	return language_of(die) == DW_LANG_Rust;
}

bool die_is_c_family(Dwarf_Die *die)
{
	enum {
		LANGUAGE_CXX17 = 0x2a,
		LANGUAGE_CXX20
	};
	int language = language_of(die);

	return die_is_c(die) || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14 || language == LANGUAGE_CXX17 ||
	       language == LANGUAGE_CXX20;
}

const char *die_file(Dwarf_Die *die, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	size_t count;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0 ||
	    !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(unit, &files, &count) != 0)
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

/* Drops "./" and "folder/../" wherever they stand. */
static const char *tidy_path(struct arena *arena, const char *path)
{
	char *rest = arena_strdup(arena, path);
	text_list kept = { 0 };

	for (const char *part; (part = strsep(&rest, "/"));) {
		if (same_text(part, "..") && kept.count &&
		    !same_text(kept.items[kept.count - 1], ".."))
			kept.count--;
		else if (*part && !same_text(part, "."))
			vec_push(arena, &kept, part);
	}
	return arena_printf(arena, "%s%s", path[0] == '/' ? "/" : "",
			    text_list_join(arena, &kept, "/"));
}

const char *source_path(struct object *o, struct arena *arena, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (file[0] != '/' && folder && folder[0] == '/' && o->handle.kind == DBG_USER)
		file = arena_printf(arena, "%s/%s", folder, file);
	return strstr(file, "./") ? tidy_path(arena, file) : file;
}

bool die_of_site(const struct dbg_site *site, Dwarf_Die *out)
{
	struct object *o = object_of(site->object);
	struct function_copy copy = { .die = site->die };

	/* The site may have been made before any DWARF was at hand. */
	if (!copy.die && site->kind == DBG_SITE_ENTRY)
		dwarf_copy_entered_at(o, site->address, &copy);
	return die_of_id(o, copy.die, out);
}

bool die_outer_function(Dwarf_Die *die, Dwarf_Die *out)
{
	Dwarf_Off wanted = dwarf_dieoffset(die);
	bool found = dwarf_tag(die) == DW_TAG_subprogram;
	Dwarf_Die parent;

	*out = *die;
	if (found || !dwarf_diecu(die, &parent, NULL, NULL))
		return found;
	/* At each level, the last child that starts no later than the DIE is the one around it. */
	for (int depth = 0; depth < MOST_DIE_DEPTH && dwarf_dieoffset(&parent) != wanted; depth++) {
		Dwarf_Die around = parent;

		each_child(child, &parent)
		{
			if (dwarf_dieoffset(&child) > wanted)
				break;
			around = child;
		}
		parent = around;
		if (dwarf_tag(&parent) == DW_TAG_subprogram) {
			*out = parent;
			found = true;
		}
	}
	return found;
}
