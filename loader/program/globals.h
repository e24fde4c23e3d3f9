/* The script's globals as the manifest describes them, and their values as the module sends them.
 */
#ifndef LOADER_PROGRAM_GLOBALS_H
#define LOADER_PROGRAM_GLOBALS_H

#include "loader/program/program.h"
#include "stp_format.h"

#define MOST_KEYS 32

enum value_type {
	VALUE_LONG,
	VALUE_STRING,
	VALUE_STATISTIC,
};

struct script_global {
	const char *name;
	enum value_type type;
	bool only_rises;
	struct stp_shape shape; /* of a statistic's histogram; no buckets if it has none */
	uint32_t key_count;
	const char *key_names[MOST_KEYS];
	bool key_is_string[MOST_KEYS];
};

typedef VEC(struct script_global) global_list;

/* Complains and returns false if the manifest is damaged. */
bool globals_read(const struct program *program, global_list *globals);

/* Packed values.  A read past the end sets `failed`, and gives 0 or "". */
struct unpacker {
	const char *at, *end;
	bool failed;
};

void unpack_bytes(struct unpacker *from, void *to, size_t size);
s64 unpack_long(struct unpacker *from);
const char *unpack_string(struct unpacker *from);
void unpack_keys(struct unpacker *from, const struct script_global *global, union stp_value *keys);

bool shape_is_valid(const struct stp_shape *shape);

/* The greatest value that falls in a bucket. */
s64 bucket_top(const struct stp_shape *shape, uint32_t bucket);

#endif
