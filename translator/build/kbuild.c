/* Runs the kernel's own build system, on a copy of the runtime in a folder whose path it can take.
 */
#include "common/files/files.h"
#include "translator/build/builder.h"
#include "translator/build/scratch.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct progress {
	const struct kbuild *kbuild;
	const char *release;
};

const char *kbuild_path(struct builder *b, const struct kbuild *k, const char *name)
{
	return arena_printf(b->arena, "%s/%s", k->folder, name);
}

void kbuild_put(struct builder *b, const struct kbuild *k, const char *name, const void *data,
		size_t length)
{
	const char *path = kbuild_path(b, k, name);

	if (!make_folders(dirname(arena_strdup(b->arena, path)), 0700) ||
	    !replace_file(path, data, length, 0644))
		die("cannot write %s: %m; make room, or set TMPDIR to another folder", path);
}

void kbuild_open(struct builder *b, struct kbuild *k, const char *name)
{
	const char *missing = build_missing_tools(b->arena, b->kernel);

	if (missing)
		die("cannot build for kernel %s: %s", b->kernel->release, missing);
	*k = (struct kbuild){ .folder = scratch_path(b->arena, name) };
	remove_tree(k->folder); /* of an earlier try */
	sources_read(&b->sources);
	vec_each(file, &b->sources.files)
		kbuild_put(b, k, file->name, file->text, file->length);
}

void kbuild_close(struct kbuild *k)
{
	buffer_free(&k->settings);
	buffer_free(&k->output);
}

static void show_progress(void *data)
{
	const struct progress *progress = data;
	unsigned steps = progress->kbuild->progress_steps;
	unsigned done = 0;

	for (const char *at = buffer_text(&progress->kbuild->output);
	     (at = strstr(at, "  CC [M] ")); at++)
		done++;
	fprintf(stderr, "\rBuilding the runtime for %s: %u%%", progress->release,
		100 * (done < steps ? done : steps) / (steps + 1));
}

bool kbuild_run(struct builder *b, struct kbuild *k)
{
	struct arena *arena = b->arena;
	struct progress progress = { k, b->kernel->release };
	bool animate = k->progress_steps && isatty(STDERR_FILENO);
	const char *path = getenv("PATH");
	struct command make = { 0 };

	kbuild_put(b, k, "settings.mk", k->settings.data, k->settings.length);
	/* kbuild heeds dozens of variables, none of which is in the cache's keys. */
	command_add(arena, &make, "env", "-i", "LC_ALL=C",
		    arena_printf(arena, "PATH=%s", path ? path : "/usr/bin:/bin"),
		    arena_printf(arena, "TMPDIR=%s", k->folder), NULL);
	command_add(arena, &make, "make", "-k", "-O", "--no-print-directory",
		    arena_printf(arena, "-j%u", usable_cpus()), "-C", b->kernel->build_folder,
		    arena_printf(arena, "M=%s", k->folder), "CONFIG_DEBUG_INFO_BTF_MODULES=",
		    "CONFIG_DEBUG_INFO=", "CONFIG_MODULE_SIG_ALL=", "modules", NULL);
	/* No BTF is made, so kbuild need not warn that pahole is missing or differs. */
	command_add(arena, &make, "PAHOLE_VERSION=0", "CONFIG_PAHOLE_VERSION=0", NULL);
	vec_each(setting, &b->tools.make_settings)
		vec_push(arena, &make.words, setting);
	vec_each(argument, &k->arguments)
		vec_push(arena, &make.words, argument);
	if (b->options->verbosity >= 2)
		fprintf(stderr, "Running %s\n", text_list_join(arena, &make.words, " "));
	if (animate)
		show_progress(&progress);

	int status = scratch_run(&make, &k->output, animate ? show_progress : NULL, &progress);

	if (animate)
		fputs("\r\033[K", stderr);
	if (b->options->verbosity >= 2)
		fputs(buffer_text(&k->output), stderr);
	return status == 0;
}
