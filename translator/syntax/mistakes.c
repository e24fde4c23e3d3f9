/* Puts a syntax error into a user's words. */
#include "translator/syntax/grammar.h"
#include "translator/syntax/preprocess.h"

#include <string.h>

struct expected {
	const int *kinds;
	size_t count;
};

static bool allows(struct expected expected, int kind)
{
	for (size_t i = 0; i < expected.count; i++)
		if (expected.kinds[i] == kind)
			return true;
	return false;
}

static const char *name_kind(struct arena *arena, int kind)
{
	static const struct {
		int kind;
		const char *words;
	} names[] = {
		{ T_NAME, "a name" },	   { T_NUMBER, "a number" },
		{ T_STRING, "a string" },  { T_MEMBER, "the name of a member" },
		{ T_IN, "'in'" },	   { T_CATCH, "'catch'" },
		{ T_LONG_TYPE, "'long'" }, { T_STRING_TYPE, "'string'" },
		{ T_EMBEDDED, "'%{'" },	   { T_FUNCTION, "'function'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].kind == kind)
			return names[i].words;
	return kind > ' ' && kind < 0x7f ? arena_printf(arena, "'%c'", kind) : NULL;
}

/* Where any operator could go on, only the tokens that could end the expression are of interest. */
static const char *describe_expected(struct parser *p, struct expected expected)
{
	text_list names = { 0 };

	if (allows(expected, T_END))
		return p->salvaging ? "a statement or '}'" : "'probe', 'function' or 'global'";
	if (allows(expected, T_WHILE))
		return allows(expected, '}') ? "a statement or '}'" : "a statement";
	if (allows(expected, T_CONTEXT))
		return "an expression";
	if (allows(expected, T_COMPONENT))
		return p->previous.kind == '.' ? "the rest of the probe point" : "a probe point";
	if (allows(expected, T_EPILOGUE) ||
	    (p->in_points && !p->parentheses && allows(expected, '{')))
		return "',' or the handler's '{'";
	if (allows(expected, T_RUNTIME))
		return "the function's '{'";
	if (allows(expected, T_HISTOGRAM))
		return "the name of an array";
	for (size_t i = 0; i < expected.count; i++) {
		int kind = expected.kinds[i];
		const char *name = name_kind(p->arena, kind);

		if (allows(expected, T_OR) && (kind > 0x7f || !strchr(")];:,", kind)))
			continue;
		if (name && !(kind == '-' && allows(expected, T_NUMBER)))
			vec_push(p->arena, &names, name);
	}
	if (names.count < 2)
		return names.count ? names.items[0] : "something else";
	const char *last = names.items[--names.count];

	return arena_printf(p->arena, "%s or %s", text_list_join(p->arena, &names, ", "), last);
}

static const char *misspelt_item(struct parser *p)
{
	const char *words[] = { "probe", "function", "global", "private" };
	text_list list = { words, ARRAY_SIZE(words), ARRAY_SIZE(words) };
	const char *suggestion = did_you_mean(p->arena, p->current.text, &list);

	return *suggestion ? suggestion : "; statements belong inside a probe or a function";
}

/* The likely cause, as the end of a message. */
static const char *hint(struct parser *p, struct expected expected)
{
	int found = p->current.kind;
	int before = p->previous.kind;
	bool at_top = allows(expected, T_END) && !p->salvaging;

	if (at_top && found == ';')
		return "; outside a body, only a list of globals may end with ';'";
	if (at_top && found == '}')
		return "; it closes nothing";
	if (at_top && found == T_NAME)
		return misspelt_item(p);
	if (at_top && (before == T_NUMBER || before == T_STRING))
		return "; a global's first value must be a single number or string";
	if (found == T_ELSE && before == ';')
		return "; a ';' after a '}' or another ';' ends the 'if', so remove it";
	if (found == T_ELSE)
		return "; an 'if' with several statements needs braces round them";
	if (found == ',' &&
	    (allows(expected, T_WHILE) || (p->salvaging && allows(expected, T_END))))
		return "; there is no comma operator, so use ';'";
	if (found == T_CLOSE || found == T_OTHERWISE || found == T_THEN)
		return "; no conditional is open here";
	if (found == T_GLOBAL && p->braces.count)
		return "; globals are declared outside probes and functions";
	if ((found == T_LONG_TYPE || found == T_STRING_TYPE) && !at_top)
		return "; it cannot name a variable, and variables are not declared with a type";
	if (before == T_RETURN)
		return "; a 'return' with no value needs ';' after it";
	if (token_is_keyword(&p->current) && allows(expected, T_NAME) && !p->current.starts_line)
		return "; it cannot name a variable or a function";
	if (found == T_RELAXED || before == T_RELAXED)
		return "; write '@relaxed global NAME', outside probes and functions";
	if (found == T_RUNTIME)
		return "; it can only be the body of a standard tapset's function";
	return "";
}

static void report_unknown_operator(struct parser *p)
{
	text_list names = { 0 };

	list_operators(p->arena, &names);
	vec_each(entry, &p->pp->macros->entries)
		vec_push(p->arena, &names, entry.key);
	vec_each(entry, &p->env->library_macros.entries)
		vec_push(p->arena, &names, entry.key);
	const char *suggestion = did_you_mean(p->arena, p->current.text, &names);

	parser_error(p, p->current.span, "there is no operator or macro '%s'%s", p->current.text,
		     *suggestion ? suggestion : "; a macro must be defined before it is used");
}

void report_unexpected(struct parser *p, const int *kinds, size_t count)
{
	struct expected expected = { kinds, count };
	const struct token *found = &p->current;
	bool ends_body =
		found->kind == T_END ||
		(found->starts_line && (found->kind == T_PROBE || found->kind == T_FUNCTION));

	if (found->kind == T_BAD) {
		parser_error(p, found->span, "%s", found->text);
	} else if (found->kind == T_OPERATOR && !operator_kind(found->text)) {
		report_unknown_operator(p);
	} else if (p->salvaging && (ends_body || !p->braces.count)) {
		/* The error before this one may have hidden a brace. */
	} else if (ends_body && p->braces.count && allows(expected, '}')) {
		parser_error(p, found->span, "expected '}', but found %s",
			     token_describe(p->arena, found));
		if (!p->pp->stopped)
			diag(p->env->diag, DIAG_NOTE, p->braces.items[p->braces.count - 1],
			     "this '{' is still open");
	} else {
		parser_error(p, found->span, "expected %s, but found %s%s",
			     describe_expected(p, expected), token_describe(p->arena, found),
			     hint(p, expected));
	}
}

void report_too_deep(struct parser *p, struct span span)
{
	preprocessor_stop(
		p->pp, span,
		"this is nested more than %d deep, which is the limit; each operator of a "
		"chain and each 'else if' counts, so split it into several statements",
		SYNTAX_MOST_DEPTH);
}
