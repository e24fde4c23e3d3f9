/* Runs the grammar.  Between the preprocessor and it, this file joins adjacent strings, glues the
 * components of probe points, and tells apart tokens that look alike.  After a syntax error it
 * skips to a place that it can be sure of, and starts the grammar again. */
#include "translator/syntax/grammar.h"
#include "translator/syntax/preprocess.h"

#include <ctype.h>

void parser_error(struct parser *p, struct span span, const char *format, ...)
{
	va_list args;

	if (p->pp->stopped)
		return;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	if (++p->errors > SYNTAX_MOST_ERRORS)
		preprocessor_stop(p->pp, span,
				  "there are more errors from here on; mend those above first");
	else
		diag(p->env->diag, DIAG_ERROR, span, "%s", text);
}

static const struct token *peek(struct parser *p)
{
	if (!p->has_ahead)
		preprocessor_next(p->pp, &p->ahead);
	p->has_ahead = true;
	return &p->ahead;
}

static void join_strings(struct parser *p, struct token *token)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (peek(p)->kind != T_STRING)
		return;
	buffer_add(&text, token->text, token->text_length);
	for (; peek(p)->kind == T_STRING; p->has_ahead = false) {
		buffer_add(&text, p->ahead.text, p->ahead.text_length);
		token->span = span_join(token->span, p->ahead.span);
	}
	token->text = arena_strdup(p->arena, buffer_text(&text));
}

static bool is_word(const struct token *token)
{
	return token->kind == T_NAME || token_is_keyword(token);
}

static bool starts_component(const struct token *token)
{
	return is_word(token) || token->kind == '*' || token->kind == T_CONTEXT;
}

static bool continues_component(const struct token *token)
{
	return token->kind != T_END && token->touches &&
	       (starts_component(token) || isdigit((unsigned char)token->spelling[0]));
}

static void glue_component(struct parser *p, struct token *token)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add(&text, token->spelling, token->spelling_length);
	for (; continues_component(peek(p)); p->has_ahead = false) {
		buffer_add(&text, p->ahead.spelling, p->ahead.spelling_length);
		token->span = span_join(token->span, p->ahead.span);
	}
	token->kind = T_COMPONENT;
	token->spelling = token->text = arena_strdup(p->arena, buffer_text(&text));
	token->spelling_length = text.length;
}

static void classify_in_points(struct parser *p, struct token *token)
{
	if (p->wants_part && starts_component(token))
		glue_component(p, token);
	else if (p->wants_part && token->kind == '{')
		token->kind = T_GROUP;
	else if (token->kind == T_ASSIGN && token->op == OP_ADD)
		token->kind = T_EPILOGUE;
	p->in_condition = token->kind == T_IF || (p->in_condition && token->kind == '(');
	p->wants_part = token->kind == '.' || token->kind == ',' || token->kind == '=' ||
			token->kind == T_EPILOGUE || token->kind == T_GROUP;
}

static void classify(struct parser *p, struct token *token)
{
	if (p->in_points && !p->parentheses)
		classify_in_points(p, token);
	if ((p->in_points && !p->in_condition) ||
	    (p->previous.kind == T_COMPARE && p->previous.op >= OP_MATCH))
		option_fix(p->pp, token);
	else
		option_use(p, token);
	if (p->previous.kind == T_ARROW && is_word(token)) {
		token->kind = T_MEMBER;
		token->text = arena_strndup(p->arena, token->spelling, token->spelling_length);
	}
	switch (token->kind) {
	case T_STRING:
		join_strings(p, token);
		break;
	case T_RETURN:
		if (peek(p)->kind == ';' || peek(p)->kind == '}')
			token->kind = T_BARE_RETURN;
		break;
	case T_OPERATOR:
		if (operator_kind(token->text) == OPERATOR_HISTOGRAM)
			token->kind = T_HISTOGRAM;
		else if (operator_kind(token->text) == OPERATOR_RUNTIME)
			token->kind = T_RUNTIME;
		else if (operator_kind(token->text) == OPERATOR_RELAXED)
			token->kind = T_RELAXED;
		break;
	default:
		break;
	}
}

static void track_brackets(struct parser *p, const struct token *token)
{
	switch (token->kind) {
	case '(':
	case '[':
		p->parentheses++;
		break;
	case ')':
	case ']':
		p->parentheses -= p->parentheses > 0;
		break;
	case '{':
		vec_push(p->arena, &p->braces, token->span);
		p->in_points = false;
		p->parentheses = 0;
		break;
	case '}':
		p->braces.count -= p->braces.count && !p->in_points;
		break;
	default:
		break;
	}
}

static void advance(struct parser *p)
{
	p->previous = p->current;
	p->current = *peek(p);
	p->has_ahead = false;
	classify(p, &p->current);
	track_brackets(p, &p->current);
}

static bool is_unindented(const struct token *token)
{
	return token->span.offset && token->span.source->text[token->span.offset - 1] == '\n';
}

/* Whether the current token surely starts a probe, a function or a global. */
static bool at_item(struct parser *p)
{
	int kind = p->current.kind;

	if (kind == T_NAME)
		return !p->braces.count && p->previous.kind == '}' && is_unindented(&p->current);
	if (kind != T_PROBE && kind != T_FUNCTION && kind != T_GLOBAL && kind != T_PRIVATE)
		return kind == T_END;
	if (!p->current.starts_line && p->previous.kind != '}')
		return false;
	return is_word(peek(p)) ||
	       (kind == T_PROBE && (peek(p)->kind == '{' || peek(p)->kind == '*'));
}

/* Whether the current token surely starts a statement. */
static bool at_statement(const struct parser *p)
{
	int before = p->previous.kind;

	if (!p->braces.count)
		return false;
	switch (p->current.kind) {
	case '{':
		return true;
	case T_IF:
	case T_FOR:
	case T_FOREACH:
	case T_WHILE:
	case T_TRY:
	case T_RETURN:
	case T_DELETE:
		if (p->current.starts_line)
			return true;
		break;
	case T_NAME:
		break;
	default:
		return false;
	}
	if (before == '{' || before == '}')
		return true;
	if (p->parentheses)
		return false;
	return before == ';' ||
	       (p->current.starts_line &&
		(before == ')' || before == ']' || before == T_NAME || before == T_NUMBER ||
		 before == T_STRING || before == T_STEP || before == T_BAD));
}

/* Leaves the grammar ready to go on from the next item or statement. */
static void recover(struct parser *p)
{
	p->in_points = false;
	/* A name that the grammar has refused as an item would be refused again. */
	if (!at_item(p) || (p->current.kind == T_NAME && !p->salvaging)) {
		do
			advance(p);
		while (!at_item(p) && !at_statement(p));
	}
	p->salvaging = !at_item(p);
	p->opening = p->salvaging ? T_SALVAGE : 0;
	p->repeat = true;
	p->parentheses = 0;
	if (!p->salvaging)
		p->braces.count = 0;
}

static void refuse_embedded(struct parser *p, const struct token *token)
{
	bool is_const = token->kind == T_OPERATOR && same_text(token->text, "@const");

	if ((is_const || token->kind == T_EMBEDDED) && token->from_user && !p->env->guru)
		parser_error(p, token->span,
			     "%s can crash the kernel, so it needs guru mode: add -g",
			     is_const ? "@const is embedded C, which" : "embedded C");
}

int grammar_lex(GRAMMAR_STYPE *value, struct span *span, struct parser *p)
{
	struct token *token = &p->current;
	int opening = p->opening;

	p->opening = 0;
	*span = token->span;
	if (opening)
		return opening;
	if (!p->repeat)
		advance(p);
	p->repeat = false;
	*span = token->span;
	if (p->salvaging && (at_item(p) || (!p->braces.count && token->kind != '}')))
		return T_END;
	refuse_embedded(p, token);
	switch (token->kind) {
	case T_PROBE:
		p->in_points = p->wants_part = true;
		break;
	case T_NUMBER:
	case T_PRETTY:
		value->T_NUMBER = token->number;
		break;
	case T_ASSIGN:
	case T_COMPARE:
	case T_SHIFT:
	case T_STEP:
		value->T_ASSIGN = token->op;
		break;
	case T_OPERATOR:
		if (!operator_kind(token->text))
			return T_BAD;
		value->T_NAME = token->text;
		break;
	default:
		value->T_NAME = token->text;
		break;
	}
	return token->kind;
}

struct script *syntax_parse(struct syntax_env *env, const struct source *source)
{
	struct parser p = {
		.env = env,
		.arena = env->arena,
		.script = arena_new(env->arena, struct script),
		.pp = preprocessor_open(env, source, false),
	};

	p.script->source = source;
	while ((grammar_parse(&p) || p.salvaging) && p.current.kind != T_END && !p.pp->stopped)
		recover(&p);
	if (p.tables && !p.errors)
		expand_tables(&p);
	bool failed = p.errors || p.pp->stopped;

	preprocessor_close(p.pp);
	return failed ? NULL : p.script;
}
