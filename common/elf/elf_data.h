/* The data of a program or library, as it is before any of its code has run.  Addresses are those
 * at which it was linked. */
#ifndef COMMON_ELF_ELF_DATA_H
#define COMMON_ELF_ELF_DATA_H

#include "common/elf/elf_program.h"

/* The bytes at an address, and how many follow in their segment; NULL if the file has none. */
const void *elf_bytes_at(Elf *elf, uint64_t address, size_t *left);

/* These give 0 and "" where the file has nothing. */
uint64_t elf_number_at(Elf *elf, uint64_t address, size_t size);
const char *elf_text_at(Elf *elf, uint64_t address);

/* What some 64-bit words hold once the dynamic linker has filled them in. */
const uint64_t *elf_pointers_at(struct arena *arena, Elf *elf, uint64_t address, size_t count);

#endif
