/* Gives the single file to a host that has no spile.  See wire.h for what is said. */
#include "common/files/files.h"
#include "common/files/own_files.h"
#include "common/target/cpu.h"
#include "hosts/remote/fleet.h"

#include <elf.h>
#include <string.h>

/* The login's shell may be csh or fish, so these have no single quote, backslash, ! or newline. */
#define FIND_AGENT                                                                                 \
	"command -v stap-agent >/dev/null && exec stap-agent; "                                    \
	"command -v spile >/dev/null && exec spile agent; "

/* The file loses its name while it is still empty, so nothing is left however the login ends.  To
 * run it empty shows whether its folder is mounted noexec.  The shell stays, to hold it open. */
#define TAKE_FILE                                                                                  \
	"echo; echo " WIRE_ABSENT " $(uname -m); read n || exit; f=/proc/$$/fd/3; k=; "            \
	"for p in \"${TMPDIR:-/tmp}\" /tmp /var/tmp /dev/shm /run \"$HOME\"; do "                  \
	"d=$p/spile.$$; mkdir -m 700 \"$d\" 2>/dev/null || continue; "                             \
	"{ true >\"$d/f\" && chmod 700 \"$d/f\" && \"$d/f\"; } 2>/dev/null && "                    \
	"exec 3<\"$d/f\" && k=1; rm -rf \"$d\"; [ -z $k ] || break; done; "                        \
	"[ -n \"$k\" ] || { echo " WIRE_NO_ROOM " folder; exit 1; }; "                             \
	"head -c $n >$f; [ $(wc -c <$f) = $n ] || { echo " WIRE_NO_ROOM " bytes; exit 1; }; "      \
	"(exec $f agent 3<&-); exit"

const char *sending_login(const struct remote_options *options)
{
	if (options->agent)
		return options->agent;
	return options->always_sends ? "sh -c '" TAKE_FILE "'" : "sh -c '" FIND_AGENT TAKE_FILE "'";
}

void sending_start(struct fleet *fleet, struct host *host, const char *machine)
{
	const char *cpu = cpu_named(machine) ? cpu_named(machine)->name : machine;
	const char *path = fleet->options->file_to_send ?: one_file_for(fleet->arena, cpu);
	AUTO_BUFFER struct buffer file = { 0 };

	if (!path) {
		host_fail(fleet, host,
			  "there is no single file for %s to send to it; make one with './dev "
			  "static %s' and name it with --remote-send=FILE, or install "
			  "spile-runtime there",
			  cpu, cpu);
		return;
	}
	if (!read_file(path, &file)) {
		host_fail(fleet, host, "cannot read %s, to send to it: %m", path);
		return;
	}
	const Elf64_Ehdr *header = (const void *)file.data;

	if (file.length >= sizeof(*header) && !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	    header->e_machine != (cpu_named(cpu) ? cpu_named(cpu)->elf_machine : EM_NONE)) {
		host_fail(fleet, host,
			  "it is %s, and %s is for another processor; make one with './dev static "
			  "%s'",
			  machine, path, cpu);
		return;
	}
	if (fleet->options->is_verbose)
		console_say(&fleet->console, "note", "sending %zu bytes of spile to %s",
			    file.length, host->address->name);
	buffer_printf(&host->wire.unsent, "%zu\n", file.length);
	buffer_add(&host->wire.unsent, file.data, file.length);
	host->kernel.was_sent_spile = true;
}

void sending_refused(struct fleet *fleet, struct host *host, const char *lack)
{
	host_fail(fleet, host, "spile cannot be sent to it, as %s, or install spile-runtime there",
		  same_text(lack, "folder")
			  ? "no program can be written and run in its $TMPDIR, /tmp, /var/tmp, "
			    "/dev/shm, /run or $HOME; mount one of them without noexec"
			  : "the file did not fit in its temporary folder; make room in its "
			    "$TMPDIR or /tmp");
}
