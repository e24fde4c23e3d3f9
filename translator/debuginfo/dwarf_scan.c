/* One walk over all of an object's DWARF, for its index. */
#include "translator/debuginfo/dwarf_reader.h"

#include <stdlib.h>
#include <string.h>

#define REMEMBERED 1024
#define BATCH 128

struct scan {
	struct object *o;
	struct pack_writer *writer;
	struct arena arena;
	struct table strings; /* to a struct string */
	bool wants_types, unit_is_c, unit_is_split;
	unsigned lacks_split_file;

	/* Thousands of copies come from one function, and hundreds of functions from one file. */
	struct {
		const void *origin;
		struct indexed_copy copy;
	} origins[REMEMBERED];
	struct {
		const char *spelling;
		uint32_t path;
	} files[REMEMBERED];
};

struct string {
	uint32_t offset;
	uint32_t kinds; /* under which it is listed already, as bits */
};

static struct string *intern(struct scan *s, const char *text)
{
	struct string *string = table_get(&s->strings, text);

	if (!string) {
		string = arena_new(&s->arena, struct string);
		string->offset = pack_add_string(s->writer, text);
		table_put(&s->arena, &s->strings, arena_strdup(&s->arena, text), string);
	}
	return string;
}

static size_t slot_for(const void *pointer)
{
	return hash_bytes(HASH_SEED, (const void *)&pointer, sizeof(pointer)) % REMEMBERED;
}

static uint32_t intern_file(struct scan *s, Dwarf_Die *die)
{
	Dwarf_Die unit;
	const char *spelling = die_file(die, &unit);
	size_t slot = slot_for(spelling);

	if (spelling && s->files[slot].spelling != spelling) {
		struct arena scratch = { 0 };

		s->files[slot].spelling = spelling;
		s->files[slot].path =
			intern(s, source_path(s->o, &scratch, &unit, spelling))->offset;
		arena_free(&scratch);
	}
	return spelling ? s->files[slot].path : 0;
}

static struct indexed_copy describe_function(struct scan *s, Dwarf_Die *die)
{
	uint64_t line = 0;

	die_number(die, DW_AT_decl_line, &line);
	return (struct indexed_copy){
		.name = intern(s, dwarf_diename(die) ?: "")->offset,
		.linkage_name = s->unit_is_c ? 0 : intern(s, die_linkage_name(die) ?: "")->offset,
		.file = intern_file(s, die),
		.line = line,
		.flags = (die_flag(die, DW_AT_external) ? COPY_EXTERNAL : 0) |
			 (die_flag(die, DW_AT_noreturn) ? COPY_NO_RETURN : 0),
	};
}

static struct indexed_copy describe_inlined(struct scan *s, Dwarf_Die *die)
{
	Dwarf_Die origin;

	if (!die_reference(die, DW_AT_abstract_origin, &origin))
		return (struct indexed_copy){ 0 };
	size_t slot = slot_for(origin.addr);

	if (s->origins[slot].origin != origin.addr) {
		s->origins[slot].origin = origin.addr;
		s->origins[slot].copy = describe_function(s, &origin);
		s->origins[slot].copy.flags |= COPY_INLINED;
	}
	return s->origins[slot].copy;
}

static void scan_scope(struct scan *s, Dwarf_Die *scope, const char *prefix, int depth);

/* gcc may split a function and then inline its tail into its head again.  That is no new call. */
static bool is_own_tail(Dwarf_Die *die, const struct indexed_copy *copy,
			const struct indexed_copy *around)
{
	uint64_t line;

	return around && copy->name == around->name && copy->line == around->line &&
	       (!die_number(die, DW_AT_call_line, &line) || line == copy->line || line == 0);
}

static void scan_code(struct scan *s, Dwarf_Die *die, const struct indexed_copy *around, int depth)
{
	int tag = dwarf_tag(die);
	struct indexed_copy copy;
	uint64_t address;

	if (tag != DW_TAG_lexical_block && die_entry_address(die, &address)) {
		copy = tag == DW_TAG_subprogram ? describe_function(s, die)
						: describe_inlined(s, die);
		copy.address =
			tag == DW_TAG_subprogram ? die_padded_entry(s->o, die, address) : address;
		copy.die = s->unit_is_split ? die_id(s->o, die) : dwarf_dieoffset(die);
		if (tag != DW_TAG_subprogram && is_own_tail(die, &copy, around))
			copy.flags |= COPY_TAIL;
		if (copy.name)
			buffer_add(&s->writer->parts[INDEX_COPIES], &copy, sizeof(copy));
		around = &copy;
	} else if (!around && s->unit_is_c) {
		return;
	}
	if (depth > MOST_DIE_DEPTH)
		return;
	each_child(child, die)
	{
		tag = dwarf_tag(&child);
		if (tag == DW_TAG_lexical_block || (tag == DW_TAG_inlined_subroutine && around))
			scan_code(s, &child, around, depth + 1);
		else if (tag == DW_TAG_subprogram)
			scan_code(s, &child, NULL, depth + 1);
		else if (!s->unit_is_c &&
			 (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
			scan_scope(s, &child, NULL, depth + 1); /* a lambda */
	}
}

static void list_name(struct scan *s, Dwarf_Die *die, const char *name, uint32_t kind)
{
	struct string *string = intern(s, name);

	/* Every unit repeats the types that it uses, but each variable is defined once. */
	if (kind != NAME_VARIABLE && (string->kinds & 1U << kind))
		return;
	string->kinds |= 1U << kind;
	buffer_add(&s->writer->parts[INDEX_NAMES],
		   &(struct indexed_name){ die_id(s->o, die), string->offset, kind },
		   sizeof(struct indexed_name));
}

/* A name in a C++ scope is listed with it and without. */
static void add_name(struct scan *s, Dwarf_Die *die, const char *prefix, uint32_t kind)
{
	const char *name = prefix ? dwarf_diename(die) : NULL;

	if (!name)
		return;
	/* A kernel's Rust bindings repeat its C types, with some members renamed. */
	if (s->o->handle.kind != DBG_KERNEL || kind == NAME_VARIABLE || !*prefix)
		list_name(s, die, name, kind);
	AUTO_FREE char *scoped = xasprintf("%s%s", prefix, name);
	/* A class's static member is defined outside the class. */
	const char *whole = kind == NAME_VARIABLE && !s->unit_is_c
				    ? demangled(&s->arena, die_linkage_name(die) ?: "")
				    : NULL;

	if (!same_text(whole ?: scoped, name))
		list_name(s, die, whole ?: scoped, kind);
}

static void scan_inner_scope(struct scan *s, Dwarf_Die *die, const char *prefix, int depth)
{
	const char *name = dwarf_diename(die);
	AUTO_FREE char *inner =
		prefix && name && !s->unit_is_c ? xasprintf("%s%s::", prefix, name) : NULL;

	scan_scope(s, die, inner ?: prefix, depth + 1);
}

static void scan_type(struct scan *s, Dwarf_Die *die, const char *prefix, int depth)
{
	enum type_tag tag = tag_of_die(die);

	if (tag == TAG_ANY)
		return;
	if (!dwarf_hasattr(die, DW_AT_declaration))
		add_name(s, die, prefix, tag);
	if (tag == TAG_ENUM || !s->unit_is_c)
		scan_inner_scope(s, die, prefix, depth);
}

/* With no prefix, names are local and are not listed. */
static void scan_scope(struct scan *s, Dwarf_Die *scope, const char *prefix, int depth)
{
	if (depth > MOST_DIE_DEPTH)
		return;
	each_child(child, scope)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram) {
			if (!dwarf_hasattr(&child, DW_AT_declaration))
				scan_code(s, &child, NULL, depth + 1);
		} else if (tag == DW_TAG_variable) {
			if (dwarf_hasattr(&child, DW_AT_location) ||
			    dwarf_hasattr(&child, DW_AT_const_value) ||
			    die_thread_symbol(s->o, &child))
				add_name(s, &child, prefix, NAME_VARIABLE);
		} else if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
			scan_inner_scope(s, &child, prefix, depth);
		} else if (tag == DW_TAG_enumerator) {
			add_name(s, &child, prefix, NAME_ENUMERATOR);
		} else if (s->wants_types) {
			scan_type(s, &child, prefix, depth);
		}
	}
}

/* Scans the units from number `first` up to `end`.  Returns whether there are more. */
static bool scan_units(struct scan *s, Dwarf *handle, size_t first, size_t end)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t type;
	int status = 0;

	memset(s->files, 0, sizeof(s->files));
	for (size_t i = 0;
	     i < end && !(status = dwarf_get_units(handle, unit, &unit, NULL, &type, &die, NULL));
	     i++) {
		if (i % BATCH == 0)
			release_pages(s->o->dwarf);
		if (i < first)
			continue;
		s->unit_is_split =
			type == DW_UT_skeleton &&
			dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
			split.cu;
		if (s->unit_is_split)
			die = split;
		else if (type == DW_UT_skeleton && !s->lacks_split_file++)
			caution("part of the DWARF of %s is in .dwo files that are missing; put "
				"them back where they were built, or their package at %s.dwp",
				s->o->handle.path, s->o->handle.path);
		s->unit_is_c = die_is_c(&die);
		scan_scope(s, &die, "", 0);
	}
	if (status < 0 && handle != s->o->dwarf->shared)
		caution("the DWARF in %s is damaged, and only part of it is used: %s",
			s->o->dwarf->file->path, dwarf_errmsg(-1));
	return status == 0;
}

/* libdw keeps every line table that it has read, which for a kernel comes to hundreds of megabytes.
 * So each batch of units has a handle of its own. */
static void scan_in_batches(struct scan *s)
{
	struct dwarf *dwarf = s->o->dwarf;
	bool has_more = true;

	for (size_t first = 0; has_more; first += BATCH) {
		Dwarf *handle = dwarf_begin_elf(dwarf->file->elf, DWARF_C_READ, NULL);

		if (handle && dwarf->shared)
			dwarf_setalt(handle, dwarf->shared);
		has_more = handle && scan_units(s, handle, first, first + BATCH);
		dwarf_end(handle);
	}
	release_pages(dwarf);
}

void dwarf_scan(struct object *o, struct pack_writer *writer)
{
	AUTO_FREE struct scan *s = xcalloc(1, sizeof(*s));

	s->o = o;
	s->writer = writer;
	s->wants_types = !o->btf;
	if (dwarf_reader(o))
		scan_in_batches(s);
	if (o->dwarf->shared)
		scan_units(s, o->dwarf->shared, 0, SIZE_MAX);
	arena_free(&s->arena);
}
