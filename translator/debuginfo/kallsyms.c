/* The symbol tables inside a stripped kernel.  Nothing points at them, so they are found by shape:
 *
 *   count, names, markers   each name is a length and that many token numbers; a marker is the
 *                           offset of every 256th name
 *   tokens, token offsets   256 strings, in which each digit stands for itself
 *   offsets, base           the addresses; before the count, or after the token offsets */
#include "translator/debuginfo/symbols.h"

#include <ctype.h>
#include <string.h>

#define TOKENS 256
#define LEAST_SYMBOLS 1000
#define MOST_SYMBOLS (1 << 22)
#define MOST_NAME 1024
#define LONGEST_HEADER 0x10000

struct tables {
	const unsigned char *data; /* the read-only data */
	size_t size;
	uint64_t address, text_address;
	size_t tokens, token_offsets, count_at, names; /* all offsets into data */
	uint32_t count;
	size_t offsets;
	uint64_t base;
	enum {
		FROM_BASE,
		ABSOLUTE_PER_CPU,
		FROM_ITSELF
	} encoding;
};

/* Zero beyond the data. */
static uint64_t number_at(const struct tables *t, size_t at, size_t size)
{
	uint64_t value = 0;

	if (at <= t->size && size <= t->size - at)
		memcpy(&value, t->data + at, size);
	return value;
}

static size_t align(size_t at, size_t to)
{
	return (at + to - 1) / to * to;
}

static size_t token_offset(const struct tables *t, size_t token)
{
	return number_at(t, t->token_offsets + 2 * token, 2);
}

static const char *token_text(const struct tables *t, size_t token)
{
	return (const char *)t->data + t->tokens + token_offset(t, token);
}

static bool tokens_fit(struct tables *t, size_t zero_at, size_t offsets_at)
{
	t->token_offsets = offsets_at;
	if (token_offset(t, 0) != 0 || token_offset(t, '0') > zero_at ||
	    token_offset(t, '9') != token_offset(t, '0') + 18)
		return false;
	t->tokens = zero_at - token_offset(t, '0');
	for (size_t i = 1; i < TOKENS; i++)
		if (token_offset(t, i) <= token_offset(t, i - 1) ||
		    t->tokens + token_offset(t, i) >= offsets_at)
			return false;
	return true;
}

static bool find_tokens(struct tables *t)
{
	static const char digits[] = { '0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
				       '5', 0, '6', 0, '7', 0, '8', 0, '9', 0 };
	const unsigned char *end = t->data + t->size;

	for (const unsigned char *zero = t->data;
	     (zero = memmem(zero, end - zero, digits, sizeof(digits))); zero++) {
		size_t zero_at = zero - t->data, at = zero_at;

		for (int i = '0'; i < TOKENS && at < t->size; i++)
			at += strnlen((const char *)t->data + at, t->size - at) + 1;
		if (tokens_fit(t, zero_at, align(at, 8)) || tokens_fit(t, zero_at, align(at, 4)))
			return true;
	}
	return false;
}

/* Moves *at past a name's length, and returns that. */
static size_t name_length(const struct tables *t, size_t *at)
{
	size_t length = number_at(t, (*at)++, 1);

	return length < 0x80 ? length : (length & 0x7f) | number_at(t, (*at)++, 1) << 7;
}

static bool names_fit(struct tables *t, size_t names)
{
	size_t at = names, first_marker = 0;

	for (uint32_t i = 0; i < t->count; i++) {
		if (i == 256)
			first_marker = at - names;
		size_t length = name_length(t, &at);

		if (!length || at + length > t->tokens ||
		    !isalpha((unsigned char)*token_text(t, t->data[at])))
			return false;
		at += length;
	}
	t->names = names;
	return number_at(t, align(at, 8), 8) == first_marker << 32 ||
	       number_at(t, align(at, 4), 8) == first_marker << 32;
}

static bool find_names(struct tables *t)
{
	for (t->count_at = t->tokens & ~(size_t)3; t->count_at > 0; t->count_at -= 4) {
		t->count = number_at(t, t->count_at, 4);
		if (t->count >= LEAST_SYMBOLS && t->count <= MOST_SYMBOLS &&
		    (names_fit(t, t->count_at + 8) || names_fit(t, t->count_at + 4)))
			return true;
	}
	return false;
}

static uint64_t symbol_address(const struct tables *t, size_t index)
{
	size_t at = t->offsets + 4 * index;
	int64_t offset = (int32_t)number_at(t, at, 4);

	switch (t->encoding) {
	case ABSOLUTE_PER_CPU:
		return offset >= 0 ? (uint64_t)offset : t->base - 1 - offset;
	case FROM_ITSELF:
		return t->address + at + offset;
	case FROM_BASE:
		break;
	}
	return t->base + (uint32_t)offset;
}

/* An image may start with a header that has no symbol. */
static bool starts_code(const struct tables *t, size_t index)
{
	return symbol_address(t, index) - t->text_address <= LONGEST_HEADER;
}

/* The right reading is sorted, and has a symbol where the code starts. */
static bool offsets_fit(struct tables *t, size_t offsets, size_t base_at)
{
	t->offsets = offsets;
	t->base = number_at(t, base_at, 8);
	for (t->encoding = FROM_BASE; t->encoding <= FROM_ITSELF; t->encoding++) {
		bool has_text = false;
		size_t i = 1;

		for (; i < t->count && symbol_address(t, i - 1) <= symbol_address(t, i); i++)
			has_text |= starts_code(t, i - 1);
		if (i == t->count && has_text && symbol_address(t, i - 1) > t->address &&
		    (t->encoding != FROM_BASE || starts_code(t, 0)))
			return true;
	}
	return false;
}

static bool find_offsets(struct tables *t)
{
	size_t size = 4 * (size_t)t->count, after = t->token_offsets + 2 * (size_t)TOKENS;

	return offsets_fit(t, after, align(after + size, 8)) ||
	       offsets_fit(t, t->count_at - 8 - align(size, 8), t->count_at - 8);
}

bool symbols_add_kallsyms(struct pack_writer *writer, const struct elf_file *kernel)
{
	GElf_Shdr text, constants;

	if (!elf_file_section(kernel, ".text", &text) ||
	    !elf_file_section(kernel, ".rodata", &constants))
		return false;
	struct tables t = { .data = (const unsigned char *)kernel->data + constants.sh_offset,
			    .size = constants.sh_size,
			    .address = constants.sh_addr,
			    .text_address = text.sh_addr };

	if (!find_tokens(&t) || !find_names(&t) || !find_offsets(&t))
		return false;
	for (size_t i = 0, at = t.names; i < t.count; i++) {
		char name[MOST_NAME] = "";
		size_t used = 0;

		for (size_t left = name_length(&t, &at); left > 0; left--)
			for (const char *c = token_text(&t, t.data[at++]); *c; c++)
				if (used < sizeof(name) - 1)
					name[used++] = *c;
		symbols_add_lettered(writer, name + 1, name[0], symbol_address(&t, i));
	}
	return true;
}
