/* The loader's rendering of records, whole and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "loader/records/render.h"
#include "stp_format.h"
#include "stp_out.h"
#include "stp_protocol.h"
#include "testsuite/unit/seeded.h"

#define ROUNDS 3000
#define MOST_PIECES 6

/* One printf, as the loader gets it and as sprintf() would in the kernel. */
struct sample {
	struct buffer format, payload;
	union stp_value args[2 * MOST_PIECES];
	size_t count;
};

static void add_number(struct sample *sample, s64 number)
{
	sample->args[sample->count++].number = number;
	buffer_add(&sample->payload, &number, sizeof(number));
}

static void add_piece(struct sample *sample, uint64_t *seed)
{
	static const char *const plain[] = { " ", "\n", "%%", "some text" };
	static const char *const numeric[] = {
		"%d", "%i", "%ld", "%u", "%#x", "%-8d", "%p", "%4b"
	};
	static const char *const strings[] = { "", "a", "a string of some length" };
	static const s64 edges[] = { 0,
				     -1,
				     9,
				     10,
				     99999999,
				     100000000,
				     9999999999999999,
				     10000000000000000,
				     INT64_MAX,
				     INT64_MIN };
	const char *text = strings[seeded_below(seed, ARRAY_SIZE(strings))];
	const u32 bytes = 4;

	switch (seeded_below(seed, 6)) {
	case 0:
		buffer_add_text(&sample->format, plain[seeded_below(seed, ARRAY_SIZE(plain))]);
		break;
	case 1:
		buffer_add_text(&sample->format, numeric[seeded_below(seed, ARRAY_SIZE(numeric))]);
		add_number(sample, (s64)seeded_bits(seed) >> seeded_below(seed, 64));
		break;
	case 2:
		buffer_add_text(&sample->format, "%d");
		add_number(sample, edges[seeded_below(seed, ARRAY_SIZE(edges))]);
		break;
	case 3:
		buffer_add_text(&sample->format, "%.4M");
		sample->args[sample->count++].text = "\1\0\3\4";
		buffer_add(&sample->payload, &bytes, sizeof(bytes));
		buffer_add(&sample->payload, "\1\0\3\4", bytes);
		break;
	default:
		if (seeded_below(seed, 2)) {
			buffer_add_text(&sample->format, "%s");
		} else {
			buffer_add_text(&sample->format, "%*s");
			add_number(sample, seeded_below(seed, 900));
		}
		sample->args[sample->count++].text = text;
		buffer_add(&sample->payload, text, strlen(text) + 1);
	}
}

/* A time and the record, twice.  The second time is too late to be taken. */
static void check_span(const struct render_format *format, const struct buffer *payload,
		       const struct buffer *expected)
{
	AUTO_BUFFER struct buffer records = { 0 }, out = { 0 };
	struct stp_record time = { sizeof(time) + sizeof(u64), STP_RECORD_TIME };
	struct stp_record header = { sizeof(header) + payload->length, STP_RECORD_FORMAT };

	for (u64 when = 1; when <= 2; when++) {
		buffer_add(&records, &time, sizeof(time));
		buffer_add(&records, &when, sizeof(when));
		buffer_add(&records, &header, sizeof(header));
		buffer_add(&records, payload->data, payload->length);
		buffer_add(&records, "padding", -payload->length % 8);
	}
	struct record_span span = { records.data, records.data + records.length, .until = 1 };

	buffer_reserve(&out, 4096);
	render_span(&out, &format, 1, &span);
	assert_int_equal(span.taken, 1);
	assert_int_equal(span.time, 1);
	assert_ptr_equal(span.at, records.data + records.length / 2);
	assert_int_equal(out.length, expected->length);
	assert_memory_equal(out.data, expected->data, out.length);
}

static void check_sample(const struct sample *sample)
{
	AUTO_BUFFER struct buffer out = { 0 };
	char expected[MOST_PIECES * 1024];
	struct stp_sink sink = { .data = expected, .room = sizeof(expected) };
	struct arena arena = { 0 };
	const char *payload = buffer_text(&sample->payload);
	const struct render_format *format =
		render_prepare(&arena, buffer_text(&sample->format), "", false);

	assert_non_null(format);
	stp_format(&sink, buffer_text(&sample->format), sample->args);
	assert_true(render_printf(&out, format, payload, sample->payload.length));
	assert_int_equal(out.length, sink.length);
	assert_memory_equal(out.data, expected, out.length);
	if (render_is_bare(format))
		check_span(format, &sample->payload, &out);
	for (size_t size = 0; size < sample->payload.length; size++)
		assert_false(render_printf(&out, format, payload, size));
	arena_free(&arena);
}

static void records_print_as_sprintf_does_and_cut_ones_are_refused(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct sample sample = { 0 };

		for (unsigned left = 1 + seeded_below(&seed, MOST_PIECES); left; left--)
			add_piece(&sample, &seed);
		check_sample(&sample);
		buffer_free(&sample.format);
		buffer_free(&sample.payload);
	}
}

static void damaged_text_and_histograms_are_refused(void **state)
{
	AUTO_BUFFER struct buffer out = { 0 };
	struct {
		struct stp_shape shape;
		s64 counts[STP_MOST_BUCKETS];
	} histogram = { .shape = { STP_SHAPE_LOG, STP_MOST_BUCKETS }, .counts[64] = 1 };

	(void)state;
	assert_false(render_text(&out, "\5\0\0\0four", 8, false));
	assert_false(render_text(&out, "\0\0", 2, false));
	assert_false(render_histogram(&out, (char *)&histogram, sizeof(histogram) - 1));
	assert_int_equal(out.length, 0);
	assert_true(render_histogram(&out, (char *)&histogram, sizeof(histogram)));
	assert_non_null(memmem(out.data, out.length, "0 |@ ", 5));
	histogram.shape = (struct stp_shape){ .kind = STP_SHAPE_LINEAR };
	assert_true(render_histogram(&out, (char *)&histogram, sizeof(histogram)));
	histogram.shape.buckets = UINT32_MAX;
	assert_false(render_histogram(&out, (char *)&histogram, sizeof(histogram)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_print_as_sprintf_does_and_cut_ones_are_refused),
		cmocka_unit_test(damaged_text_and_histograms_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
