#include "loader/session/report.h"

#include "loader/records/render.h"
#include "loader/session/stream.h"
#include "stp_context.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static const char *const skip_reasons[STP_STATUS_CAUSES] = {
	[STP_SKIP_REENTRANT] = "they came inside another handler on the same CPU; avoid probing "
			       "what handlers call",
	[STP_SKIP_LOCK] = "a global stayed locked too long; shorten the handlers that use it, or "
			  "raise -DMAXTRYLOCK",
	[STP_SKIP_STACK] = "too little kernel stack was left; probe further up the call chain, or "
			   "lower -DMINSTACKSPACE",
	[STP_SKIP_IDLE] = "the CPU was idle, where no handler can run safely; probe outside the "
			  "idle path",
	[STP_SKIP_MISSED] = "the kernel could not deliver them, as inside another probe; probe "
			    "fewer functions at once",
	[STP_SKIP_NO_SLOT] = "too many calls were waiting to return; raise -DKRETACTIVE or "
			     ".maxactive(N)",
	[STP_SKIP_NESTED] = "the kernel follows only 64 nested calls with return probes in a "
			    "thread; probe the returns of fewer functions, or of none that recurse",
	[STP_SKIP_NO_ROOM] = "they stopped at a new row or string, which came faster than arrays "
			     "could grow; declare the array with the size that it needs",
	[STP_SKIP_NMI] =
		"they came in an NMI, inside another hit or under a lock of the kernel's, and "
		"could not wait while a global was locked; report less often, or sample with "
		"timer.profile",
	[STP_SKIP_REPLACED] = "a probed file was replaced or a module unloaded, and each of these "
			      "stands for all the hits in a new "
			      "one that could not be probed, or not in time; run stap again",
	[STP_SKIP_BUSY] =
		"they read a library's global while the process was changing its mappings, "
		"an interpreter's memory that was being moved or was on disk, registers that had "
		"been put away, or a tracepoint's field after another event had taken its place",
	[STP_SKIP_UNSEEN] =
		"a function jumped to another through a pointer, and would return to "
		"code that takes no probe, such as a JIT's; probe the return of that other",
};

const char *report_skip_name(int cause)
{
	static const char *const names[STP_STATUS_CAUSES] = {
		[STP_SKIP_REENTRANT] = "reentrant",
		[STP_SKIP_LOCK] = "lock",
		[STP_SKIP_STACK] = "stack",
		[STP_SKIP_IDLE] = "idle",
		[STP_SKIP_MISSED] = "missed",
		[STP_SKIP_NO_SLOT] = "no_slot",
		[STP_SKIP_NESTED] = "nested",
		[STP_SKIP_NO_ROOM] = "no_room",
		[STP_SKIP_NMI] = "nmi",
		[STP_SKIP_UNSEEN] = "unseen",
		[STP_SKIP_REPLACED] = "replaced",
		[STP_SKIP_BUSY] = "busy",
	};

	return names[cause] ?: "other";
}

static bool add_place(struct buffer *line, const struct program *program, const char *lead,
		      uint32_t place)
{
	uint32_t seen = 0;

	vec_each(entry, &program->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), "place") && ++seen == place) {
			buffer_printf(line, "%s%s:%s:%s", lead, manifest_field(&entry, 1),
				      manifest_field(&entry, 2), manifest_field(&entry, 3));
			return true;
		}
	}
	return false;
}

static void print_error(struct session *session, const struct stp_message *error, size_t size)
{
	const struct program *program = &session->program;
	AUTO_BUFFER struct buffer line = { 0 }, escaped = { 0 };
	uint32_t first = error->script_place ?: error->place;
	size_t length = strlen(error->text);

	if (length && error->text[length - 1] == '\n')
		length--;
	buffer_printf(&line, "%.*s", (int)length, error->text);
	if (add_place(&line, program, " (at ", first)) {
		if (error->place != first)
			add_place(&line, program, ", in ", error->place);
		buffer_add_char(&line, ')');
	}
	render_message(&escaped, error->text, size - sizeof(*error), STP_TRACED);
	buffer_add_text(&escaped, buffer_text(&line) + length);
	session_say(session,
		    &(struct notice){ buffer_text(&line), .is_error = true,
				      .escaped = buffer_text(&escaped) },
		    true);
}

bool report_messages(struct session *session)
{
	AUTO_BUFFER struct buffer room = { 0 };
	struct program *program = &session->program;
	const struct stp_message *message = program->backend->message(program, &room);
	bool had_error = false;

	if (message && session->stream)
		stream_catch_up(session->stream);
	for (; message; message = program->backend->message(program, &room)) {
		had_error |= message->kind == STP_MESSAGE_ERROR;
		if (message->kind == STP_MESSAGE_ERROR)
			print_error(session, message, room.length);
		else
			session_warn(session, "%s", message->text);
	}
	return had_error;
}

/* Losses are shown even when warnings are off. */
PRINTF_LIKE(3, 4)
static void report_loss(struct session *session, struct notice loss, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	loss.text = text;
	session_say(session, &loss, true);
}

static struct notice total_of(const char *lost, const char *cause, uint64_t count)
{
	return (struct notice){ .lost = lost, .cause = cause, .count = count, .is_total = true };
}

static void report_hits(struct session *session)
{
	const struct stp_status *status = &session->status;

	if (status->errors > 1 || (status->errors && !status->failed) ||
	    status->hits != status->handled)
		report_loss(session, (struct notice){ 0 },
			    "Number of errors: %llu, skipped probes: %llu", status->errors,
			    status->hits - status->handled);
	for (int cause = 0; cause < STP_STATUS_CAUSES; cause++) {
		if (status->skipped[cause])
			report_loss(
				session,
				total_of("hits", report_skip_name(cause), status->skipped[cause]),
				"%llu of %llu hits were skipped: %s", status->skipped[cause],
				status->hits, skip_reasons[cause] ?: "a newer staprun can say why");
	}
	if (status->rows_dropped)
		report_loss(
			session, total_of("rows", "wrapped", status->rows_dropped),
			"%llu old rows were dropped by arrays that wrap and have no size; choose "
			"one with 'global NAME%%[N]', or remove the %% to let them grow",
			status->rows_dropped);
	if (status->cut_strings)
		report_loss(session, total_of("strings", "too_long", status->cut_strings),
			    "%llu %s cut short; raise the limit with -DMAXSTRINGLEN=N",
			    status->cut_strings,
			    status->cut_strings == 1 ? "string was" : "strings were");
	if (status->unread_pages)
		report_loss(session, total_of("reads", "not_resident", status->unread_pages),
			    "%llu %s of a program's memory failed, as the page was neither "
			    "resident nor "
			    "cached; read it in a .return probe, when the kernel has brought it in",
			    status->unread_pages, status->unread_pages == 1 ? "read" : "reads");
	if (status->lost_messages)
		report_loss(session, total_of("messages", "queue_full", status->lost_messages),
			    "%llu more errors and warnings came too fast to be shown",
			    status->lost_messages);
}

static void report_drops(struct session *session)
{
	const struct stp_status *status = &session->status;
	uint32_t size_kb = session->program.buffer_size / 1024;

	if (status->dropped_full && !session->sink_reports_drops)
		report_loss(session, total_of("records", "buffer_full", status->dropped_full),
			    "%llu of %llu records were dropped: a buffer of %u KB was full; print "
			    "less, write to a file with -o, or enlarge the buffers with stap -s MB "
			    "or staprun -b MB",
			    status->dropped_full, status->records, size_kb);
	if (status->dropped_large && !session->sink_reports_drops)
		report_loss(session, total_of("records", "too_large", status->dropped_large),
			    "%llu of %llu records were dropped: each could fill over half of a "
			    "buffer of %u KB; enlarge the buffers with stap -s MB or staprun -b MB",
			    status->dropped_large, status->records, size_kb);
}

void report_absence(struct session *session, uint64_t overwritten)
{
	const struct notice loss = { .lost = "records",
				     .cause = "overwritten",
				     .count = overwritten };

	if (overwritten)
		report_loss(session, loss,
			    "%llu older records were overwritten while the module was detached",
			    (u64)overwritten);

	/* The totals of a run that has stopped are about to follow anyway. */
	if (session->status.state != STP_STATE_RUNNING)
		return;
	report_hits(session);
	report_drops(session);
}

uint64_t report_dropped(const struct stp_status *status)
{
	return status->dropped_full + status->dropped_large + status->overwritten;
}

static void report_records(struct session *session)
{
	const struct stp_status *status = &session->status;

	report_drops(session);
	if (status->overwritten)
		report_loss(
			session, total_of("records", "overwritten", status->overwritten),
			"%llu of %llu records were overwritten: a buffer of %u KB keeps only the "
			"newest while detached; enlarge the buffers with stap -s MB or staprun -b "
			"MB",
			status->overwritten, status->records, session->program.buffer_size / 1024);
	if (status->records != session->delivered + report_dropped(status)) {
		complain("of %llu records, %llu were read and %llu dropped, which does not add up",
			 status->records, (u64)session->delivered, (u64)report_dropped(status));
		session->failed = true;
	}
	/* The record of a gap can itself be overwritten, or read by an earlier loader. */
	if (!session->was_detached && session->gaps != report_dropped(status)) {
		complain("%llu records were dropped, but the gaps in the output add up to %llu",
			 (u64)report_dropped(status), (u64)session->gaps);
		session->failed = true;
	}
}

static void report_command(struct session *session)
{
	const struct children *children = &session->children;

	if (!children->target_ended || !children->target_status || session->interruptions)
		return;
	int status = children->target_status;

	if (WIFSIGNALED(status))
		session_warn(session, "Child process exited with signal %d (%s)", WTERMSIG(status),
			     strsignal(WTERMSIG(status)));
	else
		session_warn(session, "Child process exited with status %d", WEXITSTATUS(status));
	session->failed = true;
}

const char *report_incompleteness(const struct stp_status *status)
{
	return status->failed & STP_FAILED_AT_LIMIT ? "this report is incomplete: a limit ended "
						      "the run, and it has only what came before"
						    : NULL;
}

void report_totals(struct session *session)
{
	const struct stp_status *status = &session->status;

	report_command(session);
	report_hits(session);
	report_records(session);
	if (report_incompleteness(status))
		report_loss(session, (struct notice){ 0 }, "%s", report_incompleteness(status));
	if (session->options->verbosity)
		fprintf(stderr,
			"%s: %llu hits = %llu handled + %llu skipped; %llu records = %llu "
			"delivered "
			"+ %llu dropped; %llu KB of memory, and %u KB of buffer a CPU\n",
			session->program.name, status->hits, status->handled,
			status->hits - status->handled, status->records, (u64)session->delivered,
			(u64)report_dropped(status), status->memory / 1024,
			session->program.buffer_size / 1024);
}
