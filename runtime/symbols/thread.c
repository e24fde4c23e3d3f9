#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "core/task.h"
#include "cpu/memory.h"
#include "symbols/thread.h"

u32 stp_current_process(void)
{
	if (!current->mm || stp_task()->flags & PF_KTHREAD)
		return 0;
	return (u32)stp_task()->tgid << 10 | (stp_task()->self_exec_id & 1023);
}

const u64 *stp_user_frame(struct stp_context *c)
{
	struct pt_regs *regs = c->regs;

	if (!stp_current_process())
		return NULL;
	if (!regs || !user_mode(regs))
		regs = task_pt_regs(stp_task());
	return user_mode(regs) && instruction_pointer(regs) ? (const u64 *)regs : NULL;
}

u64 stp_stack_start(void)
{
	return current->mm->start_stack;
}

u64 stp_aux_word(u32 index)
{
	BUILD_BUG_ON(STP_AUX_WORDS > AT_VECTOR_SIZE);
	return current->mm->saved_auxv[index];
}

bool stp_read_user_word(u64 address, u32 size, u64 *word)
{
	*word = 0;
	return arch_read_user(word, address, size);
}

u64 stp_undo_step(u64 address)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *task = current->utask;

	if (task && task->active_uprobe && address - task->xol_vaddr < UPROBE_XOL_SLOT_BYTES)
		return task->vaddr;
#endif
	return address;
}

/* The list is read with care, since an interrupt may find it half changed. */
u64 stp_undo_return_probe(u64 address, u64 slot)
{
#ifdef CONFIG_UPROBES
	struct return_instance instance;

	if (!PAGE_ALIGNED(address) || !current->utask)
		return address;
	instance.next = current->utask->return_instances;
	for (int i = 0; instance.next && i < STP_MOST_RETURN_PROBES; i++) {
		if (copy_from_kernel_nofault(&instance, instance.next, sizeof(instance)))
			break;
		if (instance.stack == slot)
			return instance.orig_ret_vaddr;
	}
#endif
	return address;
}
