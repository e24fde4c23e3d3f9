#include "hosts/remote/console.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define FULL ((size_t)1 << 20)
#define MOST_WAITING ((size_t)16 << 20) /* a longer line is broken */

struct piece {
	struct piece *next;
	int fd;
	size_t length, written;
	char data[];
};

void console_add(struct console *console, int fd, const void *data, size_t length)
{
	if (!length || console->error[fd])
		return;
	struct piece *piece = xrealloc(NULL, sizeof(*piece) + length);

	*piece = (struct piece){ .fd = fd, .length = length };
	memcpy(piece->data, data, length);
	if (console->first) {
		console->last->next = piece;
	} else {
		console->first = piece;
		console->moved_at = seconds_now();
	}
	console->last = piece;
	console->backlog += length;
}

void console_say(struct console *console, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	AUTO_FREE char *line =
		xasprintf("%s: %s: %s\n", program_invocation_short_name, label, text);

	console_add(console, STDERR_FILENO, line, strlen(line));
}

int console_next_fd(const struct console *console)
{
	return console->first ? console->first->fd : -1;
}

bool console_is_full(const struct console *console)
{
	return console->backlog >= FULL;
}

/* The descriptors are shared with other programs, and so stay blocking.  One that polls as ready
 * takes PIPE_BUF bytes at once. */
static bool write_some(struct console *console, struct piece *piece)
{
	struct pollfd room = { .fd = piece->fd, .events = POLLOUT };

	if (poll(&room, 1, 0) <= 0)
		return false;
	ssize_t count = write(piece->fd, piece->data + piece->written,
			      MIN(piece->length - piece->written, PIPE_BUF));

	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	if (count < 0)
		console->error[piece->fd] = errno;
	else
		piece->written += count;
	console->moved_at = seconds_now();
	return true;
}

void console_flush(struct console *console)
{
	/* A slow terminal may never say that it is full, and the caller has other work. */
	double deadline = seconds_now() + 0.05;

	for (struct piece *piece; (piece = console->first) && console->moved_at < deadline;) {
		if (piece->written < piece->length && !console->error[piece->fd]) {
			if (!write_some(console, piece))
				return;
			continue;
		}
		console->first = piece->next;
		console->backlog -= piece->length;
		free(piece);
	}
}

void console_give_up(struct console *console, int error)
{
	if (console->first)
		console->error[console->first->fd] = error;
	console->moved_at = seconds_now();
	console_flush(console);
}

static void pass_on(struct console *console, struct lines *lines, size_t length)
{
	struct buffer *waiting = &lines->waiting;
	AUTO_BUFFER struct buffer text = { 0 };

	if (!length)
		return;
	buffer_add_text(&text, lines->heading ?: "");
	lines->heading = NULL;
	for (size_t at = 0, size; at < length; at += size) {
		const char *end = memchr(waiting->data + at, '\n', length - at);

		size = end ? (size_t)(end + 1 - waiting->data) - at : length - at;
		buffer_add_text(&text, lines->prefix);
		buffer_add(&text, waiting->data + at, size);
		if (!end)
			buffer_add_char(&text, '\n');
	}
	console_add(console, lines->fd, text.data, text.length);
	waiting->length -= length;
	memmove(waiting->data, waiting->data + length, waiting->length);
}

void lines_add(struct console *console, struct lines *lines, const char *data, size_t length)
{
	struct buffer *waiting = &lines->waiting;

	if (lines->is_raw || !length) {
		console_add(console, lines->fd, data, length);
		return;
	}
	const char *end = memrchr(data, '\n', length);

	buffer_add(waiting, data, length);
	if (end && (!lines->is_held || waiting->length > MOST_WAITING))
		pass_on(console, lines, waiting->length - (data + length - (end + 1)));
	else if (waiting->length > MOST_WAITING)
		pass_on(console, lines, waiting->length);
}

void lines_end(struct console *console, struct lines *lines)
{
	pass_on(console, lines, lines->waiting.length);
	buffer_free(&lines->waiting);
}
