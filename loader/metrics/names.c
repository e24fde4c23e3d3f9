/* Metric and label names, from those of the script.  Dashboards depend on these rules. */
#include "common/base/table.h"
#include "loader/metrics/exposition.h"

#include <ctype.h>
#include <string.h>

/* Whether `word` is in a list that has a space on each side of every word. */
static bool is_among(const char *word, const char *list)
{
	AUTO_FREE char *spaced = xasprintf(" %s ", word);

	return strstr(list, spaced) != NULL;
}

/* Lower-case words, parted by single underscores. */
static char *snake_case(struct arena *arena, const char *name)
{
	AUTO_BUFFER struct buffer out = { 0 };
	unsigned char last = 0;

	for (const unsigned char *at = (const unsigned char *)name; *at; last = *at++) {
		if (!isalnum(*at))
			continue;
		if (out.length && (!isalnum(last) || (islower(last) && isupper(*at))))
			buffer_add_char(&out, '_');
		buffer_add_char(&out, (char)tolower(*at));
	}
	return arena_strdup(arena, buffer_text(&out));
}

static bool is_other_than_base_unit(const char *word)
{
	static const char base[] =
		" amperes bytes celsius grams joules kelvin meters metres seconds volts ";
	static const char other[] = " minutes hours days weeks kelvins fahrenheit rankine inches "
				    "yards miles bits calories pounds ounces ";
	static const char *const prefixes[] = { "pico", "nano", "micro", "milli", "centi",
						"deci", "deca", "hecto", "kilo",  "kibi",
						"mega", "mibi", "mebi",	 "giga",  "gibi",
						"tera", "tebi", "peta",	 "pebi" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!starts_with(word, prefixes[i]))
			continue;
		const char *unit = word + strlen(prefixes[i]);

		if (is_among(unit, base) || is_among(unit, other))
			return true;
	}
	return is_among(word, other);
}

/* What a word needs at its end, so that promtool does not take it for a type or a wrong unit. */
static const char *ending_for(const char *word)
{
	if (is_among(word, " ms us ns "))
		return "ec";
	if (is_among(word, " kb mb gb tb pb "))
		return "ytes";
	if (same_text(word, "sec"))
		return "s";
	if (is_among(word, " s b m h d counter gauge histogram summary untyped ") ||
	    is_other_than_base_unit(word))
		return "var";
	return "";
}

/* Without the "_total" of a counter. */
static const char *stem_for(struct arena *arena, const struct script_global *global)
{
	AUTO_BUFFER struct buffer name = { 0 };
	const char *word = "";

	buffer_add_text(&name, "stap");
	for (char *rest = snake_case(arena, global->name); rest;) {
		word = strsep(&rest, "_");
		if (rest || !global->only_rises || !same_text(word, "total"))
			buffer_printf(&name, "_%s%s", word, ending_for(word));
	}
	if (!global->only_rises && global->type != VALUE_STRING &&
	    is_among(word, " total count sum bucket "))
		buffer_add_text(&name, "_value");
	return arena_strdup(arena, name.data);
}

/* Takes all the names that a metric's samples will have, unless another has one of them. */
static bool take_names(struct arena *arena, struct table *taken, const struct metric *metric)
{
	static const char *const endings[] = { "", "_count", "_sum", "_bucket", "_min", "_max" };
	size_t count = metric->global->type == VALUE_STATISTIC ? ARRAY_SIZE(endings) : 1;
	const char *names[ARRAY_SIZE(endings)];

	for (size_t i = 0; i < count; i++) {
		names[i] = arena_printf(arena, "%s%s", metric->name, endings[i]);
		if (table_get(taken, names[i]))
			return false;
	}
	for (size_t i = 0; i < count; i++)
		table_put(arena, taken, names[i], taken);
	return true;
}

static void name_metric(struct arena *arena, struct table *taken, struct metric *metric)
{
	const struct script_global *global = metric->global;
	const char *stem = stem_for(arena, global);
	const char *ending = global->type == VALUE_STRING ? "_info"
			     : global->only_rises	  ? "_total"
							  : "";

	metric->name = arena_printf(arena, "%s%s", stem, ending);
	for (uint32_t copy = 2; !take_names(arena, taken, metric); copy++)
		metric->name = arena_printf(arena, "%s_%u%s", stem, copy, ending);
}

static void name_labels(struct arena *arena, struct metric *metric)
{
	text_list taken = { 0 };

	for (uint32_t i = 0; i < metric->global->key_count; i++) {
		const char *name = snake_case(arena, metric->global->key_names[i]);

		if (!isalpha((unsigned char)*name))
			name = arena_printf(arena, "key%u", i + 1);
		while (text_list_has(&taken, name) ||
		       is_among(name, " job instance le quantile value "))
			name = arena_printf(arena, "%s%u", name, i + 1);
		vec_push(arena, &taken, name);
		metric->labels[i] = name;
	}
}

struct metric *metrics_for(struct arena *arena, const global_list *globals)
{
	struct metric *metrics = arena_array(arena, struct metric, globals->count);
	struct table taken = { 0 };

	for (uint32_t i = 0; i < globals->count; i++) {
		const struct stp_shape *shape = &globals->items[i].shape;
		struct metric *metric = &metrics[i];

		metric->global = &globals->items[i];
		name_metric(arena, &taken, metric);
		name_labels(arena, metric);
		if (shape->kind == STP_SHAPE_LOG)
			metric->first_bucket = metric->last_bucket = STP_MOST_BUCKETS / 2;
		else if (shape->buckets)
			metric->last_bucket = shape->buckets - 2;
	}
	return metrics;
}
