#include "loader/program/globals.h"

#include <string.h>

#define LOG_ZERO (STP_MOST_BUCKETS / 2)

bool shape_is_valid(const struct stp_shape *shape)
{
	if (shape->kind == STP_SHAPE_LINEAR)
		return shape->buckets >= 3 && shape->buckets <= STP_MOST_BUCKETS && shape->step > 0;
	return shape->kind == STP_SHAPE_LOG ? shape->buckets == STP_MOST_BUCKETS : !shape->buckets;
}

s64 bucket_top(const struct stp_shape *shape, uint32_t bucket)
{
	if (bucket + 1 >= shape->buckets)
		return INT64_MAX;
	if (shape->kind == STP_SHAPE_LOG)
		return (s64)(bucket >= LOG_ZERO ? (1ULL << (bucket - LOG_ZERO)) - 1
						: 0 - (1ULL << (LOG_ZERO - bucket - 1)));
	__int128 top = (__int128)shape->low + (__int128)bucket * shape->step - 1;

	return top > INT64_MAX ? INT64_MAX : top < INT64_MIN ? INT64_MIN : (s64)top;
}

static bool read_shape(char *text, struct stp_shape *shape)
{
	int64_t numbers[5] = { 0 };

	for (size_t i = 0; text && i < ARRAY_SIZE(numbers); i++)
		if (!parse_integer(strsep(&text, ","), &numbers[i]))
			return false;
	*shape = (struct stp_shape){ numbers[0], numbers[1], numbers[2], numbers[3], numbers[4] };
	return shape_is_valid(shape);
}

static bool read_global(struct arena *arena, const text_list *entry, struct script_global *global)
{
	const char *type = manifest_field(entry, 2);

	*global = (struct script_global){
		.name = manifest_field(entry, 1),
		.type = same_text(type, "string")      ? VALUE_STRING
			: same_text(type, "statistic") ? VALUE_STATISTIC
						       : VALUE_LONG,
		.only_rises = same_text(manifest_field(entry, 3), "rises"),
	};
	for (char *rest = arena_strdup(arena, manifest_field(entry, 5)); rest && *rest;) {
		char *key = strsep(&rest, ",");

		if (global->key_count == MOST_KEYS)
			return false;
		global->key_names[global->key_count] = strsep(&key, ":");
		global->key_is_string[global->key_count++] = same_text(key, "string");
	}
	return (global->type != VALUE_LONG || same_text(type, "long")) &&
	       read_shape(arena_strdup(arena, manifest_field(entry, 4)), &global->shape);
}

bool globals_read(const struct program *program, global_list *globals)
{
	vec_each(entry, &program->manifest.entries) {
		struct script_global global;

		if (!same_text(manifest_field(&entry, 0), "global"))
			continue;
		if (!read_global(program->arena, &entry, &global))
			return complain("cannot run %s: its manifest is damaged; build it again",
					program->path);
		vec_push(program->arena, globals, global);
	}
	return true;
}

void unpack_bytes(struct unpacker *from, void *to, size_t size)
{
	from->failed |= size > (size_t)(from->end - from->at);
	if (from->failed) {
		memset(to, 0, size);
		return;
	}
	memcpy(to, from->at, size);
	from->at += size;
}

s64 unpack_long(struct unpacker *from)
{
	s64 number;

	unpack_bytes(from, &number, sizeof(number));
	return number;
}

const char *unpack_string(struct unpacker *from)
{
	const char *text = from->at;
	const char *last = memchr(text, '\0', from->end - text);

	from->failed |= !last;
	if (!last)
		return "";
	from->at = last + 1;
	return text;
}

void unpack_keys(struct unpacker *from, const struct script_global *global, union stp_value *keys)
{
	for (uint32_t i = 0; i < global->key_count; i++) {
		if (global->key_is_string[i])
			keys[i].text = unpack_string(from);
		else
			keys[i].number = unpack_long(from);
	}
}
