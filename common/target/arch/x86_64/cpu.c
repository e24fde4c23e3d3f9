/* The description of x86-64. */
#include "common/target/arch/x86_64/x86_64.h"
#include "runtime/arch/x86_64/cpu/registers.h"

#include <elf.h>
#include <string.h>

#define KERNEL_MAP UINT64_C(0xffffffff80000000)

static bool kernel_payload(const char **data, size_t *size)
{
	/* Offsets in the header of the boot protocol. */
	enum {
		SETUP_SECTORS = 0x1f1,
		MAGIC = 0x202,
		PAYLOAD = 0x248,
		HEADER_END = 0x250,
		SECTOR = 512
	};
	struct {
		uint32_t offset, length;
	} payload;

	if (*size < HEADER_END || memcmp(*data, ELFMAG, SELFMAG) == 0 ||
	    memcmp(*data + MAGIC, "HdrS", 4) != 0)
		return false;
	memcpy(&payload, *data + PAYLOAD, sizeof(payload));
	size_t start = ((size_t)(uint8_t)(*data)[SETUP_SECTORS] + 1) * SECTOR + payload.offset;
	bool is_whole = start + payload.length <= *size;

	*data += is_whole ? start : 0;
	*size = is_whole ? payload.length : 0;
	return true;
}

static uint64_t kernel_link_address(struct kernel *kernel)
{
	int64_t start, alignment;

	if (!parse_integer(kernel_config(kernel, "CONFIG_PHYSICAL_START"), &start) ||
	    !parse_integer(kernel_config(kernel, "CONFIG_PHYSICAL_ALIGN"), &alignment))
		start = alignment = 0x1000000;
	return KERNEL_MAP + ((start + alignment - 1) & -alignment);
}

static size_t absolute_relocation_size(unsigned type)
{
	return type == R_X86_64_64 ? 8 : type == R_X86_64_32 || type == R_X86_64_32S ? 4 : 0;
}

static const int argument_slots[] = { STP_ARGUMENT_SLOTS };

static bool is_always_saved(int64_t slot)
{
	for (size_t i = 0; i < ARRAY_SIZE(argument_slots); i++)
		if (slot == argument_slots[i])
			return true;
	return slot == STP_AX || slot == STP_SP;
}

static const int slots[] = { STP_DWARF_SLOTS }, slots_32[] = { STP_DWARF_SLOTS_32 };

const struct cpu x86_64_cpu = {
	.name = "x86_64",
	.machine = "x86_64",
	.debian_name = "amd64",
	.config_option = "CONFIG_X86_64",
	.source_folder = "x86",
	.boot_image = "arch/x86/boot/bzImage",

	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.absolute_relocation_size = absolute_relocation_size,
	.kernel_payload = kernel_payload,
	.kernel_link_address = kernel_link_address,

	.registers = { slots, ARRAY_SIZE(slots), 17, 16 },
	.registers_32 = { slots_32, ARRAY_SIZE(slots_32), 21, 8 },
	.hooks = { .slot_count = STP_SLOTS,
		   .arguments = argument_slots,
		   .syscall_arguments = (const int[]){ STP_SYSCALL_REGISTERS },
		   .pointers = (const int[]){ STP_POINTER_SLOTS(0), STP_BX, -1 },
		   .argument_count = ARRAY_SIZE(argument_slots),
		   .result = STP_AX,
		   .syscall_number = STP_ORIG_AX,
		   .syscall_number_size = 8,
		   .ip = STP_IP,
		   .sp = STP_SP,
		   .breakpoint_size = 1,
		   .call_size = 8 },
	.is_always_saved = is_always_saved,
	.parse_operand = x86_64_parse_operand,

	.syscalls = &x86_64_syscalls,
	.vdso_prefix = "__vdso_",
	.char_is_signed = true,

	/* The older board routes interrupts by an ACPI method that costs 0.2 s for each device.  A
	 * fifth level of page tables only slows emulation down.  CPUs that take turns would each
	 * spin while the rest start, and then fail to time their delay loops. */
	.guest = { .package = "qemu-system-x86",
		   .board = "q35,sata=off,smbus=off,smm=off,vmport=off",
		   .emulated_cpu = "max,la57=off",
		   .console = "console=ttyS0",
		   .early_console = "earlyprintk=ttyS0",
		   .boot_arguments = "no_timer_check",
		   .emulated_arguments = "tsc=reliable",
		   .crowded_arguments = "cpuhp.parallel=0 lpj=10000000" },

	.hazards[HAZARD_RUNS_PROBES] =
		GLOBS("optimized_callback", "__fentry__", "text_poke*", "__text_poke",
		      "smp_text_poke*", "poke_int3_handler", "do_sync_core"),
	.hazards[HAZARD_HANDLES_TRAPS] =
		GLOBS("asm_*", "exc_int3", "exc_debug*", "exc_nmi", "exc_double_fault",
		      "exc_machine_check", "do_int3*", "default_do_nmi", "nmi_handle",
		      "notify_debug", "fixup_bad_iret", "sync_regs"),
	.hazards[HAZARD_STUB] = GLOBS("__x86_indirect_*", "__x86_return_*", "*_return_thunk",
				      "srso_*", "retbleed_*", "ret_from_fork_asm"),
	.hazards[HAZARD_HALF_SET_UP] =
		GLOBS("__switch_to_asm", "start_secondary", "secondary_startup_*", "startup_*",
		      "cpu_init", "cpu_init_exception_handling", "cr4_init", "verify_cpu",
		      "load_percpu_segment", "load_direct_gdt", "switch_to_new_gdt",
		      "load_current_idt", "switch_gdt_and_percpu_base", "native_load_*",
		      "native_write_cr*", "native_irq_*", "native_save_fl",
		      "__restore_processor_state", "do_suspend_lowlevel", "relocate_kernel"),
	.hazards[HAZARD_NO_RETURN] =
		GLOBS("*play_dead", "stop_this_cpu", "rewind_stack_and_make_dead"),
};
