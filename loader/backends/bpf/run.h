/* What the files of the BPF back end share.  Everything in the kernel hangs from this process's
 * descriptors, so it all goes when the process does. */
#ifndef LOADER_BACKENDS_BPF_RUN_H
#define LOADER_BACKENDS_BPF_RUN_H

#include "common/base/table.h"
#include "common/formats/bpf_object.h"
#include "loader/program/program.h"
#include "stp_bpf.h"
#include "stp_writer.h"

#include <linux/bpf.h>
#include <pthread.h>

/* A program of the object's, and one way of loading it. */
struct loading {
	uint32_t number; /* in the plan */
	enum bpf_attach_type attach_type;
	uint32_t target; /* the BTF id of what it is for, or 0 */
};

struct loaded {
	struct loading how;
	int first;	   /* the one that is attached */
	int fd, successor; /* for the newest heap */
};

enum link_kind {
	LINK_PLAIN,
	LINK_KPROBE_EVENT, /* these two count the hits that they miss */
	LINK_MANY_KPROBES,
};

struct link {
	int fd;
	enum link_kind kind;
	int cpu; /* of a perf event that is for one; else -1 */
};

/* A ring buffer that a program writes to only to wake a thread, and a way for us to do the same. */
struct bell {
	struct ring_buffer *ring;
	int event;
};

/* Hits that the kernel did not give us. */
struct misses {
	uint64_t nested, for_room, modules;
};

struct bpf_run {
	struct program *program;
	struct arena arena; /* for the session's thread, and then for the keeper while that runs */
	struct buffer file;
	struct bpf_object_file object;
	struct manifest plan;
	VEC(struct planned_program {
		enum bpf_program_type type;
		const char *code;
		uint32_t size;
		uint64_t start;
	}) programs;

	int maps[STP_BPF_MAPS];
	VEC(int) descriptors; /* to close at the end */
	VEC(struct loaded *) loaded;
	struct loaded *control, *timer;
	int btf; /* describes the subprograms */

	/* The start of the newest heap.  A move keeps its address, and holds both locks. */
	char *mapping;
	size_t mapped;
	uint64_t most_size;
	pthread_mutex_t quick_lock, ring_lock;
	pthread_cond_t room_made;
	VEC(struct stp_bpf_header *) old_headers;

	struct bell data_bell, news_bell;
	int news; /* an eventfd for the session */
	_Atomic bool is_connected, is_stopping, is_finished, flush_wanted;
	bool has_begun;
	_Atomic bool has_failed; /* in a way that only the loader knows of */
	_Atomic int timer_error;

	VEC(struct link) links;
	uint64_t *addresses;
	uint32_t address_count;
	struct misses missed_before; /* hits were handled */
	struct misses missed;	     /* since; they are counted at the end, under quick_lock */
	VEC(struct stp_message *) notices; /* of our own, under quick_lock */
	uint32_t notices_taken;

	struct keeper *keeper;
	struct timers *timers;
	struct table modules; /* by name: the inode that each probed one had in /sys */
	bool has_link_janitor;
	int tracefs; /* -1 until it is needed */
	const char *event_group;
	uint32_t event_count;
};

static inline struct bpf_run *run_of(const struct program *program)
{
	return program->state;
}

static inline void *heap_at(const struct bpf_run *run, uint64_t address)
{
	return run->mapping + STP_BPF_GUARD + address;
}

static inline struct stp_bpf_header *header_of(const struct bpf_run *run)
{
	return heap_at(run, STP_BPF_HEADER);
}

#define each_planned(entry, run, kind)                                                             \
	vec_each(entry, &(run)->plan.entries)                                                      \
		if (same_text(manifest_field(&entry, 0), kind))

/* Unless noted, a function here that returns false has said why. */

/* bpf.c */
int keep_descriptor(struct bpf_run *run, int fd); /* returns it */
void post_notice(struct bpf_run *run, enum stp_message_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* heap.c */
bool open_heap(struct bpf_run *run, const struct stp_settings *settings);
void close_heap(struct bpf_run *run);

/* Moves the script to a heap of the size that it wants, or tells it that there will be no more. */
void grow_heap(struct bpf_run *run);

/* programs.c */
uint32_t program_of_type(const struct bpf_run *run, enum bpf_program_type type); /* or 0 */

/* Loads it, unless it has been.  On failure these give NULL or -1, and leave the cause in errno. */
struct loaded *load_program(struct bpf_run *run, struct loading how);
int load_code(struct bpf_run *run, struct loading how, const int *maps, uint64_t heap_size,
	      uint64_t next_size);
int new_program_array(struct bpf_run *run);

/* Says why a program did not load.  It returns true, and says nothing, if the run is stopping. */
bool explain_load(struct bpf_run *run, struct loading how);

/* desks.c.  A request that cannot be made gives a negative errno too. */
int64_t ask_slowly(struct bpf_run *run, enum stp_bpf_request request, int64_t argument);
int64_t ask(struct bpf_run *run, enum stp_bpf_request request, int64_t first, int64_t second);

/* The same, with the mail set to `mail` before, and to the reply after if `reply` is not NULL. */
int64_t ask_with_mail(struct bpf_run *run, enum stp_bpf_request request, const int64_t *arguments,
		      const struct buffer *mail, struct buffer *reply);

/* Runs a program once, with interrupts off if there is another CPU to do it on.  Returns what it
 * does, or -1. */
int run_undisturbed(const struct bpf_run *run, int program, uint64_t first, uint64_t second);

/* rings.c */
bool open_bell(struct bpf_run *run, struct bell *bell, enum stp_bpf_map map);
void ring_bell(const struct bell *bell);
void silence_bell(const struct bell *bell);
bool open_rings(struct program *program);
bool exchange_rings(struct program *program, struct stp_exchange *exchange);
bool flush_rings(struct program *program, uint64_t *now);
void wait_for_reader(struct bpf_run *run);

/* keeper.c.  These two see to the timers as well. */
bool start_keeper(struct bpf_run *run);
void end_keeper(struct bpf_run *run);
void heed_failures(struct bpf_run *run); /* ends the run if a hit or a timer had to be given up */
void hurry_thread(void);		 /* if this user may */

/* timers.c */
bool start_timers(struct bpf_run *run);
void end_timers(struct bpf_run *run);

/* events.c */
bool attach_tracepoints(struct bpf_run *run);
bool attach_samples(struct bpf_run *run, int cpu);

/* Attaches a program to a perf event.  Returns false, with the cause in errno, and says nothing. */
struct perf_event_attr;
bool link_perf_event(struct bpf_run *run, struct perf_event_attr *attributes, int program,
		     uint64_t cookie, struct link link);

/* functions.c */
bool attach_functions(struct bpf_run *run);
void note_silent_functions(struct bpf_run *run);

/* kprobe_events.c.  The first gives the id of a new return event, or -1 if it cannot make one. */
int new_return_event(struct bpf_run *run, const char *place, uint32_t maxactive);
void remove_return_events(const struct bpf_run *run);

/* janitor.c: starts a process that keeps only these descriptors, and waits for this one to end,
 * however it does.  It then calls `chore`, unless that is NULL.  Returns false, and says nothing,
 * if it cannot. */
bool start_janitor(struct bpf_run *run, const int *kept, uint32_t count,
		   void (*chore)(const struct bpf_run *run));

/* links.c */
void add_link(struct bpf_run *run, struct link link);
struct misses count_missed(struct bpf_run *run);
uint32_t count_unloaded_modules(struct bpf_run *run); /* and warns of each */
void hand_slow_links_over(struct bpf_run *run);
void close_links(struct bpf_run *run);

/* The address of the manifest's nth "address" entry; 0 if the kernel hides it. */
uint64_t address_at(struct bpf_run *run, uint64_t index);

/* NULL if a site's module is loaded and of the right build, or it has none; else why not. */
const char *fault_of_module(struct bpf_run *run, const text_list *entry);

/* Says that a site cannot be attached, for the error in errno or for `why`. */
bool cannot_attach(const text_list *entry, const char *why);

#endif
