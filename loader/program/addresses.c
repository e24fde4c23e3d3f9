/* Finds where the kernel and its modules have put the symbols that a manifest names. */
#include "common/base/table.h"
#include "common/files/files.h"
#include "loader/program/program.h"

#include <stdlib.h>
#include <string.h>

static const char *symbol_key(struct arena *arena, const char *symbol, const char *object)
{
	char *key = arena_printf(arena, "%s\t[%s]", symbol, object);

	for (char *dash = strchr(key, '\t'); (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

/* `wanted` maps "SYMBOL\t[MODULE]" to where its address goes. */
static void find_module_symbols(const struct table *wanted)
{
	AUTO_BUFFER struct buffer symbols = { 0 };

	if (!read_file("/proc/kallsyms", &symbols))
		caution("cannot read /proc/kallsyms: %m");
	for (char *rest = symbols.data; rest;) {
		char *line = strsep(&rest, "\n");
		char *name = strchr(line, '\t') ? strrchr(line, ' ') : NULL;
		uint64_t *address = name ? table_get(wanted, name + 1) : NULL;

		if (!address || *address)
			continue;
		*address = strtoull(line, NULL, 16);
		if (!*address) {
			caution("/proc/kallsyms hides the addresses in kernel modules; set "
				"kernel.kptr_restrict to 1");
			return;
		}
	}
}

uint64_t *program_addresses(const struct program *program, uint32_t *count)
{
	struct arena *arena = program->arena;
	VEC(const uint64_t *) bases = { 0 };
	VEC(uint64_t) addresses = { 0 };
	struct table wanted = { 0 };
	uint64_t anchor = program->anchor;

	vec_each(entry, &program->manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "address"))
			continue;
		const char *object = manifest_field(&entry, 1);
		uint64_t *base = &anchor;
		int64_t offset;

		if (!parse_integer(manifest_field(&entry, 3), &offset)) {
			base = arena_new(arena, uint64_t);
			offset = 0;
		} else if (!same_text(object, "kernel")) {
			const char *key = symbol_key(arena, manifest_field(&entry, 2), object);

			base = table_get(&wanted, key) ?: arena_new(arena, uint64_t);
			table_put(arena, &wanted, key, base);
		}
		vec_push(arena, &bases, base);
		vec_push(arena, &addresses, (uint64_t)offset);
	}
	if (wanted.entries.count)
		find_module_symbols(&wanted);
	for (uint32_t i = 0; i < addresses.count; i++)
		addresses.items[i] = *bases.items[i] ? *bases.items[i] + addresses.items[i] : 0;
	*count = addresses.count;
	return addresses.items;
}
