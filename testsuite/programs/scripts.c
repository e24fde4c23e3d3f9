/* scripts SEED [COUNT]: prints COUNT random, well-typed scripts as one, for the seeds from SEED on.
 *
 * What they print depends on nothing but the seed, so every back end must print the same.  Each has
 * globals of its own, a begin probe or one that the command `sync` hits, and an end probe that
 * prints all that is left.  An error is caught and printed, so it is compared too. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../unit/seeded.h"

#define PICK(...)                                                                                  \
	(((const char *[]){ __VA_ARGS__ })[below(sizeof((const char *[]){ __VA_ARGS__ }) /         \
						 sizeof(const char *))])

static uint64_t seed;
static unsigned long script;

/* Of the code that is being written */
static int depth, loops;
static bool is_in_function, is_walking;
static bool is_used[128]; /* by the last letter of a global's or a function's name */
static bool only_adds;	  /* so its globals can be kept for each CPU */

static unsigned below(unsigned bound)
{
	return seeded_below(&seed, bound);
}

static void number(void);
static void text(void);
static void statement(void);

/* Prints a form, in which these stand for random code:
 *
 *	N  a number	T  a string	K  a small number	W  a short string
 *	S  a statement	#  this script's seed	I  the counter of the innermost loop
 *
 * A backquote stands for a #. */
static void expand(const char *form)
{
	depth++;
	for (; *form; form++) {
		switch (*form) {
		case 'N':
			number();
			break;
		case 'T':
			text();
			break;
		case 'S':
			statement();
			break;
		case 'K':
			expand(PICK("0", "1", "2", "3", "(N & 7)", "(N % 3)"));
			break;
		case 'W':
			expand(PICK("\"a\"", "\"\"", "\"exactly8\"", "\"more than sixteen bytes\"",
				    "substr(T, 0, 2)", "T"));
			break;
		case 'I':
			printf("i%d", loops);
			break;
		case '#':
			printf("_%lu", script);
			is_used[(int)form[-1]] = true;
			break;
		default:
			putchar(*form == '`' ? '#' : *form);
		}
	}
	depth--;
}

static bool is_deep(void)
{
	return depth > 2 + (int)below(4);
}

/* What may fail is assigned, as the optimiser may drop an error along with a result that has no
 * use. */
static void number(void)
{
	if (is_deep())
		expand(PICK("x", "y", "x", "y", "0", "1", "(-1)", "2", "7", "(-13)", "64", "255",
			    "4096", "2147483647", "2147483648", "(-2147483649)", "0xffffffff",
			    "0x7fffffffffffffff", "0x8000000000000000", "0x123456789abcdef"));
	else if (!only_adds && !below(3))
		expand(PICK("g#", "g#", "a#[K]", "b#[W, K]", "w#[K]", "(K in a#)", "([W, K] in b#)",
			    "([*, K] in b#)", "@count(h#)", "@count(v#[W])", "(y ^= @sum(h#))",
			    "(y ^= @avg(h#))", "(y ^= @min(v#[W]))", "(y ^= @max(h#))",
			    "(y ^= @variance(h#))", "(y ^= @hist_log(h#)[64 + K])", "(g#++)",
			    "(g# ^= N)"));
	else if (!is_in_function && !only_adds && !below(6))
		expand(PICK("f#(N, T)", "deep#(K, N)"));
	else
		expand(PICK("(N + N)", "(N - N)", "(N * N)", "(y = N / N)", "(y = N % N)",
			    "(N / (N | 1))", "(N & N)", "(N | N)", "(N ^ N)", "(N << N)",
			    "(N >> N)", "(N >>> K)", "(N < N)", "(N <= N)", "(N == N)", "(N != N)",
			    "(N > N)", "(N >= N)", "(N && N)", "(N || N)", "(!N)", "(- N)",
			    "(N ? N : N)", "(x += N)", "(y--)", "(++x)", "strlen(T)", "(T < T)",
			    "(T == T)", "(T != T)", "isinstr(T, W)", "strpos(T, W)",
			    "strtol(T, 10)", "(y ^= stringat(T, K))", "(T =~ \"^[a-m]+.*[0-9]$\")",
			    "(T !~ \"(ab|e)+x?\")"));
}

static void text(void)
{
	if (is_deep())
		expand(PICK("s", "t", "s", "t", "\"\"", "\"a\"", "\"abe\"", "\"-42\"",
			    "\"seven b\"", "\"exactly8\"", "\"just sixteen, so\"",
			    "\"caf\\303\\251 7\""));
	else if (!only_adds && !below(4))
		expand(is_in_function ? PICK("z#", "c#[K]") : PICK("z#", "c#[K]", "name#(N, T)"));
	else
		expand(PICK("(T . T)", "(T . T)", "(N ? T : T)", "sprint(N)", "sprint(T, N)",
			    "sprintf(\"%d:%s\", N, T)", "sprintf(\"%`x|%5d|%-4s|\", N, N, T)",
			    "sprintf(\"%*u %.3s %o\", K, N, T, N)", "substr(T, K, K + 5)",
			    "str_replace(T, \"e\", W)", "text_str(T)", "(s = T)", "(t .= W)"));
}

static void loop(void)
{
	loops++;
	expand(PICK("for (I = 0; I < 3; I++) { S; S }", "{ I = K; while (I-- > 0) S }",
		    "for (I = 0; I < 9; I++) { if (N) continue; S; if (N) break }"));
	loops--;
}

/* Nothing may change an array while it is walked, so no function is called either. */
static void walk(void)
{
	bool was_in_function = is_in_function;

	is_walking = is_in_function = true;
	expand(PICK("foreach (k+ in a#) { x += k; S }",
		    "foreach (k in a#- limit K) println(k, \" \", N)",
		    "foreach (y = [u, k-] in b#) { println(u, k, y); if (N) break }",
		    "foreach ([u+, k] in b#[*, K]) { t = u; S }", "foreach (s = k- in c#) S",
		    "foreach (u in v# @sum- limit 2) println(u, @count(v#[u]))",
		    "foreach (k in w#) x = x * 3 + k"));
	is_walking = false;
	is_in_function = was_in_function;
}

static void change(void)
{
	if (only_adds)
		expand(PICK("g# += N", "g#++", "a#[K] += N", "a#[N]--", "b#[W, K]++",
			    "h# <<< N % 100000", "v#[W] <<< N % 1000"));
	else
		expand(PICK("g# = N", "z# = T", "z# .= W", "a#[K] = N", "a#[K] *= N", "a#[N]++",
			    "b#[W, K] = N", "b#[W, K] -= N", "c#[K] = T", "c#[K] .= W", "w#[N] = N",
			    "w#[K]++", "h# <<< N % 100000", "v#[W] <<< N % 1000", "delete a#[K]",
			    "delete b#[W, *]", "delete c#[K]", "delete v#[W]", "if (!K) delete a#",
			    "if (!K) delete h#"));
}

static void statement(void)
{
	unsigned kind = below(depth > 4 ? 6 : 10);

	if (kind < 3 && !is_walking)
		change();
	else if (kind < 6)
		expand(PICK("x = N", "y -= N", "x <<= K", "s = T", "t = T", "println(N)",
			    "println(T)", "printf(\"%d %s %x\\n\", N, T, N)",
			    "printf(\"%8d|%-6s|\\n\", N, W)"));
	else if (kind == 6 && loops < 2)
		loop();
	else if (kind == 7 && !is_walking && !only_adds)
		walk();
	else
		expand(PICK("if (N) { S }", "if (N) { S } else { S; S }",
			    "try { S; S } catch { S }",
			    "try { S; if (N) error(W); S } catch (t) { println(t) }"));
}

static void functions(void)
{
	is_in_function = true;
	if (is_used['f'])
		expand("function f#:long(x:long, s:string) { y = 3; t = \"f\"; S; println(x, y, s, "
		       "t); "
		       "return N }\n");
	if (is_used['e'])
		expand("function name#:string(y:long, t:string) { x = 0; s = \"\"; if (N) return "
		       "T; "
		       "return sprint(x, y, s, t) }\n");
	if (is_used['p'])
		expand("function deep#:long(n:long, x:long) { y = n; s = t = \"d\"; if (n > 0) "
		       "x += deep#(n - 1, N); return x + y + strlen(s . t) }\n");
	is_in_function = false;
}

static void globals(void)
{
	static const char *const forms[] = {
		"g# = 1\nprobe end { println(g#++) }",
		"z# = \"z\"\nprobe end { println(z# .= \".\") }",
		"a#\nprobe end { a#[9]++; foreach (x = k+ in a#) println(k, \"=\", x) }",
		"b#\nprobe end { b#[\"b\", 9]++; foreach (x = [u, k] in b#) println(u, k, \"=\", "
		"x) }",
		"c#\nprobe end { c#[9] = \"c\"; foreach (s = k in c#) println(k, \"=\", s) }",
		"w#%[4]\nprobe end { w#[9]++; foreach (x = k in w#) println(k, \"=\", x) }",
		"h#\nprobe end { h# <<< 9; println(@sum(h#)); print(@hist_log(h#)) }",
		"v#\nprobe end { v#[\"v\"] <<< 9; foreach (u+ in v#) println(u, @sum(v#[u])) }",
	};

	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		if (is_used[(int)*forms[i]]) {
			expand("global ");
			expand(forms[i]);
			expand("\n");
		}
	}
}

/* The statements run three times, so that the later turns find what the first has left. */
static void write_script(void)
{
	seed = script;
	memset(is_used, 0, sizeof(is_used));
	bool is_hot = below(3);

	only_adds = is_hot && !below(3);
	expand(is_hot ? "probe syscall.sync {\n\tif (pid() != target()) next\n"
		      : "probe begin {\n");
	expand("\tx = 5; y = -9; s = \"one\"; t = \"two 2\"\n\tfor (n = 0; n < 3; n++) {\n");
	expand("\t\ttry { S; S } catch (t) { println(t) }\n");
	expand("\t}\n\tprintln(\"script#: \", x, \" \", y, \" \", s, \" \", t)\n}\n");
	only_adds = false;
	functions();
	globals();
}

int main(int argc, char **argv)
{
	unsigned long first = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	unsigned long count = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;

	for (script = first; script < first + count; script++)
		write_script();
	return 0;
}
