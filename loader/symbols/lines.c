/* An object's source lines, from DWARF. */
#include "common/base/table.h"
#include "loader/symbols/object.h"

#include <stdlib.h>
#include <string.h>

/* libdw keeps all that it decodes, so it is started afresh after this many rows. */
#define ROWS_AT_A_TIME 200000

struct line_writer {
	struct object *object;
	struct arena arena;
	struct table files; /* of each name, where it is in `texts` */
	struct buffer rows, texts;
};

static Dwarf *dwarf_of(struct object *object, Dwarf_Addr *bias)
{
	return object_read(object) ? dwfl_module_getdwarf(object->program.module, bias) : NULL;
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

const char *object_line(struct object *object, uint64_t offset, uint32_t *line)
{
	Dwarf_Addr bias, address;
	Dwarf *dwarf = dwarf_of(object, &bias);
	Dwarf_Die unit;
	int number = 0;

	if (!dwarf || !object_address(object, offset, &address) ||
	    !find_unit(dwarf, address - bias, &unit))
		return NULL;
	Dwarf_Line *found = dwarf_getsrc_die(&unit, address - bias);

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
static size_t add_unit(struct line_writer *writer, Dwarf_Die *unit, Dwarf_Addr bias)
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
		    !object_offset(writer->object, address + bias, &row.offset))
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
	Dwarf_Addr bias;
	Dwarf *whole = dwarf_of(object, &bias), *dwarf = whole;
	size_t header, decoded = 0;
	Dwarf_Die unit;

	for (Dwarf_Off at = 0, next;
	     dwarf && dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0; at = next) {
		if (dwarf_offdie(dwarf, at + header, &unit))
			decoded += add_unit(&writer, &unit, bias);
		if (decoded < ROWS_AT_A_TIME)
			continue;
		if (dwarf != whole)
			dwarf_end(dwarf);
		dwarf = dwarf_begin_elf(dwarf_getelf(whole), DWARF_C_READ, NULL);
		decoded = 0;
	}
	if (dwarf != whole)
		dwarf_end(dwarf);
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
