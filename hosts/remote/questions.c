#include "hosts/remote/questions.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/sysroot.h"
#include "common/files/own_files.h"
#include "common/locate/locate.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MOST_FACT_BYTES (256 << 20)

static struct wire *asked;

static int read_chunk(const char *path, uint32_t number, struct buffer *bytes)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t count = fd < 0 ? -1
			       : pread(fd, buffer_reserve(bytes, WIRE_CHUNK), WIRE_CHUNK,
				       (off_t)(number * WIRE_CHUNK));

	if (count < 0)
		return errno;
	bytes->length = count;
	return 0;
}

static int look_up(struct arena *arena, uint32_t question, const char *text, struct buffer *bytes)
{
	char *subject;
	int64_t pid = strtoll(text, &subject, 10);
	text_list found = locate_all(arena, question, subject + (*subject == ' '), pid);

	if (!found.count)
		return errno;
	vec_each(path, &found)
		buffer_add(bytes, path, strlen(path) + 1);
	return 0;
}

static int pack_fact(uint32_t fact, struct buffer *bytes)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	if (!read_fact_here(fact, &plain))
		return errno ?: EIO;
	uint32_t size = htole32(plain.length);
	uLongf length = WIRE_MOST - sizeof(size);

	buffer_add(bytes, &size, sizeof(size));
	if (compress2((Bytef *)buffer_reserve(bytes, length), &length,
		      (const Bytef *)buffer_text(&plain), plain.length, Z_BEST_SPEED) != Z_OK)
		return EFBIG;
	bytes->length += length;
	return 0;
}

void questions_answer(struct wire *wire, const struct wire_message *message)
{
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct arena arena = { 0 };
	const char *text = wire_text(&arena, message);
	int error = message->kind == WIRE_FACT	 ? pack_fact(message->value, &bytes)
		    : message->kind == WIRE_READ ? read_chunk(text, message->value, &bytes)
						 : look_up(&arena, message->value, text, &bytes);

	wire_send(wire, WIRE_ANSWER, error, bytes.data, bytes.length);
	arena_free(&arena);
}

static struct wire_message ask(enum wire_kind kind, uint32_t value, const char *text)
{
	struct wire_message answer;

	wire_send_text(asked, kind, value, text);
	wire_drain(asked, -1);
	while (!wire_next(asked, &answer)) {
		poll(&(struct pollfd){ .fd = asked->in, .events = POLLIN }, 1, -1);

		/* Whoever closed it says why. */
		if (!wire_receive(asked) && asked->ended)
			exit(1);
	}
	errno = (int)answer.value;
	return answer;
}

bool questions_ask_fact(enum kernel_fact fact, struct buffer *out)
{
	struct wire_message answer = ask(WIRE_FACT, fact, "");
	uint32_t size;

	if (answer.value)
		return false;
	errno = EPROTO;
	if (answer.length < sizeof(size))
		return false;
	memcpy(&size, answer.data, sizeof(size));
	uLongf length = le32toh(size);

	if (length > MOST_FACT_BYTES || uncompress((Bytef *)buffer_reserve(out, length), &length,
						   (const Bytef *)answer.data + sizeof(size),
						   answer.length - sizeof(size)) != Z_OK)
		return false;
	out->length += length;
	out->data[out->length] = '\0';
	return true;
}

static text_list locate_there(struct arena *arena, enum locate_question question,
			      const char *subject, int64_t pid)
{
	struct wire_message answer =
		ask(WIRE_QUESTION, question, arena_printf(arena, "%" PRId64 " %s", pid, subject));
	text_list found = { 0 };

	for (size_t at = 0, length; at < answer.length; at += length + 1) {
		length = strnlen(answer.data + at, answer.length - at);
		vec_push(arena, &found, arena_strndup(arena, answer.data + at, length));
	}
	errno = (int)answer.value;
	return found;
}

static const char *stamp_here(struct arena *arena, const char *path)
{
	text_list stamp = locate_here(arena, LOCATE_STAMP, path, 0);

	return stamp.count ? stamp.items[0] : NULL;
}

static bool download(const char *path, const char *stamp, struct buffer *bytes)
{
	const char *size = strrchr(stamp, '-');
	uint64_t wanted = size ? strtoull(size + 1, NULL, 10) : 0;

	for (uint32_t number = 0; bytes->length < wanted; number++) {
		struct wire_message answer = ask(WIRE_READ, number, path);

		if (answer.value)
			return false;
		buffer_add(bytes, answer.data, answer.length);
		if (answer.length != WIRE_CHUNK)
			break;
	}
	return true;
}

static const char *copy_from_there(struct arena *arena, const char *path)
{
	text_list stamps = locate_there(arena, LOCATE_STAMP, path, 0);
	AUTO_BUFFER struct buffer bytes = { 0 };

	if (!stamps.count)
		return NULL;
	const char *stamp = stamps.items[0];

	if (!*stamp || stamp[strspn(stamp, "0123456789abcdefsum-")]) {
		errno = EPROTO;
		return NULL;
	}
	if (!starts_with(path, "/proc/") && same_text(stamp_here(arena, path), stamp))
		return sysroot_file(arena, path);
	const char *copy = arena_printf(arena, "%s/%s", cache_folder(arena, "programs"), stamp);

	/* The cache drops what has gone longest without use. */
	if (sum_holds(copy) && utimensat(AT_FDCWD, copy, NULL, 0) == 0)
		return copy;
	if (!download(path, stamp, &bytes) || !replace_file(copy, bytes.data, bytes.length, 0600))
		return NULL;
	if (same_text(stamp_here(arena, copy), stamp))
		return sum_write(copy) ? copy : NULL;

	/* It was replaced as we read. */
	unlink(copy);
	errno = ESTALE;
	return NULL;
}

void questions_ask_over(struct wire *wire)
{
	static const struct locator locator = { locate_there, copy_from_there };

	asked = wire;
	locate_elsewhere(&locator);
}
