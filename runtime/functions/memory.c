/* Loads and stores that cannot fault.  Context: any, NMI included. */
#include "cpu/memory.h"

#include "core/task.h"
#include "stp_operations.h"
#include "stp_values.h"

/* A fault on a kernel address takes no lock on its way to the exception table, so nothing here
 * turns page faults off for one. */
static bool load_kernel(void *to, unsigned long address, int size)
{
	if (size == 8)
		__get_kernel_nofault(to, address, u64, fault);
	else if (size == 4)
		__get_kernel_nofault(to, address, u32, fault);
	else if (size == 2)
		__get_kernel_nofault(to, address, u16, fault);
	else
		__get_kernel_nofault(to, address, u8, fault);
	return true;
fault:
	return false;
}

static bool store_kernel(unsigned long address, const void *from, int size)
{
	if (size == 8)
		__put_kernel_nofault(address, from, u64, fault);
	else if (size == 4)
		__put_kernel_nofault(address, from, u32, fault);
	else if (size == 2)
		__put_kernel_nofault(address, from, u16, fault);
	else
		__put_kernel_nofault(address, from, u8, fault);
	return true;
fault:
	return false;
}

/* The widest access, so that a word is read or written whole. */
static int step_for(s64 length)
{
	return length >= 8 ? 8 : length >= 4 ? 4 : length >= 2 ? 2 : 1;
}

/* A kernel thread may be borrowing the page tables of whichever process ran before it. */
static bool is_user_range(u64 address, u64 length)
{
	address = arch_untagged(address);
	return current->mm && address < TASK_SIZE_MAX && length <= TASK_SIZE_MAX - address;
}

int stp_try_read(void *to, s64 address, s64 length, int user)
{
	if (length <= 0)
		return 1;
	if (user)
		return is_user_range(address, length) && (arch_read_user(to, address, length) ||
							  stp_read_untouched(to, address, length));
	for (int step; length > 0; to += step, address += step, length -= step) {
		step = step_for(length);
		if (!stp_is_kernel_address(address) || !load_kernel(to, address, step))
			return 0;
	}
	return 1;
}

int stp_try_write(s64 address, const void *from, s64 length, int user)
{
	if (length <= 0)
		return 1;
	if (user)
		return !in_nmi() && is_user_range(address, length) &&
		       arch_read_user(&(u8){ 0 }, address, 1) &&
		       !copy_to_user_nofault((void __user *)address, from, length);
	/* A store to what is read-only would go on to lock the mappings. */
	pagefault_disable();
	for (int step; length > 0; from += step, address += step, length -= step) {
		step = step_for(length);
		if (!stp_is_kernel_address(address) || !store_kernel(address, from, step))
			break;
	}
	pagefault_enable();
	return length <= 0;
}

int stp_try_read_own(void *to, const void *from, s64 length)
{
	return stp_try_read(to, (unsigned long)from, length, 0);
}

int stp_is_user_address(u64 address)
{
	return arch_untagged(address) < TASK_SIZE_MAX;
}

int stp_may_be_kernels(u64 address)
{
	return stp_is_kernel_address(address);
}

#define DEFINE_LOADS(type)                                                                         \
	STP_OPERATION(s64, stp_kernel_##type, struct stp_context *c, s64 address)                  \
	{                                                                                          \
		type value;                                                                        \
		if (!stp_is_kernel_address(address))                                               \
			goto fault;                                                                \
		__get_kernel_nofault(&value, address, type, fault);                                \
		return value;                                                                      \
fault:                                                                                             \
		stp_read_fault(c, address, 0);                                                     \
		return 0;                                                                          \
	}

DEFINE_LOADS(s8)
DEFINE_LOADS(u8)
DEFINE_LOADS(s16)
DEFINE_LOADS(u16)
DEFINE_LOADS(s32)
DEFINE_LOADS(u32)
DEFINE_LOADS(s64)

STP_OPERATION(s64, stp_this_cpu_address, struct stp_context *c, s64 address)
{
	return address + per_cpu_offset(c->cpu);
}

STP_OPERATION(s64, stp_thread_pointer, struct stp_context *c)
{
	return stp_task_thread_pointer(stp_task());
}

void stp_find_arguments(int of_environment, u64 *start, u64 *end)
{
	struct mm_struct *mm = stp_task()->flags & PF_KTHREAD ? NULL : current->mm;

	*start = !mm ? 0 : of_environment ? READ_ONCE(mm->env_start) : READ_ONCE(mm->arg_start);
	*end = !mm ? 0 : of_environment ? READ_ONCE(mm->env_end) : READ_ONCE(mm->arg_end);
}

void *stp_user_registers(struct stp_context *c)
{
	if (c->regs && stp_are_users(c->regs))
		return c->regs;
	return stp_task()->flags & PF_KTHREAD ? NULL : task_pt_regs(stp_task());
}

STP_OPERATION(s64, stp_user_is_32_bit, struct stp_context *c)
{
	struct pt_regs *regs = stp_user_registers(c);

	return regs && stp_task_is_32_bit(regs);
}
