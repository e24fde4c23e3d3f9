/* SHA-256, to name what is cached and to tell when it has been damaged.  A digest is kept beside
 * what it covers, so it is no defence against someone who can write there: see exposure.h. */
#ifndef COMMON_FILES_DIGEST_H
#define COMMON_FILES_DIGEST_H

#include "common/base/buffer.h"

#include <sys/types.h>

/* Folds more bytes into the key of a cache entry, which starts as 0. */
uint64_t key_add(uint64_t key, const void *data, size_t length);
uint64_t key_add_text(uint64_t key, const char *text);
uint64_t key_add_number(uint64_t key, uint64_t number);

/* A seal follows the bytes that it covers: their digest, and then a mark that has a version. */
#define SEAL_SIZE 48

enum seal {
	SEAL_ABSENT,
	SEAL_SOUND,
	SEAL_BROKEN,
};

void seal_add(struct buffer *contents);
enum seal seal_check(const char *data, size_t length);

/* The same for a file that is mapped and unchanged.  Its pages do not stay in this process. */
enum seal seal_check_mapped(const char *data, size_t length);

/* A file of the cache, with a seal.  Reading fills an empty buffer, and leaves it empty if the file
 * is missing or damaged; writing is as replace_file(). */
bool read_sealed(const char *path, struct buffer *contents);
bool write_sealed(const char *path, const void *data, size_t length, mode_t mode);

/* For what another program reads, and so cannot have a seal.  The digest of a file goes in
 * PATH.sum, and that of a folder's files, one after another by name, in PATH/.sum. */
bool sum_write(const char *path);
bool sum_holds(const char *path);

#endif
