/* The library for BPF, as clang leaves it: WebAssembly objects with 64-bit pointers.
 *
 * clang's own BPF target takes no more than five arguments, no struct by value, no `...` and no
 * signed division, so it could not compile the files that the module's runtime has too. WebAssembly
 * takes any C, and its one memory is just the script's heap.  The objects are part of this program,
 * so nothing here looks for damage in them. */
#ifndef BYTECODE_WASM_H
#define BYTECODE_WASM_H

#include "translator/bytecode/image.h"

struct wasm_type {
	const char *parameters; /* as in struct code_function */
	char gives;
};

struct wasm_symbol {
	const char *name;
	struct wasm_object *object;
	bool is_defined;
	const struct wasm_type *type; /* NULL unless it is a function */
	uint32_t index, offset;	      /* of data: its segment, and where it is in that */
	const uint8_t *body, *end;    /* of a function */
	struct code_function *function;
};

struct wasm_relocation {
	const uint8_t *at;
	struct wasm_symbol *symbol;
	int64_t addend;
};

struct wasm_segment {
	const char *name;
	const uint8_t *bytes;
	uint32_t size, alignment;
	uint32_t address; /* once it is in the image */
};

typedef VEC(struct wasm_relocation) wasm_relocation_list;

struct wasm_object {
	VEC(struct wasm_type) types;
	VEC(struct wasm_segment) segments;
	wasm_relocation_list code_relocations, data_relocations; /* in order */
};

struct wasm_library {
	struct table symbols; /* those that are defined, and not static */
};

struct wasm_library *wasm_library(struct arena *arena, const char *cpu);

uint64_t wasm_unsigned(const uint8_t **at);
int64_t wasm_signed(const uint8_t **at);

/* lift.c: gives the symbol's function its code. */
void wasm_lift(struct image *image, struct wasm_symbol *symbol);

/* imports.c: adds what a call stands for, if the name has a colon, as in "offset:file.f_pos". */
bool wasm_call_import(struct image *image, struct builder *b, const char *name,
		      const code_value_list *arguments, struct code_value *result);

#endif
