/* Follows the paths of probed files to the files that take their place.
 *
 * Nothing holds up a program that starts from a new file, so each is reported as a possible loss.
 * But a breakpoint in a file that is being written over could land inside an instruction.  So each
 * has a lease, which keeps a writer waiting until they are out. */
#include "loader/backends/bpf/uprobes.h"

#include "common/elf/identity.h"
#include "common/system/procfs.h"
#include "stp_context.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEASE_SIGNAL SIGURG /* which ends no process */

void report_loss(struct bpf_run *run, const char *path, const char *what)
{
	post_notice(run, STP_MESSAGE_WARNING, "%s %s", path, what);
	ask(run, STP_BPF_LOSE, STP_SKIP_REPLACED, 0);
}

void note_code(const struct version *version, struct buffer *code)
{
	vec_each(layer, &version->layers) {
		vec_each(spot, &layer.spots) {
			char bytes[STP_BPF_JUDGED_BYTES] = { 0 };

			if (pread(version->fd, bytes, sizeof(bytes), (off_t)spot.offset) > 0)
				buffer_add(code, bytes, sizeof(bytes));
		}
	}
}

/* A file can be patched and keep its build id, so the probed instructions count too. */
static bool is_same_build(const struct version *version)
{
	const struct probed_file *file = version->file;
	AUTO_BUFFER struct buffer code = { 0 };
	struct arena arena = { 0 };
	bool is_same = same_text(file_identity(&arena, version->fd), file->identity);

	arena_free(&arena);
	note_code(version, &code);
	return is_same && code.length == file->code.length &&
	       !memcmp(buffer_text(&code), buffer_text(&file->code), code.length);
}

static bool take_lease(struct version *version, int kind)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };

	fcntl(version->fd, F_SETOWN_EX, &owner);
	fcntl(version->fd, F_SETSIG, LEASE_SIGNAL);
	return fcntl(version->fd, F_SETLEASE, kind) == 0;
}

static void give_up_lease(struct version *version)
{
	if (version->has_lease)
		fcntl(version->fd, F_SETLEASE, F_UNLCK);
	version->has_lease = false;
}

static bool tell_library(struct bpf_run *run, const struct version *version, uint32_t kind)
{
	return version->is_return_spot ||
	       ask_part(run, "user_files",
			(struct stp_bpf_question){ kind, version->file->number, version->fd }, NULL,
			0, NULL) >= 0;
}

static void let_go(struct bpf_run *run, struct version *version)
{
	disarm_version(run, version);
	tell_library(run, version, STP_BPF_OLD_VERSION);
	close(version->fd);
	version->fd = -1;
}

static void watch_folder_of(const struct uprobes *all, const char *path)
{
	AUTO_FREE char *copy = xstrdup(path ?: "/");

	inotify_add_watch(all->changes, dirname(copy), IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE);
}

/* Links such as /proc/PID/exe are followed only from our own root. */
static int find(const struct followed_path *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int fd = (int)syscall(SYS_openat2, path->root, path->text, &how, sizeof(how));

	return fd < 0 && errno == EXDEV ? open(path->text, O_PATH | O_CLOEXEC) : fd;
}

static void report_unfollowed(struct bpf_run *run, struct probed_file *file, const char *path)
{
	if (!file->is_unfollowed)
		report_loss(run, path,
			    "has been replaced by a file that cannot be read, or too often, so its "
			    "hits are missing; run stap again");
	file->is_unfollowed = true;
}

/* A path that leads nowhere for a while, as in the middle of an upgrade, loses nothing. */
static void follow(struct bpf_run *run, struct probed_file *file, const struct followed_path *path)
{
	AUTO_CLOSE int place = find(path);
	struct version *found = NULL;
	struct arena arena = { 0 };
	struct stat status;

	watch_folder_of(run->uprobes,
			arena_printf(&arena, "/proc/self/fd/%d/%s", path->root, path->text));
	if (fstat(place, &status) == 0 && S_ISREG(status.st_mode)) {
		vec_each(version, &run->uprobes->versions)
			if (version->fd >= 0 && version->file == file && !version->is_return_spot &&
			    version->status.st_ino == status.st_ino &&
			    version->status.st_dev == status.st_dev)
				found = version;
		int fd = found ? -1
			       : open(arena_printf(&arena, "/proc/self/fd/%d", place),
				      O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd >= 0) {
			found = add_version(run, file, fd);
			found->needs_review = true;
		}
		if (!found || (fd >= 0 && !tell_library(run, found, STP_BPF_VERSION)))
			report_unfollowed(run, file, path->text);
		watch_folder_of(run->uprobes,
				procfs_link(&arena, 0, arena_printf(&arena, "fd/%d", place)));
	}
	if (found) {
		found->path = path->text;
		found->is_named = true;
	}
	arena_free(&arena);
}

static bool has_changed(struct version *version)
{
	struct stat before = version->status, *now = &version->status;

	return fstat(version->fd, now) == 0 &&
	       (now->st_size != before.st_size ||
		memcmp(&now->st_mtim, &before.st_mtim, sizeof(before.st_mtim)) != 0);
}

static void probe_again(struct bpf_run *run, struct version *version)
{
	const char *what = "was replaced or written to, so hits may be missing from before it was "
			   "probed again";

	version->needs_review = false;
	if (version->layers.count && !version->is_return_spot && !is_same_build(version))
		what = "has been replaced by another build, which is not probed, so its hits are "
		       "missing; run stap again";
	else if (version->layers.count && !arm_version(run, version))
		what = "has been replaced, and the kernel will not probe the new file";
	report_loss(run, version->path, what);
}

static void review(struct bpf_run *run, struct version *version)
{
	if (version->has_lease && fcntl(version->fd, F_GETLEASE) != F_RDLCK) {
		disarm_version(run, version);
		give_up_lease(version);
		version->needs_review = true;
	}
	bool had_lease = version->has_lease, is_being_written = false;

	if (!had_lease) {
		version->has_lease = take_lease(version, F_RDLCK);
		is_being_written = !version->has_lease && errno == EAGAIN;
	}
	if (has_changed(version) && !had_lease) {
		/* A watch goes by the file's time of change, so a new one is made if that is
		 * needed. */
		if (version->is_return_spot)
			return let_go(run, version);
		disarm_version(run, version);
		version->needs_review = true;
	}
	if (version->needs_review && !is_being_written && version->status.st_size)
		probe_again(run, version);
}

/* So that a long run does not keep every removed file on its disk.  A lease for writing can be had
 * only while nobody else has the file open or mapped; but on an overlay a mapping holds the file
 * underneath, and does not show. */
static bool is_forsaken(struct version *version)
{
	struct statfs system;

	return !version->is_named && !version->status.st_nlink &&
	       fstatfs(version->fd, &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC &&
	       take_lease(version, F_WRLCK);
}

void review_versions(struct bpf_run *run)
{
	struct uprobes *all = run->uprobes;
	char events[4096];

	if (!all)
		return;
	while (read(all->changes, events, sizeof(events)) > 0 ||
	       read(all->signals, events, sizeof(events)) > 0)
		;
	vec_each(version, &all->versions)
		version->is_named = false;
	vec_each(file, &all->files)
		vec_each(path, &file->paths)
			follow(run, file, &path);
	vec_each(version, &all->versions) {
		/* One with no breakpoints only says which processes are meant. */
		if (version->fd >= 0 && version->layers.count)
			review(run, version);
		else if (version->fd >= 0 && fstat(version->fd, &version->status) == 0 &&
			 version->needs_review)
			probe_again(run, version);
		if (version->fd >= 0 && is_forsaken(version))
			let_go(run, version);
	}
}

int watch_versions(struct bpf_run *run)
{
	struct uprobes *all = run->uprobes;
	struct epoll_event readable = { .events = EPOLLIN };
	sigset_t broken;

	if (!all)
		return -1;
	int either = epoll_create1(EPOLL_CLOEXEC);

	sigemptyset(&broken);
	sigaddset(&broken, LEASE_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &broken, NULL);
	all->signals = signalfd(-1, &broken, SFD_CLOEXEC | SFD_NONBLOCK);
	all->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	epoll_ctl(either, EPOLL_CTL_ADD, all->signals, &readable);
	epoll_ctl(either, EPOLL_CTL_ADD, all->changes, &readable);
	review_versions(run);
	return either;
}

void stop_guarding_versions(struct bpf_run *run)
{
	struct uprobes *all = run->uprobes;

	if (!all)
		return;
	vec_each(version, &all->versions)
		if (version->fd >= 0)
			give_up_lease(version);
	close(all->signals);
	close(all->changes);
}

void report_unprobed_versions(struct bpf_run *run)
{
	if (run->uprobes)
		vec_each(version, &run->uprobes->versions)
			if (version->fd >= 0 && version->needs_review)
				report_loss(
					run, version->path,
					"was still open for writing when the run ended, and had no "
					"probes from when it was opened, so hits may be missing");
}
