/* In: a source.  Out: its tokens, with arguments pasted, macros expanded and branches chosen.
 *
 * Nothing is copied to expand a macro: its body and its arguments are runs of lexemes, read from
 * a stack.  A dropped branch is skipped as it is written, so nothing in it can be an error. */
#include "translator/syntax/preprocess.h"

#include "translator/syntax/grammar.h"

#include <stdlib.h>
#include <string.h>

struct macro {
	struct span span;	 /* of its name */
	struct table parameters; /* from "@name" to the uint32_t that is its position */
	bool has_parentheses;
	struct run body;
};

struct expansion {
	const struct macro *macro;
	struct span use;
	uint32_t serial; /* differs from that of any other in the file */
	VEC(struct run) arguments;
};

/* Script arguments.  Each function that takes a token returns whether it is to be passed on. */

static bool paste_text(struct preprocessor *pp, struct token *token, const char *text)
{
	AUTO_BUFFER struct buffer lexemes = { 0 };
	size_t length = strlen(text);
	struct run run = { .text = text, .place = token->span, .is_pasted = true };

	if (!run_charge(pp, length))
		return false;
	if (!lex(text, length, &lexemes))
		return preprocessor_stop(pp, token->span, "this argument has more than %d tokens",
					 SYNTAX_MOST_TOKENS);
	if (!run_charge(pp, lexemes.length))
		return false;
	run.next = arena_copy(pp->env->arena, lexemes.data, lexemes.length);
	run.end = run.next + lexemes.length / sizeof(struct lexeme);
	run_push(pp, token, run);
	return false;
}

static bool paste_argument(struct preprocessor *pp, struct token *token)
{
	struct syntax_env *env = pp->env;
	char *spelling = arena_strndup(env->arena, token->spelling, token->spelling_length);
	uint32_t given = env->arguments.count;
	char *rest = spelling + 2;
	const char *text;

	if (run_in_hand(pp)->is_pasted) {
		token_spoil(env->arena, token, "an argument cannot itself use %.20s", spelling);
		return true;
	}
	if (spelling[1] == '#') {
		text = arena_printf(env->arena, "%u", given);
	} else {
		unsigned long number = strtoul(spelling + 1, &rest, 10);

		if (!number) {
			token_spoil(env->arena, token, "arguments are numbered from %c1",
				    *spelling);
			return true;
		}
		if (number > given) {
			token_spoil(
				env->arena, token,
				"the script needs argument %lu for %c%lu, but was given %u; put "
				"its arguments after it on the command line",
				number, *spelling, number, given);
			return true;
		}
		text = env->arguments.items[number - 1];
		if (env->argument_used)
			env->argument_used[number - 1] = true;
	}
	if (*spelling == '$')
		return paste_text(pp, token,
				  *rest ? arena_printf(env->arena, "%s%s", text, rest) : text);
	token->kind = T_STRING;
	token->text = text;
	token->text_length = strlen(text);
	return run_charge(pp, token->text_length);
}

/* Macros */

static bool expect(struct preprocessor *pp, int kind, const char *expected, struct token *token)
{
	run_make_token(pp, run_take(pp), token);
	return token->kind == kind || preprocessor_expected(pp, expected, token);
}

static bool read_parameters(struct preprocessor *pp, struct macro *macro)
{
	struct arena *arena = pp->env->arena;
	struct token token;

	if (run_take_if(pp, ')'))
		return true;
	do {
		uint32_t position = macro->parameters.entries.count;

		run_make_token(pp, run_take(pp), &token);
		if (token.kind != T_NAME && !token_is_keyword(&token))
			return preprocessor_expected(pp, "a parameter's name, without '@'", &token);
		char *name =
			arena_printf(arena, "@%.*s", (int)token.spelling_length, token.spelling);

		if (table_get(&macro->parameters, name))
			return preprocessor_stop(pp, token.span,
						 "this macro already has a parameter '%s'",
						 name + 1);
		table_put(arena, &macro->parameters, name,
			  arena_copy(arena, &position, sizeof(position)));
	} while (run_take_if(pp, ','));
	return expect(pp, ')', "',' or ')'", &token);
}

static bool read_body(struct preprocessor *pp, struct macro *macro)
{
	struct token open;

	if (!expect(pp, T_OPEN, "'%(' to start the macro's body", &open))
		return false;
	macro->body = *run_in_hand(pp);
	for (uint32_t depth = 1; depth;) {
		const struct lexeme *lexeme = run_take(pp);

		if (!lexeme)
			return preprocessor_stop(pp, open.span,
						 "this '%%(' is never closed with '%%)'");
		depth += (lexeme->kind == T_OPEN) - (lexeme->kind == T_CLOSE);
	}
	/* A library's macros outlive its lexemes. */
	size_t count = run_in_hand(pp)->next - 1 - macro->body.next;

	macro->body.next =
		arena_copy(pp->env->arena, macro->body.next, count * sizeof(struct lexeme));
	macro->body.end = macro->body.next + count;
	return true;
}

static bool define(struct preprocessor *pp, const struct token *keyword)
{
	struct arena *arena = pp->env->arena;
	struct macro *macro = arena_new(arena, struct macro);
	struct token token;

	if (run_in_hand(pp)->scope)
		return preprocessor_stop(pp, keyword->span,
					 "a macro cannot be defined inside another; move it out");
	run_make_token(pp, run_take(pp), &token);
	if (token.kind != T_NAME && !token_is_keyword(&token))
		return preprocessor_expected(pp, "the macro's name, without '@'", &token);
	char *name = arena_printf(arena, "@%.*s", (int)token.spelling_length, token.spelling);
	const struct macro *earlier = table_get(pp->macros, name);

	if (earlier) {
		preprocessor_stop(pp, token.span, "the macro '%s' is already defined", name);
		diag(pp->env->diag, DIAG_NOTE, earlier->span, "its first definition is here");
		return false;
	}
	if (same_text(name, "@define"))
		return preprocessor_stop(pp, token.span, "a macro cannot be named 'define'");
	macro->span = token.span;
	macro->has_parentheses = run_take_if(pp, '(');
	if ((!macro->has_parentheses || read_parameters(pp, macro)) && read_body(pp, macro))
		table_put(arena, pp->macros, name, macro);
	return false;
}

/* Reads from after the `(` to the `)`.  Returns false if there is none. */
static bool read_arguments(struct preprocessor *pp, struct expansion *expansion)
{
	struct run argument = *run_in_hand(pp);
	uint32_t depth = 0;

	if (!expansion->macro->parameters.entries.count && run_take_if(pp, ')'))
		return true;
	for (const struct lexeme *lexeme; (lexeme = run_take(pp));) {
		int kind = lexeme->kind;

		if (kind == '(' || kind == '[' || kind == T_OPEN) {
			depth++;
		} else if (depth) {
			depth -= kind == ')' || kind == ']' || kind == T_CLOSE;
		} else if (kind == ',' || kind == ')') {
			argument.end = lexeme;
			vec_push(pp->env->arena, &expansion->arguments, argument);
			argument.next = lexeme + 1;
			if (!run_charge(pp, sizeof(argument)) || kind == ')')
				return true;
		}
	}
	return false;
}

static bool expand(struct preprocessor *pp, struct token *token, const struct macro *macro)
{
	struct arena *arena = pp->env->arena;
	struct expansion *expansion = arena_new(arena, struct expansion);
	uint32_t wanted = macro->parameters.entries.count;
	struct run body = macro->body;

	expansion->macro = macro;
	expansion->use = token->span;
	expansion->serial = pp->steps;
	if (macro->has_parentheses && run_take_if(pp, '(') && !read_arguments(pp, expansion))
		return preprocessor_stop(pp, token->span,
					 "the arguments of '%s' are never closed with ')'",
					 token->text);
	if (expansion->arguments.count != wanted) {
		token_spoil(arena, token, "the macro '%s' takes %u argument%s, but is given %u",
			    token->text, wanted, wanted == 1 ? "" : "s",
			    expansion->arguments.count);
		return true;
	}
	body.scope = expansion;
	body.place.used_at = &expansion->use;
	if (run_charge(pp, sizeof(*expansion)))
		run_push(pp, token, body);
	return false;
}

static bool replace_name(struct preprocessor *pp, struct token *token)
{
	struct syntax_env *env = pp->env;
	const struct expansion *scope = run_in_hand(pp)->scope;
	const uint32_t *position = scope ? table_get(&scope->macro->parameters, token->text) : NULL;

	if (position) {
		run_push(pp, token, scope->arguments.items[*position]);
		return false;
	}
	if (same_text(token->text, "@define"))
		return define(pp, token);
	const struct macro *macro = table_get(pp->macros, token->text);

	if (!macro && option_of(pp, token))
		return true;
	if (!macro)
		macro = table_get(&env->library_macros, token->text);
	if (!macro && same_text(token->text, "@option"))
		return option_skip(pp, token);
	if (!macro && env->find_macro && !operator_kind(token->text)) {
		env->find_macro(env->find_macro_data, token->text + 1);
		macro = table_get(&env->library_macros, token->text);
	}
	return !macro || expand(pp, token, macro);
}

/* Conditionals */

static bool never_closed(struct preprocessor *pp)
{
	return preprocessor_stop(pp, pp->conditionals[pp->conditional_count - 1].span,
				 "this '%%(' is never closed with '%%)'");
}

/* An argument that only a dropped branch mentions is not one that the user gave by mistake. */
static void note_dropped_argument(struct preprocessor *pp, const struct lexeme *lexeme)
{
	unsigned long number = strtoul(run_in_hand(pp)->text + lexeme->offset + 1, NULL, 10);

	if (run_charge(pp, lexeme->length) && pp->env->argument_used && number &&
	    number <= pp->env->arguments.count &&
	    run_in_hand(pp)->place.source->origin == SOURCE_USER)
		pp->env->argument_used[number - 1] = true;
}

static bool second_otherwise(struct preprocessor *pp, struct span span)
{
	return preprocessor_stop(pp, span, "this conditional already has a '%%:'; expected '%%)'");
}

/* Skips to the start of the innermost conditional's second branch, or past its end. */
static bool drop_branch(struct preprocessor *pp)
{
	struct conditional *conditional = &pp->conditionals[pp->conditional_count - 1];
	uint32_t depth = 0;

	for (const struct lexeme *lexeme; (lexeme = run_take_from_any(pp));) {
		if (lexeme->kind == T_ARGUMENT) {
			note_dropped_argument(pp, lexeme);
		} else if (lexeme->kind == T_OPEN) {
			depth++;
		} else if (depth) {
			depth -= lexeme->kind == T_CLOSE;
		} else if (lexeme->kind == T_CLOSE) {
			pp->conditional_count--;
			return false;
		} else if (lexeme->kind == T_OTHERWISE) {
			if (conditional->in_otherwise)
				return second_otherwise(pp, run_span(run_in_hand(pp), lexeme));
			conditional->in_otherwise = true;
			return false;
		}
	}
	return never_closed(pp);
}

static bool open_conditional(struct preprocessor *pp, const struct token *token)
{
	bool holds = false;

	if (pp->condition_depth < SYNTAX_MOST_MACRO_DEPTH) {
		pp->condition_depth++;
		holds = condition_holds(pp);
		pp->condition_depth--;
	}
	if (pp->stopped && token->touches && !pp->condition_depth)
		diag(pp->env->diag, DIAG_NOTE, token->span,
		     "'%%(' starts a conditional; for a remainder, write '%% ('");
	if (pp->condition_depth == SYNTAX_MOST_MACRO_DEPTH ||
	    pp->conditional_count == SYNTAX_MOST_MACRO_DEPTH)
		return preprocessor_stop(
			pp, token->span,
			"conditionals are nested more than %d deep, which is the limit",
			SYNTAX_MOST_MACRO_DEPTH);
	pp->conditionals[pp->conditional_count++] = (struct conditional){ .span = token->span };
	return !holds && drop_branch(pp);
}

static bool end_branch(struct preprocessor *pp, const struct token *token)
{
	if (!pp->conditional_count)
		return true;
	struct conditional *conditional = &pp->conditionals[pp->conditional_count - 1];

	if (token->kind == T_CLOSE) {
		pp->conditional_count--;
		return false;
	}
	if (conditional->in_otherwise)
		return second_otherwise(pp, token->span);
	conditional->in_otherwise = true;
	return drop_branch(pp);
}

/* A standard macro's variable named `_own_...` is a new one at each use, so that two uses in one
 * handler need not agree on its type. */
static void rename_own_variable(struct preprocessor *pp, struct token *token)
{
	const struct run *run = run_in_hand(pp);

	if (run->scope && run->place.source->origin == SOURCE_STANDARD &&
	    starts_with(token->text, "_own_"))
		token->text =
			arena_printf(pp->env->arena, "%s_%u", token->text, run->scope->serial);
}

static bool passes(struct preprocessor *pp, struct token *token)
{
	switch (token->kind) {
	case T_ARGUMENT:
		return paste_argument(pp, token);
	case T_NAME:
		rename_own_variable(pp, token);
		return true;
	case T_OPERATOR:
		return replace_name(pp, token);
	case T_OPEN:
		return open_conditional(pp, token);
	case T_OTHERWISE:
	case T_CLOSE:
		return end_branch(pp, token);
	case T_END:
		if (pp->conditional_count)
			never_closed(pp);
		return true;
	default:
		return true;
	}
}

void preprocessor_next(struct preprocessor *pp, struct token *token)
{
	do
		run_make_token(pp, run_take_from_any(pp), token);
	while (!passes(pp, token));
	if (pp->replaced.kind) {
		token->touches = pp->replaced.touches;
		token->starts_line = pp->replaced.starts_line;
		pp->replaced.kind = 0;
	}
	if (token->kind != T_END && ++pp->tokens > SYNTAX_MOST_TOKENS)
		preprocessor_stop(
			pp, run_place_in_file(pp),
			"macros and arguments expand to more than %d tokens, which is the "
			"limit; use functions in their place",
			SYNTAX_MOST_TOKENS);
}

struct preprocessor *preprocessor_open(struct syntax_env *env, const struct source *source,
				       bool is_library)
{
	struct preprocessor *pp = xcalloc(1, sizeof(*pp));
	struct run *file = &pp->runs[pp->run_count++];
	const char *nul = memchr(source->text, 0, source->length);

	pp->env = env;
	pp->macros = is_library ? &env->library_macros : &pp->own_macros;
	file->text = source->text;
	file->place.source = source;
	if (nul)
		preprocessor_stop(pp, (struct span){ source, nul - source->text, 1, NULL },
				  "here is a NUL byte: a script must be a text file");
	else if (source->length > SYNTAX_MOST_BYTES)
		preprocessor_stop(
			pp, file->place,
			"the script is longer than %d MiB, which is the limit for one file",
			SYNTAX_MOST_BYTES >> 20);
	else if (!lex(source->text, source->length, &pp->lexemes))
		preprocessor_stop(
			pp, file->place,
			"the script has more than %d tokens, which is the limit for one file",
			SYNTAX_MOST_TOKENS);
	buffer_reserve(&pp->lexemes, 1);
	file->next = (const struct lexeme *)pp->lexemes.data;
	file->end = file->next + pp->lexemes.length / sizeof(struct lexeme);
	return pp;
}

void preprocessor_close(struct preprocessor *pp)
{
	buffer_free(&pp->lexemes);
	free(pp);
}

bool syntax_read_macros(struct syntax_env *env, const struct source *source)
{
	struct preprocessor *pp = preprocessor_open(env, source, true);
	struct token token;

	preprocessor_next(pp, &token);
	if (token.kind != T_END)
		preprocessor_expected(pp, "'@define', as a library of macros holds nothing else",
				      &token);
	bool read = !pp->stopped;

	preprocessor_close(pp);
	return read;
}
