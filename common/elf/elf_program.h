/* A program or library, with the separate debug file that belongs to it. */
#ifndef COMMON_ELF_ELF_PROGRAM_H
#define COMMON_ELF_ELF_PROGRAM_H

#include "common/base/arena.h"

#include <elfutils/libdwfl.h>

/* It must not move while it is open. */
struct elf_program {
	const char *path;	/* as it is installed, which says where its debug file may be */
	const char *debug_path; /* if the caller has found that already; else NULL */
	Dwfl *dwfl;
	Dwfl_Module *module; /* at its link-time addresses */
	bool has_debug_file; /* its symbols are from there */
	int debug_file;
	Elf *debug_elf;
};

/* NULL if it is no ELF file.  `file` stays the caller's.  The debug file is sought when it is first
 * needed, and only on this machine. */
Elf *elf_program_open(struct elf_program *program, int file);
void elf_program_close(struct elf_program *program);

/* The file that has its DWARF, which may be its own; or NULL. */
Elf *elf_program_debug_file(struct elf_program *program);
bool elf_has_dwarf(Elf *elf);

/* The first section of that name that has contents, or NULL.  `header` may be NULL. */
Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header);

/* libelf knows zstd only from version 0.189.  This unpacks such sections for it, into the arena. */
void elf_unpack_zstd(struct arena *arena, Elf *elf);

/* In hex; "" if there is none. */
const char *elf_build_id(struct arena *arena, Elf *elf);
const char *hex_of(struct arena *arena, const void *bytes, size_t count);

/* Where separate debug files are looked for. */
text_list debug_folders(struct arena *arena);

/* The places for a program's debug file, best first.  `link` is the name in its .gnu_debuglink, or
 * NULL.  `path` is NULL for the kernel.  A program that is named through /proc/PID may have it
 * under that process's root. */
text_list debug_file_paths(struct arena *arena, const char *path, const char *build_id,
			   const char *link);

/* Opens a debug file, unless it is from another build; or returns -1.  `checksum` is that of
 * .gnu_debuglink, and serves where `build_id` is "". */
int debug_file_open(const char *path, const char *build_id, uint32_t checksum);

#endif
