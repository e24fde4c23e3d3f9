/* Reads the library's objects.  Their format is in WebAssembly's "tool conventions" for linking. */
#include "translator/bytecode/wasm.h"

#include <string.h>

#define CARRY_LIBRARY(cpu)                                                                         \
	__asm__(".pushsection .rodata\n" #cpu "_library: .incbin \"bpf-library/" #cpu              \
		".wasm\"\n" #cpu "_library_end:\n"                                                 \
		".popsection");                                                                    \
	extern const uint8_t cpu##_library[] __attribute__((visibility("hidden")));                \
	extern const uint8_t cpu##_library_end[] __attribute__((visibility("hidden")))

CARRY_LIBRARY(x86_64);
CARRY_LIBRARY(arm64);

static const struct {
	const char *cpu;
	const uint8_t *start, *end;
} libraries[] = {
	{ "x86_64", x86_64_library, x86_64_library_end },
	{ "arm64", arm64_library, arm64_library_end },
};

static const char magic[8] = "\0asm\1";

enum section {
	SECTION_CUSTOM = 0,
	SECTION_TYPE = 1,
	SECTION_IMPORT = 2,
	SECTION_FUNCTION = 3,
	SECTION_CODE = 10,
	SECTION_DATA = 11,
};

enum {
	TYPE_I64 = 0x7e,

	LINKING_SEGMENTS = 5,
	LINKING_SYMBOLS = 8,

	SYMBOL_FUNCTION = 0,
	SYMBOL_DATA = 1,
	SYMBOL_SECTION = 3,

	FLAG_LOCAL = 0x02,
	FLAG_UNDEFINED = 0x10,
	FLAG_EXPLICIT_NAME = 0x40,

	RELOCATION_OF_TYPE = 6,
	RELOCATION_LEB64 = 14,
	RELOCATION_I64 = 16,
};

struct reader {
	struct arena *arena;
	struct wasm_library *library;
	struct wasm_object *object;
	const uint8_t *at, *code, *data;
	VEC(struct wasm_symbol) functions; /* the imports first */
	uint32_t import_count;
	VEC(struct wasm_symbol *) symbols;
};

uint64_t wasm_unsigned(const uint8_t **at)
{
	uint64_t value = 0;

	for (int shift = 0;; shift += 7) {
		uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

int64_t wasm_signed(const uint8_t **at)
{
	const uint8_t *start = *at;
	uint64_t value = wasm_unsigned(at), bits = 7 * (*at - start);

	return (int64_t)(bits < 64 && (*at)[-1] & 0x40 ? value | ~UINT64_C(0) << bits : value);
}

static uint64_t number(struct reader *r)
{
	return wasm_unsigned(&r->at);
}

static const char *name(struct reader *r)
{
	uint64_t length = number(r);

	r->at += length;
	return arena_strndup(r->arena, (const char *)r->at - length, length);
}

static const char *letters(struct reader *r)
{
	uint64_t count = number(r);
	char *text = arena_array(r->arena, char, count + 1);

	for (uint64_t i = 0; i < count; i++)
		text[i] = *r->at++ == TYPE_I64 ? 'l' : 'i';
	return text;
}

static void read_type(struct reader *r)
{
	r->at++;
	const char *parameters = letters(r), *results = letters(r);

	vec_push(r->arena, &r->object->types, ((struct wasm_type){ parameters, *results ?: 'v' }));
}

static void read_function(struct reader *r)
{
	vec_push(r->arena, &r->functions,
		 ((struct wasm_symbol){ .type = &r->object->types.items[number(r)] }));
}

/* Besides functions there are a table, a memory and the stack pointer. */
static void read_import(struct reader *r)
{
	name(r);
	const char *field = name(r);
	uint8_t kind = *r->at++;

	if (kind == 0) {
		read_function(r);
		r->functions.items[r->import_count++].name = field;
	} else if (kind == 3) {
		r->at += 2;
	} else {
		r->at += kind == 1;
		for (uint64_t limits = 1 + (number(r) & 1); limits; limits--)
			number(r);
	}
}

static void read_body(struct reader *r, uint32_t index)
{
	struct wasm_symbol *function = &r->functions.items[r->import_count + index];
	uint64_t size = number(r);

	function->body = r->at;
	function->end = r->at += size;
}

/* Its flags and a constant expression for its address come first. */
static void read_segment(struct reader *r)
{
	r->at += 2;
	number(r);
	r->at++;
	uint32_t size = number(r);

	vec_push(r->arena, &r->object->segments,
		 ((struct wasm_segment){ .bytes = r->at, .size = size }));
	r->at += size;
}

static void read_symbol(struct reader *r)
{
	struct wasm_symbol *symbol = arena_new(r->arena, struct wasm_symbol);
	uint8_t kind = *r->at++;
	uint64_t flags = number(r);

	if (kind == SYMBOL_DATA) {
		symbol->name = name(r);
		if (!(flags & FLAG_UNDEFINED)) {
			symbol->index = number(r);
			symbol->offset = number(r);
			number(r);
		}
	} else {
		uint64_t index = number(r);

		if (kind == SYMBOL_FUNCTION)
			*symbol = r->functions.items[index];
		if (kind != SYMBOL_SECTION &&
		    (!(flags & FLAG_UNDEFINED) || flags & FLAG_EXPLICIT_NAME))
			symbol->name = name(r);
	}
	symbol->object = r->object;
	symbol->is_defined = !(flags & FLAG_UNDEFINED);
	vec_push(r->arena, &r->symbols, symbol);
	if (!(flags & (FLAG_UNDEFINED | FLAG_LOCAL)))
		table_put(r->arena, &r->library->symbols, symbol->name, symbol);
}

static void read_linking(struct reader *r, const uint8_t *end)
{
	for (number(r); r->at < end;) {
		uint8_t kind = *r->at++;
		uint64_t size = number(r);
		const uint8_t *next = r->at + size;

		for (uint64_t i = 0, count = number(r); i < count; i++) {
			if (kind == LINKING_SYMBOLS) {
				read_symbol(r);
			} else if (kind == LINKING_SEGMENTS) {
				r->object->segments.items[i].name = name(r);
				r->object->segments.items[i].alignment = 1U << number(r);
				number(r);
			}
		}
		r->at = next;
	}
}

static void read_relocations(struct reader *r, const uint8_t *section, wasm_relocation_list *list)
{
	number(r);
	for (uint64_t count = number(r); count; count--) {
		uint8_t kind = *r->at++;
		struct wasm_relocation relocation = { .at = section + number(r) };
		uint64_t index = number(r);

		if (kind == RELOCATION_OF_TYPE)
			continue;
		relocation.symbol = r->symbols.items[index];
		if (kind >= RELOCATION_LEB64 && kind <= RELOCATION_I64)
			relocation.addend = wasm_signed(&r->at);
		vec_push(r->arena, list, relocation);
	}
}

static void read_custom_section(struct reader *r, const uint8_t *end)
{
	const char *title = name(r);

	if (same_text(title, "linking"))
		read_linking(r, end);
	else if (same_text(title, "reloc.CODE"))
		read_relocations(r, r->code, &r->object->code_relocations);
	else if (same_text(title, "reloc.DATA"))
		read_relocations(r, r->data, &r->object->data_relocations);
}

static void read_section(struct reader *r)
{
	uint8_t kind = *r->at++;
	uint64_t size = number(r);
	const uint8_t *end = r->at + size;

	if (kind == SECTION_CODE)
		r->code = r->at;
	if (kind == SECTION_DATA)
		r->data = r->at;
	if (kind == SECTION_CUSTOM)
		read_custom_section(r, end);
	for (uint64_t i = 0, count = kind == SECTION_CUSTOM ? 0 : number(r); i < count; i++) {
		if (kind == SECTION_TYPE)
			read_type(r);
		else if (kind == SECTION_IMPORT)
			read_import(r);
		else if (kind == SECTION_FUNCTION)
			read_function(r);
		else if (kind == SECTION_CODE)
			read_body(r, i);
		else if (kind == SECTION_DATA)
			read_segment(r);
	}
	r->at = end;
}

/* Returns its end, which is where the next one's magic is. */
static const uint8_t *read_object(struct arena *arena, struct wasm_library *library,
				  const uint8_t *start, const uint8_t *end)
{
	struct reader *r = arena_new(arena, struct reader);

	r->arena = arena;
	r->library = library;
	r->object = arena_new(arena, struct wasm_object);
	for (r->at = start + sizeof(magic); r->at < end; read_section(r))
		if (end - r->at >= (ptrdiff_t)sizeof(magic) && !memcmp(r->at, magic, sizeof(magic)))
			break;
	return r->at;
}

struct wasm_library *wasm_library(struct arena *arena, const char *cpu)
{
	struct wasm_library *library = arena_new(arena, struct wasm_library);

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		for (const uint8_t *at = libraries[i].start;
		     same_text(libraries[i].cpu, cpu) && at < libraries[i].end;)
			at = read_object(arena, library, at, libraries[i].end);
	return library;
}
