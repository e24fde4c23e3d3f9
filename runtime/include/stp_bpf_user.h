/* What a BPF object and its loader share about programs: part of the format, as stp_bpf.h is. */
#ifndef STP_BPF_USER_H
#define STP_BPF_USER_H

#include "stp_types.h"

/* A uprobe's cookie.  A page's worth of low bits tells the spots of one event apart, so its spot is
 * the u32 at table + 4 * (the instruction's address & mask). */
#define STP_BPF_COOKIE(table, mask) ((u64)(table) << 32 | (mask))
#define STP_BPF_MOST_MASK 4095

/* That u32 is the address of a struct stp_group, or this plus that of a struct stp_spot. */
#define STP_BPF_IS_SPOT 1

/* A uprobe's own program can be preempted, and a handler must not be; nor can a handler sleep.  So
 * where either matters, the uprobe gets an usher.  That program brings in pages, and then calls
 * this helper with a token and its cookie, where a kprobe runs the handlers. */
#define STP_BPF_RELAY "bpf_get_numa_node_id"

#define STP_BPF_WAITERS 4096
#define STP_BPF_LONGEST_WAIT_NS 2000000000

struct stp_bpf_ushers {
	u64 token; /* tells this run's calls from those of others */

	/* By thread id.  A handler sets it to have its usher wait, until the loader clears it. */
	u8 waits[STP_BPF_WAITERS];
};

/* Which processes get breakpoints. */
enum stp_bpf_reach {
	STP_BPF_TO_ALL,
	STP_BPF_TO_HEIRS, /* those whose threads have a perf event, which children inherit */

	/* The same before Linux 6.12, where two tasks may swap the events that they have inherited.
	 * One then takes the other's along as it ends.  So the first fork asks for a wider reach.
	 */
	STP_BPF_TO_HEIRS_UNSAFELY,
};

/* A mapped file, as a hit found it. */
struct stp_bpf_file {
	u64 key;	/* see struct stp_object */
	u64 start, end; /* of the mapping; for a vDSO, of its image in the kernel */
	s32 pid;	/* 0 for a vDSO */
	u32 mounts;	/* the inode number of the process's mount namespace */
	u32 is_deleted;
	char path[]; /* in that namespace */
};

/* The loader's requests of the parts "objects", "user_files" and "uprobe" start with this. */
struct stp_bpf_question {
	u32 kind;
	u32 number;
	u64 subject;
};

/* Each comment gives `number` and `subject`, then the reply. */
enum stp_bpf_question_kind {
	/* objects */
	STP_BPF_CLAIM, /* , an address of the loader's or 0; a u64 object and a struct stp_bpf_file
			*/
	STP_BPF_TABLE, /* a size, the loader's address of the rows; a struct stp_request follows */

	/* objects and uprobe */
	STP_BPF_KEY, /* , an address of the loader's; the u64 key of the file that is mapped there
		      */

	/* user_files */
	STP_BPF_VERSION,     /* a file, a descriptor that is now a version of it */
	STP_BPF_OLD_VERSION, /* the same, for one that is about to be closed */
	STP_BPF_MEMBER,	     /* , a process; as a u64, the next in the target set, or 0 */

	/* uprobe */
	STP_BPF_NEXT_WATCH, /* ; a struct stp_bpf_watch and a struct stp_bpf_file, or nothing */
	STP_BPF_JUDGE, /* , a watch, and the file's bytes there follow; a u64 cookie if it is fit */
	STP_BPF_SETTLE, /* whether it is armed, the watch */
};

/* A spot that a call is to return to, and that needs a breakpoint. */
struct stp_bpf_watch {
	u64 watch, offset;
	u32 file; /* of the sites that it serves */
	u32 unused;
};

#define STP_BPF_JUDGED_BYTES 16

/* What the part "procfs" replies for the descriptor of a named pipe. */
struct stp_bpf_pipe {
	u32 readers, writers;
};

#endif
