#include "common/elf/elf_data.h"

#include <string.h>
#include <sys/param.h>

const void *elf_bytes_at(Elf *elf, uint64_t address, size_t *left)
{
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr segment;

	*left = 0;
	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t inside = address - segment.p_vaddr, offset = segment.p_offset + inside;

		if (segment.p_type == PT_LOAD && inside < segment.p_filesz && offset < size) {
			*left = MIN(segment.p_filesz - inside, size - offset);
			return file + offset;
		}
	}
	return NULL;
}

uint64_t elf_number_at(Elf *elf, uint64_t address, size_t size)
{
	size_t left;
	const void *bytes = elf_bytes_at(elf, address, &left);
	uint64_t number = 0;

	if (bytes && size <= left)
		memcpy(&number, bytes, size);
	return number;
}

const char *elf_text_at(Elf *elf, uint64_t address)
{
	size_t left;
	const char *text = address ? elf_bytes_at(elf, address, &left) : NULL;

	return text && memchr(text, '\0', left) ? text : "";
}

const uint64_t *elf_pointers_at(struct arena *arena, Elf *elf, uint64_t address, size_t count)
{
	uint64_t *words = arena_array(arena, uint64_t, count);
	Elf_Data *relocations = elf_getdata(
		elf_section(elf, ".rela.dyn", NULL) ?: elf_section(elf, ".rela", NULL), NULL);
	Elf_Data *symbols = elf_getdata(elf_section(elf, ".dynsym", NULL), NULL);
	size_t left;
	const void *stored = elf_bytes_at(elf, address, &left);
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
