/* What a script's heap holds at the start, and the linking of the library into it. */
#ifndef BYTECODE_IMAGE_H
#define BYTECODE_IMAGE_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "common/target/cpu.h"
#include "translator/bytecode/code.h"

/* What the library may ask about the kernel.  See runtime/bpf/library.h for the questions. */
struct image_target {
	int64_t (*answer)(struct image_target *target, const char *question, const char *subject);
};

struct image {
	struct arena *arena;
	const struct cpu *cpu;
	struct image_target *target;
	struct buffer bytes; /* from address 0 */

	/* Private */
	VEC(struct constant_range {
		uint32_t start;
		uint32_t end;
	}) constants;
	struct table texts, defined;
	struct wasm_library *library;
	VEC(struct wasm_symbol *) unlifted;
	VEC(struct code_function *) pointed_to; /* a pointer to the nth is n + 1 */
	struct table switchboards;		/* by signature: each calls such a pointer */
};

void image_open(struct image *image, struct arena *arena, const struct cpu *cpu,
		struct image_target *target);
void image_close(struct image *image);

/* Each gives an address.  `bytes` may be NULL for zeros.  Loads from what is constant are done by
 * the optimiser, so it must be filled in before that runs. */
uint32_t image_add(struct image *image, const void *bytes, uint64_t size, uint32_t alignment,
		   bool is_constant);
uint32_t image_text(struct image *image, const char *text); /* 0 for NULL */

/* Valid until the next addition. */
void *image_at(const struct image *image, uint32_t address);

bool image_holds_constant(const struct image *image, int64_t address, uint32_t size);

/* Gives the library a variable that it declares and does not define. */
void image_define(struct image *image, const char *name, uint32_t address);

bool image_library_has(const struct image *image, const char *name);

/* These link a function or a variable of the library's.  A function has no code until
 * image_finish(), which links all that those refer to. */
struct code_function *image_function(struct image *image, const char *name);
uint32_t image_variable(struct image *image, const char *name);
void image_finish(struct image *image);

/* A value that C can call through.  The function's `parameters` and `gives` are set. */
uint32_t image_pointer_to(struct image *image, struct code_function *function);

/* For lift.c */
struct wasm_symbol *image_resolve(struct image *image, struct wasm_symbol *symbol);
struct code_function *image_link_function(struct image *image, struct wasm_symbol *symbol);
uint64_t image_value_of(struct image *image, struct wasm_symbol *symbol);

/* Takes such a pointer after the parameters, and calls it. */
struct code_function *image_switchboard(struct image *image, const char *parameters, char gives);

#endif
