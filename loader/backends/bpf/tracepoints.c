/* Attaching to tracepoints. */
#include "loader/backends/bpf/run.h"

#include "common/system/bpf_rights.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/param.h>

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

/* See tapsets/records.stp.  A program that does nothing has the record made on a CPU that comes
 * online later, too. */
static bool keep_record(struct bpf_run *run, const char *system, const char *name)
{
	static const struct bpf_insn pass_on[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int id = open_tracefs(run) ? trace_event_id(run, system, name) : -1, event = -1;
	struct perf_event_attr attributes = { .type = PERF_TYPE_TRACEPOINT, .config = id };

	for (uint32_t cpu = 0; id >= 0 && cpu < header_of(run)->cpus; cpu++) {
		int own = open_perf_event(run, &attributes, -1, (int)cpu, (struct link){ 0 });

		if (own < 0 ? errno != ENODEV : ioctl(own, PERF_EVENT_IOC_ENABLE, 0) != 0)
			return false;
		event = MAX(event, own);
	}
	AUTO_CLOSE int program = event < 0
					 ? -1
					 : bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, "spile_record",
							 "GPL", pass_on, ARRAY_SIZE(pass_on), NULL);

	return program >= 0 && link_perf_event(run, event, program, 0, NULL);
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
		const char *system = plan_text(&entry, "record_system");

		if (!fault && system && *system &&
		    !keep_record(run, system, plan_text(&entry, "name")))
			return cannot_attach(&entry, arena_printf(&run->arena,
								  "its fields take tracefs and a "
								  "perf event, which gave: %m"));
		int fd = fault ? -1
			       : bpf_raw_tracepoint_open(
					 how.target ? NULL : plan_text(&entry, "name"), loaded->fd);

		count++;
		if (fd >= 0)
			add_link(run, (struct link){ fd, LINK_PLAIN, NULL });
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
