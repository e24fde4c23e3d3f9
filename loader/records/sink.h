/* What reads a module's records: text, a profile and a trace are each a sink. */
#ifndef LOADER_RECORDS_SINK_H
#define LOADER_RECORDS_SINK_H

#include "common/base/base.h"

/* Valid only during the call that it is passed to. */
struct record {
	uint32_t kind; /* an enum stp_record_kind; never padding or a time */
	uint32_t cpu;
	uint64_t time; /* of the handler run that wrote it */
	const char *payload;
	uint32_t size;
};

/* Records as they lie in a buffer, each after its struct stp_record. */
struct record_span {
	const char *at, *end;
	uint64_t time, until; /* of the run at hand, and of the last that may be taken */
	uint64_t taken;	      /* a count of records, without the times */
};

/* Something that the loader has to say of a run, and prints on standard error. */
struct notice {
	const char *text;
	bool is_error;

	/* Of a loss.  The words are those of --json. */
	const char *lost, *cause;
	uint64_t count;
	bool is_total; /* of the run so far; otherwise it happened at this point of the output */

	/* The text with only its traced part escaped.  With none, any of it may be traced. */
	const char *escaped;
};

struct session;

/* take() and flush() run in the reader's thread, the others in the caller of session_run(). */
struct record_sink {
	/* Before the module is loaded.  If it fails it says why, and close() is not called. */
	bool (*open)(struct record_sink *sink, struct session *session);

	/* Records come in the order of their times, those of one handler run together. */
	void (*take)(struct record_sink *sink, const struct record *record);

	/* Optional, for speed: takes as many as it likes from the start of a span, in place of
	 * take(). */
	void (*take_span)(struct record_sink *sink, struct record_span *span);

	/* No record is waiting, so what has been held back should be shown. */
	void (*flush)(struct record_sink *sink);

	/* After the module is unloaded.  Returns false if anything was lost, having said so. */
	bool (*close)(struct record_sink *sink);

	/* Optional, and for talking to the module's parts: once they are open and before any is
	 * armed; and once the handlers of a run that started have stopped. */
	bool (*ready)(struct record_sink *sink);
	void (*finish)(struct record_sink *sink);

	/* Optional: the probes are armed, and the begin probes have run with no error. */
	void (*begin)(struct record_sink *sink);

	/* Optional, and called from any thread: for a sink that records notices too. */
	void (*say)(struct record_sink *sink, const struct notice *notice);
};

#endif
