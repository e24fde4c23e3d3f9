#include "common/files/digest.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define SUM_LENGTH BASE16_ENCODE_LENGTH((size_t)SHA256_DIGEST_SIZE)

static const char mark[SEAL_SIZE - SHA256_DIGEST_SIZE + 1] = "~spile sha256 1~";

uint64_t key_add(uint64_t key, const void *data, size_t length)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx state;

	sha256_init(&state);
	sha256_update(&state, sizeof(key), (const uint8_t *)&key);
	sha256_update(&state, length, data);
	sha256_digest(&state, sizeof(digest), digest);
	memcpy(&key, digest, sizeof(key));
	return key;
}

uint64_t key_add_text(uint64_t key, const char *text)
{
	return key_add(key, text, strlen(text));
}

uint64_t key_add_number(uint64_t key, uint64_t number)
{
	return key_add(key, &number, sizeof(number));
}

static void make_seal(const char *data, size_t length, bool is_mapped, uint8_t seal[SEAL_SIZE])
{
	const size_t piece = 1 << 20;
	struct sha256_ctx state;

	sha256_init(&state);
	for (size_t at = 0; at < length; at += piece) {
		sha256_update(&state, MIN(length - at, piece), (const uint8_t *)data + at);
		if (is_mapped)
			madvise((char *)data + at, MIN(length - at, piece), MADV_DONTNEED);
	}
	sha256_digest(&state, SHA256_DIGEST_SIZE, seal);
	memcpy(seal + SHA256_DIGEST_SIZE, mark, SEAL_SIZE - SHA256_DIGEST_SIZE);
}

void seal_add(struct buffer *contents)
{
	uint8_t seal[SEAL_SIZE];

	make_seal(buffer_text(contents), contents->length, false, seal);
	buffer_add(contents, seal, sizeof(seal));
}

static enum seal check(const char *data, size_t length, bool is_mapped)
{
	uint8_t seal[SEAL_SIZE];

	if (length < SEAL_SIZE || memcmp(data + length - strlen(mark), mark, strlen(mark)) != 0)
		return SEAL_ABSENT;
	make_seal(data, length - SEAL_SIZE, is_mapped, seal);
	return memcmp(data + length - SEAL_SIZE, seal, SEAL_SIZE) == 0 ? SEAL_SOUND : SEAL_BROKEN;
}

enum seal seal_check(const char *data, size_t length)
{
	return check(data, length, false);
}

enum seal seal_check_mapped(const char *data, size_t length)
{
	return check(data, length, true);
}

bool read_sealed(const char *path, struct buffer *contents)
{
	if (!read_file(path, contents) ||
	    seal_check(contents->data, contents->length) != SEAL_SOUND) {
		buffer_clear(contents);
		return false;
	}
	contents->length -= SEAL_SIZE;
	contents->data[contents->length] = '\0';
	return true;
}

bool write_sealed(const char *path, const void *data, size_t length, mode_t mode)
{
	AUTO_BUFFER struct buffer contents = { 0 };

	buffer_add(&contents, data, length);
	seal_add(&contents);
	return replace_file(path, contents.data, contents.length, mode);
}

static bool add_file(struct sha256_ctx *state, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t piece[1 << 16];

	for (ssize_t got; fd >= 0 && (got = read(fd, piece, sizeof(piece))) != 0;) {
		if (got > 0)
			sha256_update(state, got, piece);
		else if (errno != EINTR)
			return false;
	}
	return fd >= 0;
}

/* A line of hex. */
static bool make_sum(const char *path, char sum[SUM_LENGTH + 1])
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct arena arena = { 0 };
	struct sha256_ctx state;
	text_list files = { 0 };
	bool is_whole = true;

	if (is_folder(path))
		list_files(&arena, path, "", &files);
	else
		vec_push(&arena, &files, path);
	sha256_init(&state);
	vec_each(file, &files)
		is_whole = is_whole && add_file(&state, file);
	sha256_digest(&state, sizeof(digest), digest);
	base16_encode_update(sum, sizeof(digest), digest);
	sum[SUM_LENGTH] = '\n';
	arena_free(&arena);
	return is_whole;
}

static char *place_of_sum(const char *path)
{
	return xasprintf("%s%s.sum", path, is_folder(path) ? "/" : "");
}

bool sum_write(const char *path)
{
	AUTO_FREE char *place = place_of_sum(path);
	char sum[SUM_LENGTH + 1];

	return make_sum(path, sum) && replace_file(place, sum, sizeof(sum), 0600);
}

bool sum_holds(const char *path)
{
	AUTO_FREE char *place = place_of_sum(path);
	AUTO_BUFFER struct buffer kept = { 0 };
	char sum[SUM_LENGTH + 1];

	return read_file_within(place, sizeof(sum), &kept) && kept.length == sizeof(sum) &&
	       make_sum(path, sum) && memcmp(kept.data, sum, sizeof(sum)) == 0;
}
