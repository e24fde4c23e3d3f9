/* Where the functions of a user object start and end: by its symbols, or else by its unwind table,
 * which a stripped file still has. */
#include "translator/debuginfo/code.h"
#include "translator/debuginfo/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* As every toolchain writes them: a 4-byte distance to the code, and then its size. */
static bool has_usual_addresses(const Dwarf_CIE *common)
{
	return (ends_with(common->augmentation, "R") || ends_with(common->augmentation, "RS")) &&
	       common->augmentation_data_size &&
	       common->augmentation_data[common->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void read_ranges(struct object *o)
{
	const unsigned char *ident = o->file->header.e_ident;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(o->file, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry entry, common;
	int32_t words[2];

	o->has_ranges = true;
	for (Dwarf_Off at = 0, next, unused;
	     data && data->d_buf && dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry) || entry.fde.start + sizeof(words) > entry.fde.end ||
		    dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) !=
			    0 ||
		    !dwarf_cfi_cie_p(&common) || !has_usual_addresses(&common.cie))
			continue;
		memcpy(words, entry.fde.start, sizeof(words));
		uint64_t start = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf) +
				 words[0];

		if (words[1] > 0)
			vec_push(o->arena, &o->ranges,
				 ((struct code_range){ start, start + words[1] }));
	}
	if (o->ranges.count)
		qsort(o->ranges.items, o->ranges.count, sizeof(*o->ranges.items), by_start);
}

static uint32_t ranges_up_to(struct object *o, uint64_t address)
{
	if (!o->has_ranges)
		read_ranges(o);
	uint32_t low = 0, high = o->ranges.count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (o->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint64_t lesser(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

struct dbg_extent dbg_extent_at(struct dbg_object *object, uint64_t address)
{
	struct object *o = object_of(object);
	const struct symbol *symbol =
		object_load(o, NULL) ? symbol_holding(&o->pack, address) : NULL;
	struct dbg_extent extent = { .start = address };
	size_t left;

	elf_file_bytes(o->file, address, &left);
	extent.end = address + left;
	if (symbol) {
		extent.symbol = symbol_name(&o->pack, symbol);
		extent.is_cold = symbol_site_flags(&o->pack, symbol) & DBG_COLD;
	}
	if (symbol && symbol->size) {
		extent.start = symbol->address;
		extent.end = lesser(extent.end, symbol->address + symbol->size);
		return extent;
	}
	uint32_t before = ranges_up_to(o, address);

	if (before && address < o->ranges.items[before - 1].end) {
		extent.start = o->ranges.items[before - 1].start;
		extent.end = lesser(extent.end, o->ranges.items[before - 1].end);
		return extent;
	}
	extent.is_guessed = true;
	extent.end = lesser(extent.end, symbol_address_after(&o->pack, address));
	if (before < o->ranges.count)
		extent.end = lesser(extent.end, o->ranges.items[before].start);
	return extent;
}

dbg_address_list dbg_cold_parts(struct dbg_object *object, const struct dbg_extent *extent)
{
	struct object *o = object_of(object);
	dbg_address_list parts = { 0 };

	if (!extent->symbol || strpbrk(extent->symbol, "*?[\\"))
		return parts;
	dbg_symbol_list symbols =
		dbg_match_symbols(object, arena_printf(o->arena, "%s.cold*", extent->symbol));

	vec_each(symbol, &symbols)
		if (symbol.is_function)
			vec_push(o->arena, &parts, symbol.address);
	return parts;
}
