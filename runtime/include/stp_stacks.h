/* Stacks as binary records, and the tables that unwind and name user code.  Both the module and
 * its loader include this file; docs/stacks.md tells how the pieces fit.
 *
 * Part of the module protocol: numbers and layouts never change, and additions go at the end. */
#ifndef STP_STACKS_H
#define STP_STACKS_H

#include "stp_context.h"
#include "stp_java.h"

/* Stacks. */

enum stp_frame_kind {
	STP_FRAME_KERNEL,
	STP_FRAME_FILE,	       /* in an object: a mapped file, or the vDSO */
	STP_FRAME_ANONYMOUS,   /* in memory with no file, such as a JIT's */
	STP_FRAME_UNMAPPED,    /* in no mapping, or in one that could not be looked up */
	STP_FRAME_INTERPRETED, /* a line of a function that an interpreter runs */
};

enum stp_frame_flag {
	STP_FRAME_AFTER_CALL = 1 << 0, /* a return address: the byte before it is in the caller */
	STP_FRAME_NAMED = 1 << 1,      /* the record holds its name */
	STP_FRAME_GIVEN = 1 << 2,      /* from a string, so it may or may not follow a call */
};

struct stp_frame {
	u64 address;
	union {
		u64 offset; /* STP_FRAME_FILE: of the address, in the file */
		u64 start;  /* STP_FRAME_ANONYMOUS: of the mapping */
	};
	union {
		u32 object; /* STP_FRAME_FILE: from 1 to STP_MOST_OBJECTS, for this run */
		u32 pages;  /* STP_FRAME_ANONYMOUS: the mapping's size in STP_FRAME_PAGE */
	};
	u8 kind, flags;
	u16 unused;
};

/* An address inside the instruction that the frame is at. */
STP_INLINE u64 stp_frame_code(const struct stp_frame *frame)
{
	return frame->address - (frame->flags & STP_FRAME_AFTER_CALL ? 1 : 0);
}

enum stp_language {
	STP_PYTHON,
	STP_JAVA,
	STP_JAVASCRIPT,
	STP_LANGUAGES,
};

/* The address of an interpreted frame is made up, so that it can stand in a string with the others.
 * Its top byte, which no real one has, is the mark less the language.  Then come a bit that is set
 * if it is inlined, the interpreter's object, where that object's table has the function, in words,
 * and the line, or 0. */
#define STP_INTERPRETED_MARK 0x7eULL
#define STP_MARK_SHIFT 56
#define STP_INLINED_BIT (1ULL << 55)
#define STP_LINE_BITS 22
#define STP_FUNCTION_BITS 20

#define STP_FRAME_PAGE 4096
#define STP_MOST_OBJECTS 4096

/* Why a stack ends short of its outermost frame. */
enum stp_cut {
	STP_CUT_NONE,
	STP_CUT_DEPTH,	    /* at MAXBACKTRACE */
	STP_CUT_UNREADABLE, /* a page of the stack was not in memory */
	STP_CUT_NOT_LOADED, /* the loader had not yet given the file's table */
	STP_CUT_NO_RULE,    /* neither a table nor a frame pointer leads on */
	STP_CUT_BUSY,	    /* the address space was being changed */
	STP_CUT_EARLIER,    /* the string that it came from was marked as cut */
};

/* Ends the string of a stack that is cut. */
#define STP_CUT_MARK "..."

/* How a frame is shown.  tapsets/stacks.stpm has these numbers too. */
enum stp_stack_style {
	STP_STYLE_FULL,	 /* 0xADDRESS : name+0xOFFSET/0xSIZE [object] */
	STP_STYLE_BRIEF, /* name+0xOFFSET */
	STP_STYLE_LINES, /* as STP_STYLE_FULL, with the source file and line */
	STP_STYLE_SHORT, /* name+0xOFFSET [the last part of the object's path] */
	STP_STYLE_DATA,	 /* name+0xOFFSET/0xSIZE [object] */
};

#define STP_STACK_VERSION 1

/* The payload of STP_RECORD_STACK and STP_RECORD_SAMPLE.  The kernel's frames come first, each
 * half with its innermost frame first.  After the frames is a string for each STP_FRAME_NAMED:
 * what the kernel's sprint_symbol() makes of its stp_frame_code(), or for an interpreted frame
 * two strings, its function and its file.  A frame of either kind without that
 * flag was named by an earlier record of the same CPU. */
struct stp_stack {
	u8 version, style;
	u8 kernel_cut, user_cut;
	u16 kernel_count, user_count;
	s32 pid, tid; /* as pid() and tid() give them */
	char command[16];
	struct stp_frame frames[];
};

enum stp_stack_half {
	STP_STACK_KERNEL = 1 << 0,
	STP_STACK_USER = 1 << 1,
	STP_STACK_ALL_NAMES = 1 << 2, /* for a reader that may miss earlier records */
};

/* To put the stack of this hit in a record of any kind: stp_stack_prepare() unwinds the `halves`
 * and returns the most bytes that they take, and stp_stack_put() writes them into reserved room,
 * aligned to 8, and returns the end.  The module must use the parts "stacks", "objects" and
 * "unwind", and the site must have STP_SITE_REGISTERS.  Context: a handler, NMI included. */
u32 stp_stack_prepare(struct stp_context *c, u32 halves);
char *stp_stack_put(struct stp_context *c, char *at);

/* Tables.  Each is sorted by offset in the object's file, and a row holds up to the next. */

enum stp_table_kind {
	STP_TABLE_UNWIND, /* rows of struct stp_unwind_row; then each struct stp_unwind_rule */
	STP_TABLE_NAMES,  /* rows of struct stp_text_row, whose number is a size; then strings */
	STP_TABLE_LINES,  /* the same, with a line's number, or 0, and its file's name */
	STP_TABLE_LAYOUT, /* the same, with each segment's distance from the first; then the build
			     id */
	STP_TABLE_INTERPRETER, /* no rows, and a struct stp_interpreter; only for an interpreter */
	STP_TABLE_KINDS,
};

/* Offsets in CPython's structures. */
struct stp_python_layout {
	s64 runtime,
		code_type; /* _PyRuntime and PyCode_Type, from the start of the file's mapping */
	u32 evaluator, evaluator_size; /* in the file: the function that runs bytecode */
	u16 version;		       /* the second number */
	u16 interpreters;	       /* in _PyRuntime */
	u16 next_interpreter, threads; /* in an interpreter */
	u16 thread_id, frame;	       /* in a thread */
	u16 previous, code, position;  /* in a frame */
	u16 name, file, first_line, lines, bytecode; /* in a code */
	u16 ascii, wide;			     /* where a str has its characters */
};

/* Offsets in V8's objects, and the numbers of their types. */
struct stp_v8_layout {
	u16 shared;	  /* in a function */
	u16 name, script; /* in what its closures share */
	u16 first_local;  /* in a scope, in words */
	u16 file;	  /* in a script */
	u16 function_type, shared_type, scope_type, script_type;
};

#define STP_FUNCTION_SLOTS (1 << 15)
#define STP_FUNCTION_WORDS (1 << 19)

/* All after the layout comes as zeros.  The module fills it in with the functions that it meets. */
struct stp_interpreter {
	u64 language;
	union {
		struct stp_python_layout python;
		u32 java[STP_JAVA_STACK_FACT_COUNT]; /* the address of each, as linked */
		struct stp_v8_layout v8;
	};
	u32 used;		       /* of `texts` */
	u32 slots[STP_FUNCTION_SLOTS]; /* by hash: an index of `texts`, or 0 */
	u32 texts[STP_FUNCTION_WORDS]; /* for each, its name and its file, with their NULs */
};

#define STP_NO_RULE 0xffffffffU

struct stp_unwind_row {
	u32 offset, rule;
};

struct stp_text_row {
	u32 offset, number, text;
};

/* Where a value of the calling frame is.  Registers have their DWARF numbers for 64-bit code. */
enum stp_location_kind {
	STP_AT_SAME,	  /* it has not changed */
	STP_AT_NOWHERE,	  /* it is lost; for the return address, this is the outermost frame */
	STP_AT_FRAME,	  /* in memory at the frame's address + offset */
	STP_AT_VALUE,	  /* it is register + offset */
	STP_AT_POINTER,	  /* it is `extra` + the word at register + offset */
	STP_AT_PLT,	  /* register + offset, and a word more from byte `extra` of each 16 on */
	STP_AT_TOO_HARD,  /* the table says it in a way that these cannot */
	STP_AT_GOROUTINE, /* offset + the stack pointer of the goroutine that is noted at register
			   */
};

/* As the `extra` of a frame's own STP_AT_VALUE or STP_AT_GOROUTINE: the caller may be on another
 * stack. */
#define STP_SWITCHES_STACKS 1

struct stp_location {
	s32 offset;
	s16 extra;
	u8 kind, reg;
};

#define STP_KEPT_REGISTERS 2 /* besides the stack pointer, those that frames are based on */

struct stp_unwind_rule {
	struct stp_location frame; /* the canonical frame address */
	struct stp_location return_address;
	struct stp_location kept[STP_KEPT_REGISTERS];
	u32 is_signal; /* the "caller" was interrupted, and made no call */
};

/* What the loader uploads to the part "objects". */

enum stp_request_kind {
	STP_REQUEST_CLAIM,
	STP_REQUEST_TABLE, /* + an enum stp_table_kind.  The table follows */
};

/* The kernel itself, for STP_TABLE_LINES.  Its offsets count from `address`. */
#define STP_KERNEL_OBJECT 0

struct stp_request {
	u32 kind;
	u32 object; /* of a table */
	u32 rows;   /* of a table */
	u32 unused;

	/* A claim is for the object that is mapped at this address of the loader's own, or with 0
	 * for any that a hit has met.  Each object is given out once. */
	u64 address;
	u64 reply; /* of a claim: the address of the loader's struct stp_claim */
};

struct stp_claim {
	u32 object;	/* 0 if there is none to give */
	s32 file;	/* a new O_PATH descriptor, or -1 if it is `image` */
	u32 image_size; /* of a vDSO */
	char path[4096];
	char image[65536];
};

#endif
