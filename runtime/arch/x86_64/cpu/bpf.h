/* The current task and the kernel's memory, on x86-64. */
#ifndef STP_CPU_BPF_H
#define STP_CPU_BPF_H

#include "cpu/registers.h"
#include "bpf/library.h"
#include "symbols/bare.h"

#define PAGE_SIZE 4096
#define TS_COMPAT 2
#define USER_END 0x00fffffffffff000ULL /* with five levels of page tables */
#define XOL_SLOT_BYTES 128	       /* for the copy of a probed instruction */
#define CALL_OPCODE 0xe8
#define CALL_SIZE 5
#define NOP5 0x0000441f0fULL
#define BREAKPOINT 0xcc
#define DECODES_WHOLE_FUNCTIONS 1 /* to set a breakpoint */

/* Of this call, not of the program: 64-bit code may use `int $0x80`. */
STP_INLINE u64 stp_compat_bit(void)
{
	return OF_TASK(thread_info.status) & TS_COMPAT;
}

/* Where a CPU's preempt_count is, from the offset of its area; or 0.  Some kernels keep it in a
 * struct. */
STP_INLINE u64 stp_preempt_count_address(u64 area)
{
	u64 offset = OFFSET_OF(pcpu_hot, preempt_count) < 0
			     ? PER_CPU_OFFSET_OF(__preempt_count)
			     : PER_CPU_OFFSET_OF(pcpu_hot) + OFFSET_OF(pcpu_hot, preempt_count);

	return offset ? area + offset : 0;
}

/* The kernel's copy refuses while the page tables are being switched. */
#define stp_has_own_tables() true

STP_INLINE u64 arch_untagged(u64 address)
{
	return address;
}

STP_INLINE u64 stp_task_thread_pointer(void)
{
	return OF_TASK(thread.fsbase);
}

/* After an endbr64, or the no-op that the kernel has sealed one with. */
STP_INLINE bool stp_has_ftrace_site(u64 function)
{
	u32 word = stp_peek(function, 0, 4);
	bool is_landing = ~word == ~0xfa1e0ff3U || word == 0x001f0f66U || word == 0xd6401f0fU;
	u64 code = stp_peek(function + (is_landing ? 4 : 0), 0, CALL_SIZE);

	return code == NOP5 || (u8)code == CALL_OPCODE || (u8)code == BREAKPOINT;
}

STP_INLINE bool stp_is_kernel_return(u64 address)
{
	return stp_peek(address - CALL_SIZE, 0, 1) == CALL_OPCODE;
}

/* The caller of stopped code, if the kernel's unwinder passes over it; or 0. */
STP_INLINE u64 stp_skipped_caller(struct stp_bare_frame *room, const u64 *regs, bool at_entry)
{
	return 0;
}

STP_INLINE bool stp_has_shadow_stack(void)
{
	return OFFSET_OF(task_struct, thread.features) >= 0 &&
	       PEEK(task_struct, thread.features, stp_task());
}

/* The size of the vDSO's image, if the mapping with no file at `start` shows that; or 0. */
STP_INLINE u32 stp_vdso_image(u64 start, u64 *image)
{
	u64 described;

	if (start != PEEK(mm_struct, context.vdso, OF_TASK(mm)))
		return 0;
	described = PEEK(mm_struct, context.vdso_image, OF_TASK(mm));
	*image = PEEK(vdso_image, data, described);
	return PEEK(vdso_image, size, described);
}

/* What to add to a physical address, to read it; or 0. */
STP_INLINE u64 stp_direct_map(void)
{
	return stp_peek_word(ADDRESS_OF(page_offset_base));
}

STP_INLINE bool stp_knows_frames(void)
{
	return ADDRESS_OF(page_offset_base) && ADDRESS_OF(vmemmap_base);
}

STP_INLINE s64 stp_frame_of_page(u64 page)
{
	u64 pages = stp_peek_word(ADDRESS_OF(vmemmap_base));

	return pages ? (s64)(page - pages) / SIZE_OF(page) : STP_FRAME_ELSEWHERE;
}

/* The frame that the page tables at `table` give an address, or an enum stp_no_frame.  With five
 * levels of tables, the direct map starts below all that four can address. */
STP_INLINE s64 stp_walk_tables(u64 table, u64 address)
{
	enum {
		PRESENT = 1,
		LARGE = 0x80,
		PROTECTED = 0x100
	};
	u64 direct_map = stp_direct_map(), entry;

	for (u32 shift = direct_map < 0xffff800000000000 ? 48 : 39; direct_map; shift -= 9) {
		if (bpf_probe_read_kernel(&entry, sizeof(entry),
					  table + (address >> shift) % 512 * 8))
			break;
		u64 pages = 1ULL << (shift - 12);
		u64 frame = ((entry & PRESENT ? entry : ~entry) & 0x7fffffffffffULL) >> 12;

		if (!(entry & (PRESENT | PROTECTED)))
			return entry ? STP_FRAME_ELSEWHERE : STP_FRAME_UNTOUCHED;
		if (shift == 12 || entry & LARGE)
			return (s64)((frame & -pages) + (address >> 12) % pages);
		table = direct_map + (frame << 12);
	}
	return STP_FRAME_ELSEWHERE;
}

#endif
