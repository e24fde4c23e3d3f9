/* The formatter and the histogram printer.  Where they differ from C, they follow SystemTap. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

#include "common/base/base.h"
#include "stp_format.h"
#include "testsuite/unit/seeded.h"

#define TEXT(string)                                                                               \
	{                                                                                          \
		.text = (string)                                                                   \
	}

/* The expected literal may hold NULs. */
#define assert_formats(expected, format, ...)                                                      \
	check(expected, sizeof(expected) - 1, format, (union stp_value[]){ __VA_ARGS__ })

static void check(const char *expected, size_t length, const char *format,
		  const union stp_value *args)
{
	char out[256];
	struct stp_sink sink = { .data = out, .room = sizeof(out) };

	stp_format(&sink, format, args);
	if (sink.length != length || memcmp(out, expected, length) != 0)
		fail_msg("%s gave \"%.*s\", not \"%s\"", format, (int)sink.length, out, expected);
}

static void agrees_with_c_where_systemtap_does(void **state)
{
	static const char *const flags[] = { "", "-", "+", " ", "0" };
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		s64 value = (s64)seeded_bits(&seed) >> seeded_below(&seed, 64);
		const char *flag = flags[seeded_below(&seed, ARRAY_SIZE(flags))];
		char format[32], expected[64], *at = stpcpy(stpcpy(format, "<%"), flag);

		if (seeded_below(&seed, 2))
			at += sprintf(at, "%u", 1 + seeded_below(&seed, 30));
		if (*flag != '0' && seeded_below(&seed, 2))
			at += sprintf(at, ".%u", 1 + seeded_below(&seed, 30));
		sprintf(at, "%s%c>", i % 2 ? "l" : "", "diuoxX"[seeded_below(&seed, 6)]);
		{
			AUTO_FREE char *in_c =
				xasprintf("%.*sll%s", (int)(at - format), format, at + i % 2);

			snprintf(expected, sizeof(expected), in_c, value);
		}
		check(expected, strlen(expected), format, &(union stp_value){ value });
	}
}

static void numbers(void **state)
{
	(void)state;
	assert_formats("-9223372036854775808", "%d", { INT64_MIN });
	assert_formats("0x0 00 0x0 0", "%#x %#o %p %.0d", { 0 }, { 0 }, { 0 }, { 0 });
	assert_formats("    0x2a|42   |0x00002a", "%#08x|%-05d|%08p", { 42 }, { 42 }, { 42 });
	assert_formats("-0000042|   00052", "%08.4d|%#8.4o", { -42 }, { 42 });
	assert_formats("7|    7|100%", "%*d|%*d|100%%", { -5 }, { 7 }, { 5 }, { 7 });
}

static void text_and_bytes(void **state)
{
	(void)state;
	assert_formats("    abcd|ab  |", "%8.4s|%-4s|%.*s", TEXT("abcdef"), TEXT("ab"), { -1 },
		       TEXT("x"));
	assert_formats("  ab\0", "%04s", TEXT("ab"));
	assert_formats("A \\000 \\t \\' \" \\\\ \\377", "%c %#c %#c %#c %#c %#c %#c", { 321 },
		       { 0 }, { 9 }, { '\'' }, { '"' }, { '\\' }, { -1 });
	assert_formats("\1\0\0\0\0\0\0\0|\2|\0\0\3\0", "%b|%1b|%4.2b", { 1 }, { 0x102 }, { 3 });
	assert_formats("   a|a\0b|  61ff", "%4m|%.3m|%6.2M", TEXT("ab"), TEXT("a\0b"),
		       TEXT("a\377"));
}

static void cuts_to_fit_and_counts_the_rest(void **state)
{
	const union stp_value args[] = { TEXT("abc"), { 12345 }, { 6 } };
	char out[8] = "-------";
	struct stp_sink sink = { .data = out, .room = 5 };

	(void)state;
	stp_format(&sink, "%s%d%9d", args);
	assert_int_equal(sink.length, 17);
	assert_string_equal(out, "abc12--");
	assert_string_equal(stp_format_string(out, 5, "%s%d%9d", args), "abc1");
}

static void explains_bad_conversions(void **state)
{
	static const char *const cases[][2] = {
		{ "%lld", "64 bits" },	    { "%zu", "64 bits" },   { "%.2f", "floating point" },
		{ "%0-5d", "only one of" }, { "%", "ends inside" }, { "%y", "unknown conversion" },
	};
	struct stp_piece piece;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_non_null(stp_format_next(cases[i][0], &piece));
		assert_non_null(piece.error);
		assert_non_null(strstr(piece.error, cases[i][1]));
	}
	assert_string_equal(stp_format_next("%-*.3ldx", &piece), "x");
	assert_true(piece.conversion == 'd' && piece.flag == '-' && piece.precision == 3 &&
		    piece.width == STP_FORMAT_ARGUMENT);
	assert_null(stp_format_next("", &piece));
}

static void assert_histogram(const struct stp_shape *shape, const s64 *counts, const char *expected)
{
	char out[2048] = "";
	struct stp_sink sink = { .data = out, .room = sizeof(out) - 1 };

	stp_format_histogram(&sink, shape, counts);
	assert_string_equal(out, expected);
}

static void histograms(void **state)
{
	(void)state;
	assert_histogram(&(struct stp_shape){ .kind = STP_SHAPE_LOG, .buckets = 128 },
			 (s64[128]){ [65] = 120, [71] = 7 },
			 "value |-------------------------------------------------- count\n"
			 "    0 |                                                     0\n"
			 "    1 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@           120\n"
			 "    2 |                                                     0\n"
			 "    4 |                                                     0\n"
			 "      ~\n"
			 "   16 |                                                     0\n"
			 "   32 |                                                     0\n"
			 "   64 |@@                                                   7\n"
			 "  128 |                                                     0\n"
			 "  256 |                                                     0\n\n");
	assert_histogram(&(struct stp_shape){ STP_SHAPE_LINEAR, 13, 0, 1000000, 100000 },
			 (s64[13]){ [12] = 1 },
			 "   value |-------------------------------------------------- count\n"
			 "  900000 |                                                   0\n"
			 " 1000000 |                                                   0\n"
			 ">1000000 |@                                                  1\n\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_c_where_systemtap_does),
		cmocka_unit_test(numbers),
		cmocka_unit_test(text_and_bytes),
		cmocka_unit_test(cuts_to_fit_and_counts_the_rest),
		cmocka_unit_test(explains_bad_conversions),
		cmocka_unit_test(histograms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
