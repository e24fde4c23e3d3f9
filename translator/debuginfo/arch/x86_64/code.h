/* The hooks of x86_64_arch that read instructions. */
#ifndef DEBUGINFO_ARCH_X86_64_CODE_H
#define DEBUGINFO_ARCH_X86_64_CODE_H

#include "translator/debuginfo/arch.h"

bool x86_64_decode(struct object *o, const void *bytes, size_t size, uint64_t address,
		   struct dbg_instruction *out);
uint64_t x86_64_slot_of_stub(struct object *o, uint64_t address);
bool x86_64_result_is_read(const unsigned char *code, size_t size, size_t entry);

#endif
