/* One build for each kernel.  It runs in a child, so that the hosts are served meanwhile and a
 * fault that ends it ends nothing else. */
#include "common/formats/bpf_object.h"
#include "common/formats/module_image.h"
#include "common/system/process.h"
#include "hosts/remote/fleet.h"
#include "hosts/remote/questions.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static _Noreturn void build_in_child(const struct fleet *fleet, const struct host *host, int link,
				     int errors)
{
	const struct remote_task *task = fleet->task;
	struct buffer module = { 0 };
	struct remote_kernel kernel = host->kernel;
	struct wire wire;

	/* A pipe to ssh that stayed open here would hide from a host that we have hung up. */
	for (uint32_t i = 0; i < fleet->count; i++)
		if (host_is_open(&fleet->hosts[i]))
			wire_close(&fleet->hosts[i].wire);
	dup2(errors, STDERR_FILENO);
	fleet_restore_signals();
	wire_open(&wire, link, link);
	questions_ask_over(&wire);
	kernel.ask = questions_ask_fact;
	bool built = task->build(task->data, &kernel, fleet->builds_started, &module);

	wire_send_chunks(&wire, WIRE_MODULE, &module);
	wire_drain(&wire, -1);
	_exit(!built || wire.broken);
}

static void start_build(struct fleet *fleet, struct host *host)
{
	int link[2] = { -1, -1 }, errors[2] = { -1, -1 };
	pid_t pid = -1;

	fflush(NULL);
	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) && !pipe2(errors, O_CLOEXEC))
		pid = fork();
	if (pid == 0) {
		close(link[0]);
		close(errors[0]);
		build_in_child(fleet, host, link[1], errors[1]);
	}
	close_indirect(&link[1]);
	close_indirect(&errors[1]);
	if (pid < 0) {
		close_indirect(&link[0]);
		close_indirect(&errors[0]);
		host_fail(fleet, host, "cannot start a build for it: %m; lower --remote-jobs");
		return;
	}
	struct build *build = fleet->building = arena_new(fleet->arena, struct build);

	*build = (struct build){ .kernel = host->kernel,
				 .host = host,
				 .pid = pid,
				 .errors = errors[0],
				 .error_lines = { .fd = STDERR_FILENO, .prefix = "" } };
	fcntl(build->errors, F_SETFL, O_NONBLOCK);
	wire_open(&build->wire, link[0], link[0]);
	fleet->builds_started++;
}

/* The manifest's entry for the kernel; empty if it has none.  staprun judges any other fault. */
static text_list kernel_of(struct arena *arena, const struct buffer *module)
{
	struct manifest manifest = { 0 };
	struct bpf_object_file object;
	size_t size;
	const char *text = module_image_section(module, MANIFEST_SECTION, &size);

	if (!text && !bpf_object_read(module, &object)) {
		text = object.sections[SECTION_MANIFEST].data;
		size = object.sections[SECTION_MANIFEST].size;
	}
	if (text)
		manifest_parse(arena, text, size, &manifest);
	vec_each(entry, &manifest.entries)
		if (same_text(manifest_field(&entry, 0), "kernel"))
			return entry;
	return (text_list){ 0 };
}

static void deliver(struct fleet *fleet, struct host *host, const struct build *build)
{
	struct arena arena = { 0 };
	text_list kernel =
		build->module.length ? kernel_of(&arena, &build->module) : (text_list){ 0 };
	const char *release = manifest_field(&kernel, 1), *id = manifest_field(&kernel, 2);

	if (!build->succeeded && build->has_asked)
		host_fail(
			fleet, host,
			"nothing could be built for its kernel and its programs, as is said above; "
			"the paths of user-space probes are the host's");
	else if (!build->succeeded)
		host_fail(fleet, host,
			  "nothing could be built for its kernel, %s, as is said above",
			  host->kernel.release);
	else if (*release && cpu_named(manifest_machine(&kernel)) != host->kernel.cpu)
		host_fail(
			fleet, host,
			"it is %s, and the module is for %s; leave out --module, to build one for "
			"each host",
			host->kernel.cpu->machine, manifest_machine(&kernel));
	else if (*release && !same_text(release, host->kernel.release))
		host_fail(fleet, host,
			  "it runs kernel %s, and the module is for %s; leave out --module, to "
			  "build one for each kernel",
			  host->kernel.release, release);
	else if (*id && *host->kernel.build_id && !same_text(id, host->kernel.build_id))
		host_fail(fleet, host,
			  "it runs another build of kernel %s (build id %s) than this machine has "
			  "(%s); install the same version of the kernel's image and headers here, "
			  "or name its build tree with -r, or reboot the host if it was updated",
			  host->kernel.release, host->kernel.build_id, id);
	else if (fleet->task->words.count)
		host_start(fleet, host, &build->module);
	else
		host_close(fleet, host);
	arena_free(&arena);
}

static void finish_build(struct fleet *fleet, struct build *build)
{
	wire_close(&build->wire);
	build->succeeded = command_wait(build->pid) == 0;
	lines_end(&fleet->console, &build->error_lines);
	fleet->building = NULL;
	/* If its host went away in the middle, another of the same kind starts afresh. */
	if (!build->has_asked && !build->awaits_answer) {
		vec_push(fleet->arena, &fleet->builds, build);
		return;
	}
	if (build->host->state == HOST_KNOWN)
		deliver(fleet, build->host, build);
	buffer_free(&build->module);
}

static void serve_build(struct fleet *fleet, struct build *build)
{
	struct wire_message message;

	relay_pipe(fleet, &build->errors, &build->error_lines);
	wire_receive(&build->wire);
	while (wire_next(&build->wire, &message)) {
		if (message.kind == WIRE_MODULE) {
			buffer_add(&build->module, message.data, message.length);
			continue;
		}
		build->has_asked |= message.kind != WIRE_FACT;
		build->awaits_answer = true;
		wire_send(&build->host->wire, message.kind, message.value, message.data,
			  message.length);
	}
	wire_flush(&build->wire);
	if (build->awaits_answer && build->host->state != HOST_KNOWN)
		shutdown(build->wire.out, SHUT_WR);
	if (build->wire.ended && build->errors < 0)
		finish_build(fleet, build);
}

void builds_take_answer(struct fleet *fleet, const struct host *host,
			const struct wire_message *answer)
{
	struct build *build = fleet->building;

	if (!build || build->host != host)
		return;
	build->awaits_answer = false;
	wire_send(&build->wire, WIRE_ANSWER, answer->value, answer->data, answer->length);
}

/* BPF is built from what one host tells, so only a build id can show that it suits another. */
static bool are_alike(const struct remote_kernel *a, const struct remote_kernel *b)
{
	return a->cpu == b->cpu && same_text(a->release, b->release) &&
	       a->bpf_version == b->bpf_version && a->was_sent_spile == b->was_sent_spile &&
	       (!a->bpf_version || (*a->build_id && same_text(a->build_id, b->build_id))) &&
	       same_text(a->bpf_obstacle, b->bpf_obstacle) &&
	       same_text(a->module_obstacle, b->module_obstacle) &&
	       same_text(a->signature_rule, b->signature_rule);
}

void builds_serve(struct fleet *fleet)
{
	if (fleet->building)
		serve_build(fleet, fleet->building);
	for (struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
		vec_each(build, &fleet->builds)
			if (host->state == HOST_KNOWN &&
			    (build->host == host || are_alike(&build->kernel, &host->kernel)))
				deliver(fleet, host, build);
		if (host->state == HOST_KNOWN && !fleet->building)
			start_build(fleet, host);
	}
}

void builds_interrupt(struct fleet *fleet)
{
	if (fleet->building)
		kill(fleet->building->pid, SIGTERM);
}

void builds_free(struct fleet *fleet)
{
	vec_each(build, &fleet->builds)
		buffer_free(&build->module);
}
