/* The names of system calls, for scripts. */
#include "providers/syscall.h"
#include "stp_context.h"
#include "stp_operations.h"
#include "stp_probes.h"

/* One struct of strings and their offsets, so that loading needs no relocation for each.  They
 * are aligned, as they are often keys. */
static const struct names {
	char unknown[sizeof("unknown")];
#define CALL(name) char of_##name[sizeof(#name)] __attribute__((__aligned__(8)));
#include "providers/syscall_calls.def"
#undef CALL
} names = {
	"unknown",
#define CALL(name) #name,
#include "providers/syscall_calls.def"
#undef CALL
};

static const u16 offsets[STP_SYSCALL_ROWS] = {
#define CALL(name) [STP_ROW_##name] = __builtin_offsetof(struct names, of_##name),
#include "providers/syscall_calls.def"
#undef CALL
};

static const char *name_of_slot(u64 slot)
{
	return (const char *)&names + offsets[stp_syscall_rows[slot]];
}

static u32 first_slot(const struct stp_context *c)
{
	if ((c->site->flags & STP_SITE_SYSCALL) && c->args[STP_SYSCALL_COMPAT])
		return STP_SLOT_COMPAT;
	return STP_SLOT_NATIVE;
}

/* The slot is that of a hit at a STP_SITE_SYSCALL site. */
STP_OPERATION(const char *, stp_syscall_own_name, struct stp_context *c, char *out, s64 slot)
{
	return name_of_slot(slot);
}

STP_OPERATION(const char *, stp_syscall_name, struct stp_context *c, char *out, s64 number)
{
	if ((u64)number >= STP_SYSCALL_NUMBERS)
		return names.unknown;
	return name_of_slot(first_slot(c) + number);
}

STP_OPERATION(s64, stp_syscall_number, struct stp_context *c, const char *name)
{
	u32 first = first_slot(c);

	for (u32 number = 0; number < STP_SYSCALL_NUMBERS; number++)
		if (stp_syscall_rows[first + number] &&
		    !__builtin_strcmp(name_of_slot(first + number), name))
			return number;
	return -1;
}
