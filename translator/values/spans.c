/* The structs that stand for a string or a slice in Go, Rust and C++. */
#include "translator/values/lvalue.h"

#define MOST_WRAPPERS 8

static const struct kind {
	const char *type; /* how its name starts */
	const char *start, *count;
	bool is_text;
} kinds[] = {
	{ "string", "str", "len", true },
	{ "[]", "array", "len", false },
	{ "&str", "data_ptr", "length", true },
	{ "&mut str", "data_ptr", "length", true },
	{ "alloc::boxed::Box<str", "data_ptr", "length", true },
	{ "&[", "data_ptr", "length", false },
	{ "&mut [", "data_ptr", "length", false },
	{ "alloc::boxed::Box<[", "data_ptr", "length", false },
	{ "Vec<", "buf", "len", false },
	{ "basic_string<char,", "_M_dataplus", "_M_string_length", true },
};

/* The libraries keep the pointer inside structs of their own. */
static struct lvalue unwrapped(struct lvalue start)
{
	static const char *const names[] = { "_M_p", "inner", "ptr", "pointer" };
	struct dbg_member inner;

	for (size_t i = 0; i < MOST_WRAPPERS * ARRAY_SIZE(names); i++)
		if (dbg_find_member(start.type, names[i % ARRAY_SIZE(names)], &inner))
			start = lvalue_field(start, &inner);
	return start;
}

bool lvalue_as_span(struct lvalue whole, struct lvalue_span *out)
{
	const struct dbg_type *type = dbg_type_strip(whole.type);
	struct dbg_member start, count;

	if (type->is_rusts && same_text(type->name, "String") &&
	    dbg_find_member(type, "vec", &start))
		return starts_with(start.type->name ?: "", "Vec<u8") &&
		       lvalue_as_span(lvalue_field(whole, &start), out) && (out->is_text = true);
	for (const struct kind *kind = kinds; type->name && kind < kinds + ARRAY_SIZE(kinds);
	     kind++) {
		if (type->object->kind != DBG_USER || !starts_with(type->name, kind->type) ||
		    !dbg_find_member(type, kind->start, &start) ||
		    !dbg_find_member(type, kind->count, &count))
			continue;
		*out = (struct lvalue_span){ unwrapped(lvalue_field(whole, &start)),
					     lvalue_field(whole, &count), kind->is_text };
		if (!lvalue_is(&out->start, DBG_POINTER))
			return false;
		/* A Vec may keep a pointer to bytes. */
		if (type->is_rusts && !kind->is_text && dbg_type_argument(type))
			out->start.type = dbg_type_pointer_to(dbg_type_argument(type));
		return true;
	}
	return false;
}
