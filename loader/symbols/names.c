/* An object's symbols, from its own tables or those of its debug file. */
#include "common/elf/demangle.h"
#include "common/elf/elf_symbols.h"
#include "loader/symbols/object.h"
#include "cpu/instructions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct gathering {
	struct object *object;
	struct buffer symbols;
};

static void add_symbol(const struct elf_symbol *found, void *data)
{
	struct gathering *all = data;
	const GElf_Sym *entry = &found->entry;
	int type = GELF_ST_TYPE(entry->st_info);
	uint64_t in_section = entry->st_value - found->section.sh_addr;
	struct symbol symbol = {
		.size = MIN(entry->st_size, UINT32_MAX),
		.rank = elf_symbol_rank(found->name, entry->st_size, type == STT_NOTYPE,
					GELF_ST_BIND(entry->st_info) != STB_LOCAL),
		.is_sized = entry->st_size != 0,
		.is_function = type != STT_NOTYPE,
	};

	if (type == STT_TLS || !object_offset(all->object, entry->st_value, &symbol.offset))
		return;

	/* Assembly code often has no size, and then ends with its section at the latest. */
	if (!symbol.is_sized) {
		if (!(found->section.sh_flags & SHF_EXECINSTR) ||
		    in_section >= found->section.sh_size)
			return;
		symbol.size = MIN(found->section.sh_size - in_section, UINT32_MAX);
	}
	symbol.name = arena_strdup(&all->object->arena, found->name);
	buffer_add(&all->symbols, &symbol, sizeof(symbol));
}

/* Appends a symbol "NAME@plt" for each entry of the procedure linkage tables. */
static void read_stubs(struct object *object, struct buffer *out)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	struct arena arena = { 0 };
	struct table slots = elf_slots(&arena, object->elf);

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;
		Elf_Data *code = elf_getdata(elf_section(object->elf, sections[i], &header), NULL);
		struct stp_stub entry;

		for (size_t at = 0; code && code->d_buf && at < code->d_size; at += entry.size) {
			entry = arch_read_stub((const uint8_t *)code->d_buf + at, code->d_size - at,
					       header.sh_addr + at, header.sh_entsize);
			const char *name = elf_slot_name(&slots, entry.slot);
			struct symbol stub = { .size = entry.size,
					       .is_sized = true,
					       .is_readable = true };

			if (!name || !object_offset(object, header.sh_addr + at, &stub.offset))
				continue;
			stub.name = arena_printf(&object->arena, "%s@plt",
						 demangled(&arena, name) ?: name);
			buffer_add(out, &stub, sizeof(stub));
		}
	}
	arena_free(&arena);
}

static int by_place(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : strcmp(a->name, b->name);
}

/* How much of the code at an offset belongs together: up to a return or a jump that no earlier
 * branch leads past. */
static uint32_t reachable_size(struct object *object, uint32_t offset, uint32_t most)
{
	size_t file_size = 0;
	const char *file = elf_rawfile(object->elf, &file_size);
	uint32_t word = gelf_getclass(object->elf) == ELFCLASS32 ? 4 : 8;
	int64_t size = 0, furthest = 0;

	most = file && offset < file_size ? MIN(most, file_size - offset) : 0;
	while (size < most) {
		uint8_t code[ARCH_CODE_ROOM] = { 0 };

		memcpy(code, file + offset + size, MIN(sizeof(code), (size_t)(most - size)));
		struct stp_instruction it = arch_decode(code, word);

		size += it.length;
		if (it.effect == STP_DOES_BRANCH && size + it.number < most)
			furthest = MAX(furthest, size + it.number);
		if (size > furthest && stp_ends_flow(it.effect))
			break;
	}
	return MIN(size, most);
}

/* The functions after a symbol with no size may have had their own symbols stripped.  One with no
 * type either may only mark a place, where such a function happens to be. */
static void measure(struct object *object, struct symbol *symbol, const struct extent *function)
{
	if (function && function->offset <= symbol->offset) {
		uint32_t rest = function->offset + function->size - symbol->offset;

		symbol->size = symbol->is_function ? MIN(symbol->size, rest) : 0;
		if (function->offset == symbol->offset)
			return;
	} else if (function) {
		symbol->size = MIN(symbol->size, function->offset - symbol->offset);
	}
	symbol->size = reachable_size(object, symbol->offset, symbol->size);
}

static void measure_unsized(struct object *object)
{
	struct arena arena = { 0 };
	extent_list functions = { 0 };
	uint32_t next = 0;
	bool has_functions = false;

	for (size_t i = 0; i < object->symbol_count; i++) {
		struct symbol *symbol = &object->symbols[i];

		if (symbol->is_sized)
			continue;
		if (!has_functions)
			functions = object_functions(object, &arena);
		has_functions = true;
		while (next < functions.count &&
		       functions.items[next].offset + functions.items[next].size <= symbol->offset)
			next++;
		measure(object, symbol, next < functions.count ? &functions.items[next] : NULL);
	}
	arena_free(&arena);
}

static void read_symbols(struct object *object)
{
	if (object->has_symbols || !object_read(object))
		return;
	struct gathering all = { .object = object };

	read_stubs(object, &all.symbols);
	elf_program_symbols(&object->program, add_symbol, &all);
	size_t count = all.symbols.length / sizeof(struct symbol);
	struct symbol *symbols = (struct symbol *)all.symbols.data, *last = NULL;

	if (count)
		qsort(symbols, count, sizeof(*symbols), by_place);
	for (size_t i = 0; i < count; i++) {
		const struct symbol *next = &symbols[i];
		uint32_t gap = last ? next->offset - last->offset : 0;

		/* An alias, or a label inside a function. */
		if (last && (!gap || (last->is_sized && !next->is_sized && gap < last->size)))
			continue;
		if (last && !last->is_sized)
			last->size = MIN(last->size, gap);
		last = &symbols[object->symbol_count++];
		*last = *next;
	}
	object->symbols = symbols;
	object->has_symbols = true;
	measure_unsized(object);
}

static const struct symbol *readable(struct object *object, struct symbol *symbol)
{
	if (!symbol->is_readable)
		symbol->name = demangled(&object->arena, symbol->name) ?: symbol->name;
	symbol->is_readable = true;
	return symbol;
}

const struct symbol *object_symbol(struct object *object, uint64_t offset)
{
	read_symbols(object);
	size_t low = 0, high = object->symbol_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (object->symbols[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || offset - object->symbols[low - 1].offset >= object->symbols[low - 1].size)
		return NULL;
	return readable(object, &object->symbols[low - 1]);
}

uint32_t object_name_table(struct object *object, struct buffer *out)
{
	AUTO_BUFFER struct buffer texts = { 0 };

	read_symbols(object);
	for (size_t i = 0; i < object->symbol_count; i++) {
		const struct symbol *symbol = readable(object, &object->symbols[i]);
		struct stp_text_row row = { symbol->offset, symbol->size, texts.length };

		buffer_add(out, &row, sizeof(row));
		buffer_add(&texts, symbol->name, strlen(symbol->name) + 1);
	}
	buffer_add(out, buffer_text(&texts), texts.length);
	return object->symbol_count;
}
