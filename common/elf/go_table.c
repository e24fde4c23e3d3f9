#include "common/elf/go_table.h"

#include "common/elf/elf_data.h"

#include <string.h>
#include <sys/param.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The header's words, which follow 8 bytes */
enum {
	FUNCTION_COUNT,
	FILE_COUNT,
	TEXT,
	NAMES,
	UNITS,
	FILES,
	RUNS,
	FUNCTIONS,
	HEADER_WORDS,
};

static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < table->size && size <= table->size - offset)
		memcpy(&value, table->bytes + offset, size);
	return value;
}

static uint32_t field_at(const struct go_table *table, uint64_t offset, uint64_t index)
{
	return number_at(table, offset + index * sizeof(uint32_t), sizeof(uint32_t));
}

static const char *text_at(const struct go_table *table, uint64_t offset)
{
	return offset < table->size && memchr(table->bytes + offset, 0, table->size - offset)
		       ? (const char *)table->bytes + offset
		       : NULL;
}

static uint64_t header_word(const struct go_table *table, unsigned index)
{
	return number_at(table, 8 + (uint64_t)index * table->word, table->word);
}

static bool read_header(struct go_table *table)
{
	uint32_t magic = field_at(table, 0, 0);

	table->step = number_at(table, 6, 1);
	table->word = number_at(table, 7, 1);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || number_at(table, 4, 2) ||
	    (table->word != 4 && table->word != 8))
		return false;
	table->has_first_lines = magic == MAGIC_1_20;
	table->count = header_word(table, FUNCTION_COUNT);
	table->start = header_word(table, TEXT);
	table->names = header_word(table, NAMES);
	table->units = header_word(table, UNITS);
	table->files = header_word(table, FILES);
	table->runs = header_word(table, RUNS);
	table->functions = header_word(table, FUNCTIONS);
	return table->names < table->units && table->units < table->files &&
	       table->files < table->runs && table->runs < table->functions &&
	       table->functions < table->size &&
	       table->count < (table->size - table->functions) / 8;
}

/* The runtime's own description of the program starts with the addresses of the table and of its
 * names.  Later versions have the start of the code only there. */
static void read_module(struct go_table *table, uint64_t address)
{
	enum {
		CODE = 22,
		EXTRAS = 38, /* and two words later from 1.20 */
		WORDS = 41
	};
	struct arena arena = { 0 };
	GElf_Shdr header;
	size_t count = table->word == sizeof(uint64_t) &&
				       (elf_section(table->elf, ".go.module", &header) ||
					elf_section(table->elf, ".noptrdata", &header)) &&
				       elf_bytes_at(table->elf, header.sh_addr, &count)
			       ? MIN(count, header.sh_size) / sizeof(uint64_t)
			       : 0;
	const uint64_t *words =
		count ? elf_pointers_at(&arena, table->elf, header.sh_addr, count) : NULL;

	for (size_t i = 0; i + WORDS <= count; i++) {
		if (words[i] == address && words[i + 1] == address + table->names) {
			table->start = words[i + CODE];
			table->extras = words[i + EXTRAS + (table->has_first_lines ? 2 : 0)];
			break;
		}
	}
	arena_free(&arena);
}

/* Another linker may have merged it into a larger section. */
struct go_table go_table_of(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section(elf, ".gopclntab", &header)
				   ?: elf_section(elf, ".data.rel.ro.gopclntab", &header);

	if (!section && elf_section(elf, ".go.buildinfo", NULL))
		section = elf_section(elf, ".data.rel.ro", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	for (size_t at = 0; data && data->d_buf && at < data->d_size; at += sizeof(uint32_t)) {
		struct go_table table = { .bytes = (uint8_t *)data->d_buf + at,
					  .size = data->d_size - at,
					  .elf = elf };

		if (!read_header(&table))
			continue;
		read_module(&table, header.sh_addr + at);
		table.end = table.start + field_at(&table, table.functions, 2 * table.count);
		if (table.start)
			return table;
	}
	return (struct go_table){ 0 };
}

bool go_function(const struct go_table *table, uint64_t index, struct go_function *out)
{
	enum {
		NAME = 1,
		SIZES = 4,
		FILE_NUMBERS,
		LINES,
		SERIES_COUNT,
		UNIT,
		KIND,
		COPIES = 2, /* among the series that follow those */
		TREE = 3,   /* among the further data after them */
	};
	uint64_t at = table->functions + field_at(table, table->functions, 2 * index + 1);
	uint64_t last = KIND + table->has_first_lines, series = field_at(table, at, SERIES_COUNT);
	bool has_copies =
		table->extras && series > COPIES && field_at(table, at, last) >> 24 > TREE;

	*out = (struct go_function){
		.name = text_at(table, table->names + field_at(table, at, NAME)) ?: "",
		.start = table->start + field_at(table, table->functions, 2 * index),
		.end = table->start + field_at(table, table->functions, 2 * index + 2),
		.sizes = field_at(table, at, SIZES),
		.files = field_at(table, at, FILE_NUMBERS),
		.lines = field_at(table, at, LINES),
		.unit = field_at(table, at, UNIT),
		.flags = field_at(table, at, last) >> 8 & 0xff,
		.copies = has_copies ? field_at(table, at, last + 1 + COPIES) : 0,
		.tree = field_at(table, at, last + 1 + series + TREE),
	};
	return index < table->count && out->start <= out->end;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out)
{
	uint64_t low = 0, high = table->count;

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (table->start + field_at(table, table->functions, 2 * middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return go_function(table, low, out) && out->start <= address && address < out->end;
}

struct go_run go_run_of(const struct go_function *function, uint32_t series)
{
	return (struct go_run){ 0, function->start, series, -1 };
}

static uint32_t next_number(const struct go_table *table, struct go_run *run)
{
	uint32_t value = 0, byte = 0x80;

	for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = number_at(table, table->runs + run->next++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Each is a change of the value, with its sign in the low bit, and a length.  No change ends them,
 * except at the start. */
bool go_run_next(const struct go_table *table, struct go_run *run)
{
	uint32_t change = run->next ? next_number(table, run) : 0;

	if (!run->next || (!change && run->start)) {
		run->next = 0;
		return false;
	}
	run->value = (int32_t)(run->value + (change & 1 ? ~(change >> 1) : change >> 1));
	run->start = run->end;
	run->end += (uint64_t)next_number(table, run) * table->step;
	return run->end > run->start && run->end <= table->end;
}

int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    uint32_t series, uint64_t address)
{
	for (struct go_run run = go_run_of(function, series); go_run_next(table, &run);)
		if (address < run.end)
			return run.value;
	return -1;
}

/* A copy is 5 fields, or 4 from 1.20.  One is its name, and the next a place in its call. */
const char *go_leave_inlined(const struct go_table *table, const struct go_function *function,
			     uint64_t *address)
{
	int64_t copy = go_value_at(table, function, function->copies, *address);
	uint64_t at = table->extras + function->tree +
		      sizeof(uint32_t) * (table->has_first_lines ? 4 * copy + 1 : 5 * copy + 3);
	uint64_t name = table->names + elf_number_at(table->elf, at, sizeof(uint32_t));

	*address = function->start +
		   elf_number_at(table->elf, at + sizeof(uint32_t), sizeof(uint32_t));
	return copy >= 0 && *address < function->end && name > table->names &&
			       name < table->units && !table->bytes[name - 1]
		       ? text_at(table, name)
		       : NULL;
}

const char *go_file(const struct go_table *table, const struct go_function *function,
		    int32_t number)
{
	return number < 0
		       ? NULL
		       : text_at(table, table->files + field_at(table, table->units,
								(uint64_t)function->unit + number));
}
