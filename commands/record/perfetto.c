/* A Perfetto trace: track events, on a track for each thread.  An event and its .return make a
 * slice, and any other is an instant.  Each file of a series describes its own tracks. */
#include "commands/record/writer.h"
#include "common/base/table.h"
#include "common/formats/protobuf.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#define WORTH_WRITING 65536
#define MOST_OPEN_SLICES 256
#define LOSS_TRACK 1

/* Field numbers and values, from perfetto_trace.proto. */
enum {
	TRACE_PACKET = 1,

	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_SYSTEM_INFO = 45,
	PACKET_CLOCK_ID = 58,
	PACKET_TRACK_DESCRIPTOR = 60,

	SYSTEM_UTSNAME = 1,
	UTSNAME_SYSNAME = 1,
	UTSNAME_VERSION = 2,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4,

	SNAPSHOT_CLOCK = 1,
	SNAPSHOT_PRIMARY = 2,
	CLOCK_ID = 1,
	CLOCK_TIME = 2,
	BUILTIN_REALTIME = 1,
	BUILTIN_MONOTONIC = 3,
	BUILTIN_BOOTTIME = 6,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,

	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	INSTANT = 3,

	ANNOTATION_UINT = 3,
	ANNOTATION_INT = 4,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_STRING = 6,
	ANNOTATION_POINTER = 7,
	ANNOTATION_NAME = 10,
};

struct role {
	uint32_t type;	   /* SLICE_BEGIN, SLICE_END or INSTANT */
	const char *slice; /* what a beginning and its end have in common */
};

struct track {
	uint64_t uuid, process_uuid;
	char name[16];
	VEC(const char *) open_slices;
};

struct who {
	int64_t pid, tid;
	const char *name;
};

struct perfetto {
	struct writer writer;
	const struct writer_options *options;
	struct arena arena, tracks_arena;
	struct role *roles;
	struct table tracks;
	uint64_t next_uuid;
	struct series files;
	struct buffer pending, text;
	uint64_t pending_events;
};

static size_t open_packet(struct buffer *out)
{
	size_t packet = proto_open(out, TRACE_PACKET);

	proto_number(out, PACKET_SEQUENCE_ID, 1);
	return packet;
}

static void add_clocks(struct buffer *out)
{
	static const int clocks[][2] = { { BUILTIN_REALTIME, CLOCK_REALTIME },
					 { BUILTIN_MONOTONIC, CLOCK_MONOTONIC },
					 { BUILTIN_BOOTTIME, CLOCK_BOOTTIME } };
	size_t packet = open_packet(out);
	size_t snapshot = proto_open(out, PACKET_CLOCK_SNAPSHOT);

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		size_t clock = proto_open(out, SNAPSHOT_CLOCK);

		proto_number(out, CLOCK_ID, clocks[i][0]);
		proto_number(out, CLOCK_TIME, clock_ns(clocks[i][1]));
		proto_close(out, clock);
	}
	proto_number(out, SNAPSHOT_PRIMARY, BUILTIN_MONOTONIC);
	proto_close(out, snapshot);
	proto_close(out, packet);
}

static void add_machine(struct buffer *out)
{
	size_t packet = open_packet(out);
	size_t system = proto_open(out, PACKET_SYSTEM_INFO);
	size_t names = proto_open(out, SYSTEM_UTSNAME);
	struct utsname own;

	uname(&own);
	proto_string(out, UTSNAME_SYSNAME, own.sysname);
	proto_string(out, UTSNAME_VERSION, own.version);
	proto_string(out, UTSNAME_RELEASE, own.release);
	proto_string(out, UTSNAME_MACHINE, own.machine);
	proto_close(out, names);
	proto_close(out, system);
	proto_close(out, packet);
}

/* `kind` is TRACK_PROCESS, TRACK_THREAD, or TRACK_NAME for a track that is neither. */
static void describe_track(struct buffer *out, uint64_t uuid, uint32_t kind, const struct who *who)
{
	size_t packet = open_packet(out);
	size_t track = proto_open(out, PACKET_TRACK_DESCRIPTOR);

	proto_number(out, TRACK_UUID, uuid);
	if (kind == TRACK_NAME) {
		proto_string(out, TRACK_NAME, who->name);
	} else {
		size_t task = proto_open(out, kind);

		proto_number(out, kind == TRACK_THREAD ? THREAD_PID : PROCESS_PID, who->pid);
		if (kind == TRACK_THREAD)
			proto_number(out, THREAD_TID, who->tid);
		proto_string(out, kind == TRACK_THREAD ? THREAD_NAME : PROCESS_NAME, who->name);
		proto_close(out, task);
	}
	proto_close(out, track);
	proto_close(out, packet);
}

static void start_file(struct perfetto *p)
{
	arena_free(&p->tracks_arena);
	p->tracks_arena = (struct arena){ 0 };
	p->tracks = (struct table){ 0 };
	add_clocks(&p->pending);
	add_machine(&p->pending);
	describe_track(&p->pending, LOSS_TRACK, TRACK_NAME,
		       &(struct who){ .name = "Discarded events" });
}

/* Every CPU's idle task has the id 0. */
static struct track *track_of(struct perfetto *p, const struct who *who, uint32_t cpu)
{
	char key[64];

	snprintf(key, sizeof(key), "%" PRId64 " %" PRId64, who->pid, who->tid ?: (int64_t)cpu);
	struct track *track = table_get(&p->tracks, key);

	if (track && same_text(track->name, who->name))
		return track;
	if (!track) {
		track = arena_new(&p->tracks_arena, struct track);
		track->uuid = p->next_uuid++;
		track->process_uuid = p->next_uuid++;
		table_put(&p->tracks_arena, &p->tracks, arena_strdup(&p->tracks_arena, key), track);
	}
	snprintf(track->name, sizeof(track->name), "%s", who->name);
	if (who->tid && who->tid == who->pid)
		describe_track(&p->pending, track->process_uuid, TRACK_PROCESS, who);
	describe_track(&p->pending, track->uuid, who->tid ? TRACK_THREAD : TRACK_NAME, who);
	return track;
}

/* Two messages are open after this, for close_event(). */
struct open_event {
	size_t packet, event;
};

static struct open_event open_event(struct buffer *out, uint64_t time, uint64_t track,
				    uint32_t type, const char *name)
{
	struct open_event open = { .packet = open_packet(out) };

	proto_number(out, PACKET_TIMESTAMP, time);
	proto_number(out, PACKET_CLOCK_ID, BUILTIN_MONOTONIC);
	open.event = proto_open(out, PACKET_TRACK_EVENT);
	proto_number(out, EVENT_TYPE, type);
	proto_number(out, EVENT_TRACK, track);
	if (type != SLICE_END)
		proto_string(out, EVENT_NAME, name);
	return open;
}

static void close_event(struct buffer *out, struct open_event open)
{
	proto_close(out, open.event);
	proto_close(out, open.packet);
}

static void annotate(struct buffer *out, const char *name, enum field_kind kind, uint64_t number,
		     const char *text)
{
	static const uint32_t numbers[] = { [FIELD_SIGNED] = ANNOTATION_INT,
					    [FIELD_UNSIGNED] = ANNOTATION_UINT,
					    [FIELD_HEX] = ANNOTATION_POINTER };
	size_t annotation = proto_open(out, EVENT_ANNOTATION);

	proto_string(out, ANNOTATION_NAME, name);
	if (kind == FIELD_STRING)
		proto_string(out, ANNOTATION_STRING, text);
	else if (kind == FIELD_FLOAT)
		proto_fixed64(out, ANNOTATION_DOUBLE, number);
	else
		proto_number(out, numbers[kind], number);
	proto_close(out, annotation);
}

/* With no `out`, this only finds who the event is of. */
static void read_fields(const field_list *fields, struct cursor *cursor, struct who *who,
			struct buffer *out)
{
	vec_each(field, fields) {
		const char *text = field.type->size ? NULL : cursor_string(cursor);
		uint64_t number = text ? 0 : cursor_number(cursor, field.type);

		if (who && same_text(field.name, "pid"))
			who->pid = (int64_t)number;
		else if (who && same_text(field.name, "tid"))
			who->tid = (int64_t)number;
		else if (who && text && same_text(field.name, "procname"))
			who->name = text;
		else if (out)
			annotate(out, field.name, field.type->kind, number, text);
	}
}

static void read_context(struct perfetto *p, struct cursor *cursor, struct who *who,
			 struct buffer *out)
{
	vec_each(name, &p->options->schema->stacks) {
		uint64_t count = cursor_number(cursor, field_type_of(FIELD_UNSIGNED, 4));

		cursor->at += count * sizeof(uint64_t);
		buffer_clear(&p->text);
		for (uint64_t i = 0; i < count; i++)
			buffer_printf(&p->text, "%s%s", i ? "\n" : "", cursor_string(cursor));
		if (out)
			annotate(out, name, FIELD_STRING, 0, buffer_text(&p->text));
	}
	read_fields(&p->options->schema->context, cursor, who, out);
}

/* An end closes its own slice and any inside it.  One with no beginning is an instant. */
static uint32_t place_in_track(struct perfetto *p, struct track *track, const struct role *role,
			       uint64_t time)
{
	uint32_t depth = track->open_slices.count;

	if (role->type == SLICE_BEGIN && depth < MOST_OPEN_SLICES) {
		vec_push(&p->tracks_arena, &track->open_slices, role->slice);
		return SLICE_BEGIN;
	}
	if (role->type != SLICE_END)
		return INSTANT;
	while (depth && !same_text(track->open_slices.items[depth - 1], role->slice))
		depth--;
	if (!depth)
		return INSTANT;
	while (track->open_slices.count-- > depth)
		close_event(&p->pending,
			    open_event(&p->pending, time, track->uuid, SLICE_END, NULL));
	return SLICE_END;
}

static void encode_event(struct perfetto *p, const struct event *event)
{
	const struct event_class *class = &p->options->schema->classes.items[event->class_id];
	const struct role *role = &p->roles[event->class_id];
	struct cursor cursor = { event->data, event->data + event->size };
	struct who who = { .name = "" };

	read_context(p, &cursor, &who, NULL);

	struct track *track = track_of(p, &who, event->cpu);
	uint32_t type = place_in_track(p, track, role, event->time);
	struct open_event open = open_event(&p->pending, event->time, track->uuid, type,
					    type == SLICE_BEGIN ? role->slice : class->name);

	cursor.at = event->data;
	read_context(p, &cursor, &who, type == SLICE_END ? NULL : &p->pending);
	read_fields(&class->fields, &cursor, NULL, &p->pending);
	if (type != SLICE_END)
		annotate(&p->pending, "cpu_id", FIELD_UNSIGNED, event->cpu, NULL);
	close_event(&p->pending, open);
}

static void flush_pending(struct writer *writer)
{
	struct perfetto *p = (struct perfetto *)writer;

	series_append(&p->files, p->pending.data, p->pending.length, p->pending_events);
	p->pending.length = p->pending_events = 0;
}

static void rotate_file(struct writer *writer)
{
	struct perfetto *p = (struct perfetto *)writer;

	flush_pending(writer);
	series_next(&p->files);
	start_file(p);
}

/* Takes back what was added since `start` and goes on in a new file, if this one is over its size.
 */
static bool must_repeat(struct perfetto *p, size_t start)
{
	uint64_t most = p->options->file_size;

	if (!most || p->files.size + p->pending.length <= most)
		return false;
	p->pending.length = start;
	rotate_file(&p->writer);
	return true;
}

static void add_event(struct writer *writer, const struct event *event)
{
	struct perfetto *p = (struct perfetto *)writer;
	size_t start = p->pending.length;

	encode_event(p, event);
	if (must_repeat(p, start))
		encode_event(p, event);
	p->pending_events++;
	if (p->pending.length >= WORTH_WRITING)
		flush_pending(writer);
}

static void encode_gap(struct buffer *out, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct open_event open = open_event(out, time, LOSS_TRACK, INSTANT, "discarded");

	annotate(out, "events", FIELD_UNSIGNED, count, NULL);
	annotate(out, "cpu_id", FIELD_UNSIGNED, cpu, NULL);
	close_event(out, open);
}

static void add_gap(struct writer *writer, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct perfetto *p = (struct perfetto *)writer;
	size_t start = p->pending.length;

	encode_gap(&p->pending, cpu, time, count);
	if (must_repeat(p, start))
		encode_gap(&p->pending, cpu, time, count);
}

static void free_perfetto(struct writer *writer)
{
	struct perfetto *p = (struct perfetto *)writer;

	series_close(&p->files);
	buffer_free(&p->pending);
	buffer_free(&p->text);
	arena_free(&p->tracks_arena);
	arena_free(&p->arena);
	free(p);
}

static struct role role_by_name(struct arena *arena, const char *name)
{
	static const struct {
		const char *prefix, *suffix;
		uint32_t type;
	} forms[] = {
		{ "", ".return", SLICE_END },	    { "", ".call", SLICE_BEGIN },
		{ "syscall_exit_", "", SLICE_END }, { "syscall_entry_", "", SLICE_BEGIN },
		{ "", "_exit", SLICE_END },	    { "", "_entry", SLICE_BEGIN },
		{ "", "_end", SLICE_END },	    { "", "_start", SLICE_BEGIN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *rest = name + strlen(forms[i].prefix);

		if (starts_with(name, forms[i].prefix) && ends_with(rest, forms[i].suffix))
			return (struct role){
				forms[i].type,
				arena_strndup(arena, rest, strlen(rest) - strlen(forms[i].suffix))
			};
	}
	return (struct role){ SLICE_BEGIN, name };
}

/* An event begins a slice only if some other could end it. */
static void choose_roles(struct perfetto *p)
{
	const struct schema *schema = p->options->schema;
	struct table ended = { 0 };

	p->roles = arena_array(&p->arena, struct role, schema->classes.count);
	vec_each(class, &schema->classes) {
		struct role *role = &p->roles[class_index];

		*role = role_by_name(&p->arena, class.name);
		if (role->type == SLICE_END)
			table_put(&p->arena, &ended, role->slice, role);
	}
	for (uint32_t i = 0; i < schema->classes.count; i++)
		if (!table_get(&ended, p->roles[i].slice))
			p->roles[i].type = INSTANT;
}

struct writer *perfetto_open(const struct writer_options *options, const char *folder,
			     uint64_t start)
{
	struct perfetto *p = xcalloc(1, sizeof(*p));

	(void)start;
	*p = (struct perfetto){
		.writer = { .event = add_event,
			    .gap = add_gap,
			    .flush = flush_pending,
			    .rotate = rotate_file,
			    .free = free_perfetto },
		.options = options,
		.next_uuid = LOSS_TRACK + 1,
	};
	choose_roles(p);
	series_open(&p->files, &p->writer, options, xasprintf("%s/trace_", folder), ".pftrace");
	start_file(p);
	flush_pending(&p->writer);
	return &p->writer;
}
