#include "translator/debuginfo/btf.h"

#include <linux/btf.h>
#include <stdlib.h>
#include <string.h>

struct btf {
	struct object *object;
	struct btf *base;
	const char *records, *strings;
	size_t strings_size;
	const uint32_t *offsets;
	uint32_t count, first_id, first_string;
	const struct btf_name *names;
	size_t name_count;
	const struct dbg_type **decoded; /* by id, less first_id; made on first use */
};

/* An enumerator is listed under the id of its enum. */
struct btf_name {
	uint32_t name, id;
};

static unsigned kind_of(const struct btf_type *record)
{
	return BTF_INFO_KIND(record->info);
}

static unsigned length_of(const struct btf_type *record)
{
	return BTF_INFO_VLEN(record->info);
}

/* 0 for a kind that is not known. */
static size_t record_size(const struct btf_type *record)
{
	static const struct {
		uint8_t fixed, each;
	} extras[NR_BTF_KINDS] = {
		[BTF_KIND_INT] = { sizeof(uint32_t), 0 },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag), 0 },
	};
	unsigned kind = kind_of(record);

	if (kind == BTF_KIND_UNKN || kind >= NR_BTF_KINDS)
		return 0;
	return sizeof(*record) + extras[kind].fixed + (size_t)extras[kind].each * length_of(record);
}

static const char *string_at(const struct btf *btf, uint32_t offset)
{
	if (btf->base && offset < btf->first_string)
		return string_at(btf->base, offset);
	offset -= btf->first_string;
	return offset < btf->strings_size ? btf->strings + offset : "";
}

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	const char *name = string_at(btf, offset);

	return *name ? name : NULL;
}

/* `id` is one of this BTF's own. */
static const struct btf_type *record_at(const struct btf *btf, uint32_t id)
{
	return (const void *)(btf->records + btf->offsets[id - btf->first_id]);
}

static bool is_enum(const struct btf_type *record)
{
	return kind_of(record) == BTF_KIND_ENUM || kind_of(record) == BTF_KIND_ENUM64;
}

/* Returns the offset of its name. */
static uint32_t enumerator_at(const struct btf_type *record, unsigned index, int64_t *value)
{
	const struct btf_enum64 *wide = (const struct btf_enum64 *)(record + 1);
	const struct btf_enum *narrow = (const struct btf_enum *)(record + 1);

	if (kind_of(record) == BTF_KIND_ENUM64) {
		*value = (int64_t)((uint64_t)wide[index].val_hi32 << 32 | wide[index].val_lo32);
		return wide[index].name_off;
	}
	*value = BTF_INFO_KFLAG(record->info) ? (int64_t)narrow[index].val
					      : (int64_t)(uint32_t)narrow[index].val;
	return narrow[index].name_off;
}

bool btf_add(struct pack_writer *writer, const void *data, size_t size)
{
	struct btf_header header;

	if (size < sizeof(header))
		return false;
	memcpy(&header, data, sizeof(header));
	const char *body = (const char *)data + header.hdr_len;

	if (header.magic != BTF_MAGIC || header.hdr_len > size ||
	    (uint64_t)header.type_off + header.type_len > size - header.hdr_len ||
	    (uint64_t)header.str_off + header.str_len > size - header.hdr_len ||
	    (header.str_len && body[header.str_off + header.str_len - 1]))
		return false;
	buffer_add(&writer->parts[OBJECT_BTF_TYPES], body + header.type_off, header.type_len);
	buffer_add(&writer->parts[OBJECT_BTF_STRINGS], body + header.str_off, header.str_len);
	return true;
}

static int compare_names(const void *left, const void *right, void *btf)
{
	const struct btf_name *a = left, *b = right;

	return strcmp(string_at(btf, a->name), string_at(btf, b->name))
		       ?: (a->id > b->id) - (a->id < b->id);
}

static void continue_from(struct btf *btf, const struct btf *base)
{
	btf->base = (struct btf *)base;
	btf->first_id = base ? base->first_id + base->count : 1;
	btf->first_string = base ? base->strings_size : 0;
}

static void add_name(struct buffer *names, uint32_t name, uint32_t id)
{
	if (name)
		buffer_add(names, &(struct btf_name){ name, id }, sizeof(struct btf_name));
}

bool btf_finish(struct pack_writer *writer, const struct btf *base)
{
	const struct buffer *records = &writer->parts[OBJECT_BTF_TYPES];
	struct buffer *names = &writer->parts[OBJECT_BTF_NAMES];
	struct btf btf = { .strings = writer->parts[OBJECT_BTF_STRINGS].data,
			   .strings_size = writer->parts[OBJECT_BTF_STRINGS].length };

	continue_from(&btf, base);
	for (uint32_t at = 0, id = btf.first_id; at < records->length; id++) {
		const struct btf_type *record = (const void *)(records->data + at);
		size_t left = records->length - at;
		size_t size = left >= sizeof(*record) ? record_size(record) : 0;
		int64_t value;

		if (!size || size > left)
			return false;
		buffer_add(&writer->parts[OBJECT_BTF_OFFSETS], &at, sizeof(at));
		add_name(names, record->name_off, id);
		for (unsigned i = 0; is_enum(record) && i < length_of(record); i++)
			add_name(names, enumerator_at(record, i, &value), id);
		at += size;
	}
	if (names->length)
		qsort_r(names->data, names->length / sizeof(struct btf_name),
			sizeof(struct btf_name), compare_names, &btf);
	return true;
}

struct btf *btf_open(struct object *o, struct btf *base)
{
	const struct pack *pack = &o->pack;

	if (!pack->parts[OBJECT_BTF_NAMES].size)
		return NULL;
	struct btf *btf = arena_new(o->arena, struct btf);

	*btf = (struct btf){
		.object = o,
		.records = pack->parts[OBJECT_BTF_TYPES].data,
		.strings = pack->parts[OBJECT_BTF_STRINGS].data,
		.strings_size = pack->parts[OBJECT_BTF_STRINGS].size,
		.offsets = pack->parts[OBJECT_BTF_OFFSETS].data,
		.count = pack_count(pack, OBJECT_BTF_OFFSETS, uint32_t),
		.names = pack->parts[OBJECT_BTF_NAMES].data,
		.name_count = pack_count(pack, OBJECT_BTF_NAMES, struct btf_name),
	};
	continue_from(btf, base);
	return btf;
}

static const struct type_reader btf_reader;

static void decode_integer(struct dbg_type *type, const struct btf_type *record)
{
	uint32_t encoding = BTF_INT_ENCODING(*(const uint32_t *)(record + 1));

	type->kind = DBG_INTEGER;
	type->is_signed = encoding & BTF_INT_SIGNED;
	type->is_char = record->size == 1 && !(encoding & BTF_INT_BOOL);
}

/* Older BTF cannot say that an enum is signed, but only a signed one has small negative values. */
static bool enum_is_signed(const struct btf_type *record)
{
	int64_t value;

	for (unsigned i = 0; kind_of(record) == BTF_KIND_ENUM && i < length_of(record); i++) {
		enumerator_at(record, i, &value);
		if (value > (int64_t)UINT32_MAX - 4096)
			return true;
	}
	return BTF_INFO_KFLAG(record->info);
}

static void decode(struct dbg_type *type, const struct btf_type *record)
{
	static const char *const qualifiers[NR_BTF_KINDS] = { [BTF_KIND_CONST] = "const",
							      [BTF_KIND_VOLATILE] = "volatile",
							      [BTF_KIND_RESTRICT] = "restrict" };

	type->size = record->size;
	switch (kind_of(record)) {
	case BTF_KIND_INT:
		decode_integer(type, record);
		return;
	case BTF_KIND_FLOAT:
		type->kind = DBG_FLOAT;
		return;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		type->kind = DBG_ENUM;
		type->is_signed = enum_is_signed(record);
		return;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		type->kind = kind_of(record) == BTF_KIND_UNION ? DBG_UNION : DBG_STRUCT;
		/* A module's summary of the kernel's types keeps only their names and sizes. */
		type->is_declaration = type->name && record->size && !length_of(record);
		return;
	case BTF_KIND_PTR:
		type->kind = DBG_POINTER;
		type->size = sizeof(uint64_t);
		return;
	case BTF_KIND_FWD:
		type->kind = BTF_INFO_KFLAG(record->info) ? DBG_UNION : DBG_STRUCT;
		type->is_declaration = true;
		break;
	case BTF_KIND_ARRAY:
		type->kind = DBG_ARRAY;
		type->count = ((const struct btf_array *)(record + 1))->nelems;
		break;
	case BTF_KIND_FUNC_PROTO:
		type->kind = DBG_FUNCTION;
		break;
	case BTF_KIND_TYPEDEF:
		type->kind = DBG_TYPEDEF;
		break;
	default:
		type->kind = DBG_QUALIFIER;
		type->name = qualifiers[kind_of(record)];
	}
	type->size = 0;
}

static const struct dbg_type *type_at(struct btf *btf, uint32_t id)
{
	if (btf->base && id < btf->first_id)
		return type_at(btf->base, id);
	if (id - btf->first_id >= btf->count)
		return type_void(btf->object);
	if (!btf->decoded) {
		/* Only the pages that are touched take memory. */
		btf->decoded = xcalloc(btf->count, sizeof(const struct dbg_type *));
		dbg_on_close(btf->object->dbg, free, btf->decoded);
	}
	const struct dbg_type **slot = &btf->decoded[id - btf->first_id];

	if (!*slot) {
		struct dbg_type *type = type_new(btf->object, DBG_VOID, &btf_reader);

		type->source = btf;
		type->id = id;
		type->name = name_at(btf, record_at(btf, id)->name_off);
		decode(type, record_at(btf, id));
		*slot = type;
	}
	return *slot;
}

static const struct dbg_type *read_target(const struct dbg_type *type)
{
	const struct btf_type *record = record_at(type->source, type->id);

	return type_at(type->source, type->kind == DBG_ARRAY
					     ? ((const struct btf_array *)(record + 1))->type
					     : record->type);
}

static struct dbg_member read_field(struct btf *btf, const struct btf_type *record, unsigned index)
{
	const struct btf_member *field = (const struct btf_member *)(record + 1) + index;
	struct dbg_member member = { .name = name_at(btf, field->name_off),
				     .type = type_at(btf, field->type),
				     .bit_offset = field->offset };

	if (BTF_INFO_KFLAG(record->info)) {
		member.bit_offset = BTF_MEMBER_BIT_OFFSET(field->offset);
		member.bit_size = BTF_MEMBER_BITFIELD_SIZE(field->offset);
	} else if (member.type->kind == DBG_INTEGER) {
		/* The older way gives a bit field an integer type of its own. */
		uint32_t bits =
			*(const uint32_t *)(record_at(member.type->source, member.type->id) + 1);

		member.bit_offset += BTF_INT_OFFSET(bits);
		if (BTF_INT_BITS(bits) != 8 * member.type->size)
			member.bit_size = BTF_INT_BITS(bits);
	}
	return member;
}

static void read_members(const struct dbg_type *type, dbg_member_list *out)
{
	struct btf *btf = type->source;
	const struct btf_type *record = record_at(btf, type->id);
	const struct btf_param *parameters = (const struct btf_param *)(record + 1);

	for (unsigned i = 0; i < length_of(record); i++) {
		struct dbg_member member = { 0 };

		if (type->kind == DBG_ENUM) {
			member.name = string_at(btf, enumerator_at(record, i, &member.value));
			if (type->is_signed && kind_of(record) == BTF_KIND_ENUM)
				member.value = (int32_t)member.value;
		} else if (type->kind != DBG_FUNCTION) {
			member = read_field(btf, record, i);
		} else if (parameters[i].type) {
			member.name = name_at(btf, parameters[i].name_off);
			member.type = type_at(btf, parameters[i].type);
		} else {
			break; /* the `...` */
		}
		vec_push(btf->object->arena, out, member);
	}
}

static const char *name_by_rank(const void *data, size_t rank)
{
	const struct btf *btf = data;

	return string_at(btf, btf->names[rank].name);
}

#define KIND(name) (1U << BTF_KIND_##name)
#define ENUMS (KIND(ENUM) | KIND(ENUM64))

/* The first id above `after` that is listed under the name and is of one of the kinds; or 0. */
static uint32_t find_id(const struct btf *btf, const char *name, uint32_t kinds, uint32_t after)
{
	for (size_t rank = first_not_below(name, btf->name_count, name_by_rank, btf);
	     rank < btf->name_count && same_text(name_by_rank(btf, rank), name); rank++) {
		uint32_t id = btf->names[rank].id;

		if (id > after && (kinds & 1U << kind_of(record_at(btf, id))))
			return id;
	}
	return 0;
}

static const struct dbg_type *find_defined(struct btf *btf, const char *name, uint32_t kinds,
					   uint32_t after)
{
	for (uint32_t id = after; (id = find_id(btf, name, kinds, id));) {
		const struct dbg_type *type = type_at(btf, id);

		if (!type->is_declaration && same_text(type->name, name))
			return type;
	}
	return NULL;
}

static const struct dbg_type *read_namesake(const struct dbg_type *type)
{
	return find_defined(type->source, type->name, KIND(STRUCT) | KIND(UNION), type->id);
}

static const struct type_reader btf_reader = {
	.target = read_target,
	.members = read_members,
	.namesake = read_namesake,
};

const struct dbg_type *btf_find_type(struct btf *btf, const char *name, enum type_tag tag)
{
	static const uint32_t kinds[] = {
		[TAG_STRUCT] = KIND(STRUCT),
		[TAG_UNION] = KIND(UNION),
		[TAG_ENUM] = ENUMS,
		[TAG_PLAIN] = KIND(TYPEDEF) | KIND(INT) | KIND(FLOAT),
	};

	return find_defined(btf, name, kinds[tag], 0);
}

bool btf_find_enumerator(struct btf *btf, const char *name, int64_t *value)
{
	for (uint32_t id = 0; (id = find_id(btf, name, ENUMS, id));) {
		vec_each(member, dbg_type_members(type_at(btf, id))) {
			if (!same_text(member.name, name))
				continue;
			*value = member.value;
			return true;
		}
	}
	return false;
}

void btf_type_names(struct btf *btf, text_list *out)
{
	for (size_t rank = 0; rank < btf->name_count; rank++)
		if (1U << kind_of(record_at(btf, btf->names[rank].id)) &
		    (KIND(STRUCT) | KIND(UNION) | KIND(TYPEDEF)))
			vec_push(btf->object->arena, out, name_by_rank(btf, rank));
}

bool btf_has_function(const struct btf *btf, const char *name)
{
	return find_id(btf, name, KIND(FUNC), 0) != 0;
}

static const struct dbg_type *type_of_named(struct btf *btf, const char *name, uint32_t kinds)
{
	uint32_t id = find_id(btf, name, kinds, 0);

	return id ? type_at(btf, record_at(btf, id)->type) : NULL;
}

const struct dbg_type *btf_find_function(struct btf *btf, const char *name)
{
	return type_of_named(btf, name, KIND(FUNC));
}

const struct dbg_type *btf_find_variable(struct btf *btf, const char *name)
{
	return type_of_named(btf, name, KIND(VAR));
}
