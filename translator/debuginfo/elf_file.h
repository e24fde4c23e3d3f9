/* ELF files, perhaps compressed.  Private to this folder. */
#ifndef DEBUGINFO_ELF_FILE_H
#define DEBUGINFO_ELF_FILE_H

#include "common/base/buffer.h"
#include "common/elf/elf_program.h"

struct dbg;

struct elf_file {
	const char *path;
	const struct cpu *cpu; /* that it must be for */
	char *data;	       /* a private copy, which relocation writes to */
	size_t size;
	bool is_mapped;
	Elf *elf;
	GElf_Ehdr header;
	size_t section_count;
	uint64_t *addresses; /* of each section; made up for a relocatable file */
};

/* Also takes a file in one of the formats of unpack(), and a bootable kernel image.  On
 * failure *why follows the file's name: "is truncated". */
struct elf_file *elf_file_open(struct dbg *dbg, const char *path, const char **why);

/* Gives back its memory ahead of dbg_close(). */
void elf_file_close(struct elf_file *file);

/* The first section of that name that has contents, or NULL.  `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
const void *elf_file_contents(const struct elf_file *file, const char *name, size_t *size);

/* The bytes at an address, and how many follow in their section; NULL if the file has none. */
const void *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t *left);

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol);

/* Applies a relocatable file's relocations to the sections whose names match. */
void elf_file_relocate(struct elf_file *file, const char *glob);

/* In hex; "" if there is none. */
const char *elf_file_build_id(struct arena *arena, const struct elf_file *file);
const char *build_id_in_notes(struct arena *arena, const void *notes, size_t size);

/* flat_image.c: `address` is that of the first byte. */
void flat_image_to_elf(const char *data, size_t size, uint64_t address, unsigned machine,
		       struct buffer *out);

#endif
