/* Memory that is freed all at once, and growing arrays that live in it. */
#ifndef COMMON_BASE_ARENA_H
#define COMMON_BASE_ARENA_H

#include "common/base/base.h"

/* A zeroed struct is an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t total; /* bytes handed out */
};

/* Zeroed and aligned for any type.  Exits when memory runs out. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);
void arena_free(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* A zeroed VEC is empty.  Pushing may move the items. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		uint32_t count, room;                                                              \
	}

void *vec_grow(struct arena *arena, void *items, uint32_t count, uint32_t *room, size_t size);

#define vec_push(arena, vec, item)                                                                 \
	do {                                                                                       \
		__typeof__(*(vec)->items) pushed_ = (item);                                        \
		(vec)->items = vec_grow(arena, (vec)->items, (vec)->count, &(vec)->room,           \
					sizeof(__typeof__(pushed_)));                              \
		(vec)->items[(vec)->count++] = pushed_;                                            \
	} while (0)

/* Declares `item` as a copy of each item in turn, those pushed on the way included. */
#define vec_each(item, vec)                                                                        \
	for (uint32_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)             \
		for (__typeof__(*(vec)->items) item;                                               \
		     item##_index < (vec)->count && ((item) = (vec)->items[item##_index], true);   \
		     item##_index++)

typedef VEC(const char *) text_list;

bool text_list_has(const text_list *list, const char *text);
void text_list_sort_unique(text_list *list);
char *text_list_join(struct arena *arena, const text_list *list, const char *separator);

#endif
