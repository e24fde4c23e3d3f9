/* Tells the program which container each cgroup is in, and watches for new ones while it runs. */
#include "common/system/containers.h"
#include "loader/services/table.h"
#include "stp_containers.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define NOWHERE UINT32_MAX

struct group {
	struct group *next;
	char *path; /* from the root */
	int watch;
	uint32_t slot; /* or NOWHERE, if it is in no container */
};

struct watcher {
	struct session *session;
	const char *root, *scope;
	int changes, stop;
	pthread_t thread;
	bool is_running, has_chosen, has_warned;
	struct group *groups;
	uint64_t slots[STP_CONTAINER_SLOTS];
	uint32_t uses[STP_MOST_CONTAINERS]; /* the slots that have each number */
	uint32_t last_number;
};

static void give_up_on(struct watcher *w, const char *path, const char *why)
{
	if (!w->has_warned)
		session_warn(w->session,
			     "cannot follow the cgroup %s, so some tasks may count as being in no "
			     "container: %s",
			     path, why);
	w->has_warned = true;
}

/* Numbers go round, so that no handler is still reading the names that one had before. */
static uint32_t free_number(struct watcher *w)
{
	for (uint32_t i = 0; i < STP_MOST_CONTAINERS; i++)
		if (!w->uses[++w->last_number % STP_MOST_CONTAINERS])
			return w->last_number % STP_MOST_CONTAINERS;
	return NOWHERE;
}

static uint32_t free_slot(const struct watcher *w, uint64_t id)
{
	for (uint32_t i = 0; i < STP_CONTAINER_REACH; i++)
		if (w->slots[(id + i) % STP_CONTAINER_SLOTS] <= STP_CONTAINER_GONE)
			return (id + i) % STP_CONTAINER_SLOTS;
	return NOWHERE;
}

/* What is inside a chosen container is chosen too. */
static void place(struct watcher *w, struct group *group, uint64_t id, uint32_t outer_slot)
{
	struct arena arena = { 0 };
	struct container it = container_at(&arena, group->path);
	struct stp_container_note note = { .slot = free_slot(w, id) };
	uint64_t outer = outer_slot == NOWHERE ? 0 : w->slots[outer_slot];
	uint32_t number = it.name ? free_number(w) : outer % STP_MOST_CONTAINERS;
	bool is_chosen =
		outer & STP_CONTAINER_IS_CHOSEN || (it.name && scope_has(&arena, w->scope, &it));

	if (it.name) {
		snprintf(note.container.name, sizeof(note.container.name), "%s", it.name);
		snprintf(note.container.pod, sizeof(note.container.pod), "%s", it.pod);
	}
	arena_free(&arena);
	if (!it.name && !outer)
		return;
	note.value =
		id << STP_CONTAINER_ID_SHIFT | (is_chosen ? STP_CONTAINER_IS_CHOSEN : 0) | number;
	if (note.slot == NOWHERE || number == NOWHERE) {
		give_up_on(w, group->path, "there are too many");
	} else if (program_upload(&w->session->program, "containers", &note, sizeof(note))) {
		w->slots[group->slot = note.slot] = note.value;
		w->uses[number]++;
		w->has_chosen |= is_chosen;
	} else {
		give_up_on(w, group->path, strerror(errno));
	}
}

static struct group *group_watched_by(const struct watcher *w, int watch)
{
	struct group *group = w->groups;

	while (group && group->watch != watch)
		group = group->next;
	return group;
}

/* It is watched before it is listed, so that no child is missed. */
static void follow(struct watcher *w, const char *path, uint32_t outer_slot)
{
	AUTO_FREE char *whole = xasprintf("%s%s", w->root, path);
	int watch = inotify_add_watch(w->changes, whole, IN_CREATE | IN_DELETE | IN_ONLYDIR);
	struct stat status;

	if (watch < 0 && errno != ENOENT)
		give_up_on(w, whole,
			   errno == ENOSPC ? "raise fs.inotify.max_user_watches" : strerror(errno));
	/* The numbers of watches only rise, and the newest is first. */
	if (watch < 0 || (w->groups && watch <= w->groups->watch) || stat(whole, &status) != 0)
		return;
	struct group *group = xcalloc(1, sizeof(*group));

	*group = (struct group){ w->groups, xstrdup(path), watch, NOWHERE };
	w->groups = group;
	place(w, group, status.st_ino, outer_slot);

	DIR *folder = opendir(whole);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		AUTO_FREE char *child = xasprintf("%s/%s", path, entry->d_name);

		if (entry->d_type == DT_DIR && !same_text(entry->d_name, ".") &&
		    !same_text(entry->d_name, ".."))
			follow(w, child, group->slot);
	}
	if (folder)
		closedir(folder);
}

static void drop(struct group **link)
{
	struct group *group = *link;

	*link = group->next;
	free(group->path);
	free(group);
}

/* The oldest of that path: a new one may have taken the name already. */
static void forget(struct watcher *w, const char *path)
{
	struct group **found = NULL;

	for (struct group **link = &w->groups; *link; link = &(*link)->next)
		found = same_text((*link)->path, path) ? link : found;
	if (!found)
		return;
	struct stp_container_note note = { .slot = (*found)->slot, .value = STP_CONTAINER_GONE };

	if (note.slot != NOWHERE &&
	    program_upload(&w->session->program, "containers", &note, sizeof(note))) {
		w->uses[w->slots[note.slot] % STP_MOST_CONTAINERS]--;
		w->slots[note.slot] = STP_CONTAINER_GONE;
	}
	inotify_rm_watch(w->changes, (*found)->watch);
	drop(found);
}

static void take_change(struct watcher *w, const struct inotify_event *change)
{
	const struct group *parent = group_watched_by(w, change->wd);

	if (change->mask & IN_Q_OVERFLOW)
		give_up_on(w, w->root, "it changes too quickly");
	if (!parent || !(change->mask & IN_ISDIR) || !change->len)
		return;
	AUTO_FREE char *path = xasprintf("%s/%s", parent->path, change->name);

	if (change->mask & IN_CREATE)
		follow(w, path, parent->slot);
	else
		forget(w, path);
}

static void *watch_groups(void *data)
{
	struct watcher *w = data;
	struct pollfd waits[] = { { w->stop, POLLIN, 0 }, { w->changes, POLLIN, 0 } };
	_Alignas(struct inotify_event) char changes[8192];

	while (poll(waits, ARRAY_SIZE(waits), -1) < 0 || !waits[0].revents) {
		ssize_t size = read(w->changes, changes, sizeof(changes));

		for (const char *at = changes; at < changes + size;) {
			const struct inotify_event *change = (const void *)at;

			take_change(w, change);
			at += sizeof(*change) + change->len;
		}
	}
	return NULL;
}

static bool is_unified(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC;
}

static void stop_watching(struct session *session, void *state)
{
	struct watcher *w = state;

	(void)session;
	if (w->is_running) {
		eventfd_write(w->stop, 1);
		pthread_join(w->thread, NULL);
	}
	w->is_running = false;
}

static void close_watcher(struct session *session, void *state)
{
	struct watcher *w = state;

	stop_watching(session, w);
	if (scope_is_by_name(w->scope) && !w->has_chosen && session->started)
		session_warn(session, "there was no %s during the run",
			     scope_title(&session->arena, w->scope));
	if (session->detached && (scope_is_by_name(w->scope) || w->last_number))
		session_warn(session, "containers that start from now on will have no names");
	while (w->groups)
		drop(&w->groups);
	close_indirect(&w->changes);
	close_indirect(&w->stop);
}

static bool open_watcher(struct session *session, void **state)
{
	struct watcher *w = *state = arena_new(&session->arena, struct watcher);

	w->session = session;
	w->scope = session_scope(session);
	w->root = is_unified("/sys/fs/cgroup") ? "/sys/fs/cgroup" : "/sys/fs/cgroup/unified";
	w->changes = w->stop = -1;
	if (!is_unified(w->root))
		return !scope_is_by_name(w->scope) ||
		       complain("--container and --pod need the cgroup2 file system; mount it on "
				"/sys/fs/cgroup");
	w->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	w->stop = eventfd(0, EFD_CLOEXEC);
	follow(w, "", NOWHERE);
	if (scope_is_by_name(w->scope) && !w->has_chosen && isatty(STDERR_FILENO) &&
	    !session->options->command)
		fprintf(stderr, "There is no %s yet.  Waiting for it.\n",
			scope_title(&session->arena, w->scope));
	errno = pthread_create(&w->thread, NULL, watch_groups, w);
	w->is_running = !errno;
	if (errno)
		give_up_on(w, w->root, strerror(errno));
	return true;
}

const struct service containers_service = {
	.part = "containers",
	.is_set_up_once = true,
	.open = open_watcher,
	.finish = stop_watching,
	.close = close_watcher,
};
