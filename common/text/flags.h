/* The one reader of command lines, which also prints the list of --help-all.
 *
 *	struct flag_parser parser = { .arena = arena, .command = "stap" };
 *
 *	flags_add_group(&parser, "Options:", take, &options);
 *	flags_add(&parser, (struct flag){ 'o', "output", "FILE", "write there", NULL });
 *	return flags_read(&parser, argc, argv); */
#ifndef COMMON_TEXT_FLAGS_H
#define COMMON_TEXT_FLAGS_H

#include "common/base/arena.h"

struct flag {
	char letter; /* or 0 */
	const char
		*name; /* the long spelling, without its dashes; NULL only if there is no `help` */

	/* Names the flag's value: NULL if there is none, and "[=NAME]" if it may be left out.  Bash
	 * completion offers the words of "a|b|c", and what suits COMMAND, FILE, FOLDER, HOST, PID,
	 * POINT, RELEASE or SCRIPT. */
	const char *value;

	const char *help; /* up to 48 characters fit the line; with none, the flag is not listed */
	const void *data; /* for its group's flag_taker */
};

/* Applies a flag to its group's target; `value` is NULL if none was given.  The first group's also
 * gets each operand, in its place, with a NULL flag.  Complains and returns false at a fault. */
typedef bool flag_taker(struct arena *arena, void *target, const struct flag *flag,
			const char *value);

struct flag_group {
	const char *heading; /* or NULL */
	flag_taker *take;
	void *target;
	VEC(struct flag) flags;
};

enum mistake_kind {
	MISTAKE_UNKNOWN, /* or the start of several long names */
	MISTAKE_LACKS_VALUE,
	MISTAKE_HAS_VALUE,
};

struct flag_mistake {
	enum mistake_kind kind;
	const char *word; /* all of it */
	const char *name; /* the flag in it, with its dashes */
	char letter;	  /* 0 for a long flag */
};

struct flag_parser {
	struct arena *arena;
	const char *command; /* whose --help a complaint points to */

	/* Optional: speaks in place of flags_complain(), and returns false. */
	bool (*complain)(const struct flag_parser *parser, const struct flag_mistake *mistake);

	VEC(struct flag_group) groups;
};

/* A flag joins the group that was added last. */
void flags_add_group(struct flag_parser *parser, const char *heading, flag_taker *take,
		     void *target);
void flags_add(struct flag_parser *parser, struct flag flag);

/* Reads the words after argv[0], and stops at the first fault, having complained. */
bool flags_read(const struct flag_parser *parser, int argc, char *const *argv);

/* The usual complaint, which suggests flags of a like spelling.  Returns false. */
bool flags_complain(const struct flag_parser *parser, const struct flag_mistake *mistake);

/* The long spellings that start with `prefix`, both with their dashes. */
text_list flags_starting_with(const struct flag_parser *parser, const char *prefix);

/* Lists each group under its heading, in the form that Bash completion reads. */
void flags_print(const struct flag_parser *parser);

#endif
