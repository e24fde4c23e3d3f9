/* The protocol between a module and its loader.  Both sides include this file.
 *
 * Control is generic netlink, for administrators only.  STP_COMMAND_ATTACH gives the loader the
 * session file, through which it maps the buffers and lends the module a thread for whatever may
 * wait: a netlink command runs under a lock of the whole kernel, so it must never wait for the
 * reader.  Closing that file ends the run, unless it is detached.
 *
 * Numbers and layouts here never change; additions go at the end of each list. */
#ifndef STP_PROTOCOL_H
#define STP_PROTOCOL_H

#include "stp_types.h"

#define STP_PROTOCOL_VERSION 1

/* The manifest gives kernel addresses as offsets from this exported function. */
#define STP_ANCHOR "register_kprobe"

/* A module parameter that reads "Y" once no loader will ever unload the module. */
#define STP_ORPHAN_PARAMETER "spile_orphaned"

/* One that reads "Y" while the run is detached, and waits for a loader. */
#define STP_DETACHED_PARAMETER "spile_detached"

/* An upload to this name is kept as it is, for the next loader. */
#define STP_NOTE "@note"

#define STP_FAMILY_NAME_SIZE 16

/* A module's netlink family is named by a hash, since a module's own name may be too long. */
STP_INLINE void stp_family_name(char name[STP_FAMILY_NAME_SIZE], const char *module)
{
	u64 hash = 0xcbf29ce484222325ULL;
	int at;

	while (*module)
		hash = (hash ^ (u8)*module++) * 0x100000001b3ULL;
	__builtin_memcpy(name, "spile", 5);
	for (at = 5; at < STP_FAMILY_NAME_SIZE - 1; at++, hash >>= 5)
		name[at] = "0123456789abcdefghijklmnopqrstuv"[hash & 31];
	name[at] = '\0';
}

/* Each comment gives the attributes of the request, then those of the reply. */
enum stp_command {
	STP_COMMAND_NONE,
	STP_COMMAND_ATTACH,  /* DATA: struct stp_settings; FILE, DATA: struct stp_layout */
	STP_COMMAND_SET,     /* NAME of a global, its value as TEXT, [the same as a NUMBER] */
	STP_COMMAND_RESOLVE, /* OFFSET into the module's addresses, DATA: u64 addresses */
	STP_COMMAND_UPLOAD,  /* NAME of a part, SIZE of the whole, OFFSET and DATA of a piece */
	STP_COMMAND_STOP,    /* stops handlers at once */
	STP_COMMAND_STATUS,  /* ; DATA: struct stp_status */
	STP_COMMAND_MESSAGE, /* ; DATA: the oldest unread struct stp_message, if there is one */
	STP_COMMAND_FETCH,   /* CPU, OFFSET and SIZE in its buffer; DATA */
	STP_COMMAND_REJOIN,  /* ; as ATTACH, for a detached run, which stays so until resumed */
	STP_COMMAND_RECALL,  /* OFFSET in the STP_NOTE; DATA, which is empty at its end */
};

enum stp_attribute {
	STP_ATTRIBUTE_NONE,
	STP_ATTRIBUTE_SIZE,   /* u32 */
	STP_ATTRIBUTE_FILE,   /* u32: a new descriptor of the sender's */
	STP_ATTRIBUTE_DATA,   /* up to STP_MOST_DATA bytes */
	STP_ATTRIBUTE_NAME,   /* string */
	STP_ATTRIBUTE_TEXT,   /* string */
	STP_ATTRIBUTE_NUMBER, /* u64 */
	STP_ATTRIBUTE_OFFSET, /* u32 */
	STP_ATTRIBUTE_CPU,    /* u32 */
	STP_ATTRIBUTE_LIMIT,
};

#define STP_MOST_DATA 61440
#define STP_MOST_UPLOAD (1U << 30)
#define STP_LEAST_BUFFER (1U << 14)
#define STP_MOST_BUFFER (1U << 30)

/* A shorter one is padded with zeros, and a longer one cut. */
struct stp_settings {
	u32 buffer_size; /* for each CPU; 0 leaves it to the module */
	u32 target;	 /* a pid in the sender's namespace, or 0 */
};

struct stp_layout {
	u64 anchor;	 /* the address of STP_ANCHOR */
	u32 cpu_limit;	 /* buffer n is at n * buffer_size in the session file */
	u32 buffer_size; /* a power of two */
	u32 mapped;	 /* 0 if the buffers cannot be mapped, only fetched */
	u32 address_count;
};

enum stp_state {
	STP_STATE_LOADED,
	STP_STATE_STARTING, /* a loader is attached; parts open and arm, and begin probes run */
	STP_STATE_RUNNING,
	STP_STATE_STOPPING, /* no new hit is handled; waiting for STP_IOCTL_FINISH */
	STP_STATE_FINISHED, /* nothing more will be written */
};

/* Bits.  A limit counts as an error in a script that has an error probe. */
enum stp_failure {
	STP_FAILED_BY_ERROR = 1,
	STP_FAILED_AT_LIMIT = 2, /* the end probes still run, on what was gathered until then */
};

#define STP_STATUS_CAUSES 16

struct stp_status {
	u32 state;
	u32 failed; /* the run did not start, or was cut short: bits of enum stp_failure */
	u64 hits, handled;
	u64 skipped[STP_STATUS_CAUSES]; /* by enum stp_skip */
	u64 errors;			/* suppressed ones included */
	u64 suppressed_errors;
	u64 records; /* made: those that were written and the two kinds that were dropped */
	u64 dropped_full, dropped_large;
	u64 lost_messages;
	u64 memory;	 /* the most bytes held at once, besides the buffers */
	u64 overwritten; /* records that were written, and made way for newer ones while detached */
	u64 rows_dropped; /* by wrapping arrays whose size the script did not choose */
	u64 cut_strings;
	u64 unread_pages; /* reads of user memory that failed as it was not resident; only in BPF */
};

enum stp_message_kind {
	STP_MESSAGE_ERROR,
	STP_MESSAGE_WARNING,
};

struct stp_message {
	u32 kind;
	u32 place, script_place; /* as in struct stp_context */
	char text[];		 /* its origin may follow its NUL: see stp_out.h */
};

/* A buffer is a ring of records, each aligned to 8; none wraps.  What one run of a handler wrote
 * follows an STP_RECORD_TIME, and becomes visible all at once.  The kinds are in stp_out.h. */
struct stp_record {
	u32 size; /* with this header, and without the padding that follows */
	u32 kind;
};

#define STP_RECORD_SPAN(size) (((size) + 7) & ~7U)

/* How long STP_IOCTL_EXCHANGE may sleep.  It always wakes when a buffer passes its fill mark. */
enum stp_wait {
	STP_WAIT_NEVER,
	STP_WAIT_BRIEFLY,  /* some milliseconds, for records to gather */
	STP_WAIT_FOR_DATA, /* until there is a record */
};

/* Positions count every byte since the start; modulo the buffer's size they are offsets. */
struct stp_exchange {
	u32 wait;	 /* in */
	u32 finished;	 /* out: these positions are the last */
	u64 watermark;	 /* out: every run stamped up to this time lies before these positions */
	u64 positions[]; /* for each CPU.  In: how far the loader has read; out: how far it may */
};

#define STP_MOST_SNAPSHOT (1U << 26)

/* Asks for as much of the globals as can be copied at one instant, starting at `global` and
 * `chain`, which are moved on.  All has been copied once `global` is past the last.
 *
 * The data has, for each scalar and each row, the u32 number of its global, its keys and its value,
 * with no padding.  A long is 8 bytes, and a string ends with its NUL.  A statistic is its count,
 * sum, least and greatest value, and the buckets of its histogram, all longs. */
struct stp_snapshot {
	u64 data;   /* in: the address of `room` bytes */
	u64 wanted; /* in: the address of a byte for each global; 0 leaves it out */
	u32 room;
	u32 global, chain;
	u32 size, is_full; /* out: the bytes filled, and whether more room would have helped */
	u32 unused;
	u64 pause_ns; /* out: how long the copying held the CPUs */
};

/* The session file's requests.  poll() gives POLLIN when there is a message or the run is over. */
enum stp_ioctl {
	STP_IOCTL_OPEN = 0xbd01, /* opens the parts */
	STP_IOCTL_START,	 /* arms them and runs the begin probes */
	STP_IOCTL_FINISH,	 /* disarms, runs the end or error probes, and closes */
	STP_IOCTL_EXCHANGE,	 /* takes a struct stp_exchange */
	STP_IOCTL_FLUSH,	 /* wakes the reader, and stores the time in a u64 */

	/* From DETACH to RESUME nothing can be read, full buffers lose their oldest records, and
	 * the run outlives the file.  RESUME fills a struct stp_exchange with where to read from.
	 */
	STP_IOCTL_DETACH,
	STP_IOCTL_RESUME,
	STP_IOCTL_SNAPSHOT, /* takes a struct stp_snapshot */
};

#endif
