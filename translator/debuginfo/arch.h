/* The half of a processor's description that needs debug information: see struct cpu for the rest.
 * Private to this folder. */
#ifndef DEBUGINFO_ARCH_H
#define DEBUGINFO_ARCH_H

#include "translator/debuginfo/object.h"
#include "translator/debuginfo/variables.h"

#define IN_VECTOR_REGISTER "is in a floating-point register, which probes do not save"

#define ONLY_DECLARED "cannot be found: a type in the prototype is only declared"

struct dbg_arch {
	const struct cpu *cpu;

	/* The caller's stack pointer, as seen from a function's first instruction. */
	const struct dbg_term *(*entry_frame_address)(struct object *o);

	/* From the thread pointer to a program's own thread-local variables; and the relocation
	 * that gives the distance to one of a library's. */
	int64_t (*program_block)(const GElf_Phdr *segment);
	unsigned thread_local_relocation;

	/* Each gives the variables their pieces by the calling convention: the parameters of a
	 * function as it is entered, and its result as it returns. */
	void (*place_parameters)(struct object *o, const struct dbg_type *result,
				 struct dbg_variable *parameters, size_t count);
	void (*place_result)(struct object *o, struct dbg_variable *result);

	/* The instruction that `size` bytes at an address start with; false if they are none. */
	bool (*decode)(struct object *o, const void *bytes, size_t size, uint64_t address,
		       struct dbg_instruction *out);

	/* The slot that a stub of the PLT at that address jumps through; or 0. */
	uint64_t (*slot_of_stub)(struct object *o, uint64_t address);

	/* Whether a read of its result follows some call of the function at `code + entry`. */
	bool (*result_is_read)(const unsigned char *code, size_t size, size_t entry);
};

/* Each of cpus[] has one, in its folder under arch/ and in a row of arch.c. */
const struct dbg_arch *arch_of(const struct cpu *cpu);

/* Where a thread-local variable is, from its offset in the object's block; NULL if not known. */
const struct dbg_term *locate_thread_local(struct object *o, const struct dbg_term *offset);

#endif
