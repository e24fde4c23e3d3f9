#include "translator/debuginfo/btf.h"

#include "common/files/files.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct btf_index {
	struct object *object;
	struct btf_index *base;
	const char *records, *strings;
	size_t strings_size;
	const uint32_t *offsets;
	uint32_t count, first_id, first_string;
	const struct btf_name *names;
	size_t name_count;
	struct btf *parsed;		 /* see parsed_again() */
	const struct dbg_type **decoded; /* by id, less first_id; made on first use */
};

/* An enumerator is listed under the id of its enum. */
struct btf_name {
	uint32_t name, id;
};

static const char *string_at(const struct btf_index *btf, uint32_t offset)
{
	if (btf->base && offset < btf->first_string)
		return string_at(btf->base, offset);
	offset -= btf->first_string;
	return offset < btf->strings_size ? btf->strings + offset : "";
}

static const char *name_at(const struct btf_index *btf, uint32_t offset)
{
	const char *name = string_at(btf, offset);

	return *name ? name : NULL;
}

/* `id` is one of this BTF's own. */
static const struct btf_type *record_at(const struct btf_index *btf, uint32_t id)
{
	return (const void *)(btf->records + btf->offsets[id - btf->first_id]);
}

/* Returns the offset of its name. */
static uint32_t enumerator_at(const struct btf_type *record, unsigned index, int64_t *value)
{
	/* The system's headers may lack struct btf_enum64. */
	const struct {
		uint32_t name_off, low, high;
	} *wide = (const void *)(record + 1);
	const struct btf_enum *narrow = btf_enum(record);

	if (btf_kind(record) == BTF_KIND_ENUM64) {
		*value = (int64_t)((uint64_t)wide[index].high << 32 | wide[index].low);
		return wide[index].name_off;
	}
	*value = btf_kflag(record) ? (int64_t)narrow[index].val
				   : (int64_t)(uint32_t)narrow[index].val;
	return narrow[index].name_off;
}

static int compare_names(const void *left, const void *right, void *btf)
{
	const struct btf_name *a = left, *b = right;

	return strcmp(string_at(btf, a->name), string_at(btf, b->name))
		       ?: (a->id > b->id) - (a->id < b->id);
}

static void continue_from(struct btf_index *btf, struct btf_index *base)
{
	btf->base = base;
	btf->first_id = base ? base->first_id + base->count : 1;
	btf->first_string = base ? base->strings_size : 0;
}

static void add_name(struct buffer *names, uint32_t name, uint32_t id)
{
	if (name)
		buffer_add(names, &(struct btf_name){ name, id }, sizeof(struct btf_name));
}

static void free_parsed(void *parsed)
{
	btf__free(parsed);
}

/* NULL if it is damaged. */
static struct btf *parse(struct btf_blob blob, struct btf *base)
{
	libbpf_set_print(NULL);
	if (!base)
		return btf__new(blob.data, blob.size);

	/* Before version 1.4, libbpf takes split BTF only from a file. */
	AUTO_CLOSE int file = memfd_create("btf", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);

	if (file < 0 || !write_fully(file, blob.data, blob.size))
		die("cannot copy BTF to memory: %m");
	return btf__parse_raw_split(path, base);
}

/* The kernel's, for a module's to continue. */
static struct btf *parsed_again(struct btf_index *btf)
{
	if (btf->parsed)
		return btf->parsed;
	uint32_t size = btf->object->pack.parts[OBJECT_BTF_TYPES].size;
	struct btf_header header = { .magic = BTF_MAGIC,
				     .version = BTF_VERSION,
				     .hdr_len = sizeof(header),
				     .type_len = size,
				     .str_off = size,
				     .str_len = btf->strings_size };
	AUTO_BUFFER struct buffer whole = { 0 };

	buffer_add(&whole, &header, sizeof(header));
	buffer_add(&whole, btf->records, size);
	buffer_add(&whole, btf->strings, btf->strings_size);
	btf->parsed = btf__new(whole.data, whole.length);
	dbg_on_close(btf->object->dbg, free_parsed, btf->parsed);
	return btf->parsed;
}

/* Appends the types and strings that are its own, and lists them. */
static bool add_parsed(struct pack_writer *writer, const struct btf *parsed)
{
	uint32_t size;
	const struct btf_header *header = parsed ? btf__raw_data(parsed, &size) : NULL;

	if (!header || header->magic != BTF_MAGIC)
		return false;
	struct buffer *records = &writer->parts[OBJECT_BTF_TYPES];
	struct buffer *names = &writer->parts[OBJECT_BTF_NAMES];
	const char *body = (const char *)header + header->hdr_len;
	uint32_t first = btf__base_btf(parsed) ? btf__type_cnt(btf__base_btf(parsed)) : 1;
	const char *start = (const char *)btf__type_by_id(parsed, first);

	for (uint32_t id = first; id < btf__type_cnt(parsed); id++) {
		const struct btf_type *record = btf__type_by_id(parsed, id);
		uint32_t offset = records->length + ((const char *)record - start);
		int64_t value;

		buffer_add(&writer->parts[OBJECT_BTF_OFFSETS], &offset, sizeof(offset));
		add_name(names, record->name_off, id);
		for (unsigned i = 0; btf_is_any_enum(record) && i < btf_vlen(record); i++)
			add_name(names, enumerator_at(record, i, &value), id);
	}
	buffer_add(records, body + header->type_off, header->type_len);
	buffer_add(&writer->parts[OBJECT_BTF_STRINGS], body + header->str_off, header->str_len);
	return true;
}

static void sort_names(struct pack_writer *writer, struct btf_index *base)
{
	struct buffer *names = &writer->parts[OBJECT_BTF_NAMES];
	struct btf_index btf = { .strings = writer->parts[OBJECT_BTF_STRINGS].data,
				 .strings_size = writer->parts[OBJECT_BTF_STRINGS].length };

	continue_from(&btf, base);
	if (names->length)
		qsort_r(names->data, names->length / sizeof(struct btf_name),
			sizeof(struct btf_name), compare_names, &btf);
}

bool btf_write(struct pack_writer *writer, struct btf_blob blob, struct btf_index *kernel)
{
	struct btf *parsed = parse(blob, kernel ? parsed_again(kernel) : NULL);
	bool is_sound = add_parsed(writer, parsed);

	sort_names(writer, kernel);
	btf__free(parsed);
	return is_sound;
}

bool btf_write_with_summary(struct pack_writer *writer, struct btf_blob blob,
			    struct btf_blob summary)
{
	struct btf *base = parse(summary, NULL), *parsed = base ? parse(blob, base) : NULL;
	bool is_sound = add_parsed(writer, base) && add_parsed(writer, parsed);

	sort_names(writer, NULL);
	btf__free(parsed);
	btf__free(base);
	return is_sound;
}

struct btf_index *btf_open(struct object *o, struct btf_index *base)
{
	const struct pack *pack = &o->pack;

	if (!pack->parts[OBJECT_BTF_NAMES].size)
		return NULL;
	struct btf_index *btf = arena_new(o->arena, struct btf_index);

	*btf = (struct btf_index){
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

static uint32_t find_id(const struct btf_index *btf, const char *name, uint32_t kinds,
			uint32_t after);

/* Older BTF marks no character as signed.  A plain one is as the CPU has it, until Linux 6.2. */
static bool is_unmarked_signed(const struct btf_index *btf, const char *name)
{
	const struct dbg *dbg = btf->object->dbg;

	if (!same_text(name, "char"))
		return same_text(name, "signed char");
	uint32_t id = find_id(btf, "signed char", 1U << BTF_KIND_INT, 0);

	return id && !(btf_int_encoding(record_at(btf, id)) & BTF_INT_SIGNED) &&
	       dbg->cpu->char_is_signed && strverscmp(dbg->kernel->release, "6.2") < 0;
}

static void decode_integer(struct dbg_type *type, const struct btf_type *record)
{
	uint32_t encoding = btf_int_encoding(record);

	type->kind = DBG_INTEGER;
	type->is_signed =
		(encoding & BTF_INT_SIGNED) || is_unmarked_signed(type->source, type->name);
	type->is_char = record->size == 1 && !(encoding & BTF_INT_BOOL);
}

/* Older BTF cannot say that an enum is signed, but only a signed one has small negative values. */
static bool enum_is_signed(const struct btf_type *record)
{
	int64_t value;

	for (unsigned i = 0; btf_kind(record) == BTF_KIND_ENUM && i < btf_vlen(record); i++) {
		enumerator_at(record, i, &value);
		if (value > (int64_t)UINT32_MAX - 4096)
			return true;
	}
	return btf_kflag(record);
}

static void decode(struct dbg_type *type, const struct btf_type *record)
{
	static const char *const qualifiers[BTF_KIND_RESTRICT + 1] = { [BTF_KIND_CONST] = "const",
								       [BTF_KIND_VOLATILE] =
									       "volatile",
								       [BTF_KIND_RESTRICT] =
									       "restrict" };

	type->size = record->size;
	switch (btf_kind(record)) {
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
		type->kind = btf_kind(record) == BTF_KIND_UNION ? DBG_UNION : DBG_STRUCT;
		/* A module's summary of the kernel's types keeps only their names and sizes. */
		type->is_declaration = type->name && record->size && !btf_vlen(record);
		return;
	case BTF_KIND_PTR:
		type->kind = DBG_POINTER;
		type->size = sizeof(uint64_t);
		return;
	case BTF_KIND_FWD:
		type->kind = btf_kflag(record) ? DBG_UNION : DBG_STRUCT;
		type->is_declaration = true;
		break;
	case BTF_KIND_ARRAY:
		type->kind = DBG_ARRAY;
		type->count = btf_array(record)->nelems;
		break;
	case BTF_KIND_FUNC_PROTO:
		type->kind = DBG_FUNCTION;
		break;
	case BTF_KIND_TYPEDEF:
		type->kind = DBG_TYPEDEF;
		break;
	default:
		type->kind = DBG_QUALIFIER;
		type->name = btf_kind(record) < ARRAY_SIZE(qualifiers)
				     ? qualifiers[btf_kind(record)]
				     : NULL;
	}
	type->size = 0;
}

static const struct dbg_type *type_at(struct btf_index *btf, uint32_t id)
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

	return type_at(type->source,
		       type->kind == DBG_ARRAY ? btf_array(record)->type : record->type);
}

static struct dbg_member read_field(struct btf_index *btf, const struct btf_type *record,
				    unsigned index)
{
	const struct btf_member *field = btf_members(record) + index;
	struct dbg_member member = { .name = name_at(btf, field->name_off),
				     .type = type_at(btf, field->type),
				     .bit_offset = btf_member_bit_offset(record, index),
				     .bit_size = btf_member_bitfield_size(record, index) };

	/* The older way gives a bit field an integer type of its own. */
	if (!btf_kflag(record) && member.type->kind == DBG_INTEGER) {
		const struct btf_type *integer = record_at(member.type->source, member.type->id);

		member.bit_offset += btf_int_offset(integer);
		if (btf_int_bits(integer) != 8 * member.type->size)
			member.bit_size = btf_int_bits(integer);
	}
	return member;
}

static void read_members(const struct dbg_type *type, dbg_member_list *out)
{
	struct btf_index *btf = type->source;
	const struct btf_type *record = record_at(btf, type->id);
	const struct btf_param *parameters = btf_params(record);

	for (unsigned i = 0; i < btf_vlen(record); i++) {
		struct dbg_member member = { 0 };

		if (type->kind == DBG_ENUM) {
			member.name = string_at(btf, enumerator_at(record, i, &member.value));
			if (type->is_signed && btf_kind(record) == BTF_KIND_ENUM)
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
	const struct btf_index *btf = data;

	return string_at(btf, btf->names[rank].name);
}

#define KIND(name) (1U << BTF_KIND_##name)
#define ENUMS (KIND(ENUM) | KIND(ENUM64))

/* The first id above `after` that is listed under the name and is of one of the kinds; or 0. */
static uint32_t find_id(const struct btf_index *btf, const char *name, uint32_t kinds,
			uint32_t after)
{
	for (size_t rank = first_not_below(name, btf->name_count, name_by_rank, btf);
	     rank < btf->name_count && same_text(name_by_rank(btf, rank), name); rank++) {
		uint32_t id = btf->names[rank].id;

		if (id > after && (kinds & 1U << btf_kind(record_at(btf, id))))
			return id;
	}
	return 0;
}

static const struct dbg_type *find_defined(struct btf_index *btf, const char *name, uint32_t kinds,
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

const struct dbg_type *btf_find_type(struct btf_index *btf, const char *name, enum type_tag tag)
{
	static const uint32_t kinds[] = {
		[TAG_STRUCT] = KIND(STRUCT),
		[TAG_UNION] = KIND(UNION),
		[TAG_ENUM] = ENUMS,
		[TAG_PLAIN] = KIND(TYPEDEF) | KIND(INT) | KIND(FLOAT),
	};

	return find_defined(btf, name, kinds[tag], 0);
}

bool btf_find_enumerator(struct btf_index *btf, const char *name, int64_t *value)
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

void btf_type_names(struct btf_index *btf, text_list *out)
{
	for (size_t rank = 0; rank < btf->name_count; rank++)
		if (1U << btf_kind(record_at(btf, btf->names[rank].id)) &
		    (KIND(STRUCT) | KIND(UNION) | KIND(TYPEDEF)))
			vec_push(btf->object->arena, out, name_by_rank(btf, rank));
}

bool btf_has_function(const struct btf_index *btf, const char *name)
{
	return find_id(btf, name, KIND(FUNC), 0) != 0;
}

uint32_t btf_id_of(const struct btf_index *btf, const char *name, int kind)
{
	return find_id(btf, name, 1U << kind, 0);
}

static const struct dbg_type *type_of_named(struct btf_index *btf, const char *name, uint32_t kinds)
{
	uint32_t id = find_id(btf, name, kinds, 0);

	return id ? type_at(btf, record_at(btf, id)->type) : NULL;
}

const struct dbg_type *btf_find_function(struct btf_index *btf, const char *name)
{
	return type_of_named(btf, name, KIND(FUNC));
}

const struct dbg_type *btf_find_variable(struct btf_index *btf, const char *name)
{
	return type_of_named(btf, name, KIND(VAR));
}
