#include "common/elf/identity.h"

#include "common/base/buffer.h"
#include "common/base/table.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>

static const char *identify(struct arena *arena, Elf *elf, bool may_sum)
{
	AUTO_BUFFER struct buffer hex = { 0 };
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
	size_t size;

	for (ssize_t i = 0; i < length; i++)
		buffer_printf(&hex, "%02x", ((const unsigned char *)id)[i]);
	if (hex.length)
		return arena_strdup(arena, hex.data);
	const char *bytes = may_sum ? elf_rawfile(elf, &size) : NULL;

	return bytes ? arena_printf(arena, "sum-%016" PRIx64, hash_bytes(HASH_SEED, bytes, size))
		     : NULL;
}

static const char *identify_file(struct arena *arena, int fd, bool may_sum)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const char *identity = elf ? identify(arena, elf, may_sum) : NULL;

	elf_end(elf);
	return identity;
}

const char *file_identity(struct arena *arena, int fd)
{
	return identify_file(arena, fd, true);
}

const char *file_build_id(struct arena *arena, int fd)
{
	return identify_file(arena, fd, false);
}
