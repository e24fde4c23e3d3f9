/* Pass 1, where a case file cannot reach: encodings, limits, libraries and the tree's fields. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <uchar.h>

#include "testsuite/unit/parsing.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static struct parsing t;

static int set_up(void **state)
{
	(void)state;
	parsing_open(&t);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	parsing_close(&t);
	return 0;
}

static struct script *accept_bytes(const char *bytes, size_t length, enum source_origin origin)
{
	struct script *script = parsing_parse(&t, bytes, length, origin);

	if (!script)
		fail_msg("%s", t.messages);
	return script;
}

static struct script *accept_text(const char *text)
{
	return accept_bytes(text, strlen(text), SOURCE_USER);
}

/* There must be just the one error. */
static void refuse(const char *bytes, size_t length, const char *message)
{
	tear_down(NULL);
	set_up(NULL);
	assert_null(parsing_parse(&t, bytes, length, SOURCE_USER));
	if (!strstr(t.messages, message) || t.diag.errors != 1)
		fail_msg("expected only \"%s\" in:\n%s", message, t.messages);
}

static void encodings_give_the_same_tree(void **state)
{
	static const char16_t wide[] = u"\ufeffprobe a {\r\nx = \"\u00e9\U0001f600\" %{ c\r\n%} }";
	struct script *clean = accept_text("probe a {\nx = \"\u00e9\U0001f600\" %{ c\n%} }\n");
	char swapped[sizeof(wide)];

	(void)state;
	for (size_t i = 0; i < sizeof(wide); i++)
		swapped[i] = ((const char *)wide)[i ^ 1];
	for (size_t skip = 0; skip <= 2; skip += 2) {
		size_t length = sizeof(wide) - 2 - skip;

		assert_true(same_script(
			clean, accept_bytes((const char *)wide + skip, length, SOURCE_USER)));
		assert_true(same_script(clean, accept_bytes(swapped + skip, length, SOURCE_USER)));
	}
	assert_true(
		same_script(clean, accept_text("\xef\xbb\xbf# caf\xe9\r\nprobe\ta {\r\n"
					       "x = \"\u00e9\U0001f600\" %{ c\r\n%} } // \xff")));
	assert_string_equal(accept_text("global s = \"caf\xe9\"")->globals.items[0]->initial->text,
			    "caf\xe9");
}

static void odd_bytes_are_named(void **state)
{
	(void)state;
	refuse(BYTES("probe a {\xc2\xa0}"), "1:10: error: this is a no-break space");
	refuse(BYTES("probe a {\xa0}"), "1:10: error: this is a no-break space");
	refuse(BYTES("probe a { f(\x93x y\x94) }"), "1:13: error: this is a curly quote");
	refuse(BYTES("probe a { x = 1 \xe2\x80\x93 2 }"), "typographic dash");
	refuse(BYTES("probe\xe2\x80\x8b a {}"), "U+200B is an invisible character");
	refuse(BYTES("probe a { \x01 }"), "stray byte 0x01");
	refuse(BYTES("probe a { caf\xc3\xa9 = 1 }"), "stray character U+00E9");
	refuse(BYTES("probe a { \0 }"), "1:11: error: here is a NUL byte");
}

static bool holds(const char *condition)
{
	return accept_text(arena_printf(&t.arena, "%%( %s %%? global x %%)", condition))
		->globals.count;
}

static void conditions_see_the_kernel(void **state)
{
	(void)state;
	assert_true(holds("kernel_v == \"6.1.20\" && kernel_vr == \"6.1.*-amd64\""));
	assert_true(holds("kernel_v > \"6.1.9\" && kernel_v < \"6.12\""));
	assert_false(holds("kernel_vr == \"6.1.20\""));
	assert_true(holds("CONFIG_SMP == \"[ym]\" && CONFIG_NONE == \"\""));
	assert_true(holds("CONFIG_HZ > 99 && CONFIG_HZ < 1000 && CONFIG_NONE == 0"));
	assert_true(holds("CONFIG_HZ == \"250\" && CONFIG_HZ == CONFIG_HZ"));
	assert_false(holds("CONFIG_SMP == CONFIG_NONE"));
	assert_true(holds("guru_mode == 1 && systemtap_privilege != \"stapusr\""));
}

static void used_arguments_are_noted(void **state)
{
	(void)state;
	accept_bytes(BYTES("%( $# > 9 %? @1 %)"), SOURCE_STANDARD);
	accept_text("probe $2 { \"$1\" } # $1\n%( 0 == 1 %? @3 %)");
	assert_false(t.used[0]);
	assert_true(t.used[1] && t.used[2]);
	accept_bytes(BYTES("%( $# >= 1 %? global first = @1 %)"), SOURCE_STANDARD);
	assert_true(t.used[0]);
}

static void supply_library(void *data, const char *name)
{
	static const char text[] =
		"%( arch != \"\" %? @define each(a) %( foreach (_own_k in @a); %)"
		" @define c %( %{ 1 %} %) %)";

	++*(int *)data;
	assert_string_equal(name, "each");
	assert_true(syntax_read_macros(&t.env,
				       syntax_source(&t.env, "lib", BYTES(text), SOURCE_STANDARD)));
}

static void libraries_are_read_on_demand(void **state)
{
	int calls = 0;

	(void)state;
	t.env.find_macro = supply_library;
	t.env.find_macro_data = &calls;
	t.env.guru = false;
	struct script *script = accept_text("probe a { @count(s) @each(x) @each(y) @c }");
	struct stmt **body = script->probes.items[0]->body->body.items;
	const struct span *use = span_in_script(&body[1]->span);

	assert_int_equal(calls, 1);
	assert_string_not_equal(foreach_key(body[1], 0)->text, foreach_key(body[2], 0)->text);
	assert_string_equal(body[1]->span.source->name, "lib");
	assert_int_equal(span_position(*use).column, 21);
	assert_false(syntax_read_macros(
		&t.env, syntax_source(&t.env, "bad", BYTES("global x"), SOURCE_TAPSET)));
}

static void refuse_standard(const char *text, const char *message)
{
	assert_null(parsing_parse(&t, text, strlen(text), SOURCE_STANDARD));
	assert_non_null(strstr(t.messages, message));
}

static void runtime_bodies_are_read(void **state)
{
	static const char *const unlike_the_row[] = {
		"function f:long(n:long) @runtime(\"matched\")",
		"function f(n:long) @runtime(\"matched\")",
		"function f:string() @runtime(\"matched\")",
		"function f:string(n) @runtime(\"matched\")",
		"function f:string(n:string) @runtime(\"matched\")",
		"function f:string(n:long, m:long) @runtime(\"matched\")",
	};
	struct script *script = accept_bytes(
		BYTES("function f:string(n:long) @runtime(\"matched\")"), SOURCE_STANDARD);
	const struct runtime_operation *runtime = script->functions.items[0]->runtime;

	(void)state;
	assert_string_equal(runtime->symbol, "stp_matched");
	assert_int_equal(runtime->marks, MARK_FAILS | MARK_COPIES);
	assert_int_equal(runtime->parts.count, 1);
	assert_string_equal(runtime->parts.items[0], "regex");
	for (size_t i = 0; i < ARRAY_SIZE(unlike_the_row); i++)
		refuse_standard(unlike_the_row[i], "the operation 'matched' takes (long) and gives "
						   "string; declare f() with those types");
	refuse_standard("function f() @runtime(\"pdi\")", "the runtime has no operation 'pdi'");
	assert_null(parsing_parse(&t, BYTES("function f:long() @runtime(\"pid\")"), SOURCE_TAPSET));
}

/* head, `count` of open, middle, `count` of close, tail */
struct pattern {
	const char *head, *open, *middle, *close, *tail;
};

static void repeat(struct buffer *out, struct pattern pattern, unsigned count)
{
	buffer_clear(out);
	buffer_add_text(out, pattern.head);
	for (unsigned i = 0; i < count; i++)
		buffer_add_text(out, pattern.open);
	buffer_add_text(out, pattern.middle);
	for (unsigned i = 0; i < count; i++)
		buffer_add_text(out, pattern.close);
	buffer_add_text(out, pattern.tail);
}

static void limits_hold(void **state)
{
	static const struct {
		struct pattern pattern;
		unsigned accepted, refused;
		const char *message;
	} limits[] = {
		{ { "probe a {", "1+", "1", "", "}" }, 1990, 2010, "nested more than 2000" },
		{ { "probe a {", "1+", "1", "", "}" }, 1, 240000, "nested more than 2000" },
		{ { "probe a {", "(", "1", ")", "}" }, 1990, 100000, "nested more than 2000" },
		{ { "probe a ", "{", "", "}", "" }, 1990, 2010, "nested more than 2000" },
		{ { "probe a {", "if (1) ; else ", ";", "", "}" }, 1990, 2010, "nested more" },
		{ { "probe a {", "foreach (k in a) ", ";", "", "}" }, 1990, 2010, "nested more" },
		{ { "probe {a,b} if (", "x.", "x", "", ") {}" }, 1990, 200000, "nested more" },
		{ { "probe ", "{a,b}.", "c", "", "{}" }, 10, 64, "multiply out to more than" },
		{ { "", "%( 1 == 1 %? ", "", " %)", "" }, 250, 300, "conditionals are nested" },
		{ { "%( ", "%( ", "1", " == 1 %? 1 %)", " == 1 %? %)" }, 250, 300, "are nested" },
		{ { "@define d(x) %( @x;@x %) probe a {", "@d(", "1+1+1+1", ")", "}" },
		  12,
		  60,
		  "expand to more than 500000 tokens" },
		{ { "@define d(x) %( @x @x %)", "@d(", "", ")", "" },
		  12,
		  60,
		  "which is the limit" },
		{ { "probe a {", "x;", "", "", "}" }, 240000, 260000, "more than 500000 tokens" },
		{ { "/*", "12345678", "", "", "*/" }, 500000, 600000, "longer than 4 MiB" },
	};
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		repeat(&text, limits[i].pattern, limits[i].accepted);
		assert_true(survives_printing(&t, accept_text(text.data)));
		repeat(&text, limits[i].pattern, limits[i].refused);
		refuse(text.data, text.length, limits[i].message);
		assert_true(t.arena.total < 150 << 20);
	}
}

static void one_mistake_is_one_error(void **state)
{
	static const char *const scripts[] = {
		"probe a { if (x { y = 1 } else { y = 2 }\n z = 3 }\nprobe b {}",
		"probe a { for (i = 0, i < 3; i++) { f(i) } }",
		"probe a { printf(\"%d\" x,\n y)\n z++ }",
		"probe a { try { x = } catch (e) { y } }",
		"probe a = b { x = * }, { y }\nglobal z",
		"probe a.(1) { x = 1 }\nfunction f() { return 1 }",
		"probe a { function = 1; x = 2 }",
		"probe a { x = 1\nprobe b { y = 2 }",
		"probe a { x = \"open }\n}",
		"function f(a b) { return a }",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		refuse(scripts[i], strlen(scripts[i]), "error: ");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(encodings_give_the_same_tree),
		TEST(odd_bytes_are_named),
		TEST(conditions_see_the_kernel),
		TEST(used_arguments_are_noted),
		TEST(libraries_are_read_on_demand),
		TEST(runtime_bodies_are_read),
		TEST(limits_hold),
		TEST(one_mistake_is_one_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
