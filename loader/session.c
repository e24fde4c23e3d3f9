#include "loader/session.h"

#include "common/quote.h"
#include "common/terminal.h"
#include "common/inputs.h"
#include "loader/detach.h"
#include "loader/metrics/metrics.h"
#include "loader/notify.h"
#include "loader/report.h"
#include "loader/services.h"
#include "loader/signals.h"
#include "loader/stream.h"
#include "stp_out.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* How long the commands of system() get to finish, once the run has. */
#define BACKGROUND_SECONDS 2.0

void session_stop(struct session *session)
{
	struct control *control = session->control;

	if (control)
		control_stop(control);
}

void session_fail(struct session *session)
{
	session->failed = true;
	session_stop(session);
}

bool session_escapes(const struct session *session, int fd)
{
	vec_each(entry, &session->module.manifest.entries)
		if (same_text(manifest_field(&entry, 0), "uses") &&
		    same_text(manifest_field(&entry, 1), "escaping"))
			return true;
	return terminal_is_behind(fd);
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

/* The module's own message is the better one, where it left any. */
static bool step_failed(struct session *session, const char *step)
{
	int error = errno;

	if (!report_messages(session))
		complain("cannot %s module %s: %s", step, session->module.name, strerror(error));
	return false;
}

static bool attach(struct session *session)
{
	const struct session_options *options = session->options;
	const char *megabytes = module_option(&session->module, "buffer-mb");
	struct stp_settings settings = {
		.buffer_size = options->buffer_size,
		.target = session->children.target ?: options->target,
	};
	int64_t size;

	if (!settings.buffer_size && megabytes && parse_integer(megabytes, &size) && size > 0)
		settings.buffer_size = MIN(size, STP_MOST_BUFFER >> 20) << 20;
	session->control = control_open(session->module.name);
	if (!session->control)
		return complain("cannot reach module %s by netlink: %m", session->module.name);
	session->file = control_attach(session->control, &settings, &session->layout);
	if (session->file < 0 && errno == EPROTONOSUPPORT)
		return complain("%s speaks a protocol that this staprun does not; upgrade staprun",
				session->module.path);
	return session->file >= 0 || step_failed(session, "attach to");
}

static bool configure(struct session *session)
{
	uint32_t count;
	uint64_t *addresses = module_addresses(&session->module, session->layout.anchor, &count);

	if (count != session->layout.address_count)
		return complain("cannot run %s: its manifest is damaged; build it again",
				session->module.path);
	if (!control_resolve(session->control, addresses, count))
		return step_failed(session, "give addresses to");
	vec_each(setting, &session->options->settings) {
		size_t length = strcspn(setting, "=");

		if (!module_has_parameter(&session->module, setting) &&
		    !control_set(session->control, arena_strndup(&session->arena, setting, length),
				 setting + length + 1))
			return step_failed(session, "set a global of");
	}
	return true;
}

static bool start(struct session *session)
{
	if (ioctl(session->file, STP_IOCTL_OPEN, 0) != 0)
		return step_failed(session, "set up");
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
	if (ioctl(session->file, STP_IOCTL_START, 0) != 0)
		return step_failed(session, "start");
	return true;
}

static bool is_running(struct session *session)
{
	return control_status(session->control, &session->status) &&
	       session->status.state == STP_STATE_RUNNING;
}

/* As in SystemTap, the command starts even if a begin probe has called exit(). */
static void release_command(struct session *session)
{
	if (!session->children.held)
		return;
	stream_catch_up(session->stream);
	control_status(session->control, &session->status);
	children_release_target(&session->children, !session->status.failed && !session->failed &&
							    !session->interruptions);
}

static void wait_for_end(struct session *session)
{
	struct pollfd news = { .fd = session->file, .events = POLLIN };
	double limit = session->options->seconds;
	double deadline = seconds_now() + limit;

	while (is_running(session) && !session->detach_wanted) {
		double left = deadline - seconds_now();

		if (limit > 0 && left <= 0)
			return;
		poll(&news, 1, limit > 0 ? (int)MIN(left * 1000 + 1, 1e9) : -1);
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

static void follow(struct session *session)
{
	const struct session_options *options = session->options;

	session->can_detach = options->may_detach && !options->command;
	if (!metrics_serve(session))
		session_fail(session);
	report_messages(session);
	control_status(session->control, &session->status);
	if (session->sink->begin && !session->status.failed && !session->failed)
		session->sink->begin(session->sink);
	if (options->verbosity)
		fprintf(stderr, "%s: probes are armed\n", session->module.name);
	if (is_running(session) && options->on_start)
		options->on_start();
	if (!session->status.failed && !session->failed)
		notify_ready();
	release_command(session);
	wait_for_end(session);
	metrics_close(session);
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

	/* With no reader an end probe could wait for ever; closing the file will end the run. */
	if (session->stream || session->detached || !session->was_detached)
		ioctl(session->file, STP_IOCTL_FINISH, 0);
	session->detached = false;
	if (session->stream)
		session->delivered += stream_close(session->stream);
	session->stream = NULL;
	if (!control_status(session->control, &session->status))
		return step_failed(session, "get the totals of");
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

static bool load(struct session *session)
{
	text_list parameters = { 0 };

	vec_each(setting, &session->options->settings) {
		if (module_has_parameter(&session->module, setting))
			vec_push(&session->arena, &parameters, setting);
	}
	return module_load(&session->module, &parameters);
}

static bool load_and_run(struct session *session)
{
	bool rejoins = session->options->mode == SESSION_ATTACH;

	if (!rejoins && !load(session))
		return false;
	bool succeeded = (rejoins || attach(session)) && run_attached(session);

	if (session->file >= 0)
		report_messages(session);
	close_indirect(&session->file);
	session->file = -1;
	if (!session->detached)
		return module_unload(&session->module) && succeeded;
	detach_announce(session);
	return succeeded;
}

static bool prepare(struct session *session)
{
	const struct session_options *options = session->options;

	if (options->mode == SESSION_ATTACH) {
		session->can_detach = options->may_detach;
		return detach_rejoin(session);
	}
	if (!module_read(&session->module, &session->arena, options->module_path))
		return false;
	if (options->unique_name && !module_make_name_unique(&session->module))
		return false;
	text_list parts = module_entries(&session->module, "uses");
	text_list probed = module_entries(&session->module, "file");

	vec_each(path, &probed)
		note_input(path);
	if (options->cgroup && !text_list_has(&parts, "cgroup_scope"))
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
	struct session session = { .options = options, .sink = sink, .file = -1 };
	bool succeeded = prepare(&session) && metrics_open(&session) &&
			 sink->open(sink, &session) && run_watched(&session);

	children_release_target(&session.children, false);
	metrics_close(&session);
	close_indirect(&session.file);
	control_close(session.control);
	buffer_free(&session.module.image);
	arena_free(&session.arena);
	return !succeeded || session.failed || (options->warnings_fail && session.warned);
}
