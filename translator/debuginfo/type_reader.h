/* What BTF and DWARF each supply to make a struct dbg_type.  Private to this folder. */
#ifndef DEBUGINFO_TYPE_READER_H
#define DEBUGINFO_TYPE_READER_H

#include "translator/debuginfo/object.h"

struct type_reader {
	const struct dbg_type *(*target)(const struct dbg_type *type); /* NULL for void */
	void (*members)(const struct dbg_type *type, dbg_member_list *out);

	/* Optional. */
	const struct dbg_type *(*namesake)(const struct dbg_type *type);
	const struct dbg_type *(*argument)(const struct dbg_type *type);
	bool (*has_copy_code)(const struct dbg_type *type); /* a C++ class that is not plain data */
};

/* The keyword before a type's name. */
enum type_tag {
	TAG_ANY,
	TAG_STRUCT,
	TAG_UNION,
	TAG_ENUM,
	TAG_PLAIN, /* a typedef or a base type */
};

struct dbg_type *type_new(struct object *o, enum dbg_type_kind kind,
			  const struct type_reader *reader);
const struct dbg_type *type_void(struct object *o);

/* A pointer, array or qualifier whose target is at hand. */
struct dbg_type *type_wrapping(enum dbg_type_kind kind, const struct dbg_type *target);

/* Splits "struct page" in two, and respells "unsigned long" in each way that compilers do. */
text_list type_spellings(struct arena *arena, const char *name, enum type_tag *tag);

#endif
