/* Runtime functions that calculate, against the processor and the C library. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/base.h"
#include "runtime/functions/float.h"
#include "stp_module.h"
#include "stp_string.h"
#include "testsuite/unit/seeded.h"

#define STRING_SIZE 512

const struct stp_module stp_module = { .limits.string_size = STRING_SIZE };
const char *stp_ctime(struct stp_context *c, char *out, s64 seconds);

void stp_fail(struct stp_context *c, const char *format, ...)
{
	c->failed = 1;
}

void stp_fail_at_limit(struct stp_context *c, const char *format, ...)
{
	c->failed = STP_AT_LIMIT;
}

void stp_count_cut(void)
{
	fail();
}

union number {
	s64 bits;
	double real;
};

/* Often near 1, or at an edge, and often with few digits, so that ties and cancelling occur. */
static union number random_number(uint64_t *seed)
{
	static const u64 exponents[] = { 0, 1, 2, 0x7fe, 0x7ff };
	u64 bits = seeded_bits(seed) & ~FLOAT_INFINITY;
	unsigned kind = seeded_below(seed, 4);

	if (seeded_below(seed, 2))
		bits &= ~0ULL << seeded_below(seed, 54);
	if (kind == 0)
		bits |= exponents[seeded_below(seed, ARRAY_SIZE(exponents))] << 52;
	else if (kind == 1)
		bits |= (u64)seeded_below(seed, 0x7ff) << 52;
	else
		bits |= (u64)(1020 + seeded_below(seed, kind == 2 ? 6 : 70)) << 52;
	return (union number){ .bits = (s64)bits };
}

static void assert_same(const char *what, union number a, union number b, s64 got, double wanted)
{
	union number ours = { .bits = got }, theirs = { .real = wanted };

	if (ours.bits != theirs.bits && !(isnan(ours.real) && isnan(wanted)))
		fail_msg("%s of %a, %a gave %a, not %a", what, a.real, b.real, ours.real, wanted);
}

static void arithmetic(void **state)
{
	uint64_t seed = 1;

	for (int i = 0; i < 200000; i++) {
		union number a = random_number(&seed), b = random_number(&seed);
		float narrow;

		assert_same("sum", a, b, stp_fp_add(NULL, a.bits, b.bits), a.real + b.real);
		assert_same("product", a, b, stp_fp_mul(NULL, a.bits, b.bits), a.real * b.real);
		assert_same("quotient", a, b, stp_fp_div(NULL, a.bits, b.bits), a.real / b.real);
		assert_same("root", a, b, stp_fp_sqrt(NULL, a.bits), sqrt(a.real));
		assert_same("remainder", a, b, stp_fp_rem(NULL, a.bits, b.bits),
			    (double)remainderl(a.real, b.real));
		assert_same("conversion", a, b, stp_long_to_fp(NULL, a.bits >> i % 64),
			    (double)(a.bits >> i % 64));
		memcpy(&narrow, &(u32){ (u64)a.bits >> 32 }, sizeof(narrow));
		assert_same("widening", a, b, stp_fp32_to_fp64(NULL, a.bits >> 32), narrow);
		if (fabs(a.real) < 9e18) {
			const double rounded[] = { rint(a.real), trunc(a.real), floor(a.real),
						   ceil(a.real), round(a.real) };

			assert_int_equal(stp_fp_to_long(NULL, a.bits, i % 5), (s64)rounded[i % 5]);
		}
	}
}

static void decimal_text(void **state)
{
	char out[STRING_SIZE], text[STRING_SIZE];
	struct stp_context c = { 0 };
	uint64_t seed = 2;

	for (int i = 0; i < 20000; i++) {
		union number a = random_number(&seed);
		int places = 1 + i % 25;

		if (!isfinite(a.real))
			continue;
		snprintf(text, sizeof(text), "%.*e", places, a.real);
		assert_same(text, a, a, stp_string_to_fp(&c, text), strtod(text, NULL));
		/* C rounds exact halves to even. */
		if (fmod(ldexp(fabs(a.real), places), 1) == 0.5)
			continue;
		snprintf(text, sizeof(text), "%.*f", places, a.real);
		assert_string_equal(stp_fp_to_string(&c, out, a.bits, places), text);
	}
	assert_string_equal(stp_fp_to_string(&c, out, stp_string_to_fp(&c, "-0.125"), 2), "-0.13");
	assert_string_equal(stp_fp_to_string(&c, out, stp_string_to_fp(&c, "-9.999"), 2), "-10.00");
	assert_false(c.failed);
	stp_string_to_fp(&c, "1e");
	assert_true(c.failed);
}

static void dates(void **state)
{
	char out[STRING_SIZE], text[64];
	struct stp_context c = { 0 };

	for (time_t seconds = INT32_MIN; seconds <= INT32_MAX; seconds += 65537) {
		strftime(text, sizeof(text), "%a %b %e %T %Y", gmtime(&seconds));
		assert_string_equal(stp_ctime(&c, out, seconds), text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic),
		cmocka_unit_test(decimal_text),
		cmocka_unit_test(dates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
