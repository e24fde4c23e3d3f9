/* Random scripts: printing the tree and parsing it again gives the same tree. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "testsuite/unit/parsing.h"
#include "testsuite/unit/seeded.h"

enum {
	SCRIPTS = 3000,
	DEPTH = 7
};

/* A grammar.  `<X` stands for one of the forms of rule X, and for its first when deep enough.
 * Each operand is in parentheses, so trees of every shape come out. */
static const char *const *const rules[128] = {
	['I'] = (const char *const[]){ "global <G", "private <G", "private global <G, <G;",
				       "probe <P <B", "probe <P, <P <B", "probe <P = <P <B",
				       "probe <P += <P <B", "probe <P, <P = <P <B, <B",
				       "function f<T() <B", "private function g<T(a<T, b<T):3 <B",
				       "function h(x) %{ c(); %}", "%{\n#include \"x.h\"\n%}",
				       "function r:long() @runtime(\"ngroups\")", NULL },
	['G'] = (const char *const[]){ "<V", "<V%", "<V[7]", "<V%[7]", "<V = <N", "<V = <Q", NULL },
	['T'] = (const char *const[]){ "", ":long", ":string", NULL },
	['P'] = (const char *const[]){ "<C", "<C?", "<C!", "<C if (<E)", "<C? if (<E)", NULL },
	['C'] = (const char *const[]){ "begin", "*", "a**in*", "function(<Q)", "s(<N)", "<C.<C",
				       "<C.return", "{<C,<C}", NULL },
	['B'] = (const char *const[]){ "{}", "{ <S }", "{ <S <S }", "{ <S <S <S }", NULL },
	['S'] = (const char *const[]){ ";",
				       "<E;",
				       "<E;",
				       "<B",
				       "if (<E) <S",
				       "if (<E) <B else <S",
				       "if (<E) <E; else <S",
				       "while (<E) <S",
				       "for (;;) <S",
				       "for (<E; <E; <E) <S",
				       "for (; <E; <E) <S",
				       "foreach (<F) <S",
				       "try <B catch <B",
				       "try <B catch (<V) <B",
				       "delete <V;",
				       "delete <V[<K, <K];",
				       "next;",
				       "break;",
				       "continue;",
				       NULL },
	['F'] = (const char *const[]){ "<V in <A", "<V- in <A limit <E", "[<V, <V+] in <A[<K, <K]",
				       "<V- = [<V] in <A", "<V = <V in <V[<K] @sum+ limit <E",
				       "<V in <A-", NULL },
	['K'] = (const char *const[]){ "*", "<E", "<E", NULL },
	['A'] = (const char *const[]){ "<V", "<V", "@hist_log(<E)", "@hist_linear(<E, <N, <N, <N)",
				       NULL },
	['E'] = (const char *const[]){ "<V",	       "<N",	       "<Q",
				       "<L",	       "(<E) <O (<E)", "(<E) <O (<E)",
				       "(<E) <O (<E)", "(<E) <O (<E)", "(<E) <O (<E)",
				       "<U(<E)",       "<U(<E)",       "(<E) ? (<E) : (<E)",
				       "(<E) =~ <Q",   "(<E) !~ <Q",   "(<E)++",
				       "(<E)--",       "(<E) in <A",   "[<K, <K] in <A",
				       "<A[<E, <E]",   "(<E)[<E]",     "(<E)->next",
				       "(<E)->m$$",    "(<E)$",	       NULL },
	['L'] = (const char *const[]){ "f()",
				       "f(<E, <E)",
				       "println()",
				       "sprint(<E)",
				       "printf(<Q, <E)",
				       "sprintf(<Q)",
				       "sprintdln(<Q, <E, <E)",
				       "print_char(<E)",
				       "$x",
				       "$$parms$",
				       "@count(<E)",
				       "@variance(<E, <N)",
				       "@quantile(<E, 99, 100)",
				       "@cast(<E, <Q)",
				       "@cast(<E, <Q, <Q)",
				       "@var(<Q, <Q)",
				       "@defined(<E)",
				       "@entry(<E)",
				       "@const(\"HZ\")",
				       "%{ 1 %%}",
				       "@probewrite(<V)",
				       "@kderef(4, <E)",
				       "@perf(<Q)",
				       NULL },
	['O'] = (const char *const[]){ "+",   "-",    "*",  "/",  "%",	"<<", ">>",  ">>>", "&",
				       "|",   "^",    ".",  "==", "!=", "<",  "<=",  ">",   ">=",
				       "&&",  "||",   "=",  "+=", "-=", "*=", "/=",  "%=",  "<<=",
				       ">>=", ">>>=", "&=", "|=", "^=", ".=", "<<<", NULL },
	['U'] = (const char *const[]){ "-", "+", "!", "~", "&", "++", "--", NULL },
	['V'] = (const char *const[]){ "a", "b$", "_c1", "printf", NULL },
	['N'] = (const char *const[]){ "0", "017", "-5", "0x8000000000000000",
				       "18446744073709551615", NULL },
	['Q'] = (const char *const[]){ "\"\"", "\"a\\\"\\\\\"", "\"\\n\\0331\\x7f\xe9\"",
				       "\"%%}\" /* */ \"*/\"", "@3", NULL },
};

static void generate(struct buffer *out, uint64_t *seed, char rule, unsigned depth)
{
	const char *const *forms = rules[(int)rule];
	unsigned count = 1;

	while (forms[count])
		count++;
	for (const char *c = forms[depth ? seeded_below(seed, count) : 0]; *c; c++) {
		if (c[0] == '<' && c[1] >= 'A' && c[1] <= 'Z')
			generate(out, seed, *++c, depth ? depth - 1 : 0);
		else
			buffer_add_char(out, *c);
	}
}

static void printing_keeps_the_tree(void **state)
{
	(void)state;
	for (uint64_t number = 0; number < SCRIPTS; number++) {
		AUTO_BUFFER struct buffer text = { 0 };
		uint64_t seed = number << 32;
		struct parsing t;

		for (int i = 0; i < 4; i++) {
			generate(&text, &seed, 'I', DEPTH);
			buffer_add_char(&text, '\n');
		}
		parsing_open(&t);
		struct script *script = parsing_parse(&t, text.data, text.length, SOURCE_STANDARD);

		if (!script || !survives_printing(&t, script))
			fail_msg("script %u:\n%s%s", (unsigned)number, t.messages, text.data);
		parsing_close(&t);
	}
}

static void different_trees_are_told_apart(void **state)
{
	static const char *const scripts[] = {
		"probe a { x = (1 + 2) * 3 }",	  "probe a { x = 1 + 2 * 3 }",
		"probe a? { x = 1 + 2 * 3 }",	  "probe a { foreach (k+ in x); }",
		"probe a { foreach (k in x+); }", "probe a { print(1) }",
		"probe a { sprint(1) }",
	};
	struct script *trees[ARRAY_SIZE(scripts)];
	struct parsing t;

	(void)state;
	parsing_open(&t);
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		trees[i] = parsing_parse(&t, scripts[i], strlen(scripts[i]), SOURCE_USER);
		for (size_t j = 0; j <= i; j++)
			assert_int_equal(same_script(trees[i], trees[j]), i == j);
	}
	parsing_close(&t);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(printing_keeps_the_tree),
		cmocka_unit_test(different_trees_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
