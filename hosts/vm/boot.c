/* Recognises the three known faults of an emulated guest.
 *
 * A stale breakpoint: the kernel patches its text by way of a breakpoint, and one CPU goes on
 * running that after another has taken it out.  It is common in QEMU 7.2.  In 10.0 it is so rare
 * that, once our code may have run, it is not offered as the cause.
 *
 * A stalled boot: a CPU's timer falls silent, and whatever waits on it waits for ever.  It was seen
 * in QEMU 10.0, and no version is known to be free of it.
 *
 * An assertion in QEMU 10.0: one CPU uses a map of memory that another has just replaced, as
 * happens while the kernel sets up its devices.
 *
 * Until the guest is up no module of ours is loaded, so a new boot hides nothing. */
#include "hosts/vm/machine.h"

#include "common/system/process.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FIRST_BETTER_QEMU 10

#define BREAKPOINT_PATTERN "int3: "
#define ASSERTION_PATTERN "iotlb_to_section: Assertion"
#define LOCKUP_PATTERN "soft lockup"
#define STALL_PATTERN "rcu.*detected.* stall|" LOCKUP_PATTERN

/* A report marks the next byte to run.  A breakpoint traps after the first byte of a patched nop,
 * call or jump, and one that is really in memory shows there as cc.  A CPU that is sent back to try
 * again spins at that first byte. */
#define TRAPPED_IN_PATCH "Code: .* (0f <1f> 44 00 00|66 <90>|e[89b] <..>)"
#define SPINS_AT_PATCH "Code: .* (<0f> 1f 44 00 00|<66> 90|<e[89b]>)"

/* A boot keeps a processor busy.  A kernel with no timer left cannot log that it is stuck. */
#define ASLEEP_SECONDS 10.0
#define ASLEEP_SHARE 0.05

static bool can_go_stale(const struct machine *machine)
{
	return !machine->use_kvm && !machine->options->instruction_clock &&
	       machine->options->cpus != 1;
}

static bool has_old_qemu(const struct machine *machine)
{
	static const char before[] = "QEMU emulator version ";
	AUTO_BUFFER struct buffer said = { 0 };
	struct command command = { 0 };

	command_add(machine->arena, &command, machine->qemu, "--version", NULL);
	command_run(&command, &said);
	const char *version = strstr(buffer_text(&said), before);

	return version && strtol(version + strlen(before), NULL, 10) < FIRST_BETTER_QEMU;
}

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
	if (!machine->may_boot_again || machine->use_kvm)
		return false;
	if (machine_logged(machine, BREAKPOINT_PATTERN))
		machine->boot_fault = can_go_stale(machine) ? "ran a stale breakpoint" : NULL;
	else if (machine_logged(machine, STALL_PATTERN))
		machine->boot_fault = "stalled";
	else if (machine_helper_said(machine, ASSERTION_PATTERN))
		machine->boot_fault = "crashed QEMU";
	else if (is_asleep(machine))
		machine->boot_fault = "lay idle";
	return machine->boot_fault != NULL;
}

void machine_explain_crash(const struct machine *machine)
{
	bool trapped = machine_logged(machine, BREAKPOINT_PATTERN) &&
		       machine_logged(machine, TRAPPED_IN_PATCH);
	bool spins =
		machine_logged(machine, LOCKUP_PATTERN) && machine_logged(machine, SPINS_AT_PATCH);

	if ((trapped || spins) && can_go_stale(machine) && has_old_qemu(machine))
		caution("the guest seems to have run a stale breakpoint, a known fault of QEMU "
			"before version %d; use a later QEMU, or --vm-cpus 1",
			FIRST_BETTER_QEMU);
}
