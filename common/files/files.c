#include "common/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool read_within(int fd, size_t most, struct buffer *out)
{
	struct stat status;
	size_t known = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
	size_t start = out->length;

	for (size_t step = known ? known + 1 : 4096; known <= most && out->length - start <= most;
	     step = 1) {
		char *end = buffer_reserve(out, step);
		ssize_t got = read(fd, end, out->room - out->length - 1);

		end[got > 0 ? got : 0] = '\0';
		if (got > 0)
			out->length += got;
		else if (got == 0 || errno != EINTR)
			return got == 0;
	}
	errno = EFBIG;
	return false;
}

bool read_file_within(const char *path, size_t most, struct buffer *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read_within(fd, most, out);
}

bool read_to_end(int fd, struct buffer *out)
{
	return read_within(fd, SIZE_MAX, out);
}

bool read_file(const char *path, struct buffer *out)
{
	return read_file_within(path, SIZE_MAX, out);
}

bool write_fully(int fd, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t wrote = write(fd, (const char *)data + done, length - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool replace_file(const char *path, const void *data, size_t length, mode_t mode)
{
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return false;
	if (write_fully(fd, data, length) && fchmod(fd, mode) == 0 && rename(draft, path) == 0)
		return true;
	int cause = errno;

	unlink(draft);
	errno = cause;
	return false;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool file_has(const char *path, const char *text)
{
	AUTO_BUFFER struct buffer contents = { 0 };

	return read_file(path, &contents) && strstr(buffer_text(&contents), text);
}

bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool make_folders(const char *path, mode_t mode)
{
	AUTO_FREE char *copy = xasprintf("%s/", path);

	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, mode) != 0 && !is_folder(copy))
			return false;
		*slash = '/';
	}
	return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

bool remove_tree(const char *path)
{
	return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

void list_files(struct arena *arena, const char *folder, const char *suffix, text_list *out)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, by_name);

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		struct stat status;

		if (entry->d_name[0] == '.')
			continue;
		const char *path = arena_printf(arena, "%s/%s", folder, entry->d_name);

		if (entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN &&
						!lstat(path, &status) && S_ISDIR(status.st_mode)))
			list_files(arena, path, suffix, out);
		else if (ends_with(path, suffix))
			vec_push(arena, out, path);
	}
}

const char *find_program(struct arena *arena, const char *name)
{
	const char *folders = getenv("PATH");

	if (strchr(name, '/'))
		return access(name, X_OK) == 0 ? name : NULL;
	for (const char *at = folders ? folders : "/usr/local/bin:/usr/bin:/bin";; at++) {
		int length = (int)strcspn(at, ":");
		const char *path =
			arena_printf(arena, "%.*s%s/%s", length, at, length ? "" : ".", name);

		if (access(path, X_OK) == 0 && !is_folder(path))
			return path;
		at += length;
		if (!*at)
			return NULL;
	}
}
