/* The structs that stand for a string or a slice in Go, Rust and C++. */
#include "translator/values/lvalue.h"

static const struct kind {
	const char *type; /* how its name starts */
	const char *start, *count;
	bool is_text;
} kinds[] = {
	{ "string", "str", "len", true },
	{ "[]", "array", "len", false },
	{ "&str", "data_ptr", "length", true },
	{ "&mut str", "data_ptr", "length", true },
	{ "&[", "data_ptr", "length", false },
	{ "&mut [", "data_ptr", "length", false },
	{ "basic_string<char,", "_M_dataplus", "_M_string_length", true },
};

bool lvalue_as_span(struct lvalue whole, struct lvalue_span *out)
{
	const struct dbg_type *type = dbg_type_strip(whole.type);
	struct dbg_member start, count, inner;

	for (const struct kind *kind = kinds; type->name && kind < kinds + ARRAY_SIZE(kinds);
	     kind++) {
		if (type->object->kind != DBG_USER || !starts_with(type->name, kind->type) ||
		    !dbg_find_member(type, kind->start, &start) ||
		    !dbg_find_member(type, kind->count, &count))
			continue;
		*out = (struct lvalue_span){ lvalue_field(whole, &start),
					     lvalue_field(whole, &count), kind->is_text };
		if (dbg_type_is_aggregate(start.type) &&
		    dbg_find_member(start.type, "_M_p", &inner))
			out->start = lvalue_field(out->start, &inner);
		return lvalue_is(&out->start, DBG_POINTER);
	}
	return false;
}
