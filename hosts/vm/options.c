/* The --vm options. */
#include "hosts/vm/vm.h"

#include "common/files/files.h"
#include "common/files/outputs.h"
#include "hosts/vm/link.h"
#include "hosts/vm/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CPUS 255
#define MIN_MEMORY_MB 128

static const struct flag flags[] = {
	{ 0, "vm", NULL, "run in a throw-away QEMU guest", NULL },
	{ 0, "vm-shell", "COMMAND", "run a shell command there, in place of a script", NULL },
	{ 0, "vm-cpus", "N", "give the guest N CPUs (2)", NULL },
	{ 0, "vm-memory", "SIZE", "give the guest that much memory (2G)", NULL },
	{ 0, "vm-disk", "SIZE|FILE", "add an empty disk, or a copy of FILE", NULL },
	{ 0, "vm-append", "WORDS", "add to the guest kernel's command line", NULL },
	{ 0, "vm-forward", "PORT:PORT", "forward a TCP port of 127.0.0.1 to the guest", NULL },
	{ 0, "vm-share", "FOLDER", "keep what the guest writes in FOLDER", NULL },
	{ 0, "vm-icount", NULL, "a clock that takes 1 ns an instruction", NULL },
	{ 0, "vm-timeout", "SECONDS", "end the guest after that long, with status 124", NULL },
	{ 0, "vm-accel", "auto|kvm|tcg", "choose between KVM and emulation (auto)", NULL },
	{ 0, "vm-log", "FILE", "write the guest kernel's whole log to FILE", NULL },
};

bool vm_parse_megabytes(const char *text, unsigned *megabytes)
{
	char *unit;
	unsigned long long number = strtoull(text, &unit, 10);

	if (!isdigit((unsigned char)text[0]) || number == 0 || number > (1U << 21) ||
	    (unit[0] && (unit[1] || !strchr("MmGg", unit[0]))))
		return false;
	*megabytes = toupper((unsigned char)unit[0]) == 'G' ? number * 1024 : number;
	return true;
}

static bool parse_count(const char *text, unsigned most, unsigned *count)
{
	int64_t number;

	if (!parse_integer(text, &number) || number < 1 || number > most)
		return false;
	*count = number;
	return true;
}

static bool add_forward(struct arena *arena, struct vm_options *options, const char *value)
{
	const char *colon = strchr(value, ':');
	unsigned host;
	unsigned guest;

	if (!colon || !parse_count(arena_strndup(arena, value, colon - value), UINT16_MAX, &host) ||
	    !parse_count(colon + 1, UINT16_MAX, &guest))
		return false;
	vec_push(arena, &options->forwards, ((struct vm_forward){ host, guest }));
	return true;
}

static uint32_t add_share(struct arena *arena, struct vm_options *options, const char *folder,
			  bool in_place)
{
	vec_each(share, &options->shares)
		if (share.in_place == in_place && same_text(share.folder, folder))
			return share_index;
	vec_push(arena, &options->shares,
		 ((struct vm_share){ arena_strdup(arena, folder), in_place }));
	return options->shares.count - 1;
}

static bool set_accel(struct vm_options *options, const char *value)
{
	static const char *const names[] = {
		[VM_ACCEL_AUTO] = "auto", [VM_ACCEL_KVM] = "kvm", [VM_ACCEL_TCG] = "tcg"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (same_text(names[i], value)) {
			options->accel = i;
			return true;
		}
	return false;
}

/* Returns NULL, or what the value should have been. */
static const char *apply(struct arena *arena, struct vm_options *options, const char *name,
			 const char *value)
{
	unsigned size;

	if (same_text(name, "vm-shell")) {
		options->shell = value;
	} else if (same_text(name, "vm-icount")) {
		options->instruction_clock = true;
	} else if (same_text(name, "vm-log")) {
		options->log = value;
	} else if (same_text(name, "vm-append")) {
		vec_push(arena, &options->boot_arguments, value);
	} else if (same_text(name, "vm-cpus")) {
		if (!parse_count(value, MAX_CPUS, &options->cpus))
			return "a number from 1 to 255";
	} else if (same_text(name, "vm-timeout")) {
		if (!parse_count(value, INT32_MAX / 1000, &options->time_limit))
			return "a number of seconds above 0";
	} else if (same_text(name, "vm-memory")) {
		if (!vm_parse_megabytes(value, &options->memory_mb) ||
		    options->memory_mb < MIN_MEMORY_MB)
			return "a size of 128M or more, such as 512M or 4G";
	} else if (same_text(name, "vm-disk")) {
		if (!vm_parse_megabytes(value, &size) && (!file_exists(value) || is_folder(value)))
			return "a size such as 64M, or a disk image that exists";
		vec_push(arena, &options->disks, value);
	} else if (same_text(name, "vm-forward")) {
		if (!add_forward(arena, options, value))
			return "a port of this machine and one of the guest, as in 2222:22";
	} else if (same_text(name, "vm-accel")) {
		if (!set_accel(options, value))
			return "auto, kvm or tcg";
	} else if (same_text(name, "vm-share")) {
		AUTO_FREE char *real = realpath(value, NULL);

		if (!real || !is_folder(real) || same_text(real, "/"))
			return "a folder that exists, other than /";
		add_share(arena, options, real, true);
	}
	return NULL;
}

static bool take_flag(struct arena *arena, void *target, const struct flag *flag, const char *value)
{
	struct vm_options *options = target;
	const char *wanted =
		apply(arena, options, flag->name, arena_strdup(arena, value ? value : ""));

	options->wanted = true;
	return !wanted || complain("--%s takes %s, not '%s'", flag->name, wanted, value);
}

void vm_add_flags(struct flag_parser *parser, struct vm_options *options)
{
	flags_add_group(parser, "Options for running in a guest; each implies --vm:", take_flag,
			options);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		flags_add(parser, flags[i]);
}

const char *vm_output(struct arena *arena, struct vm_options *options, const char *path)
{
	struct stat status;

	if (is_own_stream(path) || same_text(path, "-"))
		return path;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
		complain("the guest cannot write to %s, which is not a plain file; "
			 "redirect the standard output to it instead",
			 path);
		return NULL;
	}
	/* A link has to be followed here, since the guest would follow it into its own files. */
	AUTO_FREE char *target = strchr(path, '%') ? NULL : realpath(path, NULL);
	const char *whole = target ? target : path;
	size_t name = target ? strlen(whole) : strcspn(whole, "%");

	while (name > 0 && (whole[name - 1] != '/' || whole[name] == '/' || !whole[name]))
		name--;
	AUTO_FREE char *folder = realpath(name ? arena_strndup(arena, whole, name) : ".", NULL);

	if (!folder || access(folder, W_OK) != 0) {
		complain("cannot write to %s: %m", path);
		return NULL;
	}
	return arena_printf(arena, LINK_OUTPUT_FOLDER "/%u/%s",
			    add_share(arena, options, folder, false), whole + name);
}
