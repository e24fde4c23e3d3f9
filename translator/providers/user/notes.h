/* The markers that <sys/sdt.h> leaves in the section .note.stapsdt. */
#ifndef PROVIDERS_USER_NOTES_H
#define PROVIDERS_USER_NOTES_H

#include "common/base/arena.h"

struct marker {
	const char *provider, *name;
	uint64_t address, semaphore; /* at link time; the semaphore may be 0 */
	text_list arguments;
};

typedef VEC(struct marker *) marker_list;

/* `word` is the file's address size.  `base` is the address of .stapsdt.base, or 0: a tool that
 * moves a file's sections leaves the notes as they were.  Notes that are damaged are left out. */
marker_list markers_read(struct arena *arena, const unsigned char *notes, size_t size, size_t word,
			 uint64_t base);

#endif
