#include "testsuite/fuzz/mock_module.h"

#include "loader/services/table.h"
#include "loader/session/stream.h"
#include "stp_out.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define CPUS 2
#define RING 2048U
#define LONGEST_STEP 1024 /* its time and its record, with the padding that either may need */

enum step_flag {
	STEP_CPU = 1,
	STEP_SAME_TIME = 2,
	STEP_SAME_RUN = 4,
	STEP_LAST = 8,
	STEP_RAW = 0xf0,
};

static _Alignas(uint64_t) char rings[CPUS * RING];

static struct mock {
	struct record_sink relay, *sink;
	const uint8_t *next, *end;
	uint64_t heads[CPUS], now, seen, written;
	bool damaged;
} mock;

/* The linker's --wrap gives these their names. */
int mock_spawn(void) __asm__("__wrap_posix_spawn");
bool mock_take(struct session *session,
	       const struct record *record) __asm__("__wrap_services_take");
bool real_take(struct session *session,
	       const struct record *record) __asm__("__real_services_take");

/* A record can ask for a command, which must not run. */
int mock_spawn(void)
{
	return EAGAIN;
}

static void put(uint32_t cpu, const struct stp_record *header, const void *payload, uint32_t size)
{
	uint32_t lead = header ? sizeof(*header) : 0, span = STP_RECORD_SPAN(lead + size);
	uint32_t at = mock.heads[cpu] % RING;
	char *ring = rings + (size_t)cpu * RING;

	if (at + span > RING) {
		*(struct stp_record *)(ring + at) =
			(struct stp_record){ RING - at, STP_RECORD_PADDING };
		mock.heads[cpu] += RING - at;
		at = 0;
	}
	if (header)
		memcpy(ring + at, header, lead);
	memcpy(ring + at + lead, payload, size);
	mock.heads[cpu] += span;
}

static void put_record(uint32_t cpu, uint32_t kind, const void *payload, uint32_t size)
{
	put(cpu, &(struct stp_record){ sizeof(struct stp_record) + size, kind }, payload, size);
	mock.written += kind > STP_RECORD_GAP && kind != STP_RECORD_TIME;
}

static uint32_t kind_of(uint8_t byte)
{
	if (byte < 16)
		return byte;
	return (byte < 128 ? STP_RECORD_FORMAT : STP_RECORD_EVENT) + byte % 8;
}

static void take_steps(const u64 *tails)
{
	uint32_t running = CPUS;

	while (mock.end - mock.next >= 3) {
		uint8_t flags = mock.next[0];
		uint32_t cpu = flags & STEP_CPU, kind = kind_of(mock.next[1]);
		const uint8_t *payload = mock.next + 3;
		uint32_t size = MIN(mock.next[2], mock.end - payload);
		bool is_full = mock.heads[cpu] - tails[cpu] > RING - LONGEST_STEP;

		/* A damaged time can hold a buffer up until the end, and handlers do not wait. */
		if (is_full && !mock.damaged)
			return;
		mock.next = payload + size;
		if (is_full)
			continue;
		if (running != cpu || !(flags & STEP_SAME_RUN)) {
			mock.now += flags & STEP_SAME_TIME ? 0 : UINT64_C(1) << size % 40;
			put_record(cpu, STP_RECORD_TIME, &mock.now, sizeof(mock.now));
		}
		running = cpu;
		mock.damaged |= (flags & STEP_RAW) == STEP_RAW || kind == STP_RECORD_TIME;
		if ((flags & STEP_RAW) == STEP_RAW)
			put(cpu, NULL, payload, size);
		else
			put_record(cpu, kind, payload, size);
		if (flags & STEP_LAST)
			return;
	}
	mock.next = mock.end;
}

static bool mock_exchange(struct program *program, struct stp_exchange *exchange)
{
	(void)program;
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		assert(exchange->positions[cpu] <= mock.heads[cpu] &&
		       exchange->positions[cpu] % 8 == 0);
	take_steps(exchange->positions);
	memcpy(exchange->positions, mock.heads, sizeof(mock.heads));
	exchange->finished = mock.next == mock.end;
	exchange->watermark = exchange->finished ? UINT64_MAX : mock.now;
	return true;
}

static const char *mock_open_buffers(struct program *program)
{
	(void)program;
	return memset(rings, 0, sizeof(rings));
}

static bool mock_flush(struct program *program, uint64_t *now)
{
	(void)program;
	*now = 0;
	return true;
}

static bool mock_upload(struct program *program, const char *part, const void *data, size_t size)
{
	(void)program;
	(void)part;
	(void)data;
	(void)size;
	return true;
}

static void do_nothing(struct program *program)
{
	(void)program;
}

/* Only the hooks that the reader, the services and the sinks call. */
static const struct backend mock_backend = {
	.stop = do_nothing,
	.upload = mock_upload,
	.open_buffers = mock_open_buffers,
	.close_buffers = do_nothing,
	.exchange = mock_exchange,
	.flush = mock_flush,
};

/* Within a buffer, ASan could not tell that a reader has gone past a payload. */
static struct record copy_of(const struct record *record)
{
	struct record copy = *record;

	copy.payload = memcpy(xcalloc(1, record->size), record->payload, record->size);
	return copy;
}

bool mock_take(struct session *session, const struct record *record)
{
	struct record copy = copy_of(record);
	AUTO_FREE const char *payload = copy.payload;

	return real_take(session, &copy);
}

static void relay_take(struct record_sink *relay, const struct record *record)
{
	struct record copy = copy_of(record);
	AUTO_FREE const char *payload = copy.payload;

	(void)relay;
	assert(mock.damaged || record->time >= mock.seen);
	mock.seen = record->time;
	mock.sink->take(mock.sink, &copy);
}

static void relay_flush(struct record_sink *relay)
{
	(void)relay;
	mock.sink->flush(mock.sink);
}

static void relay_say(struct record_sink *relay, const struct notice *notice)
{
	(void)relay;
	if (mock.sink->say)
		mock.sink->say(mock.sink, notice);
}

bool mock_input_read(struct mock_input *input, const uint8_t *data, size_t size)
{
	const uint8_t *nul = memchr(data, '\0', size);

	if (!nul || nul + 1 == data + size)
		return false;
	*input = (struct mock_input){ (const char *)data, nul[1], nul + 2, data + size };
	return true;
}

/* The input may describe records, but not name files or start services. */
static void read_manifest(struct session *session, const char *given, const char *entries)
{
	struct arena *arena = &session->arena;
	const char *own = arena_printf(arena, "spile 1\nuses stacks\n%s", entries);
	const char *text = arena_printf(arena, "spile 1\n%s", given);
	struct manifest parsed;

	manifest_parse(arena, own, strlen(own), &session->program.manifest);
	manifest_parse(arena, text, strlen(text), &parsed);
	vec_each(entry, &parsed.entries) {
		const char *kind = manifest_field(&entry, 0);

		if (same_text(kind, "format") || same_text(kind, "event") ||
		    same_text(kind, "context") || same_text(kind, "global") ||
		    same_text(kind, "display"))
			vec_push(arena, &session->program.manifest.entries, entry);
	}
}

static void read_all(struct session *session)
{
	session->started = services_open(session);
	session->stream = stream_open(session, NULL);
	assert(session->started && session->stream);
	session->delivered = stream_close(session->stream);
	session->stream = NULL;
	assert(mock.damaged || session->delivered == mock.written);
	if (mock.sink->finish)
		mock.sink->finish(mock.sink);
	services_close(session);
}

void mock_run(const struct mock_input *input, const char *entries, struct record_sink *sink)
{
	mock = (struct mock){
		.relay = { .take = relay_take, .flush = relay_flush, .say = relay_say },
		.sink = sink,
		.next = input->steps,
		.end = input->end,
		.now = (uint64_t)(seconds_now() + 100) * 1000000000
	};

	struct session session = {
		.options = &(struct session_options){ .services = all_services,
						      .module_path = "mock.ko" },
		.sink = &mock.relay,
		.program = { .backend = &mock_backend,
			     .arena = &session.arena,
			     .path = "mock.ko",
			     .name = "mock",
			     .cpu_limit = CPUS,
			     .buffer_size = RING },
	};

	read_manifest(&session, input->manifest, entries);
	if (sink->open(sink, &session)) {
		read_all(&session);
		sink->close(sink);
	}
	arena_free(&session.arena);
}
