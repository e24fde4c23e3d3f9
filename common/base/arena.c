#include "common/base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	FIRST_BLOCK_SIZE = 4 * 1024, /* many arenas last a moment, and hold little */
	BLOCK_SIZE = 64 * 1024,
};

struct arena_block {
	struct arena_block *next;
	alignas(max_align_t) char data[];
};

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xcalloc(1, sizeof(*block) + size);

	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = ((size ? size : 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	arena->total += size;
	if (size > BLOCK_SIZE / 4)
		return add_block(arena, size);
	if (size > arena->left) {
		arena->left = MIN(MAX(arena->total, FIRST_BLOCK_SIZE), BLOCK_SIZE);
		arena->next = add_block(arena, arena->left);
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	AUTO_FREE char *text = xvasprintf(format, args);

	return arena_strdup(arena, text);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct arena){ 0 };
}

void *vec_grow(struct arena *arena, void *items, uint32_t count, uint32_t *room, size_t size)
{
	if (count < *room)
		return items;
	*room = count ? count * 2 : 2;
	void *grown = arena_alloc(arena, *room * size);

	return count ? memcpy(grown, items, count * size) : grown;
}

bool text_list_has(const text_list *list, const char *text)
{
	vec_each(item, list)
		if (same_text(item, text))
			return true;
	return false;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_list_sort_unique(text_list *list)
{
	uint32_t kept = 0;

	if (!list->count)
		return;
	qsort(list->items, list->count, sizeof(const char *), compare_texts);
	vec_each(item, list)
		if (!kept || !same_text(item, list->items[kept - 1]))
			list->items[kept++] = item;
	list->count = kept;
}

char *text_list_join(struct arena *arena, const text_list *list, const char *separator)
{
	size_t size = 1;

	vec_each(item, list)
		size += strlen(item) + strlen(separator);
	char *text = arena_alloc(arena, size);
	char *end = text;

	vec_each(item, list)
		end = stpcpy(stpcpy(end, item_index ? separator : ""), item);
	return text;
}
