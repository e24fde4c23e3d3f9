#include "common/files/examples.h"

#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/text/spelling.h"

#include <string.h>

static text_list words_of(struct arena *arena, const char *line)
{
	text_list words = { 0 };

	for (char *rest = arena_strdup(arena, line), *word; (word = strsep(&rest, " "));)
		if (*word)
			vec_push(arena, &words, word);
	return words;
}

struct script_header script_header(struct arena *arena, const char *text)
{
	AUTO_BUFFER struct buffer about = { 0 };
	struct script_header header = { 0 };

	if (starts_with(text, "#!"))
		text += strcspn(text, "\n");
	text += strspn(text, "\r\n");
	while (starts_with(text, "//") || (starts_with(text, "/*") && !header.question)) {
		const char *start = text + 2 + (text[2] == ' ');
		const char *line = arena_strndup(arena, start, strcspn(start, "\r\n"));

		header.question = header.question ?: line;
		if (starts_with(line, "Also: "))
			vec_push(arena, &header.other_names, line + strlen("Also: "));
		else if (starts_with(line, "Defaults: "))
			header.defaults = words_of(arena, line + strlen("Defaults: "));
		else
			buffer_printf(&about, "%s\n", line);
		text += strcspn(text, "\n");
		text += *text != '\0';
	}
	header.question = header.question ?: "";
	header.about = arena_strndup(arena, buffer_text(&about),
				     about.length - ends_with(buffer_text(&about), "\n\n"));
	return header;
}

example_list examples_all(struct arena *arena)
{
	text_list paths = { 0 };
	example_list all = { 0 };

	list_files(arena, data_path(arena, "examples"), "", &paths);
	vec_each(path, &paths) {
		AUTO_BUFFER struct buffer text = { 0 };
		const char *file = basename(path);

		if ((!ends_with(path, ".stp") && !ends_with(path, ".c")) || !read_file(path, &text))
			continue;
		vec_push(arena, &all,
			 ((struct example){ path,
					    ends_with(path, ".c")
						    ? NULL
						    : arena_strndup(arena, file,
								    strlen(file) - strlen(".stp")),
					    script_header(arena, buffer_text(&text)) }));
	}
	return all;
}

const struct example *example_named(struct arena *arena, const char *name, text_list *words,
				    const char **hint)
{
	example_list all = examples_all(arena);
	char *plain = arena_strdup(arena, name);
	text_list names = { 0 };

	for (char *dash = plain; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (const struct example *it = all.items; it < all.items + all.count; it++) {
		const char *own = strchr(name, '.') ? basename(it->path) : it->name;

		*words = (text_list){ 0 };
		if (same_text(own, plain) || same_text(own, name))
			return it;
		if (own)
			vec_push(arena, &names, own);
		vec_each(line, &it->header.other_names) {
			text_list other = words_of(arena, line);

			if (!other.count)
				continue;
			*words = (text_list){ other.items + 1, other.count - 1, other.count - 1 };
			if (same_text(other.items[0], name))
				return it;
			vec_push(arena, &names, other.items[0]);
		}
	}
	*hint = did_you_mean(arena, name, &names);
	return NULL;
}
