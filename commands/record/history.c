#include "commands/record/history.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define CHUNKS 32

/* In place of a class: the data is a u64 count. */
#define GAP UINT32_MAX

struct entry {
	uint64_t time;
	uint32_t cpu, class_id, size;
	char data[];
} __attribute__((packed));

struct chunk {
	struct chunk *next;
	size_t used, room;
	char entries[];
};

static void forget_oldest(struct history *history)
{
	struct chunk *chunk = history->oldest;

	history->oldest = chunk->next;
	if (!history->oldest)
		history->newest = NULL;
	history->bytes -= chunk->room;
	free(chunk);
}

static void add_chunk(struct history *history, size_t need)
{
	size_t room = MAX(need, history->most / CHUNKS);

	while (history->oldest && history->bytes + room > history->most)
		forget_oldest(history);

	struct chunk *chunk = xrealloc(NULL, sizeof(*chunk) + room);

	*chunk = (struct chunk){ .room = room };
	*(history->newest ? &history->newest->next : &history->oldest) = chunk;
	history->newest = chunk;
	history->bytes += room;
}

void history_add_event(struct history *history, const struct event *event)
{
	size_t need = sizeof(struct entry) + event->size;

	if (!history->newest || history->newest->room - history->newest->used < need)
		add_chunk(history, need);

	struct entry *entry = (struct entry *)(history->newest->entries + history->newest->used);

	*entry = (struct entry){ event->time, event->cpu, event->class_id, event->size };
	memcpy(entry->data, event->data, event->size);
	history->newest->used += need;
}

void history_add_gap(struct history *history, uint32_t cpu, uint64_t time, uint64_t count)
{
	history_add_event(history,
			  &(struct event){ time, cpu, GAP, sizeof(count), (const char *)&count });
}

uint64_t history_start(const struct history *history, uint64_t otherwise)
{
	return history->oldest ? ((const struct entry *)history->oldest->entries)->time : otherwise;
}

static void replay(const struct entry *entry, struct writer *writer)
{
	uint64_t count;

	if (entry->class_id != GAP) {
		writer->event(writer, &(struct event){ entry->time, entry->cpu, entry->class_id,
						       entry->size, entry->data });
		return;
	}
	memcpy(&count, entry->data, sizeof(count));
	writer->gap(writer, entry->cpu, entry->time, count);
}

void history_drain(struct history *history, struct writer *writer)
{
	for (; history->oldest; forget_oldest(history)) {
		for (size_t at = 0; writer && at < history->oldest->used;) {
			const struct entry *entry = (const void *)(history->oldest->entries + at);

			replay(entry, writer);
			at += sizeof(*entry) + entry->size;
		}
	}
}
