/* The index of an object's DWARF: each copy of each function, and its types and globals by name. */
#include "translator/debuginfo/dwarf_reader.h"

#include <stdlib.h>
#include <string.h>

/* A smaller file is scanned faster than it is worth keeping an index of. */
#define LEAST_CACHED_SIZE (1 << 20)

static int compare_copies(const void *left, const void *right, void *strings)
{
	const struct indexed_copy *a = left, *b = right;

	if (a->name != b->name)
		return strcmp((const char *)strings + a->name, (const char *)strings + b->name);
	return (a->address > b->address) - (a->address < b->address);
}

static int compare_entries(const void *left, const void *right, void *data)
{
	const struct indexed_copy *copies = data;
	uint64_t a = copies[*(const uint32_t *)left].address,
		 b = copies[*(const uint32_t *)right].address;

	return (a > b) - (a < b);
}

static int compare_names(const void *left, const void *right, void *strings)
{
	const struct indexed_name *a = left, *b = right;

	return strcmp((const char *)strings + a->name, (const char *)strings + b->name)
		       ?: (a->die > b->die) - (a->die < b->die);
}

static void sort_part(struct buffer *part, size_t size,
		      int (*compare)(const void *, const void *, void *), void *data)
{
	if (part->length)
		qsort_r(part->data, part->length / size, size, compare, data);
}

static void build_index(struct object *o, const char *name)
{
	struct pack_writer writer = { 0 };
	struct buffer *parts = writer.parts;

	dwarf_scan(o, &writer);
	sort_part(&parts[INDEX_COPIES], sizeof(struct indexed_copy), compare_copies,
		  parts[INDEX_STRINGS].data);
	sort_part(&parts[INDEX_NAMES], sizeof(struct indexed_name), compare_names,
		  parts[INDEX_STRINGS].data);

	struct indexed_copy *copies = (struct indexed_copy *)parts[INDEX_COPIES].data;

	for (uint32_t rank = 0; rank < parts[INDEX_COPIES].length / sizeof(*copies); rank++)
		if (!(copies[rank].flags & COPY_INLINED))
			buffer_add(&parts[INDEX_ENTRIES], &rank, sizeof(rank));
	sort_part(&parts[INDEX_ENTRIES], sizeof(uint32_t), compare_entries, copies);
	pack_finish(o->dbg, &writer, o->dwarf->handle ? name : NULL, &o->dwarf->index);
}

static const struct pack *index_of(struct object *o)
{
	static const struct pack empty;
	struct dwarf *dwarf = o->dwarf;

	if (!dwarf || dwarf->is_indexed)
		return dwarf ? &dwarf->index : &empty;
	const char *id = dbg_build_id(&o->handle);
	/* The size tells a debug file from the same one after dwz, or compressed. */
	const char *name = dwarf->file->size < LEAST_CACHED_SIZE ? NULL
			   : *id ? arena_printf(o->arena, "dwarf-%s-%zx%s", id, dwarf->file->size,
						o->btf ? "" : "-types")
				 : pack_name_for_file(o->arena, "dwarf", dwarf->file->path);

	dwarf->is_indexed = true;
	if (!pack_open(o->dbg, name, &dwarf->index))
		build_index(o, name);
	return &dwarf->index;
}

static const struct indexed_copy *copies_in(const struct pack *index)
{
	return index->parts[INDEX_COPIES].data;
}

static const char *copy_name(const void *index, size_t rank)
{
	return pack_string(index, copies_in(index)[rank].name);
}

void dwarf_copy_ranks(struct object *o, const char *glob, size_t *first, size_t *end)
{
	const struct pack *index = index_of(o);

	range_for_glob(glob, pack_count(index, INDEX_COPIES, struct indexed_copy), copy_name, index,
		       first, end);
}

struct function_copy dwarf_copy_by_rank(struct object *o, size_t rank)
{
	const struct pack *index = index_of(o);
	const struct indexed_copy *copy = &copies_in(index)[rank];

	return (struct function_copy){ .name = pack_string(index, copy->name),
				       .linkage_name = pack_string(index, copy->linkage_name),
				       .file = pack_string(index, copy->file),
				       .line = copy->line,
				       .flags = copy->flags,
				       .address = copy->address,
				       .die = copy->die };
}

bool dwarf_copy_entered_at(struct object *o, uint64_t address, struct function_copy *out)
{
	const struct pack *index = index_of(o);
	const uint32_t *ranks = index->parts[INDEX_ENTRIES].data;

	for (size_t low = 0, high = pack_count(index, INDEX_ENTRIES, uint32_t); low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t found = copies_in(index)[ranks[middle]].address;

		if (found == address) {
			*out = dwarf_copy_by_rank(o, ranks[middle]);
			return true;
		}
		if (found < address)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

static const struct indexed_name *names_in(const struct pack *index)
{
	return index->parts[INDEX_NAMES].data;
}

static const char *listed_name(const void *index, size_t rank)
{
	return pack_string(index, names_in(index)[rank].name);
}

bool dwarf_named(struct object *o, const char *name, uint32_t kind, uint32_t nth, Dwarf_Die *out)
{
	const struct pack *index = index_of(o);
	size_t count = pack_count(index, INDEX_NAMES, struct indexed_name);

	for (size_t rank = first_not_below(name, count, listed_name, index);
	     rank < count && same_text(listed_name(index, rank), name); rank++)
		if (names_in(index)[rank].kind == kind && nth-- == 0)
			return die_of_id(o, names_in(index)[rank].die, out);
	return false;
}

void dwarf_type_names(struct object *o, text_list *out)
{
	const struct pack *index = index_of(o);

	for (size_t rank = 0; rank < pack_count(index, INDEX_NAMES, struct indexed_name); rank++)
		if (names_in(index)[rank].kind <= TAG_PLAIN)
			vec_push(o->arena, out, listed_name(index, rank));
}
