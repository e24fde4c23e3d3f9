/* An object's source lines and inlined functions, from DWARF or Go's table. */
#include "common/base/table.h"
#include "common/elf/demangle.h"
#include "loader/symbols/object.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* libdw keeps all that it decodes, so it is started afresh after this many rows. */
#define ROWS_AT_A_TIME 200000
#define DEEPEST 200

struct line_writer {
	struct object *object;
	struct arena arena;
	struct table files; /* of each name, where it is in `texts` */
	struct buffer rows, texts;
};

static Dwarf *dwarf_of(struct object *object)
{
	if (!object_read(object))
		return NULL;
	Elf *elf = object->sought_dwarf ? NULL : elf_program_debug_file(&object->program);

	if (elf)
		object->dwarf =
			dwarf_begin_any(&object->arena, elf, object->path, &object->split_files);
	object->sought_dwarf = true;
	return object->dwarf;
}

static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	/* clang writes no index of addresses. */
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

static const char *name_of(struct object *object, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return (symbol ? demangled(&object->arena, symbol) : NULL) ?: dwarf_diename(function) ?: "?";
}

static struct inlined describe_inlined(struct object *object, Dwarf_Die *copy)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;
	Dwarf_Die unit;
	bool has_file = !dwarf_formudata(dwarf_attr(copy, DW_AT_call_file, &attribute), &file) &&
			!dwarf_getsrcfiles(dwarf_diecu(copy, &unit, NULL, NULL), &files, NULL);

	dwarf_formudata(dwarf_attr(copy, DW_AT_call_line, &attribute), &line);
	return (struct inlined){ name_of(object, copy),
				 has_file ? dwarf_filesrc(files, file, NULL, NULL) : NULL, line };
}

/* Returns whether the address is in the scope. */
static bool descend(struct object *object, Dwarf_Die *scope, Dwarf_Addr address, int depth,
		    inlined_list *found)
{
	Dwarf_Die child;

	for (int failed = dwarf_child(scope, &child); !failed && depth < DEEPEST;
	     failed = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);
		bool holds = (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
			      tag == DW_TAG_inlined_subroutine) &&
			     dwarf_haspc(&child, address) > 0;

		if (holds && tag == DW_TAG_inlined_subroutine)
			vec_push(&object->arena, found, describe_inlined(object, &child));
		if ((holds || tag == DW_TAG_namespace) &&
		    (descend(object, &child, address, depth + 1, found) || holds))
			return true;
	}
	return false;
}

static const char *go_place(const struct go_table *go, const struct go_function *function,
			    uint64_t address, uint32_t *line)
{
	*line = go_value_at(go, function, function->lines, address);
	return go_file(go, function, go_value_at(go, function, function->files, address));
}

static void find_in_go(struct object *object, const struct go_function *function, uint64_t address,
		       inlined_list *found)
{
	struct inlined all[DEEPEST];
	int count = 0;

	for (; count < DEEPEST &&
	       (all[count].name = go_leave_inlined(&object->go, function, &address));
	     count++)
		all[count].file = go_place(&object->go, function, address, &all[count].line);
	while (count--)
		vec_push(&object->arena, found, all[count]);
}

inlined_list object_inlined(struct object *object, uint64_t offset)
{
	AUTO_FREE char *key = xasprintf("%" PRIx64, offset);
	inlined_list *found = table_get(&object->inlined, key);
	struct go_function function;
	Dwarf_Addr address;
	Dwarf_Die unit, split = { 0 };

	if (found)
		return *found;
	found = arena_new(&object->arena, inlined_list);
	table_put(&object->arena, &object->inlined, arena_strdup(&object->arena, key), found);
	if (!object_read(object) || !object_address(object, offset, &address))
		return *found;
	if (go_function_at(&object->go, address, &function)) {
		find_in_go(object, &function, address, found);
		return *found;
	}
	Dwarf *dwarf = dwarf_of(object);

	if (dwarf && find_unit(dwarf, address, &unit)) {
		dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		descend(object, split.cu ? &split : &unit, address, 0, found);
	}
	return *found;
}

static const char *go_line(struct object *object, uint64_t offset, uint32_t *line)
{
	struct go_function function;
	uint64_t address;

	return object_read(object) && object_address(object, offset, &address) &&
			       go_function_at(&object->go, address, &function)
		       ? go_place(&object->go, &function, address, line)
		       : NULL;
}

const char *object_line(struct object *object, uint64_t offset, uint32_t *line)
{
	Dwarf_Addr address;
	Dwarf *dwarf = dwarf_of(object);
	Dwarf_Die unit;
	int number = 0;

	if (!dwarf || !object_address(object, offset, &address) ||
	    !find_unit(dwarf, address, &unit))
		return go_line(object, offset, line);
	Dwarf_Line *found = dwarf_getsrc_die(&unit, address);

	if (!found || dwarf_lineno(found, &number) != 0 || !number)
		return NULL;
	*line = number;
	return dwarf_linesrc(found, NULL, NULL);
}

static uint32_t text_of(struct line_writer *writer, const char *file)
{
	uint32_t *place = table_get(&writer->files, file);

	if (!place) {
		place = arena_new(&writer->arena, uint32_t);
		*place = writer->texts.length;
		buffer_add(&writer->texts, file, strlen(file) + 1);
		table_put(&writer->arena, &writer->files, arena_strdup(&writer->arena, file),
			  place);
	}
	return *place;
}

/* Returns how many rows libdw decoded. */
static size_t add_unit(struct line_writer *writer, Dwarf_Die *unit)
{
	size_t count = 0, start = writer->rows.length;
	struct stp_text_row row = { 0 }, last = { 0 };
	const char *last_file = NULL;
	Dwarf_Lines *lines;

	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		return 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		const char *file = dwarf_linesrc(line, NULL, NULL);
		bool is_first = writer->rows.length == start, is_end = false;
		Dwarf_Addr address;
		int number = 0;

		if (!file || dwarf_lineaddr(line, &address) != 0 ||
		    !object_offset(writer->object, address, &row.offset))
			continue;
		dwarf_lineendsequence(line, &is_end);
		dwarf_lineno(line, &number);
		row.number = is_end ? 0 : number;
		if (file != last_file)
			row.text = text_of(writer, last_file = file);
		if (!is_first && row.number == last.number && row.text == last.text)
			continue;
		if (!is_first && row.offset == last.offset)
			writer->rows.length -= sizeof(row);
		buffer_add(&writer->rows, &row, sizeof(row));
		last = row;
	}
	return count;
}

/* For a Go program with no DWARF. */
static void add_go_function(struct line_writer *writer, const struct go_function *function)
{
	const struct go_table *go = &writer->object->go;
	struct go_run lines = go_run_of(function, function->lines);
	struct go_run files = go_run_of(function, function->files);
	struct stp_text_row row;

	while (go_run_next(go, &lines)) {
		while (files.end <= lines.start && go_run_next(go, &files))
			;
		row.number = lines.value;
		row.text = text_of(writer, go_file(go, function, files.value) ?: "?");
		if (object_offset(writer->object, lines.start, &row.offset))
			buffer_add(&writer->rows, &row, sizeof(row));
	}
	row.number = row.text = 0;
	if (object_offset(writer->object, lines.end, &row.offset))
		buffer_add(&writer->rows, &row, sizeof(row));
}

/* Where one unit ends and the next starts, the start must be the later row. */
static int by_offset(const void *left, const void *right)
{
	const struct stp_text_row *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

uint32_t object_line_table(struct object *object, struct buffer *out)
{
	struct line_writer writer = { .object = object };
	Dwarf *whole = dwarf_of(object), *dwarf = whole;
	size_t header, decoded = 0;
	Dwarf_Die unit;

	for (Dwarf_Off at = 0, next;
	     dwarf && dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0; at = next) {
		if (dwarf_offdie(dwarf, at + header, &unit))
			decoded += add_unit(&writer, &unit);
		if (decoded < ROWS_AT_A_TIME)
			continue;
		if (dwarf != whole)
			dwarf_end(dwarf);
		dwarf = dwarf_begin_elf(dwarf_getelf(whole), DWARF_C_READ, NULL);
		decoded = 0;
	}
	if (dwarf != whole)
		dwarf_end(dwarf);
	struct go_function function;

	for (uint32_t i = 0; !whole && go_function(&object->go, i, &function); i++)
		add_go_function(&writer, &function);
	uint32_t count = writer.rows.length / sizeof(struct stp_text_row);

	if (count)
		qsort(writer.rows.data, count, sizeof(struct stp_text_row), by_offset);
	buffer_add(out, buffer_text(&writer.rows), writer.rows.length);
	buffer_add(out, buffer_text(&writer.texts), writer.texts.length);
	buffer_free(&writer.rows);
	buffer_free(&writer.texts);
	arena_free(&writer.arena);
	return count;
}
