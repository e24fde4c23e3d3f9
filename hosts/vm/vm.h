/* Runs a command as root in a throw-away QEMU guest that sees this machine's files. */
#ifndef HOSTS_VM_VM_H
#define HOSTS_VM_VM_H

#include "common/target/cpu.h"
#include "common/text/flags.h"

#define VM_STATUS_TIMED_OUT 124
#define VM_STATUS_FAULT 125 /* the guest's kernel died, or logged a fault */

/* An extended regular expression for the lines of a kernel log that tell of a fault. */
#define VM_FAULT_PATTERN                                                                           \
	"BUG:|kernel BUG at|\\[ cut here ]|Oops|general protection fault|Kernel panic|UBSAN:|"     \
	"rcu.*detected.* stall|INFO: task .* blocked for|turning off the locking correctness|"     \
	"WARNING: (CPU|possible|inconsistent|suspicious|bad |held lock|lock held|Nested lock|"     \
	"chain_key|.*-unsafe lock order|.* still has locks held|.* at .*, CPU#)|"                  \
	"kmemleak: (Cannot|Kernel memory leak detector disabled|Trying)"

enum vm_accel {
	VM_ACCEL_AUTO,
	VM_ACCEL_KVM,
	VM_ACCEL_TCG
};

struct vm_forward {
	uint16_t host_port, guest_port;
};

/* A folder of this machine that the guest can write to. */
struct vm_share {
	const char *folder;
	bool in_place; /* at its own path; otherwise only under the name that vm_output() gave */
};

/* A zeroed struct asks for the defaults. */
struct vm_options {
	bool wanted;	   /* --vm, or any other of these options, was given */
	const char *shell; /* --vm-shell: run this in place of a script */
	bool instruction_clock;
	enum vm_accel accel;
	unsigned cpus, memory_mb, time_limit;
	const char *log;
	text_list disks, boot_arguments;
	VEC(struct vm_forward) forwards;
	VEC(struct vm_share) shares;
};

/* Adds the --vm options, as a group that fills in `options`. */
void vm_add_flags(struct flag_parser *parser, struct vm_options *options);

/* Call this for the value of each output flag, and give the guest's command the path that comes
 * back.  What the command writes there, or under names made from it (rotated files, strftime
 * patterns, a folder's contents), reaches this machine as it is written.  Complains and returns
 * NULL if it cannot. */
const char *vm_output(struct arena *arena, struct vm_options *options, const char *path);

/* Boots `kernel` and runs `words` there, or options->shell if that is set (`words` may then be
 * NULL), with our folder, environment, input, output and signals.  Returns the command's exit
 * status, 128 + the signal that ended it, a VM_STATUS, or 1 if no guest could start.  It has
 * said why in the last two cases.  SIGALRM makes the time limit fall due at once. */
int vm_run(struct kernel *kernel, const struct vm_options *options, const text_list *words);

#endif
