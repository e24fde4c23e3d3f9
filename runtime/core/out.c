/* The writing side of the buffers. */
#include "buffers.h"
#include "stp_out.h"
#include "stp_ticks.h"

#define HEADER sizeof(struct stp_record)
#define NUMBER_RECORD (HEADER + sizeof(u64))
#define MOST_OVERWRITTEN 16384 /* bytes at a time, so that no hit is held up for long */

STP_INLINE struct stp_record *next_record(const struct stp_writer *writer)
{
	return (struct stp_record *)(writer->data + (writer->next & (writer->size - 1)));
}

STP_INLINE void put_number_record(struct stp_writer *writer, u32 kind, u64 number)
{
	struct stp_record *record = next_record(writer);

	*record = (struct stp_record){ NUMBER_RECORD, kind };
	*(u64 *)(record + 1) = number;
	writer->next += NUMBER_RECORD;
}

/* The exchange is a full barrier, and pairs with those in buffers.c and the loader's bpf/rings.c: a
 * reader that finds `writing` clear has read the clock, and set wake_at, before we look at either.
 */
STP_INLINE void start_run(struct stp_context *c, struct stp_writer *writer)
{
	u64 time;

	__atomic_exchange_n(&writer->writing, writer->last_time + 1, __ATOMIC_SEQ_CST);
	stp_fence_after_exchange();
	time = stp_clock_ns();
	if (stp_unlikely(time <= writer->last_time))
		time = writer->last_time + 1;
	writer->last_time = time;
	put_number_record(writer, STP_RECORD_TIME, time);
	c->printed = 1;
}

/* The releases pair with give_heads() and has_unread() in buffers.c, or with the loader's
 * bpf/rings.c. */
void stp_out_publish(struct stp_context *c)
{
	struct stp_writer *writer = c->writer;

	c->printed = 0;
	__atomic_store_n(&writer->head, writer->next, __ATOMIC_RELEASE);
	__atomic_store_n(&writer->writing, 0, __ATOMIC_RELEASE);
	if (stp_unlikely(writer->next >= __atomic_load_n(&writer->wake_at, __ATOMIC_RELAXED))) {
		__atomic_store_n(&writer->wake_at, ~0ULL, __ATOMIC_RELAXED);
		stp_wake_loader();
	}
}

/* Returns how many bytes are free in one piece, having wrapped if fewer than `need` were. */
static u64 find_room(struct stp_writer *writer, u64 tail, u64 need)
{
	u64 to_end = writer->size - (writer->next & (writer->size - 1));
	u64 free = writer->size - (writer->next - tail);

	if (free < to_end)
		return free;
	if (to_end >= need)
		return to_end;
	*next_record(writer) = (struct stp_record){ to_end, STP_RECORD_PADDING };
	writer->next += to_end;
	return free - to_end;
}

static int drop(struct stp_writer *writer, u64 *count)
{
	(*count)++;
	writer->gap++;
	writer->limit = 0;
	return 0;
}

/* Frees some room by giving up the oldest runs, whole.  Returns 0 if there is none but our own. */
static int overwrite_oldest(struct stp_writer *writer)
{
	u64 enough = writer->size / 16 < MOST_OVERWRITTEN ? writer->size / 16 : MOST_OVERWRITTEN;
	u64 start = writer->tail, tail = start;

	while (tail < writer->head) {
		const struct stp_record *record =
			(const struct stp_record *)(writer->data + (tail & (writer->size - 1)));

		if (record->kind == STP_RECORD_TIME && tail - start >= enough)
			break;
		writer->overwritten += record->kind != STP_RECORD_TIME &&
				       record->kind != STP_RECORD_PADDING &&
				       record->kind != STP_RECORD_GAP;
		tail += record->size < HEADER ? HEADER : STP_RECORD_SPAN(record->size);
	}
	writer->tail = tail < writer->head ? tail : writer->head;
	return tail != start;
}

/* Returns 0 if the record has been dropped instead.  The acquire pairs with take_tails() in
 * buffers.c, or with the loader's exchange_rings(). */
static __attribute__((__noinline__)) int make_room(struct stp_context *c, u64 span)
{
	struct stp_writer *writer = c->writer;
	u64 need = span + 2 * NUMBER_RECORD;
	u64 room;

	if (need > writer->size / 2)
		return drop(writer, &writer->dropped_large);
	if (!writer->data && !(writer->data = stp_buffer_of(c->cpu)))
		return drop(writer, &writer->dropped_full);
	for (;;) {
		u64 tail = __atomic_load_n(&writer->tail, __ATOMIC_ACQUIRE);

		/* Once full it stays so, lest small records slip in between dropped ones. */
		room = writer->full_tail == tail + 1 ? 0 : find_room(writer, tail, need);
		if (room >= need)
			break;
		writer->full_tail = tail + 1;
		if (stp_is_detached()) {
			if (overwrite_oldest(writer))
				continue;
			if (c->may_sleep && writer->head != writer->next) {
				stp_out_publish(c);
				continue;
			}
			return drop(writer, &writer->dropped_full);
		}
		if (!c->may_sleep)
			return drop(writer, &writer->dropped_full);
		stp_out_publish(c);
		if (stp_wait_for_reader(writer, tail))
			return drop(writer, &writer->dropped_full);
	}
	writer->limit = writer->next + room;
	if (writer->gap) {
		if (!c->printed)
			start_run(c, writer);
		put_number_record(writer, STP_RECORD_GAP, writer->gap);
		writer->gap = 0;
	}
	return 1;
}

STP_INLINE char *reserve(struct stp_context *c, u32 size, int makes_room)
{
	struct stp_writer *writer = c->writer;
	u64 span = HEADER + size + 7;

	if (stp_unlikely(writer->next + NUMBER_RECORD + span > writer->limit) &&
	    !(makes_room && make_room(c, span)))
		return STP_NULL;
	if (!c->printed)
		start_run(c, writer);
	return (char *)(next_record(writer) + 1);
}

char *stp_out_reserve(struct stp_context *c, u32 size)
{
	return reserve(c, size, 1);
}

char *stp_out_try(struct stp_context *c, u32 size)
{
	return reserve(c, size, 0);
}

void stp_out_commit(struct stp_context *c, u32 kind, const char *end)
{
	struct stp_writer *writer = c->writer;
	struct stp_record *record = next_record(writer);
	u32 size = end - (char *)record;

	*record = (struct stp_record){ size, kind };
	writer->next += STP_RECORD_SPAN(size);
	writer->written++;
}

char *stp_put_any_string(char *at, const char *text, u32 size)
{
	const char *last = at + size - 1;

	for (u64 word; stp_is_aligned(text) && at + sizeof(word) <= last; at += sizeof(word)) {
		word = stp_word_at((const stp_word *)text);
		text += sizeof(word);
		__builtin_memcpy(at, &word, sizeof(word));
		if (stp_word_ends(word))
			return at + stp_word_length(stp_word_ends(word)) + 1;
	}
	while (*text && at < last)
		*at++ = *text++;
	*at = '\0';
	return at + 1;
}

void stp_out_text(struct stp_context *c, const char *text, u32 length)
{
	char *at = stp_out_reserve(c, sizeof(length) + length);

	if (!at)
		return;
	__builtin_memcpy(at, &length, sizeof(length));
	__builtin_memcpy(at + sizeof(length), text, length);
	stp_out_commit(c, STP_RECORD_TEXT, at + sizeof(length) + length);
}

/* A gap is not counted among the records. */
static void report_gap_of(struct stp_context *c, u32 cpu)
{
	struct stp_writer *other = stp_contexts[cpu]->writer;
	struct stp_gap *gap = (struct stp_gap *)stp_out_reserve(c, sizeof(*gap));

	if (!gap)
		return;
	*gap = (struct stp_gap){ other->gap, other->cpu };
	other->gap = 0;
	stp_out_commit(c, STP_RECORD_GAP, (char *)(gap + 1));
	c->writer->written--;
}

void stp_out_report_gaps(struct stp_context *c)
{
	if (c->writer->gap)
		make_room(c, 0);
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++) {
		if (stp_contexts[cpu] && stp_contexts[cpu] != c && stp_contexts[cpu]->writer->gap)
			report_gap_of(c, cpu);
	}
	if (c->printed)
		stp_out_publish(c);
}
