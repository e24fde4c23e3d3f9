/* What stap and stap-agent say to each other, over the standard input and output of ssh.  The two
 * may come from different releases, so all that is here must keep its number and its meaning.
 *
 * The agent starts with lines in the format of common/formats/manifest.h.  Any other line before
 * them is the noise of a login script, and is skipped.
 *
 *   spile-sudo USER PATH    it is about to try sudo
 *   spile-agent OLDEST NEWEST MACHINE RELEASE BUILD-ID [BPF NO-BPF NO-MODULE SIGNATURES]
 *
 * The second gives the versions that it speaks, and its kernel.  BPF is the newest version of BPF
 * object that it runs; an agent that gives one also answers WIRE_FACT.  The last three are empty,
 * or say why BPF cannot run there, why no module can, and why one must be signed.
 *
 * Where there is no agent, the login's shell speaks first (sending.c).
 *
 *   spile-absent MACHINE         it waits for a line with the single file's size, and for the file
 *   spile-no-room folder|bytes   it could not take the file, for want of that
 *
 * From there on both send messages: the kind, a value and a length, each 32 bits and little-endian,
 * and then that many bytes.  Texts have no NUL.  Readers skip kinds and trailing fields that they
 * do not know, so only a change that cannot be ignored needs a new version. */
#ifndef HOSTS_REMOTE_WIRE_H
#define HOSTS_REMOTE_WIRE_H

#include "common/base/arena.h"
#include "common/base/buffer.h"

#define WIRE_VERSION 1
#define WIRE_OLDEST_VERSION 1

#define WIRE_GREETING "spile-agent"
#define WIRE_SUDO "spile-sudo"
#define WIRE_ABSENT "spile-absent"
#define WIRE_NO_ROOM "spile-no-room"

#define WIRE_CHUNK ((size_t)256 << 10) /* of a file or a stream, in one message */
#define WIRE_MOST ((size_t)16 << 20)   /* a longer message means that the link is damaged */
#define WIRE_BEATS 5		       /* WIRE_ALIVE is sent that often within the time limit */

enum wire_kind {
	WIRE_ALIVE = 0, /* either way */

	/* To the agent */
	WIRE_HELLO = 1,	      /* value: the version to speak */
	WIRE_TIME_LIMIT = 2,  /* value: the seconds of silence that mean a lost connection */
	WIRE_QUESTION = 3,    /* value: an enum locate_question; the bytes are "PID SUBJECT" */
	WIRE_READ = 4,	      /* value: N, for the Nth WIRE_CHUNK of the file that is named */
	WIRE_MODULE = 5,      /* the module's next bytes */
	WIRE_WORD = 6,	      /* of the command; the first names a program beside the agent */
	WIRE_MODULE_WORD = 7, /* the path of the module, which is to have this name */
	WIRE_OUTPUT_WORD = 8, /* a path with this name, in a new folder for output `value` */
	WIRE_SETTING = 9,     /* NAME=VALUE, for the command's environment */
	WIRE_START = 10,
	WIRE_STDIN = 11,  /* empty at the end of the input */
	WIRE_SIGNAL = 12, /* value: its number, which is the same on all of spile's CPUs */
	WIRE_FACT =
		13, /* value: an enum kernel_fact.  The answer is its size in 32 bits, and zlib */

	/* From the agent */
	WIRE_ANSWER = 32, /* value: 0 or an errno.  A file's bytes, or texts that end with a NUL */
	WIRE_STDOUT = 33,
	WIRE_STDERR = 34,
	WIRE_WANT_INPUT = 35, /* input comes a message at a time, so signals never wait for it */
	WIRE_EXIT = 36,	      /* value: the status.  Nothing follows */

	/* Of a file of output `value`.  The bytes start with its name in the folder, and a NUL. */
	WIRE_FILE_NEW = 37,  /* it is empty, whatever it held */
	WIRE_FILE_MORE = 38, /* the rest of the bytes go at its end */
	WIRE_FILE_CUT = 39,  /* the rest is its new and smaller size, in decimal */
	WIRE_FILE_GONE = 40,
};

struct wire {
	int in, out;
	struct buffer received, unsent;
	size_t taken, sent; /* of each, from the start */
	bool ended;	    /* nothing more will be received */
	bool broken;	    /* nothing more can be sent */
	bool damaged;
};

/* `data` lasts until the next wire_receive(). */
struct wire_message {
	uint32_t kind, value;
	const char *data;
	size_t length;
};

/* Makes both descriptors non-blocking.  They may be the same one. */
void wire_open(struct wire *wire, int in, int out);
void wire_close(struct wire *wire);

/* These only queue.  wire_flush() sends what it can without waiting. */
void wire_send(struct wire *wire, enum wire_kind kind, uint32_t value, const void *data,
	       size_t length);
void wire_send_text(struct wire *wire, enum wire_kind kind, uint32_t value, const char *text);
void wire_send_chunks(struct wire *wire, enum wire_kind kind, const struct buffer *bytes);
void wire_flush(struct wire *wire);
size_t wire_backlog(const struct wire *wire);

/* Waits until all is sent, or none of it could be for `milliseconds` (-1: no limit). */
void wire_drain(struct wire *wire, int milliseconds);

/* Reads what has come, without waiting.  Returns whether anything had. */
bool wire_receive(struct wire *wire);

/* Each takes the next whole one from what was received, if there is one. */
bool wire_next(struct wire *wire, struct wire_message *message);
char *wire_next_line(struct wire *wire);

char *wire_text(struct arena *arena, const struct wire_message *message);

#endif
