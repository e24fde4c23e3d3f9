/* What the providers of process probes put in a site.  The translator, the loader and the runtime
 * all include this. */
#ifndef STP_USER_H
#define STP_USER_H

#include "stp_types.h"

/* Files are numbered from 1, as the manifest lists them, and 0 is none. */
enum stp_user_value {
	STP_USER_PROCESS,   /* from stp_user_process(): whose hits count */
	STP_USER_FILE,	    /* the part "uprobe": what is probed, */
	STP_USER_OFFSET,    /* at which offset, */
	STP_USER_SEMAPHORE, /* and the offset of a marker's semaphore, or 0 */

	STP_USER_EVENT = STP_USER_FILE, /* the part "process": enum stp_process_event */
};

/* The text of a return site lists where its process throws and catches exceptions, as " KIND FILE
 * OFFSET" for each place. */
enum stp_user_unwinder {
	STP_USER_THROW = 't',
	STP_USER_CATCH = 'c',
};

enum stp_process_event {
	STP_PROCESS_BEGIN,
	STP_PROCESS_END,
	STP_THREAD_BEGIN,
	STP_THREAD_END,
};

/* A process id, or the file that is its program, or neither.  With no id, a run that has a target
 * takes only that process and its descendants. */
STP_INLINE s64 stp_user_process(u32 pid, u32 program)
{
	return (s64)((u64)program << 32 | pid);
}

/* The loader uploads one of these to the part "user_files" for each file, in order. */
struct stp_user_file {
	u32 count; /* of all the files */
	s32 fd;
};

#endif
