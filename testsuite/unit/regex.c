/* The regular expression compiler and matcher, against the C library's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "stp_regex.h"
#include "testsuite/unit/seeded.h"
#include "translator/regex/regex.h"

/* The matcher gets exactly the memory that it claims, so that cmocka's guards see any overrun. */
static bool search(const char *pattern, const char *text, u32 *bounds)
{
	struct regex_program program = { 0 };
	struct arena arena = { 0 };
	const char *error = regex_compile(&arena, pattern, &program);
	u32 *work;
	int found;

	if (error)
		fail_msg("/%s/: %s", pattern, error);
	work = test_malloc(stp_regex_work_words(program.words.items) * sizeof(u32));
	found = stp_regex_search(program.words.items, text, work, bounds);
	assert_int_equal(found, stp_regex_search(program.words.items, text, work, NULL));
	test_free(work);
	arena_free(&arena);
	return found;
}

static void add_random_pattern(struct buffer *pattern, uint64_t *seed, int depth)
{
	static const char *const atoms[] = { "a",    "b",     "c",   "a",	    ".",   "[ab]",
					     "[^a]", "[b-c]", "\\.", "[[:alpha:]]", "[].]" };
	static const char *const repeats[] = {
		"", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}"
	};

	/* glibc mistakes anchors inside repeated groups. */
	if (!depth && !seeded_below(seed, 5))
		buffer_add_char(pattern, '^');
	for (unsigned count = 1 + seeded_below(seed, 3); count; count--) {
		if (depth < 2 && !seeded_below(seed, 3)) {
			buffer_add_char(pattern, '(');
			add_random_pattern(pattern, seed, depth + 1);
			buffer_add_char(pattern, ')');
		} else {
			buffer_add_text(pattern, atoms[seeded_below(seed, ARRAY_SIZE(atoms))]);
		}
		buffer_add_text(pattern, repeats[seeded_below(seed, ARRAY_SIZE(repeats))]);
	}
	if (!depth && !seeded_below(seed, 5))
		buffer_add_char(pattern, '$');
	if (!seeded_below(seed, 4)) {
		buffer_add_char(pattern, '|');
		add_random_pattern(pattern, seed, depth);
	}
}

static void compare_on_random_text(const char *pattern, const regex_t *theirs, uint64_t *seed)
{
	u32 bounds[2 * STP_REGEX_MOST_GROUPS];
	char text[12] = "";
	regmatch_t match;
	bool found;

	for (unsigned length = seeded_below(seed, sizeof(text)); length; length--)
		text[length - 1] = "aabbc.]"[seeded_below(seed, 7)];
	found = !regexec(theirs, text, 1, &match, 0);
	if (search(pattern, text, bounds) != found ||
	    (found && (bounds[0] != (u32)match.rm_so || bounds[1] != (u32)match.rm_eo)))
		fail_msg("/%s/ on \"%s\" differs from regexec()", pattern, text);
}

static void agrees_with_regexec(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 2000; i++) {
		AUTO_BUFFER struct buffer pattern = { 0 };
		regex_t theirs;

		add_random_pattern(&pattern, &seed, 0);
		if (pattern.length > 80)
			continue;
		assert_int_equal(regcomp(&theirs, pattern.data, REG_EXTENDED), 0);
		for (int j = 0; j < 10; j++)
			compare_on_random_text(pattern.data, &theirs, &seed);
		regfree(&theirs);
	}
}

static void finds_groups(void **state)
{
	static const struct {
		const char *pattern, *text, *groups[4];
	} cases[] = {
		{ "(a|ab)(c|bcd)?", "abcd", { "abcd", "a", "bcd" } },
		{ "(a*)(a*)y", "xaay", { "aay", "aa", "" } },
		{ "((a)|(b))*", "ab", { "ab", "b", "a", "b" } },
		{ "(?:x(y))+(z)", "xyxyz", { "xyxyz", "y", "z" } },
		{ "^(.*)/([^/]*)$", "/usr/bin/ls", { "/usr/bin/ls", "/usr/bin", "ls" } },
		{ "[a\\-z]+", "ba-", { "a-" } },
		{ "a)\\d", "a)d", { "a)d" } },
		{ "(^a|b)+", "aba", { "ab", "b" } },
		{ "\xe9+", "caf\xe9", { "\xe9" } },
		{ "", "ab", { "" } },
	};
	u32 bounds[2 * STP_REGEX_MOST_GROUPS];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(search(cases[i].pattern, cases[i].text, bounds));
		for (size_t g = 0; g < 4 && cases[i].groups[g]; g++) {
			AUTO_FREE char *group = strndup(cases[i].text + bounds[2 * g],
							bounds[2 * g + 1] - bounds[2 * g]);

			assert_string_equal(group, cases[i].groups[g]);
		}
	}
	assert_true(search("(a)|(b)", "b", bounds));
	assert_int_equal(bounds[2], STP_REGEX_UNSET);
}

/* Backtracking would not finish this. */
static void does_not_backtrack(void **state)
{
	u32 bounds[2 * STP_REGEX_MOST_GROUPS];
	char text[512] = "";

	(void)state;
	memset(text, 'a', sizeof(text) - 1);
	assert_false(search("((a*)*|(a|aa)+)*b", text, bounds));
}

static void assert_refused(const char *pattern, const char *reason)
{
	struct regex_program program = { 0 };
	struct arena arena = { 0 };
	const char *error = regex_compile(&arena, pattern, &program);

	if (!error || !strstr(error, reason))
		fail_msg("/%.40s/ gave: %s", pattern, error ? error : "no error");
	arena_free(&arena);
}

static void explains_errors(void **state)
{
	char many[2000] = "";

	(void)state;
	assert_refused("ab(c", "at character 3, '(' has no ')'");
	assert_refused("a[b", "at character 2, '[' has no ']'");
	assert_refused("a|*", "at character 3, '*' has nothing to repeat");
	assert_refused("^*", "follows an anchor");
	assert_refused("a{,2}", "a number is missing");
	assert_refused("a{2", "'{' has no '}'");
	assert_refused("a{3,2}", "run backwards");
	assert_refused("a{99999999999}", "above 1024");
	assert_refused("[z-a]", "'z-a' runs backwards");
	assert_refused("[[:word:]]", "the class is unknown");
	assert_refused("a\\", "a backslash ends");
	assert_refused("(a{1000}){1000}", "too large");
	assert_refused("(?:){1000}{1000}{1000}{1000}", "too large");
	memset(many, '(', sizeof(many) - 1);
	assert_refused(many, "more than 63 groups");
	memset(many, '*', sizeof(many) - 1);
	many[0] = 'a';
	assert_refused(many, "nested too deeply");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_regexec),
		cmocka_unit_test(finds_groups),
		cmocka_unit_test(does_not_backtrack),
		cmocka_unit_test(explains_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
