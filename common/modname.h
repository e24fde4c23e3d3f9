/* A kernel module's ELF file in memory: its sections and its name. */
#ifndef COMMON_MODNAME_H
#define COMMON_MODNAME_H

#include "common/base.h"

#include <elf.h>

#define MODULE_NAME_MAX 55 /* characters */

/* The header of the named section, whose contents are checked to lie within the image; or NULL. */
Elf64_Shdr *module_section(void *image, size_t size, const char *name);

/* Changes the name that the kernel will know the module by, which voids any signature.  Returns
 * false, having changed nothing, if the image is no module or has no room for the name.  Modules
 * that stap built have room for MODULE_NAME_MAX characters. */
bool module_rename(void *image, size_t size, const char *name);

#endif
