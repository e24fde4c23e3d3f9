#include "commands/profile/render.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *short_object(const char *object)
{
	const char *slash = strrchr(object, '/');

	return slash ? slash + 1 : object;
}

const char *describe_total(struct arena *arena, const struct profile *profile, uint32_t number)
{
	const struct event *event = &profile->events.items[number];
	struct count total = profile_total(profile, number);
	double amount = event_scale(event, (double)total.weight);

	if (event->unit == UNIT_BLOCKED_NS)
		return arena_printf(arena, "%" PRIu64 " waits, %.3f s blocked", total.samples,
				    amount / 1e9);
	if (event->unit == UNIT_RUNNING_NS)
		return arena_printf(arena, "%" PRIu64 " samples, %.3f s", total.samples,
				    amount / 1e9);
	return arena_printf(arena, "%" PRIu64 " samples, %.0f events", total.samples, amount);
}

static struct place place_of(const struct process *process, const struct frame *frame,
			     enum grouping grouping)
{
	switch (grouping) {
	case BY_PROCESS:
		return (struct place){ .command = process->command };
	case BY_OBJECT:
		return (struct place){ .object = frame->object };
	case BY_SYMBOL:
		return (struct place){ process->command, frame->object, frame->name, NULL, 0 };
	case BY_NAME:
		return (struct place){ .name = frame->name };
	case BY_LINE:
		break;
	}
	return (struct place){ NULL, frame->object, frame->name, frame->file, frame->line };
}

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int largest_first(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->self != right->self)
		return left->self > right->self ? -1 : 1;
	if (left->total != right->total)
		return left->total > right->total ? -1 : 1;
	int order = compare_texts(left->place.name, right->place.name);

	order = order ?: compare_texts(left->place.object, right->place.object);
	order = order ?: compare_texts(left->place.command, right->place.command);
	order = order ?: compare_texts(left->place.file, right->place.file);
	return order
		       ?: (left->place.line > right->place.line) -
				  (left->place.line < right->place.line);
}

row_list tally(struct arena *arena, const struct profile *profile, uint32_t event,
	       enum grouping grouping)
{
	double whole = (double)(profile_total(profile, event).weight ?: 1);
	struct key_set places = { 0 };
	row_list rows = { 0 };

	vec_each(count, &profile->counts) {
		const struct stack *stack = profile_stack(profile, count_index);

		for (uint32_t i = 0; stack->event == event && i < stack->depth; i++) {
			struct place place =
				place_of(profile_process(profile, stack->process),
					 profile_frame(profile, stack->frames[i]), grouping);
			uint32_t number = key_number(arena, &places, &place, sizeof(place));

			if (number >= rows.count)
				vec_push(arena, &rows, (struct row){ .place = place });
			struct row *row = &rows.items[number];

			/* A function that recurs counts once for each stack. */
			if (row->last_stack != count_index + 1)
				row->total += (double)count.weight;
			row->last_stack = count_index + 1;
			row->self += i ? 0 : (double)count.weight;
			row->samples += i ? 0 : count.samples;
		}
	}
	for (uint32_t i = 0; i < rows.count; i++) {
		rows.items[i].self = 100 * rows.items[i].self / whole;
		rows.items[i].total = 100 * rows.items[i].total / whole;
	}
	if (rows.count)
		qsort(rows.items, rows.count, sizeof(*rows.items), largest_first);
	return rows;
}
