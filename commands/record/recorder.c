#include "commands/record/recorder.h"

#include "commands/record/callstacks.h"
#include "commands/record/folder.h"
#include "common/files/files.h"
#include "common/files/outputs.h"
#include "loader/session/stream.h"
#include "stp_out.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void fail(struct recorder *r)
{
	r->failed = r->finished = true;
	session_fail(r->session);
}

/* An old trace goes only when there is something to put in its place. */
static bool start_trace(struct recorder *r, const char *folder, uint64_t start)
{
	if (!r->cleared && !folder_clear(r->options.folder))
		return false;
	r->cleared = true;
	if (!private_folders(folder))
		return complain("cannot make the folder %s: %m", folder);
	r->writer = (r->options.as_perfetto ? perfetto_open : ctf_open)(&r->writing, folder, start);
	return !r->writer->failed;
}

static bool end_trace(struct recorder *r)
{
	struct writer *writer = r->writer;

	if (!writer)
		return true;
	writer->flush(writer);

	bool whole = !writer->failed;

	r->written += writer->events;
	r->bytes += writer->bytes;
	r->files_removed += writer->files_removed;
	writer->free(writer);
	r->writer = NULL;
	return whole;
}

static void take_snapshot(struct recorder *r)
{
	AUTO_FREE char *folder =
		xasprintf("%s/" SNAPSHOT_PREFIX "%u", r->options.folder, ++r->snapshots);
	uint64_t before = r->written;
	bool started = start_trace(r, folder, history_start(&r->history, r->start));

	history_drain(&r->history, r->writer);
	if (end_trace(r) && started)
		fprintf(stderr, "stap-record: %" PRIu64 " events in %s/" SNAPSHOT_PREFIX "%u\n",
			r->written - before, r->options.shown_folder, r->snapshots);
	else
		fail(r);
}

/* Whether events go straight to a writer, which is there if so. */
static bool is_writing(struct recorder *r)
{
	if (r->options.snapshot_size || r->finished)
		return false;
	if (!r->writer && !start_trace(r, r->options.folder, r->start))
		fail(r);
	return !r->finished;
}

static void switch_files(struct recorder *r)
{
	if (is_writing(r))
		r->writer->rotate(r->writer);
	else if (!r->finished)
		take_snapshot(r);
}

static void take_trigger(struct recorder *r)
{
	switch_files(r);
	if (++r->triggers == r->options.most_triggers) {
		r->finished = true;
		session_stop(r->session);
	}
}

static void take_gap(struct recorder *r, const struct record *record)
{
	struct stp_gap gap = { .cpu = record->cpu };

	memcpy(&gap, record->payload, record->size < sizeof(gap) ? sizeof(gap.count) : sizeof(gap));
	if (gap.cpu >= r->session->program.cpu_limit)
		gap.cpu = record->cpu;

	struct cpu_loss *cpu = &r->cpus[gap.cpu];

	cpu->discarded += gap.count;
	if (gap.count > cpu->longest_gap)
		cpu->longest_gap = gap.count;
	if (is_writing(r))
		r->writer->gap(r->writer, gap.cpu, record->time, gap.count);
	else if (!r->finished)
		history_add_gap(&r->history, gap.cpu, record->time, gap.count);
}

static void take_event(struct recorder *r, const struct record *record, struct event *event)
{
	if (r->schema.stacks.count &&
	    !callstacks_convert(r->session->symboliser, &r->schema, event, &r->room)) {
		if (!r->failed)
			complain("cannot read the stack of an event; build the module again");
		fail(r);
		return;
	}
	r->cpus[record->cpu].events++;
	r->record_bytes += record->size;
	if (is_writing(r))
		r->writer->event(r->writer, event);
	else if (!r->finished)
		history_add_event(&r->history, event);
}

static __attribute__((noinline)) void take_slowly(struct recorder *r, const struct record *record,
						  struct event *event)
{
	if (!r->cpus)
		r->cpus = xcalloc(r->session->program.cpu_limit, sizeof(*r->cpus));
	if (event->class_id < r->schema.classes.count)
		take_event(r, record, event);
	else if (record->kind == STP_RECORD_GAP && record->size >= sizeof(uint64_t))
		take_gap(r, record);
	else if (record->kind == STP_RECORD_SWITCH)
		take_trigger(r);
	else
		r->text.sink.take(&r->text.sink, record);
	r->direct_classes = r->writer && !r->schema.stacks.count ? r->schema.classes.count : 0;
}

static void take_record(struct record_sink *sink, const struct record *record)
{
	struct recorder *r = (struct recorder *)sink;
	struct event event = { record->time, record->cpu, record->kind - STP_RECORD_EVENT,
			       record->size, record->payload };

	if (event.class_id >= r->direct_classes) {
		take_slowly(r, record, &event);
		return;
	}
	r->cpus[event.cpu].events++;
	r->record_bytes += event.size;
	r->writer->event(r->writer, &event);
}

/* A signal is acted on one round later, when all that came before it has been read. */
static void flush_records(struct record_sink *sink)
{
	struct recorder *r = (struct recorder *)sink;
	uint32_t signals = r->session->switch_signals;

	if (r->signal_pending)
		switch_files(r);
	r->signal_pending = signals != r->signals_seen;
	r->signals_seen = signals;
	if (r->signal_pending)
		stream_wake(r->session);
	if (r->writer) {
		r->writer->flush(r->writer);
		if (r->writer->failed)
			fail(r);
	}
	r->text.sink.flush(&r->text.sink);
}

static bool has_context(const struct schema *schema, const char *name)
{
	vec_each(field, &schema->context)
		if (same_text(field.name, name))
			return true;
	return false;
}

static bool prepare_folder(struct recorder *r)
{
	const char *folder = r->options.folder;
	int claim; /* held to the end */

	if (!folder_check(folder, r->options.may_replace))
		return false;
	r->made_folder = !file_exists(folder);
	if (!private_folders(folder) || access(folder, W_OK | X_OK) != 0)
		return complain("cannot write to the folder %s: %m", r->options.shown_folder);
	if (!claim_output(folder, &claim))
		return false;
	if (r->options.snapshot_size || r->options.is_relayed || !folder_is_empty(folder))
		return true;
	return start_trace(r, folder, r->start);
}

static bool check_schema(struct recorder *r)
{
	const struct schema *schema = &r->schema;

	if (!schema_read(&r->schema, &r->arena, &r->session->program))
		return false;
	return !r->options.as_perfetto ||
	       (has_context(schema, "pid") && has_context(schema, "tid") &&
		has_context(schema, "procname")) ||
	       complain("%s does not record pid, tid and procname, which Perfetto's tracks need; "
			"build it again with --format perfetto",
			r->session->program.path);
}

static bool open_recorder(struct record_sink *sink, struct session *session)
{
	struct recorder *r = (struct recorder *)sink;
	struct record_sink *text = text_sink_init(&r->text, &(struct output_options){ 0 });

	r->session = session;
	r->start = clock_ns(CLOCK_MONOTONIC);
	r->history.most = r->options.snapshot_size;
	r->writing = (struct writer_options){ &r->schema, sysconf(_SC_NPROCESSORS_ONLN),
					      r->options.file_size, r->options.file_count };
	if (!check_schema(r) || !prepare_folder(r) || !text->open(text, session)) {
		end_trace(r);
		arena_free(&r->arena);
		return false;
	}
	if (r->schema.stacks.count)
		session->symboliser = symboliser_new();
	session->sink_reports_drops = true;
	return true;
}

/* A run that never started leaves things as it found them. */
static void abandon(struct recorder *r)
{
	end_trace(r);
	if (r->cleared)
		folder_clear(r->options.folder);
	if (r->made_folder)
		rmdir(r->options.folder);
}

static void finish(struct recorder *r)
{
	if (!is_writing(r) && !r->finished && (!r->snapshots || r->signal_pending))
		take_snapshot(r);
	r->failed |= !end_trace(r);
	recorder_summarise(r);
}

static bool close_recorder(struct record_sink *sink)
{
	struct recorder *r = (struct recorder *)sink;
	struct session *session = r->session;
	bool shown = r->text.sink.close(&r->text.sink);

	if (session->started || r->cpus)
		finish(r);
	else
		abandon(r);
	history_drain(&r->history, NULL);
	if (session->symboliser)
		symboliser_free(session->symboliser);
	buffer_free(&r->room);
	free(r->cpus);
	arena_free(&r->arena);
	return shown && !r->failed;
}

struct record_sink *recorder_init(struct recorder *recorder, const struct recorder_options *options)
{
	*recorder = (struct recorder){
		.sink = { .open = open_recorder,
			  .take = take_record,
			  .flush = flush_records,
			  .close = close_recorder },
		.options = *options,
	};
	return &recorder->sink;
}
