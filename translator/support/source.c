#include "translator/support/source.h"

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
	return source;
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
	for (uint32_t i = start; i < span.offset && i < end; i++)
		position.column += (source->text[i] & 0xc0) != 0x80;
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
