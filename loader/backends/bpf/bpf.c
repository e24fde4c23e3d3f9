/* Takes a BPF object through its run. */
#include "loader/backends/bpf/bpf.h"

#include "common/files/inputs.h"
#include "common/system/process.h"
#include "loader/backends/bpf/run.h"
#include "stp_context.h"

#include <bpf/libbpf.h>
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define IDS_AT_A_TIME 256

int keep_descriptor(struct bpf_run *run, int fd)
{
	if (fd >= 0)
		vec_push(&run->arena, &run->descriptors, fd);
	return fd;
}

void post_notice(struct bpf_run *run, enum stp_message_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	HOLD_LOCK(run);
	struct stp_message *message = arena_alloc(&run->arena, sizeof(*message) + strlen(text) + 1);

	message->kind = kind;
	memcpy(message->text, text, strlen(text) + 1);
	pthread_mutex_lock(&run->quick_lock);
	vec_push(&run->arena, &run->notices, message);
	pthread_mutex_unlock(&run->quick_lock);
	eventfd_write(run->news, 1);
}

static const char *read_plan(struct bpf_run *run)
{
	static const char damaged[] = "it is damaged; build it again with stap --bpf -p4";
	const struct bpf_object_file *object = &run->object;
	size_t at = 0;

	if (manifest_parse(&run->arena, object->sections[SECTION_PLAN].data,
			   object->sections[SECTION_PLAN].size, &run->plan) ||
	    object->sections[SECTION_IMAGE].size < sizeof(struct stp_bpf_header))
		return damaged;
	each_planned(entry, run, "program") {
		struct planned_program program = { plan_number(&entry, "type"),
						   object->sections[SECTION_CODE].data + at,
						   plan_number(&entry, "size"),
						   plan_number(&entry, "start") };

		at += program.size * sizeof(struct bpf_insn);
		if (at > object->sections[SECTION_CODE].size || !program.size || !program.type ||
		    program.type > PROGRAM_PERF)
			return damaged;
		vec_push(&run->arena, &run->programs, program);
	}
	return NULL;
}

static bool read_object(struct program *program, bool wants_unique_name)
{
	struct bpf_run *run = program->state = xcalloc(1, sizeof(*run));
	const char *name = basename(program->path), *fault;

	run->program = program;
	run->btf = run->tracefs = -1;
	run->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_init(&run->quick_lock, NULL);
	pthread_mutex_init(&run->ring_lock, NULL);
	pthread_cond_init(&run->room_made, NULL);
	if (!read_input(program->path, BPF_OBJECT_MOST_BYTES, &run->file))
		return complain("cannot read %s: %s", program->path, input_fault());
	program->name =
		arena_strndup(program->arena, name, strlen(name) - strlen(BPF_OBJECT_SUFFIX));
	if (wants_unique_name)
		program->name = arena_printf(program->arena, "%.40s_%d", program->name, getpid());
	fault = bpf_object_read(&run->file, &run->object) ?: read_plan(run);
	fault = fault
			?: program_set_manifest(program,
						run->object.sections[SECTION_MANIFEST].data,
						run->object.sections[SECTION_MANIFEST].size);
	return fault ? complain("cannot run %s: %s", program->path, fault)
		     : program_suits_kernel(program, "");
}

/* Each hook takes a descriptor or two.  The heap cannot be made until its settings are known. */
static bool prepare_to_load(struct program *program, const text_list *settings)
{
	(void)program, (void)settings;
	libbpf_set_print(NULL);
	allow_many_files();
	return true;
}

static bool succeeds(struct program *program, int64_t result, const char *step)
{
	errno = (int)-result;
	return result >= 0 || program_failed_to(program, step);
}

static bool connect_to(struct program *program, const struct stp_settings *settings)
{
	struct bpf_run *run = run_of(program);
	struct loading how = { .number = program_of_type(run, PROGRAM_CONTROL) };

	run->news = keep_descriptor(run, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (!open_heap(run, settings))
		return false;
	run->control = load_program(run, how);
	if (!run->control)
		return explain_load(run, how);
	program->cpu_limit = header_of(run)->cpus;
	program->ring_count = program->cpu_limit * STP_BPF_LEVELS;
	program->buffer_size = header_of(run)->buffer_size;
	int64_t result = ask_slowly(run, STP_BPF_SET_UP, 0);

	program->anchor = anchor_by_landmark(run);
	run->is_connected = true;
	return succeeds(program, result, "set up");
}

static bool set_global(struct bpf_run *run, const char *setting)
{
	size_t length = strcspn(setting, "=");
	AUTO_BUFFER struct buffer mail = { 0 };
	int64_t arguments[2] = { 0 };

	buffer_printf(&mail, "%.*s", (int)(length + 1 + header_of(run)->string_size), setting);
	mail.data[length] = '\0';
	arguments[0] = parse_integer(setting + length + 1, &arguments[1]);
	return succeeds(run->program, ask_with_mail(run, STP_BPF_SET, arguments, &mail, NULL),
			"set a global of");
}

static bool configure(struct program *program, const text_list *settings)
{
	struct bpf_run *run = run_of(program);
	uint64_t *addresses = heap_at(run, header_of(run)->addresses);

	for (uint32_t i = 0; i < header_of(run)->address_count; i++)
		addresses[i] = address_at(run, i);
	vec_each(setting, settings)
		if (!set_global(run, setting))
			return false;
	return true;
}

static bool open_parts(struct program *program)
{
	return succeeds(program, ask_slowly(run_of(program), STP_BPF_OPEN, 0), "set up");
}

/* The hook on forks is attached by now, so no child is missed. */
static void offer_processes(struct bpf_run *run)
{
	text_list parts = program_entries(run->program, "uses");
	DIR *folder = header_of(run)->target && text_list_has(&parts, "target_set")
			      ? opendir("/proc")
			      : NULL;
	int32_t ids[IDS_AT_A_TIME];
	uint32_t count = 0;

	for (const struct dirent *entry; folder;) {
		entry = readdir(folder);
		count += entry && (ids[count] = (int32_t)strtol(entry->d_name, NULL, 10)) > 0;
		if (count == IDS_AT_A_TIME || !entry) {
			tell_part(run, "target_set", ids, count * sizeof(*ids), NULL);
			count = 0;
		}
		if (!entry) {
			closedir(folder);
			folder = NULL;
		}
	}
}

static bool load_ahead(struct bpf_run *run, enum bpf_program_type type, struct loaded **out)
{
	struct loading how = { .number = program_of_type(run, type) };

	return !how.number || (*out = load_program(run, how)) || explain_load(run, how);
}

static bool attach_all(struct bpf_run *run)
{
	HOLD_LOCK(run);

	run->has_relay = program_of_type(run, PROGRAM_USHER) &&
			 (!program_of_type(run, PROGRAM_UPROBE) || kernel_preempts(run));
	if (!load_ahead(run, PROGRAM_TIMER, &run->timer) ||
	    !load_ahead(run, PROGRAM_ERRAND, &(struct loaded *){ NULL }) || !make_pipes(run) ||
	    !attach_functions(run) || !attach_tracepoints(run))
		return false;
	offer_processes(run);
	for (uint32_t cpu = 0; cpu < header_of(run)->cpus && program_of_type(run, PROGRAM_PERF);
	     cpu++)
		if (!attach_samples(run, (int)cpu))
			return false;
	return attach_uprobes(run);
}

static void greet_earlier_tasks(struct bpf_run *run)
{
	each_planned(entry, run, "greeting") {
		for (int64_t thread = 0; !run->is_stopping;) {
			HOLD_LOCK(run);

			thread = run_errand(run, STP_BPF_GREET, thread);
			if (thread <= 0)
				break;
		}
	}
}

static bool arm(struct program *program)
{
	struct bpf_run *run = run_of(program);
	bool is_attached = run->is_stopping || attach_all(run);

	if (!is_attached)
		ask(run, STP_BPF_STOP, STP_FAILED_BY_ERROR, 0);
	if (!is_attached || run->is_stopping)
		return is_attached;
	run->missed_before = count_missed(run);
	run->has_begun = true;
	if (!succeeds(program, ask_slowly(run, STP_BPF_BEGIN, 0), "start"))
		return false;
	run_samples(run, true);
	if (!start_keeper(run))
		return false;
	greet_earlier_tasks(run);
	return true;
}

static void stop(struct program *program)
{
	struct bpf_run *run = run_of(program);

	if (!run->is_connected)
		return;
	drain_pipes(run);
	run->is_stopping = true;
	ask(run, STP_BPF_STOP, 0, 0);
}

static bool get_status(struct program *program, struct stp_status *status)
{
	struct bpf_run *run = run_of(program);
	AUTO_BUFFER struct buffer reply = { 0 };
	int64_t result = ask_with_mail(run, STP_BPF_STATUS, (int64_t[2]){ 0 }, NULL, &reply);

	if (result < 0) {
		errno = (int)-result;
		return false;
	}
	memset(status, 0, sizeof(*status));
	memcpy(status, reply.data, reply.length < sizeof(*status) ? reply.length : sizeof(*status));
	pthread_mutex_lock(&run->quick_lock);
	uint64_t refused = header_of(run)->refused;
	struct misses missed = run->missed;

	vec_each(header, &run->old_headers)
		refused += header->refused;
	pthread_mutex_unlock(&run->quick_lock);
	status->skipped[STP_SKIP_REENTRANT] += refused;
	status->skipped[STP_SKIP_MISSED] += missed.nested;
	status->skipped[STP_SKIP_NO_SLOT] += missed.for_room;
	status->skipped[STP_SKIP_REPLACED] += missed.modules;
	status->hits += refused + missed.nested + missed.for_room + missed.modules;
	status->errors += run->has_failed;
	return true;
}

static const struct stp_message *take_message(struct program *program, struct buffer *room)
{
	struct bpf_run *run = run_of(program);

	buffer_clear(room);
	if (!run->is_connected)
		return NULL;
	pthread_mutex_lock(&run->quick_lock);
	if (run->notices_taken < run->notices.count) {
		const struct stp_message *notice = run->notices.items[run->notices_taken++];

		buffer_add(room, notice, sizeof(*notice) + strlen(notice->text) + 1);
	}
	pthread_mutex_unlock(&run->quick_lock);
	if (!room->length)
		ask_with_mail(run, STP_BPF_MESSAGE, (int64_t[2]){ 0 }, NULL, room);
	return room->length ? (const struct stp_message *)room->data : NULL;
}

static void wait_for_news(struct program *program, int milliseconds)
{
	struct pollfd news = { .fd = run_of(program)->news, .events = POLLIN };

	if (poll(&news, 1, milliseconds) > 0)
		eventfd_read(news.fd, &(eventfd_t){ 0 });
}

void wait_for_hits(struct bpf_run *run)
{
	for (int64_t context = 0; (context = ask(run, STP_BPF_FIND_HIT, context, 0)) >= 0;) {
		if (header_of(run)->overran)
			return;
		usleep(100);
	}
}

void settle_hooks(struct bpf_run *run)
{
	HOLD_LOCK(run);

	if (run->is_settled)
		return;
	run->is_settled = true;
	check_starving(run);
	report_unprobed_versions(run);
	run_samples(run, false);
	struct misses all = count_missed(run), before = run->missed_before;
	uint32_t modules = count_unloaded_modules(run);

	pthread_mutex_lock(&run->quick_lock);
	run->missed = (struct misses){ all.nested - before.nested, all.for_room - before.for_room,
				       modules };
	pthread_mutex_unlock(&run->quick_lock);
}

/* The hooks stay until the end probes have run, since they do nothing now and take time to remove.
 */
static bool finish(struct program *program)
{
	struct bpf_run *run = run_of(program);

	stop(program);
	end_keeper(run);
	remove_pipes(run);
	if (run->has_begun) {
		HOLD_LOCK(run);

		settle_hooks(run);
		wait_for_hits(run);
		heed_failures(run);
		note_silent_functions(run);
	}
	run->is_stopping = false; /* the heap may have to grow */
	errno = (int)-ask_slowly(run, STP_BPF_END, run->has_begun && !header_of(run)->overran);
	run->is_finished = true;
	run->is_detached = false;
	ring_bell(&run->data_bell);
	return !errno;
}

static void disconnect(struct program *program)
{
	struct bpf_run *run = run_of(program);

	end_keeper(run);
	if (run->is_detached)
		return;
	remove_pipes(run);
	remove_run_folder(run);
	hand_slow_links_over(run);
	close_links(run);
}

static bool unload(struct program *program)
{
	(void)program;
	return true;
}

static void close_buffers(struct program *program)
{
	(void)program;
}

static void close_run(struct program *program)
{
	struct bpf_run *run = run_of(program);

	disconnect(program);
	if (run->is_detached)
		return keep_run(run);
	close_heap(run);
	close_uprobes(run);
	ring_buffer__free(run->data_bell.ring);
	ring_buffer__free(run->news_bell.ring);
	vec_each(fd, &run->descriptors)
		close(fd);
	buffer_free(&run->file);
	arena_free(&run->arena);
	free(run);
}

const struct backend bpf_backend = {
	.suffix = BPF_OBJECT_SUFFIX,
	.noun = "BPF object",

	.read = read_object,
	.load = prepare_to_load,
	.connect = connect_to,
	.configure = configure,
	.open_parts = open_parts,
	.arm = arm,

	.stop = stop,
	.status = get_status,
	.message = take_message,
	.wait = wait_for_news,
	.upload = upload_to_part,

	.open_buffers = open_rings,
	.close_buffers = close_buffers,
	.exchange = exchange_rings,
	.flush = flush_rings,

	.snapshot = take_snapshot,
	.read_probe = read_procfs_probe,
	.write_probe = write_procfs_probe,

	.finish = finish,
	.disconnect = disconnect,
	.unload = unload,
	.close = close_run,

	.detach = detach_run,
	.rejoin = rejoin_run,
	.resume = resume_run,
	.remove = remove_run,
};
