#include "common/files/outputs.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHERS_BITS (S_IRWXG | S_IRWXO)

static int64_t id_before_sudo(const char *variable, int64_t own)
{
	const char *text = geteuid() == 0 ? getenv(variable) : NULL;
	int64_t id;

	return text && parse_integer(text, &id) && id >= 0 && id < UINT32_MAX ? id : own;
}

uid_t invoking_user(void)
{
	return id_before_sudo("SUDO_UID", geteuid());
}

static gid_t invoking_group(void)
{
	return id_before_sudo("SUDO_GID", getegid());
}

bool is_own_stream(const char *path)
{
	return same_text(path, "/dev/null") || same_text(path, "/dev/stdout") ||
	       same_text(path, "/dev/stderr");
}

static bool is_descriptor(const char *path)
{
	return is_own_stream(path) || starts_with(path, "/dev/fd/") ||
	       starts_with(path, "/proc/self/fd/");
}

/* Where root may not give a file away, as on NFS, it stays root's, and is no less private. */
static void hand_over(int fd)
{
	if (invoking_user() != geteuid() &&
	    fchownat(fd, "", invoking_user(), invoking_group(), AT_EMPTY_PATH) != 0)
		errno = 0;
}

static bool is_private(const struct stat *status)
{
	return !(status->st_mode & OTHERS_BITS) && status->st_nlink == 1 &&
	       (status->st_uid == geteuid() || status->st_uid == invoking_user());
}

/* Where the last name leads, even if nothing is there yet.  The folders are left as they are, since
 * in a guest a shared one has no path of its own. */
static char *without_link(const char *path)
{
	char *reached = xstrdup(path);

	for (int links = 0; links < MAXSYMLINKS; links++) {
		char target[PATH_MAX] = "";

		if (readlink(reached, target, sizeof(target) - 1) <= 0)
			break;
		AUTO_FREE char *link = reached;

		reached = *target == '/' ? xstrdup(target)
					 : xasprintf("%s/%s", dirname(link), target);
	}
	return reached;
}

/* A hidden name, which --remote does not copy. */
static char *draft_beside(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	return xasprintf("%s/.spile-XXXXXX", dirname(copy));
}

/* -1 if the old file cannot give way, as when it is mounted there. */
static int take_place_of(const char *path, const struct stat *old)
{
	AUTO_FREE char *real = without_link(path);
	AUTO_FREE char *draft = draft_beside(real);
	struct stat status;

	if (lstat(real, &status) != 0 || status.st_dev != old->st_dev ||
	    status.st_ino != old->st_ino)
		return -1;
	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0 || rename(draft, real) == 0)
		return fd;
	unlink(draft);
	close(fd);
	return -1;
}

/* Some file systems take any mode, and keep none. */
static bool shut_out_others(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && status.st_uid != invoking_user() &&
	    fchown(fd, geteuid(), getegid()) != 0 && geteuid() != 0)
		return false;
	if (fchmod(fd, S_IRUSR | S_IWUSR) != 0 || fstat(fd, &status) != 0)
		return false;
	hand_over(fd);
	errno = EPERM;
	return !(status.st_mode & OTHERS_BITS);
}

int private_open(const char *path, int flags)
{
	int later = is_descriptor(path) ? 0 : flags & O_TRUNC;
	int fd = open(path, (flags & ~later) | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
	struct stat status;

	if (fd < 0 || is_descriptor(path) || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return fd;
	int fresh = later && !is_private(&status) ? take_place_of(path, &status) : -1;

	if (fresh >= 0) {
		close(fd);
		fd = fresh;
	}
	if (shut_out_others(fd) && (!later || ftruncate(fd, 0) == 0))
		return fd;
	close_indirect(&fd);
	return -1;
}

bool private_write(const char *path, const void *data, size_t length)
{
	int fd = private_open(path, O_WRONLY | O_TRUNC);

	if (fd >= 0 && write_fully(fd, data, length))
		return close(fd) == 0;
	close_indirect(&fd);
	return false;
}

bool private_can_open(const char *path)
{
	AUTO_FREE char *real = without_link(path);
	AUTO_FREE char *draft = draft_beside(real);
	struct stat status;

	if (stat(path, &status) == 0) {
		errno = EISDIR;
		return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
	}
	AUTO_CLOSE int fd =
		errno == ENOENT && !ends_with(path, "/") ? mkostemp(draft, O_CLOEXEC) : -1;

	return fd >= 0 && unlink(draft) == 0 && shut_out_others(fd);
}

bool private_folders(const char *path)
{
	AUTO_FREE char *copy = xasprintf("%s/", path);

	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, S_IRWXU) == 0) {
			AUTO_CLOSE int made =
				open(copy, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

			hand_over(made);
		} else if (!is_folder(copy)) {
			return false;
		}
		*slash = '/';
	}
	return true;
}

bool spares_inputs(const char *path)
{
	return !input_at(path) || complain("the output %s would overwrite %s, which this run "
					   "reads; choose another name",
					   path, input_at(path));
}

/* A claim is a lock on one byte of the folder, which the name picks.  So it leaves no file behind,
 * ends with its process, and holds for a name whose file is yet to be made or gets replaced.  A
 * folder takes only shared locks, so each run takes its own and then looks for another's. */
bool claim_output(const char *path, int *claim)
{
	AUTO_FREE char *real =
		(is_folder(path) ? realpath(path, NULL) : NULL) ?: without_link(path);
	AUTO_FREE char *copy = xstrdup(real);
	struct stat status;

	*claim = -1;
	if (is_descriptor(path) ||
	    (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return true;
	if (!spares_inputs(path))
		return false;
	off_t byte = (off_t)(key_add_text(0, basename(copy)) >> 2);
	struct flock own = { .l_type = F_RDLCK, .l_start = byte, .l_len = 1 };
	struct flock other = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	*claim = open(dirname(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*claim < 0 || fcntl(*claim, F_OFD_SETLK, &own) != 0 ||
	    fcntl(*claim, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK || other.l_len != 1)
		return true;
	close(*claim);
	*claim = -1;
	return complain("%s is already the output of another run, or of another option; end that "
			"run, or choose another name",
			path);
}
