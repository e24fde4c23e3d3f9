/* CPython's frames, for a stack.  A thread may be stopped anywhere, so nothing read is trusted: a
 * frame whose code is no code object ends the walk. */
#include "interpreters/python.h"
#include "symbols/interpreted.h"

#define MOST_THREADS 4096
#define MOST_LINE_BYTES 32768
#define THREAD_BLOCK 4096 /* pthread_self() is this near to the thread pointer */

/* Offsets and values that are the same in every version that has them */
enum {
	NEXT_THREAD = 8,
	TEXT_HASH = 24,
	TEXT_STATE = 32,
	FRAME_FLAGS = 68,  /* is_entry in 3.11, and then the owner in the third byte */
	OWNED_BY_C = 3,	   /* from 3.12, such a frame is on the native stack and runs nothing */
	C_FRAME_FRAME = 8, /* in 3.11, as is the next */
	C_FRAME_PREVIOUS = 16,
};

static const struct stp_python_layout *layout_of(const struct stp_interpreted_walk *walk)
{
	return &stp_interpreter_of(walk->object)->python;
}

static void start_thread(struct stp_interpreted_walk *walk, const struct stp_python_layout *in,
			 u64 thread)
{
	walk->frame = stp_peek_pointer(thread + in->frame);
	if (in->version == 11) {
		walk->c_frame = walk->frame;
		walk->frame = stp_peek_pointer(walk->c_frame + C_FRAME_FRAME);
	} else if (in->version == 12) {
		walk->frame = stp_peek_pointer(walk->frame);
	}
}

void stp_python_start(struct stp_context *c, struct stp_interpreted_walk *walk,
		      const struct stp_frame *native)
{
	u64 self = stp_thread_pointer(c);
	const struct stp_python_layout *in;
	u32 left = MOST_THREADS;

	walk->object = native->object;
	walk->base = native->address - native->offset;
	walk->frame = walk->c_frame = 0;
	in = layout_of(walk);
	for (u64 state = stp_peek_pointer(walk->base + in->runtime + in->interpreters);
	     state && left;
	     state = stp_peek_pointer(state + in->next_interpreter), left -= !!left) {
		for (u64 thread = stp_peek_pointer(state + in->threads); thread && left;
		     thread = stp_peek_pointer(thread + NEXT_THREAD), left--) {
			if (self - stp_peek_pointer(thread + in->thread_id) < THREAD_BLOCK)
				start_thread(walk, in, thread);
			if (walk->frame)
				return;
		}
	}
}

/* Adds a str and a NUL, and returns 0 if it is none. */
static noinline int add_text(struct stp_sink *sink, const struct stp_python_layout *in, u64 text)
{
	u64 state = stp_peek_user(text + TEXT_STATE, 1), count = stp_peek_pointer(text + PY_SIZE),
	    size = state >> 2 & 7;
	u64 start = text + (state >> 6 & 1 ? in->ascii : in->wide);
	u64 end = sink->length + STP_FUNCTION_TEXT - sizeof(u32);

	if (!(state >> 5 & 1) || !size || size > sizeof(u32))
		return 0;
	for (u64 i = 0; i < count && sink->length < end; i++)
		stp_sink_utf8(sink, stp_peek_user(start + i * size, size) ?: '?');
	sink_byte(sink, '\0');
	return 1;
}

/* A bytes object, read a word at a time. */
struct reader {
	u64 start, count, at, word;
};

static u8 next_byte(struct reader *r)
{
	r->word = r->at % sizeof(u64) ? r->word >> 8 : stp_peek_pointer(r->start + r->at);
	r->at++;
	return r->word;
}

/* Before 3.11 a table is of pairs: a distance in bytes, and a change of line. */
static u32 line_from_pairs(struct reader *r, u32 line, s64 position, bool changes_first)
{
	while (r->at < r->count) {
		position -= next_byte(r);
		s8 change = (s8)next_byte(r);

		if (position < 0 && !changes_first)
			return line;
		line += changes_first && change == -128 ? 0 : change;
		if (position < 0)
			return change == -128 ? 0 : line;
	}
	return r->count < MOST_LINE_BYTES ? line : 0;
}

static s32 next_change(struct reader *r)
{
	u32 value = 0, byte = 64;

	for (u32 shift = 0; byte & 64 && shift < 30; shift += 6) {
		byte = next_byte(r);
		value |= (byte & 63) << shift;
	}
	return value & 1 ? -(s32)(value >> 1) : (s32)(value >> 1);
}

/* From 3.11, only the first byte of an entry has its top bit set, above a form and a length. */
static u32 line_from_entries(struct reader *r, u32 line, s64 position)
{
	enum {
		SAME_LINE = 10,
		NO_COLUMNS = 13,
		NO_LINE = 15
	};

	while (r->at < r->count) {
		u8 first = next_byte(r), form = first >> 3 & 15;

		if (!(first >> 7))
			continue;
		if (form > SAME_LINE && form < NO_LINE)
			line += form < NO_COLUMNS ? form - SAME_LINE : next_change(r);
		position -= 2 * ((first & 7) + 1);
		if (position < 0)
			return form == NO_LINE ? 0 : line;
	}
	return 0;
}

/* `position` is in bytes, and negative in a function that has yet to start. */
static noinline u32 line_at(const struct stp_python_layout *in, u64 code, s64 position)
{
	u64 table = stp_peek_pointer(code + in->lines);
	struct reader r = { table + PY_BYTES,
			    min_t(u64, stp_peek_pointer(table + PY_SIZE), MOST_LINE_BYTES) };
	u32 first = stp_peek_user(code + in->first_line, sizeof(u32));

	if (position < 0)
		return first;
	return in->version < 11 ? line_from_pairs(&r, first, position, in->version == 10)
				: line_from_entries(&r, first, position);
}

/* A member of a structure whose start has been copied.  Each read of the process is dear. */
STP_INLINE u64 copied(const u64 *copy, u32 offset)
{
	return copy[offset / sizeof(u64) % STP_COPIED_WORDS] >> offset % sizeof(u64) * 8;
}

static bool copy_frame(struct stp_interpreted_walk *walk, const struct stp_python_layout *in)
{
	return stp_try_read(walk->frame_copy, (s64)walk->frame,
			    max_t(u32, in->position, FRAME_FLAGS) + sizeof(u32), STP_USER_QUIETLY);
}

static s64 position_of(const struct stp_python_layout *in, const u64 *frame, u64 code)
{
	if (in->version >= 11)
		return (s64)(copied(frame, in->position) - code - in->bytecode);
	return (s32)copied(frame, in->position) * (in->version == 10 ? 2LL : 1LL);
}

/* 0 if the frame is not sound.  A code's memory may be used again for another, so the key has what
 * tells them apart. */
static noinline u64 address_of(struct stp_context *c, struct stp_interpreted_walk *walk,
			       const struct stp_python_layout *in)
{
	u64 code = copied(walk->frame_copy, in->code), *copy = walk->code_copy;

	if (!stp_try_read(copy, (s64)code, in->name + sizeof(u64), STP_USER_QUIETLY) ||
	    copied(copy, PY_TYPE) != walk->base + in->code_type)
		return 0;
	u64 name = copied(copy, in->name), file = copied(copy, in->file);
	s64 position = position_of(in, walk->frame_copy, code);
	const u64 parts[] = { code, name, file,
			      (u64)position << 32 | (u32)copied(copy, in->first_line),
			      stp_peek_pointer(name + TEXT_HASH) };
	struct stp_known_line *known = stp_known_line(c, parts, ARRAY_SIZE(parts));

	if (known->address)
		return known->address;
	struct stp_sink sink = stp_function_sink(c);

	if (add_text(&sink, in, name) && add_text(&sink, in, file))
		known->address =
			stp_interpreted_address(walk->object, &sink, line_at(in, code, position));
	return known->address;
}

static bool is_owned_by_c(const struct stp_python_layout *in, u32 flags)
{
	return in->version >= 12 && (u8)(flags >> 16) == OWNED_BY_C;
}

/* Whether the next frames are that native one's.  From 3.11 it has something of theirs on its part
 * of the stack.  That is surer than its address, as a stripped evaluator has parts with no name. */
static bool runs_next(struct stp_interpreted_walk *walk, const struct stp_python_layout *in,
		      u32 depth, const struct stp_frame *native, u64 end)
{
	for (u64 frame = walk->frame; in->version >= 12 && !walk->c_frame && frame && depth--;
	     frame = stp_peek_pointer(frame + in->previous))
		if (is_owned_by_c(in, stp_peek_user(frame + FRAME_FLAGS, sizeof(u32))))
			walk->c_frame = frame;
	if (native->kind != STP_FRAME_FILE || native->object != walk->object)
		return false;
	return walk->c_frame ? walk->c_frame < end
			     : native->offset - in->evaluator <= in->evaluator_size;
}

/* Moves on, and returns whether the same native frame runs the next one too. */
static bool step(struct stp_interpreted_walk *walk, const struct stp_python_layout *in)
{
	u32 flags = copied(walk->frame_copy, FRAME_FLAGS);
	bool is_last = in->version == 11 ? (u8)flags : in->version < 11 || is_owned_by_c(in, flags);

	walk->frame = copied(walk->frame_copy, in->previous);
	if (is_last)
		walk->c_frame =
			in->version == 11 ? stp_peek_pointer(walk->c_frame + C_FRAME_PREVIOUS) : 0;
	return !is_last;
}

int stp_python_add(struct stp_context *c, struct stp_interpreted_walk *walk,
		   struct stp_trace *trace, const struct stp_frame *native, u64 end)
{
	u32 depth = stp_trace_depth(trace);
	const struct stp_python_layout *in = layout_of(walk);
	bool goes_on = !native || runs_next(walk, in, depth, native, end);

	for (u32 turn = 0; goes_on && walk->frame && turn <= 2 * depth; turn++) {
		bool is_sound = copy_frame(walk, in);

		if (is_sound && !is_owned_by_c(in, copied(walk->frame_copy, FRAME_FLAGS))) {
			if (trace->count >= depth)
				return 0;
			is_sound = stp_add_interpreted(trace, address_of(c, walk, in));
		}
		if (!is_sound) {
			walk->frame = 0;
			break;
		}
		goes_on = step(walk, in) || !native;
	}
	return 1;
}
