/* The streams of a CTF trace, one for each CPU.
 *
 * A reader refuses a file whose last packet is cut short, and a write that is killed stops between
 * two pages.  So no packet runs over the end of a page, unless one event is larger than that. */
#include "commands/record/ctf.h"

#include "commands/record/writer.h"
#include "common/files/files.h"
#include "common/files/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PAGE 4096
#define PACKET sizeof(struct ctf_packet)
#define WORTH_WRITING 65536

struct stream {
	char *at, *limit; /* the room in the open packet; both NULL if there is none */
	uint64_t time;	  /* of the last event or packet */
	uint64_t pending_events;

	struct buffer pending; /* whole packets, and after its length the open one */
	struct ctf_packet packet;
	struct series files;
};

struct ctf {
	struct writer writer;
	const struct writer_options *options;
	char *folder;
	uint64_t start;
	struct stream **streams;
	uint32_t stream_count;
};

static uint64_t file_position(const struct stream *stream)
{
	return stream->files.size + stream->pending.length;
}

static void write_pending(struct stream *stream)
{
	series_append(&stream->files, stream->pending.data, stream->pending.length,
		      stream->pending_events);
	stream->pending.length = stream->pending_events = 0;
}

/* It takes the rest of its page as padding if `fill` is set, or if no packet could use that. */
static void close_packet(struct stream *stream, bool fill)
{
	if (!stream->at)
		return;
	char *start = stream->pending.data + stream->pending.length;
	size_t content = stream->at - start;
	size_t spare = -(file_position(stream) + content) % PAGE;
	size_t padding = fill || spare < PACKET ? spare : 0;

	memset(stream->at, 0, padding);
	stream->packet.timestamp_end = stream->time;
	stream->packet.content_size = 8 * content;
	stream->packet.packet_size = 8 * (content + padding);
	memcpy(start, &stream->packet, PACKET);
	stream->packet.packet_seq_num++;
	stream->pending.length += content + padding;
	stream->at = stream->limit = NULL;
}

static void open_packet(struct stream *stream, size_t size)
{
	char *start = buffer_reserve(&stream->pending, size);

	stream->at = start + PACKET;
	stream->limit = start + size;

	/* babeltrace2 orders the packets of several files by this time alone, so no two share it.
	 */
	if (stream->packet.packet_seq_num && stream->time == stream->packet.timestamp_begin)
		stream->time++;
	stream->packet.timestamp_begin = stream->time;
}

static size_t rest_of_page(const struct stream *stream)
{
	return PAGE - file_position(stream) % PAGE;
}

/* Readers count the discarded events from one packet to the next, so a stream starts with a packet
 * that holds nothing but the count so far. */
static void add_empty_packet(struct stream *stream, bool fill)
{
	open_packet(stream, rest_of_page(stream));
	close_packet(stream, fill);
}

static void next_file(struct stream *stream)
{
	write_pending(stream);
	series_next(&stream->files);
}

static void keep_to_file_size(const struct ctf *ctf, struct stream *stream, size_t size)
{
	uint64_t most = ctf->options->file_size;

	if (most && file_position(stream) && file_position(stream) + size > most)
		next_file(stream);
}

static __attribute__((noinline)) void make_room(const struct ctf *ctf, struct stream *stream,
						uint64_t time, size_t need)
{
	size_t whole_pages = roundup(PACKET + need, PAGE);

	close_packet(stream, true);
	if (rest_of_page(stream) < PAGE && rest_of_page(stream) < PACKET + need)
		add_empty_packet(stream, true);
	if (stream->pending.length >= WORTH_WRITING)
		write_pending(stream);
	if (rest_of_page(stream) == PAGE)
		keep_to_file_size(ctf, stream, whole_pages);
	stream->time = MAX(time, stream->time);
	open_packet(stream, rest_of_page(stream) < PAGE ? rest_of_page(stream) : whole_pages);
}

static __attribute__((noinline)) struct stream *add_stream(struct ctf *ctf, uint32_t cpu)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	if (cpu >= ctf->stream_count) {
		ctf->streams = xrealloc(ctf->streams, (cpu + 1) * sizeof(struct stream *));
		while (ctf->stream_count <= cpu)
			ctf->streams[ctf->stream_count++] = NULL;
	}
	ctf->streams[cpu] = stream;
	stream->time = ctf->start;
	stream->packet =
		(struct ctf_packet){ .magic = CTF_MAGIC, .stream_instance_id = cpu, .cpu_id = cpu };
	series_open(&stream->files, &ctf->writer, ctf->options,
		    xasprintf("%s/channel0_%u_", ctf->folder, cpu), "");
	add_empty_packet(stream, false);
	write_pending(stream);
	return stream;
}

static struct stream *stream_of(struct ctf *ctf, uint32_t cpu)
{
	return cpu < ctf->stream_count && ctf->streams[cpu] ? ctf->streams[cpu]
							    : add_stream(ctf, cpu);
}

static char *put_header(char *at, uint32_t id, uint64_t time, uint64_t since)
{
	uint32_t word = id | (uint32_t)time << 8;

	if (id < CTF_HEADER_BRIEF && since >> 16 == 0)
		return (char *)mempcpy(at, &word, sizeof(word)) - 1;
	if (id <= UINT8_MAX && since >> 24 == 0) {
		*at = (char)CTF_HEADER_BRIEF;
		return mempcpy(at + 1, &word, sizeof(word));
	}
	if (id <= UINT16_MAX && since >> 32 == 0) {
		*at = (char)CTF_HEADER_MEDIUM;
		return mempcpy(mempcpy(at + 1, &id, sizeof(uint16_t)), &time, sizeof(uint32_t));
	}
	*at = (char)CTF_HEADER_EXTENDED;
	return mempcpy(mempcpy(at + 1, &id, sizeof(id)), &time, sizeof(time));
}

static void add_event(struct writer *writer, const struct event *event)
{
	struct ctf *ctf = (struct ctf *)writer;
	struct stream *stream = stream_of(ctf, event->cpu);
	size_t need = CTF_LONGEST_HEADER + event->size;

	if ((size_t)(stream->limit - stream->at) < need)
		make_room(ctf, stream, event->time, need);

	uint64_t time = MAX(event->time, stream->time);
	char *data = put_header(stream->at, event->class_id, time, time - stream->time);

	stream->time = time;
	stream->pending_events++;
	stream->at = data + event->size;
	memcpy(data, event->data, event->size);
}

static void add_gap(struct writer *writer, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct ctf *ctf = (struct ctf *)writer;
	struct stream *stream = stream_of(ctf, cpu);

	close_packet(stream, false);
	stream->packet.events_discarded += count;

	/* A packet of its own tells readers exactly when the events were lost. */
	make_room(ctf, stream, time, 0);
	close_packet(stream, false);
}

static void flush_streams(struct writer *writer)
{
	struct ctf *ctf = (struct ctf *)writer;

	for (uint32_t cpu = 0; cpu < ctf->stream_count; cpu++) {
		if (ctf->streams[cpu]) {
			close_packet(ctf->streams[cpu], false);
			write_pending(ctf->streams[cpu]);
		}
	}
}

static void rotate_streams(struct writer *writer)
{
	struct ctf *ctf = (struct ctf *)writer;

	flush_streams(writer);
	for (uint32_t cpu = 0; cpu < ctf->stream_count; cpu++) {
		if (ctf->streams[cpu]) {
			next_file(ctf->streams[cpu]);
			add_empty_packet(ctf->streams[cpu], false);
		}
	}
	flush_streams(writer);
}

static void free_ctf(struct writer *writer)
{
	struct ctf *ctf = (struct ctf *)writer;

	for (uint32_t cpu = 0; cpu < ctf->stream_count; cpu++) {
		if (ctf->streams[cpu]) {
			series_close(&ctf->streams[cpu]->files);
			buffer_free(&ctf->streams[cpu]->pending);
			free(ctf->streams[cpu]);
		}
	}
	free(ctf->streams);
	free(ctf->folder);
	free(ctf);
}

struct writer *ctf_open(const struct writer_options *options, const char *folder, uint64_t start)
{
	struct ctf *ctf = xcalloc(1, sizeof(*ctf));
	AUTO_FREE char *path = xasprintf("%s/metadata", folder);
	AUTO_BUFFER struct buffer metadata = { 0 };

	*ctf = (struct ctf){
		.writer = { .event = add_event,
			    .gap = add_gap,
			    .flush = flush_streams,
			    .rotate = rotate_streams,
			    .free = free_ctf },
		.options = options,
		.folder = xstrdup(folder),
		.start = start,
	};
	ctf_describe(options->schema, &metadata);
	if (!private_write(path, metadata.data, metadata.length))
		ctf->writer.failed = !complain("cannot write %s: %m", path);
	for (uint32_t cpu = 0; cpu < options->cpu_count; cpu++)
		add_stream(ctf, cpu);
	return &ctf->writer;
}
