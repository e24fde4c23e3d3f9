/* Prints a histogram as a table of bars. */
#include "sink.h"

#define BAR_WIDTH 50
#define MARGIN 2 /* empty rows shown on each side of one that has data */
#define LOG_ZERO (STP_MOST_BUCKETS / 2)
#define LABEL_SIZE 24

static s64 make_label(char *label, const struct stp_shape *shape, s32 row)
{
	struct stp_sink sink = { .room = LABEL_SIZE - 1 };
	const char *format = "%d";
	u64 value;

	if (shape->kind == STP_SHAPE_LOG) {
		value = row > LOG_ZERO	 ? 1ULL << (row - LOG_ZERO - 1)
			: row < LOG_ZERO ? -(1ULL << (LOG_ZERO - row - 1))
					 : 0;
	} else {
		if (row == 0) {
			format = "<%d";
			row++;
		} else if (row == (s32)shape->buckets - 1) {
			format = ">%d";
			row--;
		}
		value = (u64)shape->low + (u64)(row - 1) * (u64)shape->step;
	}
	sink.data = label;
	stp_format(&sink, format, &(union stp_value){ .number = (s64)value });
	sink_finish(&sink);
	return (s64)sink.length;
}

static int is_near_data(const struct stp_shape *shape, const s64 *counts, s32 row)
{
	for (s32 i = row - MARGIN; i <= row + MARGIN; i++)
		if (i >= 0 && i < (s32)shape->buckets && counts[i])
			return 1;
	return 0;
}

/* Narrows [first, last] to the rows that are worth showing; it is empty if there is no data. */
static void find_rows(const struct stp_shape *shape, const s64 *counts, s32 *first, s32 *last)
{
	s32 lowest = 0, highest = (s32)shape->buckets - 1;

	if (shape->kind == STP_SHAPE_LOG) {
		while (lowest < LOG_ZERO && !counts[lowest])
			lowest++;
		if (lowest < LOG_ZERO)
			lowest = 0;
	} else if (shape->buckets) {
		lowest += !counts[lowest];
		highest -= !counts[highest];
	}
	while (lowest <= highest && !is_near_data(shape, counts, lowest))
		lowest++;
	while (lowest <= highest && !is_near_data(shape, counts, highest))
		highest--;
	*first = lowest;
	*last = highest;
}

void stp_format_histogram(struct stp_sink *sink, const struct stp_shape *shape, const s64 *counts)
{
	s64 width = sizeof("value") - 1, largest = 1, digits = 0, scale;
	char label[LABEL_SIZE];
	s32 first, last;

	find_rows(shape, counts, &first, &last);
	for (s32 row = first; row <= last; row++) {
		s64 length = make_label(label, shape, row);

		if (length > width)
			width = length;
		if (counts[row] > largest)
			largest = counts[row];
	}
	scale = (largest - 1) / BAR_WIDTH + 1;
	for (; largest; largest /= 10)
		digits++;

	stp_format(sink, "%*s |", (union stp_value[]){ { width }, { .text = "value" } });
	sink_repeat(sink, '-', BAR_WIDTH);
	sink_text(sink, " count\n");
	for (s32 row = first; row <= last; row++) {
		s64 bar = counts[row] > 0 ? counts[row] / scale : 0;

		if (is_near_data(shape, counts, row)) {
			sink_repeat(sink, ' ', width - make_label(label, shape, row));
			sink_text(sink, label);
			sink_text(sink, " |");
			sink_repeat(sink, '@', bar);
			stp_format(sink, "%*d\n",
				   (union stp_value[]){ { BAR_WIDTH + 1 + digits - bar },
							{ counts[row] } });
		} else if (is_near_data(shape, counts, row - 1)) {
			sink_repeat(sink, ' ', width + 1);
			sink_text(sink, "~\n");
		}
	}
	sink_byte(sink, '\n');
}
