#include "common/text/spelling.h"

#include <string.h>
#include <strings.h>

enum {
	LONGEST_SUGGESTION = 128,
	MOST_SUGGESTIONS = 4,
};

/* Edits to turn a into b, where swapping two neighbours is one edit. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned rows[3][LONGEST_SUGGESTION + 1];

	for (size_t i = 0; i <= a_length; i++) {
		unsigned *row = rows[i % 3];
		const unsigned *above = rows[(i + 2) % 3];
		const unsigned *second_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			unsigned best = above[j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);

			best = above[j] + 1 < best ? above[j] + 1 : best;
			best = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
			    second_above[j - 2] + 1 < best)
				best = second_above[j - 2] + 1;
			row[j] = best;
		}
	}
	return rows[a_length % 3][b_length];
}

const char *did_you_mean(struct arena *arena, const char *name, const text_list *candidates)
{
	size_t length = strlen(name);
	unsigned best = length < 3 ? 1 : (length + 2) / 3;
	text_list nearest = { 0 };

	best = best < 4 ? best : 4;
	vec_each(candidate, candidates) {
		size_t other = strlen(candidate);

		if (length > LONGEST_SUGGESTION || other > LONGEST_SUGGESTION ||
		    other > length + best || length > other + best || same_text(candidate, name))
			continue;
		unsigned distance = edit_distance(name, length, candidate, other);

		if (distance > best || distance >= (length > other ? length : other))
			continue;
		if (distance < best)
			nearest.count = 0;
		best = distance;
		vec_push(arena, &nearest, candidate);
	}
	if (!nearest.count)
		return "";
	text_list_sort_unique(&nearest);
	nearest.count = nearest.count < MOST_SUGGESTIONS ? nearest.count : MOST_SUGGESTIONS;
	return arena_printf(arena, "; did you mean '%s'?",
			    text_list_join(arena, &nearest, "' or '"));
}
