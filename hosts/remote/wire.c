#include "hosts/remote/wire.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct header {
	uint32_t kind, value, length;
};

void wire_open(struct wire *wire, int in, int out)
{
	*wire = (struct wire){ .in = in, .out = out };
	fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
	fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
}

void wire_close(struct wire *wire)
{
	if (wire->out != wire->in)
		close_indirect(&wire->out);
	close_indirect(&wire->in);
	buffer_free(&wire->received);
	buffer_free(&wire->unsent);
	*wire = (struct wire){ .in = -1, .out = -1, .ended = true, .broken = true };
}

void wire_send(struct wire *wire, enum wire_kind kind, uint32_t value, const void *data,
	       size_t length)
{
	const struct header header = { htole32(kind), htole32(value), htole32(length) };

	if (wire->broken)
		return;
	buffer_add(&wire->unsent, &header, sizeof(header));
	if (length)
		buffer_add(&wire->unsent, data, length);
}

void wire_send_text(struct wire *wire, enum wire_kind kind, uint32_t value, const char *text)
{
	wire_send(wire, kind, value, text, strlen(text));
}

void wire_send_chunks(struct wire *wire, enum wire_kind kind, const struct buffer *bytes)
{
	for (size_t at = 0; at < bytes->length; at += WIRE_CHUNK)
		wire_send(wire, kind, 0, bytes->data + at, MIN(WIRE_CHUNK, bytes->length - at));
}

/* Only once half is used, so that no byte is moved often. */
static void drop_used(struct buffer *buffer, size_t *used)
{
	if (!*used || *used < buffer->length / 2)
		return;
	buffer->length -= *used;
	memmove(buffer->data, buffer->data + *used, buffer->length);
	*used = 0;
}

size_t wire_backlog(const struct wire *wire)
{
	return wire->broken ? 0 : wire->unsent.length - wire->sent;
}

void wire_flush(struct wire *wire)
{
	while (wire_backlog(wire)) {
		ssize_t count =
			write(wire->out, wire->unsent.data + wire->sent, wire_backlog(wire));

		if (count < 0) {
			wire->broken = errno != EAGAIN && errno != EINTR;
			break;
		}
		wire->sent += count;
	}
	drop_used(&wire->unsent, &wire->sent);
}

void wire_drain(struct wire *wire, int milliseconds)
{
	struct pollfd room = { .fd = wire->out, .events = POLLOUT };

	while (wire_backlog(wire) && poll(&room, 1, milliseconds) != 0)
		wire_flush(wire);
}

bool wire_receive(struct wire *wire)
{
	if (wire->ended)
		return false;
	drop_used(&wire->received, &wire->taken);
	ssize_t count = read(wire->in, buffer_reserve(&wire->received, WIRE_CHUNK), WIRE_CHUNK);

	if (count > 0)
		wire->received.length += count;
	else
		wire->ended = count == 0 || (errno != EAGAIN && errno != EINTR);
	return count > 0;
}

bool wire_next(struct wire *wire, struct wire_message *message)
{
	size_t left = wire->received.length - wire->taken;
	struct header header;

	if (wire->damaged || left < sizeof(header))
		return false;
	const char *start = wire->received.data + wire->taken;

	memcpy(&header, start, sizeof(header));
	*message = (struct wire_message){ le32toh(header.kind), le32toh(header.value),
					  start + sizeof(header), le32toh(header.length) };
	if (message->length > WIRE_MOST)
		wire->damaged = wire->ended = true;
	if (wire->damaged || left - sizeof(header) < message->length)
		return false;
	wire->taken += sizeof(header) + message->length;
	return true;
}

char *wire_next_line(struct wire *wire)
{
	size_t left = wire->received.length - wire->taken;
	char *line = left ? wire->received.data + wire->taken : NULL;
	char *end = line ? memchr(line, '\n', left) : NULL;

	if (!end && left > WIRE_MOST)
		wire->damaged = wire->ended = true;
	if (!end)
		return NULL;
	*end = '\0';
	wire->taken += end + 1 - line;
	return line;
}

char *wire_text(struct arena *arena, const struct wire_message *message)
{
	return arena_strndup(arena, message->data, strnlen(message->data, message->length));
}
