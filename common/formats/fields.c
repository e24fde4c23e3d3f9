#include "common/formats/fields.h"

const struct field_type field_types[] = {
	{ "s8", FIELD_SIGNED, 1 },    { "s16", FIELD_SIGNED, 2 },    { "s32", FIELD_SIGNED, 4 },
	{ "s64", FIELD_SIGNED, 8 },   { "u8", FIELD_UNSIGNED, 1 },   { "u16", FIELD_UNSIGNED, 2 },
	{ "u32", FIELD_UNSIGNED, 4 }, { "u64", FIELD_UNSIGNED, 8 },  { "x8", FIELD_HEX, 1 },
	{ "x16", FIELD_HEX, 2 },      { "x32", FIELD_HEX, 4 },	     { "x64", FIELD_HEX, 8 },
	{ "f64", FIELD_FLOAT, 8 },    { "string", FIELD_STRING, 0 }, { NULL, FIELD_STRING, 0 },
};

const struct field_type *field_type_named(const char *name)
{
	for (const struct field_type *type = field_types; type->name; type++)
		if (same_text(type->name, name))
			return type;
	return NULL;
}

const struct field_type *field_type_of(enum field_kind kind, uint64_t size)
{
	for (const struct field_type *type = field_types; type->name; type++)
		if (type->kind == kind && type->size == size)
			return type;
	return NULL;
}
