#include "translator/library/folders.h"

#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/target/cpu.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A folder named for another processor, runtime or kernel release is not for us. */
static bool is_foreign(const struct unit *u, const char *folder)
{
	static const char *const others[] = { "x86_64",	 "i386",  "arm",    "arm64", "aarch64",
					      "powerpc", "ppc64", "s390",   "ia64",  "mips",
					      "riscv",	 "bpf",	  "dyninst" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (same_text(folder, others[i]))
			return !same_text(folder, kernel_cpu(u->kernel)->name);
	if (!isdigit((unsigned char)folder[0]) || !strchr(folder, '.'))
		return false;
	return !starts_with(u->kernel->release, folder) ||
	       isdigit((unsigned char)u->kernel->release[strlen(folder)]);
}

static void add_folder(struct unit *u, const char *folder, text_list *out)
{
	text_list paths = { 0 };

	list_files(u->arena, folder, "", &paths);
	vec_each(path, &paths) {
		bool wanted = ends_with(path, ".stp") || ends_with(path, ".stpm");

		for (char *rest = arena_strdup(u->arena, path + strlen(folder)); strchr(rest, '/');)
			wanted &= !is_foreign(u, strsep(&rest, "/"));
		if (wanted)
			vec_push(u->arena, out, path);
	}
}

text_list tapsets_standard(struct unit *u)
{
	const char *folder = data_path(u->arena, "tapsets");
	text_list paths = { 0 };

	add_folder(u, folder, &paths);
	if (!paths.count)
		diag(u->diag, DIAG_ERROR, (struct span){ 0 },
		     "the standard tapsets are missing from %s; install spile (spile-runtime alone "
		     "only runs modules that are built already)",
		     folder);
	return paths;
}

/* SystemTap's own library needs SystemTap's runtime.  Its Linux half gives it away. */
static bool has_foreign_library(struct unit *u, const char *folder)
{
	return file_exists(arena_printf(u->arena, "%s/linux/syscalls.stpm", folder));
}

/* The files of that library that probe processes, as those of applications do. */
static bool is_foreign_process_file(const char *path)
{
	return ends_with(path, "/tapset/python.stp") ||
	       ends_with(path, "/tapset/stap_staticmarkers.stp");
}

/* Beside that library, an application's file is known by probing a process. */
static void add_applications(struct unit *u, const char *folder, text_list *out)
{
	const char *linux_half = arena_printf(u->arena, "%s/linux/", folder);
	AUTO_BUFFER struct buffer text = { 0 };
	text_list paths = { 0 };

	if (!has_foreign_library(u, folder)) {
		add_folder(u, folder, out);
		return;
	}
	add_folder(u, folder, &paths);
	vec_each(path, &paths) {
		buffer_clear(&text);
		if (!starts_with(path, linux_half) && !is_foreign_process_file(path) &&
		    read_file_within(path, SYNTAX_MOST_FILE, &text) &&
		    (strstr(buffer_text(&text), "process(") ||
		     strstr(buffer_text(&text), ".mark(")))
			vec_push(u->arena, out, path);
	}
}

text_list tapsets_given(struct unit *u)
{
	const char *from_environment = getenv("SYSTEMTAP_TAPSET");
	text_list paths = { 0 };

	vec_each(folder, &u->settings->tapset_folders) {
		if (!is_folder(folder))
			diag(u->diag, DIAG_WARNING, (struct span){ 0 },
			     "-I %s: there is no such folder", folder);
		add_applications(u, folder, &paths);
	}
	if (from_environment && *from_environment)
		add_applications(u, from_environment, &paths);
	return paths;
}

text_list tapsets_of_applications(struct unit *u)
{
	const char *setting = getenv("XDG_DATA_DIRS");
	char *rest =
		arena_printf(u->arena, "%s:/usr/local/share:/usr/share", setting ? setting : "");
	text_list seen = { 0 };
	text_list paths = { 0 };

	while (rest) {
		const char *base = strsep(&rest, ":");
		AUTO_FREE char *folder =
			realpath(arena_printf(u->arena, "%s/systemtap/tapset", base), NULL);

		if (!*base || !folder || text_list_has(&seen, folder))
			continue;
		vec_push(u->arena, &seen, arena_strdup(u->arena, folder));
		add_applications(u, folder, &paths);
	}
	return paths;
}
