/* Probes on the instructions of programs and libraries.  c->args[0] is where the probed instruction
 * is in this process, at a return as well. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>

#include "compat/uprobes.h"
#include "providers/arch/x86_64/uprobe.h"
#include "providers/attach.h"
#include "providers/saved.h"
#include "providers/thread_store.h"
#include "providers/tracepoint.h"
#include "providers/user/unwinder.h"
#include "providers/user/user.h"
#include "stp_perf.h"

struct probe {
	struct uprobe_consumer consumer;
	const struct stp_site *site;
	struct inode *inode; /* while it is registered */
	struct uprobe *handle;
};

static struct probe *probes;
static u32 probe_count;
static struct stp_site *unwinder_sites;
static struct stp_thread_store calls;

static struct probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct probe, consumer);
}

/* Reading a device's register can change it, so only memory is touched. */
static void fault_in_memory(unsigned long address)
{
	const struct vm_area_struct *area;
	struct page *page;
	bool is_memory;

	if (get_user_pages_fast_only(address, 1, 0, &page) == 1) {
		put_page(page);
		return;
	}
	if (mmap_read_lock_killable(current->mm))
		return;
	area = vma_lookup(current->mm, address);
	is_memory = area && !(area->vm_flags & (VM_IO | VM_PFNMAP));
	mmap_read_unlock(current->mm);
	if (is_memory)
		fault_in_readable((const char __user *)address, 1);
}

/* A handler cannot wait for a page, so bring in those that the arguments point at: a string literal
 * is often passed before anything has touched its page. */
static noinline void fault_in_arguments(struct pt_regs *regs)
{
	unsigned long values[ARCH_POINTER_REGISTERS];

	arch_likely_pointers(regs, values);
	for (int i = 0; i < ARCH_POINTER_REGISTERS; i++)
		if (values[i] >= SZ_64K && values[i] < TASK_SIZE)
			fault_in_memory(values[i]);
}

/* Does what a handler could not, since it may sleep. */
static void prepare_hit(const struct stp_site *site, struct pt_regs *regs, u64 address, u64 *args)
{
	args[0] = address;
	if (site->flags & STP_SITE_READS_USER)
		fault_in_arguments(regs);
	if (site->flags & STP_SITE_COUNTERS)
		stp_user_read_counters(args + 1);
}

/* One call of one site.  User addresses leave the top bits free. */
static u64 call_key(const struct probe *probe, unsigned long stack_at_entry)
{
	return stack_at_entry ^ (u64)(probe - probes) << 47;
}

static void remember_call(const struct probe *probe, struct pt_regs *regs, const u64 *args)
{
	u64 key = call_key(probe, user_stack_pointer(regs));
	/* A longjmp() or an exception leaves an entry behind, which the next call there takes over.
	 */
	u64 *share = stp_thread_store_find(&calls, key) ?: stp_thread_store_take(&calls, key);

	if (share)
		stp_run_entry_half(probe->site, regs, args, share);
	else
		stp_count_skipped(STP_SKIP_NO_SLOT, 1);
}

/* Context, for these four: the probed thread; they may sleep. */
static int on_instruction(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer,
						struct pt_regs *regs))
{
	const struct stp_site *site = probe_of(consumer)->site;
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	if (!stp_user_wants(current, site->values[STP_USER_PROCESS]))
		return 0;
	prepare_hit(site, regs, instruction_pointer(regs), args);
	stp_hit(site, site->handler, regs, args, NULL);
	return 0;
}

/* At the entry of a function whose return is probed. */
static int on_call(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer, struct pt_regs *regs))
{
	const struct probe *probe = probe_of(consumer);
	const struct stp_site *site = probe->site;
	/* The kernel will then leave this return out, and keep no count. */
	bool too_deep = current->utask->depth >= MAX_URETPROBE_DEPTH;
	u64 args[1 + STP_PERF_MOST_COUNTERS];

	if ((!site->entry && !too_deep) || !stp_user_wants(current, site->values[STP_USER_PROCESS]))
		return 0;
	if (too_deep) {
		stp_count_skipped(STP_SKIP_NESTED, READ_ONCE(stp_state) == STP_STATE_RUNNING);
		return 0;
	}
	prepare_hit(site, regs, instruction_pointer(regs), args);
	remember_call(probe, regs, args);
	return 0;
}

static int on_unwinder(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer,
					     struct pt_regs *regs))
{
	stp_unwinder_hit(probe_of(consumer)->site, regs, &calls);
	return 0;
}

static int on_return(STP_UPROBE_PARAMETERS(struct uprobe_consumer *consumer, unsigned long function,
					   struct pt_regs *regs))
{
	const struct probe *probe = probe_of(consumer);
	const struct stp_site *site = probe->site;
	u64 args[1 + STP_PERF_MOST_COUNTERS];
	u64 *share = NULL;

	if (!stp_user_wants(current, site->values[STP_USER_PROCESS]))
		return 0;
	prepare_hit(site, regs, function, args);
	if (site->entry)
		share = stp_thread_store_find(&calls, call_key(probe, arch_stack_at_entry(regs)));
	stp_run_return_half(site, regs, args, share);
	if (share)
		stp_thread_store_release(share);
	return 0;
}

/* Whether a thread of the one process that uses `mm` is wanted; or -1 if that cannot be told.  The
 * kernel holds a reference of its own while it asks.  Context: under RCU. */
static int wants_owner(struct mm_struct *mm, s64 process)
{
	int wanted = -1;
#ifdef CONFIG_MEMCG
	struct task_struct *owner = rcu_dereference(mm->owner);

	if (!owner)
		return -1;
	task_lock(owner);
	if (owner->mm == mm && atomic_read(&mm->mm_users) <= get_nr_threads(owner) + 1)
		wanted = stp_user_wants(owner, process);
	task_unlock(owner);
#endif
	return wanted;
}

/* Context: under RCU. */
static bool wants_any_user(struct mm_struct *mm, s64 process)
{
	struct task_struct *task;
	bool wanted = false;

	for_each_process(task) {
		/* A leader that has exited no longer shows whose memory its threads use. */
		if (READ_ONCE(task->mm) != mm && !(task->exit_state && !thread_group_empty(task)))
			continue;
		task_lock(task);
		wanted |= !task->mm || stp_user_wants(task, process);
		task_unlock(task);
	}
	return wanted;
}

/* Keeps breakpoints out of the processes that the script has no interest in.  The kernel asks
 * about each process that maps the file, and holds up every fork meanwhile, so a search of all
 * tasks is the last resort. */
static bool wants_breakpoint(STP_UPROBE_FILTER_PARAMETERS(struct uprobe_consumer *consumer,
							  struct mm_struct *mm))
{
	s64 process = probe_of(consumer)->site->values[STP_USER_PROCESS];
	int wanted;

	if (current->mm == mm)
		return stp_user_wants(current, process);
	rcu_read_lock();
	wanted = wants_owner(mm, process);
	if (wanted < 0)
		wanted = wants_any_user(mm, process);
	rcu_read_unlock();
	return wanted;
}

/* Calls that never return would otherwise hold their entries for good. */
static void on_exit(void *data, struct task_struct *task)
{
	stp_thread_store_forget(&calls);
}

static struct stp_listener exits = { "sched_process_exit", on_exit };

static int open_uprobes(const struct stp_site *sites, u32 count)
{
	int more = stp_unwinder_sites(sites, count, &unwinder_sites);
	u32 largest = more ? sizeof(long) : 0;

	if (more < 0)
		return more;
	probes = stp_alloc(((u64)count + more) * sizeof(*probes), -1, "process probes");
	if (!probes)
		return -ENOMEM;
	probe_count = count + more;
	/* As the last, these are armed before the return probes, and disarmed after them. */
	for (int i = 0; i < more; i++)
		probes[count + i] = (struct probe){
			.consumer = { .handler = on_unwinder, .filter = wants_breakpoint },
			.site = &unwinder_sites[i],
		};
	for (u32 i = 0; i < count; i++) {
		bool is_return = sites[i].flags & STP_SITE_RETURN;

		probes[i].site = &sites[i];
		probes[i].consumer.handler = is_return ? on_call : on_instruction;
		probes[i].consumer.ret_handler = is_return ? on_return : NULL;
		probes[i].consumer.filter = wants_breakpoint;
		largest = max(largest, stp_saved_share(&sites[i]));
	}
	return largest ? stp_thread_store_open(&calls, largest,
					       "the @entry values of process probes")
		       : 0;
}

static int register_probe(struct probe *probe)
{
	const s64 *values = probe->site->values;
	struct file *file = stp_user_file(values[STP_USER_FILE]);
	/* On overlayfs, it is the file beneath that processes have mapped. */
	struct inode *inode = file ? d_real_inode(file->f_path.dentry) : NULL;
	int error = stp_injected_fault("a uprobe");

	if (!inode)
		return stp_attach_error(-ENOENT, probe->site, "the loader did not pass its file");
	probe->handle = error ? ERR_PTR(error)
			      : stp_uprobe_register(inode, values[STP_USER_OFFSET],
						    values[STP_USER_SEMAPHORE], &probe->consumer);
	if (!IS_ERR(probe->handle)) {
		probe->inode = inode;
		return 0;
	}
	error = PTR_ERR(probe->handle);
	if (error != -ENOTSUPP && error != -EOPNOTSUPP && error != -ENOEXEC)
		return stp_attach_error(error, probe->site, "the kernel refused the uprobe");
	stp_notice("%s is left out: the kernel cannot probe the instruction there",
		   probe->site->point);
	return 0;
}

/* The kernel runs an instruction's consumers newest first, so they go in backwards. */
static int arm_uprobes(void)
{
	int error = 0;

	/* Kernels differ in this tracepoint's later arguments, so on_exit() has no exact type. */
	if (calls.entries && !STP_CALLS_ARE_TYPED)
		error = stp_listen(&exits, "@entry values in process probes");
	for (u32 i = probe_count; !error && i-- > 0 && !stp_stopping();)
		error = register_probe(&probes[i]);
	return error;
}

static void disarm_uprobes(void)
{
	for (u32 i = 0; i < probe_count; i++) {
		struct probe *probe = &probes[i];

		if (probe->inode)
			stp_uprobe_unregister(probe->handle, probe->inode,
					      probe->site->values[STP_USER_OFFSET],
					      &probe->consumer);
		probe->inode = NULL;
	}
	stp_uprobes_wait();
	if (stp_unlisten(&exits))
		stp_trace_wait();
}

static void close_uprobes(void)
{
	stp_thread_store_close(&calls);
	stp_free(probes);
	stp_free(unwinder_sites);
}

STP_PART(uprobe) = {
	.name = "uprobe",
	.open = open_uprobes,
	.arm = arm_uprobes,
	.disarm = disarm_uprobes,
	.close = close_uprobes,
};
