/* What stap and the guest's first process say to each other, over one virtio serial port.
 *
 * Each message is a struct link_header and `length` bytes; texts include their NUL.  The two ends
 * always come from one build, so there is no version. */
#ifndef HOSTS_VM_LINK_H
#define HOSTS_VM_LINK_H

#include <stdint.h>

#define LINK_CHUNK 32000 /* the most input or output in one message */
#define LINK_HAS_SYSROOT                                                                           \
	"spile_sysroot" /* on the kernel's command line, and so in the environment */
#define LINK_OUTPUT_FOLDER "/run/spile-output"
#define LINK_GUEST_ADDRESS "10.0.2.15"

enum link_kind {
	/* From the guest. */
	LINK_READY,
	LINK_STDOUT,
	LINK_STDERR,
	LINK_WANT_INPUT, /* input comes one message at a time, so that signals never wait for it */
	LINK_EXIT,	 /* value: the status.  Nothing follows */

	/* To the guest: the job, which LINK_START ends. */
	LINK_WORD,
	LINK_SETTING,
	LINK_FOLDER,
	LINK_HOSTNAME,
	LINK_CLOCK,  /* a struct timespec */
	LINK_SHARE,  /* value: N of the tag shareN; the text is where to mount it */
	LINK_OUTPUT, /* value: N of the tag shareN, to appear as LINK_OUTPUT_FOLDER/N */
	LINK_DISKS,
	LINK_NETWORK,
	LINK_START, /* value: 1 if output and errors are one stream */

	/* To the guest, while the command runs. */
	LINK_STDIN,  /* empty at the end of the input */
	LINK_SIGNAL, /* value: the signal; negative for the command's whole process group */
	LINK_CLOSE,  /* value: LINK_STDOUT or LINK_STDERR, which nobody reads any more */
};

struct link_header {
	uint32_t kind;
	int32_t value;
	uint32_t length;
};

#endif
