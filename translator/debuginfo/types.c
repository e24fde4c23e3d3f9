#include "translator/debuginfo/btf.h"
#include "translator/debuginfo/dwarf.h"

#include <string.h>

/* Damaged debug information can make a type of itself. */
#define MOST_NESTING 64

struct type_parts {
	const struct dbg_type *target, *pointer;
	dbg_member_list members;
	bool members_read;
};

static struct arena *arena_of(const struct dbg_type *type)
{
	return object_of(type->object)->arena;
}

struct dbg_type *type_new(struct object *o, enum dbg_type_kind kind,
			  const struct type_reader *reader)
{
	struct dbg_type *type = arena_new(o->arena, struct dbg_type);

	type->kind = kind;
	type->object = &o->handle;
	type->reader = reader;
	type->parts = arena_new(o->arena, struct type_parts);
	return type;
}

const struct dbg_type *type_void(struct object *o)
{
	if (!o->void_type)
		o->void_type = type_new(o, DBG_VOID, NULL);
	return o->void_type;
}

struct dbg_type *type_wrapping(enum dbg_type_kind kind, const struct dbg_type *target)
{
	struct dbg_type *type = type_new(object_of(target->object), kind, NULL);

	type->parts->target = target;
	if (kind == DBG_POINTER)
		type->size = object_of(target->object)->is_32_bit ? 4 : 8;
	return type;
}

const struct dbg_type *dbg_type_pointer_to(const struct dbg_type *type)
{
	if (!type->parts->pointer)
		type->parts->pointer = type_wrapping(DBG_POINTER, type);
	return type->parts->pointer;
}

const struct dbg_type *dbg_type_target(const struct dbg_type *type)
{
	bool has_target =
		type->kind >= DBG_POINTER && type->kind != DBG_STRUCT && type->kind != DBG_UNION;

	if (!type->parts->target && type->reader && has_target)
		type->parts->target = type->reader->target(type);
	return type->parts->target ?: type_void(object_of(type->object));
}

const struct dbg_type *dbg_type_argument(const struct dbg_type *type)
{
	return type->reader && type->reader->argument ? type->reader->argument(type) : NULL;
}

static const struct dbg_type *find_own(struct object *o, const char *name, enum type_tag tag)
{
	if (tag == TAG_ANY) {
		for (tag = TAG_STRUCT; tag <= TAG_PLAIN; tag++) {
			const struct dbg_type *type = find_own(o, name, tag);

			if (type)
				return type;
		}
		return NULL;
	}
	return o->btf ? btf_find_type(o->btf, name, tag) : dwarf_find_type(o, name, tag);
}

/* The kernel, if a module's lookups go on to it. */
static struct object *fallback_of(struct object *o)
{
	const char *why;

	return o->handle.kind == DBG_MODULE ? object_of(dbg_kernel(o->dbg, &why)) : NULL;
}

static const struct dbg_type *find_tagged(struct object *o, const char *name, enum type_tag tag)
{
	const struct dbg_type *type = NULL;

	for (; o && !type; o = fallback_of(o))
		type = object_load(o, NULL) ? find_own(o, name, tag) : NULL;
	return type;
}

const struct dbg_type *dbg_type_strip(const struct dbg_type *type)
{
	for (int i = 0; type->kind == DBG_TYPEDEF || type->kind == DBG_QUALIFIER; i++)
		type = i < MOST_NESTING ? dbg_type_target(type)
					: type_void(object_of(type->object));
	if (!type->is_declaration || !type->name)
		return type;
	if (!type->parts->target)
		type->parts->target = find_tagged(object_of(type->object), type->name,
						  type->kind == DBG_UNION ? TAG_UNION : TAG_STRUCT)
					      ?: type;
	return type->parts->target;
}

uint64_t dbg_type_size(const struct dbg_type *type)
{
	uint64_t count = 1;

	type = dbg_type_strip(type);
	for (int i = 0; type->kind == DBG_ARRAY && i < MOST_NESTING; i++) {
		count *= type->count;
		type = dbg_type_strip(dbg_type_target(type));
	}
	return count * type->size;
}

bool dbg_type_is_aggregate(const struct dbg_type *type)
{
	type = dbg_type_strip(type);
	return type->kind == DBG_STRUCT || type->kind == DBG_UNION;
}

static const char *spell(const struct dbg_type *type, int depth)
{
	const char *name = type->name ?: "{...}", *keyword = "", *suffix = NULL;

	switch (type->kind) {
	case DBG_VOID:
		return "void";
	case DBG_FUNCTION:
		return "function";
	case DBG_INTEGER:
	case DBG_FLOAT:
	case DBG_TYPEDEF:
		return name;
	case DBG_ENUM:
		keyword = "enum";
		break;
	case DBG_STRUCT:
		keyword = type->is_class ? "class" : "struct";
		break;
	case DBG_UNION:
		keyword = "union";
		break;
	case DBG_POINTER:
		suffix = "*";
		break;
	case DBG_REFERENCE:
		suffix = "&";
		break;
	case DBG_ARRAY:
		suffix = "[]";
		break;
	case DBG_QUALIFIER:
		suffix = type->name ? arena_printf(arena_of(type), " %s", type->name) : "";
		break;
	}
	if (!suffix)
		return arena_printf(arena_of(type), "%s %s", keyword, name);
	return arena_printf(arena_of(type), "%s%s",
			    depth < MOST_NESTING ? spell(dbg_type_target(type), depth + 1) : "?",
			    suffix);
}

const char *dbg_type_name(const struct dbg_type *type)
{
	return spell(type, 0);
}

const dbg_member_list *dbg_type_members(const struct dbg_type *type)
{
	type = dbg_type_strip(type);
	bool has_members = type->kind == DBG_STRUCT || type->kind == DBG_UNION ||
			   type->kind == DBG_ENUM || type->kind == DBG_FUNCTION;

	if (has_members && type->reader && !type->parts->members_read) {
		type->parts->members_read = true;
		type->reader->members(type, &type->parts->members);
	}
	return &type->parts->members;
}

static bool find_member(const struct dbg_type *type, const char *name, struct dbg_member *out,
			int depth)
{
	if (depth > MOST_NESTING || !dbg_type_is_aggregate(type))
		return false;
	vec_each(member, dbg_type_members(type)) {
		if (same_text(member.name, name)) {
			*out = member;
			return true;
		}
	}
	vec_each(member, dbg_type_members(type)) {
		if (!member.name && find_member(member.type, name, out, depth + 1)) {
			out->bit_offset += member.bit_offset;
			out->is_virtual |= member.is_virtual;
			return true;
		}
	}
	return false;
}

bool dbg_find_member(const struct dbg_type *type, const char *name, struct dbg_member *out)
{
	return find_member(type, name, out, 0);
}

static void add_member_names(const struct dbg_type *type, text_list *out, int depth)
{
	if (depth > MOST_NESTING || !dbg_type_is_aggregate(type))
		return;
	vec_each(member, dbg_type_members(type)) {
		if (member.name)
			vec_push(arena_of(type), out, member.name);
		else
			add_member_names(member.type, out, depth + 1);
	}
}

void dbg_member_names(const struct dbg_type *type, text_list *out)
{
	add_member_names(type, out, 0);
}

const struct dbg_type *dbg_type_namesake(const struct dbg_type *type)
{
	type = dbg_type_strip(type);
	if (!type->name || !type->reader || !type->reader->namesake || !dbg_type_is_aggregate(type))
		return NULL;
	return type->reader->namesake(type);
}

text_list type_spellings(struct arena *arena, const char *name, enum type_tag *tag)
{
	static const struct {
		const char *keyword;
		enum type_tag tag;
	} keywords[] = { { "const ", TAG_ANY },	    { "volatile ", TAG_ANY },
			 { "struct ", TAG_STRUCT }, { "class ", TAG_STRUCT },
			 { "union ", TAG_UNION },   { "enum ", TAG_ENUM } };
	static const char *const synonyms[][4] = {
		{ "unsigned int", "unsigned" },
		{ "short int", "short" },
		{ "short unsigned int", "unsigned short", "unsigned short int" },
		{ "long int", "long" },
		{ "long unsigned int", "unsigned long", "unsigned long int" },
		{ "long long int", "long long" },
		{ "long long unsigned int", "unsigned long long", "unsigned long long int" },
		{ "_Bool", "bool" },
	};
	text_list spellings = { 0 };

	*tag = TAG_ANY;
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		name += strspn(name, " ");
		if (starts_with(name, keywords[i].keyword)) {
			name += strlen(keywords[i].keyword);
			*tag = keywords[i].tag;
		}
	}
	vec_push(arena, &spellings, name);
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		text_list row = { .items = (const char **)synonyms[i],
				  .count = synonyms[i][2] ? 3 : 2 };

		if (text_list_has(&row, name))
			vec_each(synonym, &row)
				vec_push(arena, &spellings, synonym);
	}
	return spellings;
}

void dbg_type_names(struct dbg_object *object, text_list *out)
{
	for (struct object *o = object_of(object); o && object_load(o, NULL); o = fallback_of(o)) {
		if (o->btf)
			btf_type_names(o->btf, out);
		else
			dwarf_type_names(o, out);
	}
}

const struct dbg_type *dbg_find_type(struct dbg_object *object, const char *name, const char **why)
{
	struct object *o = object_of(object);
	size_t length = strlen(name);
	const struct dbg_type *type;
	enum type_tag tag;

	if (!object_load(o, why))
		return NULL;
	if (length && strchr("* ", name[length - 1])) {
		type = dbg_find_type(object, arena_strndup(o->arena, name, length - 1), why);
		return type && name[length - 1] == '*' ? dbg_type_pointer_to(type) : type;
	}
	if (same_text(name, "void"))
		return type_void(o);
	text_list spellings = type_spellings(o->arena, name, &tag);

	vec_each(spelling, &spellings) {
		type = find_tagged(o, spelling, tag);
		if (type)
			return type;
	}
	if (!o->btf && !dwarf_attach(o, true))
		*why = arena_printf(o->arena, "the type '%s' is not known: %s", name, o->no_dwarf);
	else
		*why = arena_printf(o->arena, "%s has no type '%s'", object_title(o), name);
	return NULL;
}

uint32_t dbg_btf_id(struct dbg_object *object, const char *name, int kind)
{
	struct object *o = object_of(object);

	return object_load(o, NULL) && o->btf ? btf_id_of(o->btf, name, kind) : 0;
}

bool dbg_find_enumerator(struct dbg_object *object, const char *name, int64_t *value)
{
	for (struct object *o = object_of(object); o && object_load(o, NULL); o = fallback_of(o))
		if (o->btf ? btf_find_enumerator(o->btf, name, value)
			   : dwarf_find_enumerator(o, name, value))
			return true;
	return false;
}
