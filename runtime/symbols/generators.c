/* Finds the interpreter that made a process's anonymous code.  A stack may hold none of its frames
 * before that code, so this asks the dynamic linker's list of libraries. */
#include "stp_string.h"
#include "symbols/interpreted.h"

#define MOST_ENTRIES 1024

/* From the ELF standard, and <link.h> */
enum {
	AUX_HEADERS = 3,
	AUX_HEADER_COUNT = 5,
	HEADER_SIZE = 56,
	HEADER_ADDRESS = 16,
	HEADER_OF_DYNAMIC = 2,
	HEADER_OF_HEADERS = 6,
	DYNAMIC_DEBUG = 21,
	DEBUG_FIRST = 8,
	LINK_NAME = 8,
	LINK_DYNAMIC = 16,
	LINK_NEXT = 24,
};

static u64 aux_value(u64 kind)
{
	for (u32 i = 0; i < STP_AUX_WORDS; i += 2)
		if (stp_aux_word(i) == kind)
			return stp_aux_word(i + 1);
	return 0;
}

static noinline u64 first_link(u64 headers)
{
	u64 count = min_t(u64, aux_value(AUX_HEADER_COUNT), MOST_ENTRIES), bias = 0, dynamic = 0;

	for (u64 at = headers; at < headers + count * HEADER_SIZE; at += HEADER_SIZE) {
		u32 kind = stp_peek_user(at, sizeof(kind));

		if (kind == HEADER_OF_HEADERS)
			bias = headers - stp_peek_pointer(at + HEADER_ADDRESS);
		if (kind == HEADER_OF_DYNAMIC)
			dynamic = bias + stp_peek_pointer(at + HEADER_ADDRESS);
	}
	for (u32 i = 0; i < MOST_ENTRIES && stp_peek_pointer(dynamic);
	     i++, dynamic += 2 * sizeof(u64))
		if (stp_peek_pointer(dynamic) == DYNAMIC_DEBUG)
			return stp_peek_pointer(stp_peek_pointer(dynamic + sizeof(u64)) +
						DEBUG_FIRST);
	return 0;
}

static bool starts_as(const char *text, const char *start)
{
	while (*start && *text == *start)
		text++, start++;
	return !*start;
}

/* To look into any other library would load its tables for nothing. */
static noinline bool may_generate(struct stp_context *c, u64 path)
{
	struct stp_sink room = stp_function_sink(c);
	s64 length = stp_try_read_string(room.data, (s64)room.room, (s64)path, 1);

	while (length > 0 && room.data[length - 1] != '/')
		length--;
	return length >= 0 && (starts_as(room.data + length, "libjvm.") ||
			       starts_as(room.data + length, "libnode."));
}

/* Returns false if it is too early to tell what the file at the address is. */
static noinline bool consider(struct stp_context *c, struct stp_space *space, u64 address,
			      struct stp_known_generator *known)
{
	struct stp_frame frame = { .address = address };
	const struct stp_interpreter *interpreter;

	stp_space_place(c, space, &frame);
	if (frame.kind != STP_FRAME_FILE || !stp_object_table(frame.object, STP_TABLE_UNWIND))
		return frame.kind == STP_FRAME_ANONYMOUS;
	interpreter = stp_interpreter_of(frame.object);
	if (interpreter && interpreter->language != STP_PYTHON)
		known->object = frame.object;
	return true;
}

void stp_find_generator(struct stp_context *c, struct stp_space *space, u64 start,
			struct stp_generator *generator)
{
	u64 key = stp_hash_long(stp_hash_long(0, space->process), (s64)start);
	struct stp_known_generator *known =
		&stp_stack_room(c)->generators[key >> (64 - STP_GENERATOR_BITS)];

	if (known->key != key) {
		u64 headers = aux_value(AUX_HEADERS), link = first_link(headers);
		bool is_sure;

		*known = (struct stp_known_generator){ .bias = stp_peek_pointer(link) };
		is_sure = consider(c, space, headers, known);
		for (u32 i = 0; link && !known->object && i < MOST_ENTRIES; i++) {
			known->bias = stp_peek_pointer(link);
			if (may_generate(c, stp_peek_pointer(link + LINK_NAME)))
				is_sure &= consider(c, space, stp_peek_pointer(link + LINK_DYNAMIC),
						    known);
			link = stp_peek_pointer(link + LINK_NEXT);
		}
		known->key = is_sure || known->object ? key : 0;
	}
	generator->was_sought = true;
	generator->object = known->object;
	generator->bias = known->bias;
}
