#include "loader/output/rotation.h"

#include "common/files/outputs.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* A longer number is more likely a date, on a file that is not ours. */
#define MOST_DIGITS 7

char *dated_path(const char *pattern)
{
	time_t now = time(NULL);
	char path[PATH_MAX];
	struct tm local;
	bool dated = strchr(pattern, '%') && localtime_r(&now, &local) &&
		     strftime(path, sizeof(path), pattern, &local);

	return xstrdup(dated ? path : pattern);
}

bool claim_dated_output(const char *pattern, bool is_rotated)
{
	AUTO_FREE char *path = is_rotated ? xstrdup(pattern) : dated_path(pattern);
	int claim;

	return claim_output(path, &claim);
}

/* -1 unless the name is one of the series, of any date. */
static int64_t number_in(const char *name, const char *pattern)
{
	const char *dot = strrchr(name, '.');
	size_t digits = dot ? strspn(dot + 1, "0123456789") : 0;

	if (!digits || digits > MOST_DIGITS || dot[1 + digits] || (dot[1] == '0' && digits > 1))
		return -1;
	AUTO_FREE char *stem = xasprintf("%.*s", (int)(dot - name), name);
	bool matches = strchr(pattern, '%')
			       ? same_text(strptime(stem, pattern, &(struct tm){ 0 }), "")
			       : same_text(stem, pattern);

	return matches ? strtoll(dot + 1, NULL, 10) : -1;
}

static void put(struct rotation *rotation, uint64_t number, char *path)
{
	free(rotation->kept[number % rotation->count]);
	rotation->kept[number % rotation->count] = path;
}

void rotation_open(struct rotation *rotation, const char *pattern, uint32_t count)
{
	const char *name = basename(pattern);
	AUTO_FREE char *folder_pattern = xasprintf("%.*s.", (int)(name - pattern), pattern);
	AUTO_FREE char *folder = dated_path(folder_pattern);
	DIR *stream = opendir(folder);

	*rotation = (struct rotation){ .count = count, .kept = xcalloc(count, sizeof(char *)) };
	if (!stream)
		return;
	for (const struct dirent *entry; (entry = readdir(stream));)
		rotation->first = MAX((int64_t)rotation->first, number_in(entry->d_name, name) + 1);
	rewinddir(stream);
	for (const struct dirent *entry; count && (entry = readdir(stream));) {
		int64_t number = number_in(entry->d_name, name);

		if (number >= 0 && (uint64_t)number + count >= rotation->first)
			put(rotation, number, xasprintf("%s/%s", folder, entry->d_name));
	}
	closedir(stream);
}

void rotation_keep(struct rotation *rotation, uint64_t number, const char *path)
{
	if (!rotation->count)
		return;
	if (rotation->kept[number % rotation->count])
		unlink(rotation->kept[number % rotation->count]);
	put(rotation, number, path ? xstrdup(path) : NULL);
}

void rotation_close(struct rotation *rotation)
{
	for (uint32_t i = 0; i < rotation->count; i++)
		free(rotation->kept[i]);
	free(rotation->kept);
	*rotation = (struct rotation){ 0 };
}
