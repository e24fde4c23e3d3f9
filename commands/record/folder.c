#include "commands/record/folder.h"

#include "commands/record/ctf.h"
#include "common/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_METADATA (64 << 20)

struct survey {
	struct arena arena;
	text_list ours; /* each folder after what is in it */
	const char *foreign;
};

static bool is_our_file(const char *path, const char *name)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (same_text(name, "metadata"))
		return read_file_within(path, MOST_METADATA, &text) &&
		       strstr(buffer_text(&text), CTF_SIGNATURE);
	return fnmatch("channel0_+([0-9])_+([0-9])", name, FNM_EXTMATCH) == 0 ||
	       fnmatch("trace_+([0-9]).pftrace", name, FNM_EXTMATCH) == 0;
}

static bool survey_folder(struct survey *survey, const char *path)
{
	DIR *folder = opendir(path);

	if (!folder)
		return errno == ENOENT;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;
		const char *inner = arena_printf(&survey->arena, "%s/%s", path, name);
		struct stat status;

		if (same_text(name, ".") || same_text(name, "..") || lstat(inner, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode)
			    ? fnmatch(SNAPSHOT_PREFIX "+([0-9])", name, FNM_EXTMATCH) == 0 &&
				      survey_folder(survey, inner)
			    : S_ISREG(status.st_mode) && is_our_file(inner, name))
			vec_push(&survey->arena, &survey->ours, inner);
		else
			survey->foreign = inner;
	}
	closedir(folder);
	return true;
}

static bool judge(struct survey *survey, const char *path, bool may_replace)
{
	if (!survey_folder(survey, path))
		return complain("cannot put a trace in %s: %m; -o takes a new or empty folder",
				path);
	if (survey->foreign)
		return complain("%s already exists, and %s is no part of a trace that stap-record "
				"wrote; give -o a new or empty folder",
				path, survey->foreign);
	return !survey->ours.count || may_replace ||
	       complain("%s already exists and holds a trace; give -o another folder, or add "
			"--force to replace it",
			path);
}

bool folder_check(const char *path, bool may_replace)
{
	struct survey survey = { 0 };
	bool is_free = judge(&survey, path, may_replace);

	arena_free(&survey.arena);
	return is_free;
}

bool folder_is_empty(const char *path)
{
	struct survey survey = { 0 };
	bool is_empty = survey_folder(&survey, path) && !survey.foreign && !survey.ours.count;

	arena_free(&survey.arena);
	return is_empty;
}

bool folder_clear(const char *path)
{
	struct survey survey = { 0 };
	bool cleared = judge(&survey, path, true);

	vec_each(old, &survey.ours)
		if (cleared && remove(old) != 0)
			cleared = complain("cannot remove %s, of the old trace: %m", old);
	arena_free(&survey.arena);
	return cleared;
}
