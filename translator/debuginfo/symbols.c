#include "translator/debuginfo/symbols.h"

#include "common/elf/elf_symbols.h"
#include "translator/debuginfo/variables.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

void symbols_add(struct pack_writer *writer, const char *name, struct symbol symbol)
{
	/* These label the padding before each function. */
	if (!*name || starts_with(name, "__pfx_") || starts_with(name, "__cfi_") ||
	    starts_with(name, ".L"))
		return;
	symbol.name = pack_add_string(writer, name);
	buffer_add(&writer->parts[OBJECT_SYMBOLS], &symbol, sizeof(symbol));
}

void symbols_add_lettered(struct pack_writer *writer, const char *name, char letter,
			  uint64_t address)
{
	struct symbol symbol = { .address = address };

	if (letter && strchr("tTwW", letter))
		symbol.flags |= SYMBOL_FUNCTION;
	if (isupper((unsigned char)letter))
		symbol.flags |= SYMBOL_GLOBAL;
	symbols_add(writer, name, symbol);
}

static uint16_t flags_of_section(const char *name)
{
	if (starts_with(name, ".init") || starts_with(name, ".exit"))
		return SYMBOL_INIT;
	if (starts_with(name, ".noinstr") || starts_with(name, ".kprobes"))
		return SYMBOL_NO_PROBE;
	return starts_with(name, ".data..percpu") ? SYMBOL_PER_CPU : 0;
}

struct table_reader {
	struct pack_writer *writer;
	const struct elf_file *file;
	enum dbg_object_kind kind;
};

static void add_elf_symbol(const struct elf_symbol *found, void *data)
{
	const struct table_reader *reader = data;
	const GElf_Sym *entry = &found->entry;
	int type = GELF_ST_TYPE(entry->st_info);
	struct symbol symbol = { .address = elf_file_symbol_address(reader->file, entry),
				 .size = entry->st_size,
				 .section = entry->st_shndx };

	/* Code is read through its section. */
	if (!found->section.sh_flags)
		return;
	if (type == STT_FUNC || (reader->kind == DBG_KERNEL && type == STT_NOTYPE &&
				 (found->section.sh_flags & SHF_EXECINSTR)))
		symbol.flags |= SYMBOL_FUNCTION;
	if (type == STT_GNU_IFUNC)
		symbol.flags |= SYMBOL_INDIRECT;
	if (type == STT_TLS)
		symbol.flags |= SYMBOL_THREAD_LOCAL;
	if (GELF_ST_BIND(entry->st_info) != STB_LOCAL)
		symbol.flags |= SYMBOL_GLOBAL;
	if (reader->kind != DBG_USER)
		symbol.flags |=
			flags_of_section(elf_file_section_name(reader->file, &found->section));
	symbols_add(reader->writer, found->name, symbol);
}

bool symbols_add_table(struct pack_writer *writer, const struct elf_file *file,
		       enum dbg_object_kind kind)
{
	return elf_table_symbols(file->elf, ".symtab", add_elf_symbol,
				 &(struct table_reader){ writer, file, kind });
}

void symbols_add_program(struct pack_writer *writer, const struct object *o, const char *debug_path)
{
	struct elf_program program = { .path = o->handle.path, .debug_path = debug_path };
	AUTO_CLOSE int file = open(o->file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (elf_program_open(&program, file))
		elf_program_symbols(&program, add_elf_symbol,
				    &(struct table_reader){ writer, o->file, DBG_USER });
	elf_program_close(&program);
}

size_t symbol_count(const struct pack *pack)
{
	return pack_count(pack, OBJECT_SYMBOLS, struct symbol);
}

static const struct symbol *all_symbols(const struct pack *pack)
{
	return pack->parts[OBJECT_SYMBOLS].data;
}

const char *symbol_name(const struct pack *pack, const struct symbol *symbol)
{
	return pack_string(pack, symbol->name);
}

const struct symbol *symbol_by_rank(const struct pack *pack, size_t rank)
{
	const uint32_t *order = pack->parts[OBJECT_SYMBOL_ORDER].data;

	return &all_symbols(pack)[order[rank] < symbol_count(pack) ? order[rank] : 0];
}

static const char *name_by_rank(const void *pack, size_t rank)
{
	return symbol_name(pack, symbol_by_rank(pack, rank));
}

void symbol_ranks(const struct pack *pack, const char *glob, size_t *first, size_t *end)
{
	range_for_glob(glob, symbol_count(pack), name_by_rank, pack, first, end);
}

const struct symbol *symbol_named(const struct pack *pack, const char *name)
{
	size_t count = symbol_count(pack);
	const struct symbol *best = NULL;

	for (size_t rank = first_not_below(name, count, name_by_rank, pack);
	     rank < count && same_text(name_by_rank(pack, rank), name); rank++)
		if (!best || (symbol_by_rank(pack, rank)->flags & ~best->flags & SYMBOL_GLOBAL))
			best = symbol_by_rank(pack, rank);
	return best;
}

uint32_t symbol_alias_rank(const struct pack *pack, enum dbg_object_kind kind,
			   const struct symbol *symbol)
{
	bool is_global = symbol->flags & SYMBOL_GLOBAL;

	if (kind != DBG_USER)
		return !is_global;
	return elf_symbol_rank(symbol_name(pack, symbol), symbol->size, false, is_global);
}

struct sorting {
	const struct pack *view;
	enum dbg_object_kind kind;
};

/* Among aliases, functions come first. */
static int compare_addresses(const void *left, const void *right, void *data)
{
	const struct symbol *a = left, *b = right;
	const struct sorting *s = data;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (b->flags & SYMBOL_FUNCTION) - (a->flags & SYMBOL_FUNCTION)
		       ?: (int)symbol_alias_rank(s->view, s->kind, a) -
				  (int)symbol_alias_rank(s->view, s->kind, b)
		       ?: strcmp(symbol_name(s->view, a), symbol_name(s->view, b));
}

static int compare_names(const void *left, const void *right, void *view)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return strcmp(symbol_name(view, &all_symbols(view)[a]),
		      symbol_name(view, &all_symbols(view)[b]))
		       ?: (a > b) - (a < b);
}

static void flag_range(struct symbol *symbols, const struct pack *view, const char *start_name,
		       const char *end_name, uint16_t set, uint16_t clear)
{
	const struct symbol *start = symbol_named(view, start_name);
	const struct symbol *end = end_name ? symbol_named(view, end_name) : NULL;

	for (size_t i = 0; start && (end || !end_name) && i < symbol_count(view); i++)
		if (symbols[i].address >= start->address &&
		    (!end || symbols[i].address < end->address))
			symbols[i].flags = (symbols[i].flags | set) & ~clear;
}

/* A kernel's own table has no sections or sizes, but names the bounds of its sections. */
static void describe_kernel_symbols(struct symbol *symbols, const struct pack *view)
{
	size_t count = symbol_count(view);

	flag_range(symbols, view, "_etext", "_sinittext", 0, SYMBOL_FUNCTION);
	flag_range(symbols, view, "__init_begin", "__init_end", SYMBOL_INIT, 0);
	flag_range(symbols, view, "__per_cpu_start", "__per_cpu_end", SYMBOL_PER_CPU, SYMBOL_INIT);
	flag_range(symbols, view, "__noinstr_text_start", "__noinstr_text_end", SYMBOL_NO_PROBE, 0);
	flag_range(symbols, view, "__entry_text_start", "__entry_text_end", SYMBOL_NO_PROBE, 0);
	flag_range(symbols, view, "__kprobes_text_start", "__kprobes_text_end", SYMBOL_NO_PROBE, 0);
	for (size_t i = count, next = count; i-- > 0;) {
		if (i + 1 < count && symbols[i + 1].address != symbols[i].address)
			next = i + 1;
		if (!symbols[i].size && next < count)
			symbols[i].size = symbols[next].address - symbols[i].address;
	}
}

static void view_part(const struct pack_writer *writer, size_t part, struct pack *view)
{
	view->parts[part].data = writer->parts[part].data;
	view->parts[part].size = writer->parts[part].length;
}

void symbols_finish(struct pack_writer *writer, enum dbg_object_kind kind, struct pack *view)
{
	struct symbol *symbols = (struct symbol *)writer->parts[OBJECT_SYMBOLS].data;
	struct sorting sorting = { view, kind };
	uint32_t count = 0;

	*view = (struct pack){ 0 };
	if (!symbols)
		return;
	view_part(writer, OBJECT_STRINGS, view);
	view_part(writer, OBJECT_SYMBOLS, view);
	qsort_r(symbols, symbol_count(view), sizeof(*symbols), compare_addresses, &sorting);
	for (size_t i = 0; i < symbol_count(view); i++)
		if (!count || compare_addresses(&symbols[count - 1], &symbols[i], &sorting) != 0)
			symbols[count++] = symbols[i];
	writer->parts[OBJECT_SYMBOLS].length = count * sizeof(*symbols);
	for (uint32_t i = 0; i < count; i++)
		buffer_add(&writer->parts[OBJECT_SYMBOL_ORDER], &i, sizeof(i));
	view_part(writer, OBJECT_SYMBOLS, view);
	view_part(writer, OBJECT_SYMBOL_ORDER, view);

	uint32_t *order = (uint32_t *)writer->parts[OBJECT_SYMBOL_ORDER].data;

	qsort_r(order, count, sizeof(*order), compare_names, view);
	for (size_t rank = 1; rank < count; rank++) {
		if (!same_text(name_by_rank(view, rank - 1), name_by_rank(view, rank)))
			continue;
		symbols[order[rank - 1]].flags |= SYMBOL_SHARED_NAME;
		symbols[order[rank]].flags |= SYMBOL_SHARED_NAME;
	}
	if (kind == DBG_KERNEL)
		describe_kernel_symbols(symbols, view);
}

static size_t count_up_to(const struct pack *pack, uint64_t address)
{
	size_t low = 0, high = symbol_count(pack);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all_symbols(pack)[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t symbol_address_after(const struct pack *pack, uint64_t address)
{
	size_t next = count_up_to(pack, address);

	return next < symbol_count(pack) ? all_symbols(pack)[next].address : UINT64_MAX;
}

const struct symbol *symbol_holding(const struct pack *pack, uint64_t address)
{
	const struct symbol *found = NULL;

	for (size_t i = count_up_to(pack, address); i-- > 0;) {
		const struct symbol *symbol = &all_symbols(pack)[i];

		if (found && symbol->address != found->address)
			break;
		if (symbol->flags & SYMBOL_FUNCTION)
			found = symbol;
	}
	if (!found || (address != found->address && address - found->address >= found->size))
		return NULL;
	return found;
}

const struct symbol *symbol_alias(const struct pack *pack, const struct symbol *symbol)
{
	const struct symbol *next = symbol + 1;

	return next < all_symbols(pack) + symbol_count(pack) && next->address == symbol->address
		       ? next
		       : NULL;
}

static const struct suffix {
	const char *text;
	uint32_t flags;
} suffixes[] = {
	{ ".cold", DBG_COLD },	      { ".part.", DBG_PART },	      { ".isra.", DBG_CLONE },
	{ ".constprop.", DBG_CLONE }, { ".llvm.", DBG_CLONE },	      { ".lto_priv.", 0 },
	{ ".localalias", 0 },	      { ".specialized.", DBG_CLONE },
};

/* Only known suffixes count: the names of some languages are full of dots. */
size_t symbol_base_length(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			if (starts_with(dot, suffixes[i].text) &&
			    !isalpha((unsigned char)dot[strlen(suffixes[i].text)]))
				return dot - name;
	return strlen(name);
}

uint32_t symbol_site_flags(const struct pack *pack, const struct symbol *symbol)
{
	const char *name = symbol_name(pack, symbol), *rest = name + symbol_base_length(name);
	uint32_t flags = *rest ? DBG_C_FUNCTION : 0;

	for (size_t i = 0; *rest && i < ARRAY_SIZE(suffixes); i++)
		if (strstr(rest, suffixes[i].text))
			flags |= suffixes[i].flags;
	return flags | (symbol->flags & SYMBOL_GLOBAL ? DBG_EXPORTED : 0) |
	       (symbol->flags & SYMBOL_INIT ? DBG_INIT_TEXT : 0) |
	       (symbol->flags & SYMBOL_NO_PROBE ? DBG_NO_PROBE : 0) |
	       (symbol->flags & SYMBOL_SHARED_NAME ? DBG_SHARED_NAME : 0);
}

/* A module's sections move apart, so an anchor is a symbol of the same section. */
static const struct symbol *module_anchor(const struct pack *pack, uint64_t address)
{
	const struct symbol *symbols = all_symbols(pack);
	size_t after = count_up_to(pack, address);
	const struct symbol *own = symbol_holding(pack, address);

	if (!after)
		return NULL;
	if (own && !(own->flags & SYMBOL_SHARED_NAME))
		return own;
	own = &symbols[after - 1];
	if (address != own->address && address - own->address >= own->size)
		return NULL;
	for (size_t i = after; i-- > 0 && symbols[i].section == own->section;)
		if (!(symbols[i].flags & SYMBOL_SHARED_NAME))
			return &symbols[i];
	for (size_t i = after; i < symbol_count(pack) && symbols[i].section == own->section; i++)
		if (!(symbols[i].flags & SYMBOL_SHARED_NAME))
			return &symbols[i];
	return NULL;
}

bool dbg_anchor_address(struct dbg_object *object, uint64_t address, const char **anchor,
			int64_t *offset)
{
	struct object *o = object_of(object);
	const struct symbol *symbol;

	*anchor = NULL;
	*offset = (int64_t)address;
	if (!object_load(o, NULL))
		return false;
	switch (object->kind) {
	case DBG_KERNEL:
		if (address >= o->facts->text_address) {
			*anchor = DBG_KERNEL_ANCHOR;
			*offset = (int64_t)(address - o->facts->anchor_address);
		}
		return !*anchor || o->facts->anchor_address;
	case DBG_MODULE:
		symbol = module_anchor(&o->pack, address);
		if (symbol) {
			*anchor = symbol_name(&o->pack, symbol);
			*offset = (int64_t)(address - symbol->address);
		}
		return symbol != NULL;
	case DBG_USER:
		break;
	}
	return dbg_file_offset(object, address, (uint64_t *)offset);
}

static struct dbg_symbol describe_symbol(struct object *o, const struct symbol *symbol)
{
	struct dbg_symbol out = {
		.name = symbol_name(&o->pack, symbol),
		.address = symbol->address,
		.size = symbol->size,
		.is_function = symbol->flags & SYMBOL_FUNCTION,
		.is_global = symbol->flags & SYMBOL_GLOBAL,
		.is_per_cpu = symbol->flags & SYMBOL_PER_CPU,
		.is_thread_local = symbol->flags & SYMBOL_THREAD_LOCAL,
	};

	dbg_anchor_address(&o->handle, symbol->address, &out.anchor, &out.offset);
	return out;
}

bool dbg_find_symbol(struct dbg_object *object, const char *name, struct dbg_symbol *out)
{
	struct object *o = object_of(object);
	const struct symbol *symbol = object_load(o, NULL) ? symbol_named(&o->pack, name) : NULL;

	if (symbol)
		*out = describe_symbol(o, symbol);
	return symbol != NULL;
}

dbg_symbol_list dbg_match_symbols(struct dbg_object *object, const char *glob)
{
	struct object *o = object_of(object);
	dbg_symbol_list found = { 0 };
	size_t rank = 0, end = 0;

	if (object_load(o, NULL))
		symbol_ranks(&o->pack, glob, &rank, &end);
	for (; rank < end; rank++)
		if (glob_matches(glob, name_by_rank(&o->pack, rank)))
			vec_push(o->arena, &found,
				 describe_symbol(o, symbol_by_rank(&o->pack, rank)));
	return found;
}
