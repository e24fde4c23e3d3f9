/* The options that a script declares with @option, as flags of a command line. */
#ifndef COMMON_TEXT_SCRIPT_OPTIONS_H
#define COMMON_TEXT_SCRIPT_OPTIONS_H

#include "common/text/flags.h"

/* A value that may differ at each run is in the global that has this before the option's name. */
#define OPTION_GLOBAL "_option_"

struct script_option {
	const char *name; /* as in the script, with underscores */
	const char *form; /* "-m MS", "MS", "-x" or ""; for an operand "<FILE>" or "[FILE]" */
	const char *usual, *help;
	bool is_text;
	const char *given; /* or NULL.  A number is in decimal, and a switch is "1". */
};

typedef VEC(struct script_option *) script_option_list;

/* NULL, or what is wrong with its form. */
const char *script_option_fault(const struct script_option *option);

struct script_option *script_option_named(const script_option_list *options, const char *name);
const char *script_option_spelling(struct arena *arena, const struct script_option *option);

/* One word that gives it what it was given. */
const char *script_option_word(struct arena *arena, const struct script_option *option);

/* Checks a value, and sets `given`.  Complains if it returns false, as the next ones do. */
bool script_option_give(struct arena *arena, struct script_option *option, const char *value);

/* Adds a group of flags.  If it is the first, it appends the operands to `operands`. */
void script_options_add(struct flag_parser *parser, const script_option_list *options,
			text_list *operands);

/* Takes the values of those that are operands from the start of the list. */
bool script_options_take(struct arena *arena, const script_option_list *options,
			 text_list *operands);

/* Both of those for a line that has nothing else, and leaves in `words` what is not taken.  At
 * --help it prints the help and exits. */
bool script_options_read(struct arena *arena, const char *command, const char *about,
			 const script_option_list *options, text_list *words);

/* `about` may be "". */
void script_options_help(const struct flag_parser *parser, const char *about,
			 const script_option_list *options);

#endif
