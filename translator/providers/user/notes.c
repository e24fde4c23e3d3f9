#include "translator/providers/user/notes.h"

#include <elf.h>
#include <string.h>

enum {
	MARKER_NOTE = 3
};

static const char owner[] = "stapsdt";

static uint64_t word_at(const unsigned char *bytes, size_t word)
{
	uint64_t value = 0;

	memcpy(&value, bytes, word);
	return value;
}

/* Spaces part the arguments, but may also stand inside one. */
static text_list split_arguments(struct arena *arena, const char *text)
{
	text_list arguments = { 0 };

	while (*(text += strspn(text, " "))) {
		size_t length = 0;

		for (int depth = 0; text[length] && (depth > 0 || text[length] != ' '); length++)
			depth += !!strchr("([", text[length]) - !!strchr(")]", text[length]);
		vec_push(arena, &arguments, arena_strndup(arena, text, length));
		text += length;
	}
	return arguments;
}

static struct marker *read_marker(struct arena *arena, const unsigned char *note, size_t size,
				  size_t word, uint64_t base)
{
	const char *texts[3];
	size_t at = 3 * word;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const unsigned char *end = at < size ? memchr(note + at, '\0', size - at) : NULL;

		if (!end)
			return NULL;
		texts[i] = arena_strdup(arena, (const char *)note + at);
		at = end - note + 1;
	}
	struct marker *marker = arena_new(arena, struct marker);
	uint64_t moved = base ? base - word_at(note + word, word) : 0;
	uint64_t semaphore = word_at(note + 2 * word, word);

	marker->provider = texts[0];
	marker->name = texts[1];
	marker->address = word_at(note, word) + moved;
	marker->semaphore = semaphore ? semaphore + moved : 0;
	if (!same_text(texts[2], ":"))
		marker->arguments = split_arguments(arena, texts[2]);
	return marker;
}

marker_list markers_read(struct arena *arena, const unsigned char *notes, size_t size, size_t word,
			 uint64_t base)
{
	marker_list markers = { 0 };
	Elf64_Nhdr header;

	for (uint64_t at = 0; at + sizeof(header) <= size;) {
		memcpy(&header, notes + at, sizeof(header));
		uint64_t name = at + sizeof(header);
		uint64_t body = name + (header.n_namesz + UINT64_C(3)) / 4 * 4;

		if (body + header.n_descsz > size)
			break;
		at = body + (header.n_descsz + UINT64_C(3)) / 4 * 4;
		if (header.n_type != MARKER_NOTE || header.n_namesz != sizeof(owner) ||
		    memcmp(notes + name, owner, sizeof(owner)) != 0)
			continue;
		struct marker *marker =
			read_marker(arena, notes + body, header.n_descsz, word, base);

		if (marker)
			vec_push(arena, &markers, marker);
	}
	return markers;
}
