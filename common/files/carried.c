#include "common/files/carried.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/unpack.h"
#include "config.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#if ONE_FILE
#define CONTENTS ".incbin \"carried.tar\"\n"
#else
#define CONTENTS ""
#endif

/* Unless it is hidden, arm64 reaches such a label through a table that loses its offset. */
extern const char carried_start[] __attribute__((visibility("hidden")));
extern const char carried_end[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\ncarried_start:\n" CONTENTS "carried_end:\n.popsection");

/* Of the ustar format.  The numbers are in octal. */
struct header {
	char name[100], mode[8], owners[16], size[12], unused[209], prefix[155], padding[12];
};

struct member {
	const char *name, *data;
	size_t size;
	mode_t mode;
};

/* Takes the member at *at, unless the archive ends there. */
static bool next_member(struct arena *arena, const char **at, const char *end, struct member *out)
{
	const struct header *header = (const void *)*at;
	const size_t block = sizeof(*header);

	if (end - *at < (ptrdiff_t)block || !header->name[0])
		return false;
	*out = (struct member){
		.name = arena_printf(arena, "%.155s%s%.100s", header->prefix,
				     header->prefix[0] ? "/" : "", header->name),
		.data = *at + block,
		.size = strtoul(header->size, NULL, 8),
		.mode = strtoul(header->mode, NULL, 8),
	};
	*at = out->data + (out->size + block - 1) / block * block;
	return *at <= end;
}

static void put(struct arena *arena, const char *folder, const struct member *file)
{
	const char *path = arena_printf(arena, "%s/%s", folder, file->name);
	AUTO_BUFFER struct buffer present = { 0 };

	if (read_file(path, &present) && present.length == file->size &&
	    memcmp(buffer_text(&present), file->data, file->size) == 0)
		return;
	if (!make_folders(dirname(arena_strdup(arena, path)), 0700) ||
	    !replace_file(path, file->data, file->size, file->mode))
		die("cannot unpack %s: %m; make room there, or set SPILE_CACHE to another folder",
		    path);
}

const char *carried_path(struct arena *arena, const char *home, const char *name)
{
	AUTO_BUFFER struct buffer archive = { 0 };
	struct member packed = { 0 }, file;
	const char *at = carried_start;

	while (next_member(arena, &at, carried_end, &packed) && !same_text(packed.name, name))
		continue;
	if (!same_text(packed.name, name) || !unpack(packed.data, packed.size, &archive))
		die("this file is damaged, and has no %s inside; copy it again", name);
	const char *folder = arena_printf(arena, "%s/stap_%016" PRIx64, home,
					  key_add(0, packed.data, packed.size));

	for (at = archive.data; next_member(arena, &at, archive.data + archive.length, &file);)
		put(arena, folder, &file);

	/* The cache drops what has gone longest without use. */
	utimensat(AT_FDCWD, folder, NULL, 0);
	return arena_printf(arena, "%s/%s", folder, name);
}
