/* The current task and the kernel's memory, on arm64. */
#ifndef STP_CPU_BPF_H
#define STP_CPU_BPF_H

#include "bpf/library.h"
#include "cpu/frames.h"
#include "cpu/signatures.h"

#define PAGE_SHIFT HEADER->page_shift
#define PAGE_SIZE (1ULL << PAGE_SHIFT)
#define TIF_32BIT 22
#define USER_END (1ULL << 52)
#define XOL_SLOT_BYTES 8 /* the copy of a probed instruction, and the place after it */
#define DECODES_WHOLE_FUNCTIONS 0
#define MOST_CAUGHT 16

STP_INLINE u64 stp_compat_bit(void)
{
	return OF_TASK(thread_info.flags) & BIT(TIF_32BIT);
}

/* Where a CPU's preempt_count is, from the offset of its area; or 0.  It is in the running task. */
STP_INLINE u64 stp_preempt_count_address(u64 area)
{
	u64 task = ADDRESS_OF(__entry_task) ? stp_peek_word(area + ADDRESS_OF(__entry_task)) : 0;

	return task ? task + OFFSET_OF(task_struct, thread_info.preempt_count) : 0;
}

/* A context switch changes the page tables before it changes the task, and here the kernel's copy
 * does not refuse meanwhile.  When the address space ids wrap, the running one moves aside. */
static inline bool stp_has_own_tables(void)
{
	const struct stp_context *c = stp_running_context();
	u64 area, running;

	if ((c->site && c->site->flags & (STP_SITE_SYSCALL | STP_SITE_USER)) ||
	    (c->regs && stp_are_users(c->regs)))
		return true;
	if (!ADDRESS_OF(active_asids))
		return false;
	area = AREA_OF_CPU(bpf_get_smp_processor_id());
	running = stp_peek_word(area + ADDRESS_OF(active_asids))
			  ?: stp_peek_word(area + ADDRESS_OF(reserved_asids));
	return running == PEEK(mm_struct, context.id, OF_TASK(mm));
}

/* A program may keep a tag in a pointer's top byte. */
STP_INLINE u64 arch_untagged(u64 address)
{
	return address & BIT(55) ? address : address << 8 >> 8;
}

/* glibc keeps its table of blocks at the thread pointer, and musl just below.  The first block is
 * just above. */
static inline bool a64_is_thread_pointer(u64 address)
{
	for (u64 below = 0; below <= 8; below += 8) {
		u64 table, block;

		if (stp_try_read(&table, (s64)(address - below), 8, 1) &&
		    stp_try_read(&block, (s64)(table + 16 - below), 8, 1) &&
		    block - address - 16 < 4096)
			return true;
	}
	return false;
}

/* A program sets it behind the kernel's back, which saves it only at a context switch.  Until then
 * it is found above the thread's id, whose place glibc has told the kernel. */
static inline u64 stp_task_thread_pointer(void)
{
	u64 saved = PEEK(task_struct, thread.uw.tp_value, stp_task());
	u64 id = round_up(PEEK(task_struct, clear_child_tid, stp_task()), 16);

	if (a64_is_thread_pointer(saved))
		return saved;
	for (u64 address = id; id && address < id + 4096; address += 16)
		if (a64_is_thread_pointer(address))
			return address;
	stp_fail(stp_running_context(),
		 "BPF cannot find this thread's own variables yet; use try/catch, or a module");
	return 0;
}

STP_INLINE bool stp_has_ftrace_site(u64 function)
{
	u32 code[3];

	return !bpf_probe_read_kernel(code, sizeof(code), function) && a64_ftrace_offset(code);
}

STP_INLINE bool stp_is_kernel_return(u64 address)
{
	return a64_decode(stp_peek(address - 4, 0, 4)).effect == STP_DOES_CALL;
}

/* The caller of stopped code, if the kernel's unwinder passes over it; or 0.  A return probe may
 * have put its trampoline in lr. */
static inline u64 stp_skipped_caller(struct stp_bare_frame *room, const u64 *regs, bool at_entry)
{
	u64 link = arch_unsigned_near(regs[STP_LR], regs[STP_IP]), caught;

	if (!link || (!at_entry && !a64_is_frameless(room, regs)))
		return 0;
	caught = OFFSET_OF(task_struct, kretprobe_instances) < 0
			 ? 0
			 : PEEK(task_struct, kretprobe_instances.first, stp_task());
	for (int i = 0; caught && i < MOST_CAUGHT && !stp_is_kernel_return(link); i++) {
		link = PEEK(kretprobe_instance, ret_addr,
			    caught - OFFSET_OF(kretprobe_instance, llist));
		caught = stp_peek_word(caught);
	}
	return stp_is_kernel_return(link) ? link : 0;
}

STP_INLINE bool stp_has_shadow_stack(void)
{
	return OFFSET_OF(task_struct, thread.gcs_el0_mode) >= 0 &&
	       PEEK(task_struct, thread.gcs_el0_mode, stp_task());
}

/* The size of the vDSO's image, if the mapping with no file at `start` shows that; or 0. */
STP_INLINE u32 stp_vdso_image(u64 start, u64 *image)
{
	if (start != PEEK(mm_struct, context.vdso, OF_TASK(mm)) || stp_compat_bit())
		return 0;
	*image = ADDRESS_OF(vdso_start);
	return ADDRESS_OF(vdso_end) - *image;
}

STP_INLINE bool stp_knows_frames(void)
{
	return ADDRESS_OF(memstart_addr) && ADDRESS_OF(mem_section) && ADDRESS_OF(kimage_voffset);
}

/* What to add to a physical address, to read it; or 0.  The map starts at the bottom of the
 * kernel's half, as that was configured: a kernel for 52 bits may be running with fewer. */
static inline u64 stp_direct_map(void)
{
	u64 first = stp_peek_word(ADDRESS_OF(memstart_addr)), mm = OF_TASK(mm);
	u64 map = -PEEK(mm_struct, task_size, mm) - first;

	if (!stp_knows_frames() || stp_compat_bit())
		return 0;
	return (PEEK(mm_struct, pgd, mm) - map) >> 52 ? -USER_END - first : map;
}

/* Each section of memory has the address that the struct page of frame 0 would.  This asks the one
 * that holds the kernel. */
static inline s64 stp_frame_of_page(u64 page)
{
	u64 physical = ADDRESS_OF(mem_section) - stp_peek_word(ADDRESS_OF(kimage_voffset));
	u64 section = physical >> (PAGE_SHIFT == 16 ? 29 : 27);
	u64 in_root = PAGE_SIZE / SIZE_OF(mem_section);
	u64 root =
		stp_peek(stp_peek_word(ADDRESS_OF(mem_section)), (s64)(section / in_root * 8), 8);
	u64 pages = PEEK(mem_section, section_mem_map,
			 root ? root + section % in_root * SIZE_OF(mem_section) : 0) &
		    -64ULL;

	return stp_knows_frames() && pages ? (s64)(page - pages) / SIZE_OF(page)
					   : STP_FRAME_ELSEWHERE;
}

/* The frame that the page tables at `table` give an address, or an enum stp_no_frame. */
static inline s64 stp_walk_tables(u64 table, u64 address)
{
	enum {
		VALID = 1,
		TABLE = 2
	};
	u64 direct_map = stp_direct_map(), size = PEEK(mm_struct, task_size, OF_TASK(mm)), entry;
	u32 step = PAGE_SHIFT - 3, shift = PAGE_SHIFT;

	while (size >> shift >> step > 1)
		shift += step;
	for (; direct_map && address < size; shift -= step) {
		if (bpf_probe_read_kernel(&entry, sizeof(entry),
					  table + (address >> shift) % BIT(step) * 8))
			break;
		u64 pages = BIT(shift - PAGE_SHIFT), frame = (entry & (BIT(48) - 1)) >> PAGE_SHIFT;

		if (!(entry & VALID))
			return entry ? STP_FRAME_ELSEWHERE : STP_FRAME_UNTOUCHED;
		if (shift == PAGE_SHIFT || !(entry & TABLE))
			return (s64)((frame & -pages) + (address >> PAGE_SHIFT) % pages);
		table = direct_map + (frame << PAGE_SHIFT);
	}
	return STP_FRAME_ELSEWHERE;
}

#endif
