/* A BPF object: a script that is ready to load as BPF, in a file NAME.bo.
 *
 * It is BPF_OBJECT_MAGIC, a u32 version, a u32 size for each section, the sections, and the seal of
 * common/files/digest.h.  Numbers are little-endian.
 *
 * The plan has the syntax of a manifest, and each field after an entry's kind is NAME=VALUE.  A
 * field that is left out is 0 or empty.  `group` is what the program takes as its cookie.
 *
 *   program type size start      the nth is program n + 1, and is next in the code.  A type is an
 *                                enum bpf_program_type, and the size is in instructions
 *   timer program group period spread in_ticks
 *   profile program group point period in_ticks
 *   perf program group point type config rate
 *   watchpoint program group point address is_absolute length reads
 *   tracepoint program point name btf_id module build_id is_optional
 *   landmark offset              of STP_BPF_LANDMARK from the anchor, if that is known
 *   preemption address           of the variable that has the kernel's mode, if it has one
 *   code point module build_id symbol offset address btf_id options is_optional maxactive mark
 *        entry_group return_group entry_program return_program fentry_program fexit_program
 *        is_relay
 *   scope file pid               those of the file's are wanted in that process, or with 0 in any
 *   layer file cookie point      one event, with the spots that follow
 *   spot offset semaphore
 *   procfs path mode writes size the nth is the part's nth site
 *   greeting                     tasks that began before the run are to be greeted
 *
 * The other fields are those of stp_at.h, but an `address` is always an index into the manifest's
 * unless it is absolute.  A `mark` is the offset in each context of a byte that is
 * set once the site has fired. */
#ifndef COMMON_FORMATS_BPF_OBJECT_H
#define COMMON_FORMATS_BPF_OBJECT_H

#include "common/formats/manifest.h"

#define BPF_OBJECT_MAGIC "spile.bo"
#define BPF_OBJECT_VERSION 1
#define BPF_OBJECT_SUFFIX ".bo"
#define BPF_OBJECT_MOST_BYTES (256 << 20)

enum bpf_section {
	SECTION_MANIFEST,
	SECTION_PLAN,
	SECTION_IMAGE, /* the start of the heap, from its struct stp_bpf_header on */
	SECTION_CODE,  /* with the marks of stp_bpf.h */
	BPF_SECTIONS,
};

enum bpf_program_type {
	PROGRAM_CONTROL = 1,
	PROGRAM_MOVER,	/* it is run as the control program is, at the quick desk, from `start` */
	PROGRAM_COPIER, /* so is this, which copies globals */
	PROGRAM_ERRAND, /* see enum stp_bpf_errand */
	PROGRAM_TIMER,	/* it is run with a group as its context */
	PROGRAM_TRACEPOINT,
	PROGRAM_TYPED_TRACEPOINT,
	PROGRAM_SHARED, /* it is attached to nothing, and is called by stubs */
	PROGRAM_STUB,
	PROGRAM_KPROBE,
	PROGRAM_FENTRY,
	PROGRAM_FEXIT,
	PROGRAM_UPROBE,
	PROGRAM_RELAY, /* these two are the way round that: see stp_bpf_user.h */
	PROGRAM_USHER,
	PROGRAM_PERF,
};

struct bpf_object_file {
	struct {
		const char *data;
		size_t size;
	} sections[BPF_SECTIONS];
};

void bpf_object_write(const struct bpf_object_file *object, struct buffer *out);

/* Returns NULL, or what is wrong with it and the remedy.  The sections point into `file`. */
const char *bpf_object_read(const struct buffer *file, struct bpf_object_file *object);

/* The value of a field of the plan. */
const char *plan_text(const text_list *entry, const char *name);
int64_t plan_number(const text_list *entry, const char *name);

#endif
