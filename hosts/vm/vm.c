/* One guest from start to end, and the verdict on it. */
#include "hosts/vm/machine.h"

#include "common/files/files.h"
#include "common/files/outputs.h"
#include "common/files/sysroot.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MOST_BOOTS = 3
};

static int judge(const struct machine *machine, enum ending ending, int status)
{
	switch (ending) {
	case ENDING_ABORTED:
		return status;
	case ENDING_BOOT_AGAIN:
		caution("booting the guest again: its kernel %s before any command ran, which is a "
			"known fault under emulation",
			machine->boot_fault);
		return status;
	case ENDING_EXITED:
		if (!machine_logged(machine, VM_FAULT_PATTERN))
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
	machine_explain_crash(machine);
	machine_show_logs(machine);
	return status;
}

static bool prepare(struct machine *machine, struct kernel *kernel)
{
	const struct vm_options *options = machine->options;
	struct stat log;

	if (options->instruction_clock && options->accel == VM_ACCEL_KVM)
		return complain("--vm-icount needs an emulated guest; leave out --vm-accel");
	machine->cpu = kernel_cpu(kernel);
	if (machine->cpu != own_cpu() && !sysroot())
		return complain(
			"kernel %s is for %s, so its guest cannot run this machine's programs; "
			"give --sysroot a folder with a system for %s",
			kernel->release, machine->cpu->name, machine->cpu->name);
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
	machine->console = options->log ? private_open(options->log, O_RDWR | O_TRUNC)
					: memfd_create("console", MFD_CLOEXEC);
	if (machine->messages < 0 || machine->console < 0)
		return complain("cannot write %s: %m", options->log ? options->log : "the log");
	if (fstat(machine->console, &log) == 0 && !S_ISREG(log.st_mode))
		return complain("--vm-log takes a regular file, since it is read back to find the "
				"kernel's faults, and %s is not one; name a file, and follow it "
				"with tail -f",
				options->log);
	fcntl(machine->messages, F_SETFL, O_APPEND);
	machine->use_kvm = options->accel == VM_ACCEL_KVM ||
			   (options->accel == VM_ACCEL_AUTO && !options->instruction_clock &&
			    machine_kvm_boots(machine));
	return true;
}

/* Returns false if the guest is to be booted again. */
static bool run_once(struct machine *machine, struct kernel *kernel, const text_list *words,
		     int *status)
{
	enum ending ending = ENDING_NO_BOOT;

	*status = 1;
	if (prepare(machine, kernel) && machine_start(machine)) {
		ending = machine_serve(machine, words, status);
		*status = judge(machine, ending, *status);
	}
	machine_stop(machine);
	close_indirect(&machine->link);
	close_indirect(&machine->console);
	close_indirect(&machine->messages);
	return ending != ENDING_BOOT_AGAIN;
}

int vm_run(struct kernel *kernel, const struct vm_options *options, const text_list *words)
{
	const char *shell[] = { "/bin/sh", "-c", options->shell };
	text_list shell_words = { .items = shell, .count = ARRAY_SIZE(shell) };
	double spent = 0;
	int status;

	/* None of our own descriptors may take the place of a closed standard one. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return 1;
	AUTO_CLOSE int claim = -1;

	if (options->log && !claim_output(options->log, &claim))
		return 1;
	fflush(NULL);
	for (int boots = 1;; boots++) {
		struct machine machine = { .arena = kernel->arena,
					   .options = options,
					   .may_boot_again = boots < MOST_BOOTS,
					   .earlier_seconds = spent,
					   .link = -1,
					   .console = -1,
					   .messages = -1 };

		if (run_once(&machine, kernel, options->shell ? &shell_words : words, &status))
			return status;
		spent += seconds_now() - machine.started;
	}
}
