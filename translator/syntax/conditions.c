/* The condition of a `%( ... %?`: comparisons, joined by && and ||. */
#include "common/target/cpu.h"
#include "translator/syntax/grammar.h"
#include "translator/syntax/preprocess.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum comparison {
	BY_NUMBER,
	BY_TEXT,
	BY_VERSION, /* or by pattern, for == and != with a wildcard */
	BY_PATTERN,
	BY_OPTION, /* by number against a number, and else by pattern */
};

struct operand {
	enum comparison comparison;
	const char *text; /* NULL for a number */
	int64_t number;
	struct span span;
};

static bool read_name(struct preprocessor *pp, const char *name, struct operand *operand)
{
	struct syntax_env *env = pp->env;
	const char *release = env->kernel->release;
	const struct {
		const char *name;
		enum comparison comparison;
		const char *text;
	} facts[] = {
		{ "kernel_v", BY_VERSION,
		  arena_strndup(env->arena, release, strcspn(release, "-")) },
		{ "kernel_vr", BY_VERSION, release },
		{ "systemtap_v", BY_VERSION, env->compatible },
		{ "systemtap_privilege", BY_PATTERN, "stapdev" },
		{ "runtime", BY_PATTERN, env->is_for_bpf ? "bpf" : "kernel" },
		{ "arch", BY_PATTERN,
		  same_text(name, "arch") ? kernel_cpu(env->kernel)->name : NULL },
		{ "guru_mode", BY_NUMBER, NULL },
	};
	text_list names = { 0 };

	if (starts_with(name, "CONFIG_")) {
		operand->comparison = BY_OPTION;
		operand->text = kernel_config(env->kernel, name);
		if (!env->kernel->config.entries.count && operand->span.source &&
		    operand->span.source->origin == SOURCE_USER)
			diag(env->diag, DIAG_WARNING, operand->span,
			     "%s counts as unset, since the configuration of kernel %s was not "
			     "found; put it in /boot/config-%s",
			     name, release, release);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		if (same_text(name, facts[i].name)) {
			operand->comparison = facts[i].comparison;
			operand->text = facts[i].text;
			operand->number = env->guru;
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		vec_push(env->arena, &names, facts[i].name);
	return preprocessor_stop(pp, operand->span,
				 "a conditional cannot test '%s', only numbers, strings, CONFIG_*, "
				 "%s%s",
				 name, text_list_join(env->arena, &names, ", "),
				 did_you_mean(env->arena, name, &names));
}

static bool read_operand(struct preprocessor *pp, struct operand *operand)
{
	struct token token;

	preprocessor_next(pp, &token);
	option_fix(pp, &token);
	*operand = (struct operand){ .span = token.span };
	switch (token.kind) {
	case '-':
		preprocessor_next(pp, &token);
		operand->number = (int64_t)(0 - (uint64_t)token.number);
		return token.kind == T_NUMBER || preprocessor_expected(pp, "a number", &token);
	case T_NUMBER:
		operand->number = token.number;
		return true;
	case T_STRING:
		operand->comparison = BY_TEXT;
		operand->text = token.text;
		return true;
	case T_NAME:
		return read_name(pp, token.text, operand);
	case '(':
		return preprocessor_stop(pp, token.span,
					 "a conditional cannot use parentheses; && binds tighter "
					 "than ||, and conditionals can nest");
	default:
		return preprocessor_expected(
			pp, "a number, a string or a name such as kernel_v to compare", &token);
	}
}

static bool satisfies(enum op op, int order)
{
	if (order < 0)
		return op == OP_LESS || op == OP_LESS_EQUAL || op == OP_NOT_EQUAL;
	if (order > 0)
		return op == OP_GREATER || op == OP_GREATER_EQUAL || op == OP_NOT_EQUAL;
	return op == OP_EQUAL || op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
}

/* An option counts as a number where it is compared with one; an unset option is then 0. */
static void convert_option(struct operand *option, const struct operand *other)
{
	int64_t unused;

	if (option->comparison != BY_OPTION || !option->text)
		return;
	if (other->text && (other->comparison != BY_OPTION || !parse_integer(other->text, &unused)))
		return;
	if (!*option->text)
		option->number = 0;
	else if (!parse_integer(option->text, &option->number))
		return;
	option->text = NULL;
}

static bool compare(struct preprocessor *pp, struct operand left, const struct token *sign,
		    struct operand right)
{
	bool tests_equality = sign->op == OP_EQUAL || sign->op == OP_NOT_EQUAL;

	convert_option(&left, &right);
	convert_option(&right, &left);
	if (!left.text != !right.text)
		return preprocessor_stop(pp, right.span, "expected %s here, to compare with %s",
					 left.text ? "a string in double quotes" : "a number",
					 left.text ? "the text on the left"
						   : "the one on the left");
	if (!left.text)
		return satisfies(sign->op,
				 (left.number > right.number) - (left.number < right.number));
	if (left.comparison == BY_TEXT)
		return satisfies(sign->op, strcmp(left.text, right.text));
	if (left.comparison == BY_VERSION && !(tests_equality && strpbrk(right.text, "*?[")))
		return satisfies(sign->op, strverscmp(left.text, right.text));
	if (!tests_equality)
		return preprocessor_stop(pp, sign->span,
					 "this is matched against a pattern, so use '==' or '!='");
	return satisfies(sign->op, fnmatch(right.text, left.text, FNM_NOESCAPE) != 0);
}

static bool comparison_holds(struct preprocessor *pp)
{
	struct operand left;
	struct operand right;
	struct token sign;

	if (!read_operand(pp, &left))
		return false;
	preprocessor_next(pp, &sign);
	if (sign.kind != T_COMPARE || sign.op == OP_MATCH || sign.op == OP_NOT_MATCH)
		return preprocessor_expected(pp, "'==', '!=', '<', '<=', '>' or '>='", &sign);
	return read_operand(pp, &right) && compare(pp, left, &sign, right);
}

bool condition_holds(struct preprocessor *pp)
{
	bool earlier_alternative = false;
	bool this_alternative = true;

	for (;;) {
		struct token token;

		this_alternative &= comparison_holds(pp);
		preprocessor_next(pp, &token);
		if (token.kind == T_THEN)
			return earlier_alternative || this_alternative;
		if (token.kind == T_OR) {
			earlier_alternative |= this_alternative;
			this_alternative = true;
		} else if (token.kind != T_AND) {
			return preprocessor_expected(pp, "'%?', '&&' or '||'", &token);
		}
	}
}
