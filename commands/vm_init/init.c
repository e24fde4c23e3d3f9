/* Sets the guest up, takes the job from stap, runs it and reports how it ended. */
#include "commands/vm_init/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

struct words {
	char **items; /* ends with NULL */
	size_t count;
};

struct job {
	struct words words, environment;
	char *folder;
	bool one_stream;
};

void give_up(const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list args;

	va_start(args, format);
	fputs("stap-vm-init: ", stderr);
	vfprintf(stderr, format, args);
	fprintf(stderr, ": %s\n", cause);
	va_end(args);
	tcdrain(STDERR_FILENO);
	reboot(RB_POWER_OFF);
	_exit(1);
}

static void wait_for(int port, short event)
{
	struct pollfd watch = { .fd = port, .events = event };

	poll(&watch, 1, -1);
}

static void read_exactly(int port, void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = read(port, (char *)data + done, length - done);

		if (got > 0)
			done += got;
		else if (got < 0 && errno == EAGAIN)
			wait_for(port, POLLIN);
		else
			give_up("lost the link to stap");
	}
}

char *port_receive(int port, struct link_header *header)
{
	read_exactly(port, header, sizeof(*header));
	char *data = calloc(1, (size_t)header->length + 1);

	if (!data)
		give_up("cannot hold a message");
	read_exactly(port, data, header->length);
	return data;
}

void port_send(int port, enum link_kind kind, int value)
{
	struct link_header header = { .kind = kind, .value = value };

	while (write(port, &header, sizeof(header)) < 0) {
		if (errno != EAGAIN)
			give_up("cannot write to stap");
		wait_for(port, POLLOUT);
	}
}

/* The port appears a moment after its driver, under a number that depends on the other devices. */
static int open_port(void)
{
	for (int tries = 0; tries < 20000; tries++) {
		glob_t found = { 0 };
		int port = -1;

		if (glob("/dev/vport*p1", 0, NULL, &found) == 0)
			port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC | O_NONBLOCK);
		globfree(&found);
		if (port >= 0)
			return port;
		usleep(1000);
	}
	errno = ENODEV;
	give_up("cannot open the serial port; the kernel needs CONFIG_VIRTIO_PCI and "
		"CONFIG_VIRTIO_CONSOLE");
}

static void add_word(struct words *words, const char *text)
{
	char **items = realloc(words->items, (words->count + 2) * sizeof(*items));

	if (!items)
		give_up("cannot hold the command");
	items[words->count++] = strdup(text);
	items[words->count] = NULL;
	words->items = items;
}

static void apply(struct job *job, const struct link_header *header, const char *data)
{
	switch (header->kind) {
	case LINK_WORD:
		add_word(&job->words, data);
		break;
	case LINK_SETTING:
		add_word(&job->environment, data);
		break;
	case LINK_FOLDER:
		free(job->folder);
		job->folder = strdup(data);
		break;
	case LINK_HOSTNAME:
		if (sethostname(data, strlen(data)) != 0)
			give_up("cannot set the host name");
		break;
	case LINK_CLOCK:
		clock_settime(CLOCK_REALTIME, (const struct timespec *)data);
		break;
	case LINK_SHARE:
		mount_share(header->value, data);
		break;
	case LINK_OUTPUT:
		mount_output(header->value);
		break;
	case LINK_DISKS:
		load_modules("disk");
		break;
	case LINK_NETWORK:
		load_modules("network");
		raise_interface("eth0", LINK_GUEST_ADDRESS);
		break;
	default:
		job->one_stream = header->value;
	}
}

int main(void)
{
	static struct job job;
	struct link_header header;

	if (getpid() != 1) {
		fputs("stap-vm-init is the first process of the guest of stap --vm, and is not run "
		      "by hand\n",
		      stderr);
		return 1;
	}
	if (mount("devtmpfs", "/dev", "devtmpfs", 0, NULL) != 0)
		give_up("cannot mount /dev; the kernel needs CONFIG_DEVTMPFS");
	load_modules("base");
	mount_root();
	raise_interface("lo", NULL);

	int port = open_port();

	port_send(port, LINK_READY, 0);
	do {
		char *data = port_receive(port, &header);

		apply(&job, &header, data);
		free(data);
	} while (header.kind != LINK_START);
	enter_root();
	if (!job.folder || chdir(job.folder) != 0)
		give_up("cannot enter the current folder");

	int status = relay_command(port, job.words.items, job.environment.items, job.one_stream);

	sync();
	port_send(port, LINK_EXIT, status);
	for (;;)
		pause();
}
