#include "loader/output/text.h"

#include "loader/records/render.h"
#include "loader/session/report.h"
#include "stp_out.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_REMEMBERED_WARNINGS 4096
#define MOST_BACKGROUND_COMMANDS 64

/* The display of globals is for people to read, wherever it goes. */
static void prepare_formats(struct text_sink *text, const struct program *program)
{
	text_list displays = program_entries(program, "display");

	vec_each(entry, &program->manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "format"))
			continue;
		bool is_display = text_list_has(
			&displays, arena_printf(&text->arena, "%u", text->formats.count));

		vec_push(&text->arena, &text->formats,
			 render_prepare(&text->arena, manifest_field(&entry, 1),
					manifest_field(&entry, 2),
					is_display || text->session->escapes_output));
	}
}

static bool open_text(struct record_sink *sink, struct session *session)
{
	struct text_sink *text = (struct text_sink *)sink;

	text->session = session;
	if (!output_open(&text->output, &text->options, session))
		return false;
	session->escapes_output = !text->is_structured && !text->is_diverted &&
				  session_escapes(session, text->output.fd);
	prepare_formats(text, &session->program);
	text->rows.shows_times = text->options.shows_times;
	rows_open(&text->rows, &text->arena, &session->program);
	vec_each(format, &text->formats) {
		bool is_bare =
			format && render_is_bare(format) && !text->rows.formats.items[format_index];

		vec_push(&text->arena, &text->bare, is_bare ? format : NULL);
	}
	return true;
}

/* As in SystemTap, a warning is shown once, or each time under -vv.  See render_message(). */
static void warn_once(struct text_sink *text, const char *warning, size_t size)
{
	const struct session_options *options = text->session->options;
	AUTO_BUFFER struct buffer line = { 0 }, escaped = { 0 };

	if (options->quiet || (options->verbosity < 2 && table_get(&text->warnings, warning)))
		return;
	if (text->warnings.entries.count < MOST_REMEMBERED_WARNINGS)
		table_put(&text->arena, &text->warnings, arena_strdup(&text->arena, warning), text);
	output_flush(&text->output);
	buffer_add(&line, warning, strlen(warning) - ends_with(warning, "\n"));
	render_message(&escaped, warning, size, STP_OWN);
	session_say(text->session,
		    &(struct notice){ buffer_text(&line), .escaped = buffer_text(&escaped) }, true);
}

/* A busy probe must not fill the process table, so records wait for earlier commands to end. */
static void start_command(struct text_sink *text, const char *command)
{
	struct session *session = text->session;

	output_flush(&text->output);
	while (session->children.background >= MOST_BACKGROUND_COMMANDS) {
		if (session->interruptions) {
			static const char warning[] =
				"some commands of system() were not started, since too many were "
				"running when the run was interrupted";

			warn_once(text, warning, sizeof(warning));
			return;
		}
		usleep(1000);
	}
	children_start_background(&session->children, command);
}

static bool show_gap(struct text_sink *text, const struct record *record)
{
	u64 count;

	if (record->size < sizeof(count))
		return false;
	memcpy(&count, record->payload, sizeof(count));
	output_flush(&text->output);
	AUTO_FREE char *message = xasprintf("%llu records were dropped here", count);

	session_say(
		text->session,
		&(struct notice){ message, .lost = "records", .cause = "dropped", .count = count },
		!text->session->options->quiet);
	return true;
}

static __attribute__((noinline)) bool take_other(struct text_sink *text,
						 const struct record *record)
{
	switch (record->kind) {
	case STP_RECORD_TEXT:
		return render_text(&text->output.pending, record->payload, record->size,
				   text->session->escapes_output);
	case STP_RECORD_HISTOGRAM:
		return render_histogram(&text->output.pending, record->payload, record->size);
	case STP_RECORD_GAP:
		return show_gap(text, record);
	case STP_RECORD_SWITCH:
		output_switch(&text->output);
		return true;
	case STP_RECORD_WARNING:
	case STP_RECORD_COMMAND:
		if (!memchr(record->payload, '\0', record->size))
			return false;
		if (record->kind == STP_RECORD_WARNING)
			warn_once(text, record->payload, record->size);
		else
			start_command(text, record->payload);
		return true;
	default:
		return false;
	}
}

void text_sink_damaged(struct text_sink *text, const struct record *record)
{
	if (!text->damaged)
		complain("cannot read a record of kind %u; build the module again, or upgrade "
			 "staprun if it is the older of the two",
			 record->kind);
	text->damaged = true;
}

static bool take_any(struct text_sink *text, const struct record *record)
{
	uint32_t index = record->kind - STP_RECORD_FORMAT;

	if (rows_format(&text->rows, record))
		return rows_take(&text->rows, &text->output.pending, record);
	if (text->rows.waiting) {
		rows_flush(&text->rows, &text->output.pending, true);
		text->rows.needs_gap = record->kind != STP_RECORD_HISTOGRAM;
	}
	if (index < text->formats.count && text->formats.items[index])
		return render_printf(&text->output.pending, text->formats.items[index],
				     record->payload, record->size);
	return take_other(text, record);
}

static void take_text(struct record_sink *sink, const struct record *record)
{
	struct text_sink *text = (struct text_sink *)sink;

	if (!take_any(text, record))
		text_sink_damaged(text, record);
	if (text->output.pending.length >= OUTPUT_CHUNK && !text->is_diverted)
		output_flush_lines(&text->output);
}

static void take_text_span(struct record_sink *sink, struct record_span *span)
{
	struct text_sink *text = (struct text_sink *)sink;

	if (text->rows.waiting || !text->output.pending.data)
		return;
	render_span(&text->output.pending, text->bare.items, text->bare.count, span);
	if (text->output.pending.length >= OUTPUT_CHUNK)
		output_flush_lines(&text->output);
}

static void flush_text(struct record_sink *sink)
{
	struct text_sink *text = (struct text_sink *)sink;

	rows_flush(&text->rows, &text->output.pending, false);
	output_flush(&text->output);
}

static void begin_text(struct record_sink *sink)
{
	struct text_sink *text = (struct text_sink *)sink;
	const struct session_options *options = text->session->options;

	output_begin(&text->output);
	if (program_entries(&text->session->program, "row").count && isatty(STDERR_FILENO) &&
	    !options->command && !options->quiet && options->mode == SESSION_RUN)
		fputs("Tracing.  Ctrl-C ends it.\n", stderr);
}

static bool close_text(struct record_sink *sink)
{
	struct text_sink *text = (struct text_sink *)sink;
	const char *mark = report_incompleteness(&text->session->status);

	rows_flush(&text->rows, &text->output.pending, false);
	rows_close(&text->rows);

	/* A file is read later, and by people who never saw standard error or the status. */
	if (mark && text->options.path && text->output.has_begun && !text->is_structured)
		output_add_line(&text->output, arena_printf(&text->arena, "WARNING: %s", mark));
	arena_free(&text->arena);
	return output_close(&text->output) && !text->damaged;
}

struct record_sink *text_sink_init(struct text_sink *text, const struct output_options *options)
{
	*text = (struct text_sink){
		.sink = { .open = open_text,
			  .begin = begin_text,
			  .take = take_text,
			  .take_span = take_text_span,
			  .flush = flush_text,
			  .close = close_text },
		.options = *options,
	};
	return &text->sink;
}
