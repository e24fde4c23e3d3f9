/* Tells when an emulated boot has gone wrong in a way that the next is unlikely to.  A CPU now and
 * then runs a breakpoint that the kernel, patching its own text, has just taken out on another; or
 * its timer falls silent, and whatever waits on it waits for ever.  Until the guest is up, nothing
 * is lost by starting again. */
#include "loader/vm/machine.h"

#include <time.h>

#define SPOILED_PATTERN "int3: |rcu.*detected.* stall|soft lockup"

/* A boot keeps a processor busy.  A kernel with no timer left cannot log that it is stuck. */
#define ASLEEP_SECONDS 10.0
#define ASLEEP_SHARE 0.05

static bool is_asleep(struct machine *machine)
{
	double now = seconds_now();
	double passed = now - machine->looked_at;
	clockid_t clock;

	if (passed < ASLEEP_SECONDS || clock_getcpuclockid(machine->qemu_pid, &clock) != 0)
		return false;
	double before = machine->qemu_seconds;

	machine->looked_at = now;
	machine->qemu_seconds = (double)clock_ns(clock) / 1e9;
	return machine->qemu_seconds - before < passed * ASLEEP_SHARE;
}

bool machine_needs_new_boot(struct machine *machine)
{
	return machine->may_boot_again && !machine->use_kvm &&
	       (machine_logged(machine, SPOILED_PATTERN) || is_asleep(machine));
}
