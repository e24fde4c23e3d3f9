/* Reading numbers and text through stp_try_read(), and the errors of a bad address.
 * Context: any, NMI included. */
#include "compat/basics.h"
#include "functions/loads.h"
#include "stp_operations.h"
#include "stp_string.h"

#define NULL_PAGE 4096

static noinline s64 read_rest(char *to, s64 size, s64 address, int user, s64 length)
{
	/* Each read ends on a multiple of this, and so never runs into the next page. */
	const s64 chunk = user ? 64 : 16;

	while (length < size - 1) {
		s64 end = min(size - 1, length + chunk - ((address + length) & (chunk - 1)));
		u64 word;

		if (!stp_try_read(to + length, address + length, end - length, user)) {
			to[0] = '\0';
			return -1;
		}
		for (; length + (s64)sizeof(word) <= end; length += sizeof(word)) {
			__builtin_memcpy(&word, to + length, sizeof(word));
			if (stp_word_ends(word))
				return length + stp_word_length(stp_word_ends(word));
		}
		for (; length < end; length++)
			if (!to[length])
				return length;
	}
	to[length] = '\0';
	return length;
}

/* Once one word of a page has been read, a 0 from that page is no fault. */
s64 stp_try_read_string(char *to, s64 size, s64 address, int user)
{
	s64 most = user ? 0 : min_t(s64, size, STP_LEAST_PAGE - (u64)address % STP_LEAST_PAGE),
	    length = 0;

	for (u64 word; length + (s64)sizeof(word) <= most; length += sizeof(word)) {
		word = stp_peek_word(address + length);
		if (!word && !length)
			break;
		__builtin_memcpy(to + length, &word, sizeof(word));
		if (stp_word_ends(word))
			return length + stp_word_length(stp_word_ends(word));
	}
	return read_rest(to, size, address, user, min(length, size - 1));
}

static const char *fault_advice(u64 address, int user)
{
	if (address < NULL_PAGE)
		return "the pointer is null; test it first, or use try/catch";
	if (!user && stp_is_user_address(address))
		return "that is a user address; use the user_ functions";
	if (user && stp_may_be_kernels(address))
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
