/* The current task and the kernel's memory, on x86-64. */
#ifndef STP_BPF_ARCH_TASK_H
#define STP_BPF_ARCH_TASK_H

#include "arch/x86_registers.h"
#include "bpf/library.h"

#define TS_COMPAT 2
#define USER32_CS 0x23
#define USER_END 0x00fffffffffff000ULL /* with five levels of page tables */
#define INTERRUPTS_ON 0x200
#define XOL_SLOT_BYTES 128 /* for the copy of a probed instruction */
#define CALL_OPCODE 0xe8
#define CALL_SIZE 5

enum stp_no_frame {
	STP_FRAME_ELSEWHERE = -1, /* on swap, say; or it cannot be told */
	STP_FRAME_UNTOUCHED = -2,
};

/* Of this call, not of the program: 64-bit code may use `int $0x80`. */
STP_INLINE u64 stp_compat_bit(void)
{
	return OF_TASK(thread_info.status) & TS_COMPAT;
}

STP_INLINE bool stp_call_is_compat(void)
{
	return stp_compat_bit();
}

/* A kernel that checks its memory has larger stacks, and they are all in the vmalloc area. */
STP_INLINE u64 stp_thread_size(void)
{
	return PEEK(vm_struct, nr_pages, OF_TASK(stack_vm_area)) * PAGE_SIZE;
}

/* In each CPU's area; 0 if that is not known.  Some kernels keep it in a struct. */
STP_INLINE u64 stp_preempt_count_offset(void)
{
	if (OFFSET_OF(pcpu_hot, preempt_count) < 0)
		return PER_CPU_OFFSET_OF(__preempt_count);
	return PER_CPU_OFFSET_OF(pcpu_hot) + OFFSET_OF(pcpu_hot, preempt_count);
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

STP_INLINE u64 stp_direct_map(void)
{
	return stp_peek_word(ADDRESS_OF(page_offset_base));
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
