/* The unusual ways into system call probes.  hit->key is the address of the user's registers. */
#include "cpu/bpf.h"
#include "cpu/syscall_32.h"

void stp_fetch_call_registers(struct stp_context *c)
{
	struct stp_bpf_hit *hit = stp_hit_of(c);

	bpf_probe_read_kernel(hit->regs, STP_SLOTS * sizeof(u64), hit->key);
}

/* For a 32-bit call, or a number out of range.  It fills in the arguments, and returns the slot. */
s64 stp_describe_odd_call(struct stp_context *c)
{
	static const u8 slots[] = { STP_SYSCALL_REGISTERS };
	struct stp_bpf_hit *hit = stp_hit_of(c);
	s32 number = (s32)hit->args[STP_SYSCALL_NUMBER];
	u64 slot = (u32)number < STP_SYSCALL_NUMBERS ? number : STP_SLOT_UNKNOWN;

	stp_fetch_call_registers(c);
	for (u32 i = 0; i < ARRAY_SIZE(slots); i++)
		hit->args[i] = hit->regs[slots[i]];
	hit->args[STP_SYSCALL_NUMBER] = (s64)number;
	hit->args[STP_SYSCALL_COMPAT] = arch_was_compat(hit->regs, !!stp_compat_bit());
	if (hit->args[STP_SYSCALL_COMPAT])
		slot = arch_compat_call(hit->regs, number, hit->args);
	return (s64)(hit->args[STP_SYSCALL_SLOT] = slot);
}

/* Gives the group of a call's return, and sets hit->pending.  sigreturn() wipes its number,
 * execve() may change it, and a 32-bit call's slot may depend on user memory. */
const struct stp_group *stp_settle_return(struct stp_context *c, const u32 *groups)
{
	struct stp_bpf_hit *hit = stp_hit_of(c);
	const struct stp_group *group = (void *)(u64)groups[hit->args[STP_SYSCALL_SLOT]];
	bool may_be_known = (group && group->flags & STP_GROUP_REMEMBERED) ||
			    (hit->args[STP_SYSCALL_COMPAT] && stp_bpf_plan.pending_size);

	hit->pending = may_be_known ? stp_pending_find(hit->key) : NULL;
	if (hit->pending) {
		hit->args[STP_SYSCALL_SLOT] = hit->pending->slot;
		hit->args[STP_SYSCALL_NUMBER] = (s64)hit->pending->number;
		return (void *)(u64)groups[hit->pending->slot];
	}

	/* A new thread comes this way too, though it made no call. */
	if (group && group->flags & STP_GROUP_FORKS && !hit->args[STP_SYSCALL_RESULT])
		return NULL;
	return group;
}
