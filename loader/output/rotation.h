/* The names of the files of -o and -S.  A run goes on from where an earlier one's numbers end. */
#ifndef LOADER_OUTPUT_ROTATION_H
#define LOADER_OUTPUT_ROTATION_H

#include "common/base/arena.h"

#define ROTATION_MOST_FILES 100000

/* What strftime() makes of the path now.  The caller frees it. */
char *dated_path(const char *pattern);

/* For a run whose loader is on another machine: claims what that would (common/files/outputs.h),
 * until this process ends. */
bool claim_dated_output(const char *pattern, bool is_rotated);

/* A zeroed struct starts at 0, and keeps every file. */
struct rotation {
	uint64_t first; /* the number of this run's first file */
	uint32_t count; /* of files to keep */
	char **kept;	/* the path of file N is at N % count */
};

/* Finds the files PATTERN.N that earlier runs left.  The newest `count` are among those kept. */
void rotation_open(struct rotation *rotation, const char *pattern, uint32_t count);

/* Notes a new file, and removes the one that it makes too many.  `path` is NULL if something
 * else will remove the new one. */
void rotation_keep(struct rotation *rotation, uint64_t number, const char *path);

void rotation_close(struct rotation *rotation);

#endif
