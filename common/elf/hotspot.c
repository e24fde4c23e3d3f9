#include "common/elf/hotspot.h"

#include "common/elf/elf_data.h"
#include "common/elf/elf_symbols.h"

#include <string.h>

#define MOST_ROWS 4096

/* The words of a row in each of HotSpot's tables.  Both start with the name of a type. */
enum {
	MEMBER_NAME = 1,
	MEMBER_OFFSET = 4,
	MEMBER_ADDRESS,
	MEMBER_WORDS,
	TYPE_SIZE = 4,
	TYPE_WORDS,
};

struct jvm_table {
	uint64_t address;
	const uint64_t *words;
	uint32_t width;
};

static struct jvm_table table_of(struct arena *arena, Elf *jvm, const char *name, uint32_t width)
{
	uint64_t pointer = elf_exported(jvm, name).st_value;
	uint64_t address = pointer ? *elf_pointers_at(arena, jvm, pointer, 1) : 0;

	return (struct jvm_table){ address,
				   elf_pointers_at(arena, jvm, address, (size_t)MOST_ROWS * width),
				   width };
}

/* 0 if the table lacks it.  A later version may have wrapped a member in a structure. */
static uint64_t place_of(Elf *jvm, const struct jvm_table *table, struct hotspot_fact fact)
{
	for (size_t at = 0;
	     table->address && at < (size_t)MOST_ROWS * table->width && table->words[at];
	     at += table->width) {
		const uint64_t *row = table->words + at;

		if (!same_text(elf_text_at(jvm, *row), fact.type))
			continue;
		if (!*fact.member)
			return table->address + (at + TYPE_SIZE) * sizeof(*row);
		const char *member = elf_text_at(jvm, row[MEMBER_NAME]);

		if (starts_with(member, fact.member) && strchr(".", member[strlen(fact.member)]))
			return row[MEMBER_ADDRESS]
				       ?: table->address + (at + MEMBER_OFFSET) * sizeof(*row);
	}
	return 0;
}

bool hotspot_places(Elf *jvm, const struct hotspot_fact *wanted, size_t count, uint32_t *places)
{
	struct arena arena = { 0 };
	struct jvm_table members = table_of(&arena, jvm, "gHotSpotVMStructs", MEMBER_WORDS);
	struct jvm_table types = table_of(&arena, jvm, "gHotSpotVMTypes", TYPE_WORDS);
	bool has_all = true;

	for (size_t i = 0; i < count; i++) {
		places[i] = place_of(jvm, *wanted[i].member ? &members : &types, wanted[i]);
		has_all &= places[i] != 0;
	}
	arena_free(&arena);
	return has_all;
}
