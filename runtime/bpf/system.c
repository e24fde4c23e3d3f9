/* Clocks, and the tables and counts of the kernel that BTF does not describe. */
#include "cpu/bpf.h"
#include "data/result.h"

#define FIXED_1 2048 /* of a load average */
#define MOST_THREADS 65536

STP_OPERATION(s64, stp_gettimeofday_ns, struct stp_context *c)
{
	return (s64)bpf_ktime_get_tai_ns() - HEADER->tai_offset;
}

STP_OPERATION(s64, stp_ktime_get_ns, struct stp_context *c)
{
	return (s64)bpf_ktime_get_ns();
}

/* BPF cannot read the scheduler's clock, so every CPU's clock is the monotonic one. */
STP_OPERATION(s64, stp_local_clock_ns, struct stp_context *c)
{
	return (s64)bpf_ktime_get_ns();
}

STP_OPERATION(s64, stp_cpu_clock_ns, struct stp_context *c, s64 cpu)
{
	if (cpu >= 0 && cpu < HEADER->cpus)
		return (s64)bpf_ktime_get_ns();
	stp_fail(c, "cannot read the clock of CPU %lld: this machine has CPUs 0 to %u", cpu,
		 HEADER->cpus - 1);
	return 0;
}

STP_OPERATION(s64, stp_jiffies, struct stp_context *c)
{
	return (s64)bpf_jiffies64();
}

STP_OPERATION(s64, stp_hz, struct stp_context *c)
{
	return HEADER->hz;
}

STP_OPERATION(s64, stp_page_size, struct stp_context *c)
{
	return PAGE_SIZE;
}

static u64 known(u64 address, const char *name)
{
	if (!address)
		stp_fail(
			stp_running_context(),
			"the address of the kernel's '%s' is not known; run with the right to read "
			"/proc/kallsyms (CAP_SYSLOG)",
			name);
	return address;
}

#define SYMBOL(name) known(ADDRESS_OF(name), #name)

/* Rounded as /proc/loadavg is. */
STP_OPERATION(s64, stp_load_hundredths, struct stp_context *c, s64 index)
{
	if (index >= 0 && index < 3)
		return (s64)((stp_peek(SYMBOL(avenrun), index * 8, 8) + FIXED_1 / 200) * 100 /
			     FIXED_1);
	stp_fail(c, "there is no load average %lld; use 0, 1 or 2 for 1, 5 or 15 minutes", index);
	return 0;
}

static u64 offset_of_cpu(u64 cpu)
{
	return stp_peek(SYMBOL(__per_cpu_offset), (s64)cpu * 8, 8);
}

STP_OPERATION(s64, stp_this_cpu_address, struct stp_context *c, s64 address)
{
	return address + (s64)offset_of_cpu(bpf_get_smp_processor_id());
}

STP_OPERATION(s64, stp_page_pfn, struct stp_context *c, s64 page)
{
	return known(stp_knows_frames(), "memory map") ? stp_frame_of_page(page) : 0;
}

STP_OPERATION(s64, stp_address_pfn, struct stp_context *c, s64 address)
{
	if (!known(stp_knows_frames(), "memory map") || !OF_TASK(mm))
		return -1;
	return max_t(s64, stp_walk_tables(PEEK(mm_struct, pgd, OF_TASK(mm)), address), -1);
}

STP_OPERATION(s64, stp_block_errno, struct stp_context *c, s64 status)
{
	const s64 row = 16; /* an errno and a name */
	s32 error;

	if (!status)
		return 0;
	if (status < 0 || (status + 1) * row > STP_FACT("extent:blk_errors"))
		return -EIO;
	error = (s32)stp_peek(SYMBOL(blk_errors), status * row, sizeof(error));
	return error ?: -EIO;
}

/* Reads a row of the kernel's names of allocation flags, which has the combinations before their
 * parts.  Returns false after the last. */
static bool read_flag(u64 row, u64 *mask, char name[64])
{
	u64 table = SYMBOL(gfpflag_names), text = stp_peek(table, (s64)row * 16 + 8, 8);

	*mask = stp_peek(table, (s64)row * 16, 8);
	return text && stp_try_read_string(name, 64, (s64)text, 0) > 0;
}

STP_OPERATION(const char *, stp_gfp_names, struct stp_context *c, char *out, s64 flags)
{
	struct stp_sink sink = result_sink(out);
	char name[64];
	u64 mask;

	for (u64 row = 0; flags && read_flag(row, &mask, name); row++) {
		if (!mask || (flags & mask) != mask)
			continue;
		sink_text(&sink, sink.length ? "|" : "");
		sink_text(&sink, name);
		flags &= (s64)~mask;
	}
	if (flags || !sink.length)
		stp_format(&sink, sink.length ? "|%#x" : "%#x",
			   &(union stp_value){ .number = flags });
	return result_finish(&sink);
}

STP_OPERATION(s64, stp_gfp_value, struct stp_context *c, const char *wanted)
{
	char name[64];
	u64 mask;

	for (u64 row = 0; read_flag(row, &mask, name); row++)
		if (!strcmp(name, wanted))
			return (s64)mask;
	stp_fail(c, "this kernel has no allocation flag %s; gfp_flag_name shows its names", wanted);
	return 0;
}

static s64 shares_of_cpus(u64 mm, s64 kind)
{
	u64 counter = mm + OFFSET_OF(mm_struct, rss_stat) + kind * SIZE_OF(percpu_counter);
	u64 shares = PEEK(percpu_counter, counters, counter);
	s64 pages = (s64)PEEK(percpu_counter, count, counter);

	for (u32 cpu = 0; shares && cpu < HEADER->cpus; cpu++)
		pages += (s32)stp_peek(shares + offset_of_cpu(cpu), 0, sizeof(s32));
	return pages;
}

static s64 shares_of_threads(u64 task, u64 mm, s64 kind)
{
	u64 head = PEEK(task_struct, signal, task) + OFFSET_OF(signal_struct, thread_head);
	u64 link = stp_peek_word(head);
	s64 pages = 0;

	for (u32 i = 0; link && link != head && i < MOST_THREADS; i++, link = stp_peek_word(link)) {
		u64 thread = link - OFFSET_OF(task_struct, thread_node);

		if (PEEK(task_struct, mm, thread) == mm)
			pages += (s32)stp_peek(thread + kind * sizeof(s32),
					       OFFSET_OF(task_struct, rss_stat.count), sizeof(s32));
	}
	return pages;
}

/* The kernel keeps a share of each count with every CPU, or with every thread, until it has grown
 * to a batch.  The child of a vfork() has its parent's memory. */
STP_OPERATION(s64, stp_resident_pages, struct stp_context *c, s64 task, s64 kind)
{
	u64 mm = PEEK(task_struct, mm, task), parent = PEEK(task_struct, real_parent, task);
	s64 pages;

	if (!mm)
		return 0;
	if (OFFSET_OF(mm_struct, rss_stat.count) < 0)
		return max_t(s64, shares_of_cpus(mm, kind), 0);
	pages = (s64)stp_peek(mm + kind * 8, OFFSET_OF(mm_struct, rss_stat.count), 8);
	if (OFFSET_OF(task_struct, rss_stat.count) >= 0) {
		pages += shares_of_threads(task, mm, kind);
		if (PEEK(task_struct, mm, parent) == mm)
			pages += shares_of_threads(parent, mm, kind);
	}
	return max_t(s64, pages, 0);
}
