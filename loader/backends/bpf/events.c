/* Attaching to tracepoints and to perf events. */
#include "loader/backends/bpf/run.h"

#include "common/system/bpf_rights.h"
#include "stp_probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

static bool load_shared(struct bpf_run *run)
{
	struct loading how = { .number = program_of_type(run, PROGRAM_SHARED) };
	const struct loaded *shared = how.number ? load_program(run, how) : NULL;

	if (!how.number || (shared && !bpf_map_update_elem(run->maps[STP_BPF_SHARED],
							   &(uint32_t){ 0 }, &shared->fd, 0)))
		return true;
	return explain_load(run, how);
}

static struct loading loading_for(struct bpf_run *run, const text_list *entry)
{
	struct loading how = { .number = plan_number(entry, "program") };

	if (how.number - 1 < run->programs.count &&
	    run->programs.items[how.number - 1].type == PROGRAM_TYPED_TRACEPOINT) {
		how.attach_type = BPF_TRACE_RAW_TP;
		how.target = plan_number(entry, "btf_id");
	}
	return how;
}

bool attach_tracepoints(struct bpf_run *run)
{
	uint32_t count = 0, left_out = 0;

	if (!load_shared(run))
		return false;
	each_planned(entry, run, "tracepoint") {
		struct loading how = loading_for(run, &entry);
		const char *fault = fault_of_module(run, &entry);
		const struct loaded *loaded =
			fault || run->is_stopping ? NULL : load_program(run, how);

		if (!loaded && !fault)
			return run->is_stopping || explain_load(run, how);
		int fd = fault ? -1
			       : bpf_raw_tracepoint_open(
					 how.target ? NULL : plan_text(&entry, "name"), loaded->fd);

		count++;
		if (fd >= 0)
			add_link(run, (struct link){ fd, LINK_PLAIN, -1 });
		else if ((fault || fd == -ENOENT) && plan_number(&entry, "is_optional"))
			left_out++;
		else
			return cannot_attach(&entry, fault ?: bpf_event_refusal(-fd));
	}
	if (left_out)
		post_notice(run, STP_MESSAGE_WARNING,
			    "%u of the %u tracepoints that matched are left out, as BPF cannot "
			    "attach to "
			    "them or their module is not loaded",
			    left_out, count);
	return true;
}

bool link_perf_event(struct bpf_run *run, struct perf_event_attr *attributes, int program,
		     uint64_t cookie, struct link link)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);

	attributes->size = sizeof(*attributes);
	attributes->disabled = 1;
	link.fd = (int)syscall(SYS_perf_event_open, attributes, -1, MAX(link.cpu, 0), -1,
			       PERF_FLAG_FD_CLOEXEC);
	if (link.fd < 0)
		return false;
	add_link(run, link);
	int fd = bpf_link_create(program, link.fd, BPF_PERF_EVENT, &options);

	if (fd < 0)
		return false;
	add_link(run, (struct link){ fd, LINK_PLAIN, link.cpu });
	return ioctl(link.fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* Returns false if the entry is of no perf event. */
static bool describe_event(struct bpf_run *run, const text_list *entry, struct perf_event_attr *out)
{
	const char *kind = manifest_field(entry, 0);
	int64_t rate = plan_number(entry, "rate"), address = plan_number(entry, "address");

	if (same_text(kind, "profile")) {
		out->type = PERF_TYPE_SOFTWARE;
		out->config = PERF_COUNT_SW_CPU_CLOCK;
		out->sample_period = MAX(
			plan_number(entry, "period") *
				(plan_number(entry, "in_ticks") ? SECOND / header_of(run)->hz : 1),
			STP_TIMER_LEAST_NS);
	} else if (same_text(kind, "perf")) {
		out->type = plan_number(entry, "type");
		out->config = plan_number(entry, "config");
		out->sample_period = llabs(rate);
		out->freq = rate < 0;
		out->pinned = out->type != PERF_TYPE_SOFTWARE; /* or events would take turns */
	} else if (same_text(kind, "watchpoint")) {
		out->type = PERF_TYPE_BREAKPOINT;
		out->bp_addr = plan_number(entry, "is_absolute") ? (uint64_t)address
								 : address_at(run, address);
		out->bp_len = plan_number(entry, "length");
		out->bp_type = plan_number(entry, "reads") ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
		out->sample_period = out->pinned = 1;
	}
	return out->sample_period;
}

static const char *why_no_event(const struct perf_event_attr *attributes)
{
	if (errno == EACCES || errno == EPERM || errno == ENOMEM || errno == EMFILE)
		return NULL;
	if (attributes->type == PERF_TYPE_BREAKPOINT)
		return errno == ENOSPC
			       ? "no debug register is free; watch fewer places, or stop a debugger"
			       : "the processor cannot watch it; the address must be a multiple of "
				 "the length";
	if (attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE ||
	    attributes->type == PERF_TYPE_RAW)
		return "this processor has no such counter, and most virtual machines have none; "
		       "perf.sw.cpu_clock works everywhere";
	return "the kernel has no such event; see perf_event_open(2) for types and configs";
}

static void forget_cpu(struct bpf_run *run, int cpu)
{
	uint32_t kept = 0;

	vec_each(link, &run->links) {
		if (link.cpu == cpu)
			close(link.fd);
		else
			run->links.items[kept++] = link;
	}
	run->links.count = kept;
}

/* A CPU that is offline gets none. */
bool attach_samples(struct bpf_run *run, int cpu)
{
	forget_cpu(run, cpu);
	vec_each(entry, &run->plan.entries) {
		struct loading how = { .number = plan_number(&entry, "program") };
		struct perf_event_attr attributes = { 0 };

		if (!describe_event(run, &entry, &attributes))
			continue;
		const struct loaded *loaded = load_program(run, how);

		if (!loaded)
			return explain_load(run, how);
		if (attributes.type == PERF_TYPE_BREAKPOINT && !attributes.bp_addr)
			return cannot_attach(&entry, "it has no address");
		if (!link_perf_event(run, &attributes, loaded->first, plan_number(&entry, "group"),
				     (struct link){ -1, LINK_PLAIN, cpu }) &&
		    errno != ENODEV)
			return cannot_attach(&entry, why_no_event(&attributes));
	}
	return true;
}
