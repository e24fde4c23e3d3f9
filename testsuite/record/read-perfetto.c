/* Prints a Perfetto trace, a line for each track and event, and refuses whatever breaks the rules
 * of perfetto_trace.proto for the messages that it knows: an unknown field, a wrong wire type, a
 * message cut short, an undescribed track, an end with no beginning, or time running backwards. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define MOST_FIELDS 64
#define MOST_TRACKS 4096

struct bytes {
	const unsigned char *at, *end;
};

struct message {
	uint64_t seen, numbers[MOST_FIELDS];
	struct bytes parts[MOST_FIELDS];
};

static struct track {
	int described, depth;
	int64_t tid;
} tracks[MOST_TRACKS];

static void require(int holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "read-perfetto: %s\n", what);
		exit(1);
	}
}

static uint64_t varint(struct bytes *in)
{
	uint64_t value = 0;

	for (int shift = 0;; shift += 7) {
		require(in->at < in->end && shift < 64, "a number is cut short");
		value |= (uint64_t)(*in->at & 0x7f) << shift;
		if (*in->at++ < 0x80)
			return value;
	}
}

/* `known` lists the fields, as in " 1n 2b 5f ": a number, bytes or a fixed64. */
static unsigned read_field(struct bytes *in, const char *known, struct message *m)
{
	uint64_t tag = varint(in);
	uint64_t field = tag >> 3;
	char word[32];

	snprintf(word, sizeof(word), " %" PRIu64 "%c ", field, "nfb?????"[tag & 7]);
	require(field < MOST_FIELDS && strstr(known, word), "a field is unknown or mistyped");
	m->seen |= UINT64_C(1) << field;
	m->numbers[field] = (tag & 7) == 1 ? 8 : varint(in);
	if (tag & 7) {
		require(m->numbers[field] <= (uint64_t)(in->end - in->at),
			"a message is cut short");
		m->parts[field] = (struct bytes){ in->at, in->at + m->numbers[field] };
		in->at += m->numbers[field];
	}
	return field;
}

static struct message read_message(struct bytes in, const char *known)
{
	struct message m = { 0 };

	while (in.at < in.end)
		read_field(&in, known, &m);
	return m;
}

static int has(const struct message *m, int field)
{
	return (m->seen >> field & 1) != 0;
}

static void print_text(const char *before, struct bytes text)
{
	fputs(before, stdout);
	for (; text.at < text.end; text.at++)
		putchar(*text.at == '\n' ? ';' : *text.at);
}

static void read_track(struct bytes in)
{
	struct message track = read_message(in, " 1n 2b 3b 4b ");
	struct message task;

	require(track.numbers[1] && track.numbers[1] < MOST_TRACKS, "a track has no uuid");
	tracks[track.numbers[1]].described = 1;
	if (has(&track, 3)) {
		task = read_message(track.parts[3], " 1n 6b ");
		printf("process %" PRIu64, task.numbers[1]);
		print_text(" ", task.parts[6]);
	} else if (has(&track, 4)) {
		task = read_message(track.parts[4], " 1n 2n 5b ");
		require(has(&task, 1) && has(&task, 2), "a thread lacks an id");
		tracks[track.numbers[1]].tid = (int64_t)task.numbers[2];
		printf("thread %" PRIu64, task.numbers[2]);
		print_text(" ", task.parts[5]);
	} else {
		print_text("track ", track.parts[2]);
	}
	putchar('\n');
}

static void read_annotation(struct bytes in)
{
	struct message m = read_message(in, " 3n 4n 5f 6b 7n 10b ");

	require(has(&m, 10) && __builtin_popcountll(m.seen) == 2, "an annotation is not a pair");
	print_text(" ", m.parts[10]);
	if (has(&m, 6))
		print_text("=", m.parts[6]);
	else if (has(&m, 4))
		printf("=%" PRId64, (int64_t)m.numbers[4]);
	else
		printf(has(&m, 7) ? "=%#" PRIx64 : "=%" PRIu64, m.numbers[has(&m, 7) ? 7 : 3]);
}

static void read_event(struct bytes in)
{
	static const char known[] = " 4b 9n 11n 23b ";
	static const char *const types[] = { NULL, "begin", "end", "instant" };
	struct message event = read_message(in, known);
	uint64_t type = event.numbers[9];
	struct track *track = &tracks[event.numbers[11] % MOST_TRACKS];

	require(track->described, "an event's track is not described");
	require(type >= 1 && type <= 3 && has(&event, 23) == (type != 2), "an event is ill-formed");
	track->depth += (type == 1) - (type == 2);
	require(track->depth >= 0, "a slice ends that never began");
	printf("%s %" PRId64, types[type], track->tid);
	print_text(type == 2 ? "" : " ", event.parts[23]);
	while (in.at < in.end)
		if (read_field(&in, known, &event) == 4)
			read_annotation(event.parts[4]);
	putchar('\n');
}

static void read_packet(struct bytes in)
{
	static uint64_t clock, time, is_named;
	struct message packet = read_message(in, " 6b 8n 10n 11b 45b 58n 60b ");

	require(packet.numbers[10] != 0, "a packet has no sequence");
	require(has(&packet, 6) + has(&packet, 11) + has(&packet, 45) + has(&packet, 60) == 1,
		"a packet is not one");
	if (has(&packet, 6)) {
		struct message snapshot = read_message(packet.parts[6], " 1b 2n ");

		read_message(snapshot.parts[1], " 1n 2n ");
		clock = snapshot.numbers[2];
	} else if (has(&packet, 45)) {
		struct message system = read_message(packet.parts[45], " 1b ");
		struct bytes named = read_message(system.parts[1], " 1b 2b 3b 4b ").parts[4];
		struct utsname own;

		is_named = !uname(&own) && named.end - named.at == (long)strlen(own.machine) &&
			   !memcmp(named.at, own.machine, strlen(own.machine));
	} else if (has(&packet, 60)) {
		read_track(packet.parts[60]);
	} else {
		require(is_named != 0, "the trace does not name this machine");
		require(clock && packet.numbers[58] == clock, "an event's clock is unknown");
		require(packet.numbers[8] && packet.numbers[8] >= time, "time runs backwards");
		time = packet.numbers[8];
		read_event(packet.parts[11]);
	}
}

int main(int argc, char **argv)
{
	static unsigned char data[16 << 20];
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	struct message trace = { 0 };

	require(file != NULL, "usage: read-perfetto FILE");
	for (struct bytes in = { data, data + fread(data, 1, sizeof(data), file) }; in.at < in.end;)
		read_packet(trace.parts[read_field(&in, " 1b ", &trace)]);
	return fclose(file);
}
