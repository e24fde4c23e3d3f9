#include "loader/metrics/exposition.h"

#include "common/text/quote.h"
#include "stp_stat.h"

#include <sys/param.h>

struct row {
	union stp_value keys[MOST_KEYS];
	union stp_value value;
	s64 figures[STP_STAT_WORDS], buckets[STP_MOST_BUCKETS];
};

static bool next_row(struct unpacker *from, const struct metric *metric, uint32_t number,
		     struct row *row)
{
	const struct script_global *global = metric->global;
	struct unpacker rest = *from;
	uint32_t owner;

	unpack_bytes(&rest, &owner, sizeof(owner));
	if (rest.failed || owner != number)
		return false;
	unpack_keys(&rest, global, row->keys);
	if (global->type == VALUE_STRING) {
		row->value.text = unpack_string(&rest);
	} else if (global->type == VALUE_LONG) {
		row->value.number = unpack_long(&rest);
	} else {
		unpack_bytes(&rest, row->figures, sizeof(row->figures));
		unpack_bytes(&rest, row->buckets, global->shape.buckets * sizeof(s64));
	}
	*from = rest;
	return !rest.failed;
}

/* A label's value is given as `text`, if its name is not NULL. */
static void put_sample(struct buffer *out, const struct metric *metric, const char *ending,
		       const struct row *row, const char *label, const char *text, s64 value)
{
	const struct script_global *global = metric->global;

	buffer_add_text(out, metric->name);
	buffer_add_text(out, ending);
	for (uint32_t i = 0; i < global->key_count; i++) {
		buffer_printf(out, "%c%s=", i ? ',' : '{', metric->labels[i]);
		if (global->key_is_string[i])
			quote_label(out, row->keys[i].text);
		else
			buffer_printf(out, "\"%lld\"", row->keys[i].number);
	}
	if (label) {
		buffer_printf(out, "%c%s=", global->key_count ? ',' : '{', label);
		quote_label(out, text);
	}
	buffer_printf(out, "%s %lld\n", label || global->key_count ? "}" : "", value);
}

static void put_buckets(struct buffer *out, const struct metric *metric, const struct row *row)
{
	u64 below = 0;

	for (uint32_t i = 0; i <= metric->last_bucket; i++) {
		below += row->buckets[i];
		if (i < metric->first_bucket)
			continue;
		AUTO_FREE char *top = xasprintf("%lld", bucket_top(&metric->global->shape, i));

		put_sample(out, metric, "_bucket", row, "le", top, (s64)below);
	}
	put_sample(out, metric, "_bucket", row, "le", "+Inf", row->figures[STP_STAT_COUNT]);
}

static void put_row(struct buffer *out, const struct metric *metric, const struct row *row)
{
	const struct script_global *global = metric->global;

	if (global->type == VALUE_STRING) {
		put_sample(out, metric, "", row, "value", row->value.text, 1);
	} else if (global->type == VALUE_LONG) {
		put_sample(out, metric, "", row, NULL, NULL, row->value.number);
	} else {
		if (global->shape.buckets)
			put_buckets(out, metric, row);
		put_sample(out, metric, "_sum", row, NULL, NULL, row->figures[STP_STAT_SUM]);
		put_sample(out, metric, "_count", row, NULL, NULL, row->figures[STP_STAT_COUNT]);
	}
}

/* All rows show the same buckets, so that they can be summed. */
static void widen(struct metric *metric, uint32_t number, struct unpacker from)
{
	uint32_t count = metric->global->shape.buckets;

	for (struct row row; count && next_row(&from, metric, number, &row);) {
		for (uint32_t i = 0; i < count; i++) {
			if (!row.buckets[i])
				continue;
			metric->first_bucket = MIN(metric->first_bucket, i);
			metric->last_bucket = MAX(metric->last_bucket, MIN(i, count - 2));
		}
	}
}

void expose_family(struct buffer *out, const char *name, const char *type, const char *help)
{
	buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_extreme(struct buffer *out, const struct metric *metric, uint32_t number,
			struct unpacker from, enum stp_stat_word which)
{
	const char *ending = which == STP_STAT_MIN ? "_min" : "_max";
	AUTO_FREE char *name = xasprintf("%s%s", metric->name, ending);
	AUTO_FREE char *help = xasprintf("The script's @%s(%s).", ending + 1, metric->global->name);

	expose_family(out, name, "gauge", help);
	for (struct row row = { 0 }; next_row(&from, metric, number, &row);)
		if (row.figures[STP_STAT_COUNT])
			put_sample(out, metric, ending, &row, NULL, NULL, row.figures[which]);
}

void expose_metric(struct buffer *out, struct metric *metric, uint32_t number,
		   struct unpacker *snapshot)
{
	const struct script_global *global = metric->global;
	const struct unpacker start = *snapshot;
	AUTO_FREE char *help = xasprintf("The script's global %s.", global->name);
	const char *type = global->only_rises ? "counter" : "gauge";

	if (global->type == VALUE_STATISTIC)
		type = global->shape.buckets ? "histogram" : "summary";
	expose_family(out, metric->name, type, help);
	widen(metric, number, start);
	for (struct row row = { 0 }; next_row(snapshot, metric, number, &row);)
		put_row(out, metric, &row);
	if (global->type != VALUE_STATISTIC)
		return;
	put_extreme(out, metric, number, start, STP_STAT_MIN);
	put_extreme(out, metric, number, start, STP_STAT_MAX);
}
