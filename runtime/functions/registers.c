/* Registers, arguments and results with no debug information.  Context: any, NMI included. */
#include "cpu/registers.h"
#include "stp_operations.h"
#include "stp_probes.h"
#include "stp_user.h"
#include "stp_values.h"

#define SYSCALL_PARAMETERS 6
#define COUNT(array) ((s64)(sizeof(array) / sizeof((array)[0])))

static s64 *registers(struct stp_context *c)
{
	if (!c->regs)
		stp_fail(c, "there are no registers at %s; test registers_valid() first",
			 c->site->point);
	return c->regs;
}

/* The entry half of a return probe has the same site; see providers/saved.h for the word. */
static int has_returned(struct stp_context *c)
{
	return (c->site->flags & STP_SITE_RETURN) && (!c->saved || ((const u64 *)c->saved)[-1]);
}

/* A user probe that had to move past some instructions cannot see what those overwrote. */
static s64 *unless_lost(struct stp_context *c, s64 *regs, int slot)
{
	if (!(c->site->flags & STP_SITE_USER) || !(stp_user_lost_slots(c->site) >> slot & 1) ||
	    has_returned(c))
		return &regs[slot];
	stp_fail(c,
		 "that register is overwritten at %s, by an instruction that cannot be probed; "
		 "read the value in a caller",
		 c->site->point);
	return STP_NULL;
}

STP_OPERATION(s64, stp_registers_valid, struct stp_context *c)
{
	return c->regs != STP_NULL;
}

static s64 named_register(struct stp_context *c, const char *name, int is_signed)
{
	int bits, slot = stp_slot_named(name, &bits);
	s64 *regs;

	if (slot < 0) {
		stp_fail(c, "there is no register '%s'; try " STP_REGISTER_EXAMPLES, name);
		return 0;
	}
	regs = registers(c);
	if (!regs || !unless_lost(c, regs, slot))
		return 0;
	if (bits == 16)
		return (u16)regs[slot];
	if (bits == 64)
		return regs[slot];
	return is_signed ? (s64)(s32)regs[slot] : (s64)(u32)regs[slot];
}

STP_OPERATION(s64, stp_register, struct stp_context *c, const char *name)
{
	return named_register(c, name, 1);
}

STP_OPERATION(s64, stp_register_unsigned, struct stp_context *c, const char *name)
{
	return named_register(c, name, 0);
}

static s64 *numbered_register(struct stp_context *c, s64 number, s64 user)
{
	static const u8 slots[] = { STP_DWARF_SLOTS };
	s64 *regs = user ? stp_user_registers(c) : registers(c);

	if (!regs)
		stp_fail(c, "a kernel thread has no user registers; test pid() or user_mode()");
	else if (number < 0 || number >= COUNT(slots))
		stp_fail(c, "there is no register %lld; DWARF numbers them from 0 to %lld", number,
			 COUNT(slots) - 1);
	else
		return unless_lost(c, regs, slots[number]);
	return STP_NULL;
}

STP_OPERATION(s64, stp_dwarf_register, struct stp_context *c, s64 number, s64 user)
{
	const s64 *place = numbered_register(c, number, user);

	return place ? *place : 0;
}

STP_OPERATION(s64, stp_set_dwarf_register, struct stp_context *c, s64 number, s64 user, s64 value)
{
	s64 *place = numbered_register(c, number, user);

	if (place)
		*place = value;
	return value;
}

static int has_32_bit_words(struct stp_context *c)
{
	if (c->site->flags & STP_SITE_SYSCALL)
		return c->args[STP_SYSCALL_COMPAT];
	return (c->site->flags & STP_SITE_USER) && stp_user_is_32_bit(c);
}

STP_OPERATION(s64, stp_is_return, struct stp_context *c)
{
	return has_returned(c);
}

/* Where argument n is: in a register, or else on the stack at *address, or 0 after an error. */
static s64 *argument_place(struct stp_context *c, s64 n, s64 *address)
{
	static const u8 c_slots[] = { STP_ARGUMENT_SLOTS }, go_slots[] = { STP_GO_ARGUMENT_SLOTS };
	const u8 *slots = c->site->flags & STP_SITE_GO ? go_slots : c_slots;
	s64 count = c->site->flags & STP_SITE_GO ? COUNT(go_slots) : COUNT(c_slots);
	s64 most = c->site->flags & STP_SITE_SYSCALL ? SYSCALL_PARAMETERS : 127;
	s64 *regs;

	*address = 0;
	if (n < 1 || n > most) {
		stp_fail(c, "there is no argument %lld; they count from 1 to %lld", n, most);
		return STP_NULL;
	}
	if (c->site->flags & STP_SITE_SYSCALL)
		return (s64 *)&c->args[n - 1];
	if (has_returned(c)) {
		stp_fail(c, "a function's arguments are gone when it returns; use @entry()");
		return STP_NULL;
	}
	regs = registers(c);
	if (!regs)
		return STP_NULL;
	if (has_32_bit_words(c))
		*address = (u32)regs[STP_SP] + 4 * n;
	else if (c->site->flags & STP_SITE_STACKED)
		*address = regs[STP_SP] + STP_STACKED_START(1) + 8 * (n - 1);
	else if (n > count)
		*address = regs[STP_SP] + STP_STACKED_START(c->site->flags & STP_SITE_GO) +
			   8 * (n - count - 1);
	return *address ? STP_NULL : unless_lost(c, regs, slots[n - 1]);
}

STP_OPERATION(s64, stp_arg_ulong, struct stp_context *c, s64 n)
{
	s64 address, value = 0;
	const s64 *place = argument_place(c, n, &address);

	if (place)
		return *place;
	if (address)
		stp_copy_memory(c, &value, address, has_32_bit_words(c) ? 4 : 8,
				c->site->flags & STP_SITE_USER);
	return value;
}

STP_OPERATION(s64, stp_arg_long, struct stp_context *c, s64 n)
{
	s64 value = stp_arg_ulong(c, n);

	return has_32_bit_words(c) ? (s32)value : value;
}

STP_OPERATION(s64, stp_arg_int, struct stp_context *c, s64 n)
{
	return (s32)stp_arg_ulong(c, n);
}

STP_OPERATION(s64, stp_arg_uint, struct stp_context *c, s64 n)
{
	return (u32)stp_arg_ulong(c, n);
}

STP_OPERATION(s64, stp_arg_s64, struct stp_context *c, s64 n)
{
	s64 low = stp_arg_ulong(c, n);

	if (!has_32_bit_words(c) || n == SYSCALL_PARAMETERS)
		return low;
	return low | (u64)stp_arg_ulong(c, n + 1) << 32;
}

STP_OPERATION(void, stp_set_arg_long, struct stp_context *c, s64 n, s64 value)
{
	int user = c->site->flags & STP_SITE_USER;
	s64 address, *place = argument_place(c, n, &address);

	if (place)
		*place = value;
	/* c->args is a copy: the kernel takes a call's arguments from the user's registers. */
	if (place && (c->site->flags & STP_SITE_SYSCALL)) {
		if (c->args[STP_SYSCALL_COMPAT])
			stp_fail(c, "the arguments of a 32-bit system call cannot be changed");
		else
			stp_put_syscall_argument(c->regs, n - 1, value);
	}
	if (address && !stp_try_write(address, &value, has_32_bit_words(c) ? 4 : 8, user))
		stp_write_fault(c, address, user);
}

STP_OPERATION(void, stp_set_arg_int, struct stp_context *c, s64 n, s64 value)
{
	stp_set_arg_long(c, n, (s32)value);
}

STP_OPERATION(void, stp_set_arg_uint, struct stp_context *c, s64 n, s64 value)
{
	stp_set_arg_long(c, n, (u32)value);
}

STP_OPERATION(s64, stp_return_value, struct stp_context *c)
{
	const s64 *regs = c->regs;

	if ((c->site->flags & STP_SITE_RETURN) && !has_returned(c)) {
		stp_fail(c, "there is no return value yet inside @entry(); read it outside");
		return 0;
	}
	if (!(c->site->flags & STP_SITE_RETURN) &&
	    (!regs || (c->site->flags & (STP_SITE_SYSCALL | STP_SITE_ENTRY)))) {
		stp_fail(c, "there is no return value at %s; use a .return probe", c->site->point);
		return 0;
	}
	if (c->site->flags & STP_SITE_SYSCALL)
		return c->args[STP_SYSCALL_RESULT];
	if (c->site->flags & STP_SITE_STACKED) {
		stp_fail(c,
			 "%s leaves its results on the stack, after its arguments; read them with "
			 "user_long(register(\"sp\") + OFFSET)",
			 c->site->point);
		return 0;
	}
	return has_32_bit_words(c) ? (s32)regs[STP_RESULT] : regs[STP_RESULT];
}

/* The bits of the double that has the value of a float. */
STP_OPERATION(s64, stp_widen_float, struct stp_context *c, s64 bits)
{
	u64 sign = (u64)(bits >> 31 & 1) << 63, fraction = bits & 0x7fffff;
	s64 exponent = bits >> 23 & 0xff;

	if (exponent == 0xff)
		return sign | 0x7ffULL << 52 | fraction << 29;
	if (!exponent && !fraction)
		return sign;
	if (!exponent)
		for (exponent = 1; !(fraction & 0x800000); exponent--)
			fraction <<= 1;
	return sign | (u64)(exponent - 127 + 1023) << 52 | (fraction & 0x7fffff) << 29;
}
