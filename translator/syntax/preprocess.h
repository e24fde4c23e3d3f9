/* The preprocessor: script arguments, macros and conditionals. */
#ifndef SYNTAX_PREPROCESS_H
#define SYNTAX_PREPROCESS_H

#include "translator/syntax/token.h"

/* Lexemes that are yet to be read, and where they come from. */
struct run {
	const struct lexeme *next, *end;
	const char *text;	       /* that their offsets count from */
	struct span place;	       /* their source and used_at; if pasted, the whole `$1` */
	bool is_pasted;		       /* from a script argument */
	const struct expansion *scope; /* gives a meaning to parameters; or NULL */
};

struct conditional {
	struct span span; /* of its `%(` */
	bool in_otherwise;
};

struct preprocessor {
	struct syntax_env *env;
	struct table *macros; /* where @define puts them */
	struct table own_macros;
	struct buffer lexemes;
	struct run runs[SYNTAX_MOST_MACRO_DEPTH];
	struct conditional conditionals[SYNTAX_MOST_MACRO_DEPTH];
	uint32_t run_count, conditional_count, condition_depth;
	uint32_t steps, tokens;
	size_t bytes;
	struct token replaced; /* the macro or argument whose first token is still to come */
	bool stopped;	       /* an error was reported, after which only T_END comes */
};

/* The macros of a library go into the environment's table. */
struct preprocessor *preprocessor_open(struct syntax_env *env, const struct source *source,
				       bool is_library);
void preprocessor_close(struct preprocessor *pp);

/* A name with `@` that is no macro comes as a T_OPERATOR. */
void preprocessor_next(struct preprocessor *pp, struct token *token);

/* Reports an error that nothing can be read past.  Returns false. */
bool preprocessor_stop(struct preprocessor *pp, struct span span, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Reports that `found` is not what was expected, and stops. */
bool preprocessor_expected(struct preprocessor *pp, const char *expected,
			   const struct token *found);

/* runs.c */
struct run *run_in_hand(struct preprocessor *pp);
struct span run_span(const struct run *run, const struct lexeme *lexeme);

/* Where the file's own text has been read to: an error about expansion as a whole goes here. */
struct span run_place_in_file(const struct preprocessor *pp);

/* The next lexeme of the innermost run; NULL at its end. */
const struct lexeme *run_take(struct preprocessor *pp);
const struct lexeme *run_take_from_any(struct preprocessor *pp);
bool run_take_if(struct preprocessor *pp, int kind);

/* Counts bytes against the limit on expansion.  Returns false, and stops, once it is passed. */
bool run_charge(struct preprocessor *pp, size_t bytes);

/* `lexeme` is the one just taken, or NULL for the end. */
void run_make_token(struct preprocessor *pp, const struct lexeme *lexeme, struct token *token);

/* Reads `run` in place of `replaced`. */
void run_push(struct preprocessor *pp, const struct token *replaced, struct run run);

/* options.c.  The first reads what follows `@option`, and returns false.  The last makes the token
 * a literal, if it names an option. */
bool option_skip(struct preprocessor *pp, const struct token *keyword);
const struct script_option *option_of(const struct preprocessor *pp, const struct token *token);
void option_fix(struct preprocessor *pp, struct token *token);

/* conditions.c.  Reads what follows a `%(`, up to and including the `%?`, and says whether it
 * holds. */
bool condition_holds(struct preprocessor *pp);

#endif
