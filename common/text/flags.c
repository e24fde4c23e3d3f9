#include "common/text/flags.h"

#include "common/base/buffer.h"
#include "common/text/spelling.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define HELP_COLUMN 32
#define LEAST_GAP 2

/* What getopt_long() returns: OPERAND, a letter, or FIRST_NAME plus the number of a flag. */
#define OPERAND 1
#define FIRST_NAME 0x100

void flags_add_group(struct flag_parser *parser, const char *heading, flag_taker *take,
		     void *target)
{
	struct flag_group group = { .heading = heading, .take = take, .target = target };

	vec_push(parser->arena, &parser->groups, group);
}

void flags_add(struct flag_parser *parser, struct flag flag)
{
	vec_push(parser->arena, &parser->groups.items[parser->groups.count - 1].flags, flag);
}

static int argument_of(const struct flag *flag)
{
	if (!flag->value)
		return no_argument;
	return starts_with(flag->value, "[=") ? optional_argument : required_argument;
}

static const struct option *describe(const struct flag_parser *parser, struct buffer *letters)
{
	VEC(struct option) names = { 0 };
	int code = FIRST_NAME;

	/* Operands come in their place, and getopt prints nothing. */
	buffer_add_text(letters, "-:");
	vec_each(group, &parser->groups) {
		vec_each(flag, &group.flags) {
			struct option name = { flag.name, argument_of(&flag), NULL, code++ };

			if (flag.letter)
				buffer_printf(letters, "%c%s", flag.letter,
					      name.has_arg == required_argument ? ":" : "");
			if (flag.name)
				vec_push(parser->arena, &names, name);
		}
	}
	vec_push(parser->arena, &names, (struct option){ 0 });
	return names.items;
}

static bool take(const struct flag_parser *parser, int code, const char *value)
{
	const struct flag_group *first = parser->groups.items;
	int named = FIRST_NAME;

	vec_each(group, &parser->groups)
		vec_each(flag, &group.flags)
			if (code == named++ || code == flag.letter)
				return group.take(parser->arena, group.target, &flag, value);
	return first->take(parser->arena, first->target, NULL, value);
}

static bool refuse(const struct flag_parser *parser, int code, const char *word)
{
	bool is_long = starts_with(word, "--");
	struct flag_mistake mistake = {
		.kind = MISTAKE_UNKNOWN,
		.word = word,
		.name = arena_strndup(parser->arena, word, strcspn(word, "=")),
		.letter = (char)(is_long ? 0 : optopt),
	};

	if (isgraph((unsigned char)mistake.letter))
		mistake.name = arena_printf(parser->arena, "-%c", mistake.letter);
	if (code == ':')
		mistake.kind = MISTAKE_LACKS_VALUE;
	else if (is_long && optopt)
		mistake.kind = MISTAKE_HAS_VALUE;
	return (parser->complain ?: flags_complain)(parser, &mistake);
}

bool flags_read(const struct flag_parser *parser, int argc, char *const *argv)
{
	AUTO_BUFFER struct buffer letters = { 0 };
	const struct option *names = describe(parser, &letters);

	for (optind = 0;;) {
		const char *word = argv[optind ? optind : 1];
		int code = getopt_long(argc, argv, letters.data, names, NULL);

		if (code == -1)
			break;
		if (code == '?' || code == ':')
			return refuse(parser, code, word);
		if (!take(parser, code, optarg))
			return false;
	}
	while (optind < argc)
		if (!take(parser, OPERAND, argv[optind++]))
			return false;
	return true;
}

text_list flags_starting_with(const struct flag_parser *parser, const char *prefix)
{
	text_list found = { 0 };

	vec_each(group, &parser->groups) {
		vec_each(flag, &group.flags) {
			if (!flag.name)
				continue;
			const char *spelling = arena_printf(parser->arena, "--%s", flag.name);

			if (starts_with(spelling, prefix))
				vec_push(parser->arena, &found, spelling);
		}
	}
	return found;
}

bool flags_complain(const struct flag_parser *parser, const struct flag_mistake *mistake)
{
	const char *name = mistake->name;

	if (mistake->kind == MISTAKE_LACKS_VALUE)
		return complain("%s needs a value; see '%s --help'", name, parser->command);
	if (mistake->kind == MISTAKE_HAS_VALUE)
		return complain("%s takes no value", name);
	text_list known = flags_starting_with(parser, "--");
	const char *hint = mistake->letter ? "" : did_you_mean(parser->arena, name, &known);

	return *hint ? complain("unknown option %s%s", name, hint)
		     : complain("unknown option %s; see '%s --help'", name, parser->command);
}

static void print_flag(const struct flag *flag)
{
	int width = flag->letter ? printf("  -%c, --%s", flag->letter, flag->name)
				 : printf("      --%s", flag->name);

	if (flag->value)
		width += printf("%s%s", argument_of(flag) == optional_argument ? "" : " ",
				flag->value);
	if (width + LEAST_GAP > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

void flags_print(const struct flag_parser *parser)
{
	vec_each(group, &parser->groups) {
		if (group_index)
			putchar('\n');
		if (group.heading)
			puts(group.heading);
		vec_each(flag, &group.flags)
			if (flag.help)
				print_flag(&flag);
	}
}
