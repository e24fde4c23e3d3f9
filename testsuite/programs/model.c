/* model SEED STEPS PERIOD [change]: does what language/model.stp does, on plain lists, with a
 * report after each PERIOD steps.  Compares the reports with standard input. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEYS 24
#define MOST_STEPS 100000
#define RECENT 8

struct row {
	bool exists;
	long value;
};

struct list {
	long count, values[MOST_STEPS];
};

static uint64_t state;
static struct row counts[KEYS], pairs[4][6], names[KEYS];
static struct list all, samples[5];
static long recent_keys[RECENT], recent_values[RECENT], recent_count; /* oldest first */

static long draw(long limit)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (long)(state >> 33) % limit;
}

static void add(struct row *row, long value)
{
	*row = (struct row){ true, row->value + value };
}

static void push(struct list *list, long value)
{
	list->values[list->count++] = value;
}

static void feed(void)
{
	long key = draw(KEYS), value = draw(2000000) - 500000;

	value >>= draw(20);
	add(&counts[key], 1);
	add(&pairs[key % 4][key % 6], value);
	push(&all, value);
	push(&samples[key % 5], value);
}

/* Returns recent_count if it is absent. */
static long find_recent(long key)
{
	long at = 0;

	while (at < recent_count && recent_keys[at] != key)
		at++;
	return at;
}

static void drop_recent(long at)
{
	if (at == recent_count)
		return;
	for (recent_count--; at < recent_count; at++) {
		recent_keys[at] = recent_keys[at + 1];
		recent_values[at] = recent_values[at + 1];
	}
}

static void add_recent(long key, long value)
{
	if (find_recent(key) == RECENT)
		drop_recent(0);
	if (find_recent(key) == recent_count) {
		recent_keys[recent_count] = key;
		recent_values[recent_count++] = 0;
	}
	recent_values[find_recent(key)] += value;
}

static void change(void)
{
	long key = draw(KEYS), kind = draw(40);

	if (kind < 10)
		add_recent(key, kind);
	else if (kind < 14)
		drop_recent(find_recent(key));
	else if (kind < 20)
		names[key] = (struct row){ true, draw(1000) };
	else if (kind < 24)
		names[key].exists = false;
	else if (kind < 30)
		counts[key] = (struct row){ true, counts[23 - key].value +
							  (find_recent(key) < recent_count) };
	else if (kind < 34)
		counts[key] = (struct row){ 0 };
	else if (kind == 34)
		memset(pairs[key % 4], 0, sizeof(pairs[0]));
	else if (kind == 35)
		for (int i = 0; i < 4; i++)
			pairs[i][key % 6] = (struct row){ 0 };
	else if (kind == 36 && key < 5)
		samples[key].count = 0;
	else if (kind == 37 && key == 0)
		memset(counts, 0, sizeof(counts));
}

static const char *next_line(void)
{
	static char line[256];

	if (!fgets(line, sizeof(line), stdin))
		return "(the end)";
	line[strcspn(line, "\n")] = '\0';
	return line;
}

static __attribute__((format(printf, 1, 2))) void expect(const char *format, ...)
{
	const char *line = next_line();
	char wanted[256];
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);
	if (strcmp(line, wanted) != 0) {
		printf("after %ld steps, got '%s' for '%s'\n", all.count, line, wanted);
		exit(1);
	}
}

static void expect_within_2_percent(long wanted)
{
	const char *line = next_line();

	if (strncmp(line, "near ", 5) != 0 ||
	    50 * labs(strtol(line + 5, NULL, 10) - wanted) > labs(wanted)) {
		printf("after %ld steps, got '%s' for about %ld\n", all.count, line, wanted);
		exit(1);
	}
}

static int by_number(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static int by_text(const void *a, const void *b)
{
	char left[24], right[24];

	snprintf(left, sizeof(left), "%ld", *(const long *)a);
	snprintf(right, sizeof(right), "%ld", *(const long *)b);
	return strcmp(left, right);
}

static int sort_rows(const struct row *rows, long *values, int (*order)(const void *, const void *))
{
	int count = 0;

	for (int key = 0; key < KEYS; key++)
		if (rows[key].exists)
			values[count++] = rows[key].value;
	qsort(values, count, sizeof(long), order);
	return count;
}

static void report_arrays(void)
{
	long values[KEYS];
	int count;

	for (int key = 0; key < KEYS; key++)
		if (counts[key].exists)
			expect("counts %d %ld", key, counts[key].value);
	count = sort_rows(counts, values, by_number);
	for (int i = 1; i <= 5 && i <= count; i++)
		expect("top %ld", values[count - i]);
	for (int i = 0; i < 4; i++)
		for (int j = 5; j >= 0; j--)
			if (pairs[i][j].exists)
				expect("pairs %d %d %ld", i, j, pairs[i][j].value);
	count = sort_rows(names, values, by_text);
	for (int i = 0; i < count; i++)
		expect("names %ld", values[i]);
	for (int i = 0; i < recent_count; i++)
		expect("recent %ld %ld", recent_keys[i], recent_values[i]);
}

static void report_samples(void)
{
	long peaks[5];
	int count = 0;

	for (int key = 0; key < 5; key++) {
		struct list *list = &samples[key];
		long sum = 0;

		if (!list->count)
			continue;
		qsort(list->values, list->count, sizeof(long), by_number);
		for (long i = 0; i < list->count; i++)
			sum += list->values[i];
		peaks[count++] = list->values[list->count - 1];
		expect("samples %d %ld %ld %ld %ld %ld", key, list->count, sum, list->values[0],
		       peaks[count - 1], sum / list->count);
	}
	qsort(peaks, count, sizeof(long), by_number);
	for (int i = 0; i < 3 && i < count; i++)
		expect("peak %ld", peaks[i]);
}

static void report_distribution(void)
{
	static const long thousandths[] = { 50, 500, 900, 999 };
	long log[128] = { 0 }, linear[17] = { 0 }, sum = 0, squares = 0, n = all.count;

	for (long i = 0; i < n; i++) {
		long value = all.values[i], small = value % 1000, bits = 0;
		long step = small < -500 ? 0 : 1 + (small + 500) / 70;

		while (labs(value) >> bits)
			bits++;
		log[value < 0 ? 64 - bits : 64 + bits]++;
		linear[step < 16 ? step : 16]++;
		sum += small;
		squares += small * small;
	}
	for (int i = 0; i < 128; i++)
		if (log[i])
			expect("log %d %ld", i, log[i]);
	for (int i = 0; i < 17; i++)
		expect("linear %d %ld", i, linear[i]);
	expect_within_2_percent(n > 1 ? (squares - sum * sum / n) / (n - 1) : 0);
	qsort(all.values, n, sizeof(long), by_number);
	for (int i = 0; i < 4; i++)
		expect_within_2_percent(all.values[(n * thousandths[i] + 999) / 1000 - 1]);
}

int main(int argc, char **argv)
{
	long steps = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
	long period = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

	if (steps < 1 || steps > MOST_STEPS || period < 1)
		return 2;
	state = strtoull(argv[1], NULL, 10);
	for (long step = 1; step <= steps; step++) {
		feed();
		if (argc > 4)
			change();
		if (step % period)
			continue;
		report_arrays();
		report_samples();
		report_distribution();
	}
	expect("(the end)");
	printf("%ld reports agree\n", steps / period);
	return 0;
}
