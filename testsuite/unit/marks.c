/* Marked strings, against a model in which a letter's case tells its origin. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "stp_marks.h"
#include "stp_module.h"
#include "stp_string.h"
#include "testsuite/unit/seeded.h"

#define STRING_SIZE 75
#define ROUNDS 20000

const struct stp_module stp_module = { .limits.string_size = STRING_SIZE };
static unsigned cuts;

void stp_count_cut(void)
{
	cuts++;
}

struct slot {
	char text[STP_MARKED_SIZE(STRING_SIZE)] __attribute__((aligned(8)));
};

/* Capitals are traced. */
static void check(const char *text, const char *whole, unsigned cuts_before)
{
	struct stp_marks marks = stp_marks_of(text, STP_MARKED);
	int is_cut = strlen(whole) >= STRING_SIZE;

	assert_int_equal(cuts - cuts_before, is_cut);
	assert_int_equal(strlen(text), is_cut ? STRING_SIZE - 1 : strlen(whole));
	for (size_t i = 0; text[i]; i++) {
		assert_int_equal(text[i], whole[i]);
		assert_int_equal(stp_is_traced(marks, i), !!isupper((unsigned char)text[i]));
	}
}

static void marks_follow_their_bytes(void **state)
{
	struct slot slots[3] = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		unsigned at = seeded_below(&seed, 3), before = cuts;
		char *to = slots[at].text, *other = slots[(at + 1) % 3].text;
		int width = (int)seeded_below(&seed, 30), most = (int)seeded_below(&seed, 30);
		int origin = seeded_below(&seed, 2) ? STP_OWN : STP_TRACED;
		struct slot plain = { 0 };
		char whole[4 * STRING_SIZE];

		memset(plain.text, origin == STP_OWN ? 'a' : 'A', seeded_below(&seed, 12));
		switch (seeded_below(&seed, 5)) {
		case 0:
			snprintf(whole, sizeof(whole), "%s%s", to, plain.text);
			stp_marked_join(to, to, STP_MARKED, plain.text, origin);
			break;
		case 1:
			snprintf(whole, sizeof(whole), "%s%s", to, to);
			stp_marked_join(to, to, STP_MARKED, to, STP_MARKED);
			break;
		case 2:
			snprintf(whole, sizeof(whole), "%s%s", plain.text, other);
			stp_marked_join(to, plain.text, origin, other, STP_MARKED);
			break;
		case 3:
			snprintf(whole, sizeof(whole), "%s", plain.text);
			stp_marked_copy(to, plain.text, origin);
			break;
		default:
			snprintf(whole, sizeof(whole), "%*.*s|%-9s", width, most, other,
				 plain.text);
			stp_marked_format(to, "%*.*s|%-9s",
					  (union stp_value[]){ { width },
							       { most },
							       { .text = other },
							       { .text = plain.text } },
					  (char[]){ STP_MARKED, (char)origin });
		}
		check(to, whole, before);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(marks_follow_their_bytes) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
