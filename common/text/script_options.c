#include "common/text/script_options.h"

#include <ctype.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char letter_of(const struct script_option *option)
{
	return (char)(option->form[0] == '-' ? option->form[1] : 0);
}

static bool is_operand(const struct script_option *option)
{
	return option->form[0] == '<' || option->form[0] == '[';
}

/* What its value is called; "" for a switch. */
static const char *word_of(struct arena *arena, const struct script_option *option)
{
	const char *word = option->form + (letter_of(option) ? 2 : 0);

	word += strspn(word, " <[");
	return arena_strndup(arena, word, strcspn(word, ">]"));
}

const char *script_option_fault(const struct script_option *option)
{
	const char *form = option->form;

	if (*form == '-' && (!isalpha((unsigned char)form[1]) || (form[2] && form[2] != ' ')))
		return "its form starts with a dash and one letter, as in \"-m MS\"; the long flag "
		       "is made from its name";
	if ((*form == '-' && form[1] == 'h') || same_text(option->name, "help"))
		return "-h and --help are taken";
	if (!form[*form == '-' ? 2 : 0] && (option->is_text || !same_text(option->usual, "0")))
		return "its form names no value, so it is a switch, and its default must be 0";
	return NULL;
}

struct script_option *script_option_named(const script_option_list *options, const char *name)
{
	vec_each(option, options)
		if (same_text(option->name, name))
			return option;
	return NULL;
}

const char *script_option_spelling(struct arena *arena, const struct script_option *option)
{
	char *spelling = arena_printf(arena, "--%s", option->name);

	for (char *at = spelling; (at = strchr(at, '_'));)
		*at = '-';
	return spelling;
}

const char *script_option_word(struct arena *arena, const struct script_option *option)
{
	const char *spelling = script_option_spelling(arena, option);

	return *word_of(arena, option) ? arena_printf(arena, "%s=%s", spelling, option->given)
				       : spelling;
}

static bool is_choice(struct arena *arena, const char *choices, const char *value)
{
	return !strchr(value, '|') &&
	       strstr(arena_printf(arena, "|%s|", choices), arena_printf(arena, "|%s|", value));
}

/* The file need not be there yet. */
static const char *whole_path(struct arena *arena, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *here = getcwd(NULL, 0);

	return real || *path == '/' || !here ? arena_strdup(arena, real ?: path)
					     : arena_printf(arena, "%s/%s", here, path);
}

bool script_option_give(struct arena *arena, struct script_option *option, const char *value)
{
	const char *word = word_of(arena, option);
	const char *name = is_operand(option) ? word : script_option_spelling(arena, option);
	const struct passwd *user = same_text(word, "USER") ? getpwnam(value) : NULL;
	bool is_amount = is_choice(arena, "SECONDS|MS|US|ROWS|PORT|USER", word);
	int64_t number = user ? user->pw_uid : 0;

	if (strchr(word, '|') && !is_choice(arena, word, value))
		return complain("%s takes one of %s, not '%s'", name, word, value);
	if (option->is_text) {
		option->given = same_text(word, "PATH") ? whole_path(arena, value) : value;
		return true;
	}
	/* A leading zero does not make it octal. */
	while (value[0] == '0' && isdigit((unsigned char)value[1]))
		value++;
	if (!user && (!parse_integer(value, &number) || (is_amount && number < 0)))
		return complain("%s takes %s, not '%s'", name,
				same_text(word, "USER") ? "the name or the id of a user"
				: is_amount		? "a whole number from 0"
							: "a whole number",
				value);
	option->given = !*word && !number ? NULL : arena_printf(arena, "%" PRId64, number);
	return true;
}

static bool take_word(struct arena *arena, void *operands, const struct flag *flag,
		      const char *value)
{
	if (flag)
		return script_option_give(arena, (struct script_option *)flag->data, value ?: "1");
	vec_push(arena, (text_list *)operands, value);
	return true;
}

static const char *help_of(struct arena *arena, const struct script_option *option)
{
	return !*option->usual || same_text(option->usual, "0") || same_text(option->usual, "-1")
		       ? option->help
		       : arena_printf(arena, "%s (%s)", option->help, option->usual);
}

/* An operand has a flag too, which is not listed, so that a loader can be given any by name. */
void script_options_add(struct flag_parser *parser, const script_option_list *options,
			text_list *operands)
{
	struct arena *arena = parser->arena;

	flags_add_group(parser, "Options:", take_word, operands);
	vec_each(option, options) {
		const char *word = word_of(arena, option);

		flags_add(parser, (struct flag){ letter_of(option),
						 script_option_spelling(arena, option) + 2,
						 *word ? word : NULL,
						 is_operand(option) ? NULL : help_of(arena, option),
						 option });
	}
}

bool script_options_take(struct arena *arena, const script_option_list *options,
			 text_list *operands)
{
	vec_each(option, options) {
		if (!is_operand(option) || option->given)
			continue;
		if (!operands->count && option->form[0] == '<' && !*option->usual)
			return complain("%s is missing: %s", word_of(arena, option), option->help);
		if (!operands->count)
			continue;
		operands->count--;
		operands->room--;
		if (!script_option_give(arena, option, *operands->items++))
			return false;
	}
	return true;
}

void script_options_help(const struct flag_parser *parser, const char *about,
			 const script_option_list *options)
{
	struct arena *arena = parser->arena;

	printf("Usage: %s [OPTIONS]", parser->command);
	vec_each(option, options)
		if (is_operand(option))
			printf(" %s",
			       option->form[0] == '[' ? option->form : word_of(arena, option));
	printf("\n%s\n", about);
	vec_each(option, options)
		if (is_operand(option))
			printf("%s: %s\n\n", word_of(arena, option), help_of(arena, option));
	flags_print(parser);
}

static bool take_help(struct arena *arena, void *wanted, const struct flag *flag, const char *value)
{
	(void)arena, (void)flag, (void)value;
	*(bool *)wanted = true;
	return true;
}

bool script_options_read(struct arena *arena, const char *command, const char *about,
			 const script_option_list *options, text_list *words)
{
	struct flag_parser parser = { .arena = arena, .command = command };
	text_list line = { 0 };
	bool wants_help = false;

	vec_push(arena, &line, command);
	vec_each(word, words)
		vec_push(arena, &line, word);
	vec_push(arena, &line, NULL);
	*words = (text_list){ 0 };
	script_options_add(&parser, options, words);
	flags_add_group(&parser, NULL, take_help, &wants_help);
	flags_add(&parser, (struct flag){ 'h', "help", NULL, "show this", NULL });
	if (!flags_read(&parser, (int)line.count - 1, (char *const *)line.items))
		return false;
	if (wants_help) {
		script_options_help(&parser, about, options);
		exit(0);
	}
	return script_options_take(arena, options, words);
}
