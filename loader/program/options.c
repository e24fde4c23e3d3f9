/* The options of a script that is built already. */
#include "common/text/script_options.h"
#include "loader/program/program.h"

bool program_read_options(const struct program *program, text_list words, text_list *settings)
{
	struct arena *arena = program->arena;
	script_option_list options = { 0 };
	VEC(text_list) entries = { 0 };

	vec_each(entry, &program->manifest.entries) {
		struct script_option option = { manifest_field(&entry, 1),
						manifest_field(&entry, 2),
						manifest_field(&entry, 3),
						manifest_field(&entry, 4),
						same_text(manifest_field(&entry, 5), "string"),
						NULL };

		if (!same_text(manifest_field(&entry, 0), "flag"))
			continue;
		vec_push(arena, &options, arena_copy(arena, &option, sizeof(option)));
		vec_push(arena, &entries, entry);
	}
	if (!options.count)
		return !words.count || complain("%s has no options, so '%s' should be NAME=VALUE, "
						"to set a global of the script",
						program->path, words.items[0]);
	if (!script_options_read(arena, arena_printf(arena, "staprun %s --", program->path), "",
				 &options, &words))
		return false;
	if (words.count)
		return complain("%s takes no argument such as '%s'; see '-- --help'", program->path,
				words.items[0]);
	vec_each(option, &options) {
		const text_list *entry = &entries.items[option_index];

		if (option->given && same_text(manifest_field(entry, 6), "fixed") &&
		    !same_text(option->given, option->usual))
			return complain(
				"%s was fixed at '%s' when %s was built; build it again with -- %s",
				script_option_spelling(arena, option), option->usual, program->path,
				script_option_word(arena, option));
		if (option->given && same_text(manifest_field(entry, 7), "global"))
			vec_push(arena, settings,
				 arena_printf(arena, OPTION_GLOBAL "%s=%s", option->name,
					      option->given));
	}
	return true;
}
