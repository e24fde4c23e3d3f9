/* Starts and stops QEMU and virtiofsd.  They get every file as a descriptor, so nothing is left
 * behind on disk, however stap ends. */
#include "hosts/vm/machine.h"

#include "common/files/digest.h"
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/files/sysroot.h"
#include "common/system/process.h"
#include "hosts/local/host.h"
#include "hosts/vm/link.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DEFAULT_CPUS 2
#define DEFAULT_MEMORY_MB 2048

/* A working KVM needs a tenth of these. */
#define KVM_FIRST_LINE_SECONDS 2.0
#define KVM_BOOT_SECONDS 15.0

#define BOOT_ARGUMENTS "panic=-1 oops=panic cryptomgr.notests"

/* virtiofsd fills pages behind the emulator's back, which would go on running the code that it had
 * translated from them before.  Clearing each page as it is allocated makes it forget that. */
#define EMULATED_ARGUMENTS "init_on_alloc=1"

/* The one that came with QEMU until 8.0 takes other options than the one that replaced it. */
static bool is_qemus_virtiofsd(const struct machine *machine)
{
	AUTO_BUFFER struct buffer version = { 0 };
	struct command command = { 0 };

	command_add(machine->arena, &command, machine->virtiofsd, "--version", NULL);
	command_run(&command, &version);
	return strstr(buffer_text(&version), "QEMU") != NULL;
}

bool machine_find_programs(struct machine *machine)
{
	static const char *const servers[] = { "/usr/libexec/virtiofsd", "/usr/lib/qemu/virtiofsd",
					       "/usr/lib/virtiofsd" };

	machine->qemu = host_qemu(machine->arena, machine->cpu);
	if (!machine->qemu)
		return complain("--vm needs qemu-system-%s, which is not in $PATH; install the "
				"package %s",
				machine->cpu->machine, machine->cpu->guest.package);
	machine->virtiofsd = find_program(machine->arena, "virtiofsd");
	for (size_t i = 0; !machine->virtiofsd && i < ARRAY_SIZE(servers); i++)
		if (access(servers[i], X_OK) == 0)
			machine->virtiofsd = servers[i];
	if (!machine->virtiofsd)
		return complain("--vm needs virtiofsd; install the package qemu-system-common on "
				"Debian 12, or virtiofsd on later systems");
	if (geteuid() != 0)
		return complain("--vm needs root, since virtiofsd does, to show the guest this "
				"machine's files; run it with sudo");
	machine->virtiofsd_is_qemus = is_qemus_virtiofsd(machine);
	return true;
}

/* Gives the descriptor to the next helper, and returns it. */
static int hand(struct machine *machine, int fd)
{
	if (fd < 0)
		die("cannot prepare the guest: %m");
	vec_push(machine->arena, &machine->handed, fd);
	return fd;
}

static const char *hand_as_path(struct machine *machine, int fd)
{
	return arena_printf(machine->arena, "/proc/self/fd/%d", hand(machine, fd));
}

static _Noreturn void become_helper(const struct machine *machine, const struct command *command,
				    pid_t parent)
{
	sigset_t none;

	/* Its own session keeps the terminal's signals from it. */
	setsid();
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		_exit(127);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(machine->messages, STDOUT_FILENO);
	dup2(machine->messages, STDERR_FILENO);
	vec_each(fd, &machine->handed)
		fcntl(fd, F_SETFD, 0);
	execv(command->words.items[0], (char *const *)command->words.items);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", command->words.items[0]);
	_exit(127);
}

static pid_t start_helper(struct machine *machine, struct command *command)
{
	pid_t parent = getpid();

	vec_push(machine->arena, &command->words, NULL);
	pid_t pid = fork();

	if (pid < 0)
		die("cannot start %s: %m", command->words.items[0]);
	if (pid == 0)
		become_helper(machine, command, parent);
	vec_push(machine->arena, &machine->helpers, pid);
	vec_each(fd, &machine->handed)
		close(fd);
	machine->handed.count = 0;
	return pid;
}

/* QEMU goes first, or it would complain of losing its file servers. */
void machine_stop(struct machine *machine)
{
	while (machine->helpers.count > 0) {
		pid_t pid = machine->helpers.items[--machine->helpers.count];

		kill(pid, SIGKILL);
		command_wait(pid);
	}
}

/* virtiofsd wants a socket that listens.  It has a name only until our one client is queued. */
static int start_file_server(struct machine *machine, const char *folder, const char *cache)
{
	struct arena *arena = machine->arena;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char private[] = "/tmp/spile-vm-XXXXXX";
	int server = hand(machine, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* By descriptor, since a comma in the name would end the option. */
	const char *source = hand_as_path(machine, open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));
	struct command command = { 0 };

	if (!mkdtemp(private))
		die("cannot make a folder in /tmp: %m");
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", private);
	if (client < 0 || bind(server, &address, sizeof(address)) != 0 || listen(server, 1) != 0 ||
	    connect(client, &address, sizeof(address)) != 0)
		die("cannot make the socket %s: %m", address.sun_path);
	remove_tree(private);
	command_add(arena, &command, machine->virtiofsd, arena_printf(arena, "--fd=%d", server),
		    NULL);
	if (machine->virtiofsd_is_qemus)
		command_add(arena, &command, "-o", arena_printf(arena, "source=%s/.", source), "-o",
			    arena_printf(arena, "cache=%s", cache), "-o", "sandbox=chroot", "-o",
			    "log_level=err", NULL);
	else /* the guest's overlay could not see into a submount */
		command_add(arena, &command, arena_printf(arena, "--shared-dir=%s/.", source),
			    arena_printf(arena, "--cache=%s", cache), "--sandbox=chroot",
			    "--log-level=error", "--no-announce-submounts", NULL);
	start_helper(machine, &command);
	return client;
}

static void add_folders(struct machine *machine, struct command *qemu)
{
	struct arena *arena = machine->arena;
	VEC(int) sockets = { 0 };
	text_list tags = { 0 };

	vec_push(arena, &sockets, start_file_server(machine, "/", "always"));
	vec_push(arena, &tags, "root");
	if (sysroot()) {
		vec_push(arena, &sockets, start_file_server(machine, sysroot(), "always"));
		vec_push(arena, &tags, "sysroot");
	}
	vec_each(share, &machine->options->shares) {
		vec_push(arena, &sockets, start_file_server(machine, share.folder, "auto"));
		vec_push(arena, &tags, arena_printf(arena, "share%u", share_index));
	}
	vec_each(tag, &tags)
		command_add(arena, qemu, "-chardev",
			    arena_printf(arena, "socket,id=%s,fd=%d", tag,
					 hand(machine, sockets.items[tag_index])),
			    "-device",
			    arena_printf(arena, "vhost-user-fs-pci,chardev=%s,tag=%s", tag, tag),
			    NULL);
}

static bool add_disk(struct machine *machine, struct command *qemu, const char *disk)
{
	struct arena *arena = machine->arena;
	unsigned megabytes;
	bool empty = vm_parse_megabytes(disk, &megabytes);
	int fd = empty ? memfd_create("disk", MFD_CLOEXEC) : open(disk, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || (empty && ftruncate(fd, (off_t)megabytes << 20) != 0))
		return complain("cannot give the guest the disk %s: %m", disk);
	command_add(arena, qemu, "-drive",
		    arena_printf(arena, "file=%s,format=raw,if=virtio,cache=unsafe%s",
				 hand_as_path(machine, fd), empty ? "" : ",snapshot=on"),
		    NULL);
	return true;
}

static void add_network(struct machine *machine, struct command *qemu)
{
	struct arena *arena = machine->arena;
	const char *network = "user,id=net,restrict=on,ipv6=off";

	vec_each(forward, &machine->options->forwards)
		network = arena_printf(arena, "%s,hostfwd=tcp:127.0.0.1:%u-:%u", network,
				       forward.host_port, forward.guest_port);
	if (machine->options->forwards.count)
		command_add(arena, qemu, "-netdev", network, "-device",
			    "virtio-net-pci,netdev=net,romfile=", NULL);
}

static struct command bare_qemu(const struct machine *machine)
{
	struct command qemu = { 0 };

	command_add(machine->arena, &qemu, machine->qemu, "-nodefaults", "-no-user-config",
		    "-display", "none", "-no-reboot", "-machine", machine->cpu->guest.board,
		    "-kernel", machine->image, NULL);
	return qemu;
}

static void add_processors(const struct machine *machine, struct command *qemu)
{
	const struct vm_options *options = machine->options;
	struct arena *arena = machine->arena;
	const char *emulated = machine->cpu->guest.emulated_cpu;
	unsigned cpus = options->cpus ?: options->instruction_clock ? 1 : DEFAULT_CPUS;

	if (options->instruction_clock)
		command_add(arena, qemu, "-accel", "tcg", "-cpu", emulated, "-icount",
			    "shift=0,sleep=off", NULL);
	else if (machine->use_kvm)
		command_add(arena, qemu, "-accel", "kvm", "-cpu", "host", NULL);
	else
		command_add(arena, qemu, "-accel", "tcg,thread=multi", "-cpu", emulated, NULL);
	command_add(arena, qemu, "-smp", arena_printf(arena, "%u", cpus), NULL);
}

static bool is_crowded(const struct machine *machine)
{
	const struct vm_options *options = machine->options;

	return !machine->use_kvm &&
	       options->cpus > (options->instruction_clock ? 1 : usable_cpus());
}

static const char *boot_arguments(const struct machine *machine)
{
	const struct vm_options *options = machine->options;
	const struct cpu_guest *guest = &machine->cpu->guest;

	return arena_printf(machine->arena,
			    "%s %s " BOOT_ARGUMENTS " loglevel=%d %s %s %s %s %s %s",
			    guest->console, guest->boot_arguments, options->log ? 8 : 5,
			    machine->use_kvm ? "" : guest->emulated_arguments,
			    machine->use_kvm ? "" : EMULATED_ARGUMENTS,
			    is_crowded(machine) ? guest->crowded_arguments : "",
			    sysroot() ? LINK_HAS_SYSROOT "=1" : "",
			    /* Quicker, but it would flatter what is measured. */
			    options->instruction_clock ? "" : "rcupdate.rcu_expedited=1",
			    text_list_join(machine->arena, &options->boot_arguments, " "));
}

bool machine_start(struct machine *machine)
{
	const struct vm_options *options = machine->options;
	struct arena *arena = machine->arena;
	struct command qemu = bare_qemu(machine);
	unsigned memory = options->memory_mb ? options->memory_mb : DEFAULT_MEMORY_MB;
	int ends[2];

	add_processors(machine, &qemu);
	command_add(arena, &qemu, "-machine", "memory-backend=ram", "-m",
		    arena_printf(arena, "%uM", memory), "-object",
		    arena_printf(arena, "memory-backend-memfd,id=ram,size=%uM,share=on", memory),
		    "-initrd", machine->initrd, "-append", boot_arguments(machine), NULL);
	add_folders(machine, &qemu);
	add_network(machine, &qemu);
	vec_each(disk, &options->disks)
		if (!add_disk(machine, &qemu, disk))
			return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return complain("cannot make a socket: %m");
	machine->link = ends[0];
	command_add(arena, &qemu, "-chardev",
		    arena_printf(arena, "socket,id=link,fd=%d", hand(machine, ends[1])), "-device",
		    "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=link,nr=1",
		    "-serial",
		    arena_printf(arena, "file:%s", hand_as_path(machine, dup(machine->console))),
		    NULL);
	machine->qemu_pid = start_helper(machine, &qemu);
	machine->started = machine->looked_at = seconds_now();
	return true;
}

static bool hears(int console, struct buffer *heard, const char *text, double seconds)
{
	double deadline = seconds_now() + seconds;
	struct pollfd watch = { .fd = console, .events = POLLIN };
	char chunk[4096];

	while (!memmem(buffer_text(heard), heard->length, text, strlen(text))) {
		int left = (int)((deadline - seconds_now()) * 1000);
		ssize_t got = left > 0 && poll(&watch, 1, left) > 0
				      ? read(console, chunk, sizeof(chunk))
				      : 0;

		if (got <= 0)
			return false;
		buffer_add(heard, chunk, got);
	}
	return true;
}

/* With no root file system, a kernel that boots all the way ends by saying that it has none. */
static bool try_kvm(struct machine *machine)
{
	struct arena *arena = machine->arena;
	struct command qemu = bare_qemu(machine);
	AUTO_BUFFER struct buffer heard = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	AUTO_CLOSE int console = ends[0];

	command_add(
		arena, &qemu, "-accel", "kvm", "-cpu", "host", "-smp", "2", "-m", "512M", "-append",
		arena_printf(arena, "%s %s panic=-1", machine->cpu->guest.console,
			     machine->cpu->guest.early_console),
		"-serial", arena_printf(arena, "file:%s", hand_as_path(machine, ends[1])), NULL);
	start_helper(machine, &qemu);
	bool boots = hears(console, &heard, "Linux version", KVM_FIRST_LINE_SECONDS) &&
		     hears(console, &heard, "Unable to mount root", KVM_BOOT_SECONDS);

	machine_stop(machine);
	return ftruncate(machine->messages, 0) == 0 && boots;
}

/* The answer holds until this machine is restarted, which may be on other hardware. */
bool machine_kvm_boots(struct machine *machine)
{
	struct arena *arena = machine->arena;
	AUTO_BUFFER struct buffer answer = { 0 };
	AUTO_BUFFER struct buffer known = { 0 };

	if (machine->cpu != own_cpu() || access("/dev/kvm", R_OK | W_OK) != 0)
		return false;
	const char *path = arena_printf(arena, "%s/kvm", cache_folder(arena, "vm"));

	read_file("/proc/sys/kernel/random/boot_id", &answer);
	if (read_sealed(path, &known) && starts_with(buffer_text(&known), buffer_text(&answer)))
		return ends_with(buffer_text(&known), "boots\n");
	bool boots = try_kvm(machine);

	buffer_add_text(&answer, boots ? "boots\n" : "fails\n");
	write_sealed(path, answer.data, answer.length, 0600);
	return boots;
}
