#include "loader/output/json.h"

#include "common/text/quote.h"
#include "loader/records/render.h"
#include "loader/session/report.h"
#include "loader/session/stream.h"
#include "stp_out.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BILLION 1000000000

static struct json_sink *complaints_go_to;

static void start_object(const struct json_sink *json, struct buffer *out, const char *type,
			 int64_t time)
{
	buffer_add(out, json->start.data, json->start.length);
	buffer_printf(out, "\"type\":\"%s\",\"time\":%lld.%09lld", type, (s64)time / BILLION,
		      (s64)time % BILLION);
}

/* Returns where the rest of the object goes. */
static struct buffer *start_record(struct json_sink *json, const char *type)
{
	struct buffer *out = &json->text.output.pending;

	start_object(json, out, type, (int64_t)json->run.time + json->clock_offset);
	buffer_printf(out, ",\"cpu\":%u", json->run.cpu);
	return out;
}

static void add_bytes(struct buffer *out, const char *name, const char *bytes, size_t length)
{
	buffer_printf(out, ",\"%s\":", name);
	if (quote_json(out, bytes, length))
		return;
	buffer_printf(out, ",\"%s_hex\":", name);
	quote_hex(out, bytes, length);
}

static void add_string(struct buffer *out, const char *name, const char *text)
{
	add_bytes(out, name, text, strlen(text));
}

/* Writes the output's whole lines, and with `all` what follows them too. */
static void put_lines(struct json_sink *json, bool all)
{
	struct buffer *line = &json->line;
	size_t done = 0;

	while (done < line->length) {
		const char *start = line->data + done;
		const char *newline = memchr(start, '\n', line->length - done);
		size_t length = newline ? (size_t)(newline + 1 - start) : line->length - done;

		if (!newline && !all)
			break;
		struct buffer *out = start_record(json, "output");

		add_bytes(out, "text", start, length);
		buffer_add_text(out, "}\n");
		done += length;
	}
	line->length -= done;
	if (done)
		memmove(line->data, line->data + done, line->length);
}

/* They wait for the output to begin, lest the errors of a start replace an earlier run's file. */
static void put_notices(struct json_sink *json)
{
	if (!json->has_notices || !json->text.output.has_begun)
		return;
	put_lines(json, true);
	pthread_mutex_lock(&json->lock);
	buffer_add(&json->text.output.pending, buffer_text(&json->notices), json->notices.length);
	buffer_clear(&json->notices);
	json->has_notices = false;
	pthread_mutex_unlock(&json->lock);
}

static void add_keys(struct buffer *out, const struct script_global *global,
		     const union stp_value *keys)
{
	bool is_exact = true;

	for (uint32_t i = 0; i < global->key_count; i++) {
		buffer_add_text(out, i ? "," : ",\"key_names\":[");
		quote_json(out, global->key_names[i], strlen(global->key_names[i]));
	}
	for (uint32_t i = 0; i < global->key_count; i++) {
		buffer_add_text(out, i ? "," : "],\"keys\":[");
		if (global->key_is_string[i])
			is_exact &= quote_json(out, keys[i].text, strlen(keys[i].text));
		else
			buffer_printf(out, "%lld", keys[i].number);
	}
	for (uint32_t i = 0; !is_exact && i < global->key_count; i++) {
		buffer_add_text(out, i ? "," : "],\"keys_hex\":[");
		if (global->key_is_string[i])
			quote_hex(out, keys[i].text, strlen(keys[i].text));
		else
			buffer_add_text(out, "null");
	}
	buffer_add_text(out, global->key_count ? "]" : "");
}

/* The record is one that would print a global, or a row of it, at the end of the run. */
static bool put_global(struct json_sink *json, const struct script_global *global,
		       const struct render_format *format, const struct record *record)
{
	static const char *const figures[] = { "count", "min", "max", "sum", "avg" };
	size_t size = render_arguments_size(format, record->payload, record->size);
	struct unpacker from = { record->payload, record->payload + size, false };
	struct buffer *out = start_record(json, global->type == VALUE_STATISTIC ? "statistic"
						: global->key_count		? "array"
										: "global");
	union stp_value keys[MOST_KEYS];

	add_string(out, "name", global->name);
	unpack_keys(&from, global, keys);
	add_keys(out, global, keys);
	if (global->type == VALUE_STRING)
		add_string(out, "value", unpack_string(&from));
	else if (global->type == VALUE_LONG)
		buffer_printf(out, ",\"value\":%lld", unpack_long(&from));
	else if (from.at == from.end)
		buffer_add_text(out, ",\"count\":0,\"sum\":0");
	else
		for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
			buffer_printf(out, ",\"%s\":%lld", figures[i], unpack_long(&from));
	buffer_add_text(out, "}\n");
	return !from.failed;
}

static void add_bound(struct buffer *out, const char *lead, bool exists, s64 bound)
{
	if (exists)
		buffer_printf(out, "%s%lld", lead, bound);
	else
		buffer_printf(out, "%snull", lead);
}

static bool put_histogram(struct json_sink *json, const struct record *record)
{
	struct unpacker from = { record->payload, record->payload + record->size, false };
	s64 counts[STP_MOST_BUCKETS];
	struct stp_shape shape;
	u64 total = 0;

	unpack_bytes(&from, &shape, sizeof(shape));
	if (!shape_is_valid(&shape))
		return false;
	unpack_bytes(&from, counts, shape.buckets * sizeof(*counts));
	if (from.failed)
		return false;
	struct buffer *out = start_record(json, "histogram");
	const char *comma = "";

	add_string(out, "name", unpack_string(&from));
	buffer_add_text(out, buffer_text(&json->fields));
	buffer_printf(out, ",\"scale\":\"%s\",\"buckets\":[",
		      shape.kind == STP_SHAPE_LOG ? "log" : "linear");
	for (uint32_t i = 0; i < shape.buckets; i++) {
		if (!counts[i])
			continue;
		buffer_add_text(out, comma);
		add_bound(out, "{\"min\":", i > 0,
			  i ? (s64)((u64)bucket_top(&shape, i - 1) + 1) : 0);
		add_bound(out, ",\"max\":", i + 1 < shape.buckets, bucket_top(&shape, i));
		buffer_printf(out, ",\"count\":%lld}", counts[i]);
		total += counts[i];
		comma = ",";
	}
	buffer_printf(out, "],\"count\":%llu}\n", total);
	return true;
}

static bool put_row(struct json_sink *json, const struct record *record)
{
	put_lines(json, true);
	if (!rows_json(rows_format(&json->text.rows, record), &json->fields, record))
		return false;
	buffer_printf(start_record(json, "row"), "%s}\n", buffer_text(&json->fields));
	return true;
}

static bool put_record(struct json_sink *json, const struct record *record)
{
	uint32_t index = record->kind - STP_RECORD_FORMAT;
	bool is_format = index < json->text.formats.count && json->text.formats.items[index];

	if (rows_format(&json->text.rows, record))
		return put_row(json, record);
	if (record->kind == STP_RECORD_TEXT)
		return render_text(&json->line, record->payload, record->size, false);
	if (is_format && !json->displayed[index])
		return render_printf(&json->line, json->text.formats.items[index], record->payload,
				     record->size);
	put_lines(json, true);
	if (is_format)
		return put_global(json, json->displayed[index], json->text.formats.items[index],
				  record);
	if (record->kind == STP_RECORD_HISTOGRAM)
		return put_histogram(json, record);
	json->plain.take(&json->text.sink, record);
	return true;
}

static void take_json(struct record_sink *sink, const struct record *record)
{
	struct json_sink *json = (struct json_sink *)sink;

	if (record->time != json->run.time || record->cpu != json->run.cpu)
		put_lines(json, true);
	output_begin(&json->text.output);
	put_notices(json);
	if (record->kind != STP_RECORD_HISTOGRAM || record->time != json->run.time)
		buffer_clear(&json->fields);
	json->run = *record;
	if (!put_record(json, record))
		text_sink_damaged(&json->text, record);
	put_lines(json, json->line.length >= OUTPUT_CHUNK);
	if (json->text.output.pending.length >= OUTPUT_CHUNK)
		output_flush_lines(&json->text.output);
}

static void read_clocks(struct json_sink *json)
{
	int64_t offset = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);

	/* Only a step of the clock counts, so that times stay in order despite how we read it. */
	if (llabs(offset - json->clock_offset) > BILLION / 10)
		json->clock_offset = offset;
}

static void flush_json(struct record_sink *sink)
{
	struct json_sink *json = (struct json_sink *)sink;

	put_lines(json, true);
	put_notices(json);
	json->plain.flush(sink);
	read_clocks(json);
}

static void say_json(struct record_sink *sink, const struct notice *notice)
{
	struct json_sink *json = (struct json_sink *)sink;
	struct buffer *out = &json->notices;

	pthread_mutex_lock(&json->lock);
	start_object(json, out,
		     notice->is_error ? "error"
		     : notice->lost   ? "loss"
				      : "warning",
		     clock_ns(CLOCK_REALTIME));
	if (notice->lost)
		buffer_printf(out, ",\"what\":\"%s\",\"cause\":\"%s\",\"count\":%llu,\"total\":%s",
			      notice->lost, notice->cause, (u64)notice->count,
			      notice->is_total ? "true" : "false");
	add_string(out, "text", notice->text);
	buffer_add_text(out, "}\n");
	json->has_notices = true;
	pthread_mutex_unlock(&json->lock);
	stream_wake(json->text.session);
}

static void pass_complaint(bool is_error, const char *text)
{
	say_json(&complaints_go_to->text.sink,
		 &(struct notice){ .is_error = is_error, .text = text });
}

static void find_displays(struct json_sink *json, const struct program *program)
{
	uint32_t count = json->text.formats.count;
	int64_t format, global;

	json->displayed = arena_array(program->arena, const struct script_global *, count);
	vec_each(entry, &program->manifest.entries)
		if (same_text(manifest_field(&entry, 0), "display") &&
		    parse_integer(manifest_field(&entry, 1), &format) && (uint64_t)format < count &&
		    parse_integer(manifest_field(&entry, 2), &global) &&
		    (uint64_t)global < json->globals.count)
			json->displayed[format] = &json->globals.items[global];
}

static bool open_json(struct record_sink *sink, struct session *session)
{
	struct json_sink *json = (struct json_sink *)sink;
	const char *host = getenv("SPILE_REMOTE_HOST");

	if (!globals_read(&session->program, &json->globals) || !json->plain.open(sink, session))
		return false;
	find_displays(json, &session->program);
	read_clocks(json);
	buffer_printf(&json->start, "{\"version\":%d", JSON_VERSION);
	if (host)
		add_string(&json->start, "host", host);
	buffer_add_char(&json->start, ',');
	complaints_go_to = json;
	complaint_hook = pass_complaint;
	return true;
}

static void put_totals(struct json_sink *json)
{
	const struct session *session = json->text.session;
	const struct stp_status *status = &session->status;
	struct buffer *out = &json->text.output.pending;

	start_object(json, out, "end", clock_ns(CLOCK_REALTIME));
	buffer_printf(out,
		      ",\"hits\":%llu,\"handled\":%llu,\"skipped\":%llu,\"records\":%llu,"
		      "\"delivered\":%llu,\"dropped\":%llu,\"errors\":%llu,\"incomplete\":%s}\n",
		      status->hits, status->handled, status->hits - status->handled,
		      status->records, (u64)session->delivered, (u64)report_dropped(status),
		      status->errors, report_incompleteness(status) ? "true" : "false");
}

static bool close_json(struct record_sink *sink)
{
	struct json_sink *json = (struct json_sink *)sink;

	complaint_hook = NULL;
	put_lines(json, true);
	put_notices(json);
	if (json->text.session->status.state == STP_STATE_FINISHED && json->text.output.has_begun)
		put_totals(json);
	buffer_free(&json->start);
	buffer_free(&json->line);
	buffer_free(&json->fields);
	buffer_free(&json->notices);
	sink->say = NULL;
	return json->plain.close(sink);
}

struct record_sink *json_sink_init(struct json_sink *json, const struct output_options *options)
{
	*json = (struct json_sink){ .lock = PTHREAD_MUTEX_INITIALIZER };
	json->plain = *text_sink_init(&json->text, options);
	json->text.is_structured = true;
	json->text.sink = (struct record_sink){
		.open = open_json,
		.begin = json->plain.begin,
		.take = take_json,
		.flush = flush_json,
		.close = close_json,
		.say = say_json,
	};
	return &json->text.sink;
}
