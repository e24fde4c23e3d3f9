/* The tables in which HotSpot describes its own structures: see runtime/include/stp_java.h. */
#ifndef COMMON_ELF_HOTSPOT_H
#define COMMON_ELF_HOTSPOT_H

#include "common/elf/elf_program.h"

struct hotspot_fact {
	const char *type, *member;
};

/* Sets the address of each fact in libjvm.so.  False if one is missing. */
bool hotspot_places(Elf *jvm, const struct hotspot_fact *wanted, size_t count, uint32_t *places);

#endif
