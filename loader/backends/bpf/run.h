/* What the files of the BPF back end share.  Everything in the kernel hangs from this process's
 * descriptors, so it all goes when the process does. */
#ifndef LOADER_BACKENDS_BPF_RUN_H
#define LOADER_BACKENDS_BPF_RUN_H

#include "common/formats/bpf_numbers.h"
#include "common/base/table.h"
#include "common/formats/bpf_object.h"
#include "loader/program/program.h"
#include "stp_bpf.h"
#include "stp_bpf_user.h"
#include "stp_writer.h"

#include <pthread.h>
#include <sys/un.h>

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
	LINK_UPROBE_EVENT,
	LINK_KPROBE_EVENT, /* these two count the hits that they miss */
	LINK_MANY_KPROBES,
};

struct link {
	int fd;
	enum link_kind kind;
	const void *owner; /* of one that may be closed before the end */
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

	/* Guards the arena and the lists below, once there are other threads.  The heap does not
	 * move while it is held.  It is recursive, and is taken before the other two. */
	pthread_mutex_t lock;
	struct arena arena;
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
	bool has_begun, is_settled;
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
	struct samples *samples;
	struct uprobes *uprobes;
	struct pipes *_Atomic pipes; /* other threads may drain them with no lock */
	struct stp_bpf_ushers *ushers;
	bool has_relay;
	const char *folder;  /* or NULL */
	int janitors_folder; /* opened apart, so that it does not hold the lock */

	/* See detached.c */
	_Atomic bool is_detached;
	int listener; /* or 0 */
	struct program *own_program;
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

static inline void unlock_run(struct bpf_run *const *run)
{
	pthread_mutex_unlock(&(*run)->lock);
}

/* Holds run->lock to the end of the block. */
#define HOLD_LOCK(run)                                                                             \
	__attribute__((cleanup(unlock_run), unused)) struct bpf_run *const locked_ =               \
		(pthread_mutex_lock(&(run)->lock), run)

#define each_planned(entry, run, kind)                                                             \
	vec_each(entry, &(run)->plan.entries)                                                      \
		if (same_text(manifest_field(&entry, 0), kind))

/* Unless noted, a function here that returns false has said why. */

/* bpf.c */
void settle_hooks(struct bpf_run *run);	 /* of a run that has stopped: counts what they missed */
void wait_for_hits(struct bpf_run *run); /* that are under way */
int keep_descriptor(struct bpf_run *run, int fd); /* returns it */
void post_notice(struct bpf_run *run, enum stp_message_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* heap.c */
bool open_heap(struct bpf_run *run, const struct stp_settings *settings);
void close_heap(struct bpf_run *run);
void let_child_have_heap(struct bpf_run *run, bool may_have);

/* Moves the script to a heap of the size that it wants, or tells it that there will be no more. */
bool grow_heap(struct bpf_run *run);	  /* whether it has moved */
bool give_heap_time(struct bpf_run *run); /* after a hit of ours; whether it had to wait */

/* programs.c */

static inline bool uses_heap(enum bpf_program_type type)
{
	return type != PROGRAM_STUB && type != PROGRAM_USHER;
}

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

/* Runs the mover or the copier to its end, with an argument.  The caller holds quick_lock. */
bool run_holder(struct bpf_run *run, int program, uint64_t start, int64_t argument);

/* Gives its result.  The caller holds the run's lock, and has filled in the errand's room. */
int64_t run_errand(struct bpf_run *run, enum stp_bpf_errand errand, uint64_t number);

/* uploads.c.  The last two ask a part of the library, and `reply` may be NULL. */
bool upload_to_part(struct program *program, const char *part, const void *data, size_t size);
int64_t tell_part(struct bpf_run *run, const char *part, const void *data, size_t size,
		  struct buffer *reply);
int64_t ask_part(struct bpf_run *run, const char *part, struct stp_bpf_question question,
		 const void *more, size_t size, struct buffer *reply);
uint64_t ask_for_word(struct bpf_run *run, const char *part,
		      struct stp_bpf_question question); /* or 0 */

/* An address that a request gives for its reply. */
#define IN_OUR_MEMORY(address)                                                                     \
	((void *)(uintptr_t)(address)) /* NOLINT(performance-no-int-to-ptr) */

/* Each of these takes the uploads to one part, and returns 0 or a negative errno. */
int take_object_request(struct bpf_run *run, const void *data, size_t size);
int take_perf_request(struct bpf_run *run, const void *data, size_t size);
int take_user_file(struct bpf_run *run, const void *data, size_t size);

/* objects.c: a descriptor of the very file that a hit met, or -1.  `part` can tell it apart. */
int open_mapped_file(struct bpf_run *run, const char *part, const struct stp_bpf_file *file);

/* snapshot.c */
bool take_snapshot(struct program *program, struct stp_snapshot *request);

/* detached.c: the back end's hooks, and the run that this process holds between two sessions. */
extern struct bpf_run *held_run;
bool detach_run(struct program *program, const struct buffer *note);
bool rejoin_run(struct program *program);
bool resume_run(struct program *program, struct stp_exchange *tails);
bool remove_run(const char *name);
void keep_run(struct bpf_run *run);
struct sockaddr_un socket_of(const char *name);

/* folder.c */
#define RUN_FOLDER "/run/spile"
bool claim_run_folder(struct bpf_run *run);
void remove_run_folder(struct bpf_run *run);

/* pipes.c */
bool make_pipes(struct bpf_run *run);
bool start_pipes(struct bpf_run *run);
void drain_pipes(struct bpf_run *run); /* runs the handlers for all that has been written */
void end_pipes(struct bpf_run *run);
void remove_pipes(struct bpf_run *run);
bool read_procfs_probe(struct program *program, const char *name, struct buffer *text);
bool write_procfs_probe(struct program *program, const char *name, const char *text);

/* rings.c */
bool open_bell(struct bpf_run *run, struct bell *bell, enum stp_bpf_map map);
void ring_bell(const struct bell *bell);
void silence_bell(const struct bell *bell);
bool open_rings(struct program *program);
bool exchange_rings(struct program *program, struct stp_exchange *exchange);
bool flush_rings(struct program *program, uint64_t *now);
void wait_for_reader(struct bpf_run *run);

/* keeper.c.  These two see to the timers and the pipes as well. */
bool start_keeper(struct bpf_run *run);
void end_keeper(struct bpf_run *run);
void heed_failures(struct bpf_run *run); /* ends the run if a hit or a timer had to be given up */
void hurry_thread(void);		 /* if this user may */

/* timers.c */
bool start_timers(struct bpf_run *run);
void end_timers(struct bpf_run *run);

/* tracepoints.c */
bool attach_tracepoints(struct bpf_run *run);

/* samples.c */
bool attach_samples(struct bpf_run *run, int cpu);
void run_samples(struct bpf_run *run, bool is_started);
void check_starving(struct bpf_run *run); /* ends the run if an event has no counter */

/* Returns how many milliseconds are left of the events' turn on the counters, or -1. */
int take_turns(struct bpf_run *run);

/* uprobes.c.  The keeper does the tending, at all news. */
bool attach_uprobes(struct bpf_run *run);
void tend_uprobes(struct bpf_run *run);
void close_uprobes(struct bpf_run *run);

/* versions.c.  Context: the keeper. */
int watch_versions(struct bpf_run *run); /* a descriptor that says when to review, or -1 */
void review_versions(struct bpf_run *run);
void stop_guarding_versions(struct bpf_run *run);
void report_unprobed_versions(struct bpf_run *run); /* at the end */

/* functions.c */
bool kernel_preempts(struct bpf_run *run);
bool attach_functions(struct bpf_run *run);
void note_silent_functions(struct bpf_run *run);

/* trace_events.c.  An event is made by one line or more for the file `kind` in tracefs, each of
 * which is its letter, its name and a place. */
struct trace_event {
	uint32_t number;
	int id; /* or -1, with the cause in errno */
};

bool open_tracefs(struct bpf_run *run); /* says nothing */
int trace_event_id(const struct bpf_run *run, const char *group, const char *name); /* or -1 */
struct trace_event new_trace_event(struct bpf_run *run, const char *kind, const char *letter,
				   const text_list *places);
void remove_trace_event(const struct bpf_run *run, struct trace_event event);
void remove_trace_events(const struct bpf_run *run);

/* janitor.c: starts a process that keeps only these descriptors, and waits for this one to end,
 * however it does.  It then calls `chore`, unless that is NULL.  Returns false, and says nothing,
 * if it cannot. */
bool start_janitor(struct bpf_run *run, const int *kept, uint32_t count,
		   void (*chore)(const struct bpf_run *run));

/* links.c */
void add_link(struct bpf_run *run, struct link link);
void close_links_of(struct bpf_run *run, const void *owner);

/* The first opens a perf event, disabled, as `link`, and gives its descriptor.  The second attaches
 * a program to one.  Both leave the cause of a failure in errno, and say nothing. */
struct perf_event_attr;
int open_perf_event(struct bpf_run *run, struct perf_event_attr *attributes, pid_t thread, int cpu,
		    struct link link);
bool link_perf_event(struct bpf_run *run, int event, int program, uint64_t cookie,
		     const void *owner);

struct misses count_missed(struct bpf_run *run);
uint32_t count_unloaded_modules(struct bpf_run *run); /* and warns of each */
void hand_slow_links_over(struct bpf_run *run);
void close_links(struct bpf_run *run);

uint64_t anchor_by_landmark(const struct bpf_run *run);

/* The address of the manifest's nth "address" entry; 0 if the kernel hides it. */
uint64_t address_at(struct bpf_run *run, uint64_t index);

/* NULL if a site's module is loaded and of the right build, or it has none; else why not. */
const char *fault_of_module(struct bpf_run *run, const text_list *entry);

/* Says that a site cannot be attached, for the error in errno or for `why`. */
bool cannot_attach(const text_list *entry, const char *why);

#endif
