/* --format pprof: the message Profile of pprof's profile.proto, compressed with gzip. */
#include "commands/profile/render.h"
#include "common/formats/protobuf.h"

#include <string.h>
#include <zlib.h>

/* The numbers of the fields, message by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

struct mapping {
	const char *file, *build_id;
	uint64_t samples; /* whose program it is */
	bool has_lines;
};

struct encoder {
	const struct profile *profile;
	struct arena arena;
	struct table strings;
	struct key_set objects, functions;
	VEC(struct mapping) mappings; /* of each object */
	struct buffer whole;
};

static uint32_t string_number(struct encoder *e, const char *text)
{
	uint32_t *number = table_get(&e->strings, text);

	if (!number) {
		number = arena_copy(&e->arena, &e->strings.entries.count, sizeof(*number));
		table_put(&e->arena, &e->strings, text, number);
	}
	return *number;
}

static void add_type(struct encoder *e, uint32_t field, const char *name, const char *unit)
{
	size_t type = proto_open(&e->whole, field);

	proto_number(&e->whole, TYPE_NAME, string_number(e, name));
	proto_number(&e->whole, TYPE_UNIT, string_number(e, unit));
	proto_close(&e->whole, type);
}

static const char *unit_of(const struct event *event)
{
	return event->unit == UNIT_EVENTS ? "count" : "nanoseconds";
}

/* A profile has one period, so it is that of the first event.  Where the kernel varies it to keep
 * to a frequency, it is the mean. */
static void add_period(struct encoder *e)
{
	const struct event *event = e->profile->events.items;
	struct count total = profile_total(e->profile, 0);
	double period = (double)event->rate;

	if (event->rate < 0 && event->unit != UNIT_EVENTS)
		period = 1e9 / -period;
	else if (event->rate < 0)
		period = total.samples ? (double)total.weight / (double)total.samples : 0;
	add_type(e, PROFILE_PERIOD_TYPE, event->name, event->rate ? unit_of(event) : "count");
	proto_number(&e->whole, PROFILE_PERIOD, event->rate ? rounded_count(period) : 1);
}

/* Ids count from 1.  A location in no mapping has 0. */
static uint32_t mapping_id(struct encoder *e, const struct frame *frame)
{
	const char *const key[] = { frame->object, frame->build_id };

	if (frame->kind == FRAME_UNMAPPED)
		return 0;
	uint32_t number = key_number(&e->arena, &e->objects, key, sizeof(key));

	if (number == e->mappings.count)
		vec_push(&e->arena, &e->mappings,
			 ((struct mapping){ .file = frame->object, .build_id = frame->build_id }));
	e->mappings.items[number].has_lines |= frame->line != 0;
	return number + 1;
}

static bool is_in_program(const struct frame *frame)
{
	const char *name = basename(frame->object);

	return frame->kind == FRAME_USER && frame->object[0] == '/' && !ends_with(name, ".so") &&
	       !strstr(name, ".so.");
}

/* The program that the most samples were taken in.  If no stack reaches one, all that is known of
 * it is the process of the heaviest stack. */
static uint32_t main_mapping_id(struct encoder *e)
{
	const struct profile *profile = e->profile;
	struct frame unseen = { .build_id = "" };
	uint64_t most = 0, most_of_stack = 0;
	uint32_t best = 0;

	vec_each(count, &profile->counts) {
		const struct stack *stack = profile_stack(profile, count_index);
		uint32_t id = 0;

		for (uint32_t i = stack->depth; !id && i-- > 0;)
			if (is_in_program(profile_frame(profile, stack->frames[i])))
				id = mapping_id(e, profile_frame(profile, stack->frames[i]));
		if (id && (e->mappings.items[id - 1].samples += count.samples) > most) {
			most = e->mappings.items[id - 1].samples;
			best = id;
		}
		if (count.samples > most_of_stack) {
			most_of_stack = count.samples;
			unseen.object = profile_process(profile, stack->process)->command;
		}
	}
	return best || !unseen.object ? best : mapping_id(e, &unseen);
}

static void add_mapping(struct encoder *e, uint32_t id)
{
	const struct mapping *mapping = &e->mappings.items[id - 1];
	size_t message = proto_open(&e->whole, PROFILE_MAPPING);

	proto_number(&e->whole, MAPPING_ID, id);
	proto_number(&e->whole, MAPPING_FILE, string_number(e, mapping->file));
	proto_number(&e->whole, MAPPING_BUILD_ID, string_number(e, mapping->build_id));
	proto_number(&e->whole, MAPPING_HAS_FUNCTIONS, true);
	proto_number(&e->whole, MAPPING_HAS_FILES, mapping->has_lines);
	proto_number(&e->whole, MAPPING_HAS_LINES, mapping->has_lines);
	proto_close(&e->whole, message);
}

/* The main program must come first, whatever its id. */
static void add_mappings(struct encoder *e)
{
	uint32_t first = main_mapping_id(e);

	if (first)
		add_mapping(e, first);
	for (uint32_t id = 1; id <= e->mappings.count; id++)
		if (id != first)
			add_mapping(e, id);
}

/* It writes the message when that is first needed. */
static uint32_t function_id(struct encoder *e, const struct frame *frame)
{
	const char *const key[] = { frame->name, frame->file };
	uint32_t known = e->functions.keys.count;
	uint32_t id = 1 + key_number(&e->arena, &e->functions, key, sizeof(key));

	if (id > known) {
		size_t function = proto_open(&e->whole, PROFILE_FUNCTION);

		proto_number(&e->whole, FUNCTION_ID, id);
		proto_number(&e->whole, FUNCTION_NAME, string_number(e, frame->name));
		proto_number(&e->whole, FUNCTION_FILE, string_number(e, frame->file));
		proto_close(&e->whole, function);
	}
	return id;
}

static void add_location(struct encoder *e, uint32_t number)
{
	const struct frame *frame = profile_frame(e->profile, number);
	uint32_t mapping = mapping_id(e, frame), function = function_id(e, frame);
	size_t location = proto_open(&e->whole, PROFILE_LOCATION);

	proto_number(&e->whole, LOCATION_ID, number + 1);
	proto_number(&e->whole, LOCATION_MAPPING, mapping);
	size_t line = proto_open(&e->whole, LOCATION_LINE);

	proto_number(&e->whole, LINE_FUNCTION, function);
	proto_number(&e->whole, LINE_NUMBER, frame->line);
	proto_close(&e->whole, line);
	proto_close(&e->whole, location);
}

static void add_label(struct encoder *e, const char *key, uint32_t field, uint64_t value)
{
	size_t label = proto_open(&e->whole, SAMPLE_LABEL);

	proto_number(&e->whole, LABEL_KEY, string_number(e, key));
	proto_number(&e->whole, field, value);
	proto_close(&e->whole, label);
}

static void add_sample(struct encoder *e, const struct stack *stack, struct count count)
{
	const struct process *process = profile_process(e->profile, stack->process);
	size_t sample = proto_open(&e->whole, PROFILE_SAMPLE);
	size_t locations = proto_open(&e->whole, SAMPLE_LOCATION);

	for (uint32_t i = 0; i < stack->depth; i++)
		proto_varint(&e->whole, stack->frames[i] + 1);
	proto_close(&e->whole, locations);
	size_t values = proto_open(&e->whole, SAMPLE_VALUE);

	proto_varint(&e->whole, count.samples);
	vec_each(event, &e->profile->events) {
		double weight = event_index == stack->event ? (double)count.weight : 0;

		proto_varint(&e->whole, rounded_count(event_scale(&event, weight)));
	}
	proto_close(&e->whole, values);
	add_label(e, "process", LABEL_TEXT, string_number(e, process->command));
	add_label(e, "pid", LABEL_NUMBER, process->pid);
	if (stack->cut)
		add_label(e, "stack", LABEL_TEXT, string_number(e, "cut"));
	proto_close(&e->whole, sample);
}

static void add_gzipped(struct buffer *out, const struct buffer *data)
{
	enum {
		GZIP_WINDOW = 16 + MAX_WBITS,
		MEMORY_LEVEL = 8
	};
	z_stream stream = { .next_in = (Bytef *)data->data, .avail_in = data->length };

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		die("out of memory for compressing the profile");
	stream.avail_out = deflateBound(&stream, data->length);
	AUTO_FREE Bytef *packed = xcalloc(stream.avail_out, 1);

	stream.next_out = packed;
	if (data->length > UINT32_MAX || deflate(&stream, Z_FINISH) != Z_STREAM_END)
		die("the profile is too large for pprof; choose another --format");
	buffer_add(out, packed, stream.total_out);
	deflateEnd(&stream);
}

void render_pprof(const struct view *view, struct buffer *out)
{
	const struct profile *profile = view->profile;
	struct encoder e = { .profile = profile };

	string_number(&e, "");
	add_type(&e, PROFILE_SAMPLE_TYPE, "samples", "count");
	vec_each(event, &profile->events) {
		add_type(&e, PROFILE_SAMPLE_TYPE, event.name, unit_of(&event));
		if (!event_index)
			proto_number(&e.whole, PROFILE_DEFAULT_TYPE, string_number(&e, event.name));
	}
	for (uint32_t i = 0; i < profile->frames.keys.count; i++)
		add_location(&e, i);
	add_mappings(&e);
	add_period(&e);
	vec_each(count, &profile->counts)
		add_sample(&e, profile_stack(profile, count_index), count);
	proto_number(&e.whole, PROFILE_DURATION, profile->duration_ns);
	vec_each(note, &profile->notes)
		proto_number(&e.whole, PROFILE_COMMENT, string_number(&e, note));
	vec_each(string, &e.strings.entries)
		proto_string(&e.whole, PROFILE_STRING, string.key);
	add_gzipped(out, &e.whole);
	buffer_free(&e.whole);
	arena_free(&e.arena);
}
