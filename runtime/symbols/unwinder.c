/* What kernel.c asks of the kernel, and the functions that only a module can provide. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "core/stack.h"
#include "core/task.h"
#include "stp_operations.h"
#include "cpu/kernel_stack.h"
#include "symbols/stack.h"

/* NULL if the probe has no registers, or has those of user code. */
static struct pt_regs *kernel_registers(const struct stp_context *c)
{
	return c->regs && !user_mode((struct pt_regs *)c->regs) ? c->regs : NULL;
}

STP_OPERATION(s64, stp_addr, struct stp_context *c)
{
	struct pt_regs *regs = kernel_registers(c);

	return regs ? instruction_pointer(regs) : 0;
}

static bool take_frame(void *trace, unsigned long address, bool after_call)
{
	return (!arch_is_in_image(address) && within_module(address, THIS_MODULE)) ||
	       stp_trace_add(trace, address, STP_FRAME_KERNEL,
			     after_call ? STP_FRAME_AFTER_CALL : 0);
}

static void unwind(struct stp_context *c, struct stp_trace *trace, struct task_struct *task,
		   struct pt_regs *regs)
{
	struct stp_stack_room *room = stp_stack_room(c);

	BUILD_BUG_ON(sizeof(arch_unwind_state) > sizeof(room->unwinder));
	if (!arch_walk_kernel((arch_unwind_state *)room->unwinder, &room->bare, task, regs,
			      c->site->flags & STP_SITE_ENTRY, take_frame, trace))
		trace->cut = trace->cut ?: STP_CUT_NO_RULE;
}

void stp_unwind_kernel(struct stp_context *c, struct stp_trace *trace)
{
	unwind(c, trace, current, kernel_registers(c));
}

void stp_look_up_symbol(char *text, u64 address)
{
	BUILD_BUG_ON(KSYM_SYMBOL_LEN > STP_SYMBOL_TEXT);
	sprint_symbol(text, address);
}

int stp_follows_call(struct stp_context *c, const u64 *address)
{
	struct stp_bare_frame *bare = &stp_stack_room(c)->bare;

	bare->is_user = false;
	return !!arch_judge_kernel_slot(bare, (unsigned long)address);
}

static bool is_live_task(struct task_struct *task)
{
	pid_t id;

	if (copy_from_kernel_nofault(&id, &task->pid, sizeof(id)))
		return false;
	return task && pid_task(find_pid_ns(id, &init_pid_ns), PIDTYPE_PID) == task;
}

STP_OPERATION(const char *, stp_task_backtrace, struct stp_context *c, char *out, s64 pointer)
{
	struct stp_trace *trace = stp_trace_reset(&stp_stack_room(c)->given);
	struct task_struct *task = (struct task_struct *)pointer;

	if (task == stp_task())
		return stp_backtrace(c, out);

	/* RCU keeps both the task and its stack. */
	rcu_read_lock();
	if (!is_live_task(task))
		stp_fail(c, "task_backtrace: 0x%llx is not the address of a live task", pointer);
	else if (refcount_read(&task->stack_refcount))
		unwind(c, trace, task, NULL);
	rcu_read_unlock();
	return stp_trace_hex(out, trace, -1, true);
}

STP_OPERATION(s64, stp_stack_size, struct stp_context *c)
{
	return THREAD_SIZE;
}

/* In an interrupt, what counts is the stack of the task that was interrupted. */
STP_OPERATION(s64, stp_stack_unused, struct stp_context *c)
{
	struct pt_regs *regs = kernel_registers(c);
	unsigned long left = regs ? kernel_stack_pointer(regs) - (unsigned long)current->stack
				  : stp_task_stack_left();

	if (stp_user_mode(c))
		return THREAD_SIZE;
	return left < THREAD_SIZE
		       ? left
		       : (regs ? kernel_stack_pointer(regs) : stp_stack_pointer()) % THREAD_SIZE;
}
