/* Breakpoints in programs.  Each layer is an event of tracefs, which can be kept to some processes.
 * A user who may not use tracefs gets one link for each layer, where the kernel has those. */
#include "loader/backends/bpf/uprobes.h"

#include "common/elf/identity.h"
#include "common/system/bpf_rights.h"
#include "stp_user.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACE_UPROBE_MULTI 48 /* from Linux 6.6 */

struct version *add_version(struct bpf_run *run, struct probed_file *file, int fd)
{
	struct version *version = arena_new(&run->arena, struct version);

	*version = (struct version){
		.fd = fd, .file = file, .path = "a probed file", .layers = file->layers
	};
	fstat(fd, &version->status);
	vec_push(&run->arena, &run->uprobes->versions, version);
	return version;
}

static void read_plan(struct bpf_run *run, struct probed_file *file)
{
	struct layer *layer = NULL;

	vec_each(entry, &run->plan.entries) {
		const char *kind = manifest_field(&entry, 0);
		bool is_own = plan_number(&entry, "file") == file->number;

		if (same_text(kind, "scope") && is_own)
			vec_push(&run->arena, &file->scopes, plan_number(&entry, "pid"));
		if (same_text(kind, "layer") && is_own) {
			vec_push(&run->arena, &file->layers,
				 ((struct layer){ .cookie = plan_number(&entry, "cookie") }));
			file->point = plan_text(&entry, "point");
		}
		if (same_text(kind, "layer"))
			layer = is_own ? &file->layers.items[file->layers.count - 1] : NULL;
		if (same_text(kind, "spot") && layer)
			vec_push(&run->arena, &layer->spots,
				 ((struct spot){ plan_number(&entry, "offset"),
						 plan_number(&entry, "semaphore") }));
	}
}

static int add_file(struct bpf_run *run, int fd)
{
	struct probed_file *file = arena_new(&run->arena, struct probed_file);

	if (fd < 0)
		return -errno;
	vec_push(&run->arena, &run->uprobes->files, file);
	file->number = run->uprobes->files.count;
	file->identity = file_identity(&run->arena, fd);
	read_plan(run, file);
	note_code(add_version(run, file, fd), &file->code);
	return (int)ask_part(run, "user_files",
			     (struct stp_bpf_question){ STP_BPF_VERSION, file->number, fd }, NULL,
			     0, NULL);
}

int take_user_file(struct bpf_run *run, const void *data, size_t size)
{
	HOLD_LOCK(run);
	const struct stp_user_path *path = data;

	run->uprobes = run->uprobes ?: arena_new(&run->arena, struct uprobes);
	if (size == sizeof(struct stp_user_file))
		return add_file(
			run, fcntl(((const struct stp_user_file *)data)->fd, F_DUPFD_CLOEXEC, 0));
	struct followed_path followed = { keep_descriptor(run,
							  fcntl(path->root, F_DUPFD_CLOEXEC, 0)),
					  arena_strdup(&run->arena, path->text) };

	vec_push(&run->arena, &run->uprobes->files.items[path->file - 1]->paths, followed);
	return followed.root < 0 ? -errno : 0;
}

static bool link_layer(struct bpf_run *run, struct version *version, const struct layer *layer,
		       const char *path)
{
	uint32_t count = layer->spots.count;
	AUTO_FREE uint64_t *words = xcalloc(3 * (size_t)count, sizeof(*words));
	struct {
		uint32_t program, target, type, flags;
		uint64_t path, offsets, semaphores, cookies;
		uint32_t count, own_flags, pid, unused;
	} request = { .program = run->uprobes->program->first,
		      .type = TRACE_UPROBE_MULTI,
		      .path = (uintptr_t)path,
		      .offsets = (uintptr_t)words,
		      .semaphores = (uintptr_t)(words + count),
		      .cookies = (uintptr_t)(words + 2 * (size_t)count),
		      .count = count };

	vec_each(spot, &layer->spots) {
		words[spot_index] = spot.offset;
		words[count + spot_index] = spot.semaphore;
		words[2 * count + spot_index] = layer->cookie;
	}
	int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	if (fd >= 0)
		add_link(run, (struct link){ fd, LINK_UPROBE_EVENT, version });
	return fd >= 0;
}

static bool make_event(struct bpf_run *run, struct version *version, const struct layer *layer,
		       const char *path)
{
	struct arena arena = { 0 };
	text_list places = { 0 };

	vec_each(spot, &layer->spots)
		vec_push(&arena, &places,
			 arena_printf(&arena,
				      spot.semaphore ? "%s:%#" PRIx64 "(%#" PRIx64 ")"
						     : "%s:%#" PRIx64,
				      path, spot.offset, spot.semaphore));
	struct armed_event armed = { .event = new_trace_event(run, "uprobe_events", "p", &places) };
	int error = errno;

	arena_free(&arena);
	vec_push(&run->arena, &version->events, armed);
	errno = error;
	return armed.event.id >= 0;
}

bool arm_version(struct bpf_run *run, struct version *version)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", version->fd);
	bool has_events = run->tracefs >= 0;

	version->is_armed = true;
	vec_each(layer, &version->layers)
		version->is_armed = version->is_armed &&
				    (run->is_stopping || (has_events ? make_event : link_layer)(
								 run, version, &layer, path));
	if (version->is_armed && (!has_events || reach_processes(run, version)))
		return true;
	int error = errno;

	disarm_version(run, version);
	errno = error;
	return false;
}

void disarm_version(struct bpf_run *run, struct version *version)
{
	close_links_of(run, version);
	vec_each(armed, &version->events)
		remove_trace_event(run, armed.event);
	version->events.count = 0;
	version->is_armed = false;
}

static const char *why_refused(const struct bpf_run *run)
{
	if (run->tracefs < 0 && (errno == EINVAL || errno == E2BIG))
		return "before Linux 6.6, probes in programs need tracefs and CAP_SYS_ADMIN; run "
		       "as root";
	if (errno == ENOENT || errno == EOPNOTSUPP)
		return "this kernel lacks CONFIG_UPROBE_EVENTS";
	return bpf_event_refusal(errno);
}

bool attach_uprobes(struct bpf_run *run)
{
	struct loading how = {
		program_of_type(run, run->has_relay ? PROGRAM_USHER : PROGRAM_UPROBE), 0, 0
	};

	if (!how.number || !run->uprobes)
		return true;
	if (!open_tracefs(run))
		how.attach_type = (enum bpf_attach_type)TRACE_UPROBE_MULTI;
	run->uprobes->program = load_program(run, how);
	if (!run->uprobes->program)
		return explain_load(run, how);
	choose_reach(run);
	vec_each(version, &run->uprobes->versions)
		if (!arm_version(run, version))
			return complain("cannot arm %s: %s", version->file->point,
					why_refused(run));
	return true;
}

void tend_uprobes(struct bpf_run *run)
{
	if (!run->uprobes || !run->uprobes->program)
		return;
	if (header_of(run)->wants_wider_reach && header_of(run)->reach != STP_BPF_TO_ALL)
		widen_reach(run);
	serve_return_spots(run);
}

void close_uprobes(struct bpf_run *run)
{
	if (!run->uprobes)
		return;
	vec_each(version, &run->uprobes->versions)
		close_indirect(&version->fd);
	vec_each(file, &run->uprobes->files)
		buffer_free(&file->code);
}
