#include "loader/metrics/metrics.h"

#include "loader/metrics/exposition.h"
#include "loader/metrics/http.h"
#include "loader/session/report.h"
#include "stp_context.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define FIRST_ROOM (1U << 16)
#define AMPLE_ROOM (1U << 22) /* one pause copies no more than this */

/* However often clients ask, the CPUs run this many times as long as they were paused. */
#define REST_FACTOR 20
#define LONGEST_REST 0.5

struct metrics {
	struct session_server server;
	const struct metrics_options *options;
	struct program *program;
	struct http *http;
	union endpoint endpoint;
	global_list globals;
	struct metric *all;
	uint8_t *wanted;
	_Atomic bool closing; /* so a long scrape should give up */

	/* For the server's thread */
	uint32_t room;
	double rest_until;
	uint32_t pauses;
	uint64_t longest_pause, handled;
};

static bool copy_some(struct metrics *metrics, struct stp_snapshot *request, struct buffer *data)
{
	double rest = metrics->rest_until - seconds_now();

	if (metrics->closing) {
		errno = ECANCELED;
		return false;
	}
	if (rest > 0)
		usleep((useconds_t)(rest * 1e6));
	request->room = metrics->room;
	request->data = (uintptr_t)buffer_reserve(data, request->room);
	request->wanted = (uintptr_t)metrics->wanted;
	if (!metrics->program->backend->snapshot(metrics->program, request))
		return false;
	data->length += request->size;
	metrics->rest_until =
		seconds_now() + MIN(REST_FACTOR * (double)request->pause_ns / 1e9, LONGEST_REST);
	metrics->pauses++;
	metrics->longest_pause = MAX(metrics->longest_pause, request->pause_ns);
	return true;
}

/* It starts again with more room if that may keep the whole to one instant. */
static bool take_snapshot(struct metrics *metrics, struct buffer *data)
{
	struct stp_snapshot request = { 0 };

	metrics->pauses = metrics->longest_pause = 0;
	while (request.global < metrics->globals.count) {
		if (!copy_some(metrics, &request, data))
			return false;
		if (request.is_full && (metrics->room < AMPLE_ROOM || !request.size)) {
			metrics->room *= 4;
			metrics->pauses = data->length = 0;
			request = (struct stp_snapshot){ 0 };
		}
	}
	return true;
}

static void expose_number(struct buffer *out, const char *name, const char *help, u64 number)
{
	expose_family(out, name, ends_with(name, "_total") ? "counter" : "gauge", help);
	buffer_printf(out, "%s %llu\n", name, number);
}

static void expose_accounts(struct metrics *metrics, const struct stp_status *status,
			    struct buffer *out)
{
	/* It is read while hits change it, and a counter that fell would look like a restart. */
	metrics->handled = MAX(metrics->handled, status->handled);
	expose_number(out, "spile_hits_handled_total", "Hits whose handler ran.", metrics->handled);
	expose_family(out, "spile_hits_skipped_total", "counter",
		      "Hits whose handler did not run.");
	for (int cause = 0; cause < STP_SKIP_CAUSES; cause++)
		buffer_printf(out, "spile_hits_skipped_total{cause=\"%s\"} %llu\n",
			      report_skip_name(cause), status->skipped[cause]);
	expose_number(out, "spile_errors_total", "Run-time errors that no catch took.",
		      status->errors);
	expose_number(out, "spile_records_total", "Records that the script printed.",
		      status->records);
	expose_family(out, "spile_records_dropped_total", "counter", "Records that were lost.");
	buffer_printf(out,
		      "spile_records_dropped_total{cause=\"buffer_full\"} %llu\n"
		      "spile_records_dropped_total{cause=\"too_large\"} %llu\n"
		      "spile_records_dropped_total{cause=\"overwritten\"} %llu\n",
		      status->dropped_full, status->dropped_large, status->overwritten);
	expose_number(out, "spile_rows_dropped_total",
		      "Rows dropped by arrays that wrap and have no size.", status->rows_dropped);
	expose_number(out, "spile_strings_cut_total", "Strings that were too long to hold.",
		      status->cut_strings);
	expose_number(out, "spile_scrape_pauses",
		      "Pauses that this scrape took; with 1, all values are of one instant.",
		      metrics->pauses);
	expose_family(out, "spile_scrape_pause_seconds", "gauge", "The longest copy among them.");
	buffer_printf(out, "spile_scrape_pause_seconds %.9f\n",
		      (double)metrics->longest_pause / 1e9);
}

static unsigned globals_page(struct metrics *metrics, struct buffer *body)
{
	AUTO_BUFFER struct buffer data = { 0 };
	struct stp_status status;

	if (!take_snapshot(metrics, &data) || !program_status(metrics->program, &status)) {
		buffer_printf(body, "cannot read the script's globals: %s\n", strerror(errno));
		return 503;
	}
	struct unpacker snapshot = { buffer_text(&data), buffer_text(&data) + data.length, false };

	for (uint32_t i = 0; i < metrics->globals.count; i++)
		if (metrics->wanted[i])
			expose_metric(body, &metrics->all[i], i, &snapshot);
	expose_accounts(metrics, &status, body);
	if (!snapshot.failed && snapshot.at == snapshot.end)
		return 200;
	buffer_clear(body);
	buffer_add_text(body, "the module's globals do not match its manifest; build it again\n");
	return 500;
}

/* Apart from the globals, since that probe may print anything and change anything. */
static unsigned probe_page(const struct metrics *metrics, struct buffer *body)
{
	if (metrics->program->backend->read_probe(metrics->program, "__prometheus", body))
		return 200;
	bool is_absent = errno == ENOENT;

	buffer_clear(body);
	buffer_printf(body, "the script%s\n",
		      is_absent ? " has no prometheus probe; its globals are at /metrics"
				: "'s prometheus probe failed");
	return is_absent ? 404 : 503;
}

static unsigned make_page(void *data, const char *path, struct buffer *body)
{
	if (same_text(path, "/metrics"))
		return globals_page(data, body);
	if (same_text(path, "/prometheus"))
		return probe_page(data, body);
	buffer_add_text(body, "The script's globals are at /metrics, and what its prometheus probe "
			      "writes is at /prometheus.\n");
	return same_text(path, "/") ? 200 : 404;
}

static bool choose_globals(struct metrics *metrics, struct arena *arena, const char *choice)
{
	text_list names = { 0 };

	metrics->wanted = arena_alloc(arena, metrics->globals.count + 1);
	memset(metrics->wanted, !choice, metrics->globals.count);
	vec_each(global, &metrics->globals)
		vec_push(arena, &names, global.name);
	for (char *rest = choice ? arena_strdup(arena, choice) : NULL; rest;) {
		const char *wanted = strsep(&rest, ",");

		if (!text_list_has(&names, wanted))
			return complain("--metrics-only: the script has no global '%s'; it has %s",
					wanted,
					names.count ? text_list_join(arena, &names, ", ") : "none");
		vec_each(name, &names)
			metrics->wanted[name_index] |= same_text(name, wanted);
	}
	return true;
}

static bool open_metrics(struct session_server *server, struct session *session)
{
	struct metrics *metrics = (struct metrics *)server;
	const struct metrics_options *options = metrics->options;
	struct arena *arena = &session->arena;

	metrics->program = &session->program;
	if (!endpoint_parse(options->address, &metrics->endpoint))
		return complain("--metrics takes " ENDPOINT_FORMS ", not '%s'", options->address);
	if (!globals_read(&session->program, &metrics->globals) ||
	    !choose_globals(metrics, arena, options->only))
		return false;
	bool is_any_port = !endpoint_port(&metrics->endpoint);

	metrics->all = metrics_for(arena, &metrics->globals);
	metrics->http = http_open(&metrics->endpoint, &options->access);
	if (!metrics->http)
		return false;
	AUTO_FREE char *where = endpoint_text(&metrics->endpoint);

	if (is_any_port || session->options->verbosity)
		fprintf(stderr, "%s: metrics are at http://%s/metrics\n", session->program.name,
			where);
	return true;
}

static bool serve_metrics(struct session_server *server)
{
	struct metrics *metrics = (struct metrics *)server;

	return http_serve(metrics->http, make_page, metrics);
}

static void close_metrics(struct session_server *server)
{
	struct metrics *metrics = (struct metrics *)server;

	metrics->closing = true;
	http_close(metrics->http);
	metrics->http = NULL;
}

struct session_server *metrics_server(struct arena *arena, const struct metrics_options *options)
{
	struct metrics *metrics = arena_new(arena, struct metrics);

	*metrics = (struct metrics){
		.server = { .open = open_metrics, .serve = serve_metrics, .close = close_metrics },
		.options = options,
		.room = FIRST_ROOM,
	};
	return &metrics->server;
}
