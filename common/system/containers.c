#include "common/system/containers.h"

#include "common/files/files.h"
#include "common/system/procfs.h"

#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define ID_LENGTH 64
#define SHORT_ID 12
#define HEX "0123456789abcdef"
#define MOST_BYTES (16 << 20)
#define BUNDLES "/run/{,k3s/}containerd/io.containerd.runtime.v2.task/"
#define BY_NAME "containers:" /* and then POD:NAME */

/* The string that is the value of that key, or the first of its list.  Inside a JSON string a quote
 * has a backslash before it, so only a real key matches. */
static const char *value_of(struct arena *arena, const char *json, const char *key)
{
	const char *quoted = arena_printf(arena, "\"%s\":", key), *at = strstr(json, quoted);

	if (!at)
		return NULL;
	at += strlen(quoted);
	at += strspn(at, " \t\r\n[");
	return *at == '"' && at[1] != '"' ? arena_strndup(arena, at + 1, strcspn(at + 1, "\""))
					  : NULL;
}

static text_list matching(struct arena *arena, const char *pattern)
{
	text_list paths = { 0 };
	glob_t found = { 0 };

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
	globfree(&found);
	return paths;
}

/* A user's own files may be anything, such as a FIFO. */
static const char *text_of(struct buffer *text, const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);

	buffer_clear(text);
	read_within(file, MOST_BYTES, text);
	return buffer_text(text);
}

/* The annotations of containerd and CRI-O, which Docker has as labels. */
static void read_labels(struct arena *arena, const char *json, struct container *it)
{
	const char *pod = value_of(arena, json, "io.kubernetes.cri.sandbox-name")
				  ?: value_of(arena, json, "io.kubernetes.pod.name");
	const char *space = value_of(arena, json, "io.kubernetes.cri.sandbox-namespace")
				    ?: value_of(arena, json, "io.kubernetes.pod.namespace");

	if (pod && space)
		it->pod = arena_printf(arena, "%s/%s", space, pod);
	it->name = it->name ?: value_of(arena, json, "io.kubernetes.cri.container-name")
			    ?: value_of(arena, json, "io.kubernetes.container.name")
			    ?: value_of(arena, json, "nerdctl/name");
}

static const char *docker_root(struct arena *arena)
{
	AUTO_BUFFER struct buffer text = { 0 };

	return value_of(arena, text_of(&text, "/etc/docker/daemon.json"), "data-root")
		       ?: "/var/lib/docker";
}

/* That of the user whose slice the cgroup is in, who may run containers without root; or "/root".
 */
static const char *home_of(struct arena *arena, const char *path)
{
	const char *slice = strstr(path, "/user-");
	struct passwd entry, *user = NULL;
	char room[4096];

	if (slice)
		getpwuid_r(strtoul(slice + strlen("/user-"), NULL, 10), &entry, room, sizeof(room),
			   &user);
	return user ? arena_strdup(arena, user->pw_dir) : "/root";
}

static void read_records(struct arena *arena, const char *home, struct container *it)
{
	AUTO_BUFFER struct buffer text = { 0 };
	text_list bundles = matching(
		arena,
		arena_printf(arena,
			     "{" BUNDLES
			     "*/%s,/run/containers/storage/*-containers/%s/userdata}/config.json",
			     it->id, it->id));
	text_list dockers = matching(
		arena,
		arena_printf(arena, "{%s,%s/.local/share/docker}/containers/%s/config.v2.json",
			     docker_root(arena), home, it->id));
	text_list podmans = matching(arena, arena_printf(arena,
							 "{/var/lib,%s/.local/share}/containers/"
							 "storage/*-containers/*containers.json",
							 home));

	vec_each(path, &bundles)
		read_labels(arena, text_of(&text, path), it);
	vec_each(path, &dockers) {
		const char *last = NULL;

		read_labels(arena, text_of(&text, path), it);
		/* Its labels come earlier, and may have such a key too. */
		for (const char *at = buffer_text(&text); (at = strstr(at, "\"Name\":\"/")); at++)
			last = at;
		if (last && !it->name)
			it->name = value_of(arena, last, "Name") + 1;
	}
	for (uint32_t i = 0; !it->name && i < podmans.count; i++) {
		const char *entry = strstr(text_of(&text, podmans.items[i]),
					   arena_printf(arena, "\"id\":\"%s\"", it->id));

		it->name = entry ? value_of(arena, entry, "names") : NULL;
	}
}

/* A runtime's monitor, such as conmon, has a cgroup with the same id beside the container's. */
static const char *id_in(struct arena *arena, const char *folder)
{
	const char *start = strrchr(folder, '-') ? strrchr(folder, '-') + 1 : folder;

	start = strrchr(start, ':') ? strrchr(start, ':') + 1 : start;
	return strspn(start, HEX) == ID_LENGTH && !strstr(folder, "conmon")
		       ? arena_strndup(arena, start, ID_LENGTH)
		       : NULL;
}

struct container container_at(struct arena *arena, const char *path)
{
	const char *folder = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	struct container it = { id_in(arena, folder), NULL, "" };

	if (it.id) {
		read_records(arena, home_of(arena, path), &it);
		it.name = it.name ?: arena_strndup(arena, it.id, SHORT_ID);
	} else if (*path == '/' && strchr(path + 1, '/') == folder - 1 &&
		   !strpbrk(path, "*?[{\\") &&
		   matching(arena, arena_printf(arena, BUNDLES "%s/config.json", path + 1)).count) {
		/* containerd's own are at /NAMESPACE/ID, where the id is a name. */
		it.id = it.name = arena_strdup(arena, folder);
	}
	return it;
}

struct container container_of_process(struct arena *arena, pid_t pid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct container it = { 0 };

	read_file(procfs_path(arena, procfs_id(pid), "cgroup"), &text);
	const char *line = strstr(buffer_text(&text), "0::/");
	char *path = line ? arena_strndup(arena, line + 3, strcspn(line + 3, "\n")) : NULL;

	for (; path && *path && !(it = container_at(arena, path)).name; *strrchr(path, '/') = '\0')
		;
	return it;
}

bool scope_is_by_name(const char *scope)
{
	return scope && starts_with(scope, BY_NAME);
}

static struct container wanted_by(struct arena *arena, const char *scope)
{
	char *name = arena_strdup(arena, scope ? scope + strlen(BY_NAME) : ":");
	const char *pod = strsep(&name, ":");

	return (struct container){ .name = name ?: "", .pod = pod };
}

bool scope_choose(struct arena *arena, const char **scope, const char *flag, const char *value)
{
	bool is_pod = same_text(flag, "pod"), is_cgroup = same_text(flag, "cgroup");

	if (is_cgroup && !*value)
		return complain("--cgroup needs the path of a cgroup");
	if (*scope && scope_is_by_name(*scope) == is_cgroup)
		return complain("--cgroup cannot go with --container or --pod; give only one");
	if (is_cgroup) {
		*scope = value;
		return true;
	}
	if (!*value || strchr(value, ':') || (is_pod && !strchr(value, '/')))
		return complain("--%s needs %s, not '%s'", flag,
				is_pod ? "NAMESPACE/NAME, such as default/web"
				       : "the name or the id of a container",
				value);
	struct container wanted = wanted_by(arena, *scope);

	if (*(is_pod ? wanted.pod : wanted.name))
		return complain("--%s can be given only once", flag);
	*scope = arena_printf(arena, BY_NAME "%s:%s", is_pod ? value : wanted.pod,
			      is_pod ? wanted.name : value);
	return true;
}

bool scope_has(struct arena *arena, const char *scope, const struct container *container)
{
	if (!scope_is_by_name(scope))
		return false;
	struct container wanted = wanted_by(arena, scope);

	return (!*wanted.pod || same_text(wanted.pod, container->pod)) &&
	       (!*wanted.name || same_text(wanted.name, container->name) ||
		(strlen(wanted.name) >= SHORT_ID && starts_with(container->id, wanted.name)));
}

const char *scope_title(struct arena *arena, const char *scope)
{
	if (!scope_is_by_name(scope))
		return arena_printf(arena, "cgroup %s", scope);
	struct container wanted = wanted_by(arena, scope);

	return arena_printf(arena, "%s%s%s%s%s", *wanted.name ? "container " : "", wanted.name,
			    *wanted.name && *wanted.pod ? " of " : "", *wanted.pod ? "pod " : "",
			    wanted.pod);
}
