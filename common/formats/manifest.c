#include "common/formats/manifest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void manifest_add(struct buffer *out, const char *kind, ...)
{
	va_list fields;

	buffer_add_text(out, kind);
	va_start(fields, kind);
	for (const char *field; (field = va_arg(fields, const char *));) {
		buffer_add_char(out, ' ');
		for (; *field; field++) {
			if (*field == '%' || (unsigned char)*field <= ' ')
				buffer_printf(out, "%%%02X", (unsigned char)*field);
			else
				buffer_add_char(out, *field);
		}
	}
	va_end(fields);
	buffer_add_char(out, '\n');
}

char *manifest_unescape(char *field)
{
	char *to = field;

	for (const char *from = field; *from; from++) {
		if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*to++ = (char)strtol((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

const char *manifest_field(const text_list *entry, uint32_t index)
{
	return index < entry->count ? entry->items[index] : "";
}

const char *manifest_parse(struct arena *arena, const char *text, size_t length,
			   struct manifest *manifest)
{
	int64_t version;

	*manifest = (struct manifest){ 0 };
	for (char *rest = arena_strndup(arena, text, length); rest && *rest;) {
		text_list entry = { 0 };

		for (char *line = strsep(&rest, "\n"); line;)
			vec_push(arena, &entry, manifest_unescape(strsep(&line, " ")));
		vec_push(arena, &manifest->entries, entry);
	}
	const text_list *first = manifest->entries.items;

	if (!first || !same_text(manifest_field(first, 0), "spile") ||
	    !parse_integer(manifest_field(first, 1), &version) || version < 1)
		return "its manifest is damaged; build it again with stap -p4";
	if (version > MANIFEST_VERSION)
		return "it was built by a newer spile; upgrade staprun, or build it again";
	return NULL;
}

const char *manifest_machine(const text_list *entry)
{
	return *manifest_field(entry, 3) ? manifest_field(entry, 3) : "x86_64";
}
