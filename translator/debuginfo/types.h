/* The types of the probed code, the same whether BTF or DWARF described them.  Each is decoded
 * when it is first asked for, and its members and target only when they are. */
#ifndef DEBUGINFO_TYPES_H
#define DEBUGINFO_TYPES_H

#include "common/base/arena.h"

struct dbg_object;

enum dbg_type_kind {
	DBG_VOID,
	DBG_INTEGER,
	DBG_FLOAT,
	DBG_ENUM,
	DBG_POINTER,
	DBG_REFERENCE,
	DBG_ARRAY,
	DBG_STRUCT, /* a class too */
	DBG_UNION,
	DBG_FUNCTION,
	DBG_TYPEDEF,
	DBG_QUALIFIER, /* its name is "const", "volatile" and so on; NULL for one not shown */
};

struct dbg_type {
	enum dbg_type_kind kind;
	const char *name; /* without "struct"; NULL if it has none */
	uint64_t size;	  /* in bytes; 0 for an array, typedef or qualifier: use dbg_type_size() */
	uint64_t count;	  /* of an array's elements; 0 if that is open */
	bool is_signed, is_char, is_class;
	bool is_vector; /* an array that travels in a vector register */
	bool is_rusts;
	bool is_declaration;	   /* a struct whose members are not known */
	struct dbg_object *object; /* whose memory it describes */

	/* Private to this folder. */
	const struct type_reader *reader;
	void *source;
	uint64_t id;
	struct type_parts *parts;
};

struct dbg_member {
	const char *name; /* NULL for an anonymous struct or union, or a base class */
	const struct dbg_type *type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
	bool is_base;
	bool is_virtual; /* in a virtual base class, so its offset is not known */
	int64_t value;	 /* of an enumerator, which has no type; or of the tag, for a variant */
	enum {
		DBG_PLAIN_MEMBER,
		DBG_TAG, /* says which variant a Rust enum holds */
		DBG_VARIANT,
		DBG_OTHER_VARIANT, /* for any value that no other has */
	} role;
};

typedef VEC(struct dbg_member) dbg_member_list;

/* DWARF is asked only if the object has no BTF; a module also has the kernel's types.  `name` is as
 * in C: "task_struct", "struct page", "pid_t", "unsigned long", "ns::Class". */
const struct dbg_type *dbg_find_type(struct dbg_object *object, const char *name, const char **why);

/* The same, from headers spelled "<a.h><b.h>", which are the kernel's if `in_kernel`.  They are
 * compiled only if the kernel's BTF lacks the type, and the result is cached. */
struct dbg;
const struct dbg_type *dbg_find_header_type(struct dbg *dbg, const char *headers, bool in_kernel,
					    const char *name, const char **why);

/* The next struct or union of the same name, where unrelated files each define one; or NULL. */
const struct dbg_type *dbg_type_namesake(const struct dbg_type *type);

/* Appends the names of the object's types, for suggestions. */
void dbg_type_names(struct dbg_object *object, text_list *out);

bool dbg_find_enumerator(struct dbg_object *object, const char *name, int64_t *value);

/* The number by which the kernel knows a thing of a kind such as BTF_KIND_FUNC; or 0. */
uint32_t dbg_btf_id(struct dbg_object *object, const char *name, int kind);

/* What a pointer, array, typedef or qualifier is of, or what a function returns. */
const struct dbg_type *dbg_type_target(const struct dbg_type *type);

/* The first type that a generic one was made with, or NULL. */
const struct dbg_type *dbg_type_argument(const struct dbg_type *type);

/* Without typedefs and qualifiers, and a declared struct's definition if the object has one. */
const struct dbg_type *dbg_type_strip(const struct dbg_type *type);

const struct dbg_type *dbg_type_pointer_to(const struct dbg_type *type);
uint64_t dbg_type_size(const struct dbg_type *type);
bool dbg_type_is_aggregate(const struct dbg_type *type); /* a struct or union, once stripped */

/* As SystemTap spells it: "struct file*", "char const*", "long unsigned int". */
const char *dbg_type_name(const struct dbg_type *type);

/* A struct's or union's own members, an enum's values or a function's parameters. */
const dbg_member_list *dbg_type_members(const struct dbg_type *type);

/* Also looks inside anonymous members and base classes; the offset is from the start of `type`. */
bool dbg_find_member(const struct dbg_type *type, const char *name, struct dbg_member *out);

/* Appends the names that dbg_find_member() knows. */
void dbg_member_names(const struct dbg_type *type, text_list *out);

#endif
