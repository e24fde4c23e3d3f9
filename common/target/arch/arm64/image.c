/* The files that an arm64 kernel boots from: an Image, which is a copy of its memory, perhaps
 * compressed, and perhaps then put in a program for EFI. */
#include "common/target/arch/arm64/arm64.h"

#include <elf.h>
#include <string.h>

#define IMAGE_MAGIC_AT 0x38

/* A kernel is linked at a multiple of this, and is smaller. */
#define LINK_ALIGNMENT (UINT64_C(128) << 20)

bool arm64_kernel_payload(const char **data, size_t *size)
{
	struct {
		char magic[8];
		uint32_t offset, length;
	} header;

	if (*size < sizeof(header))
		return false;
	memcpy(&header, *data, sizeof(header));
	if (memcmp(header.magic, "MZ\0\0zimg", sizeof(header.magic)) != 0)
		return false;
	bool is_whole = (size_t)header.offset + header.length <= *size;

	*data += is_whole ? header.offset : 0;
	*size = is_whole ? header.length : 0;
	return true;
}

/* The file does not say.  But most of its words that could be addresses in it are, and they vote.
 */
static uint64_t link_address(const char *data, size_t size)
{
	uint64_t leader = 0, votes = 0, word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		if (word >> 48 != 0xffff || word % LINK_ALIGNMENT >= size)
			continue;
		leader = votes ? leader : word - word % LINK_ALIGNMENT;
		votes += word - word % LINK_ALIGNMENT == leader ? 1 : -1;
	}
	return leader;
}

/* Unless its relocations are packed, its pointers are zeros until it has applied them. */
uint64_t arm64_place_flat_kernel(char *data, size_t size)
{
	Elf64_Rela entry;

	if (size < IMAGE_MAGIC_AT + sizeof(entry) || memcmp(data + IMAGE_MAGIC_AT, "ARMd", 4) != 0)
		return 0;
	uint64_t base = link_address(data, size);

	for (size_t at = 0; base && at + sizeof(entry) <= size; at += sizeof(uint64_t)) {
		memcpy(&entry, data + at, sizeof(entry));
		if (entry.r_info == R_AARCH64_RELATIVE &&
		    entry.r_offset - base <= size - sizeof(entry.r_addend))
			memcpy(data + (entry.r_offset - base), &entry.r_addend,
			       sizeof(entry.r_addend));
	}
	return base;
}
