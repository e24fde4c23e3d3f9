/* The types that a field of an event can have.  Their names are the same in scripts and in the
 * manifest: "string", "f64", or s, u or x (unsigned, shown in hex) with 8, 16, 32 or 64. */
#ifndef COMMON_FORMATS_FIELDS_H
#define COMMON_FORMATS_FIELDS_H

#include "common/base/base.h"

#define FIELD_TYPE_CHOICES "string, f64, or s, u or x with 8, 16, 32 or 64 bits, as in u32"

enum field_kind {
	FIELD_SIGNED,
	FIELD_UNSIGNED,
	FIELD_HEX,
	FIELD_FLOAT,
	FIELD_STRING,
};

struct field_type {
	const char *name;
	enum field_kind kind;
	uint32_t size; /* in bytes; 0 for a string */
};

/* A NULL name ends the list. */
extern const struct field_type field_types[];

/* Each gives NULL if there is no such type. */
const struct field_type *field_type_named(const char *name);
const struct field_type *field_type_of(enum field_kind kind, uint64_t size);

#endif
