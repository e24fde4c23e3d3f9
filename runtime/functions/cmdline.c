/* The arguments and the environment of the current process, read from its own memory. */
#include "compat/basics.h"
#include "data/result.h"
#include "stp_operations.h"

#define CHUNK 64		/* read at once; aligned, so it never crosses a page */
#define MOST_BYTES (256 * 1024) /* looked at in one call, with interrupts off */

struct reader {
	u64 start, at, end;
	char chunk[CHUNK];
};

static void open_reader(struct reader *reader, int of_environment)
{
	stp_find_arguments(of_environment, &reader->start, &reader->end);
	reader->at = reader->start;
}

/* Returns -1 at the end, or where the memory is not resident. */
static int next_byte(struct stp_context *c, struct reader *reader)
{
	unsigned long offset = reader->at % CHUNK;

	if (reader->at >= reader->end)
		return -1;
	if (reader->at - reader->start >= MOST_BYTES) {
		stp_fail_at_limit(
			c, "only the first %d KB of a command line or environment can be searched",
			MOST_BYTES / 1024);
		return -1;
	}
	if ((!offset || reader->at == reader->start) &&
	    !stp_try_read(reader->chunk, reader->at - offset, CHUNK, 1))
		return -1;
	reader->at++;
	return (u8)reader->chunk[offset];
}

STP_OPERATION(const char *, stp_cmdline_args, struct stp_context *c, char *out, s64 first, s64 last,
	      const char *delimiter, const char *origins)
{
	struct stp_marks marks = stp_marks_of(delimiter, origins[3]);
	bool is_marked = origins[0] == STP_MARKED;
	struct stp_sink sink = result_sink(out);
	struct reader reader;
	bool starts = true;
	s64 index = 0;
	int byte;

	open_reader(&reader, 0);
	while (sink.length <= sink.room && (byte = next_byte(c, &reader)) >= 0) {
		u64 start = sink.length, middle;

		if (starts && index > first)
			sink_text(&sink, delimiter);
		middle = sink.length;
		starts = !byte;
		if (byte && index >= first)
			sink_byte(&sink, byte);
		if (is_marked) {
			stp_mark(&sink, start, middle - start, marks, 0);
			result_mark(&sink, middle, STP_TRACED);
		}
		if (!byte && index++ == last)
			break;
	}
	return is_marked ? stp_marked_finish(&sink) : result_finish(&sink);
}

STP_OPERATION(const char *, stp_env_var, struct stp_context *c, char *out, const char *name)
{
	struct stp_sink sink = result_sink(out);
	const char *wanted = name; /* what must come next; NULL in another variable */
	struct reader reader;
	int byte;

	if (!*name)
		return "";
	open_reader(&reader, 1);
	while ((byte = next_byte(c, &reader)) >= 0) {
		if (wanted && !*wanted && byte == '=') {
			while (sink.length <= sink.room && (byte = next_byte(c, &reader)) > 0)
				sink_byte(&sink, byte);
			break;
		}
		if (!byte)
			wanted = name;
		else if (wanted)
			wanted = (u8)*wanted == byte ? wanted + 1 : NULL;
	}
	return result_finish(&sink);
}
