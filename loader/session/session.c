#include "loader/session/session.h"

#include "common/system/containers.h"
#include "common/text/quote.h"
#include "common/system/terminal.h"
#include "common/files/inputs.h"
#include "loader/backends/backends.h"
#include "loader/session/detach.h"
#include "loader/process/notify.h"
#include "loader/session/report.h"
#include "loader/session/services.h"
#include "loader/session/signals.h"
#include "loader/session/stream.h"
#include "stp_out.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long the commands of system() get to finish, once the run has. */
#define BACKGROUND_SECONDS 2.0

void session_stop(struct session *session)
{
	session->program.backend->stop(&session->program);
}

void session_fail(struct session *session)
{
	session->failed = true;
	session_stop(session);
}

bool session_escapes(const struct session *session, int fd)
{
	vec_each(entry, &session->program.manifest.entries)
		if (same_text(manifest_field(&entry, 0), "uses") &&
		    same_text(manifest_field(&entry, 1), "escaping"))
			return true;
	return terminal_is_behind(fd) || (session->options->is_monitored && fd <= STDERR_FILENO);
}

void session_say(struct session *session, const struct notice *notice, bool shown)
{
	if (session->sink->say)
		session->sink->say(session->sink, notice);
	if (!shown)
		return;
	AUTO_BUFFER struct buffer text = { 0 };
	bool escapes = session_escapes(session, STDERR_FILENO);

	buffer_add_text(&text, escapes && notice->escaped ? notice->escaped : notice->text);
	if (escapes && !notice->escaped)
		quote_traced_end(&text, 0);
	fprintf(stderr, "%s: %s\n", notice->is_error ? "ERROR" : "WARNING", buffer_text(&text));
	if (!notice->is_error)
		session->warned = true;
}

void session_warn(struct session *session, const char *format, ...)
{
	va_list args;

	if (session->options->quiet)
		return;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	if (ends_with(text, "\n"))
		text[strlen(text) - 1] = '\0';
	session_say(session, &(struct notice){ .text = text }, true);
}

void session_print(struct session *session, const struct record *record, const char *text)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	struct record printed = *record;
	uint32_t length = strlen(text);

	buffer_add(&payload, &length, sizeof(length));
	buffer_add(&payload, text, length);
	printed.kind = STP_RECORD_TEXT;
	printed.payload = payload.data;
	printed.size = payload.length;
	session->sink->take(session->sink, &printed);
}

/* The program's own message is the better one, where it left any. */
static bool step_failed(struct session *session)
{
	struct program *program = &session->program;
	const char *step = program->failed_step;
	int error = errno;

	program->failed_step = NULL;
	if (step && !report_messages(session))
		complain("cannot %s %s %s: %s", step, program->backend->noun, program->name,
			 strerror(error));
	return false;
}

static bool connect_to_program(struct session *session)
{
	const struct session_options *options = session->options;
	const char *megabytes = program_option(&session->program, "buffer-mb");
	struct stp_settings settings = {
		.buffer_size = options->buffer_size,
		.target = session->children.target ?: options->target,
	};
	int64_t size;

	if (!settings.buffer_size && megabytes && parse_integer(megabytes, &size) && size > 0)
		settings.buffer_size = MIN(size, STP_MOST_BUFFER >> 20) << 20;
	return session->program.backend->connect(&session->program, &settings) ||
	       step_failed(session);
}

static bool configure(struct session *session)
{
	struct program *program = &session->program;

	return program->backend->configure(program, &session->settings) || step_failed(session);
}

static bool start(struct session *session)
{
	struct program *program = &session->program;

	if (!program->backend->open_parts(program))
		return step_failed(session);
	if (!services_open(session))
		return false;
	if (session->sink->ready && !session->sink->ready(session->sink))
		return false;

	/* What asked us to stop may have come while there was nothing to stop. */
	if (session->interruptions || session->children.target_ended)
		session_stop(session);

	/* Already now, so that the begin probes wait for no reader, and their output is kept. */
	if (session->options->mode == SESSION_LOAD && !detach_leave(session))
		return false;
	return program->backend->arm(program) || step_failed(session);
}

static bool is_running(struct session *session)
{
	return program_status(&session->program, &session->status) &&
	       session->status.state == STP_STATE_RUNNING;
}

/* As in SystemTap, the command starts even if a begin probe has called exit(). */
static void release_command(struct session *session)
{
	if (!session->children.held)
		return;
	stream_catch_up(session->stream);
	program_status(&session->program, &session->status);
	children_release_target(&session->children, !session->status.failed && !session->failed &&
							    !session->interruptions);
}

static void wait_for_end(struct session *session)
{
	struct program *program = &session->program;
	double limit = session->options->seconds;
	double deadline = seconds_now() + limit;

	while (is_running(session) && !session->detach_wanted) {
		double left = deadline - seconds_now();

		if (limit > 0 && left <= 0)
			return;
		program->backend->wait(program, limit > 0 ? (int)MIN(left * 1000 + 1, 1e9) : -1);
		report_messages(session);
	}
}

static bool start_new_run(struct session *session)
{
	if (session->options->mode == SESSION_RUN) {
		session->stream = stream_open(session, NULL);
		return session->stream && start(session);
	}
	bool started = start(session);

	/* What has ended already is not worth leaving behind. */
	if (started && is_running(session))
		return true;
	return (!session->detached || detach_resume(session)) && started;
}

static void close_server(const struct session_options *options)
{
	if (options->server)
		options->server->close(options->server);
}

static void follow(struct session *session)
{
	const struct session_options *options = session->options;

	session->can_detach =
		options->may_detach && !options->command && session->sink != options->bulk_sink;
	if (options->server && !options->server->serve(options->server))
		session_fail(session);
	report_messages(session);
	program_status(&session->program, &session->status);
	if (session->sink->begin && !session->status.failed && !session->failed)
		session->sink->begin(session->sink);
	if (options->verbosity)
		fprintf(stderr, "%s: probes are armed\n", session->program.name);
	if (is_running(session) && options->on_start)
		options->on_start();
	if (!session->status.failed && !session->failed)
		notify_ready();
	release_command(session);
	wait_for_end(session);
	close_server(options);
	if (!session->detach_wanted || !is_running(session))
		return;
	session->delivered += stream_leave(session->stream);
	session->stream = NULL;
	if (detach_leave(session))
		return;
	session_fail(session);
	detach_resume(session);
}

static bool finish(struct session *session)
{
	if (session->started) {
		session_stop(session);
		if (session->sink->finish)
			session->sink->finish(session->sink);
		services_finish(session);
		report_messages(session);
	}

	/* With no reader an end probe could wait for ever; disconnecting will end the run. */
	if (session->stream || session->detached || !session->was_detached)
		session->program.backend->finish(&session->program);
	session->detached = false;
	if (session->stream)
		session->delivered += stream_close(session->stream);
	session->stream = NULL;
	if (!program_status(&session->program, &session->status)) {
		program_failed_to(&session->program, "get the totals of");
		return step_failed(session);
	}
	return session->started && !session->status.failed;
}

static bool run_attached(struct session *session)
{
	bool rejoins = session->options->mode == SESSION_ATTACH;

	if (rejoins)
		session->started = services_open(session) && detach_resume(session);
	else
		session->started = configure(session) && start_new_run(session);
	if (session->started && !session->detached)
		follow(session);
	bool goes_on = session->detached && (session->started || rejoins);
	bool succeeded = goes_on ? session->started : finish(session);

	services_close(session);
	return succeeded;
}

static bool load_and_run(struct session *session)
{
	struct program *program = &session->program;
	bool rejoins = session->options->mode == SESSION_ATTACH;

	if (!rejoins && !program->backend->load(program, &session->settings))
		return false;
	bool connected = rejoins || connect_to_program(session);
	bool succeeded = connected && run_attached(session);

	if (connected)
		report_messages(session);
	program->backend->disconnect(program);
	if (!session->detached)
		return program->backend->unload(program) && succeeded;
	detach_announce(session);
	return succeeded;
}

static void read_ahead(const struct program *program)
{
	text_list paths = program_entries(program, "cached");
	struct stat file;

	vec_each(path, &paths) {
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fstat(fd, &file) == 0)
			munmap(mmap(NULL, file.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd,
				    0),
			       file.st_size);
	}
}

static bool prepare(struct session *session)
{
	const struct session_options *options = session->options;

	if (options->mode == SESSION_ATTACH) {
		session->can_detach = options->may_detach;
		return detach_rejoin(session);
	}
	if (!session->program.backend->read(&session->program, options->unique_name))
		return false;
	vec_each(setting, &options->settings)
		vec_push(&session->arena, &session->settings, setting);
	if (!program_read_options(&session->program, options->words, &session->settings))
		return false;
	text_list parts = program_entries(&session->program, "uses");
	text_list probed = program_entries(&session->program, "file");

	vec_each(path, &probed)
		note_input(path);
	read_ahead(&session->program);
	if (program_option(&session->program, "bulk") && !(session->sink = options->bulk_sink))
		return complain("%s was built with -b and writes files of its own kind, so it "
				"cannot go with -L, -S or --json",
				options->module_path);
	if (options->cgroup &&
	    (!text_list_has(&parts, "cgroup_scope") ||
	     (scope_is_by_name(options->cgroup) && !text_list_has(&parts, "containers"))))
		return complain("%s was built without --cgroup; build it again with that flag",
				options->module_path);
	if (options->target && kill(options->target, 0) != 0 && errno == ESRCH)
		return complain("there is no process %d; -x takes the id of a running one",
				options->target);
	return !options->command ||
	       children_prepare_target(&session->children, &session->arena, options->command);
}

static void wait_for_background(const struct session *session)
{
	double deadline = seconds_now() + BACKGROUND_SECONDS;

	while (session->children.background > 0 && seconds_now() < deadline)
		usleep(2000);
}

static bool run_watched(struct session *session)
{
	struct watcher *watcher = watcher_start(session);
	bool succeeded = watcher && load_and_run(session);
	bool records_totals = session->sink->say != NULL;

	children_release_target(&session->children, false);
	if (!records_totals)
		succeeded &= session->sink->close(session->sink);
	if (session->status.state == STP_STATE_FINISHED)
		report_totals(session);
	if (records_totals)
		succeeded &= session->sink->close(session->sink);
	wait_for_background(session);
	if (watcher)
		watcher_end(watcher);
	return succeeded;
}

int session_run(const struct session_options *options, struct record_sink *sink)
{
	struct session session = {
		.options = options,
		.sink = sink,
		.program = { .backend = backend_for(options->module_path),
			     .arena = &session.arena,
			     .path = options->module_path },
	};
	bool succeeded = prepare(&session) &&
			 (!options->server || options->server->open(options->server, &session)) &&
			 session.sink->open(session.sink, &session) && run_watched(&session);

	children_release_target(&session.children, false);
	close_server(options);
	if (session.program.state)
		session.program.backend->close(&session.program);
	arena_free(&session.arena);
	return !succeeded || session.failed || (options->warnings_fail && session.warned);
}
