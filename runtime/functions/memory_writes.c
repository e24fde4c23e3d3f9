/* What only a guru may do: change the probed code's memory.  Context: any, NMI included. */
#include "stp_format.h"
#include "stp_operations.h"
#include "stp_values.h"

/* Stores the low `size` bytes of value, and returns value. */
STP_OPERATION(s64, stp_store, struct stp_context *c, s64 address, s64 size, s64 user, s64 value)
{
	if (!stp_try_write(address, &value, size < 8 ? size : 8, user))
		stp_write_fault(c, address, user);
	return value;
}

#define DEFINE_STORE(name, size, user)                                                             \
	STP_OPERATION(void, stp_set_##name, struct stp_context *c, s64 address, s64 value)         \
	{                                                                                          \
		stp_store(c, address, size, user, value);                                          \
	}

DEFINE_STORE(kernel_char, 1, 0)
DEFINE_STORE(kernel_short, 2, 0)
DEFINE_STORE(kernel_int, 4, 0)
DEFINE_STORE(kernel_long, 8, 0)
DEFINE_STORE(user_char, 1, 1)
DEFINE_STORE(user_short, 2, 1)
DEFINE_STORE(user_int, 4, 1)
DEFINE_STORE(user_long, stp_user_is_32_bit(c) ? 4 : 8, 1)

static int write_string(s64 address, s64 most, const char *text, int user)
{
	s64 length = 0;

	while (length < most && text[length])
		length++;
	return stp_try_write(address, text, length, user) &&
	       stp_try_write(address + length, "", 1, user);
}

STP_OPERATION(void, stp_set_kernel_string_n, struct stp_context *c, s64 address, s64 most,
	      const char *text)
{
	if (!write_string(address, most, text, 0))
		stp_write_fault(c, address, 0);
}

STP_OPERATION(void, stp_set_user_string_n, struct stp_context *c, s64 address, s64 most,
	      const char *text)
{
	if (!write_string(address, most, text, 1))
		stp_write_fault(c, address, 1);
}

STP_OPERATION(void, stp_set_kernel_string, struct stp_context *c, s64 address, const char *text)
{
	stp_set_kernel_string_n(c, address, stp_module.limits.string_size, text);
}

STP_OPERATION(void, stp_set_user_string, struct stp_context *c, s64 address, const char *text)
{
	stp_set_user_string_n(c, address, stp_module.limits.string_size, text);
}

STP_OPERATION(void, stp_set_user_string_arg, struct stp_context *c, s64 address, const char *text)
{
	union stp_value shown = { .number = address };
	char message[64];

	if (!write_string(address, stp_module.limits.string_size, text, 1))
		stp_warn(c,
			 stp_format_string(message, sizeof(message),
					   "write fault at user address 0x%x", &shown),
			 "oo");
}
