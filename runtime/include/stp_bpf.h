/* What a BPF object and its loader share.  It is part of the object's format, so numbers and
 * layouts never change, and additions go at the end.
 *
 * All of a script's data is in one heap, the value of an array map, and a pointer is an offset into
 * it.  The heap's size is a power of two, which the loader chooses. */
#ifndef STP_BPF_H
#define STP_BPF_H

#include "stp_types.h"

/* The map has this many bytes more on each side, and the heap leaves as many unused at each end.
 * So an access that adds any 16-bit offset to a masked pointer stays inside. */
#define STP_BPF_GUARD 32768

#define STP_BPF_HEADER STP_BPF_GUARD /* the address of the struct stp_bpf_header */
#define STP_BPF_MOST_HEAP (1U << 28) /* the verifier allows no larger offset */
#define STP_BPF_LEVELS 3	     /* of hits on one CPU, each interrupting the last */
#define STP_BPF_MOST_TURNS (1 << 23) /* of one bpf_loop() */

/* In the code, these numbers stand where the descriptors of maps go. */
enum stp_bpf_map {
	STP_BPF_HEAP,
	STP_BPF_NEXT_HEAP, /* a larger one, while the script moves there */
	STP_BPF_DATA_BELL, /* these two are ring buffers, which only wake a thread of the loader */
	STP_BPF_NEWS_BELL,
	STP_BPF_FORMAT,	   /* frozen, and holds STP_BPF_SYMBOL_FORMAT */
	STP_BPF_SUCCESSOR, /* has the program that takes this one's hits once the script has moved
			    */
	STP_BPF_SENDERS,   /* a word for each CPU: which stubs have tail calls under way */
	STP_BPF_SHARED,	   /* has the program that those stubs call */
	STP_BPF_USHERS,	   /* a struct stp_bpf_ushers */
	STP_BPF_MAPS,
};

#define STP_BPF_LANDMARK "init_pid_ns"
#define STP_BPF_SYMBOL_FORMAT "%pS"

/* In the `off` of an instruction that masks a pointer.  The loader narrows its constant to the size
 * of that heap, and clears the mark. */
enum stp_bpf_mask {
	STP_BPF_MASK_OF_HEAP = 1,
	STP_BPF_MASK_OF_NEXT_HEAP,
};

/* A desk serves one request at a time. */
enum stp_bpf_desk {
	STP_BPF_SLOW_DESK, /* for those that run the script's code, and may pause */
	STP_BPF_QUICK_DESK,
	STP_BPF_DESKS,
};

/* Each comment gives the arguments, then the result.  A negative result is an errno, and may come
 * with a message. */
enum stp_bpf_request {
	/* At the slow desk, in this order */
	STP_BPF_SET_UP, /* makes the contexts and the rings */
	STP_BPF_OPEN,
	STP_BPF_BEGIN, /* runs the begin probes; then hits are handled */
	STP_BPF_END,   /* whether to run the end or error probes */

	/* At the quick desk */
	STP_BPF_STOP,	 /* an enum stp_failure, or 0 */
	STP_BPF_STATUS,	 /* ; the size of the struct stp_status in the mail */
	STP_BPF_MESSAGE, /* ; the size of the oldest struct stp_message, in the mail; or 0 */
	STP_BPF_SET,	 /* whether it is a number, and that; the mail has a name and a text */

	/* The size and offset of data in the mail, which starts with a part's name; the size of any
	 * reply, which takes the name's place */
	STP_BPF_UPLOAD,
	STP_BPF_PEEK,	 /* an address in the kernel, and a size; the size, and the bytes as mail */
	STP_BPF_EXAMINE, /* the address of code; an enum stp_bpf_code */
	STP_BPF_MISSED,	 /* a kprobe's event or link, and whether for lack of room; its missed hits
			  */
	STP_BPF_FIND_HIT, /* the number of a context; the first from there on that is in use */
	STP_BPF_DETACH,	  /* whether there is to be no reader */
	STP_BPF_LOSE,	  /* an enum stp_skip, for a loss that the loader has seen */
};

/* An errand runs handlers for the loader.  Its program takes one of these and a number, and finds
 * any data in the errand's room. */
enum stp_bpf_errand {
	STP_BPF_INPUT,	/* the size of the data of stp_input.h */
	STP_BPF_PROCFS, /* with a struct stp_procfs_value */
	STP_BPF_GREET,	/* the last thread that was greeted; it gives the next, or 0 */
};

/* The copier finds a struct stp_snapshot in that room, and then a byte for each global that says
 * whether it is wanted.  It puts the data after those. */
#define STP_BPF_SNAPSHOT_ROOM (128 << 10)

enum stp_bpf_code {
	STP_BPF_TRACEABLE,
	STP_BPF_BREAKABLE, /* it has no hook for ftrace, so only a breakpoint can probe it */
	STP_BPF_FRAGILE,   /* and setting one could crash the kernel */
};

/* What a request has paused for, besides giving the CPU back. */
enum stp_bpf_need {
	STP_BPF_NEEDS_NOTHING,
	STP_BPF_NEEDS_READER, /* to make room in a ring */
	STP_BPF_NEEDS_HEAP,   /* as large as wanted_size */
};

/* To make a request, set `next` to `start`, and run the control program until `next` is 0.  Its
 * context is the number of the desk, and the most turns to take. */
struct stp_bpf_order {
	u64 start, next;
	u32 request, need;
	s64 arguments[2];
	s64 result;
};

struct stp_bpf_header {
	/* From the translator */
	u32 contexts, context_size; /* the first, and the distance between them */
	u32 stack_size;		    /* below each */
	u32 mail, mail_size;
	u32 errand_room, errand_size;
	u32 exports;	 /* globals that a snapshot can have */
	u32 flags;	 /* enum stp_module_flag */
	u32 string_size; /* MAXSTRINGLEN */
	u32 may_grow;	 /* while hits are handled */
	u32 addresses,
		address_count; /* for the loader to fill in; the count is 0 if none is read */
	u64 reserve;	       /* what the script is expected to take, besides contexts and rings */
	u64 memory_limit;

	/* From the loader */
	u64 size;
	u32 is_full_grown; /* an enum stp_bpf_bound, once the heap can grow no more */
	u32 cpus, cpus_online;
	u32 buffer_size, nested_buffer_size;
	u32 hz;
	u32 target_has_ended;
	u32 load_ms; /* how long its programs took to load, as they will again for a move */
	s64 target, loader_pid, loader_uid;
	s64 tai_offset; /* in nanoseconds */
	char name[64];
	u64 token; /* as in struct stp_bpf_ushers */
	u32 reach; /* an enum stp_bpf_reach */

	/* From the program */
	u64 wanted_size;
	u32 writers; /* STP_BPF_LEVELS of struct stp_writer for each CPU */
	u32 overran; /* a hit was given up after STP_BPF_MOST_TURNS */
	u64 refused; /* hits that found no context; a move starts the count again */
	u32 mover;   /* 1 + the CPU that holds every context, to copy globals or move the script */
	u32 has_moved;
	u32 wants_wider_reach;
	u32 loader_owes_time; /* a hit that it ran took memory that is running short */
	s64 errand_result;

	struct stp_bpf_order orders[STP_BPF_DESKS];
	u64 landmark;	/* from the program: the address of STP_BPF_LANDMARK */
	u32 page_shift; /* from the loader */
};

enum stp_bpf_bound {
	STP_BPF_BY_BPF = 1,
	STP_BPF_BY_SHARE, /* of the machine's memory */
	STP_BPF_BY_KERNEL,
};

/* The loader needs to map the heap only as far as the end of the rings, which is no further than
 * this. */
STP_INLINE u64 stp_bpf_rings_end(const struct stp_bpf_header *header)
{
	u64 hot = (u64)header->cpus * STP_BPF_LEVELS;
	u64 rings = header->buffer_size + (u64)header->nested_buffer_size * (STP_BPF_LEVELS - 1);

	return header->contexts + (STP_BPF_DESKS + hot) * header->context_size + hot * 512 +
	       header->cpus * rings + 4096;
}

#endif
