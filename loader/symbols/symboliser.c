#include "loader/symbols/symboliser.h"

#include "common/base/table.h"
#include "common/text/quote.h"
#include "loader/symbols/generated.h"
#include "loader/symbols/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MOST_LINE 16384
#define KEY_SIZE 20

/* Each takes up to three descriptors.  The maps of further processes are opened whenever they are
 * needed. */
#define MOST_HELD_MAPS 1024

struct generator {
	struct code_map map;
	bool is_held, is_stale;
};

struct kernel_name {
	const char *text;
	struct stp_description description; /* of the very address that it is filed under */
};

struct symboliser {
	pthread_mutex_t lock;
	struct arena arena;
	struct table kernel_names; /* by address in hex */
	struct table interpreted;  /* likewise, a struct stp_description */
	struct table generators;   /* by process id in hex */
	VEC(struct generator *) all_generators;
	const char *kernel_build_id;
	uint64_t anchor, kernel_base;
	bool sought_kernel;
	struct object *objects[STP_MOST_OBJECTS + 1];
};

struct symboliser *symboliser_new(void)
{
	struct symboliser *symboliser = xcalloc(1, sizeof(*symboliser));

	pthread_mutex_init(&symboliser->lock, NULL);
	return symboliser;
}

void symboliser_free(struct symboliser *symboliser)
{
	if (!symboliser)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(symboliser->objects); i++)
		object_close(symboliser->objects[i]);
	vec_each(generator, &symboliser->all_generators) {
		code_map_close(&generator->map);
		arena_free(&generator->map.arena);
	}
	arena_free(&symboliser->arena);
	free(symboliser);
}

void symboliser_lock(struct symboliser *symboliser)
{
	pthread_mutex_lock(&symboliser->lock);
}

void symboliser_unlock(struct symboliser *symboliser)
{
	pthread_mutex_unlock(&symboliser->lock);
}

static struct object *object_numbered(const struct symboliser *symboliser, uint32_t number)
{
	return number && number <= STP_MOST_OBJECTS ? symboliser->objects[number] : NULL;
}

void symboliser_add(struct symboliser *symboliser, uint32_t number, struct object *object)
{
	symboliser->objects[number] = object;
}

void symboliser_set_kernel(struct symboliser *symboliser, const char *build_id, uint64_t anchor)
{
	symboliser->kernel_build_id = arena_strdup(&symboliser->arena, build_id);
	symboliser->anchor = anchor;
}

struct object *symboliser_kernel(struct symboliser *symboliser, uint64_t *base)
{
	if (!symboliser->sought_kernel && symboliser->kernel_build_id)
		symboliser->objects[STP_KERNEL_OBJECT] = object_of_kernel(
			symboliser->kernel_build_id, symboliser->anchor, &symboliser->kernel_base);
	symboliser->sought_kernel = true;
	*base = symboliser->kernel_base;
	return symboliser->objects[STP_KERNEL_OBJECT];
}

static const char *key_of(char key[KEY_SIZE], const struct stp_frame *frame)
{
	struct stp_sink sink = { .data = key, .room = KEY_SIZE - 1 };

	stp_sink_number(&sink, stp_frame_code(frame), 16);
	return sink_finish(&sink);
}

static void learn_name(struct symboliser *symboliser, const struct stp_frame *frame,
		       const char *text)
{
	struct arena *arena = &symboliser->arena;
	struct stp_frame exact = { .address = stp_frame_code(frame) };
	char key[KEY_SIZE];
	struct kernel_name *name = table_get(&symboliser->kernel_names, key_of(key, frame));

	if (name && same_text(name->text, text))
		return;
	name = arena_new(arena, struct kernel_name);
	name->text = arena_strdup(arena, text);
	stp_describe_kernel(&exact, arena_strdup(arena, text), &name->description);
	table_put(arena, &symboliser->kernel_names, arena_strdup(arena, key), name);
}

static struct generator *generator_of(struct symboliser *symboliser, int64_t pid)
{
	struct arena *arena = &symboliser->arena;
	char key[KEY_SIZE];
	struct generator *generator = table_get(&symboliser->generators,
						key_of(key, &(struct stp_frame){ .address = pid }));

	if (generator)
		return generator;
	generator = arena_new(arena, struct generator);
	generator->is_held = symboliser->all_generators.count < MOST_HELD_MAPS;
	code_map_open(&generator->map, pid);
	if (!generator->is_held)
		code_map_close(&generator->map);
	table_put(arena, &symboliser->generators, arena_strdup(arena, key), generator);
	vec_push(arena, &symboliser->all_generators, generator);
	return generator;
}

/* What follows a string, or NULL if it has no end. */
static const char *past(const char *text, const char *end)
{
	const char *last = text ? memchr(text, '\0', end - text) : NULL;

	return last ? last + 1 : NULL;
}

static const char *learn_interpreted(struct symboliser *symboliser, const struct stp_frame *frame,
				     const char *name, const char *end)
{
	struct arena *arena = &symboliser->arena;
	const char *file = past(name, end), *rest = past(file, end);
	char key[KEY_SIZE];

	if (rest && !table_get(&symboliser->interpreted, key_of(key, frame))) {
		struct stp_description it = stp_interpreted_description(
			frame, arena_strdup(arena, name), arena_strdup(arena, file));

		table_put(arena, &symboliser->interpreted, arena_strdup(arena, key),
			  arena_copy(arena, &it, sizeof(it)));
	}
	return rest;
}

const struct stp_stack *symboliser_read(struct symboliser *symboliser, const void *payload,
					size_t size)
{
	const struct stp_stack *stack = payload;

	if (size < sizeof(*stack) || stack->version != STP_STACK_VERSION ||
	    (size - sizeof(*stack)) / sizeof(*stack->frames) <
		    (size_t)stack->kernel_count + stack->user_count)
		return NULL;
	const char *text = (const char *)&stack->frames[stack->kernel_count + stack->user_count];
	const char *end = (const char *)payload + size;

	symboliser_lock(symboliser);
	for (uint32_t i = 0; text && i < stack->kernel_count; i++) {
		if (!(stack->frames[i].flags & STP_FRAME_NAMED))
			continue;
		if (past(text, end))
			learn_name(symboliser, &stack->frames[i], text);
		text = past(text, end);
	}
	for (uint32_t i = 0; text && i < stack->user_count; i++) {
		const struct stp_frame *frame = &stack->frames[stack->kernel_count + i];

		if (frame->flags & STP_FRAME_NAMED)
			text = learn_interpreted(symboliser, frame, text, end);
		else if (frame->kind == STP_FRAME_ANONYMOUS)
			generator_of(symboliser, stack->pid)->is_stale = true;
		else if (frame->kind == STP_FRAME_FILE &&
			 object_numbered(symboliser, frame->object))
			object_seek_debug_file(symboliser->objects[frame->object], stack->pid);
	}
	symboliser_unlock(symboliser);
	return text ? stack : NULL;
}

static void describe_kernel(struct symboliser *symboliser, const struct stp_frame *frame,
			    bool with_line, struct stp_description *it)
{
	char key[KEY_SIZE];
	const struct kernel_name *name = table_get(&symboliser->kernel_names, key_of(key, frame));
	uint64_t base;

	if (!name)
		return;
	*it = name->description;
	it->offset += frame->address - it->address;
	it->address = frame->address;
	struct object *kernel = with_line && same_text(it->object, "kernel")
					? symboliser_kernel(symboliser, &base)
					: NULL;

	if (kernel)
		it->file = object_line(kernel, stp_frame_code(frame) - base, &it->line);
}

static void describe_user(struct object *object, const struct stp_frame *frame, bool with_line,
			  struct stp_description *it)
{
	uint64_t code = frame->offset - (frame->address - stp_frame_code(frame));
	const struct symbol *symbol = object_symbol(object, code);

	if (!symbol && frame->flags & STP_FRAME_GIVEN)
		symbol = object_symbol(object, frame->offset - (code == frame->offset));
	it->object = object->path;
	it->offset = frame->offset;
	if (symbol) {
		it->name = symbol->name;
		it->offset -= symbol->offset;
		it->size = symbol->size;
	}
	if (with_line)
		it->file = object_line(object, code, &it->line);
}

static void describe_interpreted(struct symboliser *symboliser, const struct stp_frame *frame,
				 struct stp_description *it)
{
	char key[KEY_SIZE];
	const struct stp_description *known =
		table_get(&symboliser->interpreted, key_of(key, frame));

	if (known)
		*it = *known;
}

static void describe_generated(struct symboliser *symboliser, const struct stp_frame *frame,
			       struct sighting sighting, struct stp_description *it)
{
	struct generator *generator = generator_of(symboliser, sighting.pid);

	if (generator->is_stale) {
		if (!generator->is_held)
			code_map_open(&generator->map, sighting.pid);
		code_map_update(&generator->map);
		if (!generator->is_held)
			code_map_close(&generator->map);
	}
	generator->is_stale = false;
	it->name = code_map_name(&generator->map, stp_frame_code(frame), sighting.time);
	it->object = it->name ? "jit" : NULL;
	it->is_interpreted = it->name != NULL;
}

bool symboliser_is_timed(struct symboliser *symboliser, int64_t pid)
{
	symboliser_lock(symboliser);
	bool is_timed = generator_of(symboliser, pid)->map.dump >= 0;

	symboliser_unlock(symboliser);
	return is_timed;
}

uint32_t symboliser_expand(struct symboliser *symboliser, const struct stp_frame *frame,
			   struct sighting sighting, bool with_line,
			   struct stp_description out[MOST_EXPANDED])
{
	inlined_list all = { 0 };
	uint32_t count = 0;

	*out = (struct stp_description){ .address = frame->address };
	symboliser_lock(symboliser);
	if (frame->kind == STP_FRAME_INTERPRETED) {
		describe_interpreted(symboliser, frame, out);
	} else if (frame->kind == STP_FRAME_KERNEL) {
		describe_kernel(symboliser, frame, with_line, out);
	} else if (frame->kind == STP_FRAME_ANONYMOUS) {
		describe_generated(symboliser, frame, sighting, out);
	} else if (frame->kind == STP_FRAME_FILE && object_numbered(symboliser, frame->object)) {
		describe_user(symboliser->objects[frame->object], frame, with_line, out);
		all = object_inlined(symboliser->objects[frame->object],
				     frame->offset - (frame->address - stp_frame_code(frame)));
	}
	symboliser_unlock(symboliser);
	for (uint32_t i = MIN(all.count, MOST_EXPANDED - 1); i-- > 0; count++) {
		out[count + 1] = out[count];
		out[count + 1].file = with_line ? all.items[i].file : NULL;
		out[count + 1].line = all.items[i].line;
		out[count].name = all.items[i].name;
		out[count].is_inlined = true;
	}
	return count + 1;
}

bool symboliser_identify(struct symboliser *symboliser, uint32_t number, const char **path,
			 const char **build_id)
{
	symboliser_lock(symboliser);
	struct object *object = object_numbered(symboliser, number);

	if (object) {
		object_read(object);
		*path = object->path;
		*build_id = object->build_id;
	}
	symboliser_unlock(symboliser);
	return object;
}

const char *symboliser_cut_reason(enum stp_cut cut)
{
	switch (cut) {
	case STP_CUT_NONE:
		return NULL;
	case STP_CUT_DEPTH:
		return "too deep; raise the limit with -DMAXBACKTRACE=N";
	case STP_CUT_UNREADABLE:
		return "the stack could not be read";
	case STP_CUT_NOT_LOADED:
		return "that file's unwind table was not loaded yet; name the file with -d";
	case STP_CUT_NO_RULE:
		return "no unwind table or frame pointer leads further";
	case STP_CUT_BUSY:
		return "the process was changing its mappings";
	case STP_CUT_EARLIER:
		break;
	}
	return "the string ends here";
}

static void print_line(const struct stp_description *it, uint8_t style, bool escapes,
		       struct buffer *out)
{
	struct stp_sink sink = { .data = buffer_reserve(out, MOST_LINE), .room = MOST_LINE };

	stp_sink_description(&sink, it, style);
	out->length += MIN(sink.length, sink.room);
	if (escapes)
		quote_traced_end(out, sink.data - out->data);
	buffer_add_char(out, '\n');
}

static void print_cut(enum stp_cut cut, uint8_t style, struct buffer *out)
{
	if (cut)
		buffer_printf(out, "%s" STP_CUT_MARK " (cut: %s)\n",
			      style == STP_STYLE_BRIEF ? "" : " ", symboliser_cut_reason(cut));
}

void symboliser_print(struct symboliser *symboliser, const struct stp_stack *stack, uint64_t time,
		      bool escapes, struct buffer *out)
{
	struct stp_description all[MOST_EXPANDED];

	for (uint32_t i = 0; i <= stack->kernel_count + stack->user_count; i++) {
		if (i == stack->kernel_count)
			print_cut(stack->kernel_cut, stack->style, out);
		if (i == stack->kernel_count + stack->user_count)
			break;
		uint32_t lines = symboliser_expand(symboliser, &stack->frames[i],
						   (struct sighting){ stack->pid, time },
						   stack->style == STP_STYLE_LINES, all);

		for (uint32_t line = 0; line < lines; line++)
			print_line(&all[line], stack->style, escapes, out);
	}
	print_cut(stack->user_cut, stack->style, out);
}
