/* One guest from start to end, and the verdict on it. */
#include "loader/vm/machine.h"

#include "common/files.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOG_LINES 80

enum {
	MOST_BOOTS = 3
};

/* Reopened, so as to read from the start whatever has been done to the descriptor's offset. */
static void read_whole(int fd, struct buffer *out)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	AUTO_BUFFER struct buffer raw = { 0 };

	read_file(path, &raw);
	for (size_t i = 0; i < raw.length; i++)
		if (raw.data[i] != '\r' && raw.data[i] != '\0')
			buffer_add_char(out, raw.data[i]);
}

/* Where the first line that tells of a fault starts; -1 if there is none. */
static regoff_t first_fault(const char *log)
{
	regex_t pattern;
	regmatch_t match;

	if (regcomp(&pattern, "^.*(" VM_FAULT_PATTERN ")", REG_EXTENDED | REG_NEWLINE) != 0)
		die("out of memory");
	bool found = regexec(&pattern, log, 1, &match, 0) == 0;

	regfree(&pattern);
	return found ? match.rm_so : -1;
}

/* The lines from the first fault on, or else the last ones. */
static void show_log(const char *title, const char *log)
{
	regoff_t fault = first_fault(log);
	const char *from = log + (fault >= 0 ? (size_t)fault : strlen(log));
	const char *to = from;

	if (fault >= 0) {
		for (int lines = 0; *to && lines < LOG_LINES; to++)
			lines += *to == '\n';
	} else {
		for (int lines = 0; from > log; from--)
			if (from[-1] == '\n' && ++lines > LOG_LINES)
				break;
	}
	if (to > from)
		fprintf(stderr, "%s:\n%.*s%s", title, (int)(to - from), from,
			to[-1] == '\n' ? "" : "\n");
}

static int judge(const struct machine *machine, enum ending ending, int status)
{
	AUTO_BUFFER struct buffer log = { 0 };
	AUTO_BUFFER struct buffer messages = { 0 };

	read_whole(machine->console, &log);
	switch (ending) {
	case ENDING_ABORTED:
		return status;
	case ENDING_EXITED:
		if (first_fault(buffer_text(&log)) < 0)
			return status;
		complain("the guest's kernel logged a fault");
		status = VM_STATUS_FAULT;
		break;
	case ENDING_TIMED_OUT:
		complain("the guest was ended at its time limit; raise it with --vm-timeout");
		status = VM_STATUS_TIMED_OUT;
		break;
	case ENDING_NO_BOOT:
		complain("the guest did not boot%s",
			 machine->use_kvm ? " under KVM; try --vm-accel=tcg" : "");
		status = 1;
		break;
	case ENDING_DIED:
		complain("the guest died before its command ended");
		status = VM_STATUS_FAULT;
		break;
	}
	read_whole(machine->messages, &messages);
	show_log("QEMU and virtiofsd said", buffer_text(&messages));
	show_log("The guest's kernel log", buffer_text(&log));
	return status;
}

static bool prepare(struct machine *machine, struct kernel *kernel)
{
	const struct vm_options *options = machine->options;

	if (options->instruction_clock && (options->cpus > 1 || options->accel == VM_ACCEL_KVM))
		return complain("--vm-icount emulates one CPU; leave out --vm-cpus and --vm-accel");
	machine->image = kernel_image(kernel);
	if (!machine->image)
		return complain("there is no image of kernel %s to boot, at /boot/vmlinuz-%s or "
				"%s/vmlinuz; install the package linux-image-%s, or choose another "
				"kernel with -r",
				kernel->release, kernel->release, kernel->modules_folder,
				kernel->release);
	if (!machine_find_programs(machine))
		return false;
	machine->initrd = vm_initrd(kernel);
	if (!machine->initrd)
		return false;
	machine->messages = memfd_create("messages", MFD_CLOEXEC);
	machine->console =
		options->log ? open(options->log, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
			     : memfd_create("console", MFD_CLOEXEC);
	if (machine->messages < 0 || machine->console < 0)
		return complain("cannot write %s: %m", options->log ? options->log : "the log");
	fcntl(machine->messages, F_SETFL, O_APPEND);
	machine->use_kvm = options->accel == VM_ACCEL_KVM ||
			   (options->accel == VM_ACCEL_AUTO && !options->instruction_clock &&
			    machine_kvm_boots(machine));
	return true;
}

/* An emulated CPU now and then runs a breakpoint that the kernel, patching its own text, has just
 * taken out on another.  Before the guest is up, nothing is lost by starting again. */
static bool crashed_by_emulation(const struct machine *machine, enum ending ending)
{
	AUTO_BUFFER struct buffer log = { 0 };

	read_whole(machine->console, &log);
	return ending == ENDING_NO_BOOT && !machine->use_kvm && strstr(buffer_text(&log), "int3: ");
}

/* Returns false, with nothing said, if `may_retry` and the guest is worth booting again. */
static bool run_once(struct kernel *kernel, const struct vm_options *options,
		     const text_list *words, bool may_retry, int *status)
{
	struct machine machine = { .arena = kernel->arena,
				   .options = options,
				   .link = -1,
				   .console = -1,
				   .messages = -1 };
	bool is_final = true;

	*status = 1;
	if (prepare(&machine, kernel) && machine_start(&machine)) {
		enum ending ending = machine_serve(&machine, words, status);

		is_final = !may_retry || !crashed_by_emulation(&machine, ending);
		if (is_final)
			*status = judge(&machine, ending, *status);
	}
	machine_stop(&machine);
	close_indirect(&machine.link);
	close_indirect(&machine.console);
	close_indirect(&machine.messages);
	return is_final;
}

int vm_run(struct kernel *kernel, const struct vm_options *options, const text_list *words)
{
	const char *shell[] = { "/bin/sh", "-c", options->shell };
	text_list shell_words = { .items = shell, .count = ARRAY_SIZE(shell) };
	int status;

	/* None of our own descriptors may take the place of a closed standard one. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return 1;
	fflush(NULL);
	for (int boots = 1; !run_once(kernel, options, options->shell ? &shell_words : words,
				      boots < MOST_BOOTS, &status);)
		boots++;
	return status;
}
