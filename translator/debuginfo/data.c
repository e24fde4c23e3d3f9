/* The data of a program or library, as it is before any of its code has run. */
#include "translator/debuginfo/object.h"

#include <string.h>
#include <sys/param.h>

const uint64_t *dbg_pointers_at(struct dbg_object *object, uint64_t address, size_t count)
{
	struct object *o = object_of(object);
	uint64_t *words = arena_array(o->arena, uint64_t, count);
	GElf_Shdr header;
	Elf_Data *relocations = elf_getdata(elf_file_section(o->file, ".rela.dyn", &header), NULL);
	Elf_Data *symbols = elf_getdata(elf_file_section(o->file, ".dynsym", NULL), NULL);
	size_t left;
	const void *stored = elf_file_bytes(o->file, address, &left);
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (stored)
		memcpy(words, stored, MIN(left, count * sizeof(*words)));
	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t index = (relocation.r_offset - address) / sizeof(*words);

		if (index < count && gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			words[index] = symbol.st_value + relocation.r_addend;
	}
	return words;
}

const char *dbg_text_at(struct dbg_object *object, uint64_t address)
{
	size_t left;
	const char *text = address ? elf_file_bytes(object_of(object)->file, address, &left) : NULL;

	return text && memchr(text, '\0', left) ? text : "";
}

uint64_t object_pointer_at(struct object *o, uint64_t address)
{
	uint64_t word = *dbg_pointers_at(&o->handle, address, 1);

	return o->is_32_bit ? (uint32_t)word : word;
}
