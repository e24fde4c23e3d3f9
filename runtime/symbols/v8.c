/* Node's frames, for a stack.  V8 keeps a frame pointer in all of its code.  Under it is the
 * function's context and then the function, or in a frame of V8's own a small even number.  The
 * collector moves objects meanwhile, so the type of each is checked. */
#include "cpu/frames.h"
#include "interpreters/text.h"
#include "symbols/interpreted.h"

#define MOST_PIECES 32	      /* of a string, one inside another */
#define MOST_LISTED_LOCALS 75 /* a scope with that many has their names in a table */
#define MOST_MARKER 128

/* What is the same in every version */
enum {
	FRAME_CONTEXT = 8,
	FRAME_FUNCTION = 16,
	FUNCTION_TYPES = 17,
	MAP_TYPE = 12,
	SCOPE_WORDS = 8,
	SCOPE_LOCAL_COUNT = 28,
	SCOPE_INFERRED_NAME = 16, /* after the name */
	TEXT_HASH = 8,
	TEXT_LENGTH = 12,
	TEXT_FIRST = 16,
	TEXT_SECOND = 24,
};

/* The type of a string */
enum {
	TEXT_PLAIN,
	TEXT_JOINED,
	TEXT_OUTSIDE,
	TEXT_SLICED,
	TEXT_MOVED = 5,
	TEXT_SHAPE = 7,
	TEXT_IS_NARROW = 8,
	TEXT_IS_UNCACHED = 16,
	NO_TEXT = 128,
};

/* A pointer to an object is odd. */
static u64 field(u64 object, u64 offset, u32 size)
{
	return object & 1 ? stp_peek_user(object - 1 + offset, size) : 0;
}

static u64 pointer(u64 object, u64 offset)
{
	return field(object, offset, sizeof(u64));
}

static noinline u32 type_of(u64 object)
{
	u64 map = pointer(object, 0);

	return map & 1 ? field(map, MAP_TYPE, sizeof(u16)) : NO_TEXT;
}

static noinline u32 length_of(u64 text)
{
	return type_of(text) < NO_TEXT ? field(text, TEXT_LENGTH, sizeof(u32)) : 0;
}

/* 0 if it cannot be read. */
static noinline u32 unit_at(u64 text, u64 index)
{
	for (u32 i = 0; i < MOST_PIECES; i++) {
		u32 type = type_of(text), shape = type & TEXT_SHAPE,
		    size = type & TEXT_IS_NARROW ? 1 : 2;
		u64 first = pointer(text, TEXT_FIRST), second = pointer(text, TEXT_SECOND);

		if (type >= NO_TEXT)
			break;
		if (shape == TEXT_PLAIN)
			return field(text, TEXT_FIRST + index * size, size);
		if (shape == TEXT_OUTSIDE)
			return type & TEXT_IS_UNCACHED ? 0
						       : stp_peek_user(second + index * size, size);
		text = first;
		if (shape == TEXT_SLICED) {
			index += second >> 32;
		} else if (shape == TEXT_JOINED && index >= length_of(first)) {
			index -= length_of(first);
			text = second;
		}
	}
	return 0;
}

static noinline void add_text(struct stp_sink *sink, u64 text)
{
	u64 end = sink->length + STP_FUNCTION_TEXT - sizeof(u32), count = length_of(text);

	for (u64 i = 0; i < count && sink->length < end; i++) {
		u32 code = unit_at(text, i);

		if (stp_starts_pair(code))
			code = stp_code_of_pair(code, unit_at(text, ++i));
		stp_sink_utf8(sink, code ?: '?');
	}
	sink_byte(sink, '\0');
}

/* Once a function has been compiled, its scope has its name, and one that V8 took from where the
 * function was assigned. */
static noinline u64 name_of(const struct stp_v8_layout *in, u64 shared)
{
	u64 scope = pointer(shared, in->name), count, at;

	if (type_of(scope) != in->scope_type)
		return scope;
	count = field(scope, SCOPE_LOCAL_COUNT, sizeof(u32));
	at = SCOPE_WORDS +
	     sizeof(u64) * (in->first_local + count + (count < MOST_LISTED_LOCALS ? count : 1));
	return pointer(scope, length_of(pointer(scope, at)) ? at : at + SCOPE_INFERRED_NAME);
}

static noinline u64 address_of(struct stp_context *c, u32 object, u64 shared)
{
	const struct stp_v8_layout *in = &stp_interpreter_of(object)->v8;
	u64 name = name_of(in, shared), script = pointer(shared, in->script);
	u64 file = type_of(script) == in->script_type ? pointer(script, in->file) : 0;
	const u64 parts[] = { name, pointer(name, TEXT_HASH), file, pointer(file, TEXT_HASH) };
	struct stp_known_line *known = stp_known_line(c, parts, ARRAY_SIZE(parts));
	struct stp_sink sink = stp_function_sink(c);

	if (known->address)
		return known->address;
	sink_text(&sink, length_of(name) ? "" : "(anonymous)");
	add_text(&sink, name);
	add_text(&sink, file);
	return known->address = stp_interpreted_address(object, &sink, 0);
}

enum stp_caller stp_v8_step(struct stp_context *c, u32 object, struct stp_bare_frame *bare,
			    struct stp_trace *trace)
{
	const struct stp_v8_layout *in = &stp_interpreter_of(object)->v8;
	u64 context = stp_peek_pointer(bare->fp - FRAME_CONTEXT);
	u64 function = stp_peek_pointer(bare->fp - FRAME_FUNCTION),
	    shared = pointer(function, in->shared);

	if (bare->fp < bare->sp + FRAME_CONTEXT)
		return STP_CALLER_FOREIGN;
	if (context & 1 && bare->fp >= bare->sp + FRAME_FUNCTION &&
	    type_of(function) - in->function_type < FUNCTION_TYPES &&
	    type_of(shared) == in->shared_type) {
		/* One of V8's own routines may be at work in the function's frame. */
		trace->count -=
			bare->after_call || trace->frames[trace->count - 1].kind != STP_FRAME_FILE;
		stp_add_interpreted(trace, address_of(c, object, shared));
	} else if (!bare->after_call || context & 1 || !context || context >= MOST_MARKER) {
		return STP_CALLER_FOREIGN;
	}
	arch_take_frame(bare);
	return STP_CALLER_FOUND;
}
