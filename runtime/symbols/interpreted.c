/* Keeps the name of each interpreted function for the whole run, so that a number can stand for it.
 * Equal names get one number, whatever process they are from. */
#include "symbols/interpreted.h"
#include "stp_string.h"
#include "symbols/thread.h"

#define MOST_PROBES 64
#define OBJECT_SHIFT (STP_FUNCTION_BITS + STP_LINE_BITS)
#define LOW(bits) ((1U << (bits)) - 1)

/* So that any text can be read whole, and the last word stays 0. */
#define LAST_START (STP_FUNCTION_WORDS - 2 * STP_FUNCTION_TEXT / sizeof(u32) - 1)

struct stp_interpreter *stp_interpreter_of(u32 object)
{
	const struct stp_table *table = stp_object_table(object, STP_TABLE_INTERPRETER);

	return table && table->extra_size == sizeof(struct stp_interpreter)
		       ? (struct stp_interpreter *)stp_table_extra(table)
		       : STP_NULL;
}

static bool is_same(const char *kept, const char *text, u32 size)
{
	while (size && kept[size - 1] == text[size - 1])
		size--;
	return !size;
}

static u32 keep(struct stp_interpreter *all, const char *text, u32 size)
{
	u32 start = READ_ONCE(all->used) < LAST_START
			    ? 1 + __atomic_fetch_add(&all->used, (size + 3) / 4, __ATOMIC_RELAXED)
			    : 0;

	if (!start || start > LAST_START)
		return 0;
	memcpy(&all->texts[start], text, size);
	return start;
}

/* 0 if there is no room.  The exchange publishes the text, and pairs with the acquire. */
static u32 number_of(struct stp_interpreter *all, const char *text, u32 size)
{
	u32 hash = stp_hash_finish(
		stp_hash_string(stp_hash_string(0, text), text + stp_string_length(text) + 1));
	u32 own = 0;

	for (u32 i = 0; i < MOST_PROBES; i++) {
		u32 *slot = &all->slots[(hash + i) % STP_FUNCTION_SLOTS];
		u32 found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (!found) {
			own = own ?: keep(all, text, size);
			found = __sync_val_compare_and_swap(slot, 0, own) ?: own;
		}
		if (found == own ||
		    (found <= LAST_START && is_same((char *)&all->texts[found], text, size)))
			return found;
	}
	return 0;
}

struct stp_sink stp_function_sink(struct stp_context *c)
{
	struct stp_stack_room *room = stp_stack_room(c);

	return (struct stp_sink){ .data = room->symbol, .room = sizeof(room->symbol) };
}

u64 stp_interpreted_address(u32 object, const struct stp_sink *text, u32 line)
{
	struct stp_interpreter *all = stp_interpreter_of(object);
	u64 number = number_of(all, text->data, text->length);

	return (STP_INTERPRETED_MARK - all->language) << STP_MARK_SHIFT |
	       (u64)object << OBJECT_SHIFT | number << STP_LINE_BITS |
	       (number && line <= LOW(STP_LINE_BITS) ? line : 0);
}

struct stp_known_line *stp_known_line(struct stp_context *c, const u64 *parts, u32 count)
{
	u64 key = stp_current_process();
	struct stp_known_line *known;

	for (u32 i = 0; i < count; i++)
		key = stp_hash_long(key ^ key >> 29, (s64)parts[i]);
	known = &stp_stack_room(c)->lines[key >> (64 - STP_LINES_BITS)];
	if (known->key != key)
		*known = (struct stp_known_line){ .key = key };
	return known;
}

int stp_place_interpreted(struct stp_frame *frame)
{
	u32 object = (frame->address & (STP_INLINED_BIT - 1)) >> OBJECT_SHIFT;

	if (STP_INTERPRETED_MARK - (frame->address >> STP_MARK_SHIFT) >= STP_LANGUAGES ||
	    object > STP_MOST_OBJECTS || !stp_interpreter_of(object))
		return 0;
	*frame = (struct stp_frame){ .address = frame->address,
				     .object = object,
				     .kind = STP_FRAME_INTERPRETED };
	return 1;
}

int stp_add_interpreted(struct stp_trace *trace, u64 address)
{
	struct stp_frame frame = { .address = address };

	if (trace->count >= stp_trace_depth(trace) || !stp_place_interpreted(&frame))
		return 0;
	trace->frames[trace->count++] = frame;
	return 1;
}

noinline u64 stp_peek_user(u64 address, u32 size)
{
	u64 value = 0;

	/* The first way is the quicker, and the second also reaches the page cache. */
	return (size >= sizeof(u32) && stp_read_user_word(address, size, &value)) ||
			       stp_try_read(&value, (s64)address, size, STP_USER_QUIETLY)
		       ? value
		       : 0;
}

int stp_describe_interpreted(const struct stp_frame *frame, struct stp_description *description)
{
	u32 number = frame->address >> STP_LINE_BITS & LOW(STP_FUNCTION_BITS);
	const char *name;

	if (frame->kind != STP_FRAME_INTERPRETED)
		return 0;
	if (!number || number > LAST_START) {
		*description = stp_interpreted_description(frame, "[too many functions]", "");
		return 1;
	}
	name = (const char *)&stp_interpreter_of(frame->object)->texts[number];
	*description = stp_interpreted_description(frame, name, name + stp_string_length(name) + 1);
	return 1;
}
