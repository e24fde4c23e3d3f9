/* The description of arm64. */
#include "common/target/arch/arm64/arm64.h"
#include "runtime/arch/arm64/cpu/registers.h"

#include <elf.h>

/* After the room for modules, in the upper half of the kernel's addresses. */
static uint64_t kernel_link_address(struct kernel *kernel)
{
	int64_t bits;

	if (!parse_integer(kernel_config(kernel, "CONFIG_ARM64_VA_BITS"), &bits) || bits > 48 ||
	    bits < 36)
		bits = 48;
	return (UINT64_C(2) << 30) - (UINT64_C(1) << (bits - 1));
}

static size_t absolute_relocation_size(unsigned type)
{
	return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
}

static bool is_always_saved(int64_t slot)
{
	return slot <= STP_X8 || (slot >= STP_FP && slot <= STP_SP);
}

static const int slots[] = { STP_DWARF_SLOTS }, argument_slots[] = { STP_ARGUMENT_SLOTS };

const struct cpu arm64_cpu = {
	.name = "arm64",
	.machine = "aarch64",
	.debian_name = "arm64",
	.config_option = "CONFIG_ARM64",
	.source_folder = "arm64",
	.boot_image = "arch/arm64/boot/Image",

	.elf_machine = EM_AARCH64,
	.elf_machine_32 = EM_AARCH64,
	.absolute_relocation_size = absolute_relocation_size,
	.kernel_payload = arm64_kernel_payload,
	.place_flat_kernel = arm64_place_flat_kernel,
	.kernel_link_address = kernel_link_address,

	.registers = { slots, ARRAY_SIZE(slots), 64, 32 },
	.hooks = { .slot_count = STP_ORIG_X0,
		   .arguments = argument_slots,
		   .syscall_arguments = (const int[]){ STP_SYSCALL_REGISTERS },
		   .pointers = (const int[]){ STP_POINTER_SLOTS(0), -1 },
		   .argument_count = ARRAY_SIZE(argument_slots),
		   .result = STP_RESULT,
		   .syscall_number = STP_SYSCALLNO,
		   .syscall_number_size = 4,
		   .ip = STP_IP,
		   .sp = STP_SP },
	.is_always_saved = is_always_saved,
	.parse_operand = arm64_parse_operand,

	.syscalls = &arm64_syscalls,
	.vdso_prefix = "__kernel_",

	.reorders_memory = true,
	.step_enders = GLOBS("reinstall_suspended_bps", "try_step_suspended_breakpoints"),

	/* Long vectors, and the standard way to sign an address, are slow to emulate.  An emulated
	 * counter of cycles would count only this machine's time. */
	.guest = { .package = "qemu-system-arm",
		   .board = "virt,gic-version=max",
		   .emulated_cpu = "max,pauth-impdef=on,sve=off,sme=off,lpa2=off,pmu=off",
		   .console = "console=ttyAMA0",
		   .early_console = "earlycon",
		   .boot_arguments = "",
		   .emulated_arguments = "kpti=off",
		   .crowded_arguments = "" },

	.hazards[HAZARD_RUNS_PROBES] = GLOBS(
		"*aarch64_insn_patch*", "*aarch64_insn_write", "aarch64_insn_read", "patch_map",
		"patch_unmap", "__set_fixmap", "simulate_*", "__kretprobe_*", "recycle_rp_inst",
		"setup_singlestep", "reenter_kprobe", "post_kprobe_handler"),
	.hazards[HAZARD_HANDLES_TRAPS] = GLOBS(
		"vectors", "el1*_*", "el0*_sync*", "ret_to_*", "arm64_enter_*", "arm64_exit_*",
		"do_debug_exception", "debug_exception_*", "do_el1_*", "*brk_handler",
		"call_*break_hook", "call_step_hook", "*single_step*", "do_watchpoint",
		"do_breakpoint", "watchpoint_*", "breakpoint_handler", "toggle_bp_registers",
		"*_wb_reg", "try_step_suspended_breakpoints", "reinstall_suspended_bps", "*sdei_*",
		"call_on_irq_stack", "handle_bad_stack"),
	.hazards[HAZARD_STUB] = GLOBS("__kvm_nvhe_*", "__kvm_hyp_*", "__hyp_*", "__pi_*",
				      "__efistub_*", "tramp_*", "ret_from_fork", "*_veneer"),
	.hazards[HAZARD_HALF_SET_UP] = GLOBS(
		"cpu_switch_to", "secondary_*", "__secondary_*", "primary_entry", "__primary_*",
		"__cpu_setup", "__enable_mmu", "idmap_*", "cpu_do_*", "cpu_resume", "_cpu_resume",
		"cpu_suspend", "__cpu_suspend_*", "cpu_soft_restart", "arm64_relocate_*",
		"cpu_replace_ttbr1", "__cpu_replace_ttbr1", "init_kernel_el", "finalise_el2"),
	.hazards[HAZARD_NO_RETURN] = GLOBS("cpu_die", "cpu_die_early", "local_cpu_stop",
					   "panic_smp_self_stop", "cpu_park_loop"),
};
