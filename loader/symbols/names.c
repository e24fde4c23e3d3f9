/* An object's symbols, from its own tables or those of its debug file. */
#include "common/demangle.h"
#include "loader/symbols/object.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* `read` is a better name than `__libc_read`, and a global one better than a local one. */
static uint32_t rank_of(const char *name, const GElf_Sym *symbol)
{
	uint32_t underscores = MIN(strspn(name, "_"), 3);
	uint32_t is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;

	return (uint32_t)!symbol->st_size << 24 | underscores << 20 | is_local << 16 |
	       MIN(strcspn(name, "@"), 0xffff);
}

static bool read_symbol(struct object *object, int index, struct symbol *out)
{
	GElf_Addr address, bias;
	GElf_Shdr section;
	GElf_Word in;
	GElf_Sym symbol;
	Elf *elf;
	const char *name =
		dwfl_module_getsym_info(object->module, index, &symbol, &address, &in, &elf, &bias);

	if (!name || !*name || in == SHN_UNDEF || in >= SHN_LORESERVE)
		return false;
	int type = GELF_ST_TYPE(symbol.st_info);

	if (type == STT_SECTION || type == STT_FILE || type == STT_TLS)
		return false;
	*out = (struct symbol){ .size = MIN(symbol.st_size, UINT32_MAX),
				.rank = rank_of(name, &symbol),
				.is_sized = symbol.st_size != 0 };

	/* Assembly code often has no size, and then runs to the next symbol of its section. */
	if (!out->is_sized) {
		if (!gelf_getshdr(elf_getscn(elf, in), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR) ||
		    address - bias - section.sh_addr >= section.sh_size)
			return false;
		out->size = MIN(section.sh_addr + section.sh_size - (address - bias), UINT32_MAX);
	}
	out->name = arena_strndup(&object->arena, name, strcspn(name, "@"));
	return object_offset(object, address, &out->offset);
}

static int by_place(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : strcmp(a->name, b->name);
}

static void read_symbols(struct object *object)
{
	if (object->has_symbols || !object_read(object))
		return;
	int total = MAX(dwfl_module_getsymtab(object->module), 1);
	struct symbol *symbols = xcalloc(total, sizeof(*symbols)), *last = NULL;
	size_t count = 0;

	for (int i = 1; i < total; i++)
		count += read_symbol(object, i, &symbols[count]);
	qsort(symbols, count, sizeof(*symbols), by_place);
	for (const struct symbol *next = symbols; next < symbols + count; next++) {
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
