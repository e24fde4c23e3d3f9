/* --format report. */
#include "commands/profile/render.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define WIDEST_COLUMN 40

struct report {
	const struct view *view;
	struct buffer *out;
	struct arena arena;
	uint32_t event;
};

static const char *const cut_reasons[CUT_KINDS] = {
	[CUT_DEPTH] = "too deep; raise --depth",
	[CUT_UNREADABLE] = "a page of the stack was not in memory",
	[CUT_NOT_LOADED] = "a newly met file's unwind table was still being loaded",
	[CUT_NO_RULE] = "no unwind table or frame pointer leads further; build with either",
	[CUT_BUSY] = "the process was changing its mappings",
};

static void print_event(struct report *r)
{
	const struct profile *profile = r->view->profile;
	const struct event *event = &profile->events.items[r->event];

	buffer_printf(r->out, "\nEvent %s", event->name);
	if (event->rate < 0)
		buffer_printf(r->out, " at %" PRId64 " Hz", -event->rate);
	else if (event->rate)
		buffer_printf(r->out, ", 1 in %" PRId64, event->rate);
	buffer_printf(r->out, ": %s", describe_total(&r->arena, profile, r->event));
	if (profile->events.count > 1 || event->share < WHOLE_SHARE)
		buffer_printf(r->out, " (%srunning %.1f%% of the time)",
			      event->share && event->share < WHOLE_SHARE ? "scaled; " : "",
			      100.0 * event->share / WHOLE_SHARE);
	buffer_add_char(r->out, '\n');
}

static void print_flaws(struct report *r)
{
	const struct profile *profile = r->view->profile;
	uint64_t cuts[CUT_KINDS] = { 0 }, cut = 0, unmapped = 0;

	vec_each(count, &profile->counts) {
		const struct stack *stack = profile_stack(profile, count_index);

		if (stack->event != r->event)
			continue;
		cuts[stack->cut] += count.samples;
		cut += stack->cut ? count.samples : 0;
		if (profile_frame(profile, stack->frames[0])->kind == FRAME_UNMAPPED)
			unmapped += count.samples;
	}
	buffer_printf(r->out, "Samples with no mapping: %" PRIu64 "\nCut stacks: %" PRIu64 "\n",
		      unmapped, cut);
	for (int kind = CUT_NONE + 1; kind < CUT_KINDS; kind++)
		if (cuts[kind])
			buffer_printf(r->out, "  %" PRIu64 ": %s\n", cuts[kind], cut_reasons[kind]);
}

/* A command, and which processes ran it. */
static const char *process_label(struct report *r, const char *command)
{
	const struct profile *profile = r->view->profile;
	uint32_t count = 0;
	int64_t pid = 0;

	for (uint32_t i = 0; i < profile->processes.keys.count; i++) {
		if (profile_process(profile, i)->command != command)
			continue;
		pid = profile_process(profile, i)->pid;
		count++;
	}
	return count == 1 ? arena_printf(&r->arena, "%s (pid %" PRId64 ")", command, pid)
			  : arena_printf(&r->arena, "%s (%u processes)", command, count);
}

static text_list cells_of(struct report *r, const struct place *place, enum grouping grouping)
{
	struct arena *arena = &r->arena;
	text_list cells = { 0 };

	switch (grouping) {
	case BY_PROCESS:
		vec_push(arena, &cells, process_label(r, place->command));
		break;
	case BY_OBJECT:
		vec_push(arena, &cells, place->object);
		break;
	case BY_SYMBOL:
		vec_push(arena, &cells, place->command);
		vec_push(arena, &cells, short_object(place->object));
		vec_push(arena, &cells, place->name);
		break;
	case BY_NAME:
		vec_push(arena, &cells, place->name);
		break;
	case BY_LINE:
		vec_push(arena, &cells,
			 *place->file ? arena_printf(arena, "%s:%" PRIu64, place->file, place->line)
				      : "?");
		vec_push(arena, &cells, place->name);
		break;
	}
	return cells;
}

static void print_cells(struct buffer *out, const char *const *cells, uint32_t count,
			const size_t *widths)
{
	for (uint32_t i = 0; i < count; i++)
		buffer_printf(out, "  %-*s", i + 1 < count ? (int)widths[i] : 0, cells[i]);
	buffer_add_char(out, '\n');
}

static void print_table(struct report *r, enum grouping grouping)
{
	static const struct {
		uint32_t count;
		const char *titles[3];
	} headings[] = {
		[BY_PROCESS] = { 1, { "Process" } },
		[BY_OBJECT] = { 1, { "Object" } },
		[BY_SYMBOL] = { 3, { "Process", "Object", "Symbol" } },
		[BY_LINE] = { 2, { "Line", "Symbol" } },
		[BY_NAME] = { 1, { "Symbol" } },
	};
	row_list rows = tally(&r->arena, r->view->profile, r->event, grouping);
	text_list *cells = arena_array(&r->arena, text_list, rows.count + 1);
	uint32_t columns = headings[grouping].count, hidden = 0;
	size_t widths[3] = { 0 };

	if (!rows.count)
		return;
	for (uint32_t i = 0; i < columns; i++)
		widths[i] = strlen(headings[grouping].titles[i]);
	vec_each(row, &rows) {
		if (row.total >= r->view->threshold)
			cells[row_index] = cells_of(r, &row.place, grouping);
		vec_each(cell, &cells[row_index])
			widths[cell_index] = MAX(widths[cell_index], strnlen(cell, WIDEST_COLUMN));
	}
	buffer_add_text(r->out, "\n   Self   Total  Samples");
	print_cells(r->out, headings[grouping].titles, columns, widths);
	vec_each(row, &rows) {
		hidden += !cells[row_index].count;
		if (!cells[row_index].count)
			continue;
		buffer_printf(r->out, "%6.1f%% %6.1f%% %8" PRIu64, row.self, row.total,
			      row.samples);
		print_cells(r->out, cells[row_index].items, columns, widths);
	}
	if (hidden)
		buffer_printf(r->out, "  and %u more under %g%%; --threshold 0 shows them\n",
			      hidden, r->view->threshold);
}

void render_report(const struct view *view, struct buffer *out)
{
	const struct profile *profile = view->profile;
	struct report r = { .view = view, .out = out };

	buffer_printf(out, "Profile of %s, for %.2f s\n", profile->subject ?: "?",
		      (double)profile->duration_ns / 1e9);
	vec_each(note, &profile->notes)
		buffer_printf(out, "%s\n", note);
	buffer_printf(out, "Lost samples: %" PRIu64 "\n", profile->lost);
	for (; r.event < profile->events.count; r.event++) {
		print_event(&r);
		print_flaws(&r);
		print_table(&r, BY_PROCESS);
		print_table(&r, BY_OBJECT);
		print_table(&r, BY_SYMBOL);
		if (view->with_lines)
			print_table(&r, BY_LINE);
	}
	arena_free(&r.arena);
}
