/* Stacks as paths of names, and --format folded. */
#include "commands/profile/render.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t name_length(const char *names)
{
	size_t length = 0;

	while ((unsigned char)names[length] >= ' ')
		length++;
	return length;
}

const char *path_unit(const struct profile *profile)
{
	return profile->events.count && profile->events.items[0].unit == UNIT_BLOCKED_NS
		       ? "microseconds"
		       : "samples";
}

static void add_name(struct buffer *names, const char *name, uint32_t kind)
{
	buffer_add_text(names, name);
	buffer_add_char(names, (char)(1 + kind));
}

static void name_stack(const struct view *view, const struct profile *profile,
		       const struct stack *stack, struct buffer *names)
{
	if (view->profile->events.count > 1 || (view->before && view->before->events.count > 1))
		add_name(names, profile->events.items[stack->event].name, PART_MARK);
	add_name(names, profile_process(profile, stack->process)->command, PART_PROCESS);
	if (stack->cut)
		add_name(names, "[cut]", PART_MARK);
	for (uint32_t i = stack->depth; i-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack->frames[i]);

		buffer_add_text(names, frame->name);
		if (view->with_lines && *frame->file)
			buffer_printf(names, " (%s:%u)", short_object(frame->file), frame->line);
		add_name(names, "", frame->kind);
	}
}

/* From a weight to a count.  Samples that stand for more events than others count for more. */
static double worth_of(const struct profile *profile, uint32_t number)
{
	const struct event *event = &profile->events.items[number];
	struct count total = profile_total(profile, number);

	if (event->unit == UNIT_BLOCKED_NS)
		return 1e-3;
	return event_scale(event, (double)total.samples / (double)(total.weight ?: 1));
}

static void add_stacks(struct arena *arena, const struct view *view, struct table *sums, int side)
{
	const struct profile *profile = side ? view->profile : view->before;
	AUTO_BUFFER struct buffer names = { 0 };
	double worth[PROFILE_MOST_EVENTS] = { 0 };

	for (uint32_t i = 0; i < profile->events.count; i++)
		worth[i] = worth_of(profile, i);
	vec_each(count, &profile->counts) {
		const struct stack *stack = profile_stack(profile, count_index);

		buffer_clear(&names);
		name_stack(view, profile, stack, &names);
		double *sum = table_get(sums, names.data);

		if (!sum) {
			sum = arena_array(arena, double, 2);
			table_put(arena, sums, arena_strdup(arena, names.data), sum);
		}
		sum[side] += (double)count.weight * worth[stack->event];
	}
}

static int by_names(const void *a, const void *b)
{
	return strcmp(((const struct path *)a)->names, ((const struct path *)b)->names);
}

/* What was seen at all is kept. */
static uint64_t count_of(double sum)
{
	return sum > 0 && sum < 1 ? 1 : rounded_count(sum);
}

path_list view_paths(struct arena *arena, const struct view *view)
{
	struct table sums = { 0 };
	path_list paths = { 0 };

	for (int side = view->before ? 0 : 1; side < 2; side++)
		add_stacks(arena, view, &sums, side);
	vec_each(entry, &sums.entries) {
		const double *sum = entry.value;
		struct path path = { entry.key, count_of(sum[0]), count_of(sum[1]) };

		if (path.before || path.count)
			vec_push(arena, &paths, path);
	}
	if (paths.count)
		qsort(paths.items, paths.count, sizeof(*paths.items), by_names);
	return paths;
}

void render_folded(const struct view *view, struct buffer *out)
{
	struct arena arena = { 0 };
	path_list paths = view_paths(&arena, view);

	vec_each(path, &paths) {
		for (const char *at = path.names; at[1]; at++) {
			if (*at == ';')
				buffer_add_char(out, ':');
			else if ((unsigned char)*at < ' ')
				buffer_add_char(out, ';');
			else
				buffer_add_char(out, *at);
		}
		if (view->before)
			buffer_printf(out, " %" PRIu64, path.before);
		buffer_printf(out, " %" PRIu64 "\n", path.count);
	}
	arena_free(&arena);
}
