/* The layout of a CTF 1.8 trace, which its metadata and its streams must agree on. */
#ifndef COMMANDS_RECORD_CTF_H
#define COMMANDS_RECORD_CTF_H

#include "commands/record/schema.h"

#define CTF_MAGIC 0xc1fc1fc1

/* In the metadata of every trace of ours. */
#define CTF_SIGNATURE "spile_format = "

/* A packet's header and context.  Sizes are in bits. */
struct ctf_packet {
	uint32_t magic, stream_id, stream_instance_id;
	uint64_t timestamp_begin, timestamp_end;
	uint32_t content_size, packet_size;
	uint64_t packet_seq_num, events_discarded;
	uint32_t cpu_id;
} __attribute__((packed));

/* An event's first byte is its id, followed by 16 bits of its time; or else one of these. */
enum ctf_header {
	CTF_HEADER_BRIEF = 253,	   /* a u8 id and 24 bits of time follow */
	CTF_HEADER_MEDIUM = 254,   /* a u16 id and 32 bits of time follow */
	CTF_HEADER_EXTENDED = 255, /* a u32 id and the whole time follow */
};

#define CTF_LONGEST_HEADER 13

void ctf_describe(const struct schema *schema, struct buffer *metadata);

#endif
