/* Loading a word of the kernel's in line.  Context: any, NMI included. */
#ifndef STP_FUNCTIONS_LOADS_H
#define STP_FUNCTIONS_LOADS_H

#define STP_LEAST_PAGE 4096

/* stp_peek_word() gives 0 for a bad address, so a caller that must tell the two apart asks again in
 * the slow way. */
#ifdef STP_BPF
#include "cpu/bpf.h"
#else
#include "cpu/memory.h"
#include "stp_types.h"

STP_INLINE u64 stp_peek_word(u64 address)
{
	u64 word;

	if (unlikely(!stp_is_kernel_address(address)))
		return 0;
	__get_kernel_nofault(&word, address, u64, fault);
	return word;
fault:
	return 0;
}
#endif

#endif
