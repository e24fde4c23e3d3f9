/* Whole files and folders.  A function that returns false leaves the cause in errno. */
#ifndef COMMON_FILES_FILES_H
#define COMMON_FILES_FILES_H

#include "common/base/arena.h"
#include "common/base/buffer.h"

#include <sys/types.h>

/* Both append to `out`. */
bool read_file(const char *path, struct buffer *out);
bool read_to_end(int fd, struct buffer *out);

/* For a file that a user names, which may be huge or endless.  Past `most` bytes it fails with
 * EFBIG, and at once if the size is known. */
bool read_file_within(const char *path, size_t most, struct buffer *out);
bool read_within(int fd, size_t most, struct buffer *out);

bool write_fully(int fd, const void *data, size_t length);

/* Writes beside path and renames, so that a reader sees the old file or the new one. */
bool replace_file(const char *path, const void *data, size_t length, mode_t mode);

bool file_exists(const char *path);
bool file_has(const char *path, const char *text);
bool is_folder(const char *path);
bool same_file(const char *a, const char *b);
bool make_folders(const char *path, mode_t mode);
bool remove_tree(const char *path);

/* Appends the path of each file under folder, at any depth, whose name ends in suffix; sorted. */
void list_files(struct arena *arena, const char *folder, const char *suffix, text_list *out);

/* The first executable of that name in $PATH, or name itself if it has a slash; else NULL. */
const char *find_program(struct arena *arena, const char *name);

#endif
