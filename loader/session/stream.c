#include "loader/session/stream.h"

#include "loader/session/services.h"
#include "stp_out.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define CATCH_UP_SECONDS 1

struct ring {
	const char *data;
	uint32_t cpu;
	uint64_t mask;
	uint64_t tail, head;
	uint64_t time; /* of the run at the tail */
};

struct stream {
	struct session *session;
	struct program *program;
	bool has_buffers;
	struct ring *rings;
	struct stp_exchange *exchange;

	/* The rings that have records, with the oldest first. */
	struct ring **heap;
	uint32_t heap_count;

	uint64_t delivered;
	pthread_t thread;
	_Atomic bool leaving;
	_Atomic int waiters; /* in stream_catch_up() */

	pthread_mutex_t lock;
	pthread_cond_t progress;
	uint64_t shown_until;
};

static void sift_down(struct stream *stream, uint32_t at)
{
	struct ring **heap = stream->heap;

	for (uint32_t child; (child = 2 * at + 1) < stream->heap_count; at = child) {
		struct ring *parent = heap[at];

		if (child + 1 < stream->heap_count && heap[child + 1]->time < heap[child]->time)
			child++;
		if (parent->time <= heap[child]->time)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void give_up_on(struct stream *stream, struct ring *ring)
{
	complain("the buffer of CPU %u holds a damaged record; the module has overwritten it",
		 ring->cpu);
	session_fail(stream->session);
	ring->tail = ring->head;
}

static void count_record(struct stream *stream, const struct record *record)
{
	uint64_t dropped;

	if (record->kind != STP_RECORD_GAP) {
		stream->delivered++;
	} else if (record->size >= sizeof(dropped)) {
		memcpy(&dropped, record->payload, sizeof(dropped));
		stream->session->gaps += dropped;
	}
}

/* Returns the new tail. */
static uint64_t offer_span(struct stream *stream, const struct ring *ring, uint64_t tail,
			   uint64_t *time, uint64_t until, uint64_t stop)
{
	struct record_sink *sink = stream->session->sink;
	uint64_t end = MIN(MIN(ring->head, stop), (tail | ring->mask) + 1);
	const char *start = ring->data + (tail & ring->mask);

	if (!sink->take_span || end <= tail)
		return tail;
	struct record_span span = { start, start + (end - tail), *time, until, 0 };

	sink->take_span(sink, &span);
	stream->delivered += span.taken;
	*time = span.time;
	return tail + (span.at - start);
}

/* Passes on records up to the first run that is later than `until`, or that starts at `stop` or
 * beyond. */
static void deliver(struct stream *stream, struct ring *ring, uint64_t until, uint64_t stop)
{
	struct record_sink *sink = stream->session->sink;
	struct record record = { .cpu = ring->cpu, .time = ring->time };
	const uint64_t mask = ring->mask;
	uint64_t tail = ring->tail;

	while ((tail = offer_span(stream, ring, tail, &record.time, until, stop)) < ring->head) {
		const struct stp_record *header = (const void *)(ring->data + (tail & mask));
		uint32_t size = header->size;

		if (size < sizeof(*header) || (tail & mask) + size > mask + 1) {
			give_up_on(stream, ring);
			return;
		}
		record.kind = header->kind;
		record.payload = (const char *)(header + 1);
		record.size = size - sizeof(*header);
		if (record.kind >= STP_RECORD_FORMAT) {
			stream->delivered++;
			sink->take(sink, &record);
		} else if (record.kind == STP_RECORD_TIME && record.size == sizeof(record.time)) {
			memcpy(&record.time, record.payload, sizeof(record.time));
			if (record.time > until || tail >= stop)
				break;
		} else if (record.kind != STP_RECORD_PADDING) {
			count_record(stream, &record);
			if (!services_take(stream->session, &record))
				sink->take(sink, &record);
		}
		tail += STP_RECORD_SPAN(size);
	}
	ring->tail = MIN(tail, ring->head);
	ring->time = record.time;
}

static bool give_back_room(struct stream *stream, enum stp_wait wait)
{
	stream->exchange->wait = wait;
	for (uint32_t i = 0; i < stream->program->ring_count; i++)
		stream->exchange->positions[i] = stream->rings[i].tail;
	return stream->program->backend->exchange(stream->program, stream->exchange);
}

/* Gives back the room that has been read, and learns what is new. */
static bool exchange(struct stream *stream, enum stp_wait wait)
{
	uint32_t count = stream->program->ring_count;

	if (!give_back_room(stream, wait))
		return false;
	stream->heap_count = 0;
	for (struct ring *ring = stream->rings; ring < stream->rings + count; ring++) {
		ring->head = stream->exchange->positions[ring - stream->rings];

		/* This reaches the next run, past the rest of one that had to wait for room. */
		deliver(stream, ring, 0, 0);
		if (ring->tail < ring->head)
			stream->heap[stream->heap_count++] = ring;
	}
	for (uint32_t at = stream->heap_count / 2; at-- > 0;)
		sift_down(stream, at);
	return true;
}

/* Returns false if it stopped short of the watermark, so that writers get their room back. */
static bool merge(struct stream *stream)
{
	uint64_t watermark = stream->exchange->watermark;
	int64_t allowance = stream->program->buffer_size / 4;

	while (stream->heap_count && stream->heap[0]->time <= watermark) {
		struct ring *ring = stream->heap[0];
		uint64_t until = watermark;
		uint64_t start = ring->tail;

		if (allowance <= 0)
			return false;
		for (uint32_t child = 1; child <= 2 && child < stream->heap_count; child++)
			until = MIN(until, stream->heap[child]->time);
		deliver(stream, ring, until, start + allowance);
		allowance -= (int64_t)(ring->tail - start);
		if (ring->tail == ring->head)
			stream->heap[0] = stream->heap[--stream->heap_count];
		sift_down(stream, 0);
	}
	return true;
}

static void note_shown(struct stream *stream, uint64_t time)
{
	pthread_mutex_lock(&stream->lock);
	stream->shown_until = time;
	pthread_cond_broadcast(&stream->progress);
	pthread_mutex_unlock(&stream->lock);
}

/* A command shares our output, and often writes a line in pieces just after an event.  Text that
 * is written the moment that the event wakes us would land in the middle of that line. */
static bool lets_command_write_first(const struct stream *stream)
{
	return stream->session->options->command && !stream->waiters && !stream->exchange->finished;
}

/* The first record after a quiet time is taken at once.  While more keep coming they gather for a
 * moment, which also bounds the feedback from a script that probes our own writes. */
static void *read_stream(void *argument)
{
	struct stream *stream = argument;
	struct record_sink *sink = stream->session->sink;

	stream->session->reader_thread = gettid();
	for (enum stp_wait wait = STP_WAIT_FOR_DATA;;) {
		uint64_t before = stream->delivered;

		if (stream->leaving && give_back_room(stream, STP_WAIT_NEVER))
			return NULL;

		/* Nothing else can free a probe that waits for room; ending does, and disarms. */
		if (!exchange(stream, wait))
			die("cannot read the module's output: %m");
		if (!merge(stream)) {
			wait = STP_WAIT_NEVER;
			continue;
		}
		if (wait == STP_WAIT_FOR_DATA && lets_command_write_first(stream)) {
			wait = STP_WAIT_BRIEFLY;
			continue;
		}
		sink->flush(sink);
		note_shown(stream, stream->exchange->watermark);
		if (stream->exchange->finished)
			return NULL;
		if (wait == STP_WAIT_BRIEFLY && stream->delivered == before && !stream->heap_count)
			wait = STP_WAIT_FOR_DATA;
		else
			wait = STP_WAIT_BRIEFLY;
	}
}

static void free_stream(struct stream *stream)
{
	if (stream->has_buffers)
		stream->program->backend->close_buffers(stream->program);
	free(stream->rings);
	free(stream->heap);
	free(stream->exchange);
	free(stream);
}

struct stream *stream_open(struct session *session, const struct stp_exchange *tails)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	struct program *program = &session->program;

	stream->session = session;
	stream->program = program;
	stream->has_buffers = program->backend->open_buffers(program);
	size_t count = program->ring_count;

	stream->rings = xcalloc(count, sizeof(struct ring));
	stream->heap = xcalloc(count, sizeof(struct ring *));
	stream->exchange = xcalloc(1, sizeof(struct stp_exchange) + count * sizeof(u64));
	pthread_mutex_init(&stream->lock, NULL);
	pthread_cond_init(&stream->progress, NULL);
	if (stream->has_buffers) {
		for (uint32_t i = 0; i < count; i++) {
			uint64_t tail = tails ? tails->positions[i] : 0;

			stream->rings[i] = (struct ring){ .data = program->rings[i].data,
							  .cpu = program->rings[i].cpu,
							  .mask = program->rings[i].size - 1,
							  .tail = tail,
							  .head = tail };
		}
		errno = pthread_create(&stream->thread, NULL, read_stream, stream);
		if (!errno)
			return stream;
	}
	complain("cannot set up the reading of the module's output: %m");
	free_stream(stream);
	return NULL;
}

static void await_shown(struct stream *stream)
{
	struct timespec deadline;
	uint64_t now;

	if (!stream->program->backend->flush(stream->program, &now))
		return;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += CATCH_UP_SECONDS;
	pthread_mutex_lock(&stream->lock);
	for (int late = 0; stream->shown_until < now && !late;)
		late = pthread_cond_clockwait(&stream->progress, &stream->lock, CLOCK_MONOTONIC,
					      &deadline);
	pthread_mutex_unlock(&stream->lock);
}

void stream_catch_up(struct stream *stream)
{
	stream->waiters++;
	await_shown(stream);
	stream->waiters--;
}

void stream_wake(struct session *session)
{
	uint64_t now;

	if (session->reader_thread)
		session->program.backend->flush(&session->program, &now);
}

uint64_t stream_leave(struct stream *stream)
{
	stream_catch_up(stream);
	stream->leaving = true;
	stream->program->backend->flush(stream->program, &(uint64_t){ 0 });
	return stream_close(stream);
}

uint64_t stream_close(struct stream *stream)
{
	pthread_join(stream->thread, NULL);
	uint64_t delivered = stream->delivered;

	stream->session->reader_thread = 0;
	free_stream(stream);
	return delivered;
}
