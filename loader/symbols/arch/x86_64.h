/* The procedure linkage table, on x86-64. */
#ifndef LOADER_SYMBOLS_ARCH_X86_64_H
#define LOADER_SYMBOLS_ARCH_X86_64_H

#include "common/base/base.h"

#include <string.h>

/* The address of the slot that an entry of 8 or 16 bytes jumps through, or 0. */
static inline uint64_t arch_slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = size > 8 && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
	int32_t distance;

	at += code[at] == 0xf2; /* bnd */
	if (code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	memcpy(&distance, code + at + 2, sizeof(distance));
	return address + at + 6 + distance;
}

#endif
