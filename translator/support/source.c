#include "translator/support/source.h"

enum {
	BLOCK = 256
};

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

struct source *source_new(struct arena *arena, const char *name, const char *text, size_t length,
			  enum source_origin origin)
{
	struct source *source = arena_new(arena, struct source);

	source->name = arena_strdup(arena, name);
	source->text = arena_strndup(arena, text, length);
	source->length = (uint32_t)length;
	source->origin = origin;
	vec_push(arena, &source->line_starts, 0);
	for (uint32_t i = 0; i + 1 < length; i++)
		if (text[i] == '\n')
			vec_push(arena, &source->line_starts, i + 1);
	for (uint32_t i = 0, characters = 0; i <= length; i++) {
		if (i % BLOCK == 0)
			vec_push(arena, &source->characters, characters);
		characters += starts_character(source->text[i]);
	}
	return source;
}

static uint32_t characters_before(const struct source *source, uint32_t offset)
{
	uint32_t count = source->characters.items[offset / BLOCK];

	for (uint32_t i = offset - offset % BLOCK; i < offset; i++)
		count += starts_character(source->text[i]);
	return count;
}

struct position span_position(struct span span)
{
	const struct source *source = span.source;
	uint32_t low = 0;
	uint32_t high = source->line_starts.count;

	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (source->line_starts.items[middle] <= span.offset)
			low = middle;
		else
			high = middle;
	}
	uint32_t start = source->line_starts.items[low];
	uint32_t end =
		high < source->line_starts.count ? source->line_starts.items[high] : source->length;
	struct position position = { .line = low + 1, .column = 1 };

	while (end > start && (source->text[end - 1] == '\n' || source->text[end - 1] == '\r'))
		end--;
	position.column += characters_before(source, span.offset < end ? span.offset : end) -
			   characters_before(source, start);
	position.line_text = source->text + start;
	position.line_length = end - start;
	return position;
}

struct span span_join(struct span first, struct span last)
{
	if (first.source == last.source && first.used_at == last.used_at &&
	    last.offset >= first.offset)
		first.length = last.offset + last.length - first.offset;
	return first;
}

const struct span *span_in_script(const struct span *span)
{
	while (span && !(span->source && span->source->origin == SOURCE_USER))
		span = span->used_at;
	return span;
}
