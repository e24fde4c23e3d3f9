/* What depends on the processor.  Private to this folder. */
#ifndef DEBUGINFO_ARCH_H
#define DEBUGINFO_ARCH_H

#include "translator/debuginfo/object.h"
#include "translator/debuginfo/variables.h"

bool arch_runs_machine(unsigned elf_machine);

/* If the data is a bootable kernel image, narrows it to the compressed kernel and returns true. */
bool arch_kernel_payload(const char **data, size_t *size);
uint64_t arch_kernel_link_address(struct kernel *kernel);

/* How many bytes a relocation sets to symbol + addend; 0 for any other kind. */
size_t arch_absolute_relocation_size(unsigned type);

/* The slot of struct pt_regs for a DWARF register number; -1 if it is not saved there. */
int arch_register_slot(const struct object *o, uint64_t number);

/* The caller's stack pointer, as seen from a function's first instruction. */
const struct dbg_term *arch_entry_frame_address(struct object *o);

/* Where a thread-local variable is, from its offset in the object's block; NULL if not known. */
const struct dbg_term *arch_thread_local(struct object *o, const struct dbg_term *offset);

/* Each gives the variables their pieces by the calling convention: the parameters of a function as
 * it is entered, and its result as it returns. */
void arch_place_parameters(struct object *o, const struct dbg_type *result,
			   struct dbg_variable *parameters, size_t count);
void arch_place_result(struct object *o, struct dbg_variable *result);

/* The instruction that `size` bytes at an address start with; false if they are none. */
bool arch_decode(struct object *o, const void *bytes, size_t size, uint64_t address,
		 struct dbg_instruction *out);

/* Whether some call of the function at `code + entry` is followed by a read of its result. */
bool arch_result_is_read(const unsigned char *code, size_t size, size_t entry);

#endif
