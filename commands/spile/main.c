/* spile: one name for all the programs.  An installation has them beside this one.  In the single
 * file they are linked in: see Makefile.inc. */
#include "common/files/examples.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "config.h"

#include <errno.h>
#include <nss.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef int program_main(int argc, char **argv);
program_main stap_main, staprun_main, stap_profile_main, stap_record_main, stap_merge_main,
	stap_agent_main;

#define LINKED(function) (ONE_FILE ? (function) : NULL)

static const struct subcommand {
	const char *name, *program;
	program_main *main;
	const char *flag;    /* goes before the user's words */
	const char *summary; /* NULL if it is not for people to run */
} subcommands[] = {
	{ "stap", "stap", LINKED(stap_main), NULL, "run a probe script" },
	{ "staprun", "staprun", LINKED(staprun_main), NULL, "run a script that is built already" },
	{ "profile", "stap-profile", LINKED(stap_profile_main), NULL,
	  "sample stacks, for a report or a flame graph" },
	{ "record", "stap-record", LINKED(stap_record_main), NULL, "record events into a trace" },
	{ "merge", "stap-merge", LINKED(stap_merge_main), NULL, "join the files of stap -b" },
	{ "doctor", "stap", LINKED(stap_main), "--doctor", "check what this machine can do" },
	{ "agent", "stap-agent", LINKED(stap_agent_main), NULL, NULL },
};

static const char examples[] =
	"\n'spile COMMAND --help' lists a command's options.\n"
	"\n"
	"Examples:\n"
	"  spile triage\n"
	"  spile opens -n nginx --failed\n"
	"  spile stap -e 'probe syscall.openat { println(execname(), \" \", filename) }'\n"
	"  spile stap --remote HOST -T 5 -e 'global n; probe syscall.* { n[name]++ }'\n"
	"  spile profile -T 10 --format svg -o flame.svg\n"
	"  spile record -T 5 -e 'syscall.*' -o trace\n";

static void print_tools(struct arena *arena)
{
	example_list all = examples_all(arena);

	fputs(all.count ? "\nTools:\n" : "", stdout);
	vec_each(tool, &all)
		if (tool.name && ends_with(tool.header.question, "?"))
			printf("  %-16s  %s\n", tool.name, tool.header.question);
	fputs(all.count ? "\nOther names for them:\n" : "", stdout);
	vec_each(tool, &all)
		vec_each(line, &tool.header.other_names)
			printf("  %-16.*s  %s%s\n", (int)strcspn(line, " "), line, tool.name,
			       line + strcspn(line, " "));
}

static void print_help(struct arena *arena)
{
	puts("Usage: spile COMMAND|TOOL [ARGUMENTS]");
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		if (subcommands[i].summary)
			printf("  %-8s  %s\n", subcommands[i].name, subcommands[i].summary);
	if (ONE_FILE)
		printf("  %-8s  %s\n", "licences", "print those of this file and its libraries");
	print_tools(arena);
	fputs(examples, stdout);
}

static void print_licences(struct arena *arena)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *path = data_path(arena, "NOTICES");

	if (!read_file(path, &text))
		die("cannot read %s: %m", path);
	fputs(buffer_text(&text), stdout);
}

static const struct subcommand *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		if (same_text(name, subcommands[i].name) || same_text(name, subcommands[i].program))
			return &subcommands[i];
	return NULL;
}

static int call(const struct subcommand *command, int argc, char **argv)
{
	/* Messages, and scripts that test execname(), get the name that an installation has. */
	program_invocation_name = program_invocation_short_name = argv[0];
	prctl(PR_SET_NAME, command->program);

	/* Any other source of users would be a shared library, made for another C library. */
	__nss_configure_lookup("passwd", "files");
	return command->main(argc, argv);
}

static int run(struct arena *arena, const struct subcommand *command, char **arguments)
{
	text_list words = { 0 };

	vec_push(arena, &words, arena_strdup(arena, command->program));
	if (command->flag)
		vec_push(arena, &words, arena_strdup(arena, command->flag));
	while (*arguments)
		vec_push(arena, &words, *arguments++);
	vec_push(arena, &words, NULL);
	if (ONE_FILE)
		return call(command, (int)words.count - 1, (char **)words.items);
	const char *path = own_program(arena, command->program).items[0];

	/* A link to this program may have taken the other's place. */
	if (same_file(path, own_file(arena)))
		errno = ENOENT;
	else
		execv(path, (char **)words.items);
	die("cannot run %s: %m; install the whole of spile (spile-runtime alone has no stap)",
	    path);
}

static bool is_tool(struct arena *arena, const char *name, const char **hint)
{
	text_list words;

	return *name != '-' && !strchr(name, '.') && example_named(arena, name, &words, hint);
}

int main(int argc, char **argv)
{
	static struct arena arena;
	const struct subcommand *linked = find(program_invocation_short_name);
	const char *word = argc > 1 ? argv[1] : "help", *hint = "";
	const struct subcommand tool = { "", "stap", LINKED(stap_main), "--tool", NULL };

	if (linked)
		return run(&arena, linked, argv + 1);
	if (find(word))
		return run(&arena, find(word), argv + 2);
	if (same_text(word, "help") && argc > 2 && find(argv[2]))
		return run(&arena, find(argv[2]), (char *[]){ "--help", NULL });
	if (same_text(word, "help") && argc > 2 && is_tool(&arena, argv[2], &hint))
		return run(&arena, &tool, (char *[]){ argv[2], "--help", NULL });
	if (is_tool(&arena, word, &hint))
		return run(&arena, &tool, argv + 1);
	if (same_text(word, "help") || same_text(word, "--help") || same_text(word, "-h"))
		print_help(&arena);
	else if (same_text(word, "--version") || same_text(word, "-V"))
		puts(PACKAGE_NAME " version " PACKAGE_VERSION);
	else if (ONE_FILE && (same_text(word, "licences") || same_text(word, "licenses")))
		print_licences(&arena);
	else if (*word == '-' || ends_with(word, ".stp"))
		die("a command must come before %s, as in 'spile stap %s'; 'spile' alone lists "
		    "them",
		    word, word);
	else
		die("there is no command '%s'%s", word,
		    *hint ? hint : "; 'spile' alone lists them");
	if (fflush(stdout) != 0)
		die("cannot write to standard output: %m");
	return 0;
}
