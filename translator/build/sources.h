/* The runtime's source files, and hashes of their contents.  No hash depends on where they are. */
#ifndef BUILD_SOURCES_H
#define BUILD_SOURCES_H

#include "common/base/table.h"

struct source_file {
	const char *name; /* from the runtime's folder, as "core/hit.h" */
	const char *text;
	size_t length;
	uint64_t hash;
};

struct sources {
	struct arena *arena;
	const char *folder;
	text_list paths;
	uint64_t hash; /* of all the files */

	/* Set by sources_read(). */
	VEC(struct source_file *) files;
	struct table by_name;
};

/* Sets `hash`.  Files whose sizes and times have been seen before are not read, unless
 * `distrust` is set. */
void sources_open(struct sources *s, struct arena *arena, const char *folder, bool distrust);

/* Reads the files, once, and makes `hash` that of what was read. */
void sources_read(struct sources *s);

/* The rest need sources_read(). */

/* Whether the file is compiled into the archive.  This agrees with runtime/Kbuild. */
bool sources_is_member(const struct source_file *file);

/* A hash of the tests for kernel features. */
uint64_t sources_features_hash(const struct sources *s);

/* A hash of all of ours that the file's object depends on. */
uint64_t sources_object_hash(const struct sources *s, const struct source_file *file);

/* Whether C text includes a file that is neither the runtime's nor the kernel's. */
bool sources_has_foreign_include(const struct sources *s, const char *text);

#endif
