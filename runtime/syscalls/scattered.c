/* Shows data that comes in pieces: struct iovec and struct msghdr, in strace's words. */
#include "syscalls/show.h"

#define MOST_SHOWN 16 /* of any array */

/* The members of a struct msghdr, each of which takes a long. */
enum {
	NAME,
	NAME_LENGTH,
	VECTORS,
	VECTOR_COUNT,
	CONTROL,
	CONTROL_LENGTH,
	FLAGS,
	MESSAGE_LONGS,
};

enum {
	LEVEL_SOCKET = 1,
	TYPE_RIGHTS = 1,
};

static int read_longs(const struct stp_showing *s, u64 *longs, s64 address, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		longs[i] = 0;
		if (!stp_try_read(&longs[i], address + (s64)i * s->long_size, s->long_size, 1))
			return 0;
	}
	return 1;
}

static void show_address(struct stp_showing *s, s64 address)
{
	if (address)
		stp_show_number(s, "%p", address);
	else
		sink_text(&s->sink, "NULL");
}

/* Writes what comes before an element.  Returns 0 if the rest are left out. */
static int start_element(struct stp_showing *s, u64 index)
{
	if (index)
		sink_text(&s->sink, ", ");
	if (index < MOST_SHOWN && s->sink.length < s->sink.room)
		return 1;
	sink_text(&s->sink, "...");
	return 0;
}

void stp_show_vectors(struct stp_showing *s, s64 address, u64 count, int is_filled)
{
	u64 start = s->sink.length, vector[2];

	sink_byte(&s->sink, '[');
	for (u64 i = 0; (i < count || !address) && start_element(s, i); i++) {
		if (!read_longs(s, vector, address + i * 2 * s->long_size, 2)) {
			s->sink.length = start;
			show_address(s, address);
			return;
		}
		sink_text(&s->sink, "{iov_base=");
		if (is_filled && vector[0])
			stp_show_text(s, vector[0], vector[1], s->most,
				      STP_TEXT_QUOTED | STP_TEXT_BINARY);
		else
			show_address(s, vector[0]);
		stp_show_number(s, ", iov_len=%u}", vector[1]);
	}
	sink_byte(&s->sink, ']');
}

static void show_descriptors(struct stp_showing *s, s64 address, u64 count)
{
	s32 descriptor;

	sink_text(&s->sink, ", cmsg_data=[");
	for (u64 i = 0; i < count && start_element(s, i) &&
			stp_try_read(&descriptor, address + i * sizeof(s32), sizeof(s32), 1);
	     i++)
		stp_show_number(s, "%d", descriptor);
	sink_byte(&s->sink, ']');
}

/* Each is its length as a long, a level and a type as ints, and then data. */
static void show_controls(struct stp_showing *s, s64 address, u64 left)
{
	u64 header = s->long_size + 2 * sizeof(s32), length, step;
	s32 kind[2];

	sink_byte(&s->sink, '[');
	for (u64 i = 0; left >= header && start_element(s, i); i++) {
		if (!read_longs(s, &length, address, 1) ||
		    !stp_try_read(kind, address + s->long_size, sizeof(kind), 1)) {
			show_address(s, address);
			break;
		}
		int is_sound = length >= header && length <= left;

		stp_show_number(s, "{cmsg_len=%u, cmsg_level=", length);
		stp_show(s, STP_TYPE_socket_level, kind[0]);
		sink_text(&s->sink, ", cmsg_type=");
		stp_show(s, kind[0] == LEVEL_SOCKET ? STP_TYPE_control_type : STP_TYPE_int,
			 kind[1]);
		if (is_sound && kind[0] == LEVEL_SOCKET && kind[1] == TYPE_RIGHTS)
			show_descriptors(s, address + header, (length - header) / sizeof(s32));
		sink_byte(&s->sink, '}');
		step = (length + s->long_size - 1) & -(u64)s->long_size;
		left = is_sound && step < left ? left - step : 0;
		address += step;
	}
	sink_byte(&s->sink, ']');
}

void stp_show_message(struct stp_showing *s, s64 address, int is_filled)
{
	u64 message[MESSAGE_LONGS];

	if (!read_longs(s, message, address, MESSAGE_LONGS)) {
		show_address(s, address);
		return;
	}
	sink_text(&s->sink, "{msg_name=");
	if (is_filled)
		stp_show_socket_address(s, message[NAME], message[NAME_LENGTH], STP_ADDRESS_WHOLE);
	else
		show_address(s, message[NAME]);
	stp_show_number(s, ", msg_namelen=%d, msg_iov=", (s32)message[NAME_LENGTH]);
	stp_show_vectors(s, message[VECTORS], message[VECTOR_COUNT], is_filled);
	stp_show_number(s, ", msg_iovlen=%u", message[VECTOR_COUNT]);
	if (message[CONTROL_LENGTH]) {
		sink_text(&s->sink, ", msg_control=");
		if (is_filled)
			show_controls(s, message[CONTROL], message[CONTROL_LENGTH]);
		else
			show_address(s, message[CONTROL]);
	}
	stp_show_number(s, ", msg_controllen=%u, msg_flags=", message[CONTROL_LENGTH]);
	stp_show(s, (u32)message[FLAGS] ? STP_TYPE_message_flags : STP_TYPE_uint, message[FLAGS]);
	sink_byte(&s->sink, '}');
}

/* A struct mmsghdr has one more long, which the kernel fills in. */
void stp_show_messages(struct stp_showing *s, s64 address, u64 count, int is_filled)
{
	u64 first;

	if (!read_longs(s, &first, address, 1)) {
		show_address(s, address);
		return;
	}
	sink_byte(&s->sink, '[');
	for (u64 i = 0; i < count && start_element(s, i); i++) {
		sink_text(&s->sink, "{msg_hdr=");
		stp_show_message(s, address + i * (MESSAGE_LONGS + 1) * s->long_size, is_filled);
		sink_byte(&s->sink, '}');
	}
	sink_byte(&s->sink, ']');
}
