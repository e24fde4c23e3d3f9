/* The sink that writes a module's events to a trace.  What else a script prints is shown as text.
 */
#ifndef COMMANDS_RECORD_RECORDER_H
#define COMMANDS_RECORD_RECORDER_H

#include "commands/record/history.h"
#include "loader/output/text.h"

struct recorder_options {
	const char *folder;
	const char *shown_folder; /* its name for the user, who may be outside a guest */
	bool may_replace, as_perfetto;
	bool is_relayed; /* by --remote, to a folder that may hold an old trace */
	uint64_t file_size;
	uint32_t file_count;
	uint64_t snapshot_size; /* 0 unless events are kept in memory */
	uint32_t most_triggers; /* the run ends after this many snapshots by trigger; 0 for never */
};

struct cpu_loss {
	uint64_t events, discarded;
	uint64_t longest_gap;
};

struct recorder {
	struct record_sink sink;
	struct recorder_options options;

	/* Private */
	struct session *session;
	struct arena arena;
	struct text_sink text;
	struct schema schema;
	struct writer_options writing;
	struct writer *writer;	 /* NULL until the trace has been started, and between snapshots */
	uint32_t direct_classes; /* events with a lower number can go straight to the writer */
	struct history history;
	struct buffer room;
	struct cpu_loss *cpus;
	uint64_t start, record_bytes;
	uint64_t written, bytes;
	uint32_t files_removed, snapshots, triggers, signals_seen;
	bool signal_pending, made_folder, cleared, failed, finished;
};

struct record_sink *recorder_init(struct recorder *recorder,
				  const struct recorder_options *options);

/* summary.c: what was written and lost, on standard error. */
void recorder_summarise(const struct recorder *recorder);

#endif
