/* The part "stacks", and stacks as strings. */
#include "compat/basics.h"
#include "symbols/objects.h"

struct stp_scratch stp_stack_rooms;

struct stp_trace *stp_trace_parse(struct stp_context *c, const char *text, u8 kind)
{
	struct stp_trace *trace = stp_trace_reset(&stp_stack_room(c)->given);

	while (*text) {
		const char *word = text;
		u64 address = stp_read_hex(&text);

		if (text != word)
			stp_trace_add(trace, address, kind, trace->count ? STP_FRAME_GIVEN : 0);
		else if (*text == STP_CUT_MARK[0])
			trace->cut = STP_CUT_EARLIER;
		while (*text && (u8)*text++ > ' ')
			;
	}
	return trace;
}

/* Ends a string with the mark, in place of all from `whole` on. */
static const char *finish_cut(struct stp_sink *sink, u64 whole, const char *after)
{
	if (sink->length > whole)
		stp_count_cut();
	sink->length = whole;
	sink_text(sink, STP_CUT_MARK);
	sink_text(sink, after);
	return sink_finish(sink);
}

/* Moves *whole to the end of the string if the mark would still fit there. */
static void note_whole(const struct stp_sink *sink, u64 *whole)
{
	if (sink->length + sizeof(STP_CUT_MARK) <= sink->room)
		*whole = sink->length;
}

/* The eight digits of a number, in the order of a little-endian word's bytes. */
STP_INLINE u64 hex_digits(u32 value)
{
	const u64 ones = 0x0101010101010101ULL;
	u64 spread = value >> 16 | (u64)(u16)value << 32;

	spread = (spread >> 8 | spread << 16) & 0x00ff00ff00ff00ffULL;
	spread = (spread >> 4 | spread << 8) & 15 * ones;
	return spread + '0' * ones + ((spread + 6 * ones) >> 4 & ones) * ('a' - '0' - 10);
}

#define ADDRESS_ROOM (sizeof("0x0123456789abcdef ") - 1)

STP_INLINE void put_digits(char *at, u64 high, u64 low)
{
	__builtin_memcpy(at, "0x", 2);
	__builtin_memcpy(at + 2, &high, sizeof(high));
	__builtin_memcpy(at + 10, &low, sizeof(low));
}

/* Writes an address and a space, and returns their length.  It may use all of ADDRESS_ROOM.  Stacks
 * are often keys, and a digit at a time would cost more than the unwinding. */
static noinline u32 put_address(char *at, u64 address)
{
	u32 zeros = __builtin_clzll(address | 1) / 4;
	u64 first = address << 4 * zeros;

	put_digits(at, hex_digits(first >> 32), hex_digits((u32)first));
	at[ADDRESS_ROOM - 1 - zeros] = ' ';
	return ADDRESS_ROOM - zeros;
}

/* The kernel's addresses have all their digits, and mostly share their upper half.  Returns how
 * many it has written, each in ADDRESS_ROOM. */
static u32 put_kernel_addresses(char *at, const struct stp_frame *frames, u64 count)
{
	u64 upper = count ? frames->address >> 32 : 0, high = hex_digits(upper);
	u32 done = 0;

	for (; upper >> 28 && done < count && frames[done].address >> 32 == upper; done++) {
		put_digits(at, high, hex_digits((u32)frames[done].address));
		at += ADDRESS_ROOM;
		at[-1] = ' ';
	}
	return done;
}

const char *stp_trace_hex(char *out, const struct stp_trace *trace, s64 most, int padded)
{
	struct stp_sink sink = result_sink(out);
	int is_enough = most >= 0 && most < trace->count;
	u32 count = is_enough ? most + 1 : trace->count;
	u64 sure = sink.room / ADDRESS_ROOM; /* of which all but the last leave room for the mark */
	u32 i = put_kernel_addresses(out, trace->frames, min_t(u64, count, sure - !!sure));
	u64 whole = sink.length = i * ADDRESS_ROOM;

	for (; i < count && sink.length <= sink.room; i++) {
		u64 address = trace->frames[i].address;
		char last[ADDRESS_ROOM];

		if (sink.length + ADDRESS_ROOM <= sink.room)
			sink.length += put_address(sink.data + sink.length, address);
		else
			sink_bytes(&sink, last, put_address(last, address));
		note_whole(&sink, &whole);
	}
	if (sink.length > sink.room || (trace->cut && !is_enough))
		return finish_cut(&sink, whole, "");
	sink.length -= count && !padded;
	return sink_finish(&sink);
}

const char *stp_trace_lines(struct stp_context *c, char *out, const struct stp_trace *trace,
			    stp_describer *describe, s64 style, int origin)
{
	struct stp_sink sink = result_sink(out);
	struct stp_description description;
	u64 whole = 0;

	for (u32 i = 0; i < trace->count && sink.length <= sink.room; i++) {
		u64 start = sink.length;

		describe(c, &trace->frames[i], &description);
		stp_sink_description(&sink, &description, style);
		if (origin == STP_MARKED)
			result_mark(&sink, start, STP_TRACED);
		sink_byte(&sink, '\n');
		if (origin == STP_MARKED)
			result_mark(&sink, sink.length - 1, STP_OWN);
		note_whole(&sink, &whole);
	}
	if (sink.length > sink.room || trace->cut)
		finish_cut(&sink, whole, "\n");
	else
		whole = sink.length;
	if (origin != STP_MARKED)
		return sink_finish(&sink);
	result_mark(&sink, whole, STP_OWN);
	return stp_marked_finish(&sink);
}

s64 stp_trace_level(struct stp_context *c, const struct stp_trace *trace, s64 level,
		    const char *function)
{
	u32 count = 0;

	for (u32 i = 0; i < trace->count; i++)
		if (trace->frames[i].kind != STP_FRAME_INTERPRETED && count++ == level)
			return trace->frames[i].address;
	if (level < 0)
		stp_fail(c, "%s(%lld): a level cannot be negative", function, level);
	else if (trace->cut == STP_CUT_DEPTH)
		stp_fail_at_limit(
			c,
			"%s(%lld) is past the limit of %u levels; raise it with -DMAXBACKTRACE=N",
			function, level, count);
	else
		stp_fail(c, "%s(%lld): the stack %s after %u levels", function, level,
			 trace->cut ? "is cut" : "ends", count);
	return 0;
}

const char *stp_hex_result(char *out, u64 value)
{
	struct stp_sink sink = result_sink(out);

	stp_sink_hex(&sink, "", value);
	return result_finish(&sink);
}

const char *stp_name_result(struct stp_context *c, char *out, struct stp_frame frame,
			    stp_describer *describe)
{
	struct stp_description it;

	describe(c, &frame, &it);
	return it.name ? result_text(out, it.name) : stp_hex_result(out, frame.address);
}

const char *stp_data_result(struct stp_context *c, char *out, struct stp_frame frame,
			    stp_describer *describe)
{
	struct stp_sink sink = result_sink(out);
	struct stp_description it;

	describe(c, &frame, &it);
	stp_sink_description(&sink, &it, STP_STYLE_DATA);
	return result_finish(&sink);
}

const char *stp_object_result(struct stp_context *c, char *out, struct stp_frame frame,
			      stp_describer *describe, const char *function, const char *nowhere)
{
	struct stp_description it;

	describe(c, &frame, &it);
	if (!it.object)
		stp_fail(c, "%s: 0x%llx is in %s", function, frame.address, nowhere);
	return result_text(out, it.object ?: "");
}

const char *stp_place_result(char *out, const char *file, u32 line, s64 parts)
{
	struct stp_sink sink = result_sink(out);

	if (parts & 1)
		sink_text(&sink, file);
	if (parts == 3)
		sink_byte(&sink, ':');
	if (parts & 2)
		stp_sink_number(&sink, line, 10);
	return result_finish(&sink);
}

const char *stp_line_result(char *out, const struct stp_table *lines, u64 offset, u64 address,
			    s64 parts)
{
	const struct stp_text_row *row = lines ? stp_table_row(lines, offset) : STP_NULL;

	if (!row || !row->number || row->text >= lines->extra_size)
		return stp_hex_result(out, address);
	return stp_place_result(out, stp_table_extra(lines) + row->text, row->number, parts);
}

static int open_stacks(const struct stp_site *sites, u32 count)
{
	u32 depth = stp_module.limits.backtrace;

	/* A string that a script has put together may hold more than a stack does. */
	u32 given =
		depth +
		(stp_module.limits.string_size < 4096 ? stp_module.limits.string_size : 4096) / 8;

	if (stp_scratch_open(&stp_stack_rooms,
			     sizeof(struct stp_stack_room) +
				     (2 * depth + given) * sizeof(struct stp_frame),
			     "room for stacks"))
		return -ENOMEM;
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		struct stp_stack_room *room = stp_stack_rooms.of_cpu[cpu];
		struct stp_frame *frames;

		if (!room)
			continue;
		frames = (struct stp_frame *)(room + 1);
		room->kernel = (struct stp_trace){ .frames = frames, .room = depth };
		room->user = (struct stp_trace){ .frames = frames + depth, .room = depth };
		room->given = (struct stp_trace){ .frames = frames + 2 * depth, .room = given };
	}
	return 0;
}

static void close_stacks(void)
{
	stp_scratch_close(&stp_stack_rooms);
}

STP_PART(stacks) = {
	.name = "stacks",
	.open = open_stacks,
	.close = close_stacks,
};

/* These do nothing but tell the loader which tables the script needs. */
#define NEED(what)                                                                                 \
	extern const struct stp_part stp_##what##_part;                                            \
	const struct stp_part stp_##what##_part = { .name = #what }

NEED(unwind);
NEED(interpreters);
NEED(names);
NEED(probed_names);
NEED(lines);
NEED(layouts);
NEED(kernel_lines);
