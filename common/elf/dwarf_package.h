/* DWARF packages: the .dwp files that gather a program's .dwo files. */
#ifndef COMMON_ELF_DWARF_PACKAGE_H
#define COMMON_ELF_DWARF_PACKAGE_H

#include "common/base/arena.h"

#include <elfutils/libdw.h>

/* Starts libdw on a file that has the DWARF of the program at `path`, in forms that libdw may not
 * know too: zstd sections, and a package.  It changes `elf` in memory, so call it once.  That must
 * end before the arena, and the package's files stay open until `files` is closed. */
typedef VEC(int) descriptor_list;
Dwarf *dwarf_begin_any(struct arena *arena, Elf *elf, const char *path, descriptor_list *files);
void descriptors_close(descriptor_list *files);

#endif
