/* The parts of the guest that run on this machine.  Private to this folder. */
#ifndef HOSTS_VM_MACHINE_H
#define HOSTS_VM_MACHINE_H

#include "common/base/buffer.h"
#include "hosts/vm/vm.h"

#include <sys/types.h>

struct machine {
	struct arena *arena;
	const struct vm_options *options;
	const struct cpu *cpu;
	const char *qemu, *virtiofsd, *image, *initrd;
	bool use_kvm, virtiofsd_is_qemus;

	int link;     /* our end of the serial port of link.h */
	int console;  /* a file that holds the kernel's messages */
	int messages; /* a file that holds those of QEMU and virtiofsd */
	VEC(pid_t) helpers;
	VEC(int) handed; /* descriptors that the next helper inherits */

	bool may_boot_again;
	const char *boot_fault; /* what its kernel did, if that calls for a new boot */
	double earlier_seconds; /* spent on the boots before this one */
	double started;
	pid_t qemu_pid;
	double qemu_seconds; /* the processor time that it had used */
	double looked_at;    /* when that was read */
};

/* options.c: reads "64", "64M" or "2G". */
bool vm_parse_megabytes(const char *text, unsigned *megabytes);

/* initrd.c: the path of the cached initrd for the kernel.  Complains and returns NULL on failure.
 */
const char *vm_initrd(struct kernel *kernel);

/* qemu.c.  Those that return false have complained.  No helper outlives the calling thread. */
bool machine_find_programs(struct machine *machine);
bool machine_kvm_boots(struct machine *machine);
bool machine_start(struct machine *machine);
void machine_stop(struct machine *machine);

/* log.c.  The expression is an extended regular one, for a line of the kernel's log, or of what
 * QEMU and virtiofsd have printed. */
bool machine_logged(const struct machine *machine, const char *expression);
bool machine_helper_said(const struct machine *machine, const char *expression);
void machine_show_logs(const struct machine *machine);

/* boot.c.  Call the first every second or so, until the guest is up; it sets `boot_fault`.  The
 * second warns if the log of a guest that has failed shows a known fault of this QEMU. */
bool machine_needs_new_boot(struct machine *machine);
void machine_explain_crash(const struct machine *machine);

enum ending {
	ENDING_EXITED,
	ENDING_TIMED_OUT,
	ENDING_ABORTED,
	ENDING_NO_BOOT,
	ENDING_BOOT_AGAIN,
	ENDING_DIED
};

/* serve.c: gives a started machine its job and serves it to the end, then stops the machine.
 * Sets `status` for ENDING_EXITED and ENDING_ABORTED. */
enum ending machine_serve(struct machine *machine, const text_list *words, int *status);

#endif
