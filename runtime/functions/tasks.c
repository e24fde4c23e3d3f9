/* What the task and page tapsets cannot read through BTF.  Addresses from a script are only
 * computed with, or read without faulting. */
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

#include "core/namespace.h"
#include "core/task.h"
#include "data/result.h"
#include "stp_operations.h"
#include "stp_values.h"

STP_OPERATION(s64, stp_task_current, struct stp_context *c)
{
	return (unsigned long)stp_task();
}

STP_OPERATION(s64, stp_user_ip, struct stp_context *c)
{
	return stp_task()->flags & PF_KTHREAD ? 0 : KSTK_EIP(stp_task());
}

STP_OPERATION(s64, stp_visible_namespace, struct stp_context *c)
{
	return (unsigned long)stp_pid_namespace;
}

/* A negative id is one of the initial namespace: see core/namespace.h. */
STP_OPERATION(s64, stp_task_of_id, struct stp_context *c, s64 id)
{
	struct pid_namespace *namespace = id > 0 ? stp_pid_namespace : NULL;
	struct task_struct *task;

	if (id > INT_MAX || id < -INT_MAX)
		return 0;
	rcu_read_lock();
	task = pid_task(find_pid_ns(abs(id), namespace ?: &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return (unsigned long)task;
}

STP_OPERATION(s64, stp_page_pfn, struct stp_context *c, s64 page)
{
	/* Any other memory model would read the page. */
	if (IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP) || IS_ENABLED(CONFIG_FLATMEM))
		return page_to_pfn((struct page *)page);
	stp_fail(c, "page frame numbers need a kernel with CONFIG_SPARSEMEM_VMEMMAP");
	return 0;
}

/* Context: interrupts off, which keeps the tables from being freed. */
static s64 walk_tables(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgd = pgd_offset(mm, address);
	p4d_t *p4d;
	pud_t pud;
	pmd_t pmd;
	pte_t pte;

	if (pgd_none(READ_ONCE(*pgd)))
		return -1;
	p4d = p4d_offset(pgd, address);
	if (p4d_none(READ_ONCE(*p4d)))
		return -1;
	pud = READ_ONCE(*pud_offset(p4d, address));
	if (!pud_present(pud))
		return -1;
	if (pud_leaf(pud))
		return pud_pfn(pud) + ((address & ~PUD_MASK) >> PAGE_SHIFT);
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if (!pmd_present(pmd))
		return -1;
	if (pmd_leaf(pmd))
		return pmd_pfn(pmd) + ((address & ~PMD_MASK) >> PAGE_SHIFT);
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	return pte_present(pte) ? pte_pfn(pte) : -1;
}

STP_OPERATION(s64, stp_address_pfn, struct stp_context *c, s64 address)
{
	unsigned long flags;
	s64 pfn;

	if ((unsigned long)address >= TASK_SIZE_MAX)
		return virt_addr_valid((void *)address) ? PHYS_PFN(__pa(address)) : -1;
	if (!current->mm)
		return -1;
	local_irq_save(flags);
	pfn = walk_tables(current->mm, address);
	local_irq_restore(flags);
	return pfn;
}

STP_OPERATION(s64, stp_address_node, struct stp_context *c, s64 address)
{
	s64 pfn = stp_address_pfn(c, address);

	return pfn >= 0 && pfn_valid(pfn) ? pfn_to_nid(pfn) : -1;
}

/* The kernel's own table has the combinations before their parts. */
STP_OPERATION(const char *, stp_gfp_names, struct stp_context *c, char *out, s64 flags)
{
	static const struct {
		unsigned long mask;
		const char *name;
	} names[] = { __def_gfpflag_names };
	struct stp_sink sink = result_sink(out);

	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		if (!names[i].mask || (flags & names[i].mask) != names[i].mask)
			continue;
		sink_text(&sink, sink.length ? "|" : "");
		sink_text(&sink, names[i].name);
		flags &= ~names[i].mask;
	}
	if (flags || !sink.length)
		stp_format(&sink, sink.length ? "|%#x" : "%#x",
			   &(union stp_value){ .number = flags });
	return result_finish(&sink);
}
