#include "commands/stap/bpftrace.h"

#include <ctype.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SPACE " \t\r\n"
#define MOST_BYTES 65536 /* of a script that is shown */

/* In our form, 1 and 2 stand for the words after the first colon and the second, and 0 for the
 * last. */
static const char *const points[][2] = {
	{ " BEGIN ", "begin" },
	{ " END ", "end" },
	{ " kprobe k kfunc fentry f ", "kernel.function(\"0\")" },
	{ " kretprobe kr kretfunc fexit fr ", "kernel.function(\"0\").return" },
	{ " tracepoint t ", "kernel.trace(\"1:2\")" },
	{ " rawtracepoint rt ", "kernel.trace(\"0\")" },
	{ " uprobe u ", "process(\"1\").function(\"0\")" },
	{ " uretprobe ur ", "process(\"1\").function(\"0\").return" },
	{ " usdt U ", "process(\"1\").mark(\"0\")" },
	{ " profile p ", "timer.profile.freq.1(2)" },
	{ " interval i ", "timer.1(2)" },
	{ " software s ", "perf.sw.1" },
	{ " hardware h ", "perf.hw.1" },
};

static const char *const words[][2] = {
	{ "comm", "execname()" },
	{ "pid", "pid()" },
	{ "tid", "tid()" },
	{ "uid", "uid()" },
	{ "gid", "gid()" },
	{ "cpu", "cpu()" },
	{ "nsecs", "ktime_get_ns()" },
	{ "retval", "returnval()" },
	{ "func", "ppfunc()" },
	{ "probe", "pn()" },
	{ "kstack", "backtrace()" },
	{ "ustack", "ubacktrace()" },
	{ "curtask", "task_current()" },
	{ "cgroup", "cgroup_id()" },
	{ "str", "user_string" },
	{ "ksym", "symname" },
	{ "usym", "usymname" },
	{ "clear", "delete" },
	{ "zero", "delete" },
};

struct rewriting {
	struct arena *arena;
	const char *at;
	struct buffer out;
	text_list maps, histograms;
	bool in_syscall_return;
};

static const char *form_of(struct arena *arena, const char *kind, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		if (strstr(points[i][0], arena_printf(arena, " %.*s ", (int)length, kind)))
			return points[i][1];
	return NULL;
}

static void add_point(struct rewriting *r, char *point)
{
	const char *kind = strsep(&point, ":"), *first = strsep(&point, ":") ?: "*",
		   *second = point ?: "*";
	const char *last = !point ? first : strrchr(point, ':') ? strrchr(point, ':') + 1 : point;
	const char *form = form_of(r->arena, kind, strlen(kind)) ?: "?";
	bool is_exit = starts_with(second, "sys_exit"), is_counter = starts_with(form, "perf.");

	if (ends_with(first, "syscalls") && starts_with(second, "sys_e")) {
		const char *call = strchr(second + strlen("sys_"), '_');

		buffer_printf(&r->out, "syscall%s%s%s", call ? "." : "_any", call ? call + 1 : "",
			      is_exit ? ".return" : "");
		r->in_syscall_return = is_exit;
		return;
	}
	for (char *dash = (char *)first; is_counter && (dash = strchr(dash, '-'));)
		*dash = '_';
	for (; *form; form++) {
		if (isdigit((unsigned char)*form))
			buffer_add_text(&r->out, *form == '1'	? first
						 : *form == '2' ? second
								: last);
		else
			buffer_add_char(&r->out, *form);
	}
	if (is_counter && isdigit((unsigned char)*second))
		buffer_printf(&r->out, ".sample(%s)", second);
}

/* Comments, and the lines for C's preprocessor. */
static void skip_blanks(struct rewriting *r)
{
	for (r->at += strspn(r->at, SPACE);
	     *r->at == '#' || starts_with(r->at, "//") || starts_with(r->at, "/*");
	     r->at += strspn(r->at, SPACE)) {
		const char *end = starts_with(r->at, "/*") ? strstr(r->at, "*/") : NULL;

		r->at = end ? end + 2 : r->at + strcspn(r->at, "\n");
	}
}

static void add_points(struct rewriting *r)
{
	r->in_syscall_return = false;
	for (bool has_more = true; has_more; r->at += has_more) {
		skip_blanks(r);
		size_t length = strcspn(r->at, SPACE ",{");

		add_point(r, arena_strndup(r->arena, r->at, length));
		r->at += length;
		skip_blanks(r);
		has_more = *r->at == ',';
		buffer_add_text(&r->out, has_more ? ", " : "");
	}
}

static const char *take_word(struct rewriting *r)
{
	size_t length = strspn(r->at, LETTERS);

	r->at += length;
	return arena_strndup(r->arena, r->at - length, length);
}

static bool take(struct rewriting *r, const char *text)
{
	bool is_there = starts_with(r->at, text);

	r->at += is_there ? strlen(text) : 0;
	return is_there;
}

static void add_word(struct rewriting *r)
{
	const char *word = take_word(r);

	if (same_text(word, "args") && (take(r, "->") || take(r, "."))) {
		word = take_word(r);
		buffer_printf(&r->out,
			      r->in_syscall_return && same_text(word, "ret") ? "%sval" : "$%s",
			      word);
		return;
	}
	if (starts_with(word, "arg") && isdigit((unsigned char)word[3]) && !word[4])
		word = arena_printf(r->arena, "long_arg(%d)", word[3] - '0' + 1);
	else if (same_text(word, "print") && starts_with(r->at, "(@"))
		word = "@table";
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (same_text(word, words[i][0]))
			word = words[i][1];
	buffer_add_text(&r->out, word);
}

/* What follows `@map = `.  Of lhist() only the first argument is kept. */
static void add_assignment(struct rewriting *r, const char *map)
{
	r->at += strspn(r->at, " ");
	if (take(r, "count()")) {
		while (ends_with(buffer_text(&r->out), " "))
			r->out.data[--r->out.length] = '\0';
		buffer_add_text(&r->out, "++");
	} else if (take(r, "sum(")) {
		buffer_add_text(&r->out, "+= (");
	} else if (take(r, "hist(") || take(r, "lhist(")) {
		buffer_add_text(&r->out, "<<< (");
		vec_push(r->arena, &r->histograms, map);
	} else {
		buffer_add_text(&r->out, take(r, "avg(") || take(r, "min(") || take(r, "max(") ||
							 take(r, "stats(")
						 ? "<<< ("
						 : "= ");
	}
}

static void add_string(struct rewriting *r)
{
	const char *start = r->at++;

	while (*r->at && *r->at++ != '"')
		r->at += r->at[-1] == '\\' && *r->at;
	buffer_add(&r->out, start, r->at - start);
}

/* Up to `end`, outside any brackets. */
static void add_code(struct rewriting *r, char end)
{
	const char *map = NULL;
	int depth = 0, spread_depth = -1;

	while (*r->at && (depth || *r->at != end)) {
		depth += !!strchr("([{", *r->at) - !!strchr(")]}", *r->at);
		if (*r->at == '"') {
			add_string(r);
		} else if (take(r, "@")) {
			const char *name = take_word(r);

			name = *name ? name : "map";
			map = map ?: name;
			vec_push(r->arena, &r->maps, name);
			buffer_add_text(&r->out, name);
		} else if (*r->at == '$' && !isdigit((unsigned char)r->at[1])) {
			r->at++;
			buffer_add_text(&r->out, take_word(r));
		} else if (strchr(LETTERS, *r->at)) {
			add_word(r);
		} else if (map && starts_with(r->at, "=") && r->at[1] != '=' &&
			   !strchr("=!<>+-", r->at[-1])) {
			r->at++;
			add_assignment(r, map);
			depth += r->at[-1] == '(';
			spread_depth = r->at[-1] == '(' ? depth : -1;
		} else if (*r->at == ',' && depth == spread_depth) {
			r->at += strcspn(r->at, ")");
		} else {
			spread_depth = depth < spread_depth ? -1 : spread_depth;
			map = strchr(";{}", *r->at) ? NULL : map;
			buffer_add_char(&r->out, *r->at++);
		}
	}
	r->at += *r->at != '\0';
}

static void add_probe(struct rewriting *r)
{
	buffer_add_text(&r->out, "probe ");
	add_points(r);
	buffer_add_text(&r->out, " {");
	if (take(r, "/")) {
		buffer_add_text(&r->out, " if (!(");
		add_code(r, '/');
		buffer_add_text(&r->out, ")) next;");
		skip_blanks(r);
	}
	r->at += *r->at != '\0';
	add_code(r, '}');
	buffer_add_text(&r->out, "}\n");
	skip_blanks(r);
}

static const char *our_script(struct rewriting *r)
{
	while (*r->at)
		add_probe(r);
	text_list_sort_unique(&r->maps);
	text_list_sort_unique(&r->histograms);
	vec_each(map, &r->histograms)
		buffer_printf(&r->out, "probe end { @table(@hist_log(%s)) }\n", map);
	r->out.length -= r->out.length > 0;
	return arena_printf(r->arena, "%s%s%s%.*s", r->maps.count ? "global " : "",
			    text_list_join(r->arena, &r->maps, ", "), r->maps.count ? "\n" : "",
			    (int)r->out.length, buffer_text(&r->out));
}

bool refuse_bpftrace(const struct options *o)
{
	const struct job *job = &o->job;
	struct rewriting r = { .arena = job->arena, .at = o->point ?: job->script_text ?: "" };

	skip_blanks(&r);
	size_t length = strspn(r.at, LETTERS);
	char next = r.at[length + strspn(r.at + length, SPACE)];
	bool is_theirs = form_of(r.arena, r.at, length) &&
			 (r.at[length] == ':' ||
			  (length > 1 && isupper((unsigned char)*r.at) && next == '{'));

	if (!is_theirs && !ends_with(job->script_name ?: "", ".bt"))
		return true;
	if (!is_theirs || strlen(r.at) > MOST_BYTES) {
		complain("%s is for bpftrace; docs/one-liners.md shows how each form is written "
			 "for stap",
			 job->script_name);
	} else if (o->point) {
		add_points(&r);
		complain("that is how bpftrace names a probe; here it is: stap -%c '%s'",
			 job->query == QUERY_VARIABLES ? 'L' : 'l', buffer_text(&r.out));
	} else {
		complain("that is bpftrace's language; in ours it is close to:\n%s",
			 our_script(&r));
	}
	buffer_free(&r.out);
	return false;
}
