/* Reading the probed code's registers and memory.  Context: a handler.  Nothing here faults.
 * `user` chooses the current task's memory over the kernel's; neither reaches into the other. */
#ifndef STP_VALUES_H
#define STP_VALUES_H

#include "stp_module.h"
#include "stp_context.h"

/* Raises an error on a bad address. */
void stp_copy_memory(struct stp_context *c, void *to, s64 address, s64 length, int user);

/* These return 0 on a bad address, and raise no error.  A page of a program's that is out of reach
 * is warned of at the end, unless `user` is STP_USER_QUIETLY.  Context: any. */
#define STP_USER_QUIETLY 2
int stp_try_read(void *to, s64 address, s64 length, int user);
int stp_try_write(s64 address, const void *from, s64 length, int user);

/* The same, from memory of the runtime's own that may have been freed. */
int stp_try_read_own(void *to, const void *from, s64 length);

/* What stp_try_read() falls back on.  A handler cannot fault a page in, but where the task has just
 * come from user mode, one of a mapped file can be read from the page cache. */
int stp_read_untouched(void *to, u64 address, u64 length);

/* Copies up to size - 1 characters and a NUL, and reads no page after the string's last.  Returns
 * the length, or -1 on a bad address.  Context: any. */
s64 stp_try_read_string(char *to, s64 size, s64 address, int user);

int stp_is_user_address(u64 address);
int stp_may_be_kernels(u64 address);

void stp_read_fault(struct stp_context *c, s64 address, int user);
void stp_write_fault(struct stp_context *c, s64 address, int user);

/* Where the current process has its arguments or its environment; 0 in a kernel thread. */
void stp_find_arguments(int of_environment, u64 *start, u64 *end);

/* The current task's struct pt_regs in user mode; NULL in a kernel thread. */
void *stp_user_registers(struct stp_context *c);

STP_INLINE s64 stp_argument(struct stp_context *c, s64 index)
{
	return (s64)c->args[index];
}

/* For sites that are known to have registers.  A slot counts the words of struct pt_regs. */
STP_INLINE s64 stp_register_slot(struct stp_context *c, s64 slot)
{
	return ((const s64 *)c->regs)[slot];
}

STP_INLINE s64 stp_set_register_slot(struct stp_context *c, s64 slot, s64 value)
{
	return ((s64 *)c->regs)[slot] = value;
}

/* An address that the loader has looked up. */
STP_INLINE s64 stp_symbol_address(struct stp_context *c, s64 index, const char *name)
{
	if (stp_unlikely(!stp_module.addresses[index]))
		stp_fail(c, "the address of '%s' is not known; load its module before the script",
			 name);
	return (s64)stp_module.addresses[index];
}

#endif
