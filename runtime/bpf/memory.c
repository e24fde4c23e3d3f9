/* Loads that cannot fault. */
#include "cpu/bpf.h"
#include "bpf/areas.h"

#define VM_UNUSUAL 0x10404600 /* I/O, raw or mixed frames, hugetlbfs, or userfaultfd */

u64 stp_unread_pages;

noinline u64 stp_peek(u64 address, s64 offset, s64 size)
{
	u64 value = 0;

	if (offset < 0)
		stp_fail(stp_running_context(),
			 "this kernel's structures have changed, and spile cannot read one of them "
			 "as BPF; use a newer spile, or a module");
	else if (HAS_DIRECT_LOADS && (size == 8 || size == 4) &&
		 stp_loads_directly(address + offset))
		return size == 8 ? stp_load_8(address + offset) : stp_load_4(address + offset);
	else if (address)
		bpf_probe_read_kernel(&value, size, address + offset);
	return value;
}

u64 stp_file_at(s64 descriptor)
{
	return stp_peek(PEEK(fdtable, fd, PEEK(files_struct, fdt, OF_TASK(files))), descriptor * 8,
			8);
}

int stp_is_user_address(u64 address)
{
	return arch_untagged(address) < USER_END;
}

int stp_may_be_kernels(u64 address)
{
	return (s64)address >> 56 == -1;
}

static s64 cached_frame(u64 area, u64 address)
{
	u64 mapping = PEEK(file, f_mapping, PEEK(vm_area_struct, vm_file, area));
	u64 index = PEEK(vm_area_struct, vm_pgoff, area) +
		    (address - PEEK(vm_area_struct, vm_start, area)) / PAGE_SIZE;
	u64 folio = stp_xarray_load(mapping + OFFSET_OF(address_space, i_pages), index);

	if ((PEEK(inode, i_mode, PEEK(address_space, host, mapping)) & S_IFMT) != S_IFREG ||
	    !folio || !(stp_peek_word(folio) >> ENUMERATOR(PG_uptodate) & 1) ||
	    PEEK(folio, mapping, folio) != mapping)
		return STP_FRAME_ELSEWHERE;
	return stp_frame_of_page(folio + (index - PEEK(folio, index, folio)) * SIZE_OF(page));
}

/* What a fault would map there.  A page that is only being watched for its NUMA node has a frame
 * all along, and untouched memory with no file is zeros. */
static noinline s64 frame_for(u64 area, u64 address)
{
	s64 frame = PEEK(vm_area_struct, vm_flags, area) & VM_UNUSUAL
			    ? STP_FRAME_ELSEWHERE
			    : stp_walk_tables(PEEK(mm_struct, pgd, OF_TASK(mm)), address);

	return frame == STP_FRAME_UNTOUCHED && PEEK(vm_area_struct, vm_ops, area)
		       ? cached_frame(area, address)
		       : frame;
}

/* Nothing holds the page meanwhile, so it is looked up again afterwards. */
static bool read_absent_page(void *to, u64 address, u64 length, bool is_counted)
{
	struct stp_area found;
	u64 area = stp_find_area(address, &found) ? found.address : 0;
	s64 frame;

	if (!area || !(found.flags & VM_READ))
		return false;
	frame = frame_for(area, address);
	if (frame == STP_FRAME_UNTOUCHED)
		return memset(to, 0, length);
	if (frame >= 0 &&
	    !bpf_probe_read_kernel(to, length,
				   stp_direct_map() + frame * PAGE_SIZE + address % PAGE_SIZE) &&
	    frame_for(area, address) == frame)
		return true;
	__atomic_fetch_add(&stp_unread_pages, is_counted, __ATOMIC_RELAXED);
	return false;
}

/* A kernel thread may be borrowing the page tables of whichever process ran before it. */
int stp_try_read(void *to, s64 address, s64 length, int user)
{
	if (user && length > 0 && (!OF_TASK(mm) || !stp_is_user_address(address)))
		return 0;
	for (s64 step; length > 0; to += step, address += step, length -= step) {
		step = min_t(s64, length, PAGE_SIZE - (u64)address % PAGE_SIZE);
		if (user ? (stp_absent_task() || !stp_has_own_tables() ||
			    bpf_probe_read_user(to, step, address)) &&
				    !read_absent_page(to, arch_untagged(address), step,
						      user != STP_USER_QUIETLY)
			 : bpf_probe_read_kernel(to, step, address))
			return 0;
	}
	return 1;
}

int stp_try_read_own(void *to, const void *from, s64 length)
{
	memcpy(to, from, length);
	return 1;
}

STP_INLINE u64 load_or_fail(struct stp_context *c, u64 address, u64 size)
{
	u64 value = 0;

	if (bpf_probe_read_kernel(&value, size, address))
		stp_read_fault(c, (s64)address, 0);
	return value;
}

/* A direct load has given 0, which is a value if its page can be read.  Most pages have a word
 * nearby that shows it. */
static noinline u64 load_again(struct stp_context *c, u64 address, u64 size)
{
	if (address % size == 0 && stp_loads_directly(address) &&
	    (stp_peek_word(address & -8) || stp_peek_word((address & -8) ^ 8) ||
	     stp_peek_word((address & -8) ^ 32)))
		return stp_load_8(address & -8) >> address % 8 * 8;
	return load_or_fail(c, address, size);
}

#define DEFINE_LOAD(type, size)                                                                    \
	STP_OPERATION(s64, stp_kernel_##type, struct stp_context *c, s64 address)                  \
	{                                                                                          \
		u64 value;                                                                         \
                                                                                                   \
		if (!HAS_DIRECT_LOADS)                                                             \
			return (type)load_or_fail(c, address, size);                               \
		if (stp_loads_directly(address) && (value = stp_load_##size(address)))             \
			return (type)value;                                                        \
		return (type)load_again(c, address, size);                                         \
	}

DEFINE_LOAD(s8, 1)
DEFINE_LOAD(u8, 1)
DEFINE_LOAD(s16, 2)
DEFINE_LOAD(u16, 2)
DEFINE_LOAD(s32, 4)
DEFINE_LOAD(u32, 4)
DEFINE_LOAD(s64, 8)

void stp_find_arguments(int of_environment, u64 *start, u64 *end)
{
	u64 mm = OF_TASK(flags) & PF_KTHREAD ? 0 : OF_TASK(mm);

	*start = of_environment ? PEEK(mm_struct, env_start, mm) : PEEK(mm_struct, arg_start, mm);
	*end = of_environment ? PEEK(mm_struct, env_end, mm) : PEEK(mm_struct, arg_end, mm);
}

void *stp_user_registers(struct stp_context *c)
{
	u64 *copy = stp_hit_of(c)->user_regs, address = bpf_task_pt_regs();

	if (c->regs && !(c->site->flags & STP_SITE_SYSCALL) && stp_are_users(c->regs))
		return c->regs;
	if (OF_TASK(flags) & PF_KTHREAD)
		return NULL;
	if (stp_absent_task()) /* they are as far up its stack as ours are */
		address += OF_TASK(stack) - PEEK(task_struct, stack, bpf_get_current_task());
	bpf_probe_read_kernel(copy, STP_SLOTS * sizeof(u64), address);
	return copy;
}

STP_OPERATION(s64, stp_user_is_32_bit, struct stp_context *c)
{
	const u64 *regs = stp_user_registers(c);

	return regs && (stp_compat_bit() || (stp_are_users(regs) && !stp_runs_64_bit(regs)));
}

STP_OPERATION(s64, stp_user_ip, struct stp_context *c)
{
	const u64 *regs = stp_user_registers(c);

	return regs ? (s64)regs[STP_IP] : 0;
}

STP_OPERATION(s64, stp_thread_pointer, struct stp_context *c)
{
	return (s64)stp_task_thread_pointer();
}
