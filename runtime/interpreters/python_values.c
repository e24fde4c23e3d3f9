/* CPython's objects, as text. */
#include "interpreters/python.h"

#define DEEPEST 3
#define MOST_ITEMS 32
#define MOST_NAMES 4096 /* that are searched in a dict */
#define DIGIT_BITS 30

/* In a type's flags */
enum {
	TYPE_FLAGS = 168,
	IS_INT = 1 << 24,
	IS_LIST = 1 << 25,
	IS_TUPLE = 1 << 26,
	IS_BYTES = 1 << 27,
	IS_STR = 1 << 28,
	IS_DICT = 1 << 29,
};

struct characters {
	u64 address, count;
	u32 size;
};

static u64 flags_of(struct stp_python *p, u64 object)
{
	return stp_python_word(p, stp_python_word(p, object + PY_TYPE) + TYPE_FLAGS);
}

static struct characters characters_of(struct stp_python *p, u64 text)
{
	enum {
		STATE = 32,
		IS_COMPACT = 1 << 5,
		IS_ASCII = 1 << 6,
		WIDE = 72
	};
	u64 state = stp_user_number(p->c, text + STATE, 1);
	u64 address = !(state & IS_COMPACT) ? stp_python_word(p, text + WIDE)
					    : text + (state & IS_ASCII ? PY_ASCII : WIDE);

	return (struct characters){ address, stp_python_word(p, text + PY_SIZE), state >> 2 & 7 };
}

static u32 character_at(struct stp_python *p, const struct characters *text, u64 index)
{
	return stp_user_number(p->c, text->address + index * text->size, text->size);
}

static int goes_on(const struct stp_python *p)
{
	return !p->c->failed && p->sink.length <= p->sink.room;
}

void stp_python_add_text(struct stp_python *p, u64 object)
{
	struct characters text = characters_of(p, object);

	for (u64 i = 0; i < text.count && goes_on(p); i++)
		stp_sink_utf8(&p->sink, character_at(p, &text, i));
}

/* A script's names are ASCII. */
int stp_python_text_is(struct stp_python *p, u64 object, const char *wanted)
{
	if (stp_python_word(p, object + PY_SIZE) != stp_string_length(wanted))
		return 0;
	struct characters text = characters_of(p, object);

	for (u64 i = 0; i < text.count; i++)
		if (character_at(p, &text, i) != (u8)wanted[i])
			return 0;
	return 1;
}

static void add_quoted(struct stp_python *p, struct characters text, int is_bytes)
{
	sink_text(&p->sink, is_bytes ? "b'" : "'");
	for (u64 i = 0; i < text.count && goes_on(p); i++) {
		u32 code = character_at(p, &text, i);

		if (code == '\n' || code == '\r' || code == '\t')
			sink_text(&p->sink, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
		else if (code == '\'' || code == '\\')
			stp_sink_formatted(&p->sink, "\\%c", code);
		else if (code < ' ' || (code >= 0x7f && (is_bytes || code <= 0xa0)))
			stp_sink_formatted(&p->sink, "\\x%02x", code);
		else
			stp_sink_utf8(&p->sink, code);
	}
	sink_byte(&p->sink, '\'');
}

static void read_type_name(struct stp_python *p, u64 type, char *name, u32 size)
{
	u64 address = stp_python_word(p, type + PY_TYPE_NAME);

	if (stp_try_read_string(name, size, (s64)address, 1) < 0) {
		*name = '\0';
		stp_read_fault(p->c, (s64)address, 1);
	}
}

void stp_python_add_type(struct stp_python *p, u64 type)
{
	char name[64];

	read_type_name(p, type, name, sizeof(name));
	sink_text(&p->sink, name);
}

int stp_python_type_is(struct stp_python *p, u64 object, const char *wanted)
{
	char name[16];

	read_type_name(p, stp_python_word(p, object + PY_TYPE), name, sizeof(name));
	return !__builtin_strcmp(name, wanted);
}

/* One that takes more than 64 bits is written in hexadecimal. */
static void add_int(struct stp_python *p, u64 object)
{
	s64 count = (s64)stp_python_word(p, object + PY_SIZE);
	u64 value = 0;
	int is_long = 0;

	sink_text(&p->sink, count < 0 ? "-" : "");
	count = count < 0 ? -count : count;
	for (s64 i = count - 1; i >= 0 && !is_long; i--) {
		is_long = value >> (64 - DIGIT_BITS) != 0;
		value = value << DIGIT_BITS | stp_user_number(p->c, object + PY_ITEMS + 4 * i, 4);
		is_long |= count > 3;
	}
	if (!is_long) {
		stp_sink_formatted(&p->sink, "%u", (s64)value);
		return;
	}
	sink_text(&p->sink, "0x");
	for (s64 pair = (count - 1) / 2; pair >= 0 && goes_on(p); pair--) {
		u64 digits = stp_user_number(p->c, object + PY_ITEMS + 8 * pair,
					     2 * pair + 1 < count ? 8 : 4);

		stp_sink_formatted(&p->sink, pair == (count - 1) / 2 ? "%x" : "%015x",
				   (s64)(digits >> 32 << DIGIT_BITS | (u32)digits));
	}
}

/* Writes what comes before an item.  Returns 0 if the rest are left out. */
static int start_item(struct stp_python *p, u64 index, u32 depth)
{
	sink_text(&p->sink, index ? ", " : "");
	if (index < MOST_ITEMS && depth < DEEPEST && goes_on(p))
		return 1;
	sink_text(&p->sink, "...");
	return 0;
}

static void add_sequence(struct stp_python *p, u64 object, int is_list, u32 depth)
{
	u64 items = is_list ? stp_python_word(p, object + PY_ITEMS) : object + PY_ITEMS;
	u64 count = stp_python_word(p, object + PY_SIZE);

	sink_byte(&p->sink, is_list ? '[' : '(');
	for (u64 i = 0; i < count && start_item(p, i, depth); i++)
		stp_python_add_value(p, stp_python_word(p, items + 8 * i), depth + 1);
	sink_text(&p->sink, is_list ? "]" : count == 1 ? ",)" : ")");
}

/* Where a dict's keys and values are, each `stride` bytes from the last. */
struct entries {
	u64 keys, values, count;
	u32 stride, value_stride;
};

static struct entries entries_of(struct stp_python *p, u64 dict)
{
	u64 table = stp_python_word(p, dict + 32), apart = stp_python_word(p, dict + 40);
	u64 shape = stp_python_word(p, table + 8);
	struct entries all = { .stride = 24 };

	if (p->version >= 11) {
		all.stride = shape >> 16 & 0xff ? 16 : 24; /* str keys keep their own hashes */
		all.keys = table + 32 + (1ULL << (shape >> 8 & 63));
		all.count = stp_python_word(p, table + 24);
	} else {
		all.keys = table + 40 + shape * (shape <= 0xff ? 1 : shape <= 0xffff ? 2 : 4);
		all.count = stp_python_word(p, table + 32);
	}
	all.keys += all.stride - 16;
	all.values = apart ?: all.keys + 8;
	all.value_stride = apart ? 8 : all.stride;
	return all;
}

u64 stp_python_look_up(struct stp_python *p, u64 dict, const char *name)
{
	struct entries all = entries_of(p, dict);

	for (u64 i = 0; i < all.count && i < MOST_NAMES && !p->c->failed; i++) {
		u64 key = stp_python_word(p, all.keys + i * all.stride);

		if (key && flags_of(p, key) & IS_STR && stp_python_text_is(p, key, name))
			return stp_python_word(p, all.values + i * all.value_stride);
	}
	return 0;
}

static void add_dict(struct stp_python *p, u64 dict, u32 depth)
{
	struct entries all = entries_of(p, dict);

	sink_byte(&p->sink, '{');
	for (u64 i = 0, shown = 0; i < all.count; i++) {
		u64 value = stp_python_word(p, all.values + i * all.value_stride);

		if (!value && i < MOST_NAMES)
			continue;
		if (!start_item(p, i < MOST_NAMES ? shown++ : MOST_ITEMS, depth))
			break;
		stp_python_add_value(p, stp_python_word(p, all.keys + i * all.stride), depth + 1);
		sink_text(&p->sink, ": ");
		stp_python_add_value(p, value, depth + 1);
	}
	sink_byte(&p->sink, '}');
}

void stp_python_add_value(struct stp_python *p, u64 object, u32 depth)
{
	u64 flags = flags_of(p, object);

	if (flags & IS_INT && stp_python_type_is(p, object, "bool")) {
		sink_text(&p->sink, stp_python_word(p, object + PY_SIZE) ? "True" : "False");
	} else if (flags & IS_INT) {
		add_int(p, object);
	} else if (flags & IS_STR) {
		add_quoted(p, characters_of(p, object), 0);
	} else if (flags & IS_BYTES) {
		add_quoted(p,
			   (struct characters){ object + PY_BYTES,
						stp_python_word(p, object + PY_SIZE), 1 },
			   1);
	} else if (flags & (IS_LIST | IS_TUPLE)) {
		add_sequence(p, object, !!(flags & IS_LIST), depth);
	} else if (flags & IS_DICT) {
		add_dict(p, object, depth);
	} else if (stp_python_type_is(p, object, "float")) {
		stp_sink_double(p->c, &p->sink, stp_python_word(p, object + PY_CONTENT), 0);
	} else if (stp_python_type_is(p, object, "NoneType")) {
		sink_text(&p->sink, "None");
	} else {
		sink_byte(&p->sink, '<');
		stp_python_add_type(p, stp_python_word(p, object + PY_TYPE));
		stp_sink_formatted(&p->sink, " object at %p>", (s64)object);
	}
}
