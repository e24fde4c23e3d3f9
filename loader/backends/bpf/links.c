/* What holds the programs to their hooks, the hits that those miss, and their removal. */
#include "loader/backends/bpf/run.h"

#include "common/system/bpf_rights.h"
#include "common/target/kernel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Closing a kprobe or a uprobe waits for every CPU, so a run does not wait for more than these. */
#define MOST_CLOSED_AT_ONCE 64

void add_link(struct bpf_run *run, struct link link)
{
	vec_push(&run->arena, &run->links, link);
}

void close_links_of(struct bpf_run *run, const void *owner)
{
	uint32_t kept = 0;

	vec_each(link, &run->links) {
		if (link.owner == owner)
			close(link.fd);
		else
			run->links.items[kept++] = link;
	}
	run->links.count = kept;
}

int open_perf_event(struct bpf_run *run, struct perf_event_attr *attributes, pid_t thread, int cpu,
		    struct link link)
{
	attributes->size = sizeof(*attributes);
	attributes->disabled = 1;
	link.fd = (int)syscall(SYS_perf_event_open, attributes, thread, cpu, -1,
			       PERF_FLAG_FD_CLOEXEC);
	if (link.fd >= 0)
		add_link(run, link);
	return link.fd;
}

bool link_perf_event(struct bpf_run *run, int event, int program, uint64_t cookie,
		     const void *owner)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	int fd = event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);

	if (fd >= 0)
		add_link(run, (struct link){ fd, LINK_PLAIN, owner });
	return fd >= 0;
}

/* /proc/kallsyms shows addresses only to CAP_SYSLOG, but a tracer may read the kernel's pointers.
 */
uint64_t anchor_by_landmark(const struct bpf_run *run)
{
	each_planned(entry, run, "landmark")
		return header_of(run)->landmark - plan_number(&entry, "offset");
	return 0;
}

uint64_t address_at(struct bpf_run *run, uint64_t index)
{
	struct program *program = run->program;

	if (!run->addresses) {
		program->anchor = kernel_symbol_address(STP_ANCHOR) ?: anchor_by_landmark(run);
		const uint64_t *found = program_addresses(program, &run->address_count);

		run->addresses = arena_array(&run->arena, uint64_t, run->address_count + 1);
		for (uint32_t i = 0; i < run->address_count; i++)
			run->addresses[i] = found[i];
	}
	return index < run->address_count ? run->addresses[index] : 0;
}

/* 0 if it is not loaded.  Each loading gets another. */
static ino_t inode_of_module(struct bpf_run *run, const char *module)
{
	struct stat status;

	return stat(arena_printf(&run->arena, "/sys/module/%s/initstate", module), &status)
		       ? 0
		       : status.st_ino;
}

const char *fault_of_module(struct bpf_run *run, const text_list *entry)
{
	const char *module = plan_text(entry, "module"), *wanted = plan_text(entry, "build_id");

	if (!*module)
		return NULL;
	ino_t inode = inode_of_module(run, module);

	if (!inode)
		return arena_printf(&run->arena,
				    "BPF cannot wait for the module %s to be loaded; load it first",
				    module);
	if (*wanted && !same_text(wanted, kernel_module_build_id(&run->arena, module)))
		return arena_printf(
			&run->arena,
			"the module %s that is loaded is another build than the script was "
			"translated for; reload the module, or translate the script again",
			module);
	table_put(&run->arena, &run->modules, module,
		  arena_copy(&run->arena, &inode, sizeof(inode)));
	return NULL;
}

bool cannot_attach(const text_list *entry, const char *why)
{
	return complain("cannot arm %s: %s", plan_text(entry, "point"),
			why ?: bpf_event_refusal(errno));
}

/* The kernel will not run a program inside itself, and gives a return probe only so many calls. */
struct misses count_missed(struct bpf_run *run)
{
	struct misses missed = { 0 };

	vec_each(loaded, &run->loaded) {
		/* The system's struct bpf_prog_info may end before it. */
		struct {
			char start[offsetof(struct bpf_prog_info, run_cnt)];
			uint64_t run_cnt, recursion_misses;
		} info = { 0 };

		if (!bpf_obj_get_info_by_fd(loaded->first, &info, &(uint32_t){ sizeof(info) }))
			missed.nested += info.recursion_misses;
	}
	vec_each(link, &run->links) {
		int fd = link.kind == LINK_MANY_KPROBES ? -link.fd : link.fd;

		for (int for_room = 0; link.kind >= LINK_KPROBE_EVENT && for_room <= 1;
		     for_room++) {
			int64_t count = ask(run, STP_BPF_MISSED, fd, for_room);

			*(for_room ? &missed.for_room : &missed.nested) += count > 0 ? count : 0;
		}
	}
	return missed;
}

uint32_t count_unloaded_modules(struct bpf_run *run)
{
	uint32_t count = 0;

	vec_each(module, &run->modules.entries) {
		if (inode_of_module(run, module.key) == *(const ino_t *)module.value)
			continue;
		post_notice(
			run, STP_MESSAGE_WARNING,
			"the module %s was unloaded, and BPF does not probe it when it is loaded "
			"again; run the script as a module to follow it",
			module.key);
		count++;
	}
	return count;
}

void hand_slow_links_over(struct bpf_run *run)
{
	VEC(int) all = { 0 };
	uint32_t slow = 0;

	if (run->has_link_janitor)
		return;
	vec_each(link, &run->links) {
		vec_push(&run->arena, &all, link.fd);
		slow += link.kind == LINK_KPROBE_EVENT || link.kind == LINK_UPROBE_EVENT;
	}
	run->has_link_janitor =
		slow > MOST_CLOSED_AT_ONCE && start_janitor(run, all.items, all.count, NULL);
}

void close_links(struct bpf_run *run)
{
	while (run->links.count)
		close(run->links.items[--run->links.count].fd);
	if (run->event_count && !run->has_link_janitor)
		remove_trace_events(run);
	run->event_count = 0;
}
