/* Walks the kernel's frame records, on arm64.  Its own walk is not exported.  Context: any. */
#ifndef STP_CPU_KERNEL_STACK_H
#define STP_CPU_KERNEL_STACK_H

#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>

#include "compat/kprobes.h"
#include "cpu/frames.h"
#include "cpu/signatures.h"

#define A64_MOST_RECORDS 1024

typedef struct {
	u64 regs[STP_FLAGS + 1]; /* of an exception */
} arch_unwind_state;

static __always_inline bool arch_is_in_image(unsigned long address)
{
	return false;
}

static __always_inline enum stp_call_kind arch_judge_kernel_slot(void *frame, u64 slot)
{
	u64 address;
	u8 code[ARCH_CODE_ROOM];

	if (!stp_try_read(&address, slot, sizeof(address), false))
		return STP_CALL_NONE;
	address = arch_unsigned(address);
	if (address % 4 || !is_vmalloc_addr((void *)address) ||
	    !stp_try_read(code, address - sizeof(code), sizeof(code), false))
		return STP_CALL_NONE;
	return arch_call_before(code);
}

/* A return probe puts a trampoline in place of the return address, and keeps the real one under
 * the caller's frame pointer. */
static inline u64 a64_caller(struct task_struct *task, u64 link, u64 fp)
{
	u8 code[ARCH_CODE_ROOM];

	link = arch_unsigned(link);
	if (stp_try_read(code, link - sizeof(code), sizeof(code), false) && arch_call_before(code))
		return link;
#if defined(CONFIG_KRETPROBES) && defined(STP_RETURNS_BY_FRAME)
	struct kretprobe_instance instance = { .llist.next = task->kretprobe_instances.first };

	/* The oldest has it, where several have caught one return. */
	for (int i = 0; i < A64_MOST_RECORDS && instance.llist.next; i++) {
		if (copy_from_kernel_nofault(
			    &instance,
			    container_of(instance.llist.next, struct kretprobe_instance, llist),
			    sizeof(instance)))
			break;
		if ((u64)instance.fp == fp)
			link = arch_unsigned((u64)instance.ret_addr);
	}
#endif
	return link;
}

/* An exception puts a record at the end of its registers.  It has the interrupted fp and pc, or in
 * later kernels two zeros. */
static inline bool a64_read_exception(arch_unwind_state *state, u64 fp, const u64 record[2])
{
	u64 regs = fp - offsetof(struct pt_regs, stackframe), pc;

	if (!stp_try_read(&pc, regs + offsetof(struct pt_regs, pc), sizeof(pc), false) ||
	    (record[1] && record[1] != pc) ||
	    !stp_try_read(state->regs, regs, sizeof(state->regs), false))
		return false;
	return (!record[0] && !record[1]) || state->regs[STP_FP] == record[0];
}

/* Calls `take` for each frame, until it returns false: from `start`, or else from where `task` is.
 * Returns whether that reached the outermost frame.  `left` is room to work in. */
static __always_inline bool arch_walk_kernel(arch_unwind_state *state, struct stp_bare_frame *left,
					     struct task_struct *task, struct pt_regs *start,
					     bool at_entry, stp_frame_taker *take, void *data)
{
	const u64 *regs = start ? start->regs : NULL;
	u64 fp = task == current ? (u64)__builtin_frame_address(0) : thread_saved_fp(task);
	u64 last = (u64)&task_pt_regs(task)->stackframe, record[2];

	if (task != current && !take(data, arch_unsigned(thread_saved_pc(task)), true))
		return false;
	for (int i = 0; i < A64_MOST_RECORDS; i++, at_entry = false) {
		if (regs) {
			fp = regs[STP_FP];
			if (!take(data, regs[STP_IP], false) ||
			    ((at_entry || a64_is_frameless(left, regs)) &&
			     !take(data, a64_caller(task, regs[STP_LR], fp), true)))
				return false;
		}
		if (fp == last)
			return true;
		if (fp % 8 || !stp_try_read(record, fp, sizeof(record), false))
			return false;
		regs = a64_read_exception(state, fp, record) ? state->regs : NULL;
		fp = record[0];
		if (!regs && !take(data, a64_caller(task, record[1], fp), true))
			return false;
	}
	return false;
}

#endif
