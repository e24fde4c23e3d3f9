/* The storage of each global, laid out as the C back end has its compiler do. */
#include "runtime/include/stp_marks.h"
#include "translator/backends/bpf/compiler.h"

#include "runtime/include/stp_map.h"

#include <string.h>
#include <sys/param.h>

#define LINE 64

/* What an array that grows starts with, in all: enough for a burst while the heap is replaced. */
#define ROOM_TO_GROW (4 << 20)
#define ROWS_TO_GROW 1024 /* besides */
#define ROOM_FOR_STRINGS (1 << 20)
#define USUAL_STRING 64

static uint32_t strings_in_row(const struct ir_global *global)
{
	uint32_t count = global->value.is_string;

	vec_each(key, &global->keys)
		count += key.is_string;
	return count;
}

bool is_bare(const struct ir_global *global)
{
	return global->sharing != SHARING_SPLIT && !strings_in_row(global) && !global->lends_rows &&
	       !global->layout;
}

static uint32_t place_keys(struct compiler *c, const struct ir_global *global, uint32_t first)
{
	struct stp_key *keys = arena_array(c->arena, struct stp_key, global->keys.count);

	vec_each(key, &global->keys) {
		keys[key_index].offset = first + 8 * key_index;
		keys[key_index].is_string = key.is_string;
		keys[key_index].is_marked = key.is_marked;
	}
	return image_add(&c->image, keys, global->keys.count * sizeof(*keys), 8, true);
}

static void place_array(struct compiler *c, const struct ir_global *global,
			struct placed_global *at)
{
	bool is_split = global->sharing == SHARING_SPLIT;
	bool is_sharded = global->sharing == SHARING_SHARDED;
	uint32_t name = image_text(&c->image, global->name);

	at->first_key = is_split ? sizeof(struct stp_split_row) : sizeof(struct stp_row);
	at->value_offset = at->first_key + 8 * global->keys.count;
	at->shards = image_add(&c->image, NULL,
			       (is_sharded		 ? STP_SHARDS
				: global->is_handed_over ? STP_TABLES
							 : 1) *
				       sizeof(struct stp_shard),
			       LINE, false);
	uint32_t keys = place_keys(c, global, at->first_key);

	at->value = image_add(&c->image, NULL, sizeof(struct stp_map), LINE, false);
	struct stp_map map = {
		.name = IN_HEAP(name),
		.shards = IN_HEAP(at->shards),
		.keys = IN_HEAP(keys),
		.stat = IN_HEAP(at->layout),
		.key_count = global->keys.count,
		.capacity = global->capacity,
		.row_size = at->value_offset + at->value_size,
		.value_offset = at->value_offset,
		.value_size = at->value_size,
		.sizing = global->sizing,
		.strings = strings_in_row(global),
		.holds_strings = global->value.is_string,
		.holds_marks = global->value.is_marked,
		.wraps = global->wraps,
		.is_sharded = is_sharded,
		.is_split = is_split,
		.is_handed_over = global->is_handed_over,
		.lends_rows = global->lends_rows,
		.is_ordered = global->is_ordered,
		.is_live = global->sharing != SHARING_CONSTANT,
		.fills_in_report = global->fills_in_report,
	};

	memcpy(image_at(&c->image, at->value), &map, offsetof(struct stp_map, fills_in_report) + 1);
}

static void place_scalar(struct compiler *c, const struct ir_global *global,
			 struct placed_global *at)
{
	uint64_t size = c->program->limits.string_size;

	if (global->value.is_string)
		at->value_size = (global->value.is_marked ? STP_MARKED_SIZE(size) : size) + 8;
	at->value = image_add(&c->image, NULL, at->value_size, 8, false);
	if (global->initial.kind == IR_TEXT)
		memcpy(image_at(&c->image, at->value), global->initial.text,
		       strlen(global->initial.text));
	else if (global->initial.kind == IR_NUMBER)
		memcpy(image_at(&c->image, at->value), &global->initial.number, sizeof(int64_t));
}

void place_globals(struct compiler *c)
{
	c->globals = arena_array(c->arena, struct placed_global, c->program->globals.count);
	vec_each(global, &c->program->globals) {
		struct placed_global *at = &c->globals[global->number];

		at->value_size = 8 * (global->layout ? global->layout->words : 1);
		if (global->layout) {
			struct stp_stat_layout layout = *global->layout;

			layout.name = IN_HEAP(image_text(&c->image, global->name));
			at->layout = image_add(&c->image, &layout, sizeof(layout), 8, true);
		}
		if (global->sharing == SHARING_LOCKED)
			at->lock = image_add(&c->image, NULL, LINE, LINE, false);
		if (global->keys.count)
			place_array(c, global, at);
		else
			place_scalar(c, global, at);
	}
}

/* Too little costs only time: the loader then moves the script to a larger heap. */
uint64_t room_for_arrays(const struct compiler *c, bool *may_grow)
{
	uint64_t room = 0,
		 to_grow = c->program->flags & STP_MODULE_SAVES_TEXTS ? ROOM_FOR_STRINGS : 0;

	vec_each(global, &c->program->globals) {
		const struct placed_global *at = &c->globals[global->number];
		uint64_t row = at->value_offset + at->value_size + 4 * sizeof(void *) +
			       (uint64_t)strings_in_row(global) * USUAL_STRING;

		if (!global->keys.count)
			continue;
		room += global->sharing == SHARING_SHARDED ? STP_SHARDS * 4096 : 64 << 10;
		room += global->sizing == STP_SIZE_GROWS ? 0 : global->capacity * row;
		if (global->sharing != SHARING_CONSTANT && global->sizing == STP_SIZE_GROWS)
			to_grow = MAX(to_grow, ROOM_TO_GROW + ROWS_TO_GROW * row);
		else if (global->sharing != SHARING_CONSTANT && strings_in_row(global) && !to_grow)
			to_grow = ROOM_FOR_STRINGS;
	}
	*may_grow = to_grow;
	return room + to_grow;
}
