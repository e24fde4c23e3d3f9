#include "translator/bytecode/image.h"

#include "runtime/include/stp_bpf.h"
#include "translator/bytecode/wasm.h"

#include <string.h>

void image_open(struct image *image, struct arena *arena, const struct cpu *cpu,
		struct image_target *target)
{
	*image = (struct image){ .arena = arena,
				 .cpu = cpu,
				 .target = target,
				 .library = wasm_library(arena, cpu->name) };
	image_add(image, NULL, STP_BPF_HEADER + sizeof(struct stp_bpf_header), 1, false);
}

void image_close(struct image *image)
{
	buffer_free(&image->bytes);
}

uint32_t image_add(struct image *image, const void *bytes, uint64_t size, uint32_t alignment,
		   bool is_constant)
{
	struct buffer *all = &image->bytes;
	uint64_t address = (all->length + alignment - 1) / alignment * alignment;
	uint64_t more = address + size - all->length;

	if (address + size > STP_BPF_MOST_HEAP / 2)
		die("this script's globals take more than %u MB, which is too much for BPF; lower "
		    "-DMAXSTRINGLEN, or keep them in an array",
		    STP_BPF_MOST_HEAP >> 21);
	memset(buffer_reserve(all, more), 0, more);
	all->length += more;
	if (bytes)
		memcpy(all->data + address, bytes, size);
	if (is_constant && size)
		vec_push(image->arena, &image->constants,
			 ((struct constant_range){ address, address + size }));
	return address;
}

/* Strings are read a word at a time. */
uint32_t image_text(struct image *image, const char *text)
{
	uint32_t *address = text ? table_get(&image->texts, text) : &(uint32_t){ 0 };

	if (address)
		return *address;
	size_t length = strlen(text);

	address = arena_new(image->arena, uint32_t);
	*address = image_add(image, NULL, (length + 8) / 8 * 8, 8, true);
	memcpy(image_at(image, *address), text, length);
	table_put(image->arena, &image->texts, text, address);
	return *address;
}

void *image_at(const struct image *image, uint32_t address)
{
	return image->bytes.data + address;
}

bool image_holds_constant(const struct image *image, int64_t address, uint32_t size)
{
	for (uint32_t low = 0, high = image->constants.count; low < high;) {
		uint32_t middle = (low + high) / 2;
		const struct constant_range *range = &image->constants.items[middle];

		if (address < range->start)
			high = middle;
		else if (address >= range->end)
			low = middle + 1;
		else
			return address + size <= range->end;
	}
	return false;
}

void image_define(struct image *image, const char *name, uint32_t address)
{
	table_put(image->arena, &image->defined, name,
		  arena_copy(image->arena, &address, sizeof(address)));
}

bool image_library_has(const struct image *image, const char *name)
{
	return table_get(&image->library->symbols, name);
}

static struct wasm_symbol *symbol_named(struct image *image, const char *name)
{
	struct wasm_symbol *symbol = table_get(&image->library->symbols, name);

	if (!symbol)
		die("this script has met a bug in spile, which should be reported: the library for "
		    "BPF has no '%s'",
		    name);
	return symbol;
}

struct wasm_symbol *image_resolve(struct image *image, struct wasm_symbol *symbol)
{
	return symbol->is_defined ? symbol : symbol_named(image, symbol->name);
}

struct code_function *image_link_function(struct image *image, struct wasm_symbol *symbol)
{
	symbol = image_resolve(image, symbol);
	if (symbol->function)
		return symbol->function;
	symbol->function = code_new_function(image->arena, symbol->name);
	symbol->function->parameters = symbol->type->parameters;
	symbol->function->gives = symbol->type->gives;
	symbol->function->is_quick = starts_with(symbol->name, "stp_quick_");
	vec_push(image->arena, &image->unlifted, symbol);
	return symbol->function;
}

struct code_function *image_function(struct image *image, const char *name)
{
	return image_link_function(image, symbol_named(image, name));
}

uint32_t image_pointer_to(struct image *image, struct code_function *function)
{
	vec_each(known, &image->pointed_to)
		if (known == function)
			return known_index + 1;
	vec_push(image->arena, &image->pointed_to, function);
	return image->pointed_to.count;
}

static uint32_t place_segment(struct image *image, struct wasm_object *object,
			      struct wasm_segment *segment)
{
	if (segment->address)
		return segment->address;
	segment->address = image_add(image, segment->bytes, segment->size, segment->alignment,
				     starts_with(segment->name, ".rodata"));
	vec_each(relocation, &object->data_relocations) {
		uint64_t offset = relocation.at - segment->bytes;

		if (offset >= segment->size)
			continue;
		uint64_t value = image_value_of(image, relocation.symbol) + relocation.addend;

		memcpy(image_at(image, segment->address + offset), &value, sizeof(value));
	}
	return segment->address;
}

uint64_t image_value_of(struct image *image, struct wasm_symbol *symbol)
{
	const uint32_t *given = table_get(&image->defined, symbol->name);

	if (given && !symbol->is_defined)
		return *given;
	symbol = image_resolve(image, symbol);
	if (symbol->type)
		return image_pointer_to(image, image_link_function(image, symbol));
	return place_segment(image, symbol->object,
			     &symbol->object->segments.items[symbol->index]) +
	       symbol->offset;
}

uint32_t image_variable(struct image *image, const char *name)
{
	return image_value_of(image, symbol_named(image, name));
}

struct code_function *image_switchboard(struct image *image, const char *parameters, char gives)
{
	const char *key = arena_printf(image->arena, "(*)%c:%s", gives, parameters);
	struct code_function *board = table_get(&image->switchboards, key);

	if (!board) {
		board = code_new_function(image->arena, key);
		board->parameters = parameters;
		board->gives = gives;
		table_put(image->arena, &image->switchboards, key, board);
	}
	return board;
}

static void build_switchboard(struct image *image, struct code_function *board)
{
	uint32_t count = strlen(board->parameters);
	struct builder b = code_start(image->arena, board, count + 1);
	struct code_value *values = arena_array(image->arena, struct code_value, count + 1);

	for (uint32_t i = 0; i <= count; i++)
		values[i] = code_parameter(&b, i);
	vec_each(callee, &image->pointed_to) {
		if (callee->gives != board->gives ||
		    !same_text(callee->parameters, board->parameters))
			continue;
		struct code_block *other = code_new_block(&b);

		code_branch(&b, BPF_JNE, values[count], code_number(callee_index + 1), other);
		struct code_value result = code_call(&b, callee, WISH_NONE, values, count);

		code_return(&b, board->gives == 'v' ? NULL : &result);
		code_place(&b, other);
	}
}

void image_finish(struct image *image)
{
	vec_each(symbol, &image->unlifted)
		wasm_lift(image, symbol);
	vec_each(entry, &image->switchboards.entries)
		build_switchboard(image, entry.value);
}
