#include "translator/debuginfo/spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool parse_line(const char **text, uint32_t *line)
{
	char *end;
	unsigned long number = strtoul(*text, &end, 10);
	bool is_number = isdigit((unsigned char)**text) && number <= INT32_MAX;

	*line = number;
	*text = end;
	return is_number;
}

static bool parse_lines(struct arena *arena, const char *text, struct spec *spec)
{
	bool is_relative = *text++ == '+';

	if (same_text(text, "*")) {
		vec_push(arena, &spec->lines, ((struct line_range){ 0, UINT32_MAX, false }));
		return true;
	}
	do {
		struct line_range range = { .is_relative = is_relative || *text == '+' };

		text += *text == '+';
		if (!parse_line(&text, &range.first))
			return false;
		range.last = range.first;
		if (*text == '-' &&
		    (text++, !parse_line(&text, &range.last) || range.last < range.first))
			return false;
		vec_push(arena, &spec->lines, range);
	} while (*text++ == ',');
	return !text[-1];
}

bool spec_parse(struct arena *arena, const char *text, struct spec *spec, const char **why)
{
	const char *at = strchr(text, '@');

	*spec = (struct spec){ .name = at ? arena_strndup(arena, text, at - text) : text };
	if (!*spec->name || (at && (!at[1] || at[1] == ':'))) {
		*why = arena_printf(
			arena, "'%s' lacks a name; write FUNCTION or FUNCTION@FILE, with * for any",
			text);
		return false;
	}
	if (!at)
		return true;
	const char *mark = strrchr(at, ':'), *plus = strrchr(at, '+');

	if (!mark && plus && isdigit((unsigned char)plus[1]) && !strpbrk(plus, "./"))
		mark = plus;
	spec->file = mark ? arena_strndup(arena, at + 1, mark - at - 1) : at + 1;
	if (!mark || parse_lines(arena, mark, spec))
		return true;
	*why = arena_printf(arena, "'%s' gives no lines; write :12, :12-20, :12,15, :* or +3",
			    mark);
	return false;
}
