/* staprun: runs a module that stap has built, and prints its output. */
#include "config.h"
#include "loader/text.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"Usage: staprun [OPTION]... MODULE.ko [NAME=VALUE]...\n"
	"Runs a module built by stap -p4, with its globals set as given.\n"
	"\n"
	"  -c CMD       run CMD once the probes are armed, and end when it does\n"
	"  -x PID       make PID the script's target()\n"
	"  -T SECS      end after SECS seconds\n"
	"  -o FILE      write the script's output to FILE\n"
	"  -S MB[,N]    split FILE into files of MB megabytes, keeping the last N\n"
	"  -b MB        give each CPU a buffer of MB megabytes\n"
	"  -R           load the module under a unique name\n"
	"  -w           show no warnings\n"
	"  -W           fail if there was a warning\n"
	"  -v           account for hits and records at the end\n"
	"  -V, -h       show the version, or this help\n"
	"\n"
	"Example: stap -p4 -m reads reads.stp && staprun reads.ko -c 'cat /etc/passwd'\n";

static int64_t number_for(char flag, const char *text, const char *what, int64_t most)
{
	int64_t number;

	if (!parse_integer(text, &number) || number < 1 || number > most)
		die("-%c takes %s from 1 to %lld, not '%s'", flag, what, (long long)most, text);
	return number;
}

/* Megabytes, or kilobytes with a K after the number. */
static uint64_t size_for(char flag, char *text, int64_t most)
{
	if (!ends_with(text, "K") && !ends_with(text, "k"))
		return number_for(flag, text, "a number of megabytes", most >> 20) << 20;
	text[strlen(text) - 1] = '\0';
	return number_for(flag, text, "a number of kilobytes", most >> 10) << 10;
}

static double seconds_for(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds > 0))
		die("-T takes a number of seconds above 0, not '%s'", text);
	return seconds;
}

static void take_option(int flag, struct session_options *run, struct output_options *output)
{
	AUTO_FREE char *copy = xstrdup(optarg ?: "");
	char *value = copy;

	switch (flag) {
	case 'c':
		run->command = optarg;
		break;
	case 'x':
		run->target = (pid_t)number_for('x', value, "a process id", INT_MAX);
		break;
	case 'T':
		run->seconds = seconds_for(value);
		break;
	case 'o':
		output->path = optarg;
		break;
	case 'S':
		output->file_size = size_for('S', strsep(&value, ","), INT64_C(1) << 50);
		output->file_count =
			value ? number_for('S', value, "a number of files", 100000) : 0;
		break;
	case 'b':
		run->buffer_size = size_for('b', value, STP_MOST_BUFFER);
		if (run->buffer_size < STP_LEAST_BUFFER)
			die("-b takes at least %uK", STP_LEAST_BUFFER >> 10);
		break;
	case 'R':
		run->unique_name = true;
		break;
	case 'w':
		run->quiet = true;
		break;
	case 'W':
		run->warnings_fail = true;
		break;
	case 'v':
		run->verbosity++;
		break;
	case 'V':
		puts("staprun, of " PACKAGE_NAME " version " PACKAGE_VERSION);
		exit(0);
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case 'L':
	case 'A':
		die("-%c is not supported: a module cannot be detached from its loader", flag);
	case ':':
		die("-%c needs a value; see staprun -h", optopt);
	}
}

static void take_word(struct arena *arena, struct session_options *run, const char *word)
{
	if (!run->module_path)
		run->module_path = word;
	else if (strchr(word, '=') && *word != '=')
		vec_push(arena, &run->settings, word);
	else
		die("'%s' should be NAME=VALUE, to set a global of the script", word);
}

int main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	struct session_options run = { 0 };
	struct output_options output = { 0 };
	struct arena arena = { 0 };
	struct text_sink text;

	for (int flag; (flag = getopt_long(argc, argv, "-:c:x:T:o:S:b:RwWvVhLA", long_options,
					   NULL)) != -1;) {
		if (flag == 1)
			take_word(&arena, &run, optarg);
		else if (flag == '?' && optopt)
			die("there is no option -%c; see staprun -h", optopt);
		else if (flag == '?')
			die("there is no option %s; see staprun -h", argv[optind - 1]);
		else
			take_option(flag, &run, &output);
	}
	while (optind < argc)
		take_word(&arena, &run, argv[optind++]);
	if (!run.module_path)
		die("no module was named; see staprun -h");
	if (run.command && run.target)
		die("-c and -x each name the target, so give only one");
	if (output.file_size && !output.path)
		die("-S splits the output into files, so it needs -o FILE");
	int status = session_run(&run, text_sink_init(&text, &output));

	arena_free(&arena);
	return status;
}
