/* Loads and stores that cannot fault.  Context: any, NMI included. */
#include "arch/x86_memory.h"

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
	return current->mm && address < TASK_SIZE_MAX && length <= TASK_SIZE_MAX - address;
}

int stp_try_read(void *to, s64 address, s64 length, int user)
{
	if (length <= 0)
		return 1;
	if (user)
		return is_user_range(address, length) &&
		       (!copy_from_user_nofault(to, (const void __user *)address, length) ||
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
		       !copy_to_user_nofault((void __user *)address, from, length);
	for (int step; length > 0; from += step, address += step, length -= step) {
		step = step_for(length);
		if (!stp_is_kernel_address(address) || !store_kernel(address, from, step))
			return 0;
	}
	return 1;
}

s64 stp_try_read_string(char *to, s64 size, s64 address, int user)
{
	/* Each read ends on a multiple of this, and so never runs into the next page. */
	const s64 chunk = user ? 64 : 16;
	s64 length = 0;

	while (length < size - 1) {
		s64 end = min(size - 1, length + chunk - ((address + length) & (chunk - 1)));

		if (!stp_try_read(to + length, address + length, end - length, user)) {
			to[0] = '\0';
			return -1;
		}
		for (; length < end; length++)
			if (!to[length])
				return length;
	}
	to[length] = '\0';
	return length;
}

static const char *fault_advice(u64 address, int user)
{
	if (address < PAGE_SIZE)
		return "the pointer is null; test it first, or use try/catch";
	if (!user && address < TASK_SIZE_MAX)
		return "that is a user address; use the user_ functions";
	if (user && stp_is_kernel_address(address))
		return "that is a kernel address; use the kernel_ functions";
	if (user)
		return "the page is not mapped or not in memory; use try/catch";
	return "check the pointer, or use try/catch";
}

noinline void stp_read_fault(struct stp_context *c, s64 address, int user)
{
	stp_fail(c, "read fault at %s address 0x%llx: %s", user ? "user" : "kernel", address,
		 fault_advice(address, user));
}

void stp_write_fault(struct stp_context *c, s64 address, int user)
{
	stp_fail(c, "write fault at %s address 0x%llx: it is read-only, or %s",
		 user ? "user" : "kernel", address, fault_advice(address, user));
}

void stp_copy_memory(struct stp_context *c, void *to, s64 address, s64 length, int user)
{
	if (!stp_try_read(to, address, length, user))
		stp_read_fault(c, address, user);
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
	}                                                                                          \
	STP_OPERATION(s64, stp_kernel_##type##_or_zero, struct stp_context *c, s64 address)        \
	{                                                                                          \
		type value;                                                                        \
		return stp_try_read(&value, address, sizeof(value), 0) ? value : 0;                \
	}                                                                                          \
	STP_OPERATION(s64, stp_user_##type, struct stp_context *c, s64 address)                    \
	{                                                                                          \
		type value = 0;                                                                    \
		stp_copy_memory(c, &value, address, sizeof(value), 1);                             \
		return value;                                                                      \
	}                                                                                          \
	STP_OPERATION(s64, stp_user_##type##_or_zero, struct stp_context *c, s64 address)          \
	{                                                                                          \
		type value;                                                                        \
		return stp_try_read(&value, address, sizeof(value), 1) ? value : 0;                \
	}

DEFINE_LOADS(s8)
DEFINE_LOADS(u8)
DEFINE_LOADS(s16)
DEFINE_LOADS(u16)
DEFINE_LOADS(s32)
DEFINE_LOADS(u32)
DEFINE_LOADS(s64)

/* Whether the first and the last byte of an object can be read. */
STP_OPERATION(s64, stp_readable, struct stp_context *c, s64 address, s64 size, s64 user)
{
	u64 byte;

	return stp_try_read(&byte, address, 1, user) &&
	       (size <= 1 || stp_try_read(&byte, address + size - 1, 1, user));
}

STP_OPERATION(s64, stp_this_cpu_address, struct stp_context *c, s64 address)
{
	return address + per_cpu_offset(c->cpu);
}

STP_OPERATION(s64, stp_thread_pointer, struct stp_context *c)
{
	return stp_task_thread_pointer(stp_task());
}

void *stp_user_registers(struct stp_context *c)
{
	if (c->regs && user_mode(c->regs))
		return c->regs;
	return stp_task()->flags & PF_KTHREAD ? NULL : task_pt_regs(stp_task());
}

STP_OPERATION(s64, stp_user_is_32_bit, struct stp_context *c)
{
	struct pt_regs *regs = stp_user_registers(c);

	return regs && stp_task_is_32_bit(regs);
}
