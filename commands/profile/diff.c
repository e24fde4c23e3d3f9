/* --diff, as a report: how each symbol's share has changed. */
#include "commands/profile/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct change {
	const char *label;
	double self[2], total[2]; /* before and after */
};

/* Builds often differ in their names, so symbols are matched by their own alone. */
static void gather(struct arena *arena, struct table *changes, const struct profile *profile,
		   uint32_t event, int side)
{
	row_list rows = tally(arena, profile, event, BY_NAME);

	vec_each(row, &rows) {
		struct change *change = table_get(changes, row.place.name);

		if (!change) {
			change = arena_new(arena, struct change);
			change->label = row.place.name;
			table_put(arena, changes, change->label, change);
		}
		change->self[side] = row.self;
		change->total[side] = row.total;
	}
}

static double size_of(const double shares[2])
{
	return fabs(shares[1] - shares[0]);
}

static int largest_first(const void *a, const void *b)
{
	const struct change *left = ((const struct table_entry *)a)->value;
	const struct change *right = ((const struct table_entry *)b)->value;

	if (size_of(left->self) != size_of(right->self))
		return size_of(left->self) > size_of(right->self) ? -1 : 1;
	if (size_of(left->total) != size_of(right->total))
		return size_of(left->total) > size_of(right->total) ? -1 : 1;
	return strcmp(left->label, right->label);
}

static void compare(const struct view *view, uint32_t before, uint32_t after, struct buffer *out)
{
	struct arena arena = { 0 };
	struct table changes = { 0 };
	uint32_t hidden = 0;

	buffer_printf(out, "\nBefore: %s, %s\nAfter:  %s, %s\n\n",
		      view->before->events.items[before].name,
		      describe_total(&arena, view->before, before),
		      view->profile->events.items[after].name,
		      describe_total(&arena, view->profile, after));
	gather(&arena, &changes, view->before, before, 0);
	gather(&arena, &changes, view->profile, after, 1);
	if (changes.entries.count)
		qsort(changes.entries.items, changes.entries.count, sizeof(struct table_entry),
		      largest_first);
	buffer_add_text(out, "         Self                     Total\n"
			     " Before   After  Change   Before   After  Change  Symbol\n");
	vec_each(entry, &changes.entries) {
		const struct change *it = entry.value;

		if (it->total[0] < view->threshold && it->total[1] < view->threshold)
			hidden++;
		else
			buffer_printf(out, "%6.1f%% %6.1f%% %+7.1f  %6.1f%% %6.1f%% %+7.1f  %s\n",
				      it->self[0], it->self[1], it->self[1] - it->self[0],
				      it->total[0], it->total[1], it->total[1] - it->total[0],
				      it->label);
	}
	if (hidden)
		buffer_printf(out, "  and %u more under %g%%; --threshold 0 shows them\n", hidden,
			      view->threshold);
	arena_free(&arena);
}

/* Two profiles of one event each are compared even if one is by timer and one by cycles. */
void render_difference(const struct view *view, struct buffer *out)
{
	bool single = view->before->events.count == 1 && view->profile->events.count == 1;

	buffer_printf(out, "Changes from %s to %s\n", view->before->subject ?: "?",
		      view->profile->subject ?: "?");
	vec_each(after, &view->profile->events) {
		bool matched = false;

		vec_each(before, &view->before->events) {
			if (!single && !same_text(before.name, after.name))
				continue;
			compare(view, before_index, after_index, out);
			matched = true;
		}
		if (!matched)
			buffer_printf(out, "\nThe first profile has no event %s.\n", after.name);
	}
}
