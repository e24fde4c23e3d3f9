#include "common/text/globs.h"

#include "common/base/buffer.h"

#include <ctype.h>
#include <string.h>

/* The innermost group that has a choice; braces with no comma stand for themselves. */
static const char *find_group(const char *glob, size_t *length)
{
	for (const char *open = glob; (open = strchr(open, '{')); open++) {
		*length = strcspn(open + 1, "{}");
		if (open[1 + *length] == '}' && memchr(open, ',', *length + 1))
			return open;
	}
	return NULL;
}

text_list glob_choices(struct arena *arena, const char *glob)
{
	text_list waiting = { 0 }, choices = { 0 };
	size_t length;

	vec_push(arena, &waiting, glob);
	vec_each(text, &waiting) {
		const char *open = find_group(text, &length);

		if (waiting.count > 2 * GLOBS_MOST_CHOICES)
			return (text_list){ 0 };
		if (!open && !text_list_has(&choices, text))
			vec_push(arena, &choices, text);
		for (char *rest = open ? arena_strndup(arena, open + 1, length) : NULL; rest;)
			vec_push(arena, &waiting,
				 arena_printf(arena, "%.*s%s%s", (int)(open - text), text,
					      strsep(&rest, ","), open + length + 2));
	}
	return choices;
}

static const char *choice_as_regex(struct arena *arena, const char *glob, const char *any)
{
	AUTO_BUFFER struct buffer regex = { 0 };

	for (; *glob; glob++) {
		const char *end = *glob == '[' && glob[1] ? strchr(glob + 2, ']') : NULL;

		if (end) {
			glob += 1 + (glob[1] == '!');
			buffer_printf(&regex, "[%s%.*s]", glob[-1] == '!' ? "^" : "",
				      (int)(end - glob), glob);
			glob = end;
		} else if (*glob == '*' || *glob == '?') {
			buffer_printf(&regex, "%s%s", any, *glob == '*' ? "*" : "");
		} else {
			buffer_printf(&regex, "%s%c", ispunct((unsigned char)*glob) ? "\\" : "",
				      *glob);
		}
	}
	return arena_strdup(arena, buffer_text(&regex));
}

const char *glob_as_regex(struct arena *arena, const char *glob, const char *any)
{
	text_list choices = glob_choices(arena, glob);
	AUTO_BUFFER struct buffer regex = { 0 };

	if (choices.count < 2)
		return choice_as_regex(arena, glob, any);
	vec_each(choice, &choices)
		buffer_printf(&regex, "%c%s", choice_index ? '|' : '(',
			      choice_as_regex(arena, choice, any));
	return arena_printf(arena, "%s)", buffer_text(&regex));
}
