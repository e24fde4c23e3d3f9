/* A script's options.  They are found before it is parsed, since their values may decide what it
 * says; and each use is then a literal, or else a global that the loader sets. */
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "translator/syntax/grammar.h"
#include "translator/syntax/preprocess.h"

#include <inttypes.h>
#include <string.h>

#define SHARED_FILE "tool.stpm" /* among the tapsets */
#define FORM "write @option(NAME, DEFAULT, \"FORM\", \"HELP\")"

static bool take(struct arena *arena, struct run *run, int kind, struct token *token)
{
	if (run->next == run->end || run->next->kind != kind)
		return false;
	*token = (struct token){ .kind = kind,
				 .spelling = run->text + run->next->offset,
				 .spelling_length = run->next->length };
	token_decode(arena, token, run->next++->detail);
	return token->kind == kind;
}

static const char *option_read(struct arena *arena, struct run *run, struct script_option *option)
{
	struct token mark, name, usual, form, help;

	if (!take(arena, run, '(', &mark) || !take(arena, run, T_NAME, &name) ||
	    !take(arena, run, ',', &mark))
		return FORM;
	bool is_negative = take(arena, run, '-', &mark);
	bool is_text = !is_negative && take(arena, run, T_STRING, &usual);

	if ((!is_text && !take(arena, run, T_NUMBER, &usual)) || !take(arena, run, ',', &mark) ||
	    !take(arena, run, T_STRING, &form) || !take(arena, run, ',', &mark) ||
	    !take(arena, run, T_STRING, &help) || !take(arena, run, ')', &mark))
		return FORM;
	*option = (struct script_option){
		.name = name.text,
		.form = form.text,
		.usual = is_text ? usual.text
				 : arena_printf(arena, "%" PRId64,
						(int64_t)(is_negative ? -(uint64_t)usual.number
								      : (uint64_t)usual.number)),
		.help = help.text,
		.is_text = is_text,
	};
	if (operator_kind(arena_printf(arena, "@%s", name.text)))
		return "an operator has that name; choose another";
	return script_option_fault(option);
}

/* What a file says with `@`.  The names have none. */
struct outline {
	script_option_list options;
	struct table macros; /* a text_list of the names in each one's body */
	text_list names, parameters;
	bool has_faults;
};

static const char *spelling_of(struct arena *arena, const struct run *run,
			       const struct lexeme *lexeme)
{
	bool has_sign = lexeme->kind == T_OPERATOR;

	return arena_strndup(arena, run->text + lexeme->offset + has_sign,
			     lexeme->length - has_sign);
}

/* Returns its last lexeme. */
static const struct lexeme *outline_macro(struct arena *arena, struct run run, struct outline *out)
{
	text_list *names = arena_new(arena, text_list);
	int depth = 0;

	table_put(arena, &out->macros, spelling_of(arena, &run, run.next), names);
	for (run.next++; run.next < run.end && (depth || run.next[-1].kind != T_CLOSE);
	     run.next++) {
		depth += (run.next->kind == T_OPEN) - (run.next->kind == T_CLOSE);
		if (run.next->kind == T_OPERATOR)
			vec_push(arena, names, spelling_of(arena, &run, run.next));
		else if (run.next->kind == T_NAME && !depth)
			vec_push(arena, &out->parameters, spelling_of(arena, &run, run.next));
	}
	return run.next - 1;
}

static struct outline outline_of(struct arena *arena, const char *text, size_t length)
{
	AUTO_BUFFER struct buffer lexemes = { 0 };
	struct outline out = { 0 };
	struct script_option option;
	const struct lexeme *macro_end = NULL;

	if (length > SYNTAX_MOST_BYTES || memchr(text, 0, length) || !lex(text, length, &lexemes) ||
	    !lexemes.length)
		return out;
	struct run run = { .next = (const struct lexeme *)lexemes.data, .text = text };

	for (run.end = run.next + lexemes.length / sizeof(*run.next); run.next < run.end;) {
		const struct lexeme *lexeme = run.next++;
		const char *name =
			lexeme->kind == T_OPERATOR ? spelling_of(arena, &run, lexeme) : NULL;

		if (same_text(name, "option")) {
			if (option_read(arena, &run, &option) ||
			    out.options.count == SYNTAX_MOST_OPTIONS)
				out.has_faults = true;
			else
				vec_push(arena, &out.options,
					 arena_copy(arena, &option, sizeof(option)));
		} else if (same_text(name, "define") && run.next < run.end &&
			   (!macro_end || lexeme > macro_end)) {
			macro_end = outline_macro(arena, run, &out);
		} else if (name) {
			vec_push(arena, &out.names, name);
		}
	}
	return out;
}

script_option_list syntax_find_options(struct arena *arena, const char *bytes, size_t length,
				       bool *has_faults)
{
	const struct source *source = syntax_source(&(struct syntax_env){ .arena = arena }, "",
						    bytes, length, SOURCE_USER);
	struct outline own = outline_of(arena, source->text, source->length);
	AUTO_BUFFER struct buffer text = { 0 };
	text_list reached = { 0 };

	if (table_get(&own.macros, "option"))
		return (script_option_list){ 0 };
	if (has_faults)
		*has_faults = own.has_faults;
	if (own.names.count)
		read_file(arena_printf(arena, "%s/" SHARED_FILE, data_path(arena, "tapsets")),
			  &text);
	struct outline shared = outline_of(arena, buffer_text(&text), text.length);

	vec_each(entry, &shared.macros.entries)
		if (text_list_has(&own.names, entry.key) && !table_get(&own.macros, entry.key) &&
		    !text_list_has(&own.parameters, entry.key))
			vec_push(arena, &reached, entry.key);
	for (uint32_t i = 0; i < reached.count; i++) {
		const text_list *names = table_get(&shared.macros, reached.items[i]);

		for (uint32_t k = 0; names && k < names->count; k++)
			if (!text_list_has(&reached, names->items[k]))
				vec_push(arena, &reached, names->items[k]);
	}
	bool is_tool = own.options.count || reached.count;

	vec_each(option, &shared.options)
		if (is_tool && !script_option_named(&own.options, option->name) &&
		    !table_get(&own.macros, option->name) &&
		    (text_list_has(&reached, option->name) ||
		     (text_list_has(&own.names, option->name) &&
		      !text_list_has(&own.parameters, option->name))))
			vec_push(arena, &own.options, option);
	return own.options;
}

bool option_skip(struct preprocessor *pp, const struct token *keyword)
{
	const struct source *source = pp->runs[0].place.source;
	struct script_option option;
	const char *fault = option_read(pp->env->arena, run_in_hand(pp), &option);

	if (!fault && source->origin != SOURCE_STANDARD &&
	    (source != pp->env->option_source || pp->run_count > 1 || pp->conditional_count))
		fault = "it belongs in the script's own file, outside any macro or conditional";
	if (!fault && source->origin != SOURCE_STANDARD) {
		const struct script_option *found =
			script_option_named(&pp->env->options, option.name);

		if (!found)
			fault = arena_printf(pp->env->arena, "a script can have at most %d",
					     SYNTAX_MOST_OPTIONS);
		else if (!same_text(found->form, option.form) ||
			 !same_text(found->usual, option.usual))
			fault = "an earlier one has that name; rename one";
		vec_each(other, &pp->env->options)
			if (other != found && *option.form == '-' &&
			    !strncmp(other->form, option.form, 2))
				fault = arena_printf(pp->env->arena,
						     "'%s' has that letter too; choose another",
						     other->name);
	}
	return fault && preprocessor_stop(pp, keyword->span, "bad @option: %s", fault);
}

const struct script_option *option_of(const struct preprocessor *pp, const struct token *token)
{
	return token->kind == T_OPERATOR && pp->runs[0].place.source == pp->env->option_source
		       ? script_option_named(&pp->env->options, token->text + 1)
		       : NULL;
}

static void make_literal(const struct script_option *option, const char *value, struct token *token)
{
	token->kind = option->is_text ? T_STRING : T_NUMBER;
	token->text = value;
	token->text_length = strlen(value);
	if (!option->is_text)
		parse_integer(value, &token->number);
}

void option_fix(struct preprocessor *pp, struct token *token)
{
	const struct script_option *option = option_of(pp, token);

	if (!option)
		return;
	table_put(pp->env->arena, &pp->env->fixed_options, option->name, pp->env);
	make_literal(option, option->given ?: option->usual, token);
}

/* In a run that starts now, the loader sets the value, so that the cache has one module for all. */
void option_use(struct parser *p, struct token *token)
{
	const struct script_option *option = option_of(p->pp, token);
	struct syntax_env *env = p->env;

	if (!option || (env->runs_now && !option->given)) {
		option_fix(p->pp, token);
		return;
	}
	const char *name = arena_printf(p->arena, OPTION_GLOBAL "%s", option->name);

	if (!table_get(&env->free_options, option->name)) {
		make_literal(option, env->runs_now ? option->usual : option->given ?: option->usual, token);
		table_put(p->arena, &env->free_options, option->name, env);
		add_global(p,
			   (struct global_decl){
				   .name = name,
				   .is_private = true,
				   .span = token->span,
				   .initial = option->is_text ? expr_string(p->arena, token->span,
									    token->text)
							      : expr_number(p->arena, token->span,
									    token->number) },
			   NULL);
	}
	token->kind = T_NAME;
	token->text = name;
}
