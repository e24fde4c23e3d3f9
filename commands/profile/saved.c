/* The saved form of a profile, which stap-profile(1) describes.  It is lines of fields, written as
 * a module's manifest is.  Each line needs only those above it, and the heaviest stacks come first,
 * so the start of a file is a profile too. */
#include "commands/profile/profile.h"
#include "common/formats/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "spile-profile"
#define VERSION 1

typedef VEC(uint32_t) number_list;

struct writer {
	const struct profile *profile;
	struct buffer *out;
	struct arena arena;
	uint32_t *frames, *processes; /* 1 + the number of each in the file, once it is there */
	uint32_t frame_count, process_count;
};

static const char *decimal(struct writer *w, int64_t number)
{
	return arena_printf(&w->arena, "%" PRId64, number);
}

static void write_frame(struct writer *w, uint32_t number)
{
	const struct frame *frame = profile_frame(w->profile, number);

	if (w->frames[number])
		return;
	w->frames[number] = ++w->frame_count;
	manifest_add(w->out, "frame", decimal(w, frame->kind), frame->name, frame->object,
		     frame->file, decimal(w, frame->line),
		     *frame->build_id ? frame->build_id : NULL, NULL);
}

static void write_stack(struct writer *w, uint32_t number)
{
	const struct stack *stack = profile_stack(w->profile, number);
	const struct process *process = profile_process(w->profile, stack->process);
	const struct count *count = &w->profile->counts.items[number];

	if (!w->processes[stack->process]) {
		w->processes[stack->process] = ++w->process_count;
		manifest_add(w->out, "process", decimal(w, process->pid), process->command, NULL);
	}
	for (uint32_t i = 0; i < stack->depth; i++)
		write_frame(w, stack->frames[i]);
	buffer_printf(w->out, "stack %u %u %u %" PRIu64 " %" PRIu64 " %u", stack->event,
		      w->processes[stack->process] - 1, stack->cut, count->samples, count->weight,
		      stack->depth);
	for (uint32_t i = 0; i < stack->depth; i++)
		buffer_printf(w->out, " %u", w->frames[stack->frames[i]] - 1);
	buffer_add_char(w->out, '\n');
}

static int heaviest_first(const void *a, const void *b, void *counts)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct count *count = counts;

	if (count[left].weight != count[right].weight)
		return count[left].weight > count[right].weight ? -1 : 1;
	return (left > right) - (left < right);
}

void profile_save(const struct profile *profile, struct buffer *out)
{
	struct writer w = { .profile = profile, .out = out };
	uint32_t *order = arena_array(&w.arena, uint32_t, profile->counts.count + 1);

	w.frames = arena_array(&w.arena, uint32_t, profile->frames.keys.count + 1);
	w.processes = arena_array(&w.arena, uint32_t, profile->processes.keys.count + 1);
	buffer_printf(out, MAGIC " %d\n", VERSION);
	manifest_add(out, "run", profile->subject ?: "", decimal(&w, (int64_t)profile->duration_ns),
		     decimal(&w, (int64_t)profile->lost), NULL);
	vec_each(note, &profile->notes)
		manifest_add(out, "note", note, NULL);
	vec_each(event, &profile->events)
		manifest_add(out, "event", event.name, decimal(&w, event.unit),
			     decimal(&w, event.rate), decimal(&w, event.share), NULL);
	for (uint32_t i = 0; i < profile->counts.count; i++)
		order[i] = i;
	qsort_r(order, profile->counts.count, sizeof(*order), heaviest_first,
		profile->counts.items);
	for (uint32_t i = 0; i < profile->counts.count; i++)
		write_stack(&w, order[i]);
	buffer_add_text(out, "end\n");
	arena_free(&w.arena);
}

struct reader {
	struct profile *profile;
	number_list frames, processes; /* from the file's numbers to the profile's */
	char *rest;		       /* of the line */
	bool damaged;
};

static const char *next_text(struct reader *r)
{
	r->damaged |= !r->rest;
	return r->rest ? manifest_unescape(strsep(&r->rest, " ")) : "";
}

static int64_t next_number(struct reader *r, int64_t least, int64_t most)
{
	int64_t number;

	if (parse_integer(next_text(r), &number) && number >= least && number <= most)
		return number;
	r->damaged = true;
	return least;
}

static uint32_t next_reference(struct reader *r, const number_list *list)
{
	int64_t index = next_number(r, 0, (int64_t)list->count - 1);

	return r->damaged ? 0 : list->items[index];
}

static void read_run(struct reader *r)
{
	r->profile->subject = profile_text(r->profile, next_text(r));
	r->profile->duration_ns = next_number(r, 0, INT64_MAX);
	r->profile->lost = next_number(r, 0, INT64_MAX);
}

static void read_note(struct reader *r)
{
	vec_push(&r->profile->arena, &r->profile->notes, profile_text(r->profile, next_text(r)));
}

static void read_event(struct reader *r)
{
	struct event event = { .name = profile_text(r->profile, next_text(r)) };

	event.unit = next_number(r, 0, UNIT_KINDS - 1);
	event.rate = next_number(r, -INT64_MAX, INT64_MAX);
	event.share = next_number(r, 0, WHOLE_SHARE);
	r->damaged |= !*event.name || r->profile->events.count == PROFILE_MOST_EVENTS;
	if (!r->damaged)
		vec_push(&r->profile->arena, &r->profile->events, event);
}

static void read_process(struct reader *r)
{
	int64_t pid = next_number(r, INT32_MIN, INT32_MAX);

	vec_push(&r->profile->arena, &r->processes,
		 profile_add_process(r->profile, next_text(r), pid));
}

static void read_frame(struct reader *r)
{
	struct frame frame = { .kind = next_number(r, 0, FRAME_KINDS - 1) };

	frame.name = next_text(r);
	frame.object = next_text(r);
	frame.file = next_text(r);
	frame.line = next_number(r, 0, UINT32_MAX);
	frame.build_id = r->rest ? next_text(r) : "";
	vec_push(&r->profile->arena, &r->frames, profile_add_frame(r->profile, frame));
}

static void read_stack(struct reader *r)
{
	union stack_room room;
	struct stack *stack = &room.stack;
	struct count count;

	stack->event = next_number(r, 0, (int64_t)r->profile->events.count - 1);
	stack->process = next_reference(r, &r->processes);
	stack->cut = next_number(r, 0, CUT_KINDS - 1);
	count.samples = next_number(r, 0, INT64_MAX);
	count.weight = next_number(r, 0, INT64_MAX);
	stack->depth = next_number(r, 1, PROFILE_MOST_DEPTH);
	for (uint32_t i = 0; i < stack->depth; i++)
		stack->frames[i] = next_reference(r, &r->frames);
	if (!r->damaged)
		profile_add_stack(r->profile, stack, count);
}

/* Kinds and trailing fields that are not known are skipped, so adding either needs no version. */
static void read_line(struct reader *r, const char *kind)
{
	static const struct {
		const char *kind;
		void (*read)(struct reader *r);
	} readers[] = {
		{ "stack", read_stack }, { "frame", read_frame }, { "process", read_process },
		{ "event", read_event }, { "note", read_note },	  { "run", read_run },
	};

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (same_text(kind, readers[i].kind))
			readers[i].read(r);
}

/* Spaces and control bytes in a field are escaped, so those around a line are an editor's. */
#define BLANKS " \t\r\n"

bool profile_starts(const char *text)
{
	return starts_with(text + strspn(text, BLANKS), MAGIC " ");
}

/* A space at the end stays, since an empty field may follow it. */
static char *next_line(char **lines)
{
	char *line = strsep(lines, "\n");

	line[strcspn(line, "\r\t")] = '\0';
	return line;
}

const char *profile_load(struct profile *profile, const char *text, size_t length,
			 const char **warning)
{
	AUTO_FREE char *copy = xcalloc(length + 1, 1);
	char *lines = length ? memcpy(copy, text, length) : copy;
	size_t line = 1;

	for (; *lines && strchr(BLANKS, *lines); lines++)
		line += *lines == '\n';
	struct reader r = { .profile = profile, .rest = next_line(&lines) };

	*warning = NULL;
	if (!same_text(next_text(&r), MAGIC))
		return "it is not a saved profile; make one with stap-profile --save";
	if (next_number(&r, 1, INT64_MAX) > VERSION)
		return "it was saved by a newer stap-profile; upgrade this one";
	while (!r.damaged && lines) {
		line++;
		r.rest = next_line(&lines);
		const char *kind = next_text(&r);

		if (same_text(kind, "end") && profile->events.count)
			return NULL;
		if (lines)
			read_line(&r, kind);
	}
	if (!profile->events.count)
		return "it is cut short or damaged before its first event, so nothing can be read";
	*warning = arena_printf(&profile->arena,
				"is %s at line %zu; only the stacks before that are shown",
				r.damaged ? "damaged" : "truncated", line);
	return NULL;
}
