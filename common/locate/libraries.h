/* The libraries of programs and of running processes on this machine, by paths that we can open.
 * These answer the questions of common/locate/locate.h that have their names. */
#ifndef COMMON_LOCATE_LIBRARIES_H
#define COMMON_LOCATE_LIBRARIES_H

#include "common/base/arena.h"

struct library_user {
	const char *program; /* or "" */
	const char *command; /* that will start it, or "" */
	int64_t pid;
};

text_list libraries_used(struct arena *arena, const struct library_user *user);
text_list libraries_named(struct arena *arena, const struct library_user *user, const char *name);
const char *library_own_name(struct arena *arena, const char *path);

#endif
