/* The guest's drivers, file systems and network interfaces. */
#include "commands/vm_init/guest.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROOT "/new"
#define CHANGES "upperdir=/changes/upper,workdir=/changes/work"

/* The names of a group's files sort in the order of loading. */
void load_modules(const char *group)
{
	char pattern[64];
	glob_t found = { 0 };

	snprintf(pattern, sizeof(pattern), "/%s-*.ko", group);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		if (syscall(SYS_finit_module, fd, "", 0) != 0 && errno != EEXIST)
			give_up("cannot load %s", found.gl_pathv[i]);
		close(fd);
	}
	globfree(&found);
}

static void must_mount(const char *source, const char *place, const char *type, unsigned long flags,
		       const char *options)
{
	mkdir(place, 0755);
	if (mount(source, place, type, flags, options) != 0)
		give_up("cannot mount %s on %s", type ? type : source, place);
}

static void must_link(const char *target, const char *name)
{
	if (symlink(target, name) != 0)
		give_up("cannot make the link %s", name);
}

void mount_root(void)
{
	must_mount("root", "/lower", "virtiofs", MS_RDONLY, NULL);
	if (getenv(LINK_HAS_SYSROOT))
		must_mount("sysroot", "/system", "virtiofs", MS_RDONLY, NULL);
	must_mount("tmpfs", "/changes", "tmpfs", 0, "size=90%");
	mkdir("/changes/upper", 0755);
	mkdir("/changes/work", 0755);
	must_mount("overlay", ROOT, "overlay", 0,
		   getenv(LINK_HAS_SYSROOT) ? "lowerdir=/system:/lower," CHANGES
					    : "lowerdir=/lower," CHANGES);

	/* The files in /dev/shm are among those that the guest is to see. */
	mkdir(ROOT "/dev/shm", 01777);
	must_mount(ROOT "/dev/shm", "/dev/shm", NULL, MS_BIND, NULL);
	must_mount("devpts", "/dev/pts", "devpts", 0, NULL);
	must_link("/proc/self/fd", "/dev/fd");
	must_link("/proc/self/fd/0", "/dev/stdin");
	must_link("/proc/self/fd/1", "/dev/stdout");
	must_link("/proc/self/fd/2", "/dev/stderr");
	must_mount("/dev", ROOT "/dev", NULL, MS_BIND | MS_REC, NULL);
	must_mount("proc", ROOT "/proc", "proc", 0, NULL);
	must_mount("sysfs", ROOT "/sys", "sysfs", 0, NULL);

	/* A kernel may lack any of these. */
	mount("debugfs", ROOT "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", ROOT "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("cgroup2", ROOT "/sys/fs/cgroup", "cgroup2", 0, NULL);
}

static void mount_tag(int number, const char *place)
{
	char tag[32];

	snprintf(tag, sizeof(tag), "share%d", number);
	must_mount(tag, place, "virtiofs", 0, NULL);
}

void mount_share(int number, const char *place)
{
	char path[PATH_MAX + sizeof(ROOT)];

	snprintf(path, sizeof(path), ROOT "%s", place);
	mount_tag(number, path);
}

/* The mount stays outside the guest's root, and only a link through our open descriptor leads to
 * it.  So a command that walks the tree, such as rm -r, cannot reach the machine's real files. */
void mount_output(int number)
{
	char place[32];
	char target[32];
	char name[64];

	snprintf(place, sizeof(place), "/output%d", number);
	mount_tag(number, place);
	snprintf(target, sizeof(target), "/proc/1/fd/%d", open(place, O_PATH | O_CLOEXEC));
	snprintf(name, sizeof(name), ROOT LINK_OUTPUT_FOLDER "/%d", number);
	mkdir(ROOT LINK_OUTPUT_FOLDER, 0755);
	must_link(target, name);
}

void enter_root(void)
{
	if (chdir(ROOT) != 0 || mount(".", "/", NULL, MS_MOVE, NULL) != 0 || chroot(".") != 0)
		give_up("cannot change the root");
}

void raise_interface(const char *name, const char *address)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { 0 };

	if (fd < 0 && !address)
		return;
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (address) {
		struct sockaddr_in own = { .sin_family = AF_INET };

		inet_pton(AF_INET, address, &own.sin_addr);
		memcpy(&request.ifr_addr, &own, sizeof(own));
		if (ioctl(fd, SIOCSIFADDR, &request) != 0)
			give_up("cannot give %s an address", name);
	}
	request.ifr_flags = IFF_UP;
	if (ioctl(fd, SIOCSIFFLAGS, &request) != 0)
		give_up("cannot bring %s up", name);
	close(fd);
}
