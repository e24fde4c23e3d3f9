/* The loader's half of the parts "stacks" and "objects": it gives the module the tables that the
 * script needs, and prints stacks. */
#include "common/base/table.h"
#include "common/files/files.h"
#include "common/system/process.h"
#include "common/locate/libraries.h"
#include "common/system/command_text.h"
#include "common/system/procfs.h"
#include "loader/services/table.h"
#include "loader/symbols/libraries.h"
#include "loader/symbols/object.h"
#include "loader/symbols/symboliser.h"
#include "stp_out.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of the kernel's memory, for all tables; and what the running processes may cost a start. */
#define MOST_BYTES (256 << 20)
#define BYSTANDER_BYTES (64 << 20)
#define BYSTANDER_SECONDS 1.0

struct stacks {
	struct session *session;
	struct symboliser *symboliser; /* whose lock also guards what follows */
	bool has_objects, needs[STP_TABLE_KINDS];
	bool warned_of_failure;
	size_t uploaded;
	uint32_t object_count;
	struct stp_claim claim;

	/* For the reader's thread only */
	struct buffer text;
	bool was_met[STP_MOST_OBJECTS + 1];
};

static void warn_of_failure(struct stacks *stacks, const char *path, const char *why)
{
	if (!stacks->warned_of_failure)
		session_warn(stacks->session,
			     "cannot load the tables of %s, so stacks there are cut or unnamed: %s",
			     path, why);
	stacks->warned_of_failure = true;
}

/* A module that has finished takes nothing more, and needs nothing. */
static bool send_request(struct stacks *stacks, const void *request, size_t size, const char *path)
{
	if (program_upload(&stacks->session->program, "objects", request, size))
		return true;
	if (errno != EBUSY)
		warn_of_failure(stacks, path, strerror(errno));
	return false;
}

static void upload_table(struct stacks *stacks, struct object *object, uint32_t number,
			 enum stp_table_kind kind, uint64_t base)
{
	static uint32_t (*const makers[])(struct object *, struct buffer *) = {
		[STP_TABLE_UNWIND] = object_unwind_table,
		[STP_TABLE_NAMES] = object_name_table,
		[STP_TABLE_LINES] = object_line_table,
		[STP_TABLE_LAYOUT] = object_layout_table,
		[STP_TABLE_INTERPRETER] = object_interpreter_table,
	};
	struct stp_request request = { .kind = STP_REQUEST_TABLE + kind,
				       .object = number,
				       .address = base };
	AUTO_BUFFER struct buffer table = { 0 };

	buffer_add(&table, &request, sizeof(request));
	request.rows = makers[kind](object, &table);
	if (kind == STP_TABLE_INTERPRETER && table.length == sizeof(request))
		return;
	memcpy(table.data, &request, sizeof(request));
	if (stacks->uploaded + table.length > MOST_BYTES)
		warn_of_failure(stacks, object->path, "tables already take 256 MB of the kernel");
	else if (send_request(stacks, table.data, table.length, object->path))
		stacks->uploaded += table.length;
}

/* -1 if it cannot be read, and then its code is followed by frame pointers. */
static int file_of_claim(const struct stp_claim *claim)
{
	if (claim->file < 0) {
		int image = memfd_create("vdso", MFD_CLOEXEC);

		write_fully(image, claim->image, claim->image_size);
		return image;
	}
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", claim->file);
	int own = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	close(claim->file);
	return own;
}

/* Takes the object that the loader has mapped at `address`, or with 0 any that a hit has met. */
static struct object *claim(struct stacks *stacks, uintptr_t address)
{
	struct stp_claim *reply = &stacks->claim;
	struct stp_request request = { .kind = STP_REQUEST_CLAIM,
				       .address = address,
				       .reply = (uintptr_t)reply };

	if (!send_request(stacks, &request, sizeof(request), "a file") || !reply->object ||
	    reply->object > STP_MOST_OBJECTS)
		return NULL;
	struct object *object = object_open(file_of_claim(reply), reply->path);

	symboliser_add(stacks->symboliser, reply->object, object);
	if (++stacks->object_count == STP_MOST_OBJECTS / 16 * 15)
		session_warn(stacks->session,
			     "stacks have met nearly %d programs and libraries, and further ones "
			     "will have no names; trace fewer processes, or for less long",
			     STP_MOST_OBJECTS);
	/* This goes first, so that any stack that passes an interpreter has its frames. */
	if (stacks->needs[STP_TABLE_INTERPRETER])
		upload_table(stacks, object, reply->object, STP_TABLE_INTERPRETER, 0);
	for (int kind = 0; kind < STP_TABLE_INTERPRETER; kind++)
		if (stacks->needs[kind])
			upload_table(stacks, object, reply->object, kind, 0);
	if (object->complaint)
		session_warn(stacks->session, "%s %s", object->path, object->complaint);
	return object;
}

static void claim_all(struct session *session, void *state)
{
	struct stacks *stacks = state;

	(void)session;
	symboliser_lock(stacks->symboliser);
	while (stacks->has_objects && claim(stacks, 0))
		;
	symboliser_unlock(stacks->symboliser);
}

/* Mapping the file lets the module tell it apart just as it will at a hit, which stat() cannot
 * promise on overlayfs or btrfs.  NULL if it is known already, or cannot be mapped. */
static struct object *prepare_file(struct stacks *stacks, const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);

	if (mapping == MAP_FAILED)
		return NULL;
	struct object *object = claim(stacks, (uintptr_t)mapping);

	munmap(mapping, 1);
	return object;
}

static void prepare_bystanders(struct stacks *stacks, struct arena *arena, struct table *seen)
{
	double deadline = seconds_now() + BYSTANDER_SECONDS;
	size_t most = stacks->uploaded + BYSTANDER_BYTES;
	DIR *processes = opendir("/proc");
	text_list paths = { 0 };
	pid_t self = procfs_id(getpid());
	int64_t process;

	for (const struct dirent *entry; processes && (entry = readdir(processes));)
		if (seconds_now() < deadline && parse_integer(entry->d_name, &process) &&
		    process != self)
			libraries_of_process(arena, (pid_t)process, seen, &paths);
	if (processes)
		closedir(processes);
	vec_each(path, &paths)
		if (seconds_now() < deadline && stacks->uploaded < most &&
		    !stacks->session->interruptions)
			prepare_file(stacks, path);
}

static void prepare_files(struct stacks *stacks, bool only_probed)
{
	const struct session *session = stacks->session;
	const struct session_options *options = session->options;
	text_list named = program_entries(&session->program, "object");
	text_list asked = program_entries(&session->program, "symbols");
	text_list paths = { 0 }, mapped = { 0 };
	struct arena arena = { 0 };
	struct table seen = { 0 };

	vec_each(path, &named)
		vec_push(&arena, &paths, path);
	vec_each(path, &asked)
		vec_push(&arena, &paths, path);
	if (options->command && !only_probed)
		programs_of_command(&arena, options->command, &paths);
	for (uint32_t i = 0, count = paths.count; i < count; i++) {
		text_list libraries =
			libraries_used(&arena, &(struct library_user){ paths.items[i],
								       options->command ?: "", 0 });

		vec_each(library, &libraries) {
			if (text_list_has(&paths, library))
				continue;
			vec_push(&arena, &paths, library);
			libraries_to_come(&arena, library, &paths);
		}
	}
	vec_each(path, &paths)
		if (!session->interruptions)
			prepare_file(stacks, path);
	if (options->target && !only_probed)
		libraries_of_process(&arena, procfs_id(options->target), &seen, &mapped);
	vec_each(path, &mapped)
		if (!session->interruptions)
			prepare_file(stacks, path);
	if (!only_probed && getauxval(AT_SYSINFO_EHDR))
		claim(stacks, getauxval(AT_SYSINFO_EHDR));
	if (!only_probed && !options->command && !options->target)
		prepare_bystanders(stacks, &arena, &seen);
	arena_free(&arena);
}

static void prepare_kernel_lines(struct stacks *stacks)
{
	uint64_t base;
	struct object *kernel = symboliser_kernel(stacks->symboliser, &base);

	if (kernel)
		upload_table(stacks, kernel, STP_KERNEL_OBJECT, STP_TABLE_LINES, base);
	else
		session_warn(
			stacks->session,
			"symfileline() and its kin will give only addresses; for source lines, "
			"install the debug package of this kernel");
}

/* The module gives each file to one loader only, so the next has to find it by its path. */
static void leave_stacks(struct session *session, void *state, struct buffer *note)
{
	const struct stacks *stacks = state;
	const char *path, *build_id;

	for (uint32_t number = 1; number <= STP_MOST_OBJECTS; number++)
		if (symboliser_identify(stacks->symboliser, number, &path, &build_id))
			manifest_add(note, "loader", "object",
				     arena_printf(&session->arena, "%u", number), path, build_id,
				     NULL);
}

/* A file that has been replaced would give wrong names, so it gives none. */
static void reopen_object(struct stacks *stacks, const text_list *entry)
{
	const char *path = manifest_field(entry, 3);
	int64_t number;

	if (!parse_integer(manifest_field(entry, 2), &number) || number < 1 ||
	    number > STP_MOST_OBJECTS)
		return;
	int file = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	struct object *object = object_open(file, path);

	if (!object_read(object) || !same_text(object->build_id, manifest_field(entry, 4))) {
		object_close(object);
		object = object_open(-1, path);
	}
	symboliser_add(stacks->symboliser, number, object);
	stacks->object_count++;
}

static void reopen_objects(struct stacks *stacks)
{
	vec_each(entry, &stacks->session->program.manifest.entries)
		if (same_text(manifest_field(&entry, 0), "loader") &&
		    same_text(manifest_field(&entry, 1), "object"))
			reopen_object(stacks, &entry);
	claim_all(stacks->session, stacks);
}

static bool open_stacks(struct session *session, void **state)
{
	struct stacks *stacks = *state = xcalloc(1, sizeof(*stacks));
	text_list parts = program_entries(&session->program, "uses");
	double start = seconds_now();

	stacks->session = session;
	stacks->symboliser = session->symboliser ?: symboliser_new();
	stacks->has_objects = text_list_has(&parts, "objects");
	vec_each(entry, &session->program.manifest.entries)
		if (same_text(manifest_field(&entry, 0), "kernel"))
			symboliser_set_kernel(stacks->symboliser, manifest_field(&entry, 2),
					      session->program.anchor);
	if (!stacks->has_objects)
		return true;
	stacks->needs[STP_TABLE_UNWIND] = text_list_has(&parts, "unwind");
	stacks->needs[STP_TABLE_NAMES] = text_list_has(&parts, "names");
	stacks->needs[STP_TABLE_LINES] = text_list_has(&parts, "lines");
	stacks->needs[STP_TABLE_LAYOUT] = text_list_has(&parts, "layouts");
	stacks->needs[STP_TABLE_INTERPRETER] = text_list_has(&parts, "interpreters");
	bool needs_all = stacks->needs[STP_TABLE_LAYOUT] || stacks->needs[STP_TABLE_UNWIND] ||
			 stacks->needs[STP_TABLE_NAMES] || stacks->needs[STP_TABLE_LINES];

	stacks->needs[STP_TABLE_NAMES] |= text_list_has(&parts, "probed_names");
	allow_many_files(); /* each object holds a descriptor or two */
	if (session->was_detached) {
		reopen_objects(stacks);
		return true;
	}
	if (text_list_has(&parts, "kernel_lines"))
		prepare_kernel_lines(stacks);
	if (needs_all || stacks->needs[STP_TABLE_NAMES])
		prepare_files(stacks, !needs_all);
	if (session->options->verbosity && stacks->uploaded)
		fprintf(stderr, "%s: loaded %zu KB of tables for %u files in %.0f ms\n",
			session->program.name, stacks->uploaded / 1024, stacks->object_count,
			(seconds_now() - start) * 1000);
	return true;
}

/* The CPU that met a file first may have done so in a handler that is ordered later. */
static void claim_for(struct stacks *stacks, const struct stp_stack *stack)
{
	for (uint32_t i = 0; i < stack->user_count; i++) {
		const struct stp_frame *frame = &stack->frames[stack->kernel_count + i];

		if (frame->kind != STP_FRAME_FILE || frame->object > STP_MOST_OBJECTS ||
		    stacks->was_met[frame->object])
			continue;
		stacks->was_met[frame->object] = true;
		claim_all(stacks->session, stacks);
	}
}

static bool take_stack(struct session *session, void *state, const struct record *record)
{
	struct stacks *stacks = state;

	if (record->kind == STP_RECORD_OBJECT) {
		claim_all(session, stacks);
		return true;
	}
	if (record->kind != STP_RECORD_STACK && record->kind != STP_RECORD_SAMPLE)
		return false;
	const struct stp_stack *stack =
		symboliser_read(stacks->symboliser, record->payload, record->size);

	if (stack)
		claim_for(stacks, stack);
	if (!stack || (record->kind == STP_RECORD_SAMPLE && session->symboliser))
		return false;
	buffer_clear(&stacks->text);
	symboliser_print(stacks->symboliser, stack, record->time, session->escapes_output,
			 &stacks->text);
	session_print(session, record, buffer_text(&stacks->text));
	return true;
}

static void close_stacks(struct session *session, void *state)
{
	struct stacks *stacks = state;

	if (!session->symboliser)
		symboliser_free(stacks->symboliser);
	buffer_free(&stacks->text);
	free(stacks);
}

const struct service stacks_service = {
	.part = "stacks",
	.open = open_stacks,
	.take = take_stack,
	.finish = claim_all,
	.leave = leave_stacks,
	.close = close_stacks,
};
