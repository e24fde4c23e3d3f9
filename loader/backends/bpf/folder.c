/* A run's own folder, which has its pipes and the socket of a detached run. */
#include "loader/backends/bpf/run.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_folder(const struct bpf_run *run)
{
	return open(run->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* A folder that has been removed has no links, and its name may be another's by now. */
static void remove_if_locked(const struct bpf_run *run, int folder, int how)
{
	struct stat status;

	if (flock(folder, how) == 0 && fstat(folder, &status) == 0 && status.st_nlink)
		remove_tree(run->folder);
}

static void remove_leftover(const struct bpf_run *run)
{
	AUTO_CLOSE int folder = open_folder(run);

	remove_if_locked(run, folder, LOCK_EX | LOCK_NB);
}

/* Context: the janitor.  A killed loader may still be closing its files. */
static void remove_when_free(const struct bpf_run *run)
{
	remove_if_locked(run, run->janitors_folder, LOCK_EX);
}

/* Whoever can rename a run's folder can put another in its place. */
static bool is_parent_safe(void)
{
	struct stat status;

	if (!make_folders(RUN_FOLDER, 0755) || lstat(RUN_FOLDER, &status) != 0 ||
	    ((!status.st_uid || status.st_uid == geteuid()) &&
	     (!(status.st_mode & (S_IWGRP | S_IWOTH)) || status.st_mode & S_ISVTX)))
		return true;
	return complain(RUN_FOLDER " is not safe from other users; give it to root, with the mode "
				   "755, or 1777 so that all may use it");
}

/* The lock says that it is in use. */
bool claim_run_folder(struct bpf_run *run)
{
	const char *name = run->program->name;

	if (run->folder)
		return true;
	if (!*name || *name == '.' || !ends_with(socket_of(name).sun_path, "/.loader"))
		return complain("'%s' cannot name a folder in " RUN_FOLDER
				"; rename the file, with "
				"1 to 88 characters before .bo and no dot first",
				name);
	if (!is_parent_safe())
		return false;
	run->folder = arena_printf(&run->arena, RUN_FOLDER "/%s", name);
	remove_leftover(run);
	int folder = mkdir(run->folder, 0755) == 0 ? open_folder(run) : -1;

	if (keep_descriptor(run, folder) >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) {
		run->janitors_folder = keep_descriptor(run, open_folder(run));
		start_janitor(run, &run->janitors_folder, 1, remove_when_free);
		return true;
	}
	if (errno == EEXIST || errno == EAGAIN)
		complain("a run called %s is under way already; end it, or use staprun -R for a "
			 "unique name",
			 name);
	else
		complain("cannot make %s: %m; run as root, or have root make " RUN_FOLDER
			 " with the mode 1777",
			 run->folder);
	run->folder = NULL;
	return false;
}

void remove_run_folder(struct bpf_run *run)
{
	if (run->folder)
		remove_tree(run->folder);
	run->folder = NULL;
}
